"""Turn a change into the nodes that it makes, and the order in which nodes come and go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

from terraloom.errors.wording import counted
from terraloom.pools.drain.change import NodeChange
from terraloom.pools.drain.model import Node
from terraloom.pools.drain.specs import ZONE, Taint, read_amounts, read_taints

_HOSTNAME = "kubernetes.io/hostname"
_MACHINE = "node.kubernetes.io/instance-type"
_ARCHITECTURE = "kubernetes.io/arch"
# Labels that follow the machine type have one of these in their key.
_OF_THE_MACHINE = ("instance-type", "/arch", "machine-family", "accelerator", "/sku-", "nvidia.com/")
_OF_A_NODE = frozenset(["labels", "taints", "zones", "machine"])
# Taints that tell of a node's state, which a new node is not in or soon leaves.
_PASSING = (
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ClusterAutoscaler",
    "taint.cluster-autoscaler.kubernetes.io/",
    "agent-not-ready",
    "impending-node-termination",
)


class Wave(NamedTuple):
    """In this order: nodes join, are cordoned, take new labels and taints, and are drained and removed."""

    change: NodeChange
    joining: Sequence[Node] = ()
    cordoned: Sequence[Node] = ()
    relabelled: Sequence[tuple[Node, Node]] = ()
    leaving: Sequence[Node] = ()
    # Nodes that cannot be a lasting home for the pods that leave, in whatever order the cloud goes.
    no_home: Sequence[Node] = ()
    # Of `leaving`, those that stand for any that the cloud may pick.
    picked: Sequence[Node] = ()
    is_only_batch: bool = True


class Course:
    """One change, worked out for the live nodes. `old` are the pool's."""

    def __init__(self, change: NodeChange, old: list[Node], live: Sequence[Node]) -> None:
        self.change, self._old = change, old
        # Every node that it makes; and those of them that only an autoscaler would.
        self.made: list[Node] = []
        self.possible: list[Node] = []
        # Sentences on what the rehearsal cannot know.
        self.doubts: list[str] = []
        self._is_vague = not _OF_A_NODE.isdisjoint(change.unknown)
        machine = change.machine
        self._twin = next((node for node in live if machine and node.labels.get(_MACHINE) == machine), None)
        self._like = old or [_stranger(change, self._twin or live[0])]
        self._zones = change.zones
        if not old and change.zones is None:
            self._zones = sorted({node.labels[ZONE] for node in live if ZONE in node.labels}) or None
        self.waves = list(self._waves())
        if change.autoscaled and change.action != "delete" and not self.made:
            self.possible = self._successors(len(self._zones or self._like))
        self._doubt(live)

    def _waves(self) -> Iterator[Wave]:
        change, old = self.change, self._old
        size = len(old) if change.size is None else change.size
        if change.action == "delete":
            yield Wave(change, cordoned=old, leaving=old, no_home=old)
        elif change.action == "keep":
            yield from self._keep(size)
        elif change.action == "rotate":
            name = change.temporary_name
            between, new = self._successors(size, name), self._successors(size)
            yield Wave(change, between, old, leaving=old, no_home=old + new)
            yield Wave(change, new, between, leaving=between, no_home=old + between)
        else:
            new, joined = self._successors(size), 0
            is_only_batch = change.at_once >= len(old)
            no_home = old + new if is_only_batch and not change.surge else old
            for first in range(0, len(old), change.at_once):
                batch, ahead = old[first : first + change.at_once], first + change.surge
                cordoned = batch if not change.cordon_all else () if first else old
                yield Wave(change, new[joined:ahead], cordoned, (), batch, no_home, (), is_only_batch)
                joined = ahead
            yield Wave(change, new[joined:])

    def _keep(self, size: int) -> Iterator[Wave]:
        change = self.change
        zones = self._zones or list(dict.fromkeys(node.labels.get(ZONE, "") for node in self._old))
        room, leaving, relabelled = Counter(islice(cycle(zones), size)), [], []
        for number, node in enumerate(self._old):
            zone = node.labels.get(ZONE, "")
            if room[zone] <= 0 if self._zones else number >= size:
                leaving.append(node)
                continue
            room[zone] -= 1
            if change.labels or change.taints is not None:
                labels = {
                    key: value for key, value in {**node.labels, **change.labels}.items() if value is not None
                }
                self.made.append(replace(node, labels=labels, taints=self._taints(node.taints), pods={}))
                self.made[-1].vague = self._is_vague
                relabelled.append((node, self.made[-1]))
        wanted = islice(room.elements(), size - len(self._old) + len(leaving))
        joining = [self._successor(like, zone) for like, zone in zip(cycle(self._like), wanted)]
        picked = [node for node in leaving if size and node.labels.get(ZONE, "") in zones]
        if picked:
            self.doubts.append(
                f"The cloud picks which {counted(len(picked), 'node')} to remove. One choice was tried."
            )
        yield Wave(
            change, joining, leaving, relabelled, leaving, leaving + [old for old, _ in relabelled], picked
        )

    def _successors(self, count: int, pool: str = "") -> list[Node]:
        """The Nth is like the Nth old node, and in its zone as far as the new zones allow."""
        models = list(islice(cycle(self._like), count))
        zones = [node.labels.get(ZONE, "") for node in models]
        if self._zones and len(self._zones) == count:
            zones = list(self._zones)
        elif self._zones:
            room, moved = Counter(islice(cycle(self._zones), count)), []
            for number, zone in enumerate(zones):
                room[zone] -= 1
                if room[zone] < 0:
                    moved.append(number)
            for number, zone in zip(moved, room.elements(), strict=True):
                zones[number] = zone
        return [self._successor(like, zone, pool) for like, zone in zip(models, zones, strict=True)]

    def _successor(self, like: Node, zone: str, pool: str = "") -> Node:
        change, twin = self.change, self._twin
        name = f"{change.pool} (new node {len(self.made) + 1})"
        labels: dict[str, str | None] = dict(like.labels)
        # Storage drivers and older releases repeat the host and the zone under keys of their own.
        host, old_zone = (like.name, like.labels.get(_HOSTNAME)), like.labels.get(ZONE)
        for key, value in like.labels.items():
            if value in host:
                labels[key] = name
            elif value == old_zone and "zone" in key:
                labels[key] = zone
        labels |= {_HOSTNAME: name, ZONE: zone or None}
        allocatable = like.allocatable
        if change.machine or not self._old:
            allocatable = twin.allocatable if twin else {}
            if twin:
                labels |= {
                    key: twin.labels.get(key) for key in {**labels, **twin.labels} if _is_machines(key)
                }
            else:
                labels |= {
                    key: change.machine for key in [_MACHINE, *labels] if key.endswith("instance-type")
                }
        labels |= change.labels
        if pool:
            labels |= {
                key: pool for key, value in labels.items() if value == change.pool and key.endswith("pool")
            }
            labels[change.pool_label] = pool
        allocatable = allocatable | read_amounts(change.allocatable)
        taints = self._taints(like.taints)
        node = Node(
            name,
            {key: value for key, value in labels.items() if value is not None},
            tuple(taint for taint in taints if not any(part in taint.key for part in _PASSING)),
            allocatable,
            boundless=not twin and bool(change.machine or not self._old),
            vague=self._is_vague,
            static=like.static,
        )
        self.made.append(node)
        return node

    def _taints(self, live: tuple[Taint, ...]) -> tuple[Taint, ...]:
        if self.change.taints is None:
            return live
        after = read_taints(self.change.taints)
        if self.change.previous_taints is None:
            return after
        before = read_taints(self.change.previous_taints)
        kept = [taint for taint in live if taint in after or taint not in before]
        return tuple(dict.fromkeys(kept + [taint for taint in after if taint not in before]))

    def _doubt(self, live: Sequence[Node]) -> None:
        change, temporary = self.change, self.change.temporary_name
        if change.action == "rotate" and any(
            each.labels.get(change.pool_label) == temporary for each in live
        ):
            self.doubts.append(f'The cluster has a pool named "{temporary}", which the rotation deletes.')
        makes_nodes = bool(self.made and not self.possible)
        if change.unknown and (makes_nodes or change.action == "keep"):
            self.doubts.append(
                f"Hidden, or not known until apply: the nodes' {' and '.join(change.unknown)}."
            )
        if not makes_nodes:
            return
        if self.made[0].boundless:
            self.doubts.append(
                f"No live node is {change.machine or 'of the same type'}, so the new nodes' size and "
                "architecture are not known. Pods were taken to fit."
            )
        architecture = self.made[0].labels.get(_ARCHITECTURE)
        if self._old and architecture != self._old[0].labels.get(_ARCHITECTURE):
            self.doubts.append(
                f"The new nodes are {architecture}. Whether each image runs on that is not known."
            )


def _is_machines(key: str) -> bool:
    return any(part in key for part in _OF_THE_MACHINE)


def _stranger(change: NodeChange, like: Node) -> Node:
    """A model for a pool with no nodes: another node's labels, those that Kubernetes or the cloud sets."""
    cloud = ".".join(change.pool_label.partition("/")[0].split(".")[-2:])
    own = like.labels.get(change.pool_label)
    labels = {
        key: change.pool if value == own else value
        for key, value in like.labels.items()
        if key.startswith("topology.")
        or ("/" in key and key.partition("/")[0].endswith(("kubernetes.io", cloud)))
    }
    return Node(like.name, labels | {change.pool_label: change.pool}, (), {}, static=like.static)
