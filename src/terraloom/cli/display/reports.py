"""Plans and results for other programs and for pull requests."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from terraloom.cli.display import findings, plan_text, pool_review
from terraloom.cli.display.markdown import COMMENT_LIMIT, Piece, Rank, Section, comment, fenced, inline
from terraloom.cli.display.terminal import printable
from terraloom.plans.diff import AttributeChange, Change
from terraloom.plans.findings import Finding
from terraloom.plans.values import Hidden
from terraloom.workflow.model.results import StackPlan, StackResult
from terraloom.workflow.stack.outputs import nested_outputs

if TYPE_CHECKING:
    from terraloom.pools import PoolChange

FORMAT = 1
_RANKS = {
    **dict.fromkeys(("delete", "replace"), Rank.DESTRUCTIVE),
    **dict.fromkeys(("", "shared", "forget"), Rank.WARNING),
    **dict.fromkeys(("update", "drift"), Rank.UPDATE),
}
_SIGN = re.compile(r"^( +)([-+])(?= )")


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
            "steps": [
                {key: getattr(step, key) for key in ("address", "construct_path", "action", "state")}
                for step in result.progress
            ],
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
        "drift": list(map(_change_json, plan.drift)),
        "renames": [rename._asdict() for rename in plan.renames],
        "pools": pool_review.as_json(pool_review.among(plan.reviews), plan.findings),
        "findings": list(map(findings.as_json, plan.findings)),
        "diagnostics": [item._asdict() for item in plan.diagnostics],
        "notes": plan.notes,
        **({"engine_output": plan.engine_output} if plan.engine_output else {}),
    }


def _change_json(change: Change) -> dict[str, Any]:
    attributes = list(map(_attribute_json, change.attributes))
    return {**change._asdict(), "attributes": attributes, "identity": dict(change.identity)}


def _attribute_json(attribute: AttributeChange) -> dict[str, Any]:
    """What few attributes have is left out of the others."""
    table = {
        "name": attribute.name,
        "before": _plain(attribute.before),
        "after": _plain(attribute.after),
        "forces_replacement": attribute.forces_replacement,
        "path": attribute.path,
        "kind": attribute.kind,
    }
    if attribute.old_index is not None:
        table["old_index"] = attribute.old_index
    if attribute.parts:
        table["parts"] = list(map(_attribute_json, attribute.parts))
    for name in ("form", "sensitivity", "refers_to"):
        if value := getattr(attribute, name):
            table[name] = value
    return table


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.label if isinstance(value, Hidden) else value


def plans_markdown(plans: Sequence[StackPlan], *, summary: bool = False) -> str:
    """A table of all stacks, then each one's details. What is destroyed is the last to be cut."""
    sections = [
        Section(plan.stack, list(_pieces(plan, summary)), _needs_a_look(plan))
        for plan in plans
        if plan_text.has_news(plan)
    ]
    return comment(_table(plans), sections)


def finding_pieces(found: Iterable[Finding]) -> Iterator[Piece]:
    """A piece for each address. A fix that several share is given once."""
    groups: dict[str, list[Finding]] = {}
    fixes: set[str] = set()
    for finding in found:
        groups.setdefault(finding.address, []).append(
            finding._replace(fix="") if finding.fix in fixes else finding
        )
        fixes.add("" if finding.lifted else finding.fix)
    for group in groups.values():
        lines = [text for _, text in findings.lines(group, 0) if text]
        rank = Rank.STOPPING if any(each.stops for each in group) else Rank.WARNING
        if any(each.kind == "disruption" for each in group):
            rank = Rank.DESTRUCTIVE
        yield Piece(rank, "\n".join(lines), "\n".join(lines[:2]))


def pool_pieces(review: Sequence[PoolChange]) -> Iterator[Piece]:
    """A piece for each pool, and for each cluster's totals."""
    for pool in review:
        text = pool_review.terminal([pool], color=False, width=100).partition("\n\n")[2]
        rank = Rank.DESTRUCTIVE if pool.disruptive else Rank.UPDATE
        yield Piece(rank, fenced(text, "text"), fenced(text.partition("\n")[0], "text"), is_markdown=True)
    for lines in pool_review.cluster_lines(review, 100):
        yield Piece(
            Rank.WARNING, fenced("\n".join(lines), "text"), fenced(lines[0], "text"), is_markdown=True
        )


def _table(plans: Sequence[StackPlan]) -> str:
    """At most a third of a comment. Stacks without changes give way first, and those that destroy last."""
    if not plans:
        return "### Plan\n\nNo stack has changed."
    rows = {plan.stack: f"| {inline(plan.stack)} | {inline(plan_text.summary(plan))} |" for plan in plans}
    size = sum(len(row) + 1 for row in rows.values())
    for plan in sorted(plans, key=lambda plan: (_needs_a_look(plan), plan.has_changes)):
        if size > COMMENT_LIMIT // 3:
            size -= len(rows.pop(plan.stack)) + 1
    more = [f"| and {len(plans) - len(rows):,} more | |"] if len(rows) < len(plans) else []
    return "\n".join(["### Plan", "", "| Stack | Changes |", "|---|---|", *rows.values(), *more])


def _needs_a_look(plan: StackPlan) -> bool:
    return plan.status == "failed" or bool(plan.findings) or any(each.destroys for each in plan.changes)


def _pieces(plan: StackPlan, summary: bool) -> Iterator[Piece]:
    for item in plan.diagnostics:
        text = "\n".join(words for _, words in plan_text.diagnostic(item))
        yield Piece(Rank.ERROR if item.severity == "error" else Rank.WARNING, text, text.partition("\n")[0])
    yield from finding_pieces(plan.findings)
    for action, lines, brief in plan_text.passages(plan, summary=summary):
        yield Piece(_RANKS.get(action, Rank.OTHER), _as_diff(lines), _as_diff(brief))
    if review := pool_review.among(plan.reviews):
        yield Piece(Rank.STOPPING, f"**{pool_review.summary(review)}**", is_markdown=True)
        yield from pool_pieces(review)


def _as_diff(lines: Iterable[plan_text.Line]) -> str:
    """In a diff block, a sign is coloured only in the first column."""
    return "\n".join(
        printable(_SIGN.sub(r"\2\1", text[2:]) if style in ("green", "red") else text.removeprefix("  "))
        for style, text in lines
    )
