"""What a change does to a GKE node pool."""

from functools import partial
from typing import Any

from terraloom.errors.wording import counted
from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, UNKNOWN, Block, block, blocks
from terraloom.pools.clouds.gke import cluster_rules, rules
from terraloom.pools.clouds.google import is_zone
from terraloom.pools.review.assessment import Assessment, names, setting, update_timeout
from terraloom.pools.review.comparison import changed, changed_in, dropped
from terraloom.pools.review.model import Cause
from terraloom.pools.review.view import PlanView
from terraloom.pools.strategies import BlueGreen, Surge
from terraloom.pools.values import describe_duration, is_newer, length, sent, text, whole

# The types of the pools that are written inside their cluster.
DEFAULT_POOL, INLINE_POOL = "gke-default-pool", "gke-inline-pool"
_KEEPING = sorted(
    names(
        "autoscaling ignore_node_count_changes maintenance_policy management node_count node_drain_config "
        "node_locations upgrade_settings"
    )
)
FIELDS = names(
    "cluster deletion_policy id instance_group_urls location managed_instance_group_urls network_config "
    "node_config operation project timeouts version"
).union(_KEEPING)
_KEEP_NODES = names("effective_taints labels resource_manager_tags tags taint taint_config")
_MACHINE = names("boot_disk disk_size_gb disk_type machine_type storage_pools")
_ROLL_NODES = _MACHINE | names(
    "confidential_nodes containerd_config fast_socket gcfs_config gvnic image_type kubelet_config "
    "linux_node_config logging_variant node_image_config resource_labels windows_node_config "
    "workload_metadata_config"
)
_ROLLING_NETWORK = ("enable_private_nodes", "network_performance_config")
# The provider makes one call, and so one roll, for each of these groups and for each other field.
_CALLS = dict.fromkeys(_MACHINE, "machine") | dict.fromkeys(_ROLLING_NETWORK, "network")
_CALLS["node_image_config"] = "image_type"
# A blue-green pool surges for every other change. For these, Google's pages disagree on machine and disk.
_BLUE_GREEN = frozenset(["version", "image_type", "storage_pools"])
_EITHER = _MACHINE - _BLUE_GREEN
# A change to one of these in the cluster recreates the nodes of every pool.
_ROLL_ALL = (
    "enable_shielded_nodes",
    "enable_intranode_visibility",
    "in_transit_encryption_config",
    "network_policy.enabled",
    "addons_config.dns_cache_config.enabled",
    "node_pool_defaults.node_config_defaults.gcfs_config.enabled",
    "node_pool_defaults.node_config_defaults.containerd_config",
)
_AUTOPILOT_PORT = "node_pool_auto_config.node_kubelet_config.insecure_kubelet_readonly_port_enabled"


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change, or a change to its cluster, does to a pool."""
    action, cluster = change.action, plan.cluster(change)
    if action in ("create", "replace"):
        _check_new(change, plan, result)
    if cluster and action != "no-op":
        version = _control_plane(cluster, change)
        result.find(cluster_rules.check_in_cluster(change.after, change.kept, cluster.after, version))
    if change.destroys and not drains_on_deletion(change.before):
        result.notes.append("GKE ignores pod disruption budgets when it deletes this pool.")
    if action == "update":
        minutes = 90 if change.type != rules.POOL else 120 if plan.provider_version(change) >= (7, 42) else 60
        _assess_update(change, result, update_timeout(change.after, minutes))
    if action == "update" or (action == "no-op" and cluster):
        _assess_size(change, cluster, result)
        if cluster and (causes := plan.once(cluster_roll_causes, cluster)):
            _roll_with_cluster(change, cluster, causes, result)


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
    return sum(zones) if zones else 0 if pool.get("node_count") == 0 else None


def is_spot(pool: Block) -> bool:
    """Whether GKE may take the nodes back, and so does not wait for surge nodes."""
    nodes = block(pool, "node_config")
    return nodes.get("spot") is True or nodes.get("preemptible") is True


def drains_on_deletion(pool: Block) -> bool:
    """Whether GKE may honour pod disruption budgets when it deletes the pool."""
    return bool(block(pool, "node_drain_config").get("respect_pdb_during_node_pool_deletion"))


def cluster_roll_causes(cluster: ResourceChange) -> list[Cause]:
    """The changes to a cluster that recreate the nodes of every pool."""
    causes = []
    paths = (*_ROLL_ALL, _AUTOPILOT_PORT) if cluster.after.get("enable_autopilot") is True else _ROLL_ALL
    for above, _, name in (path.rpartition(".") for path in paths if cluster.action == "update"):
        sides = cluster.before, cluster.after
        causes += (
            changed_in(above, *sides, "cluster.", [name]) if above else changed(*sides, "cluster.", [name])
        )
    return causes


def zones_lost(cluster: ResourceChange) -> list[str]:
    """The zones that a cluster which stays takes from every pool."""
    return dropped(cluster.kept, cluster.after, "node_locations")


def in_new_zones(after: Block, change: ResourceChange, cluster: ResourceChange | None) -> Block:
    """A pool's new values, with the zones that its cluster takes away and adds."""
    own = after.get("node_locations")
    if cluster is None or type(after) is not dict or type(own) is not list or change.kept is ABSENT:
        return after
    lost, gained = zones_lost(cluster), dropped(cluster.after, cluster.kept, "node_locations")
    if not (lost or gained) or sent(after, change.before, "node_locations"):
        return after
    return after | {"node_locations": [zone for zone in own if zone not in lost + gained] + gained}


def _check_new(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    after, nodes = change.after, block(change.after, "node_config")
    # The provider may compute these, so a plan shows them as unknown when they are left out.
    if after.get("autoscaling") and UNKNOWN in (after.get("node_count"), after.get("initial_node_count")):
        result.find(rules.check_start(plan.as_written(change, ["node_count", "initial_node_count"])))
    if nodes.get("machine_type") is UNKNOWN and blocks(nodes, "guest_accelerator"):
        result.find(
            rules.check_gpus(block(plan.as_written(change, ["node_config.machine_type"]), "node_config"))
        )
    if result.findings and plan.provider_version(change) >= (8, 0):
        result.findings = [one for one in result.findings if one[0] != "gke-name-prefix-length"]


def _control_plane(cluster: ResourceChange, pool: ResourceChange) -> object:
    """Its version when the pool changes. The provider updates inline pools before their control plane."""
    running, wanted = (
        cluster.kept.get("master_version"),
        sent(cluster.after, cluster.kept, "min_master_version"),
    )
    return running if not wanted or pool.type == INLINE_POOL or is_newer(running, wanted) else wanted


def _assess_size(change: ResourceChange, cluster: ResourceChange | None, result: Assessment) -> None:
    """Nodes in a zone that is dropped go, even if another zone is added."""
    before, after = change.before, in_new_zones(change.after, change, cluster)
    if after is not change.after and cluster:
        result.causes += changed(cluster.before, cluster.after, "cluster.", ["node_locations"])
    elif not changed(before, after, "", ["node_count", "node_locations"]):
        return
    old, new, lost = zone_sizes(before), zone_sizes(after), len(dropped(before, after, "node_locations"))
    if lost and lost == length(before.get("node_locations")):
        result.resize(size(after) if after.get("node_locations") else 0, 0)
    else:
        result.resize(
            size(after), min(old[0], new[0]) * min(len(old) - lost, len(new)) if old and new else None
        )


def _roll_with_cluster(
    change: ResourceChange, cluster: ResourceChange, causes: list[Cause], result: Assessment
) -> None:
    if not result.rolls:
        spot = is_spot(change.before)
        strategy = partial(surge, block(change.before, "upgrade_settings"), spot)
        result.add_rollout(strategy, zone_sizes(change.before), spot=spot)
        result.part_of = cluster.address
    result.causes, result.rolls = causes + result.causes, result.rolls + len(causes)
    result.roll_notes.append("Every pool in the cluster rolls, when its maintenance policy allows.")


def _assess_update(change: ResourceChange, result: Assessment, timeout: float | None) -> None:
    before, after = change.before, change.after
    old_nodes, new_nodes = block(before, "node_config"), block(after, "node_config")
    node_causes = changed(old_nodes, new_nodes, "node_config.")
    rolling = []
    for cause in node_causes:
        if change.type == INLINE_POOL and _last_name(cause) in _MACHINE:
            result.find([("gke-inline-not-sent", f"{cause.field} changes in a pool inside its cluster.")])
        elif _last_name(cause) in _ROLL_NODES or cause.field == "node_config":
            rolling.append(cause)
    if len(rolling) < len(node_causes):
        result.require_known(old_nodes, new_nodes, _KEEP_NODES | _ROLL_NODES, "node_config.")
        result.note_evictions(blocks(old_nodes, "taint"), blocks(new_nodes, "taint"))
    rolling += changed(before, after, "", ["version"])
    if before.get("network_config") != after.get("network_config"):
        rolling += changed_in("network_config", before, after, "", _ROLLING_NETWORK)
        networks = block(before, "network_config"), block(after, "network_config")
        result.require_known(*networks, frozenset(_ROLLING_NETWORK), "network_config.")
    keeping = changed(before, after, "", _KEEPING)
    result.causes = rolling or node_causes + keeping
    if not rolling:
        return

    fields, zones = {_last_name(cause) for cause in rolling}, zone_sizes(before)
    result.rolls = len({_CALLS.get(field, field) for field in fields})
    settings = block(before, "upgrade_settings")
    strategy = text(settings.get("strategy"), "SURGE")
    if strategy == "BLUE_GREEN" and fields & (_BLUE_GREEN | _EITHER):
        result.add_rollout(partial(_blue_green, settings), zones, timeout=timeout)
        if fields & _EITHER:
            result.roll_notes.append(
                "Google's pages disagree on which strategy a machine or disk change uses."
            )
    if strategy == "SURGE" or (strategy == "BLUE_GREEN" and fields - _BLUE_GREEN):
        spot = is_spot(before)
        result.add_rollout(partial(surge, settings, spot), zones, timeout=timeout, spot=spot)
    if any(cause.field == "upgrade_settings" for cause in keeping):
        result.roll_notes.append(
            "The new upgrade_settings are sent after the roll. Deploy them first for them to count."
        )


def surge(settings: Block, spot: bool = False) -> tuple[str, Surge]:
    """An `upgrade_settings` block's surge, in words and as a strategy."""
    extra, unavailable = setting(settings.get("max_surge"), 0), setting(settings.get("max_unavailable"), 0)
    # State holds two zeros when the limits were never set.
    strategy = Surge(max_surge=extra, max_unavailable=unavailable) if extra or unavailable else Surge()
    words = f"surge {strategy.max_surge}, unavailable {strategy.max_unavailable}{', spot' * spot}"
    return words, strategy


def _blue_green(upgrade_settings: Block) -> tuple[str, BlueGreen]:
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
    return f"blue-green, {batch} a batch{soaks}", strategy


def _last_name(cause: Cause) -> str:
    return cause.field.rpartition(".")[2]
