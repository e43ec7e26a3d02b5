"""Review a plan: assess each changed pool, keep secrets out of the result, and apply waivers."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any, NamedTuple

from terraloom.errors import PlanFileError
from terraloom.plans.findings import Finding, Notes, Waivers
from terraloom.plans.model import ResourceChange
from terraloom.plans.reading import Plan
from terraloom.plans.secrets import Secrets
from terraloom.plans.values import SENSITIVE
from terraloom.pools.clouds.digitalocean import review as digitalocean
from terraloom.pools.clouds.edge import review as edge
from terraloom.pools.clouds.gke import cluster_review as gke_cluster, review as gke
from terraloom.pools.clouds.gke_on_aws import review as aws
from terraloom.pools.clouds.instance_groups import review as groups
from terraloom.pools.review.assessment import Assessment, replacement_causes
from terraloom.pools.review.model import DEFAULT_POOL_KIND, Cause, Effect, PoolChange, Review
from terraloom.pools.review.view import PlanView
from terraloom.pools.rules.checks import finding


class _Kind(NamedTuple):
    name: str
    assess: Callable[[ResourceChange, PlanView, Assessment], None]
    # Whether other resources, such as a template or an autoscaler, have a say in the assessment.
    has_parts: bool = False


_KINDS = {
    "google_container_node_pool": _Kind("GKE pool", gke.assess_pool),
    gke_cluster.CLUSTER: _Kind("GKE cluster", gke_cluster.assess),
    gke_cluster.DEFAULT_POOL: _Kind(DEFAULT_POOL_KIND, gke.assess_pool),
    "google_container_aws_node_pool": _Kind("GKE on AWS pool", aws.assess_pool),
    "google_container_aws_cluster": _Kind("GKE on AWS cluster", aws.assess_cluster),
    "google_edgecontainer_node_pool": _Kind("Edge pool", edge.assess_pool),
    "google_edgecontainer_cluster": _Kind("Edge cluster", edge.assess_cluster),
    "google_compute_instance_group_manager": _Kind("zonal instance group", groups.assess, True),
    "google_compute_region_instance_group_manager": _Kind("regional instance group", groups.assess, True),
    digitalocean.POOL: _Kind("DigitalOcean pool", digitalocean.assess_pool),
    "digitalocean_kubernetes_cluster": _Kind("DigitalOcean cluster", digitalocean.assess_cluster),
}
_PARTS = frozenset([*groups.TEMPLATES, *groups.AUTOSCALERS])
_TYPES = _KINDS.keys() | _PARTS
_EFFECTS = {"create": Effect.CREATE, "replace": Effect.REPLACE, "delete": Effect.DELETE}
# What a setting in state does to a deletion.
_ON_DELETION = (
    ("deletion_policy", "PREVENT", "the apply will fail here"),
    ("deletion_policy", "ABANDON", "the old nodes keep running, unmanaged"),
    ("deletion_protection", True, "the apply will fail here, perhaps after its pools are deleted"),
    ("destroy_all_associated_resources", True, "its load balancers, volumes and snapshots are deleted too"),
)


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
        return Review(_review(Plan.of(plan), Waivers(notes or {}, waivers), time_per_node))
    except RecursionError:
        raise PlanFileError("a pool's values nest far deeper than any provider's.") from None


def _review(plan: Plan, waivers: Waivers, time_per_node: timedelta | None) -> Iterable[PoolChange]:
    changes = [each for each in plan.changes if each.type in _TYPES and each.action != "read"]
    real, shown = PlanView(plan, changes), PlanView(plan, [change.masked() for change in changes])
    pairs = []
    for pair in zip(real.changes, shown.changes, strict=True):
        pairs += [pair, *gke_cluster.removed_default_pool(*pair)]
    parts_hide = any(change is not safe and change.type in _PARTS for change, safe in pairs)
    for change, safe in pairs:
        kind = _KINDS.get(change.type)
        if kind is None or (change.action == "no-op" and not kind.has_parts):
            continue
        # All text comes from the values that may be shown. The real ones only correct the verdict.
        result = Assessment(time_per_node)
        kind.assess(safe, shown, result)
        if change is not safe or (kind.has_parts and parts_hide):
            truth = Assessment(time_per_node)
            kind.assess(change, real, truth)
            _correct(result, truth)
        if result.concerns_pools or result.findings:
            pool = _conclude(safe, kind.name, result, waivers)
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
    result.findings = list(
        dict.fromkeys(
            each if each in safe else (each[0], "a sensitive value breaks this rule.")
            for each in truth.findings
        )
    )
    result.notes = [note for note in result.notes if note in truth.notes]
    result.roll_notes = [note for note in result.roll_notes if note in truth.roll_notes]
    result.rollouts = [rollout for rollout in result.rollouts if rollout in truth.rollouts]
    if truth.rollouts and not result.rollouts:
        result.roll_notes.append("There is no forecast: it would give away a sensitive value.")


def _conclude(change: ResourceChange, kind: str, result: Assessment, waivers: Waivers) -> PoolChange:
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
    for each in (finding(rule, message, change.address) for rule, message in result.findings):
        if waivers.cover(each):
            waived.append(each._replace(lifted=True))
        else:
            (problems if each.stops else warnings).append(each)
    return PoolChange(
        change.address,
        kind,
        effect,
        result.nodes,
        tuple(result.causes),
        result.rolls,
        tuple(result.rollouts) if result.rolls else (),
        tuple(problems),
        tuple(warnings),
        tuple(waived),
        tuple(dict.fromkeys(notes)),
    )


def _disruption_notes(change: ResourceChange, kind: str) -> Iterable[str]:
    if change.reason:
        yield f"It is {change.action}d because {change.reason}."
    if kind.endswith("cluster"):
        yield "Every pool in the cluster goes with it, also those that the plan shows as unchanged."
    if change.action == "replace" and not change.creates_first:
        yield "The old one is deleted first. If the new one then fails, there is none."
    elif change.action == "replace" and change.after.get("name") == change.before.get("name"):
        yield "The new one is created first under the same name, which the cloud may refuse."
    for field, value, outcome in _ON_DELETION:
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
