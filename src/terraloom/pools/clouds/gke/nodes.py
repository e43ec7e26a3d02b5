"""GKE pools, for the drain check."""

from collections.abc import Iterator
from typing import Any

from terraloom.plans.values import Block, block, blocks
from terraloom.pools.clouds.gke import pool_review as gke, rules
from terraloom.pools.drain.change import NodeChange, WhenBlocked
from terraloom.pools.review.assessment import total
from terraloom.pools.review.model import Effect
from terraloom.pools.review.nodes import Drains, Nodes, pod_limit, taints_of
from terraloom.pools.review.survey import Assessed
from terraloom.pools.review.view import PlanView, current
from terraloom.pools.values import text, whole

_FORCES = WhenBlocked(True, "GKE waits an hour for each node, then removes the pods anyway.")
_SOAKS = WhenBlocked(True, "GKE waits through its batches and the soak, then deletes the old nodes anyway.")
_DELETES = WhenBlocked(True, "GKE waits an hour, then deletes the pool anyway.")
_GPU = "nvidia.com/gpu"
_COMPUTED = ("node_config", "node_config.labels", "node_config.machine_type", "node_locations")


def _nodes(pool: Assessed, plan: PlanView) -> tuple[Nodes, Nodes]:
    change = pool.change
    after = gke.in_new_zones(plan.as_written(change, _COMPUTED), change, plan.cluster(change))
    old, new = _side(current(change)), _side(after)
    # The provider never sends an inline pool's machine.
    return old, new._replace(machine=old.machine) if change.type == gke.INLINE_POOL else new


def _side(pool: Block) -> Nodes:
    nodes = block(pool, "node_config")
    labels = {
        f"cloud.google.com/gke-{kind}": "true" for kind in ("spot", "preemptible") if nodes.get(kind) is True
    }
    taints = []
    for gpu in blocks(nodes, "guest_accelerator"):
        if whole(gpu.get("count")) and (model := text(gpu.get("type"))):
            labels["cloud.google.com/gke-accelerator"] = model
            taints = [{"key": _GPU, "value": "present", "effect": "NoSchedule"}]
    return Nodes(
        *(pool.get("name"), nodes.get("labels"), taints_of(nodes), nodes.get("machine_type") or "e2-medium"),
        *(pool.get("node_locations"), bool(blocks(pool, "autoscaling")), labels, taints),
        pod_limit(pool.get("max_pods_per_node")) | _gpus(nodes),
    )


def _gpus(nodes: Block) -> dict[str, str]:
    """Nothing for GPUs that are shared or split, of which a node offers more than it has."""
    gpus = blocks(nodes, "guest_accelerator")
    count = total(whole(gpu.get("count")) for gpu in gpus) if gpus else 0
    is_divided = any(gpu.get("gpu_sharing_config") or gpu.get("gpu_partition_size") for gpu in gpus)
    is_known = count is not None and type(nodes.get("guest_accelerator")) is list
    return {_GPU: str(count)} if is_known and not is_divided else {}


def _manner(pool: Assessed, plan: PlanView) -> dict[str, Any]:
    before, rollouts = pool.change.before, pool.result.rollouts
    if pool.effect in (Effect.REPLACE, Effect.DELETE):
        return {"evict": gke.drains_on_deletion(before), "when_blocked": _DELETES}
    if pool.effect is Effect.ROLL and rollouts and rollouts[0].settings.startswith("blue-green"):
        return {"cordon_all": True, "when_blocked": _SOAKS}
    return {"surge": 0} if gke.is_spot(before) else {}


def _provider_ids(pool: Block, cluster: Block) -> Iterator[str]:
    links = pool.get("instance_group_urls")
    groups = (
        [link.rpartition("/")[2].removesuffix("-grp") for link in links if text(link)]
        if type(links) is list
        else []
    )
    project = text(pool.get("project"))
    yield from groups or [f"gce://{project}/" if project else "gce://"]


_UPGRADE = NodeChange(
    pool_label="cloud.google.com/gke-nodepool", pool="", cordon_all=False, when_blocked=_FORCES
)
_SPOT = {(f"cloud.google.com/gke-{kind}", "true"): {"surge": 0} for kind in ("spot", "preemptible")}
DRAINS = Drains(
    _UPGRADE, [rules.POOL, gke.DEFAULT_POOL, gke.INLINE_POOL], _nodes, _manner, _provider_ids, spot=_SPOT
)
