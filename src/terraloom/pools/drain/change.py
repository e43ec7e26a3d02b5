"""What a cloud is about to do to a pool's nodes, in Kubernetes' own terms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from terraloom.errors import FieldError, did_you_mean
from terraloom.pools.drain.specs import read_amounts

Action = Literal["roll", "rotate", "delete", "keep", "create"]

MOST_NODES = 15_000
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


class WhenBlocked(NamedTuple):
    """What a cloud does when a budget refuses an eviction: whether the pod goes anyway, and in words."""

    forces: bool = True
    words: str = "The cloud waits, then removes the pods anyway or fails the change."


@dataclass(frozen=True, kw_only=True)
class NodeChange:
    """A change to the nodes whose label `pool_label` has the value `pool`.

    `action` is one of:

    - `roll`: new nodes take the place of the old, `at_once` at a time, with `surge` new ones made ahead.
    - `rotate`: the pods move to a pool named `temporary_name`, and then back, all nodes at once.
    - `delete`: the nodes go, all at once.
    - `keep`: the nodes stay and take the new labels and taints. `size` and `zones` may add or remove some.
    - `create`: `size` nodes join.

    A new node is like an old one, but for what is given here. Raises `FieldError` for a value that cannot be.
    """

    pool_label: str
    pool: str
    action: Action = "roll"
    surge: int = 1
    at_once: int = 1
    # False if the cloud removes nodes without asking the eviction API, so that budgets do not count.
    evict: bool = True
    # False if the cloud cordons only the nodes that it is draining, so that a pod may move more than once.
    cordon_all: bool = True
    when_blocked: WhenBlocked = field(default_factory=WhenBlocked)
    # None as a value removes the label.
    labels: Mapping[str, str | None] = field(default_factory=dict)
    # As in a node's spec. With `previous_taints`, only the difference between the two reaches the nodes.
    taints: Sequence[Mapping[str, str]] | None = None
    previous_taints: Sequence[Mapping[str, str]] | None = None
    # A new machine type. Its size and architecture come from a live node of that type.
    machine: str | None = None
    allocatable: Mapping[str, str] = field(default_factory=dict)
    # One for each node, or fewer, to share the nodes evenly.
    zones: Sequence[str] | None = None
    # The number of nodes afterwards, if it changes.
    size: int | None = None
    # Whether an autoscaler can add such nodes, even when the pool has none.
    autoscaled: bool = False
    temporary_name: str = "temporary"
    # What is not known yet. With "labels", "taints", "zones" or "machine", verdicts on placement only warn.
    unknown: Sequence[str] = ()
    # Changes with the same step run together, and lower steps first.
    step: int = 0

    def __post_init__(self) -> None:
        actions = get_args(Action)
        if self.action not in actions:
            hint = did_you_mean(str(self.action), actions)
            raise FieldError(f'there is no action "{self.action}".', hint).inside("action").here()
        for name, least in (("surge", 0), ("at_once", 1), ("size", 0)):
            value = getattr(self, name)
            if (type(value) is not int or value < least) and (name, value) != ("size", None):
                raise FieldError(f"must be a whole number from {least}.").inside(name).here()
        if (self.size or 0) > MOST_NODES:
            raise FieldError(f"the drain check takes up to {MOST_NODES:,} nodes.").inside("size").here()
        if self.zones is not None and (isinstance(self.zones, str) or not self.zones):
            raise FieldError("must be a list with at least one zone.").inside("zones").here()
        try:
            read_amounts(self.allocatable)
        except (ValueError, TypeError, AttributeError):
            raise (
                FieldError('takes quantities, such as "3920m" or "13Gi".').inside("allocatable").here()
            ) from None
        for taint in self.taints or ():
            if not isinstance(taint, Mapping) or not taint.get("key") or taint.get("effect") not in _EFFECTS:
                wanted = f'each is a dict with "key", perhaps "value", and "effect": {", ".join(_EFFECTS)}.'
                raise FieldError(wanted).inside("taints").here()


class PlannedPool(NamedTuple):
    """A pool in a plan, with what tells its cluster from another that has a pool of the same name."""

    address: str
    # The cluster's short name, and one that is unique, such as its id. Users may name it by either.
    cluster: str
    cluster_id: str
    # None if it cannot be checked. `why_not` says why.
    change: NodeChange | None
    # The size before the change, if it is known.
    nodes: int | None = None
    # One of these is part of each live node's providerID, in any letter case.
    provider_ids: tuple[str, ...] = ()
    # The API server's URL or host.
    endpoint: str = ""
    # Labels that a live node has with these values, if at all.
    labels: Mapping[str, str] = {}
    why_not: str = "The plan does not say which nodes go."
