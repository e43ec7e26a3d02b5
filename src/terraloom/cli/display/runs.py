"""What a whole run came to."""

from collections.abc import Mapping, Sequence

from terraloom.cli.display import plan_text
from terraloom.cli.display.console import Console
from terraloom.cli.display.terminal import echo_json
from terraloom.errors import ReviewError
from terraloom.workflow.model.results import Diagnostic, StackPlan


def show_plans(console: Console, plans: Sequence[StackPlan]) -> None:
    for plan in plans:
        if len(plans) == 1 or plan_text.has_news(plan):
            console.show_plan(plan)
    console.all_planned(plans)


def show_refusal(console: Console, error: ReviewError) -> None:
    for plan in error.plans:
        console.show_plan(plan)
    console.show([("", ""), ("red", f"Error: {error.message}")], err=True)


def show_validity(
    console: Console, found: Mapping[str, list[Diagnostic]], invalid: set[str], *, as_json: bool
) -> None:
    if as_json:
        stacks = [
            {"name": stack, "valid": stack not in invalid, "diagnostics": [item._asdict() for item in items]}
            for stack, items in found.items()
        ]
        echo_json({"format": 1, "stacks": stacks})
        return
    for stack, items in found.items():
        console.show((line for item in items for line in plan_text.diagnostic(item)), err=True)
        style, verdict = ("red", "not valid") if stack in invalid else ("green", "valid")
        console.show([(style, f"{stack} is {verdict}.")])
