"""Nodes, pods and their owners, as one rehearsal reads and then moves them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from terraloom.pools.drain.change import NodeChange
from terraloom.pools.drain.specs import Alternatives, Labels, Selector, Spec, Taint

NOW = "now"


@dataclass(slots=True, eq=False)
class Node:
    name: str
    labels: Labels
    taints: tuple[Taint, ...]
    allocatable: dict[str, int]
    cordoned: bool = False
    provider_id: str = ""
    # For a new node: whether its size is unknown, and whether its labels or taints are.
    boundless: bool = False
    vague: bool = False
    # The static pods that come with its image.
    static: list[Template] = field(default_factory=list)
    # Its place in a set of nodes, which is an integer with one bit for each.
    bit: int = 0
    # Ordered, so that a rehearsal always takes the same course.
    pods: dict[Pod, None] = field(default_factory=dict)
    free: dict[str, int] = field(default_factory=dict)
    emptied: bool = False


@dataclass(slots=True, eq=False)
class Workload:
    """What owns pods, such as `Deployment/shop/web`. A pod with no controller is its own."""

    name: str
    kind: str
    namespace: str
    # A DaemonSet's pods, and static pods, come and go with their node and are never evicted.
    of_node: bool = False
    # How many more of its pods can fail before it gives up; None if they are always replaced.
    retries: int | None = None
    # A StatefulSet that makes a pod only when all before it are Ready.
    ordered: bool = False
    # The node that its template names, past the scheduler.
    node_name: str = ""
    pods: list[Pod] = field(default_factory=list)
    ready: int = 0
    # Nodes that its pods were put on. The scheduler prefers others.
    hosts: int = 0


class Scale(NamedTuple):
    """A controller as a budget sees it. `replicas` is None for one that is not in the list."""

    name: str
    replicas: int | None
    is_scalable: bool = True


class Counter(Protocol):
    def add(self, node: Node, pods: int) -> None: ...
    def cordon(self, node: Node) -> None: ...


@dataclass(slots=True, eq=False)
class Template:
    """Pods of one controller that have the same labels and needs."""

    workload: Workload
    scale: Scale | None
    labels: Labels
    spec: Spec
    pods: list[Pod] = field(default_factory=list)
    # Where its finished pods lie. They take no room, but a budget still sees their controller.
    finished_on: list[Node | None] = field(default_factory=list)
    budgets: list[Budget] = field(default_factory=list)
    # Told of each pod that lands or leaves.
    counters: list[Counter] = field(default_factory=list)


class Volume(NamedTuple):
    claim: str
    # Where it can be used; None is anywhere.
    affinity: Alternatives | None
    is_local: bool


@dataclass(slots=True, eq=False)
class Pod:
    """A pod, and after it each replacement in turn."""

    name: str
    template: Template
    # Where it ran at the start, and whether it was Ready then.
    origin: Node | None
    was_ready: bool
    # Past the phase Pending, so that budgets apply.
    running: bool
    # As kubectl writes it, so that a later time is greater.
    started: str = NOW
    volumes: tuple[Volume, ...] = ()
    node: Node | None = None
    ready: bool = False
    exists: bool = True
    # The nodes that it is confined to, apart from its spec; -1 is all.
    confined: int = -1
    departure: Departure | None = None


class Departure(NamedTuple):
    """Why a pod first left its node."""

    change: NodeChange
    # "evicted", "forced" (after a refusal), "deleted" (unasked), "tainted" or "preempted".
    how: str
    # Pods of one round leave before any replacement is Ready.
    round: int
    # Whether it leaves whatever the cloud and the scheduler choose, and the nodes that it could then go to.
    is_sure: bool
    hope: int
    # How many nodes go at once, and whether that is all that go.
    width: int
    is_only_batch: bool


@dataclass(slots=True, eq=False)
class Budget:
    name: str
    namespace: str
    selector: Selector | None
    # Each is a number and whether it is a percentage.
    min_available: tuple[int, bool] | None
    max_unavailable: tuple[int, bool] | None
    evicts_unready: bool
    # From its status.
    reported_pods: int
    reported_failure: bool
    reported_enough: bool
    templates: list[Template] = field(default_factory=list)
    # Those of its templates whose controller has no scale.
    unscalable: list[Template] = field(default_factory=list)
    expected: int = 0
    desired: int = 0
    healthy: int = 0
    healthy_at_start: int = 0
    # Its pods that have left their node, and are not Ready again.
    missing: dict[Pod, None] = field(default_factory=dict)
