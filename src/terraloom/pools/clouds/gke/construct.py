"""A pool on Google Kubernetes Engine."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Any, Unpack

from terraloom.errors import FieldError
from terraloom.pools.clouds.google import DEFAULT_ZONES, is_zone
from terraloom.pools.construct import (
    Builder,
    Options,
    PoolConstruct,
    Target,
    count_zones,
    gpu_blocks,
    label_map,
    taint_blocks,
)
from terraloom.pools.description import Autoscale, Pool
from terraloom.pools.fields import Number, Text
from terraloom.pools.strategies import BlueGreen, Surge
from terraloom.pools.values import text
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.expr.protocols import IResolvable
    from terraloom.providers.google.container_node_pool import ContainerNodePool  # noqa: F401

_EVERY_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_TARGET = Target("GKE", rollouts=(Surge, BlueGreen))


class GkePool(PoolConstruct["ContainerNodePool"]):
    """A `google_container_node_pool` for `pool`, in the cluster that `cluster` names.

    A fixed size must divide over `zones`, or `FieldError` is raised. `location` is the cluster's.
    With `name_prefix` in place of a name, a replacement creates the new pool before it deletes the old.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        pool: Pool,
        *,
        cluster: Text,
        location: Text | None = None,
        zones: Sequence[Text] | IResolvable | None = None,
        project: Text | None = None,
        name_prefix: Text | None = None,
        max_pods_per_node: Number | None = None,
        service_account: Text | None = None,
        **options: Unpack[Options],
    ) -> None:
        def build(make: Builder) -> None:
            make.admit(pool)
            rollout: Any = pool.rollout
            place = zones
            # A cluster in one zone can still spread its pools over several, which would multiply the size.
            if place is None and not pool.per_zone and (zone := text(location)) and is_zone(zone):
                place = [zone]
            # A resize in the console changes initial_node_count, and a change to that replaces the pool.
            lifecycle: dict[str, Any] = {"ignore_changes": ["initial_node_count"]}
            if name_prefix is not None:
                lifecycle["create_before_destroy"] = True
            make.add_main(
                "container_node_pool",
                lifecycle,
                name=make.name if name_prefix is None else options.get("name"),
                name_prefix=name_prefix,
                cluster=cluster,
                location=location,
                project=project,
                node_locations=place,
                version=pool.version,
                max_pods_per_node=max_pods_per_node,
                upgrade_settings=rollout and rollout.upgrade_settings(),
                node_config=_node_config(pool, service_account),
                **_size(pool, None if place is None else count_zones(place)),
            )

        super().__init__(scope, id, _TARGET, options, build)


def _node_config(pool: Pool, service_account: object) -> dict[str, Any]:
    return {
        "machine_type": pool.machine,
        "disk_size_gb": pool.disk and pool.disk.size_gb,
        "disk_type": pool.disk and pool.disk.type,
        "labels": label_map(pool),
        "taint": taint_blocks(pool),
        "spot": None if pool.spot is False else pool.spot,
        "guest_accelerator": gpu_blocks(pool),
        "service_account": service_account,
        # With an account of its own, IAM decides what a node may do, and the default scopes would limit that.
        "oauth_scopes": None if service_account is None else [_EVERY_SCOPE],
    }


def _size(pool: Pool, zones: Any) -> dict[str, Any]:
    """GKE counts nodes in each zone. With an autoscaler, each apply would restore a node_count."""
    size = pool.size
    if isinstance(size, Autoscale):
        if pool.per_zone:
            limits = {"min_node_count": size.min, "max_node_count": size.max}
            return {"autoscaling": limits, "initial_node_count": size.min}
        return {
            "autoscaling": {"total_min_node_count": size.min, "total_max_node_count": size.max},
            "initial_node_count": ceil(size.min / (DEFAULT_ZONES if zones is None else zones)),
        }
    if pool.per_zone or (type(size) is int and size == 0) or (type(zones) is int and zones == 1):
        return {"node_count": size}
    if zones is None:
        raise FieldError(
            "GKE sizes a pool for each zone, and this pool's zones are not known.",
            "Pass zones=[...], or describe the pool with per_zone=True.",
        ).inside("size")
    if type(size) is not int or type(zones) is not int:
        # The provider refuses a fraction.
        return {"node_count": size / zones}
    if size % zones:
        raise FieldError(
            f"GKE gives each zone the same number of nodes, and {size} does not divide over {zones} zones.",
            f"Use {size - size % zones} or {size - size % zones + zones}.",
        ).inside("size")
    return {"node_count": size // zones}
