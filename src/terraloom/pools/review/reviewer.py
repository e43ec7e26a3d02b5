"""Review a plan: assess each changed pool, keep secrets out of the result, and apply waivers."""

import json
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from terraloom.errors import PlanFileError
from terraloom.plans.findings import WAIVER_NOTE, Finding, Notes, Waivers
from terraloom.plans.model import ResourceChange
from terraloom.plans.reading import Plan
from terraloom.plans.secrets import Secrets
from terraloom.plans.values import ABSENT, SENSITIVE
from terraloom.pools.clouds import CLOUD_OF, part_of
from terraloom.pools.review.assessment import Assessment, Kind, replacement_causes
from terraloom.pools.review.model import Cause, Effect, PoolChange, Review
from terraloom.pools.review.view import PlanView
from terraloom.pools.rules.checks import finding

_SECRET_BREACH = "a sensitive value breaks this rule."
_EFFECTS = {"create": Effect.CREATE, "replace": Effect.REPLACE, "delete": Effect.DELETE}


def review_plan(
    plan: Any,
    notes: Notes | None = None,
    *,
    waivers: Iterable[tuple[str, str]] = (),
    time_per_node: timedelta | None = None,
) -> Review:
    """Say what a plan does to each node pool that it changes.

    `plan` is the parsed output of `show -json`. Waivers come from a stack's `notes`, and from `waivers` as
    `(address, rule)`. With `time_per_node`, forecasts have a duration. Raises `PlanFileError` for anything
    but a plan.
    """
    try:
        pools = _review(Plan.of(plan), Waivers(notes or {}, waivers), time_per_node)
        return Review(pools, _misspelt_waivers(notes or {}))
    except RecursionError:
        raise PlanFileError("a pool's values nest far deeper than any provider's.") from None


def _misspelt_waivers(notes: Notes) -> Iterable[Finding]:
    for address, entries in notes.items():
        for entry in entries.get(WAIVER_NOTE, ()):
            from terraloom.pools.rules.catalog import misspelling

            if message := misspelling(entry["rule"]):
                yield Finding(address, "unknown-waiver", message, "warning")


def _review(plan: Plan, waivers: Waivers, time_per_node: timedelta | None) -> Iterable[PoolChange]:
    def assessed(kind: Kind, change: ResourceChange, view: PlanView) -> Assessment:
        result = Assessment(time_per_node)
        if kind.check and change.after is not ABSENT:
            result.find(kind.check(change.after, change.kept))
        kind.assess(change, view, result)
        return result

    clouds = {CLOUD_OF[each.type] for each in plan.changes if each.type in CLOUD_OF}
    kinds = {name: (cloud, kind) for cloud in clouds for name, kind in part_of(cloud, "review").KINDS.items()}
    parts = {part for _, kind in kinds.values() for part in kind.parts}
    types = parts | kinds.keys()
    changes = [each for each in plan.changes if each.type in types and each.action != "read"]
    real, shown = PlanView(plan, changes), PlanView(plan, [change.masked() for change in changes])
    pairs = []
    for pair in zip(real.changes, shown.changes, strict=True):
        hides = pair[0].type in kinds and kinds[pair[0].type][1].hides
        pairs += [pair, *(hides(*pair) if hides else ())]
    parts_hide = any(change is not safe and change.type in parts for change, safe in pairs)
    for change, safe in pairs:
        cloud, kind = kinds.get(change.type, ("", None))
        if kind is None or (change.action == "no-op" and not kind.parts):
            continue
        # All text comes from the values that may be shown. The real ones only correct the verdict.
        result = assessed(kind, safe, shown)
        if change is not safe or (kind.parts and parts_hide):
            _correct(result, assessed(kind, change, real))
        if result.concerns_pools or result.findings:
            pool = _conclude(safe, cloud, kind, result, waivers)
            yield _without(plan.secrets, pool) if plan.secrets else pool


def _correct(result: Assessment, truth: Assessment) -> None:
    result.concerns_pools, result.rolls = truth.concerns_pools, truth.rolls
    described = dict(result.causes)
    # A field's name goes two levels down at most before it could be a key of a sensitive map.
    fields = (
        field if field in described else ".".join(field.split(".")[: 2 + field.startswith("node_pool")])
        for field, _ in truth.causes
    )
    result.causes = [Cause(field, described.get(field, SENSITIVE.label)) for field in dict.fromkeys(fields)]
    safe = set(result.findings)
    breaches = (one if one in safe else (one[0], _SECRET_BREACH) for one in truth.findings)
    result.findings = list(dict.fromkeys(breaches))
    result.notes = [note for note in result.notes if note in truth.notes]
    result.roll_notes = [note for note in result.roll_notes if note in truth.roll_notes]
    result.rollouts = [rollout for rollout in result.rollouts if rollout in truth.rollouts]
    if truth.rollouts and not result.rollouts:
        result.roll_notes.append("There is no forecast: it would give away a sensitive value.")


def _conclude(
    change: ResourceChange, cloud: str, kind: Kind, result: Assessment, waivers: Waivers
) -> PoolChange:
    effect = _EFFECTS.get(change.action) or (Effect.ROLL if result.rolls else Effect.KEEP)
    notes = result.notes
    if effect is Effect.ROLL:
        notes = result.roll_notes + notes
    elif change.destroys:
        result.causes = replacement_causes(change)
        notes = [*_disruption_notes(change, kind), *notes]
    elif change.action == "forget":
        notes = ["It leaves the state and keeps running."]
    problems: list[Finding] = []
    warnings: list[Finding] = []
    waived = []
    for each in (finding(cloud, rule, message, change.address) for rule, message in result.findings):
        if waivers.cover(each):
            waived.append(each._replace(lifted=True))
        else:
            (problems if each.stops else warnings).append(each)
    rollouts = tuple(result.rollouts) if result.rolls else ()
    return PoolChange(
        *(change.address, kind.name, effect, result.nodes, tuple(result.causes), result.rolls, rollouts),
        *(tuple(problems), tuple(warnings), tuple(waived), tuple(dict.fromkeys(notes))),
    )


def _disruption_notes(change: ResourceChange, kind: Kind) -> Iterable[str]:
    if change.reason:
        yield f"It is {change.action}d because {change.reason}."
    if kind.name.endswith("cluster"):
        yield "Every pool in the cluster goes with it, also those that the plan shows as unchanged."
    if change.action == "replace" and not change.creates_first:
        yield "The old one is deleted first. If the new one then fails, there is none."
    elif change.action == "replace" and change.after.get("name") == change.before.get("name"):
        yield "The new one is created first under the same name, which the cloud may refuse."
    for field, value, outcome in kind.on_deletion:
        if change.before.get(field) == value:
            yield f"State has {field} = {json.dumps(value)}, so {outcome}."


def _without(secrets: Secrets, pool: PoolChange) -> PoolChange:
    def hidden(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(each._replace(message=secrets.hide(each.message)) for each in findings)

    return pool._replace(
        causes=tuple(Cause(*map(secrets.hide, cause)) for cause in pool.causes),
        rollouts=tuple(each._replace(settings=secrets.hide(each.settings)) for each in pool.rollouts),
        problems=hidden(pool.problems),
        warnings=hidden(pool.warnings),
        waived=hidden(pool.waived),
        notes=tuple(map(secrets.hide, pool.notes)),
    )
