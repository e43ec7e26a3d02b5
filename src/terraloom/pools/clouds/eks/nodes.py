"""EKS node groups, for the drain check."""

from collections.abc import Iterator
from typing import Any

from terraloom.plans.values import ABSENT, UNKNOWN, Block, block
from terraloom.pools.clouds.eks import rules, templates
from terraloom.pools.drain.change import NodeChange, WhenBlocked
from terraloom.pools.review.comparison import differs
from terraloom.pools.review.model import Effect
from terraloom.pools.review.nodes import Drains, Nodes, taints_of
from terraloom.pools.review.survey import Assessed
from terraloom.pools.review.view import PlanView, current
from terraloom.pools.values import text

_FAILS = WhenBlocked(False, "EKS waits 15 minutes, then fails the apply with PodEvictionFailure.")
_FORCES = WhenBlocked(True, "EKS waits 15 minutes, then deletes the pods, as force_update_version is set.")
_TERMINATES = WhenBlocked(True, "EKS waits a few minutes at most, then terminates the nodes together.")


def _nodes(pool: Assessed, plan: PlanView) -> tuple[Nodes, Nodes]:
    change = pool.change
    before, after = current(change), plan.as_written(change, ["ami_type", "capacity_type", "instance_types"])
    template = templates.template_of(change, plan)
    new_data = templates.data_in_use(block(after, "launch_template"), template)
    old, new = _side(before, template.before if template else ABSENT), _side(after, new_data)
    if change.action != "create" and before.get("subnet_ids") != after.get("subnet_ids"):
        new = new._replace(zones=UNKNOWN)
    if pool.effect is not Effect.ROLL:
        return old, new
    # State goes on listing an instance type that a template once had, and the group may be versions behind.
    if template and new_data is not UNKNOWN and (machine := new_data.get("instance_type")):
        is_same = machine == old.machine == template.before.get("instance_type")
        return old._replace(machine=machine if is_same else None), new._replace(machine=machine)
    versions = [block(side, "launch_template").get("version") for side in (before, after)]
    if new_data is UNKNOWN and differs(*versions) and plan.expressions(change).get("instance_types") is None:
        new = new._replace(machine=UNKNOWN)
    return old, new


def _side(group: Block, template: Block) -> Nodes:
    types, scaling = group.get("instance_types"), block(group, "scaling_config")
    machine = (
        (types[0] if type(types) is list and types else types) or template.get("instance_type") or "t3.medium"
    )
    own = {"eks.amazonaws.com/capacityType": text(group.get("capacity_type")) or "ON_DEMAND"}
    if "_64" in (image := text(group.get("ami_type")) or ""):
        own["kubernetes.io/arch"] = "arm64" if "ARM_64" in image else "amd64"
    elif not template.get("image_id"):
        own["kubernetes.io/arch"] = "amd64"
    autoscaled = scaling.get("min_size") != scaling.get("max_size")
    return Nodes(
        group.get("node_group_name"), group.get("labels"), taints_of(group), machine, None, autoscaled, own
    )


def _manner(pool: Assessed, plan: PlanView) -> dict[str, Any]:
    if pool.effect is Effect.ROLL:
        return {"when_blocked": _FORCES} if pool.change.after.get("force_update_version") is True else {}
    return {"evict": False, "when_blocked": _TERMINATES}


def _provider_ids(group: Block, cluster: Block) -> Iterator[str]:
    arn = (text(group.get("arn")) or "").split(":")
    yield f"aws:///{arn[3] if len(arn) > 3 else text(group.get('region')) or ''}"


def _labels(group: Block) -> dict[str, str]:
    template = text(block(group, "launch_template").get("id"))
    return {"eks.amazonaws.com/sourceLaunchTemplateId": template} if template else {}


# EKS starts no upgrade of nodes by itself. This is the one that its console offers.
_UPGRADE = NodeChange(pool_label="eks.amazonaws.com/nodegroup", pool="", surge=2, when_blocked=_FAILS)
DRAINS = Drains(_UPGRADE, [rules.GROUP], _nodes, _manner, _provider_ids, "endpoint", _labels)
