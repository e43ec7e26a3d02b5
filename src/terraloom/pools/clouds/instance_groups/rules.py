"""The rules for managed instance groups. A group's `autoscaling_policy` is that of its autoscaler."""

from __future__ import annotations

from terraloom.plans.values import ABSENT, Block, block, blocks
from terraloom.pools.rules.catalog import Findings
from terraloom.pools.rules.common import check_name, check_range
from terraloom.pools.strategies import DISRUPTION
from terraloom.pools.values import length, sent, text, whole

DEFAULT_ZONES = 3
LIMITS = ("max_surge", "max_unavailable")
_STATEFUL = ("stateful_disk", "stateful_internal_ip", "stateful_external_ip")


def check_zonal_group(group: Block, before: Block) -> Findings:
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


def check_regional_group(group: Block, before: Block) -> Findings:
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


def check_needed_action(policy: Block, needed: str) -> Findings:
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


def _check_limits(group: Block, policy: Block) -> Findings:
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


def _check_actions(group: Block, policy: Block) -> Findings:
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
