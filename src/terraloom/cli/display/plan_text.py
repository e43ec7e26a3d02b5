"""A plan as lines of text. The terminal and Markdown both show these."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from terraloom.cli.display import change_text
from terraloom.cli.display.change_text import (
    ACTIONS,
    USUAL_WIDTH,
    Entry,
    Line as Line,
    headline,
    named as named,
    one_line,
)
from terraloom.cli.display.value_text import listed
from terraloom.errors.wording import counted
from terraloom.plans.diff import Change
from terraloom.workflow.model.results import Diagnostic, Progress, StackPlan

_FOLDED = {"create": "new resource", "update": "update"}
# Lines are said once for many resources only in a few sets, and only if that saves this many.
_MOST_SETS, _LEAST_SAVED = 4, 4


class Passage(NamedTuple):
    """The lines about one thing. `action` is that of a resource, and `brief` a shorter form, if any."""

    action: str
    lines: list[Line]
    brief: list[Line]


def summary(plan: StackPlan) -> str:
    """Such as "2 to create, 1 to delete"."""
    if plan.status == "failed":
        return "failed"
    if plan.status == "deferred":
        return f"cannot be planned before {', '.join(plan.waits_for)} is deployed"
    counts = plan.counts
    parts = [f"{counts[action]:,} to {action}" for action in ACTIONS if action in counts]
    if plan.outputs and not parts:
        parts.append(f"{counted(len(plan.outputs), 'output')} to change")
    text = ", ".join(parts) or ("only its state changes" if plan.has_changes else "no changes")
    if drifted := sum(map(_matters, plan.drift)):
        text += f"; {drifted:,} changed elsewhere"
    return f"{text} (preview)" if plan.status == "preview" else text


def has_news(plan: StackPlan) -> bool:
    """Whether there is more to say of a stack than that it has no changes."""
    return plan.status != "unchanged" or bool(plan.diagnostics or plan.notes or plan.drift or plan.findings)


def body(plan: StackPlan, width: int = 0, *, summary: bool = False) -> Iterator[Line]:
    """`width` is the terminal's, if there is one. A `summary` has one line for each resource."""
    for passage in passages(plan, width, summary=summary):
        yield from passage.lines


def passages(plan: StackPlan, width: int = 0, *, summary: bool = False) -> Iterator[Passage]:
    if plan.status == "preview":
        words = f"  This preview assumes the plan of {', '.join(plan.waits_for)}. It cannot be applied."
        yield Passage("", [("magenta", words)], [])
    if plan.engine_output:
        yield from _engine_passages(plan)
    else:
        yield from _drift(plan, width, summary)
        if summary:
            yield from (Passage(each.action, [one_line(each, width)], []) for each in plan.changes)
        else:
            yield from _changes(plan, width)
        for change in plan.outputs:
            sign, style = ACTIONS[change.action]
            brief = [(style, f"  {sign} output {change.attributes[0].name}")]
            lines = brief if summary else list(change_text.output_lines(change, width or USUAL_WIDTH))
            yield Passage("output", lines, brief)
    yield from (Passage("", [("dim", f"  {line}") for line in note.split("\n")], []) for note in plan.notes)


def destruction(plan: StackPlan, width: int = 0) -> list[Line]:
    """The changes that delete an object, to be read once more."""
    lines = [one_line(change, width) for change in plan.changes if change.destroys]
    return [("bold red", f"This deletes {counted(len(lines), 'object')}:"), *lines] if lines else []


def diagnostic(item: Diagnostic) -> Iterator[Line]:
    first, *rest = str(item).split("\n")
    yield "red" if item.severity == "error" else "yellow", f"{item.severity.title()}: {first}"
    yield from (("", f"  {line}".rstrip()) for line in rest)


def short_name(event: Progress) -> str:
    """A resource in an apply, by its construct if it has one."""
    if not event.construct_path:
        return f"{event.stack}/{event.address}"
    return change_text.short_name(event.construct_path, event.address)


def _changes(plan: StackPlan, width: int) -> list[Passage]:
    bodies = [change_text.entries(change, width or USUAL_WIDTH) for change in plan.changes]
    marks: dict[int, str] = {}
    found = _fold_repeats(plan.changes, bodies, marks)
    vanished = {each.address for each in plan.drift if each.action == "delete"}
    for number, (change, entries) in enumerate(zip(plan.changes, bodies, strict=True)):
        lines = [line for entry in entries for line in entry]
        follows = number > 0 and change.action in _FOLDED and plan.changes[number - 1].action == change.action
        is_same = follows and len(lines) > 1 and entries == bodies[number - 1]
        is_same = is_same and marks.get(number) == marks.get(number - 1)
        remarks = (
            not change.destroys and change_text.identity(change, 1),
            change.address in vanished and "again: it was deleted elsewhere",
            is_same and "the same as above",
            marks.get(number),
        )
        first, brief = (
            headline(change, width, "; ".join(each for each in remarks if each)),
            one_line(change, width),
        )
        if is_same:  # In one passage, so that what it points at is never cut without it.
            found[-1].lines.append(first)
            found[-1].brief.append(brief)
        else:
            found.append(Passage(change.action, [first, *lines], [brief]))
    return found


def _fold_repeats(
    changes: Sequence[Change], bodies: list[list[Entry]], marks: dict[int, str]
) -> list[Passage]:
    """Take what most new resources or most updates say out of `bodies`, and mark those that said it."""
    found: list[Passage] = []
    totals = Counter(change.action for change in changes)
    places: dict[tuple[str, Entry], list[int]] = {}
    for number, change in enumerate(changes):
        for entry in bodies[number] if change.action in _FOLDED else ():
            places.setdefault((change.action, entry), []).append(number)
    sets: dict[tuple[int, ...], list[Entry]] = {}
    for (action, entry), numbers in places.items():
        if len(numbers) >= max(3, totals[action] // 2 + 1):
            sets.setdefault(tuple(numbers), []).append(entry)
    labels = 0
    for members, entries in sorted(sets.items(), key=lambda each: -len(each[0]))[:_MOST_SETS]:
        action, lines = changes[members[0]].action, [line for entry in entries for line in entry]
        if len(lines) * (len(members) - 1) < _LEAST_SAVED:
            continue
        is_all, taken = len(members) == totals[action], set(entries)
        labels += not is_all
        for number in members:
            bodies[number] = [entry for entry in bodies[number] if entry not in taken]
            if not is_all:
                marks[number] = f"{marks.get(number, '')}[{labels}]"
        which = f"Every {_FOLDED[action]}" if is_all else f"Each {_FOLDED[action]} marked [{labels}]"
        found.append(Passage("shared", [("bold", f"  {which} has:"), *lines], []))
    return found


def _matters(drifted: Change) -> bool:
    return drifted.action == "delete" or bool(drifted.affects)


def _drift(plan: StackPlan, width: int, is_brief: bool) -> Iterator[Passage]:
    """In full where it bears on this plan, and by name where it does not."""
    aside = []
    for change in plan.drift:
        names = dict.fromkeys(str(each.path[0]) for each in change.attributes if change.action != "delete")
        if others := [name for name in names if name not in change.affects]:
            aside.append(
                f"{change_text.short_name(change.construct_path, change.address)} ({listed(others, 40)})"
            )
    if aside:
        start = "  Changed elsewhere, and left as it is: "
        yield Passage("drift", [("dim", start + listed(aside, (width or USUAL_WIDTH) - len(start)))], [])
    if drifted := list(filter(_matters, plan.drift)):
        heading: Line = ("bold", "  Changed elsewhere:")
        after: list[Line] = [("bold", "  Planned:")] if plan.changes else []
        brief = [heading, *change_text.drift_lines(drifted, width, is_brief=True), *after]
        whole = [heading, *change_text.drift_lines(drifted, width, is_brief=is_brief), *after]
        yield Passage("drift", whole, brief)


def _engine_passages(plan: StackPlan) -> Iterator[Passage]:
    """Should the engine's text have to be cut, ours still names what is deleted."""
    lines: list[Line] = [("", line) for line in plan.engine_output.split("\n")]
    yield Passage("delete" if (brief := destruction(plan)) else "update", lines, brief)
