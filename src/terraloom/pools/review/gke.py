"""What a change does to a GKE node pool, and to the pools written inside a cluster."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from terraloom.errors.wording import counted
from terraloom.pools.review.assessment import Assessment, changed, setting, update_timeout
from terraloom.pools.review.model import Cause
from terraloom.pools.review.plan import Change, Plan
from terraloom.pools.rules import gke as rules
from terraloom.pools.strategies import BlueGreen, Surge
from terraloom.pools.values import (
    ABSENT,
    UNKNOWN,
    Block,
    block,
    blocks,
    describe_duration,
    is_zone,
    length,
    text,
    whole,
)

# Every other field of node_config that changes in place recreates the nodes.
_KEEP_NODES = frozenset(["labels", "taint", "effective_taints", "tags", "resource_manager_tags"])
_ROLLING_NETWORK = ("enable_private_nodes", "network_performance_config")
_KEEPING = ("autoscaling", "node_count", "node_locations", "management", "upgrade_settings")
# The provider makes one call, and so one roll, for each of these groups and for each other field.
_CALLS = dict.fromkeys(
    ["machine_type", "disk_size_gb", "disk_type", "boot_disk", "storage_pools"], "machine"
) | dict.fromkeys(_ROLLING_NETWORK, "network")
# A blue-green pool surges for every other change. For these, Google's pages disagree on machine and disk.
_BLUE_GREEN = frozenset(["version", "image_type", "storage_pools"])
_EITHER = frozenset(["machine_type", "disk_size_gb", "disk_type", "boot_disk"])


def assess_pool(change: Change, plan: Plan, result: Assessment) -> None:
    result.nodes = _total(_zones(change.after if change.before is ABSENT else change.before))
    if change.after is not ABSENT:
        result.find(rules.check_pool(change.after, change.kept))
        if result.findings and plan.provider_major(change) >= 8:
            result.findings = [one for one in result.findings if one.rule != "gke-name-prefix-length"]
    if change.action == "update":
        _assess_update(change.before, change.after, result, update_timeout(change.after, 60))
    elif change.action in ("replace", "delete"):
        drain = block(change.before, "node_drain_config").get("respect_pdb_during_node_pool_deletion")
        if drain is None or drain is False:
            result.notes.append("GKE ignores pod disruption budgets when it deletes this pool.")


def assess_cluster(change: Change, plan: Plan, result: Assessment) -> None:
    before, after = change.before, change.after
    if change.action != "update":
        side = after if before is ABSENT else before
        sizes = [_total(_zones(pool)) for pool in blocks(side, "node_pool")]
        result.nodes = sum(filter(None, sizes)) if sizes and None not in sizes else None
        result.concerns_pools = change.action != "create" or _has_own_pools(after)
    if change.action in ("create", "replace"):
        for index, pool in enumerate(blocks(after, "node_pool")):
            result.find(rules.check_pool(pool, ABSENT), f"node_pool[{index}]: ")
        result.find(rules.check_pool(_default_pool(after, ABSENT), ABSENT), "default pool: ")
    elif change.action == "update":
        timeout = update_timeout(after, 90)
        # State also lists the pools that other resources manage; those do not differ here.
        pairs = zip(blocks(before, "node_pool"), blocks(after, "node_pool"), strict=False)
        touched = [(f"node_pool[{index}]", old, new) for index, (old, new) in enumerate(pairs) if old != new]
        for pool in blocks(before, "node_pool"):
            old, new = _default_pool(before, pool), _default_pool(after, pool)
            if pool.get("name") == "default-pool" and changed(old, new):
                touched.append(("default pool", old, new))
        for name, old, new in touched:
            result.find(rules.check_pool(new, old), f"{name}: ")
            _assess_update(old, new, result, timeout, name)
        result.concerns_pools = bool(result.causes)
        result.nodes = sum(_total(_zones(old)) or 0 for _, old, _ in touched) or None


def _has_own_pools(cluster: Block) -> bool:
    without = cluster.get("remove_default_node_pool") is True or cluster.get("enable_autopilot") is True
    return bool(blocks(cluster, "node_pool")) or not without


def _default_pool(cluster: Block, pool: Block) -> Block:
    own = {"node_config": cluster.get("node_config"), "version": cluster.get("node_version")}
    return pool | own if type(pool) is dict else pool


def _zones(pool: Block) -> list[int] | None:
    count = whole(pool.get("node_count"))
    if pool.get("node_count") is UNKNOWN and pool.get("id") is UNKNOWN:
        count = whole(pool.get("initial_node_count"))
    zones = length(pool.get("node_locations")) or length(pool.get("instance_group_urls"))
    if not zones and (location := text(pool.get("location"))) and is_zone(location):
        zones = 1
    return [count] * zones if zones and count is not None and count >= 0 else None


def _total(zones: list[int] | None) -> int | None:
    return None if zones is None else sum(zones)


def _assess_update(
    before: Block, after: Block, result: Assessment, timeout: float | None, name: str = ""
) -> None:
    prefix = f"{name}." if name.startswith("node_pool") else ""
    where = f"{name}: " if name else ""
    old_nodes, new_nodes = block(before, "node_config"), block(after, "node_config")
    node_causes = changed(old_nodes, new_nodes, f"{prefix}node_config.")
    rolling = [cause for cause in node_causes if _last_name(cause) not in _KEEP_NODES]
    rolling += changed(before, after, prefix, ["version"])
    rolling += changed(
        block(before, "network_config"),
        block(after, "network_config"),
        f"{prefix}network_config.",
        _ROLLING_NETWORK,
    )
    keeping = changed(before, after, prefix, _KEEPING)
    zones = _zones(before)
    if keeping:
        result.note_shrinking(_total(zones), _total(_zones(after)), where)
    if node_causes and _evicting(new_nodes) - _evicting(old_nodes):
        result.notes.append(f"{where}A new NO_EXECUTE taint evicts the pods that do not tolerate it.")
    result.causes += rolling or node_causes + keeping
    if not rolling:
        return

    fields = {_last_name(cause) for cause in rolling}
    result.rolls += len({_CALLS.get(field, field) for field in fields})
    settings = block(before, "upgrade_settings")
    strategy = text(settings.get("strategy"), "SURGE")
    if strategy == "BLUE_GREEN" and fields & (_BLUE_GREEN | _EITHER):
        result.add_rollout(partial(_blue_green, settings, where), zones, timeout=timeout)
        if fields & _EITHER:
            result.roll_notes.append(
                "Google's pages disagree on which strategy a machine or disk change uses."
            )
    if strategy == "SURGE" or (strategy == "BLUE_GREEN" and fields - _BLUE_GREEN):
        spot = old_nodes.get("spot") is True or old_nodes.get("preemptible") is True
        result.add_rollout(partial(surge, settings, where, spot), zones, timeout=timeout, spot=spot)
    if any(_last_name(cause) == "upgrade_settings" for cause in keeping):
        result.roll_notes.append(
            f"{where}The new upgrade_settings are sent after the roll. Deploy them first for them to count."
        )


def surge(settings: Block, where: str = "", spot: bool = False) -> tuple[str, Surge]:
    extra, unavailable = setting(settings.get("max_surge"), 0), setting(settings.get("max_unavailable"), 0)
    # State holds two zeros when the limits were never set.
    strategy = Surge(max_surge=extra, max_unavailable=unavailable) if extra or unavailable else Surge()
    return (
        f"{where}surge {strategy.max_surge}, unavailable {strategy.max_unavailable}{', spot' * spot}",
        strategy,
    )


def _blue_green(upgrade_settings: Block, where: str) -> tuple[str, BlueGreen]:
    settings = block(upgrade_settings, "blue_green_settings")
    policy = block(settings, "standard_rollout_policy")
    share: Any = policy.get("batch_percentage") or None
    strategy = BlueGreen(
        batch_node_count=None if share else setting(policy.get("batch_node_count"), 1),
        batch_percentage=share,
        batch_soak_duration=setting(policy.get("batch_soak_duration"), 0),
        node_pool_soak_duration=setting(settings.get("node_pool_soak_duration"), 3600),
    )
    batch = (
        f"{strategy.batch_percentage:.0%}" if share else counted(int(strategy.batch_node_count or 0), "node")
    )
    soak = strategy.node_pool_soak_duration
    soaks = "" if isinstance(soak, str) else f", {describe_duration(soak.total_seconds())} soak"
    return f"{where}blue-green, {batch} a batch{soaks}", strategy


def _last_name(cause: Cause) -> str:
    return cause.field.rpartition(".")[2]


def _evicting(nodes: Block) -> set[tuple[str | None, str | None]]:
    taints: Iterable[Block] = blocks(nodes, "taint")
    return {
        (text(one.get("key")), text(one.get("value"))) for one in taints if one.get("effect") == "NO_EXECUTE"
    }
