"""Review a plan: conclude on each changed pool, apply waivers, and keep secrets out of the result."""

import json
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from terraloom.errors import PlanFileError
from terraloom.errors.wording import counted
from terraloom.plans.findings import WAIVER_NOTE, Finding, Notes, Waivers
from terraloom.plans.reading import Plan
from terraloom.plans.secrets import Secrets
from terraloom.pools.review.clusters import forecast_clusters
from terraloom.pools.review.comparison import replacement_causes
from terraloom.pools.review.model import Cause, ClusterForecast, Effect, PoolChange, Review
from terraloom.pools.review.survey import Assessed, survey
from terraloom.pools.rules.checks import finding


def review_plan(
    plan: Any,
    notes: Notes | None = None,
    *,
    waivers: Iterable[tuple[str, str]] = (),
    time_per_node: timedelta | None = None,
) -> Review:
    """Say what a plan does to each node pool that it changes, and to each of their clusters.

    `plan` is the parsed output of `show -json`. Waivers come from a stack's `notes`, and from `waivers` as
    `(address, rule)`. With `time_per_node`, forecasts have a duration. Raises `PlanFileError` for anything
    but a plan.
    """
    plan, waived = Plan.of(plan), Waivers(notes or {}, waivers)
    try:
        found, view = survey(plan, time_per_node)
        clusters: dict[int, ClusterForecast] = {}
        for cluster, members in forecast_clusters(plan, found, view, time_per_node):
            clusters |= dict.fromkeys(map(id, members), _hidden_cluster(plan.secrets, cluster))
        pools = [
            _conclude(each, waived, clusters.get(id(each)), has_times=time_per_node is not None)
            for each in found
            if each.result.concerns_pools or each.result.findings
        ]
    except RecursionError:
        raise PlanFileError("a pool's values nest far deeper than any provider's.") from None
    if plan.secrets:
        pools = [_hidden(plan.secrets, pool) for pool in pools]
    return Review(pools, _misspelt_waivers(notes or {}))


def _misspelt_waivers(notes: Notes) -> Iterator[Finding]:
    for address, entries in notes.items():
        for entry in entries.get(WAIVER_NOTE, ()):
            from terraloom.pools.rules.catalog import misspelling

            if message := misspelling(entry["rule"]):
                yield Finding(address, "unknown-waiver", message, "warning")


def _conclude(
    pool: Assessed, waivers: Waivers, cluster: ClusterForecast | None, has_times: bool
) -> PoolChange:
    change, cloud, kind, effect, result = pool
    causes, notes, rollouts = result.causes, result.notes, []
    goes_with = result.part_of if effect is Effect.DELETE else ""
    if effect is Effect.ROLL or effect is Effect.ROTATE:
        notes, rollouts = result.roll_notes + notes, result.rollouts
        if not has_times:
            rollouts = [each._replace(forecast=each.forecast._replace(duration=None)) for each in rollouts]
    elif change.destroys:
        causes, notes = replacement_causes(change), [*_disruption_notes(pool), *notes]
    elif change.action == "forget":
        notes = ["It leaves the state and keeps running."]
    elif goes_with:
        notes = [f"It goes with its cluster, {goes_with}, although the plan does not show that."]
    problems: list[Finding] = []
    warnings: list[Finding] = []
    waived = []
    for rule, message in result.findings:
        if waivers.cover(each := finding(cloud, rule, message, change.address)):
            waived.append(each._replace(lifted=True))
        else:
            (problems if each.stops else warnings).append(each)
    return PoolChange(
        *(change.address, kind.name, effect, result.nodes, tuple(causes), result.rolls, tuple(rollouts)),
        *(tuple(problems), tuple(warnings), tuple(waived), tuple(dict.fromkeys(notes))),
        *(pool.inner_name, result.emptied, goes_with, cluster),
    )


def _disruption_notes(pool: Assessed) -> Iterator[str]:
    change, kind = pool.change, pool.kind
    if change.reason:
        yield f"It is {change.action}d because {change.reason}."
    if kind.place and kind.place.link is None and kind.takes_pools:
        yield "Every pool in the cluster goes with it, also those that the plan shows as unchanged."
    if change.action == "replace" and not change.creates_first:
        yield "The old one is deleted first. If the new one then fails, there is none."
    elif (
        change.creates_first
        and not kind.unique_name
        and change.after.get("name") == change.before.get("name")
    ):
        yield "The new one is created first under the same name, which the cloud may refuse."
    old, new = pool.result.nodes, kind.size(change.after)
    if change.action == "replace" and old and new is not None and new < old:
        yield f"The new one starts with {counted(new, 'node')}, where the old one has {old:,}."
    for field, value, outcome in kind.on_deletion:
        if change.before.get(field) == value:
            yield f"State has {field} = {json.dumps(value)}, so {outcome}."


def _hidden(secrets: Secrets, pool: PoolChange) -> PoolChange:
    def hidden(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(each._replace(message=secrets.hide(each.message)) for each in findings)

    return pool._replace(
        causes=tuple(Cause(*map(secrets.hide, cause)) for cause in pool.causes),
        rollouts=tuple(each._replace(settings=secrets.hide(each.settings)) for each in pool.rollouts),
        problems=hidden(pool.problems),
        warnings=hidden(pool.warnings),
        waived=hidden(pool.waived),
        notes=tuple(map(secrets.hide, pool.notes)),
        inner_name=secrets.hide(pool.inner_name),
    )


def _hidden_cluster(secrets: Secrets, cluster: ClusterForecast) -> ClusterForecast:
    if not secrets:
        return cluster
    return cluster._replace(
        name=secrets.hide(cluster.name),
        steps=tuple(tuple(map(secrets.hide, step)) for step in cluster.steps),
        uncounted=tuple(map(secrets.hide, cluster.uncounted)),
    )
