"""What a change does to an EKS node group, by itself or through its launch template or its cluster."""

from functools import partial
from typing import Any

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, UNKNOWN, Block, block, blocks
from terraloom.pools.clouds.eks import auto_scaling, rules, templates
from terraloom.pools.clouds.eks.strategy import EksUpdate
from terraloom.pools.forecasts import split_over_zones
from terraloom.pools.review.assessment import Assessment, Kind, names, total, update_timeout
from terraloom.pools.review.comparison import changed, changed_in
from terraloom.pools.review.model import Cause
from terraloom.pools.review.view import Home, Place, PlanView
from terraloom.pools.rules.common import check_control_plane
from terraloom.pools.values import length, sent, text, whole

_KEEPING = ("force_update_version", "labels", "node_repair_config", "tags", "taint", "update_config")
_GROUP_FIELDS = names(
    "arn id launch_template region release_version resources scaling_config status tags_all timeouts version"
).union(_KEEPING)
# compute_config is missing on purpose: it holds Auto Mode's pools, which are not reviewed.
_CLUSTER_FIELDS = names(
    "access_config arn bootstrap_self_managed_addons certificate_authority cluster_id "
    "control_plane_scaling_config created_at deletion_protection enabled_cluster_log_types "
    "encryption_config endpoint force_update_version id identity kubernetes_network_config platform_version "
    "region remote_network_config status storage_config tags tags_all timeouts upgrade_policy version "
    "vpc_config zonal_shift_config"
)


def size(group: Block) -> int | None:
    """A node group's desired size."""
    return whole(block(group, "scaling_config").get("desired_size"))


def assess_group(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to a node group."""
    template = templates.template_of(change, plan)
    if change.after is not ABSENT and change.action != "no-op":
        _check(change, template, plan, result)
    if change.action in ("update", "no-op"):
        _assess_update(change, template, plan, result)
    elif change.destroys:
        result.notes.append("EKS waits a few minutes for budgets, then terminates all the nodes together.")


def assess_cluster(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """A cluster's own upgrade moves only its control plane."""
    result.concerns_pools = change.destroys
    if change.destroys and not change.deposed:
        groups = [
            pool for pool in plan.pools(change) if pool.type == rules.GROUP and pool.before is not ABSENT
        ]
        result.nodes = total(size(group.before) for group in groups)
        if staying := [group.address for group in groups if not group.destroys]:
            more = f" and {len(staying) - 1:,} more" if len(staying) > 1 else ""
            result.find([("eks-cluster-has-groups", f"the plan keeps {staying[0]}{more}.")])


def _check(
    change: ResourceChange, template: ResourceChange | None, plan: PlanView, result: Assessment
) -> None:
    group, before = plan.as_written(change, ["ami_type"]), change.kept
    if type(group) is not dict:
        return
    link = block(group, "launch_template")
    is_sent = before is ABSENT or link.get("version") != block(before, "launch_template").get("version")
    group = group | {"template": templates.data_in_use(link, template) if is_sent else UNKNOWN}
    if before is not ABSENT:
        # State also holds what EKS chose. Only a template that gains an instance type can newly conflict.
        written = plan.expressions(change)
        if written.get("instance_types") is None or (template and template.before.get("instance_type")):
            group["instance_types"] = None
        if written.get("version") is None:
            group["version"] = None
    result.check(rules.check_group, group, before)
    if cluster := plan.cluster(change):
        wanted = sent(group, before, "version")
        result.find(check_control_plane("version", wanted, cluster.after.get("version")))


def _assess_update(
    change: ResourceChange, template: ResourceChange | None, plan: PlanView, result: Assessment
) -> None:
    before, after = change.before, change.after
    of_template: list[Cause] = []
    link = {"launch_template": templates.settled(after.get("launch_template"), plan, of_template)}
    new_template = of_template or changed_in("launch_template", before, link, "", ["version"])
    rolling = changed(before, after, "", ["version", "release_version"]) + new_template
    keeping = changed_in("scaling_config", before, after) + changed(before, after, "", _KEEPING)
    result.causes = rolling or keeping
    if not new_template:
        result.notes += templates.notes_on_a_version_not_taken(block(before, "launch_template"), template)
    if not rolling and block(after, "launch_template").get("version") is UNKNOWN:
        result.notes.append("The plan calls the template's version unknown, but no new one is made.")
    if keeping:
        result.resize(size(after))
        if (result.resized or 0) < (result.nodes or 0) and result.resized is not None:
            result.notes.append("EKS removes them without regard to pod disruption budgets.")
        result.note_evictions(blocks(before, "taint"), blocks(after, "taint"))
    if not rolling:
        return
    result.rolls = 1
    zones = min(length(before.get("subnet_ids")) or 1, 6)
    sizes = None if result.nodes is None else split_over_zones(result.nodes, zones)
    result.add_rollout(
        partial(_strategy, block(before, "update_config")), sizes, timeout=update_timeout(after, 60)
    )
    if block(after, "launch_template") is ABSENT and new_template:
        result.roll_notes.append("EKS cannot take a template away from a group, and may refuse the update.")
    if after.get("force_update_version") is True:
        result.roll_notes.append(
            "With force_update_version, pods that a budget holds are deleted after 15 minutes."
        )
    if any(cause.field == "update_config" for cause in keeping):
        result.roll_notes.append(
            "The new update_config is sent after the roll. Deploy it first for it to count."
        )


def _strategy(settings: Block) -> tuple[str, EksUpdate]:
    percent, count = settings.get("max_unavailable_percentage"), settings.get("max_unavailable")
    limit: Any = {"percent": percent} if percent else count or 1
    minimal: Any = {"MINIMAL": True, "DEFAULT": False}.get(
        text(settings.get("update_strategy"), "DEFAULT") or ""
    )
    strategy = EksUpdate(max_unavailable=limit, minimal=minimal)
    return f"{f'{percent}%' if percent else limit} at once{', minimal' * minimal}", strategy


def _home(name: str, values: Block) -> Home:
    """A new resource has no ARN yet, but its role's names the account."""
    arns = (text(values.get(field)) or "" for field in ("arn", "role_arn", "node_role_arn"))
    parts = next((arn.split(":") for arn in arns if arn.count(":") >= 5), [""] * 6)
    return Home("eks", name, (parts[4], parts[3] or text(values.get("region")) or ""))


KINDS = {
    rules.GROUP: Kind(
        "EKS node group",
        assess_group,
        _GROUP_FIELDS,
        size,
        Place(lambda group: _home(text(group.get("cluster_name")) or "", group), "cluster_name"),
        parts=[templates.TEMPLATE],
        unique_name="node_group_name",
    ),
    rules.CLUSTER: Kind(
        "EKS cluster",
        assess_cluster,
        _CLUSTER_FIELDS,
        place=Place(lambda cluster: _home(text(cluster.get("name")) or "", cluster)),
        check=rules.check_cluster,
        on_deletion=[("deletion_protection", True, "the apply will fail here")],
        takes_pools=False,
    ),
    rules.AUTO_SCALING: Kind(
        "Auto Scaling group",
        auto_scaling.assess,
        auto_scaling.FIELDS,
        auto_scaling.size,
        Place(lambda group: _home(auto_scaling.cluster_name(group), group), "tag"),
        rules.check_auto_scaling,
        parts=[templates.TEMPLATE],
        unique_name="name",
    ),
}
