"""The rules for a node pool of GKE on AWS."""

from terraloom.plans.values import Block, block, blocks
from terraloom.pools.description import TaintEffect
from terraloom.pools.rules.common import (
    Breaches,
    check_labels,
    check_name,
    check_range,
    check_taints,
    is_graviton,
)
from terraloom.pools.values import sent, text, whole

REFUSALS = {
    "aws-surge-limit": "GKE on AWS updates at most 20 nodes at once.",
    "aws-spot-instance-type": "spot_config lists the instance types, so instance_type must be left out.",
    "aws-taint-effect": "The effects are NO_SCHEDULE, PREFER_NO_SCHEDULE and NO_EXECUTE; the provider does "
    "not check them.",
    "aws-architecture": "An update cannot move a pool between x86 and Arm. Make a new pool.",
}
WARNINGS = {
    "aws-end-of-service": "GKE on AWS shuts down on 17 March 2027. Plan a move.",
    "aws-size-range": "The API text asks for 1 to 50 nodes, while the guides allow 0 and more.",
}


def check_pool(pool: Block, before: Block) -> Breaches:
    """The rules that a pool breaks, given its values before the change."""
    yield "aws-end-of-service", "this pool runs on GKE on AWS."
    yield from check_name(sent(pool, before, "name"), 63)
    scaling = block(pool, "autoscaling")
    yield from check_range(scaling, "min_node_count", "max_node_count")
    if whole(scaling.get("min_node_count")) == 0:
        yield "aws-size-range", "min_node_count is 0."
    if (most := whole(scaling.get("max_node_count")) or 0) > 50:
        yield "aws-size-range", f"max_node_count is {most}."
    surge = block(block(pool, "update_settings"), "surge_settings")
    if (at_once := sum(whole(surge.get(name)) or 0 for name in ("max_surge", "max_unavailable"))) > 20:
        yield "aws-surge-limit", f"max_surge and max_unavailable add up to {at_once}."
    yield from _check_nodes(block(pool, "config"), block(before, "config"))


def _check_nodes(config: Block, before: Block) -> Breaches:
    machine, old_machine = text(sent(config, before, "instance_type")), text(before.get("instance_type"))
    if machine and blocks(config, "spot_config"):
        yield "aws-spot-instance-type", "instance_type and spot_config are both set."
    if machine and old_machine and is_graviton(machine) != is_graviton(old_machine):
        yield "aws-architecture", f"instance_type changes from {old_machine} to {machine}."
    yield from check_labels(config.get("labels"))
    taints = blocks(config, "taints")
    yield from check_taints(taints)
    for taint in taints:
        # The provider's own examples write the effects in both cases.
        if (effect := text(taint.get("effect"))) and effect.upper() not in TaintEffect.__members__:
            yield "aws-taint-effect", f'a taint has the effect "{effect}".'


CHECKS = {"google_container_aws_node_pool": check_pool}
