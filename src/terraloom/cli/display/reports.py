"""Plans and results for other programs and for pull requests."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from terraloom.cli.display import findings, plan_text, pool_review
from terraloom.cli.display.markdown import fenced, inline
from terraloom.cli.display.terminal import printable
from terraloom.plans.diff import Change
from terraloom.plans.values import Hidden
from terraloom.workflow.model.results import StackPlan, StackResult
from terraloom.workflow.stack.outputs import nested_outputs

FORMAT = 1
# GitHub refuses a comment of more than 65,536 characters.
COMMENT_LIMIT = 60_000


def plans_json(plans: Sequence[StackPlan]) -> dict[str, Any]:
    return {"format": FORMAT, "stacks": list(map(_plan_json, plans))}


def results_json(results: Sequence[StackResult]) -> dict[str, Any]:
    stacks = [
        {
            "name": result.stack,
            "status": result.status,
            "reason": result.reason,
            "seconds": round(result.seconds, 1),
            "plan": result.plan and _plan_json(result.plan),
            "diagnostics": [item._asdict() for item in result.diagnostics],
            "outputs": nested_outputs({"": result.outputs})[""],
        }
        for result in results
    ]
    return {"format": FORMAT, "stacks": stacks}


def _plan_json(plan: StackPlan) -> dict[str, Any]:
    return {
        "name": plan.stack,
        "status": plan.status,
        "has_changes": plan.has_changes,
        "waits_for": plan.waits_for,
        "counts": plan.counts,
        "changes": list(map(_change_json, plan.changes)),
        "outputs": list(map(_change_json, plan.outputs)),
        "renames": [rename._asdict() for rename in plan.renames],
        "pools": pool_review.as_json(pool_review.among(plan.reviews), plan.findings),
        "findings": list(map(findings.as_json, plan.findings)),
        "diagnostics": [item._asdict() for item in plan.diagnostics],
        "notes": plan.notes,
    }


def _change_json(change: Change) -> dict[str, Any]:
    return {**change._asdict(), "attributes": [_plain(each._asdict()) for each in change.attributes]}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.label if isinstance(value, Hidden) else value


def plans_markdown(plans: Sequence[StackPlan]) -> str:
    """A table of all stacks, then each one's details for as long as they fit in a comment."""
    rows = (f"| {inline(plan.stack)} | {inline(plan_text.summary(plan))} |" for plan in plans)
    parts = ["\n".join(["### Plan", "", "| Stack | Changes |", "|---|---|", *rows])]
    room = COMMENT_LIMIT - len(parts[0])
    shown = [plan for plan in plans if plan.status != "unchanged" or plan.diagnostics or plan.notes]
    for number, plan in enumerate(shown):
        parts.append(_details(plan, room // (len(shown) - number)))
        room -= len(parts[-1])
    return "\n\n".join(filter(None, parts))


def _details(plan: StackPlan, room: int) -> str:
    review = pool_review.among(plan.reviews)
    pools = pool_review.markdown(review) if review else ""
    if review and len(pools) > room // 2:
        pools = f"**{pool_review.summary(review)}**"
    lines = [line for item in plan.diagnostics for line in plan_text.diagnostic(item)]
    lines += findings.lines(plan.findings)
    # In a diff block, a sign is coloured only in the first column.
    texts = [printable(text).removeprefix("  ") for _, text in (*lines, *plan_text.body(plan))]
    text, fits = "\n".join(texts), room - len(pools) - 400 - len(inline(plan.stack))
    if fits < 0:
        return ""
    if len(text) > fits:
        text = text[:fits].rpartition("\n")[0]
        text += (
            f"\n... and {len(texts) - text.count(chr(10)) - 1:,} more lines. `terraloom plan` shows them all."
        )
    is_open = (
        plan.status == "failed" or plan.findings or plan.renames or plan.counts.keys() & {"delete", "replace"}
    )
    heading = f"<details{' open' if is_open else ''}><summary>{inline(plan.stack)}</summary>"
    return "\n\n".join(filter(None, (heading, fenced(text, "diff"), "</details>", pools.strip())))
