"""What a change does to a node pool of GKE on AWS."""

from functools import partial

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import Block, block
from terraloom.pools.clouds.gke_on_aws import rules
from terraloom.pools.clouds.google import DELETION_POLICY, SCOPE
from terraloom.pools.review.assessment import Assessment, Kind, names, setting, update_timeout
from terraloom.pools.review.comparison import changed, changed_in
from terraloom.pools.review.view import PlanView, by_fields
from terraloom.pools.strategies import Surge
from terraloom.pools.values import whole

_KEEPING = ("autoscaling", "annotations", "management", "update_settings")
_FIELDS = names(
    "config create_time deletion_policy effective_annotations etag id reconciling state timeouts uid "
    "update_time version"
).union(_KEEPING)


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to a pool."""
    before, after = change.before, change.after
    least, most = _limits(before)
    if change.action != "update":
        return
    config = changed_in("config", before, after)
    rolling = changed(before, after, "", ["version"])
    rolling += [cause for cause in config if cause.field != "config.security_group_ids"]
    result.causes = rolling or config + changed(before, after, "", _KEEPING)
    if _limits(after) != (least, most):
        result.resize(_size(after), _limits(after)[1])
    if rolling:
        result.rolls = 1
        if least != most:
            result.roll_notes.append(
                "The plan does not hold the pool's size, so the forecast takes its maximum."
            )
        zones = None if most is None else [most]
        result.add_rollout(partial(_strategy, before), zones, timeout=update_timeout(after, 20))


def assess_cluster(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what a change to a cluster does to its pools."""
    result.concerns_pools = change.action in ("replace", "delete")


def _size(pool: Block) -> int | None:
    least, most = _limits(pool)
    return most if least == most else None


def _limits(pool: Block) -> tuple[int | None, int | None]:
    scaling = block(pool, "autoscaling")
    return whole(scaling.get("min_node_count")), whole(scaling.get("max_node_count"))


def _strategy(pool: Block) -> tuple[str, Surge]:
    settings = block(block(pool, "update_settings"), "surge_settings")
    surge, down = (setting(settings.get(name), 0) for name in ("max_surge", "max_unavailable"))
    if surge or down:
        return f"surge {surge}, unavailable {down}", Surge(max_surge=surge, max_unavailable=down)
    return "no surge", Surge(max_surge=0, max_unavailable=1)


_IN_CLUSTER = by_fields("gke-on-aws", "cluster", *SCOPE)
KINDS = {
    "google_container_aws_node_pool": Kind(
        "GKE on AWS pool", assess_pool, _FIELDS, _size, _IN_CLUSTER, rules.check_pool, DELETION_POLICY
    ),
    # Each pool has its own version and settings, so no update of the cluster reaches one.
    "google_container_aws_cluster": Kind(
        "GKE on AWS cluster",
        assess_cluster,
        frozenset(),
        place=by_fields("gke-on-aws", None, *SCOPE),
        on_deletion=DELETION_POLICY,
    ),
}
