"""AKS pools, for the drain check."""

from collections.abc import Iterator
from typing import Any

from terraloom.plans.values import ABSENT, UNKNOWN, Block, block
from terraloom.pools.clouds.aks import rules
from terraloom.pools.clouds.aks.review import DEFAULT_POOL, ignores_budgets
from terraloom.pools.drain.change import NodeChange, WhenBlocked
from terraloom.pools.review.model import Effect
from terraloom.pools.review.nodes import Drains, Nodes, pod_limit
from terraloom.pools.review.survey import Assessed
from terraloom.pools.review.view import PlanView, current
from terraloom.pools.values import text, whole

_FAILS_PART_WAY = WhenBlocked(False, "AKS honours the budget, and the apply fails part-way.")
_SETS_ASIDE = WhenBlocked(False, "AKS leaves that node cordoned and not upgraded, and the apply then fails.")
_FORCES = WhenBlocked(True, "AKS removes the pods anyway, as the cluster's upgrade_override is on.")


def _fails_after(minutes: int) -> WhenBlocked:
    return WhenBlocked(False, f"AKS waits {minutes:,} minutes, then fails the upgrade.")


def _nodes(pool: Assessed, plan: PlanView) -> tuple[Nodes, Nodes]:
    cluster = plan.cluster(pool.change)
    location = text(cluster.before.get("location")) if cluster else None
    before, after = current(pool.change), plan.as_written(pool.change, ["node_labels"])
    old, new = _side(before), _side(after)
    zones = after.get("zones")
    if zones and (zones != before.get("zones") or pool.effect is Effect.CREATE):
        is_known = location and type(zones) is list and all(map(text, zones))
        region = (location or "").replace(" ", "").lower()
        return old, new._replace(zones=[f"{region}-{zone}" for zone in zones] if is_known else UNKNOWN)  # type: ignore[union-attr]
    # A node outside the zones has a fault domain's number as its zone.
    return old, new._replace(zones=["0"] if before.get("zones") and not zones else None)


def _side(pool: Block) -> Nodes:
    labels = {"agentpool": text(pool.get("name")) or UNKNOWN.label}
    labels["kubernetes.azure.com/mode"] = (text(pool.get("mode")) or "User").lower()
    labels["kubernetes.io/os"] = (text(pool.get("os_type")) or "Linux").lower()
    own = []
    if pool.get("priority") == "Spot":
        labels[rules.SPOT_KEY] = "spot"
        own.append({"key": rules.SPOT_KEY, "value": "spot", "effect": "NoSchedule"})
    if pool.get("only_critical_addons_enabled") is True:
        own.append({"key": "CriticalAddonsOnly", "value": "true", "effect": "NoSchedule"})
    written = pool.get("node_taints")
    taints = [each for each in rules.taints_of(pool) if each not in own] if type(written) is list else written
    scales = pool.get("auto_scaling_enabled") is True
    return Nodes(
        *(pool.get("name"), pool.get("node_labels"), taints, pool.get("vm_size"), None, scales),
        *(labels, own, pod_limit(pool.get("max_pods"))),
    )


def _manner(pool: Assessed, plan: PlanView) -> dict[str, Any]:
    after, cluster = pool.change.after, plan.cluster(pool.change)
    if pool.effect is Effect.ROTATE:
        name = text(after.get(rules.TEMPORARY_NAME)) or "temporary"
        return {"temporary_name": name, "when_blocked": _FAILS_PART_WAY}
    if pool.effect is not Effect.ROLL:
        return {"when_blocked": _FAILS_PART_WAY}
    settings = block(after, "upgrade_settings")
    when_blocked = _fails_after(whole(settings.get("drain_timeout_in_minutes")) or 30)
    if ignores_budgets(cluster.after if cluster else ABSENT):
        when_blocked = _FORCES
    elif (text(settings.get("undrainable_node_behavior")) or "").lower() == "cordon":
        when_blocked = _SETS_ASIDE
    return {"evict": after.get("priority") != "Spot", "when_blocked": when_blocked}


def _provider_ids(pool: Block, cluster: Block) -> Iterator[str]:
    parts = (text(pool.get("kubernetes_cluster_id")) or "").split("/")
    group = text(cluster.get("node_resource_group"))
    subscription = f"/subscriptions/{parts[2]}/" if len(parts) > 2 else "azure://"
    yield f"{subscription}resourceGroups/{group}/" if group and len(parts) > 2 else subscription


_UPGRADE = NodeChange(
    pool_label="kubernetes.azure.com/agentpool", pool="", cordon_all=False, when_blocked=_fails_after(30)
)
_SPOT = {(rules.SPOT_KEY, "spot"): {"evict": False, "surge": 0}}
DRAINS = Drains(_UPGRADE, [rules.POOL, DEFAULT_POOL], _nodes, _manner, _provider_ids, spot=_SPOT)
