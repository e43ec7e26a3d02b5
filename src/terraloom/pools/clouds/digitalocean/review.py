"""What a change does to a DigitalOcean pool or cluster. Only a cluster upgrade rolls nodes."""

from collections.abc import Iterator

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, WAS_SENSITIVE, Block, block
from terraloom.pools.clouds.digitalocean import rules
from terraloom.pools.review.assessment import Assessment, Kind, changed
from terraloom.pools.review.view import PlanView
from terraloom.pools.strategies import DigitalOceanSurge
from terraloom.pools.values import text, whole

POOL = "digitalocean_kubernetes_node_pool"

_DESTROYS_ALL = ("destroy_all_associated_resources", True, "its load balancers and volumes are deleted too")
_KEEPING = ("name", "node_count", "auto_scale", "min_nodes", "max_nodes", "labels", "tags", "taint")


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to a pool."""
    result.nodes = _size(change.after if change.before is ABSENT else change.before)
    _assess(change, change.kept, change.after, result)


def assess_cluster(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what a change to a cluster does to its pools."""
    before, after = change.before, change.after
    others = plan.find(_cluster_of, text(before.get("id")))
    sizes = [_size(block(after if before is ABSENT else before, "node_pool"))]
    sizes += [_size(pool.before) for pool in others]
    known = [size for size in sizes if size is not None]
    result.nodes = sum(known) if known == sizes else None
    _assess(change, block(change.kept, "node_pool"), block(after, "node_pool"), result, "node_pool")
    if change.action != "update":
        return
    if upgrade := changed(before, after, "", ["version"]):
        result.causes, result.rolls = upgrade, 1
        if before.get("surge_upgrade") is True:
            settings = "surge upgrade, one pool at a time"
            result.add_rollout(lambda: (settings, DigitalOceanSurge()), known if known == sizes else None)
        else:
            result.roll_notes.append(
                "There is no forecast: DigitalOcean documents one only with surge_upgrade."
            )
    result.concerns_pools = bool(result.causes)


def _assess(change: ResourceChange, before: Block, after: Block, result: Assessment, name: str = "") -> None:
    if after is not ABSENT:
        result.find(rules.check_pool(after, before), name and f"{name}: ")
    if change.action == "update":
        result.causes = changed(before, after, name and f"{name}.", _KEEPING)
        result.note_evictions(before, after, name and f"{name}: ")
        if whole(after.get("node_count")) and after.get("node_count") != before.get("node_count"):
            result.note_shrinking(_size(before), whole(after.get("node_count")))


def _size(pool: Block) -> int | None:
    if pool.get("node_count") is WAS_SENSITIVE:
        return None
    return whole(pool.get("actual_node_count")) or whole(pool.get("node_count"))


def _cluster_of(plan: PlanView, change: ResourceChange) -> Iterator[str | None]:
    if change.type == POOL:
        yield text(change.before.get("cluster_id"))


KINDS = {
    POOL: Kind("DigitalOcean pool", assess_pool),
    "digitalocean_kubernetes_cluster": Kind("DigitalOcean cluster", assess_cluster, [_DESTROYS_ALL]),
}
