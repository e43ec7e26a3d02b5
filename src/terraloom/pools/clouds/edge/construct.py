"""A Distributed Cloud Edge cluster, and its pools."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Unpack

from terraloom.pools.construct import Builder, Options, PoolConstruct, Target, blocks_of, label_map
from terraloom.pools.description import Autoscale, Pool, as_parts
from terraloom.pools.fields import Frozen, Number, Text, as_count, as_text, given, optional, refuse
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.expr.protocols import IResolvable
    from terraloom.providers.google.edgecontainer_cluster import EdgecontainerCluster  # noqa: F401
    from terraloom.providers.google.edgecontainer_node_pool import EdgecontainerNodePool  # noqa: F401

_LACKS = {
    "disk": "The disk comes with the machine.",
    "taints": "",
    "spot": "",
    "gpus": "Choose machines that have GPUs.",
    "version": "Set it on the cluster.",
    "rollout": "Set the cluster's maintenance.",
}
_TARGET = Target("Distributed Cloud Edge", _LACKS)


class LocalControlPlane(Frozen):
    """A control plane on the Edge machines themselves, which keeps working without a link to Google."""

    node_location: str
    node_count: float
    machine_filter: str | None
    shared_deployment_policy: str | None

    def __init__(
        self,
        node_location: Text,
        *,
        node_count: Number = 3,
        machine_filter: Text | None = None,
        shared_deployment_policy: Text | None = None,
    ) -> None:
        vars(self).update(
            node_location=as_text("node_location", node_location),
            node_count=as_count("node_count", node_count, 1),
            machine_filter=optional(as_text, "machine_filter", machine_filter),
            shared_deployment_policy=optional(as_text, "shared_deployment_policy", shared_deployment_policy),
        )


class RemoteControlPlane(Frozen):
    """A control plane in Google Cloud, for nodes in one Edge zone."""

    node_location: str

    def __init__(self, node_location: Text) -> None:
        vars(self).update(node_location=as_text("node_location", node_location))


class Exclusion(Frozen):
    """A time without maintenance."""

    id: str
    start: str
    end: str

    def __init__(self, id: Text, start: datetime | Text, end: datetime | Text) -> None:
        vars(self).update(id=as_text("id", id), start=_as_time("start", start), end=_as_time("end", end))


class Maintenance(Frozen):
    """The first maintenance window, and an RFC 5545 rule such as "FREQ=WEEKLY;BYDAY=SA" for the next."""

    start: str
    end: str
    recurrence: str
    exclusions: Sequence[Exclusion] | None

    def __init__(
        self,
        start: datetime | Text,
        end: datetime | Text,
        recurrence: Text,
        exclusions: Sequence[Exclusion] | IResolvable | None = None,
    ) -> None:
        vars(self).update(
            start=_as_time("start", start),
            end=_as_time("end", end),
            recurrence=as_text("recurrence", recurrence),
            exclusions=None if exclusions is None else as_parts("exclusions", exclusions, Exclusion),
        )


class EdgeCluster(PoolConstruct["EdgecontainerCluster"]):
    """A `google_edgecontainer_cluster`. `fleet_project` is "projects/NUMBER".

    Pods and services each take one private IPv4 block. Raises `FieldError` for a value of the wrong type.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        location: Text,
        fleet_project: Text,
        admin_user: Text,
        pod_cidr: Text,
        service_cidr: Text,
        control_plane: LocalControlPlane | RemoteControlPlane | None = None,
        maintenance: Maintenance | None = None,
        version: Text | None = None,
        project: Text | None = None,
        **options: Unpack[Options],
    ) -> None:
        def build(make: Builder) -> None:
            if not isinstance(control_plane, LocalControlPlane | RemoteControlPlane | None):
                refuse("control_plane", "must be a LocalControlPlane or a RemoteControlPlane.")
            if not isinstance(maintenance, Maintenance | None):
                refuse("maintenance", "must be a Maintenance.")
            place = "local" if isinstance(control_plane, LocalControlPlane) else "remote"
            make.add_main(
                "edgecontainer_cluster",
                name=make.name,
                location=location,
                project=project,
                fleet={"project": fleet_project},
                authorization={"admin_users": {"username": admin_user}},
                networking={
                    "cluster_ipv4_cidr_blocks": [pod_cidr],
                    "services_ipv4_cidr_blocks": [service_cidr],
                },
                control_plane=control_plane and {place: vars(control_plane)},
                maintenance_policy=maintenance and _maintenance_policy(maintenance),
                target_version=version,
            )

        super().__init__(scope, id, _TARGET, options, build)
        self.control_plane, self.__options__ = control_plane, options


class EdgePool(PoolConstruct["EdgecontainerNodePool"]):
    """A `google_edgecontainer_node_pool`. The pool's `machine` is a machine filter, such as "name=rack-1".

    Given an EdgeCluster, it takes that cluster's place, project, provider and bindings by default.
    Raises `FieldError` for a setting of the pool that Edge lacks.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        pool: Pool,
        *,
        cluster: EdgeCluster | Text,
        location: Text | None = None,
        node_location: Text | None = None,
        project: Text | None = None,
        **options: Unpack[Options],
    ) -> None:
        place: dict[str, Any] = {"cluster": cluster}
        if isinstance(cluster, EdgeCluster):
            place = {
                "cluster": cluster.resource.name,
                "location": cluster.resource.location_input,
                "project": cluster.resource.project_input,
                "node_location": cluster.control_plane and cluster.control_plane.node_location,
            }
            options.setdefault("bindings", cluster.__options__.get("bindings"))
            if isinstance(scope, Construct) and cluster.resource.cdktf_stack in scope.node.scopes:
                options.setdefault("provider", cluster.__options__.get("provider"))
        place |= given(location=location, node_location=node_location, project=project)

        def build(make: Builder) -> None:
            make.admit(pool)
            if isinstance(pool.size, Autoscale):
                make.cannot("size", "no autoscaler", "Pass pool.replace(size=...) with a number.")
            make.add_main(
                "edgecontainer_node_pool",
                name=make.name,
                node_count=pool.size,
                machine_filter=pool.machine,
                node_config=None if pool.labels is None else {"labels": label_map(pool)},
                **place,
            )

        super().__init__(scope, id, _TARGET, options, build)


def _as_time(field: str, value: object) -> Any:
    if not isinstance(value, datetime):
        return as_text(field, value)
    if value.utcoffset() is None:
        refuse(field, "needs a time zone.", "Pass tzinfo=datetime.UTC.")
    # The API answers in UTC, and any other spelling would show as a change in every plan.
    return value.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _maintenance_policy(maintenance: Maintenance) -> dict[str, Any]:
    def window(start: object, end: object) -> dict[str, object]:
        return {"start_time": start, "end_time": end}

    recurring = {"window": window(maintenance.start, maintenance.end), "recurrence": maintenance.recurrence}
    return {
        "window": {"recurring_window": recurring},
        "maintenance_exclusions": blocks_of(
            maintenance.exclusions, lambda get: {"id": get("id"), "window": window(get("start"), get("end"))}
        ),
    }
