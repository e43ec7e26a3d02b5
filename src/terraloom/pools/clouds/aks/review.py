"""What a change does to an AKS pool: its own change, its cluster's, or a sibling's rotation."""

from collections.abc import Iterator
from functools import lru_cache, partial

from terraloom.errors import ForecastError
from terraloom.plans.model import Action, ResourceChange
from terraloom.plans.values import ABSENT, UNKNOWN, Block, block
from terraloom.pools.clouds.aks import rules
from terraloom.pools.clouds.aks.rules import TEMPORARY_NAME
from terraloom.pools.clouds.aks.strategy import AksUpgrade, Rotation
from terraloom.pools.review.assessment import Assessment, Inner, Kind, names, total, update_timeout
from terraloom.pools.review.comparison import changed, changed_in, differs
from terraloom.pools.review.model import Cause, Effect
from terraloom.pools.review.view import Home, Keys, Place, PlanView, current
from terraloom.pools.rules.common import check_control_plane
from terraloom.pools.values import is_newer, sent, text, whole

DEFAULT_POOL = "aks-default-pool"
# The plan calls these an update. Only a default pool changes its name in place, after a failed rotation.
_ROTATING = names(
    "fips_enabled host_encryption_enabled kubelet_config kubelet_disk_type linux_os_config max_pods name "
    "node_public_ip_enabled only_critical_addons_enabled os_disk_size_gb os_disk_type pod_subnet_id "
    "snapshot_id ultra_ssd_enabled vm_size vnet_subnet_id zones"
)
_ROLLING = names("orchestrator_version os_sku workload_runtime")
_KEEPING = names(
    "auto_scaling_enabled max_count min_count mode node_count node_labels node_network_profile node_taints "
    "scale_down_mode tags temporary_name_for_rotation upgrade_settings"
)
_POOL_FIELDS = _ROTATING | _ROLLING | _KEEPING | names("id kubernetes_cluster_id node_image_version timeouts")
# service_principal and the two profiles of a system are left out: new credentials may reimage the nodes.
_CLUSTER_FIELDS = names(
    "aci_connector_linux ai_toolchain_operator_enabled api_server_access_profile auto_scaler_profile "
    "automatic_upgrade_channel azure_active_directory_role_based_access_control azure_policy_enabled "
    "confidential_computing cost_analysis_enabled current_kubernetes_version "
    "custom_ca_trust_certificates_base64 default_node_pool fqdn http_application_routing_enabled "
    "http_application_routing_zone_name http_proxy_config id identity image_cleaner_enabled "
    "image_cleaner_interval_hours ingress_application_gateway key_management_service "
    "key_vault_secrets_provider kube_admin_config kube_admin_config_raw kube_config kube_config_raw "
    "kubelet_identity kubernetes_version local_account_disabled maintenance_window "
    "maintenance_window_auto_upgrade maintenance_window_node_os microsoft_defender monitor_metrics "
    "network_profile node_os_upgrade_channel node_resource_group_id oidc_issuer_enabled oidc_issuer_url "
    "oms_agent open_service_mesh_enabled portal_fqdn private_cluster_public_fqdn_enabled private_fqdn "
    "run_command_enabled service_mesh_profile sku_tier storage_profile support_plan tags timeouts "
    "upgrade_override web_app_routing workload_autoscaler_profile workload_identity_enabled"
)


def size(pool: Block) -> int | None:
    """A pool's number of nodes. A new one that autoscales starts at its minimum."""
    is_new = pool.get("node_count") is UNKNOWN and pool.get("id") is UNKNOWN
    return whole(
        pool.get("min_count" if is_new and pool.get("auto_scaling_enabled") is True else "node_count")
    )


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to a pool, or what happens to it without one."""
    if change.after is ABSENT:
        return
    cluster, (rotating, rolling, keeping) = plan.cluster(change), plan.once(_own_causes, change)
    if cluster:
        _check_version(change, cluster, result)
    if change.action != "no-op":
        result.find(_check_temporary_name(change, plan, rotates=bool(rotating)))
    if change.kept is ABSENT:
        return
    if takers := [
        each for each in _named(plan, _rotating_through, change, change.before) if each is not change
    ]:
        result.effect = Effect.DELETE
        result.notes.append(f"The rotation of {takers[0].address} takes it for a leftover, and deletes it.")
        return
    before, after = change.before, change.after
    reimaging = plan.once(_reimaging_causes, cluster) if cluster else []
    result.causes = (rotating or rolling) + reimaging or keeping
    if keeping:
        result.resize(size(after))
        result.note_evictions(rules.taints_of(before), rules.taints_of(after))
    sizes = None if result.nodes is None else [result.nodes]
    timeout = update_timeout(after, 90 if change.type == DEFAULT_POOL else 60)
    result.rolls = bool(rotating or rolling) + bool(reimaging)
    if cluster and reimaging and not (rotating or rolling):
        # Microsoft gives no order for this, so the totals take the worst.
        result.part_of, result.in_turn = cluster.address, False
    if rotating:
        result.effect = Effect.ROTATE
        result.roll_notes.append(
            "The plan says update, but the pool is deleted and created again. Each pod moves twice, and "
            "meanwhile finds no node if it selects the pool by name."
        )
        new_size = size(after)
        rotation = Rotation((result.nodes or 0) if new_size is None else new_size)
        result.add_rollout(lambda: ("through a temporary pool", rotation), sizes, timeout=timeout)
    elif result.rolls:
        result.add_rollout(partial(_strategy, after), sizes, timeout=timeout)
        if after.get("priority") == "Spot":
            result.roll_notes.append("AKS neither drains spot nodes nor surges for them.")
        elif cluster and ignores_budgets(cluster.after):
            result.roll_notes.append(
                "The cluster's upgrade_override lets this ignore pod disruption budgets."
            )


def assess_cluster(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """A cluster that stays leaves the rest to its pools. A new or lost one stands for its default pool."""
    result.concerns_pools = change.action not in ("update", "no-op")
    if not result.concerns_pools:
        return
    others = [pool.before for pool in plan.pools(change) if change.destroys and pool.before is not ABSENT]
    result.nodes = total(map(size, [_default_pool(current(change)), *others]))
    if change.after is not ABSENT:
        pool, where = _default_pool(change.after), "default_node_pool: "
        result.check(rules.check_default_pool, pool, ABSENT, where)
        versions = pool.get("orchestrator_version"), change.after.get("kubernetes_version")
        result.find(
            [*check_control_plane("orchestrator_version", *versions), *rules.check_skew(*versions)], where
        )


def ignores_budgets(cluster: Block) -> bool:
    """Whether a cluster forces its upgrades."""
    return block(cluster, "upgrade_override").get("force_upgrade_enabled") is True


def _own_causes(change: ResourceChange) -> list[list[Cause]]:
    """The changed fields that rotate a pool, that roll it, and that keep its nodes."""
    before, after, rotating = change.before, change.after, _ROTATING
    causes = changed(before, after) if change.action == "update" else []
    # A pool of its own is replaced for such a system, so the plan would say that.
    if change.type == DEFAULT_POOL:
        systems = (text(side.get("os_sku")) or "" for side in (before, after))
        if not all(system.startswith(("Ubuntu", "AzureLinux")) for system in systems):
            rotating |= {"os_sku"}
    return [[cause for cause in causes if cause.field in table] for table in (rotating, _ROLLING, _KEEPING)]


def _reimaging_causes(cluster: ResourceChange) -> list[Cause]:
    if cluster.action != "update":
        return []
    before, after, prefix = cluster.before, cluster.after, "cluster."
    causes = changed(before, after, prefix, ["http_proxy_config", "custom_ca_trust_certificates_base64"])
    causes += changed_in("kubelet_identity", before, after, prefix, ["user_assigned_identity_id"])
    causes += changed_in("api_server_access_profile", before, after, prefix, _turned_on(before))
    network = ["network_data_plane", "network_plugin_mode"]
    network += ["network_policy"] * (not block(before, "network_profile").get("network_policy"))
    causes += changed_in("network_profile", before, after, prefix, network)
    if "Unmanaged" in (before.get("node_os_upgrade_channel"), after.get("node_os_upgrade_channel")):
        causes += changed(before, after, prefix, ["node_os_upgrade_channel"])
    return causes


def _turned_on(before: Block) -> list[str]:
    field = "virtual_network_integration_enabled"
    return [] if block(before, "api_server_access_profile").get(field) is True else [field]


def _check_version(change: ResourceChange, cluster: ResourceChange, result: Assessment) -> None:
    control_plane, running = (
        cluster.after.get("kubernetes_version"),
        cluster.kept.get("current_kubernetes_version"),
    )
    is_upgraded = differs(cluster.kept.get("kubernetes_version"), control_plane)
    # A cluster that upgrades by itself may be ahead of what is written.
    if not is_upgraded and is_newer(running, control_plane):
        control_plane = running
    wanted = sent(change.after, change.kept, "orchestrator_version")
    result.find(check_control_plane("orchestrator_version", wanted, control_plane))
    if wanted or is_upgraded:
        result.find(rules.check_skew(change.after.get("orchestrator_version"), control_plane))


def _check_temporary_name(
    change: ResourceChange, plan: PlanView, *, rotates: bool
) -> Iterator[tuple[str, str]]:
    name = text(change.after.get(TEMPORARY_NAME), "")
    if rotates and name == "":
        yield "aks-rotation-needs-name", f"this change rotates the pool, and {TEMPORARY_NAME} is not set."
    if not name:
        return
    words, as_pool = f'{TEMPORARY_NAME} is "{name}"', {"name": name}
    if name == change.after.get("name"):
        yield "aks-rotation-own-name" if rotates else "aks-temporary-name", f"{words}, the pool's own name."
    elif owners := [each for each in _named(plan, _pool_names, change, as_pool) if each is not change]:
        rule = "aks-rotation-name-taken" if rotates else "aks-temporary-name"
        whose = "the default pool of " * (owners[0].type == DEFAULT_POOL)
        yield rule, f"{words}, the name of {whose}{owners[0].address}."
    elif rotates and len(sharing := _named(plan, _rotating_through, change, as_pool)) > 1:
        other = sharing[1] if sharing[0] is change else sharing[0]
        yield "aks-rotation-name-shared", f"{words}, as in {other.address}, which also rotates."


def _named(plan: PlanView, keys_of: Keys, change: ResourceChange, pool: Block) -> list[ResourceChange]:
    return plan.find(keys_of, (plan.home(change), text(pool.get("name"))))


def _pool_names(plan: PlanView, change: ResourceChange) -> Iterator[object]:
    if change.type in (rules.POOL, DEFAULT_POOL) and (home := plan.home(change)):
        yield from (
            (home, name) for side in (change.before, change.after) if (name := text(side.get("name")))
        )


def _rotating_through(plan: PlanView, change: ResourceChange) -> Iterator[object]:
    if change.type in (rules.POOL, DEFAULT_POOL) and plan.once(_own_causes, change)[0]:
        home, name = plan.home(change), text(change.after.get(TEMPORARY_NAME))
        yield from [(home, name)] if home and name else ()


def _strategy(pool: Block) -> tuple[str, AksUpgrade]:
    """The version and the settings go in one request, so the new settings govern."""
    settings = block(pool, "upgrade_settings")
    limits = (text(settings.get(name), "") for name in ("max_surge", "max_unavailable"))
    return _upgrade(
        *limits, whole(settings.get("node_soak_duration_in_minutes"), 0), pool.get("priority") == "Spot"
    )


@lru_cache(maxsize=256)
def _upgrade(
    surge: str | None, unavailable: str | None, soak: int | None, is_spot: bool
) -> tuple[str, AksUpgrade]:
    if surge is None or unavailable is None or soak is None:
        raise ForecastError("the upgrade's settings are not known.")
    if is_spot or unavailable not in ("", "0", "0%"):
        limit = "1" if is_spot else unavailable
        words, strategy = (
            f"{'spot, ' * is_spot}unavailable {limit}",
            AksUpgrade(max_unavailable=limit, soak_minutes=soak),
        )
    else:
        words, strategy = f"surge {surge or 1}", AksUpgrade(max_surge=surge or 1, soak_minutes=soak)
    return words + (f", {soak}m soak" if soak else ""), strategy


def _default_pool(cluster: Block) -> Block:
    """With what a pool of its own would have, so that it can be treated as one."""
    pool = block(cluster, "default_node_pool")
    own = {"mode": "System", "timeouts": cluster.get("timeouts")}
    ids = {"id": cluster.get("id"), "kubernetes_cluster_id": cluster.get("id")}
    return pool | own | ids if type(pool) is dict else pool


def _inner(cluster: ResourceChange, plan: PlanView) -> Iterator[Inner]:
    old, new = (block(side, "default_node_pool") for side in (cluster.before, cluster.after))
    if old is not ABSENT:
        action: Action = "update" if changed(old, new) else "no-op"
        yield Inner(
            DEFAULT_POOL, action, lambda each: (_default_pool(each.before), _default_pool(each.after))
        )


def _home(cluster_id: object) -> Home:
    """Azure's ids ignore letter case."""
    parts = (text(cluster_id) or "").lower().split("/")
    return Home("aks", parts[8], (parts[2], parts[4])) if len(parts) > 8 else Home("aks", "")


_IN_CLUSTER = Place(lambda pool: _home(pool.get("kubernetes_cluster_id")), "kubernetes_cluster_id")
KINDS = {
    rules.POOL: Kind(
        "AKS pool", assess_pool, _POOL_FIELDS, size, _IN_CLUSTER, rules.check_pool, unique_name="name"
    ),
    DEFAULT_POOL: Kind(
        "AKS default pool", assess_pool, _POOL_FIELDS, size, _IN_CLUSTER, rules.check_default_pool
    ),
    rules.CLUSTER: Kind(
        "AKS cluster",
        assess_cluster,
        _CLUSTER_FIELDS,
        place=Place(lambda cluster: _home(cluster.get("id"))),
        check=rules.check_cluster,
        inner=_inner,
        credentials=names(
            "kube_admin_config kube_admin_config_raw kube_config kube_config_raw linux_profile "
            "service_principal windows_profile"
        ),
    ),
}
