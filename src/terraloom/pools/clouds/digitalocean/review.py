"""What a change does to a DigitalOcean pool or cluster. Only a cluster upgrade rolls nodes."""

from collections.abc import Iterator

from terraloom.plans.model import Action, ResourceChange
from terraloom.plans.values import ABSENT, WAS_SENSITIVE, Block, block, blocks
from terraloom.pools.clouds.digitalocean import rules
from terraloom.pools.review.assessment import Assessment, Inner, Kind, names, total
from terraloom.pools.review.comparison import changed
from terraloom.pools.review.view import Home, Place, PlanView, current
from terraloom.pools.strategies import DigitalOceanSurge
from terraloom.pools.values import text, whole

POOL, DEFAULT_POOL = "digitalocean_kubernetes_node_pool", "digitalocean-default-pool"
_DESTROYS_ALL = ("destroy_all_associated_resources", True, "its load balancers and volumes are deleted too")
_KEEPING = ("name", "node_count", "auto_scale", "min_nodes", "max_nodes", "labels", "tags", "taint")
_POOL_FIELDS = names("actual_node_count cluster_id id nodes timeouts").union(_KEEPING)
_CLUSTER_FIELDS = names(
    "amd_gpu_device_metrics_exporter_plugin amd_gpu_device_plugin auto_upgrade "
    "cluster_autoscaler_configuration control_plane_firewall created_at destroy_all_associated_resources "
    "endpoint ha id ipv4_address kube_config kubeconfig_expire_seconds maintenance_policy name node_pool "
    "registry_integration routing_agent status surge_upgrade tags timeouts updated_at urn version"
)


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change, or its cluster's upgrade, does to a pool."""
    before, after, cluster = change.before, change.after, plan.cluster(change)
    if change.action not in ("update", "no-op"):
        return
    result.causes = changed(before, after, "", _KEEPING)
    result.note_evictions(blocks(before, "taint"), blocks(after, "taint"))
    # The provider never sends a count of 0.
    if whole(after.get("node_count")) and after.get("node_count") != before.get("node_count"):
        result.resize(whole(after.get("node_count")))
    if (
        cluster
        and cluster.action == "update"
        and (upgrade := changed(cluster.before, cluster.after, "cluster.", ["version"]))
    ):
        result.causes, result.rolls, result.part_of = upgrade + result.causes, 1, cluster.address
        if cluster.before.get("surge_upgrade") is True:
            sizes = None if result.nodes is None else [result.nodes]
            result.add_rollout(lambda: ("surge upgrade, one pool at a time", DigitalOceanSurge()), sizes)
        else:
            result.roll_notes.append(
                "There is no forecast: DigitalOcean documents one only with surge_upgrade."
            )


def assess_cluster(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """A cluster that stays leaves the rest to its pools. A new or lost one stands for its default pool."""
    result.concerns_pools = change.action not in ("update", "no-op")
    if result.concerns_pools:
        others = [pool.before for pool in plan.pools(change) if change.destroys and pool.before is not ABSENT]
        result.nodes = total(map(_size, [block(current(change), "node_pool"), *others]))
        if change.after is not ABSENT:
            result.check(rules.check_pool, block(change.after, "node_pool"), ABSENT, "node_pool: ")


def _size(pool: Block) -> int | None:
    if pool.get("node_count") is WAS_SENSITIVE:
        return None
    return whole(pool.get("actual_node_count")) or whole(pool.get("node_count"))


def _default_pool(cluster: ResourceChange) -> tuple[Block, Block]:
    old, new = (block(side, "node_pool") for side in (cluster.before, cluster.after))
    link = {"cluster_id": cluster.before.get("id")}
    return old | link if type(old) is dict else old, new | link if type(new) is dict else new


def _inner(cluster: ResourceChange, plan: PlanView) -> Iterator[Inner]:
    action: Action = "update" if changed(*_default_pool(cluster)) else "no-op"
    yield Inner(DEFAULT_POOL, action, _default_pool)


_IN_CLUSTER = Place(lambda pool: Home("digitalocean", text(pool.get("cluster_id")) or ""), "cluster_id")
_POOL = Kind("DigitalOcean pool", assess_pool, _POOL_FIELDS, _size, _IN_CLUSTER, rules.check_pool)
KINDS = {
    POOL: _POOL,
    DEFAULT_POOL: _POOL._replace(name="DigitalOcean default pool"),
    "digitalocean_kubernetes_cluster": Kind(
        "DigitalOcean cluster",
        assess_cluster,
        _CLUSTER_FIELDS,
        place=Place(lambda cluster: Home("digitalocean", text(cluster.get("id")) or "")),
        on_deletion=[_DESTROYS_ALL],
        inner=_inner,
        credentials=names("kube_config"),
    ),
}
