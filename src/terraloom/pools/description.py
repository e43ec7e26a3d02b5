"""A node pool, described once for every cloud."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypedDict, TypeVar, Unpack

from terraloom.expr.data import is_list, is_mapping
from terraloom.expr.refs import ListRef, MapRef
from terraloom.pools import fields
from terraloom.pools.fields import Flag, Frozen, Number, Text, as_count, as_text, refuse
from terraloom.pools.strategies import BlueGreen, Surge, UpdatePolicy, WholePool

if TYPE_CHECKING:
    from terraloom.expr.protocols import IResolvable

Part = TypeVar("Part")
RolloutStrategy: TypeAlias = Surge | BlueGreen | UpdatePolicy | WholePool


class Autoscale(Frozen):
    """A size that the cloud's autoscaler keeps from `min` to `max` nodes. Raises `FieldError` below 0."""

    min: float
    max: float

    def __init__(self, min: Number, max: Number) -> None:
        vars(self).update(min=as_count("min", min), max=as_count("max", max))


class Disk(Frozen):
    """The boot disk. `type` is the cloud's own name, such as "pd-balanced" or "GP3"."""

    size_gb: float | None
    type: str | None

    def __init__(self, size_gb: Number | None = None, type: Text | None = None) -> None:
        vars(self).update(
            size_gb=None if size_gb is None else as_count("size_gb", size_gb, 1),
            type=None if type is None else as_text("type", type),
        )


class Gpu(Frozen):
    """Accelerators attached to each node, such as `Gpu("nvidia-l4", 2)`."""

    type: str
    count: float

    def __init__(self, type: Text, count: Number = 1) -> None:
        vars(self).update(type=as_text("type", type), count=as_count("count", count, 1))


class TaintEffect(StrEnum):
    """Google's spelling. Kubernetes' own, such as "NoSchedule", is taken too."""

    NO_SCHEDULE = "NO_SCHEDULE"
    PREFER_NO_SCHEDULE = "PREFER_NO_SCHEDULE"
    NO_EXECUTE = "NO_EXECUTE"

    @property
    def in_kubernetes(self) -> str:
        """The spelling in a manifest, such as "NoSchedule"."""
        return self.value.title().replace("_", "")

    @classmethod
    def _missing_(cls, value: object) -> TaintEffect | None:
        return next((effect for effect in cls if effect.in_kubernetes == value), None)


class Taint(Frozen):
    """Keeps away the pods that do not tolerate it: `Taint("team", "data", "NoExecute")`.

    Raises `FieldError` for an unknown effect.
    """

    key: str
    value: str
    effect: TaintEffect | str

    def __init__(
        self, key: Text, value: Text = "", effect: TaintEffect | Text = TaintEffect.NO_SCHEDULE
    ) -> None:
        vars(self).update(
            key=as_text("key", key),
            value=as_text("value", value),
            effect=fields.as_choice("effect", effect, TaintEffect),
        )


class PoolFields(TypedDict, total=False):
    """The keywords of `Pool.replace`."""

    machine: Text | None
    size: Number | Autoscale
    per_zone: bool
    disk: Disk | None
    labels: Mapping[str, Text] | IResolvable | None
    taints: Sequence[Taint] | IResolvable | None
    spot: Flag
    gpus: Sequence[Gpu] | IResolvable | None
    version: Text | None
    rollout: RolloutStrategy | None


class Pool(Frozen):
    """What a pool is, apart from where it runs.

    `size` counts the whole pool on every cloud, unless `per_zone` is set. `labels` and `taints` go on the
    Kubernetes nodes. A reference given for `taints` or `gpus` is a list of objects with the fields of
    `Taint` or `Gpu`. `rollout` is how a change reaches the nodes. Any value may be a reference.

    Raises `FieldError` for a value of the wrong type or range.
    """

    machine: str | None
    size: float | Autoscale
    per_zone: bool
    disk: Disk | None
    labels: Mapping[str, str] | None
    taints: Sequence[Taint] | None
    spot: Flag
    gpus: Sequence[Gpu] | None
    version: str | None
    rollout: RolloutStrategy | None

    def __init__(
        self,
        *,
        machine: Text | None = None,
        size: Number | Autoscale,
        per_zone: bool = False,
        disk: Disk | None = None,
        labels: Mapping[str, Text] | IResolvable | None = None,
        taints: Sequence[Taint] | IResolvable | None = None,
        spot: Flag = False,
        gpus: Sequence[Gpu] | IResolvable | None = None,
        version: Text | None = None,
        rollout: RolloutStrategy | None = None,
    ) -> None:
        if type(per_zone) is not bool:
            refuse("per_zone", "must be True or False.")
        if disk is not None and not isinstance(disk, Disk):
            refuse("disk", f"must be a Disk, not {disk!r}.", "Write Disk(size_gb=100).")
        if rollout is not None and not isinstance(rollout, RolloutStrategy):
            refuse("rollout", f"must be a strategy, such as Surge(), not {rollout!r}.")
        vars(self).update(
            machine=None if machine is None else as_text("machine", machine),
            size=size if isinstance(size, Autoscale) else as_count("size", size),
            per_zone=per_zone,
            disk=disk,
            labels=None if labels is None else _as_labels(labels),
            taints=None if taints is None else as_parts("taints", taints, Taint),
            spot=fields.as_flag("spot", spot),
            gpus=None if gpus is None else as_parts("gpus", gpus, Gpu),
            version=None if version is None else as_text("version", version),
            rollout=rollout,
        )

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most nodes, which for a fixed size are the same."""
        return (self.size.min, self.size.max) if isinstance(self.size, Autoscale) else (self.size, self.size)

    if TYPE_CHECKING:

        def replace(self, **changes: Unpack[PoolFields]) -> Self: ...  # type: ignore[override]


def _as_labels(labels: object) -> Any:
    if type(labels) is not dict and not is_mapping(labels):
        return fields.reference("labels", labels, MapRef, "a dict of strings")
    copy = {as_text("labels", key): as_text("labels", value) for key, value in labels.items()}
    return MappingProxyType(copy) if copy else None


def as_parts(field: str, parts: object, kind: type[Part]) -> Any:
    """A tuple of `kind` values, None for none, or a list reference. Raises `FieldError` otherwise."""
    if not is_list(parts):
        return fields.reference(field, parts, ListRef, f"a list of {kind.__name__}")
    for part in parts:
        if not isinstance(part, kind):
            refuse(field, f"must hold only {kind.__name__}(...) values, not {part!r}.")
    return tuple(parts) or None
