"""A pool as a Compute managed instance group, with its template and its autoscaler."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Required, TypeVar, Unpack

from terraloom.expr.refs import Ref
from terraloom.expr.token import Token
from terraloom.pools.clouds.google import BETA_ONLY, DEFAULT_ZONES
from terraloom.pools.construct import (
    Builder,
    Options,
    PoolConstruct,
    Target,
    choose,
    count_zones,
    gpu_blocks,
    sliceable,
)
from terraloom.pools.description import Autoscale, Pool
from terraloom.pools.fields import Number, Text, as_fraction, as_text, refuse
from terraloom.pools.strategies import Surge, UpdatePolicy
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.bindings import Resource
    from terraloom.expr.protocols import IResolvable
    from terraloom.providers.google.compute_autoscaler import ComputeAutoscaler
    from terraloom.providers.google.compute_instance_group_manager import ComputeInstanceGroupManager  # noqa: F401
    from terraloom.providers.google.compute_instance_template import ComputeInstanceTemplate
    from terraloom.providers.google.compute_region_autoscaler import ComputeRegionAutoscaler
    from terraloom.providers.google.compute_region_instance_group_manager import (
        ComputeRegionInstanceGroupManager,  # noqa: F401
    )

Manager = TypeVar("Manager", bound="Resource")

# As on GKE, a change reaches every instance and never lowers the capacity.
_DEFAULT_POLICY = UpdatePolicy(max_unavailable=0)
# A longer prefix would get a shorter unique suffix from the provider, which can collide.
_LONGEST_PREFIX = 36


class GroupOptions(Options, total=False):
    """What both kinds of group take."""

    # The boot image, such as "debian-cloud/debian-12".
    image: Required[Text]
    # With neither of these, the network "default". Instances get no public address.
    network: Text | None
    subnetwork: Text | None
    project: Text | None
    # The CPU use that an autoscaler aims for; 0.6 by default.
    cpu_target: Number | None


_LACKS = {
    "labels": "Those are for Kubernetes nodes; label the instances with .template.labels.",
    "taints": "",
    "version": "Choose an image.",
}
_HINTS = {"min_ready_sec": BETA_ONLY, "instance_redistribution_type": "Only a regional group has it."}
_TARGET = Target(
    "A managed instance group",
    _LACKS,
    _HINTS,
    rollouts=(UpdatePolicy, Surge),
    options=GroupOptions.__annotations__,
)


class _InstanceGroup(PoolConstruct[Manager]):
    template: ComputeInstanceTemplate
    autoscaler: Resource | None = None

    def __checked__(self) -> dict[str, Any]:
        scaling = self.autoscaler and self.autoscaler.terraform_arguments.get("autoscaling_policy")
        return self.resource.terraform_arguments | {"autoscaling_policy": scaling}


class ZonalInstanceGroup(_InstanceGroup["ComputeInstanceGroupManager"]):
    """A `google_compute_instance_group_manager`, with its `template` and, if it scales, its `autoscaler`.

    `image` is required. Raises `FieldError` for a setting of the pool that a group lacks.
    """

    autoscaler: ComputeAutoscaler | None

    def __init__(
        self, scope: Construct, id: str, pool: Pool, *, zone: Text, **options: Unpack[GroupOptions]
    ) -> None:
        def build(make: Builder) -> None:
            _build(make, pool, {"zone": as_text("zone", zone)}, 1)

        super().__init__(scope, id, _TARGET, options, build)


class RegionalInstanceGroup(_InstanceGroup["ComputeRegionInstanceGroupManager"]):
    """A `google_compute_region_instance_group_manager`. Without `zones`, Compute picks three.

    It takes, holds and raises what `ZonalInstanceGroup` does.
    """

    autoscaler: ComputeRegionAutoscaler | None

    def __init__(
        self,
        scope: Construct,
        id: str,
        pool: Pool,
        *,
        region: Text,
        zones: Sequence[Text] | IResolvable | None = None,
        **options: Unpack[GroupOptions],
    ) -> None:
        def build(make: Builder) -> None:
            count = DEFAULT_ZONES if zones is None else count_zones(zones)
            _build(make, pool, {"region": as_text("region", region)}, count, distribution_policy_zones=zones)

        super().__init__(scope, id, _TARGET, options, build)


def _build(make: Builder, pool: Pool, place: dict[str, Any], zones: Any, **more: Any) -> None:
    make.admit(pool)
    group: Any = make.construct
    options: Any = make.options
    kind = "compute_region" if "region" in place else "compute"
    place["project"] = options.get("project")
    group.template = _template(make, pool, options, place)
    least, most = (limit * zones for limit in pool.limits) if pool.per_zone else pool.limits
    policy = _policy(pool.rollout).update_policy(zones=zones)
    scales, target = isinstance(pool.size, Autoscale), options.get("cpu_target")
    # The autoscaler owns the size, but Compute takes a percentage only from a group that starts large.
    needs_start = scales and any(name.endswith("_percent") for name in policy)
    make.add_main(
        f"{kind}_instance_group_manager",
        {"ignore_changes": ["target_size"]} if needs_start else None,
        name=make.name,
        base_instance_name=make.name,
        version=[{"instance_template": group.template.self_link_unique}],
        target_size=least if needs_start or not scales else None,
        update_policy=policy,
        **place,
        **more,
    )
    if scales:
        group_id = group.resource.get_string_attribute("id")
        cpu = {"target": 0.6 if target is None else as_fraction("cpu_target", target)}
        group.autoscaler = make.add(
            "autoscaler",
            f"{kind}_autoscaler",
            name=make.name,
            target=group_id,
            # An autoscaler has to go before its group does, and come back after it.
            lifecycle={"replace_triggered_by": [group_id]},
            autoscaling_policy={"min_replicas": least, "max_replicas": most, "cpu_utilization": cpu},
            **place,
        )
    elif target is not None:
        refuse("cpu_target", "is for an autoscaled pool.")


def _policy(rollout: Any) -> UpdatePolicy:
    return UpdatePolicy(**vars(rollout)) if isinstance(rollout, Surge) else rollout or _DEFAULT_POLICY


def _template(make: Builder, pool: Pool, options: GroupOptions, place: dict[str, Any]) -> Any:
    if options.get("image") is None:
        refuse("image", "is required.", 'Pass a boot image, such as image="debian-cloud/debian-12".')
    network, subnetwork = options.get("network"), options.get("subnetwork")
    if network is None and subnetwork is None:
        network = "default"
    name = as_text("name", make.name)
    # The provider needs a region only to find a subnetwork by its name.
    region = place["region"] if "region" in place else sliceable(place["zone"])[:-2]
    disk = {"disk_size_gb": pool.disk.size_gb, "disk_type": pool.disk.type} if pool.disk else {}
    return make.add(
        "template",
        "compute_instance_template",
        name_prefix=f"{sliceable(name)[:_LONGEST_PREFIX]}-",
        project=place["project"],
        region=None if subnetwork is None else region,
        machine_type=make.need(pool, "machine"),
        disk=[{"boot": True, "source_image": options["image"], **disk}],
        network_interface=[{"network": network, "subnetwork": subnetwork}],
        guest_accelerator=gpu_blocks(pool),
        scheduling=_scheduling(pool),
        # A template cannot change, and cannot be deleted while a group uses it.
        lifecycle={"create_before_destroy": True},
    )


def _scheduling(pool: Pool) -> dict[str, Any] | None:
    spot = pool.spot
    if spot is False and pool.gpus is None:
        return None
    # Neither a Spot instance nor one with a GPU can migrate while it runs.
    pinned: Any = spot if pool.gpus is None else True
    if isinstance(pool.gpus, Ref):
        from terraloom.expr.fn import Fn

        pinned = (Fn.length_of(pool.gpus) > 0) | Token.as_boolean(spot)
    return {
        "provisioning_model": choose(spot, "SPOT", "STANDARD"),
        "preemptible": spot,
        "automatic_restart": choose(spot, False, True),
        "instance_termination_action": choose(spot, "STOP", None),
        "on_host_maintenance": choose(pinned, "TERMINATE", "MIGRATE"),
    }
