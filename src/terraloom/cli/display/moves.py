"""A move of state between stacks, before and after."""

from collections.abc import Iterator, Sequence

from terraloom.cli.display.plan_text import Line, summary
from terraloom.cli.display.terminal import table
from terraloom.errors.wording import counted
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.model.results import Move, MoveResult


def planned(moves: Sequence[Move]) -> Iterator[Line]:
    yield "", ""
    yield from (("cyan", f"  {row}") for row in table((each.old, "->", each.new) for each in moves))


def question(moves: Sequence[Move]) -> str:
    return f"Move {counted(len(moves), 'object')} from one state to the other?"


def outcome(result: MoveResult | None) -> Iterator[Line]:
    yield "", ""
    if result is None:
        yield "yellow", "Nothing was moved."
        return
    if result.backups:
        moved = counted(len(result.moves), "object")
        yield "green", f"Moved {moved}. Both states as they were: {shown_path(result.backups)}"
    else:
        yield "green", "Nothing is at the old place, and the new one has objects: it has been moved already."
    if pending := [plan for plan in result.plans if plan.status != "unchanged"]:
        yield (
            "yellow",
            "Nothing that moved would be lost. The next deploy has other work, which `plan` shows:",
        )
        yield from (("", f"  {row}") for row in table((plan.stack, summary(plan)) for plan in pending))
    else:
        yield (
            "green",
            f"Nothing would be created or deleted in {', '.join(each.stack for each in result.plans)}.",
        )
