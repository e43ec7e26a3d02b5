"""What a change to a GKE cluster does to the pools in it, whoever manages them."""

from collections.abc import Iterator
from functools import partial, reduce

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, Block, block, blocks
from terraloom.pools.clouds.gke import pool_review as gke, rules
from terraloom.pools.clouds.google import DELETION_POLICY
from terraloom.pools.review.assessment import Assessment, Kind, changed, update_timeout
from terraloom.pools.review.view import PlanView
from terraloom.pools.values import text

# The type of the change that stands for the loss of a cluster's default pool.
DEFAULT_POOL = "default-pool"
REMOVAL = "remove_default_node_pool"
_PROTECTED = ("deletion_protection", True, "the apply will fail here, perhaps after its pools are deleted")
# Turning one of these on or off recreates the nodes of every pool.
_ROLL_ALL = (
    "enable_shielded_nodes",
    "enable_intranode_visibility",
    "network_policy.enabled",
    "addons_config.dns_cache_config.enabled",
    "node_pool_defaults.node_config_defaults.gcfs_config.enabled",
)


def assess(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to the nodes."""
    before, after = change.before, change.after
    if change.action == "update":
        _assess_own_pools(before, after, result)
        _assess_every_pool(before, after, result)
        result.concerns_pools = bool(result.causes)
        return
    result.nodes = _size(after if before is ABSENT else before)
    result.concerns_pools = change.action != "create" or _has_own_pools(after)
    if change.action in ("create", "replace"):
        for index, pool in enumerate(blocks(after, "node_pool")):
            result.find(rules.check_pool(pool, ABSENT), f"node_pool[{index}]: ")
        result.find(rules.check_pool(_default_pool(after, ABSENT), ABSENT), "default pool: ")


def removed_default_pool(
    real: ResourceChange, shown: ResourceChange
) -> Iterator[tuple[ResourceChange, ResourceChange]]:
    """The provider deletes this pool during what the plan calls an update of the cluster."""
    if real.action != "update" or real.before.get(REMOVAL) is True or not real.after.get(REMOVAL):
        return

    def deletion(cluster: ResourceChange, index: int) -> ResourceChange:
        pools = blocks(cluster.before, "node_pool")
        pool = pools[index] if pools else block(cluster.before, "node_pool")
        reason = f"{REMOVAL} is turned on. The cluster stays"
        return ResourceChange(cluster.address, DEFAULT_POOL, "delete", pool, ABSENT, reason=reason)

    for index, pool in enumerate(blocks(real.before, "node_pool")):
        if pool.get("name") == DEFAULT_POOL:
            yield deletion(real, index), deletion(shown, index)


def _assess_own_pools(before: Block, after: Block, result: Assessment) -> None:
    # State also lists the pools that other resources manage; those do not differ here.
    pairs = zip(blocks(before, "node_pool"), blocks(after, "node_pool"), strict=False)
    touched = [(f"node_pool[{index}]", old, new) for index, (old, new) in enumerate(pairs) if old != new]
    for pool in blocks(before, "node_pool"):
        old, new = _default_pool(before, pool), _default_pool(after, pool)
        if pool.get("name") == DEFAULT_POOL and changed(old, new):
            touched.append(("default pool", old, new))
    for name, old, new in touched:
        result.find(rules.check_pool(new, old), f"{name}: ")
        gke.assess_update(old, new, result, update_timeout(after, 90), name)
    result.nodes = sum(gke.size(old) or 0 for _, old, _ in touched) or None


def _assess_every_pool(before: Block, after: Block, result: Assessment) -> None:
    rolling = []
    for path in _ROLL_ALL:
        *above, name = path.split(".")
        old, new = (reduce(block, above, side) for side in (before, after))
        rolling += changed(old, new, path.removesuffix(name), [name])
    if moving := changed(before, after, "", ["node_locations"]):
        result.causes += moving
        if dropped := gke.dropped_zones(before, after):
            result.notes.append(f"Every pool loses its nodes in {', '.join(dropped)}.")
    if rolling:
        result.causes += rolling
        result.rolls += len(rolling)
        result.roll_notes.append("Every pool in the cluster rolls, when its maintenance policy allows.")
        for pool in blocks(before, "node_pool"):
            where, spot = f"{text(pool.get('name')) or 'a pool'}: ", gke.is_spot(pool)
            surge = partial(gke.surge, block(pool, "upgrade_settings"), where, spot)
            result.add_rollout(surge, gke.zone_sizes(pool), spot=spot)
    if rolling or moving:
        result.nodes = _size(before)


def _size(cluster: Block) -> int | None:
    sizes = [gke.size(pool) for pool in blocks(cluster, "node_pool")]
    return sum(filter(None, sizes)) if sizes and None not in sizes else None


def _has_own_pools(cluster: Block) -> bool:
    without = cluster.get(REMOVAL) is True or cluster.get("enable_autopilot") is True
    return bool(blocks(cluster, "node_pool")) or not without


def _default_pool(cluster: Block, pool: Block) -> Block:
    own = {"node_config": cluster.get("node_config"), "version": cluster.get("node_version")}
    return pool | own if type(pool) is dict else pool


KINDS = {
    "google_container_node_pool": Kind("GKE pool", gke.assess_pool, DELETION_POLICY, rules.check_pool),
    "google_container_cluster": Kind(
        "GKE cluster", assess, (*DELETION_POLICY, _PROTECTED), hides=removed_default_pool
    ),
    DEFAULT_POOL: Kind("GKE default pool", gke.assess_pool),
}
