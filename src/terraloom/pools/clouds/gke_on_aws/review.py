"""What a change does to a node pool of GKE on AWS."""

from functools import partial

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, Block, block
from terraloom.pools.clouds.gke_on_aws import rules
from terraloom.pools.clouds.google import DELETION_POLICY
from terraloom.pools.review.assessment import Assessment, Kind, changed, changed_in, setting, update_timeout
from terraloom.pools.review.view import PlanView
from terraloom.pools.strategies import Surge
from terraloom.pools.values import whole

_KEEPING = ("autoscaling", "annotations", "management", "update_settings")


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to a pool."""
    before, after = change.before, change.after
    least, most = _limits(after if before is ABSENT else before)
    result.nodes = most if least == most else None
    if change.action != "update":
        return
    config = changed_in("config", before, after)
    rolling = changed(before, after, "", ["version"])
    rolling += [cause for cause in config if cause.field != "config.security_group_ids"]
    result.causes = rolling or config + changed(before, after, "", _KEEPING)
    result.note_shrinking(result.nodes, _limits(after)[1])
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


def _limits(pool: Block) -> tuple[int | None, int | None]:
    scaling = block(pool, "autoscaling")
    return whole(scaling.get("min_node_count")), whole(scaling.get("max_node_count"))


def _strategy(pool: Block) -> tuple[str, Surge]:
    settings = block(block(pool, "update_settings"), "surge_settings")
    surge, down = (setting(settings.get(name), 0) for name in ("max_surge", "max_unavailable"))
    if surge or down:
        return f"surge {surge}, unavailable {down}", Surge(max_surge=surge, max_unavailable=down)
    return "no surge", Surge(max_surge=0, max_unavailable=1)


KINDS = {
    "google_container_aws_node_pool": Kind("GKE on AWS pool", assess_pool, DELETION_POLICY, rules.check_pool),
    "google_container_aws_cluster": Kind("GKE on AWS cluster", assess_cluster, DELETION_POLICY),
}
