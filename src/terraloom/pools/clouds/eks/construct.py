"""A pool as an EKS managed node group."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from terraloom.pools.clouds.eks.strategy import EksUpdate as EksUpdate
from terraloom.pools.construct import (
    Builder,
    Options,
    PoolConstruct,
    Target,
    choose,
    label_map,
    sliceable,
    taint_blocks,
    without_references,
)
from terraloom.pools.description import Autoscale, Pool
from terraloom.pools.fields import Text, as_text, refuse
from terraloom.pools.rules.common import is_graviton
from terraloom.pools.strategies import Surge, limit_fields
from terraloom.pools.values import text
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.expr.protocols import IResolvable

_LACKS = {"gpus": "Choose a machine that has GPUs.", "per_zone": "The size counts all subnets."}
_TARGET = Target("EKS", _LACKS, bindings="aws", rollouts=(EksUpdate, Surge))
# The provider adds 26 characters to a prefix, and EKS takes 63.
_LONGEST_PREFIX = 37


class EksPool(PoolConstruct[Any]):
    """An `aws_eks_node_group` for `pool`, in the cluster named `cluster`. `subnet_ids` set its zones.

    Most changes replace a group, so by default its name is the id plus a suffix, and the new group is
    created before the old one goes. `name` gives a fixed name instead, and with it the reverse order.
    `ami_type` follows the machine by default. A disk with a type gives the group a launch `template`.

    It uses the bindings of the stack's aws provider, which `terraloom get` writes. Raises `FieldError`
    without them, and for a setting of the pool that EKS lacks.
    """

    template: Any = None

    def __init__(
        self,
        scope: Construct,
        id: str,
        pool: Pool,
        *,
        cluster: Text,
        node_role_arn: Text,
        subnet_ids: Sequence[Text] | IResolvable,
        ami_type: Text | None = None,
        name_prefix: Text | None = None,
        **options: Unpack[Options],
    ) -> None:
        def build(make: Builder) -> None:
            make.admit(pool)
            name, prefix = options.get("name"), name_prefix
            if name is not None and prefix is not None:
                refuse("name_prefix", "cannot be given with name.", "Keep one of them.")
            if name is None and prefix is None:
                prefix = f"{sliceable(as_text('name', make.name))[: _LONGEST_PREFIX - 1]}-"
            lifecycle: dict[str, Any] = {} if prefix is None else {"create_before_destroy": True}
            if isinstance(pool.size, Autoscale):
                lifecycle["ignore_changes"] = ["scaling_config[0].desired_size"]
            image = _image_for(text(pool.machine)) if ami_type is None else ami_type
            storage: dict[str, Any] = {"disk_size": pool.disk and pool.disk.size_gb}
            if pool.disk and pool.disk.type is not None:
                self.template = template = _template(make, pool, text(image))
                storage = {"launch_template": {"id": template.id, "version": f"{template.latest_version}"}}
            make.add_main(
                "eks_node_group",
                lifecycle,
                cluster_name=cluster,
                node_group_name=name,
                node_group_name_prefix=prefix,
                node_role_arn=node_role_arn,
                subnet_ids=subnet_ids,
                instance_types=None if pool.machine is None else [pool.machine],
                ami_type=image,
                # Written either way, because leaving it out would keep a spot group as it is.
                capacity_type=choose(pool.spot, "SPOT", "ON_DEMAND"),
                version=pool.version,
                labels=label_map(pool),
                taint=taint_blocks(pool),
                scaling_config=_scaling(pool),
                update_config=pool.rollout and _update_config(pool.rollout),
                **storage,
            )

        super().__init__(scope, id, _TARGET, options, build)

    def __checked__(self) -> dict[str, Any]:
        template = {"template": self.template and self.template.terraform_arguments}
        return dict(without_references(self.resource.terraform_arguments | template))


def _image_for(machine: str | None) -> str | None:
    """EKS's default image is for x86 machines without accelerators."""
    if machine and re.match(r"(g(?!4ad)|gr|p)\d", machine):
        return f"AL2023_{'ARM_64' if is_graviton(machine) else 'x86_64'}_NVIDIA"
    if machine and machine.startswith(("inf", "trn")):
        return "AL2023_x86_64_NEURON"
    return "AL2023_ARM_64_STANDARD" if machine and is_graviton(machine) else None


def _scaling(pool: Pool) -> dict[str, Any]:
    least, most = pool.limits
    # Even an empty group has a maximum of one.
    return {"min_size": least, "desired_size": least, "max_size": choose(most > 0, most, 1)}


def _update_config(rollout: Any) -> dict[str, Any]:
    if isinstance(rollout, Surge):
        # The same width. With any surge, EKS keeps the group at its full size.
        at_once = rollout.max_surge + rollout.max_unavailable
        rollout = EksUpdate(max_unavailable=at_once, minimal=rollout.max_surge < 1)
    limit = limit_fields("limit", rollout.max_unavailable, 1)
    return {
        "max_unavailable": limit.get("limit_fixed"),
        "max_unavailable_percentage": limit.get("limit_percent"),
        "update_strategy": choose(rollout.minimal, "MINIMAL", "DEFAULT"),
    }


def _template(make: Builder, pool: Pool, image: str | None) -> Any:
    assert pool.disk
    # Bottlerocket keeps images and pods on its second volume.
    device = "/dev/xvdb" if (image or "").startswith("BOTTLEROCKET") else "/dev/xvda"
    device = "/dev/sda1" if (image or "").startswith("WINDOWS") else device
    volume = {"volume_size": pool.disk.size_gb, "volume_type": pool.disk.type, "encrypted": "true"}
    return make.add(
        "template",
        "launch_template",
        name_prefix=f"{sliceable(as_text('name', make.name))[:_LONGEST_PREFIX]}-",
        block_device_mappings=[{"device_name": device, "ebs": volume}],
        # Two hops, so that pods can still reach the metadata service.
        metadata_options={"http_tokens": "required", "http_put_response_hop_limit": 2},
    )
