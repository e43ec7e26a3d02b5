"""What a change does to a managed instance group, with its template and its autoscaler."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, UNKNOWN, Block, block, blocks
from terraloom.pools.clouds.google import DELETION_POLICY
from terraloom.pools.clouds.instance_groups import rules
from terraloom.pools.forecasts import split_over_zones
from terraloom.pools.review.assessment import Assessment, Kind, names, setting, update_timeout
from terraloom.pools.review.comparison import changed, replacement_causes
from terraloom.pools.review.model import Cause
from terraloom.pools.review.view import PlanView
from terraloom.pools.strategies import DISRUPTION, UpdatePolicy
from terraloom.pools.values import length, text, whole

TEMPLATES = ("google_compute_instance_template", "google_compute_region_instance_template")
AUTOSCALERS = ("google_compute_autoscaler", "google_compute_region_autoscaler")

_KEEPING = ("target_size", "update_policy", "auto_healing_policies", "named_port", "target_pools")
_FIELDS = names(
    "all_instances_config creation_timestamp deletion_policy distribution_policy_target_shape fingerprint "
    "id instance_flexibility_policy instance_group instance_group_manager_id instance_lifecycle_policy "
    "list_managed_instances_results operation self_link standby_policy stateful_disk stateful_external_ip "
    "stateful_internal_ip status target_stopped_size target_suspended_size timeouts version "
    "wait_for_instances wait_for_instances_status"
).union(_KEEPING)
_LIMITS = ("distribution_policy_zones", *(f"update_policy.{name}_fixed" for name in rules.LIMITS))
# The least that a change to a field asks of an instance.
_ACTIONS = {
    "template.disk.source_image": "REPLACE",
    "template.machine_type": "RESTART",
    **dict.fromkeys(["template.metadata", "template.tags", "template.labels"], "REFRESH"),
    **dict.fromkeys(["template.terraform_labels", "template.effective_labels"], "REFRESH"),
    "all_instances_config": "REFRESH",
    "version.name": "NONE",
}


def assess(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to the nodes."""
    before, after = change.before, change.after
    if after is ABSENT:
        return
    autoscalers = _autoscalers(change, plan)
    scaling = [
        cause
        for autoscaler in autoscalers
        if autoscaler.action != "no-op"
        for cause in changed(autoscaler.before, autoscaler.after, "autoscaler.", ["autoscaling_policy"])
    ]
    if change.action == "no-op" and not scaling:
        return
    group = plan.as_written(change, _LIMITS) if change.kept is ABSENT else after
    for autoscaler in autoscalers:
        if type(group) is dict and autoscaler.after is not ABSENT:
            group = group | {"autoscaling_policy": autoscaler.after.get("autoscaling_policy")}
    result.check(rules.CHECKS[change.type], group, change.kept)
    if change.action in ("update", "no-op"):
        result.resize(_size(after))
        _assess_update(change, plan, result)
        result.causes = result.causes or changed(before, after, "", _KEEPING) + scaling


def _size(group: Block) -> int | None:
    return whole(group.get("target_size"))


def _assess_update(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    before, after = change.before, change.after
    # The provider sends the new versions and the new policy in one request, so the new policy governs.
    policy = block(after, "update_policy")
    kind = text(policy.get("type"), "OPPORTUNISTIC")
    causes = _version_causes(change, plan) + changed(before, after, "", ["all_instances_config"])
    if not causes and kind == "PROACTIVE" and block(before, "update_policy").get("type") == "OPPORTUNISTIC":
        reached = block(block(before, "status"), "version_target").get("is_reached")
        if reached is False:
            causes = changed(block(before, "update_policy"), policy, "update_policy.", ["type"])
        elif reached is not True:
            result.notes.append("Instances that run an older template will now roll.")
    result.causes += causes
    if not causes:
        return
    if kind == "OPPORTUNISTIC":
        result.notes.append("The policy is OPPORTUNISTIC: running instances keep the old template.")
        return
    result.rolls = 1
    result.find(rules.check_needed_action(policy, _least_action(causes)))
    if len(blocks(after, "version")) > 1:
        result.roll_notes.append("With two versions, fewer instances may roll than the forecast shows.")
    waits = after.get("wait_for_instances") is True and after.get("wait_for_instances_status") == "UPDATED"
    if not waits:
        result.roll_notes.append("The apply returns before the roll ends.")
    zones = length(before.get("distribution_policy_zones")) if "_region_" in change.type else 1
    sizes = split_over_zones(result.nodes, zones) if zones and result.nodes is not None else None
    asked = text(policy.get("minimal_action")) or "REPLACE"
    action = max(asked, _least_action(causes, "REPLACE"), key=lambda name: DISRUPTION.get(name, 0))
    result.add_rollout(
        partial(_policy, policy, action), sizes, timeout=update_timeout(after, 15) if waits else None
    )


def _least_action(causes: list[Cause], otherwise: str = "NONE") -> str:
    """The action that the changed fields need, where `otherwise` stands in for those that are not listed."""
    fields = (re.sub(r"\[\d+\]", "", cause.field) for cause in causes)
    needed = (_ACTIONS.get(name) or _ACTIONS.get(name.rpartition(".")[0], otherwise) for name in fields)
    return max(needed, key=DISRUPTION.__getitem__)


def _version_causes(change: ResourceChange, plan: PlanView) -> list[Cause]:
    old_versions, new_versions = blocks(change.before, "version"), blocks(change.after, "version")
    if len(old_versions) != len(new_versions) or not new_versions:
        return changed(change.before, change.after, "", ["version"])
    causes = []
    for index, (old, new) in enumerate(zip(old_versions, new_versions, strict=True)):
        for cause in changed(old, new, f"version[{index}]." if len(old_versions) > 1 else "version."):
            inner = _template_causes(old, new, plan) if cause.field.endswith("instance_template") else []
            causes += inner or [cause]
    return causes


def _template_causes(old: Block, new: Block, plan: PlanView) -> list[Cause]:
    templates = plan.find(_replaced_template, _resource_path(old.get("instance_template")))
    if len(templates) != 1 or new.get("instance_template") is not UNKNOWN:
        return []
    causes = replacement_causes(templates[0], "template.")
    # The provider repeats labels in terraform_labels and effective_labels.
    return [cause for cause in causes if "_labels" not in cause.field] or causes


def _policy(policy: Block, action: str) -> tuple[str, UpdatePolicy]:
    limits: dict[str, Any] = {}
    for name in rules.LIMITS:
        amount, is_percent = rules.read_limit(policy, name)
        limits[name] = UNKNOWN if amount is None else f"{amount}{'%' * is_percent}"
    strategy = UpdatePolicy(
        minimal_action=action,
        replacement_method=setting(policy.get("replacement_method"), None),
        min_ready_sec=setting(policy.get("min_ready_sec"), None),
        **limits,
    )
    return f"{action.lower()}, surge {limits['max_surge']}, unavailable {limits['max_unavailable']}", strategy


def _resource_path(link: object) -> str | None:
    """What a self link and an id have in common."""
    return (text(link) or "").partition("?")[0].partition("projects/")[2] or None


def _replaced_template(plan: PlanView, change: ResourceChange) -> Iterator[str | None]:
    if change.type in TEMPLATES and change.action == "replace":
        yield from (_resource_path(change.before.get(name)) for name in ("id", "self_link"))


def _autoscalers(group: ResourceChange, plan: PlanView) -> list[ResourceChange]:
    return plan.find(_scaled_group, _resource_path(group.after.get("id")) or group.address)


def _scaled_group(plan: PlanView, change: ResourceChange) -> Iterator[str | None]:
    """An autoscaler's group: by its link, or while that is unknown by the address that it refers to."""
    if change.type not in AUTOSCALERS:
        return
    target = (change.before if change.after is ABSENT else change.after).get("target")
    yield _resource_path(target)
    if target is UNKNOWN and (group := plan.referred(change, block(plan.expressions(change), "target"))):
        yield group.address


KINDS = {
    name: Kind(
        f"{place} instance group",
        assess,
        _FIELDS,
        _size,
        on_deletion=DELETION_POLICY,
        parts=TEMPLATES + AUTOSCALERS,
    )
    for name, place in ((rules.ZONAL, "zonal"), (rules.REGIONAL, "regional"))
}
