"""GKE's kinds, and what a change to a cluster does to the pools inside it."""

from collections.abc import Iterator
from functools import partial

from terraloom.plans.model import Action, ResourceChange
from terraloom.plans.values import ABSENT, UNKNOWN, Block, Hidden, block, blocks
from terraloom.pools.clouds.gke import cluster_rules, pool_review as gke, rules
from terraloom.pools.clouds.google import DELETION_POLICY, SCOPE, is_zone
from terraloom.pools.review.assessment import Assessment, Inner, Kind, names, total
from terraloom.pools.review.comparison import changed
from terraloom.pools.review.view import PlanView, by_fields, current
from terraloom.pools.values import block_at, length, text

_PROTECTED = ("deletion_protection", True, "the apply will fail here, perhaps after its pools are deleted")
_CLUSTER_FIELDS = names(
    "addons_config allow_net_admin anonymous_authentication_config authenticator_groups_config "
    "autopilot_cluster_policy_config autopilot_privileged_admission binary_authorization "
    "cluster_autoscaling cluster_telemetry control_plane_endpoints_config cost_management_config "
    "database_encryption default_snat_status deletion_policy deletion_protection "
    "disable_l4_lb_firewall_reconciliation dns_config effective_labels "
    "enable_cilium_clusterwide_network_policy enable_fqdn_network_policy enable_intranode_visibility "
    "enable_k8s_beta_apis enable_l4_ilb_subsetting enable_legacy_abac enable_multi_networking "
    "enable_shielded_nodes endpoint enterprise_config fleet gateway_api_config gke_auto_upgrade_config id "
    "identity_service_config ignore_node_count_changes in_transit_encryption_config ip_allocation_policy "
    "label_fingerprint logging_config logging_service maintenance_policy "
    "managed_machine_learning_diagnostics_config managed_opentelemetry_config master_auth "
    "master_authorized_networks_config master_version mesh_certificates min_master_version "
    "monitoring_config monitoring_service network_performance_config network_policy node_config "
    "node_locations node_pool node_pool_auto_config node_pool_defaults node_version notification_config "
    "operation pod_autoscaling pod_security_policy_config private_cluster_config private_ipv6_google_access "
    "protect_config rbac_binding_config release_channel remove_default_node_pool resource_labels "
    "resource_usage_export_config secret_manager_config secret_sync_config security_posture_config "
    "self_link service_external_ips_config services_ipv4_cidr skip_node_pool_refresh terraform_labels "
    "timeouts tpu_ipv4_cidr_block user_managed_keys_config vertical_pod_autoscaling workload_alts_config "
    "workload_identity_config"
)
_NEW_POOLS_ONLY = names(
    "containerd_config gcfs_config insecure_kubelet_readonly_port_enabled logging_variant"
)


def assess_cluster(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """A cluster that stays leaves most to its pools. A new or lost one stands for those inside it."""
    before, after = change.before, change.after
    if change.action in ("update", "no-op"):
        _assess_update(change, plan, result)
        return
    listed = blocks(current(change), "node_pool") or [
        pool.before for pool in plan.pools(change) if change.destroys
    ]
    result.nodes = total(gke.size(pool) for pool in listed if pool is not ABSENT)
    without = after.get(cluster_rules.REMOVAL) is True or after.get("enable_autopilot") is True
    result.concerns_pools = before is not ABSENT or bool(blocks(after, "node_pool")) or not without
    if change.action in ("create", "replace"):
        default = {"node_config": after.get("node_config"), "version": after.get("node_version")}
        pools = {f"node_pool[{index}]: ": pool for index, pool in enumerate(blocks(after, "node_pool"))}
        for where, pool in (*pools.items(), ("default pool: ", default)):
            result.check(rules.check_pool, pool, ABSENT, where)
            result.find(
                cluster_rules.check_in_cluster(pool, ABSENT, after, after.get("min_master_version")), where
            )


def _assess_update(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    before, after = change.before, change.after
    defaults = "node_pool_defaults.node_config_defaults"
    result.require_known(
        block_at(before, defaults), block_at(after, defaults), _NEW_POOLS_ONLY, f"{defaults}."
    )
    if after.get("enable_autopilot") is True:
        known = names("network_tags node_kubelet_config resource_manager_tags")
        old, new = (block(side, "node_pool_auto_config") for side in (before, after))
        result.require_known(old, new, known, "node_pool_auto_config.")
    rolling, lost_zones = plan.once(gke.cluster_roll_causes, change), gke.zones_lost(change)
    # The pools inside the cluster speak for it. With none listed, it has to speak for those that it may have.
    if not any(pool.address == change.address for pool in plan.pools(change)):
        result.causes = [cause._replace(field=cause.field.removeprefix("cluster.")) for cause in rolling]
        result.rolls = len(rolling)
        result.roll_notes.append("Every pool in the cluster rolls, when its maintenance policy allows.")
        if lost_zones and not plan.pools(change):
            result.causes += changed(before, after, "", ["node_locations"])
            result.notes.append(f"Every pool loses its nodes in {', '.join(lost_zones)}.")
            leaves_all = len(lost_zones) == length(before.get("node_locations"))
            result.emptied = leaves_all and not is_zone(text(before.get("location")) or "")
    result.concerns_pools = bool(result.causes)


def _inner(cluster: ResourceChange, plan: PlanView) -> Iterator[Inner]:
    """State lists every pool of a cluster, also those that other resources manage."""
    before, after = cluster.before, cluster.after
    managed = {text(pool.before.get("name")) for pool in plan.pools(cluster)}
    own = [cause.field for cause in changed(before, after, "", ["node_config", "node_version"])]
    is_removed = before.get(cluster_rules.REMOVAL) is not True and bool(after.get(cluster_rules.REMOVAL))
    listed: list[tuple[int | None, Block]] = list(enumerate(blocks(before, "node_pool")))
    if cluster_rules.may_hide_default_pool(before) and (own or is_removed):
        listed = [(None, {"name": rules.DEFAULT_NAME})]
    for index, pool in listed:
        is_default = pool.get("name") == rules.DEFAULT_NAME
        pick = partial(_pick, index, own if is_default else [])
        if is_default and is_removed:
            reason = f"{cluster_rules.REMOVAL} is turned on. The cluster stays"
            yield Inner(gke.DEFAULT_POOL, "delete", partial(_pick_removed, index), reason)
        elif (is_default and own) or text(pool.get("name")) not in managed:
            action: Action = "update" if changed(*pick(cluster)) else "no-op"
            is_inline = not is_default or (not own and action == "update")
            yield Inner(gke.INLINE_POOL if is_inline else gke.DEFAULT_POOL, action, pick)


def _pick(index: int | None, own: list[str], cluster: ResourceChange) -> tuple[Block, Block]:
    """One pool's two sides. `own` are the cluster's fields that stand for the default pool's, and change."""

    shared = {name: cluster.before.get(name) for name in SCOPE}
    shared |= {"cluster": cluster.before.get("name"), "timeouts": cluster.after.get("timeouts")}

    def side(values: Block, otherwise: Block) -> Block:
        listed = values.get("node_pool")
        if index is not None and type(listed) is list and index < len(listed):
            otherwise = listed[index] if type(listed[index]) is dict else UNKNOWN
        elif index is not None and type(listed) is Hidden and listed is not UNKNOWN:
            return listed
        fields = {"version" if name == "node_version" else name: values.get(name) for name in own}
        return otherwise | shared | fields if type(otherwise) is dict else otherwise

    before = side(cluster.before, {"name": rules.DEFAULT_NAME})
    # With skip_node_pool_refresh the list is empty from now on, and no pool goes.
    return before, side(cluster.after, before)


def _pick_removed(index: int | None, cluster: ResourceChange) -> tuple[Block, Block]:
    return _pick(index, [], cluster)[0], ABSENT


_POOL = Kind(
    "GKE pool", gke.assess_pool, gke.FIELDS, gke.size, by_fields("gke", "cluster", *SCOPE), rules.check_pool
)
KINDS = {
    rules.POOL: _POOL._replace(on_deletion=DELETION_POLICY, unique_name="name"),
    gke.DEFAULT_POOL: _POOL._replace(name="GKE default pool"),
    gke.INLINE_POOL: _POOL._replace(name="GKE inline pool"),
    "google_container_cluster": Kind(
        "GKE cluster",
        assess_cluster,
        _CLUSTER_FIELDS,
        place=by_fields("gke", None, *SCOPE),
        check=cluster_rules.check_cluster,
        on_deletion=(*DELETION_POLICY, _PROTECTED),
        inner=_inner,
        credentials=names("master_auth"),
    ),
}
