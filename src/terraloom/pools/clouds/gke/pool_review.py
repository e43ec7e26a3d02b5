"""What a change does to a GKE node pool."""

from functools import partial
from typing import Any

from terraloom.errors.wording import counted
from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, UNKNOWN, Block, block
from terraloom.pools.clouds.google import is_zone
from terraloom.pools.review.assessment import Assessment, changed, changed_in, setting, update_timeout
from terraloom.pools.review.model import Cause
from terraloom.pools.review.view import PlanView
from terraloom.pools.strategies import BlueGreen, Surge
from terraloom.pools.values import describe_duration, length, text, whole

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


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to a pool."""
    result.nodes = size(change.after if change.before is ABSENT else change.before)
    if result.findings and plan.provider_major(change) >= 8:
        result.findings = [one for one in result.findings if one[0] != "gke-name-prefix-length"]
    if change.action == "update":
        assess_update(change.before, change.after, result, update_timeout(change.after, 60))
    elif change.action in ("replace", "delete"):
        drain = block(change.before, "node_drain_config").get("respect_pdb_during_node_pool_deletion")
        if drain is None or drain is False:
            result.notes.append("GKE ignores pod disruption budgets when it deletes this pool.")


def zone_sizes(pool: Block) -> list[int] | None:
    """The nodes in each zone; None if that is not known."""
    count = whole(pool.get("node_count"))
    if pool.get("node_count") is UNKNOWN and pool.get("id") is UNKNOWN:
        count = whole(pool.get("initial_node_count"))
    zones = length(pool.get("node_locations")) or length(pool.get("instance_group_urls"))
    if not zones and (location := text(pool.get("location"))) and is_zone(location):
        zones = 1
    return [count] * zones if zones and count is not None and count >= 0 else None


def size(pool: Block) -> int | None:
    """The nodes in all zones; None if that is not known."""
    zones = zone_sizes(pool)
    return None if zones is None else sum(zones)


def is_spot(pool: Block) -> bool:
    """Whether GKE may take the nodes back, and so does not wait for surge nodes."""
    nodes = block(pool, "node_config")
    return nodes.get("spot") is True or nodes.get("preemptible") is True


def dropped_zones(before: Block, after: Block) -> list[str]:
    """The zones that a change is known to give up."""
    old, new = before.get("node_locations"), after.get("node_locations")
    if type(old) is not list or type(new) is not list or None in map(text, [*old, *new]):
        return []
    return sorted(set(old) - set(new))


def _survivors(before: Block, after: Block) -> int | None:
    """The most nodes that stay. Those in a zone that is dropped go, even if another zone is added."""
    old, new = zone_sizes(before), zone_sizes(after)
    if old is None or new is None:
        return None
    return min(old[0], new[0]) * min(len(old) - len(dropped_zones(before, after)), len(new))


def assess_update(
    before: Block, after: Block, result: Assessment, timeout: float | None, name: str = ""
) -> None:
    """Assess an update of a pool, whose `name` says where it is if it lies inside a cluster."""
    prefix = f"{name}." if name.startswith("node_pool") else ""
    where = f"{name}: " if name else ""
    old_nodes, new_nodes = block(before, "node_config"), block(after, "node_config")
    node_causes = changed(old_nodes, new_nodes, f"{prefix}node_config.")
    rolling = [cause for cause in node_causes if _last_name(cause) not in _KEEP_NODES]
    rolling += changed(before, after, prefix, ["version"])
    rolling += changed_in("network_config", before, after, prefix, _ROLLING_NETWORK)
    keeping = changed(before, after, prefix, _KEEPING)
    zones = zone_sizes(before)
    if keeping:
        result.note_shrinking(size(before), _survivors(before, after), where)
    if node_causes:
        result.note_evictions(old_nodes, new_nodes, where)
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
        spot = is_spot(before)
        result.add_rollout(partial(surge, settings, where, spot), zones, timeout=timeout, spot=spot)
    if any(_last_name(cause) == "upgrade_settings" for cause in keeping):
        result.roll_notes.append(
            f"{where}The new upgrade_settings are sent after the roll. Deploy them first for them to count."
        )


def surge(settings: Block, where: str = "", spot: bool = False) -> tuple[str, Surge]:
    """An `upgrade_settings` block's surge, in words and as a strategy."""
    extra, unavailable = setting(settings.get("max_surge"), 0), setting(settings.get("max_unavailable"), 0)
    # State holds two zeros when the limits were never set.
    strategy = Surge(max_surge=extra, max_unavailable=unavailable) if extra or unavailable else Surge()
    words = f"surge {strategy.max_surge}, unavailable {strategy.max_unavailable}{', spot' * spot}"
    return where + words, strategy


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
