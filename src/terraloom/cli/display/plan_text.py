"""A plan as lines of text. The terminal and Markdown both show these."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from terraloom.errors.wording import counted
from terraloom.plans.addresses import block_address
from terraloom.plans.diff import AttributeChange, Change
from terraloom.plans.values import Hidden
from terraloom.workflow.model.results import Diagnostic, Progress, StackPlan

# A style, and one line of text.
Line = tuple[str, str]

_ACTIONS = {
    "create": ("+", "green"),
    "update": ("~", "yellow"),
    "replace": ("-/+", "red"),
    "delete": ("-", "red"),
    "forget": (".", "magenta"),
    "move": (">", "cyan"),
    "import": ("<", "cyan"),
    "read": ("<=", "cyan"),
}
_INDENT = " " * 6


def summary(plan: StackPlan) -> str:
    """Such as "2 to create, 1 to delete"."""
    if plan.status == "failed":
        return "failed"
    if plan.status == "deferred":
        return f"cannot be planned before {', '.join(plan.waits_for)} is deployed"
    counts = plan.counts
    parts = [f"{counts[action]:,} to {action}" for action in _ACTIONS if action in counts]
    if plan.outputs and not parts:
        parts.append(f"{counted(len(plan.outputs), 'output')} to change")
    text = ", ".join(parts) or ("only its state changes" if plan.has_changes else "no changes")
    return f"{text} (preview)" if plan.status == "preview" else text


def body(plan: StackPlan, width: int = 0) -> Iterator[Line]:
    if plan.status == "preview":
        yield (
            "magenta",
            f"  This preview assumes the plan of {', '.join(plan.waits_for)}. It cannot be applied.",
        )
    for change in plan.changes:
        yield from _change(change, width)
    for change in plan.outputs:
        sign, style = _ACTIONS[change.action]
        value = change.attributes[0]._replace(name=f"output {change.attributes[0].name}")
        for number, (_, text) in enumerate(_attribute(value, change.action)):
            yield (style, f"  {sign} {text.lstrip()}") if number == 0 else ("", text)
    for note in plan.notes:
        yield from (("dim", f"  {line}") for line in note.split("\n"))


def diagnostic(item: Diagnostic) -> Iterator[Line]:
    headline, *rest = str(item).split("\n")
    yield "red" if item.severity == "error" else "yellow", f"{item.severity.title()}: {headline}"
    yield from (("", f"  {line}".rstrip()) for line in rest)


def named(construct_path: str, address: str) -> str:
    return f"{construct_path} ({address})" if construct_path else address


def short_name(event: Progress) -> str:
    """The construct path, with only what the address adds to it: a key, or a resource inside a module."""
    if not event.construct_path:
        return f"{event.stack}/{event.address}"
    return event.construct_path + event.address.removeprefix(block_address(event.address))


def shown(value: Any) -> str:
    if isinstance(value, Hidden):
        return value.label
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{shown(key)}: {shown(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _change(change: Change, width: int) -> Iterator[Line]:
    sign, style = _ACTIONS.get(change.action, ("?", ""))
    sign = "+/-" if change.creates_first else sign
    headline = f"  {sign} {named(change.construct_path, change.address)}"
    if change.construct_path and 0 < width < len(headline):
        yield style, f"  {sign} {change.construct_path}"
        yield "dim", f"    ({change.address})"
    else:
        yield style, headline
    remarks = (
        change.reason and change.action != "forget" and f"{change.action}d because {change.reason}",
        change.action == "forget" and "left as it is, but no longer managed",
        change.action == "read" and "read during the apply",
        change.moved_from and f"moved from {change.moved_from}",
        change.imported and "imported",
    )
    yield from (("dim", f"{_INDENT}{remark}") for remark in remarks if remark)
    # What the provider will fill in goes on one line, out of the way of what the user chose.
    later = [each for each in change.attributes if _is_only_unknown(each)]
    for attribute in change.attributes:
        if not _is_only_unknown(attribute):
            yield from _attribute(attribute, change.action)
    if later:
        yield "dim", f"{_INDENT}{', '.join(each.name for each in later)} = {Hidden.UNKNOWN.label}"


def _is_only_unknown(attribute: AttributeChange) -> bool:
    return attribute.after is Hidden.UNKNOWN and attribute.before is None and not attribute.forces_replacement


def _attribute(attribute: AttributeChange, action: str) -> Iterator[Line]:
    name, before, after, forces = attribute
    style, remark = ("red", "  # forces replacement") if forces else ("", "")
    texts = [value for value in (before, after) if value is not None]
    if all(isinstance(text, str) for text in texts) and any("\n" in text.strip() for text in texts):
        from difflib import unified_diff

        yield style, f"{_INDENT}{name} ={remark}"
        old, new = (str(text).split("\n") if text else [] for text in (before, after))
        lines = list(unified_diff(old, new, lineterm="", n=2))
        for line in lines[3:]:
            yield (
                {"+": "green", "-": "red"}.get(line[0], "dim"),
                f"{_INDENT}  {'...' if line[0] == '@' else line}",
            )
    elif action == "create":
        yield style, f"{_INDENT}{name} = {shown(after)}"
    else:
        yield style, f"{_INDENT}{name} = {shown(before)} -> {shown(after)}{remark}"
