"""The rules for a node pool of GKE on AWS."""

from __future__ import annotations

import re

from terraloom.plans.values import Block, block, blocks
from terraloom.pools.description import TaintEffect
from terraloom.pools.rules.catalog import Findings
from terraloom.pools.rules.common import check_labels, check_name, check_range, check_taints
from terraloom.pools.values import sent, text, whole


def check_pool(pool: Block, before: Block) -> Findings:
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


def _check_nodes(config: Block, before: Block) -> Findings:
    machine, old_machine = text(sent(config, before, "instance_type")), text(before.get("instance_type"))
    if machine and blocks(config, "spot_config"):
        yield "aws-spot-instance-type", "instance_type and spot_config are both set."
    if machine and old_machine and _is_arm(machine) != _is_arm(old_machine):
        yield "aws-architecture", f"instance_type changes from {old_machine} to {machine}."
    yield from check_labels(config.get("labels"))
    taints = blocks(config, "taints")
    yield from check_taints(taints)
    for taint in taints:
        # The provider's own examples write the effects in both cases.
        if (effect := text(taint.get("effect"))) and effect.upper() not in TaintEffect.__members__:
            yield "aws-taint-effect", f'a taint has the effect "{effect}".'


def _is_arm(instance_type: str) -> bool:
    """Graviton families have a "g" right after the generation, as in t4g and m6gd; a1 came before that."""
    return re.match(r"a1\.|[a-z]+\d+g", instance_type) is not None
