"""The rules for managed instance groups. A group's `autoscaling_policy` is that of its autoscaler."""

from terraloom.plans.values import ABSENT, Block, block, blocks
from terraloom.pools.clouds.google import DEFAULT_ZONES
from terraloom.pools.rules.common import Breaches, check_name, check_range
from terraloom.pools.strategies import DISRUPTION
from terraloom.pools.values import length, sent, text, whole

ZONAL, REGIONAL = "google_compute_instance_group_manager", "google_compute_region_instance_group_manager"
LIMITS = ("max_surge", "max_unavailable")
_STATEFUL = ("stateful_disk", "stateful_internal_ip", "stateful_external_ip")

REFUSALS = {
    "group-percent-needs-ten": "Compute takes a percentage only for a group of 10 or more instances.",
    "group-limit-below-zones": "A regional group's fixed limit is 0, or at least its number of zones.",
    "group-recreate-limits": "RECREATE keeps each instance's name, so it cannot surge, and must be allowed "
    "to take an instance down.",
    "group-no-progress": "With no surge and nothing unavailable, no instance could be updated. The provider "
    "sends an omitted limit as 0.",
    "group-action-order": "minimal_action cannot be more disruptive than most_disruptive_allowed_action. "
    "The order is NONE, REFRESH, RESTART, REPLACE.",
    "group-action-too-weak": "Compute does not perform an update that needs more than "
    "most_disruptive_allowed_action.",
    "group-redistribution": "Redistribution deletes instances to even out the zones, so a stateful group, "
    "and the shapes BALANCED and ANY_SINGLE_ZONE, need NONE.",
    "group-stateful-method": "A stateful instance must keep its name, so the group needs RECREATE.",
    "group-stateful-autoscaler": "Compute cannot autoscale a stateful group.",
    "group-versions": "A group runs at most two versions.",
    "group-min-ready": "min_ready_sec is from 0 to 3600.",
}
WARNINGS = {
    "group-omitted-limit": "The provider sends an omitted limit as 0, not as the API's default of one "
    "instance for each zone.",
}


def check_zonal_group(group: Block, before: Block) -> Breaches:
    """The rules that any group can break."""
    yield from check_name(sent(group, before, "name"), 63)
    base = text(group.get("base_instance_name")) or ""
    if len(base) > 58 and "#" not in base:
        yield "name-length", f"base_instance_name has {len(base)} characters, and the limit is 58."
    if (versions := len(blocks(group, "version"))) > 2:
        yield "group-versions", f"the group has {versions} versions."
    scaling = block(group, "autoscaling_policy")
    if type(scaling) is dict and scaling is not ABSENT:
        yield from check_range(scaling, "min_replicas", "max_replicas")
        if _is_stateful(group):
            yield "group-stateful-autoscaler", "a stateful group has an autoscaler."
        if before is not ABSENT and (size := whole(sent(group, before, "target_size"))) is not None:
            yield "size-fights-autoscaler", f"target_size sets an autoscaled group to {size}."
    if (policy := block(group, "update_policy")) is not ABSENT:
        yield from _check_limits(group, policy)
        yield from _check_actions(group, policy)


def check_regional_group(group: Block, before: Block) -> Breaches:
    """Those rules, and the ones about zones."""
    yield from check_zonal_group(group, before)
    policy = block(group, "update_policy")
    chosen = group.get("distribution_policy_zones")
    zones = DEFAULT_ZONES if chosen is None else length(chosen)
    for name in LIMITS:
        amount, is_percent = read_limit(policy, name)
        if zones and amount and not is_percent and amount < zones:
            yield "group-limit-below-zones", f"{name}_fixed is {amount}, and the group has {zones} zones."
    if text(policy.get("instance_redistribution_type"), "PROACTIVE") == "PROACTIVE":
        shape = text(group.get("distribution_policy_target_shape"))
        if _is_stateful(group):
            yield "group-redistribution", "the group is stateful, and redistribution is PROACTIVE."
        elif shape in ("BALANCED", "ANY_SINGLE_ZONE"):
            yield "group-redistribution", f"the shape is {shape}, and redistribution is PROACTIVE."


def check_needed_action(policy: Block, needed: str) -> Breaches:
    """For a plan, which tells what the new template asks of the instances."""
    most = text(policy.get("most_disruptive_allowed_action"))
    if DISRUPTION[needed] > DISRUPTION.get(most, len(DISRUPTION)):
        yield "group-action-too-weak", f"the change needs {needed}, and the most that is allowed is {most}."


def read_limit(policy: Block, name: str) -> tuple[int | None, bool]:
    """A limit as the provider sends it (None if unknown), and whether it is a percentage."""
    percent = whole(policy.get(f"{name}_percent"), 0)
    return (whole(policy.get(f"{name}_fixed"), 0), False) if percent == 0 else (percent, True)


def _is_stateful(group: Block) -> bool:
    return any(blocks(group, name) for name in _STATEFUL)


def _check_limits(group: Block, policy: Block) -> Breaches:
    limits = {name: read_limit(policy, name) for name in LIMITS}
    (surge, _), (unavailable, _) = limits.values()
    size = whole(group.get("target_size"))
    for name, (amount, is_percent) in limits.items():
        if amount and is_percent and size is not None and size < 10:
            yield "group-percent-needs-ten", f"{name}_percent is set, and the group's size is {size}."
    recreates = text(policy.get("replacement_method")) == "RECREATE"
    if recreates and surge:
        yield "group-recreate-limits", "replacement_method is RECREATE, and max_surge is not 0."
    elif recreates and unavailable == 0:
        yield "group-recreate-limits", "replacement_method is RECREATE, and max_unavailable is 0."
    elif surge == 0 and unavailable == 0:
        yield "group-no-progress", "max_surge and max_unavailable are both 0."
    elif not recreates:
        for name in LIMITS:
            if policy.get(f"{name}_fixed") is None and policy.get(f"{name}_percent") is None:
                yield "group-omitted-limit", f"update_policy has no {name}."


def _check_actions(group: Block, policy: Block) -> Breaches:
    least, most = text(policy.get("minimal_action")), text(policy.get("most_disruptive_allowed_action"))
    if DISRUPTION.get(least, 0) > DISRUPTION.get(most, len(DISRUPTION)):
        yield "group-action-order", f"minimal_action is {least}, and the most that is allowed is {most}."
    # An opportunistic group replaces nothing on its own, and Compute accepts its default method.
    if (
        text(policy.get("replacement_method"), "SUBSTITUTE") == "SUBSTITUTE"
        and text(policy.get("type")) == "PROACTIVE"
        and _is_stateful(group)
    ):
        yield "group-stateful-method", "the group is stateful, and replacement_method is SUBSTITUTE."
    ready = whole(policy.get("min_ready_sec"))
    if ready and not 0 <= ready <= 3600:
        yield "group-min-ready", f"min_ready_sec is {ready}."


CHECKS = {ZONAL: check_zonal_group, REGIONAL: check_regional_group}
