"""What a cloud tells the drain check about its pools, in Kubernetes' own terms."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from terraloom.plans.values import Block, Hidden, blocks, holds
from terraloom.pools.drain.change import NodeChange
from terraloom.pools.review.survey import Assessed
from terraloom.pools.review.view import PlanView
from terraloom.pools.values import text, whole


class Nodes(NamedTuple):
    """A pool's nodes on one side of a change. A field holds the plan's value, which may be hidden."""

    name: Any
    labels: Any
    taints: Any
    machine: Any
    # The values of the zone label.
    zones: Any
    autoscaled: bool
    # Labels and taints that the cloud adds for such a pool.
    own_labels: Mapping[str, str] = {}
    own_taints: Sequence[Mapping[str, str]] = ()
    # What the pool's settings decide of a node's size, whatever its machine.
    allocatable: Mapping[str, str] = {}


class Drains(NamedTuple):
    """How one cloud exchanges nodes. A cloud's `nodes.py` has one as `DRAINS`."""

    # The upgrade that the cloud starts by itself, under default settings.
    upgrade: NodeChange
    # The resource types whose nodes carry that upgrade's `pool_label`.
    types: Sequence[str]
    # A pool's nodes before and after.
    nodes: Callable[[Assessed, PlanView], tuple[Nodes, Nodes]]
    # The keywords of a `NodeChange` by which this change differs from the upgrade.
    manner: Callable[[Assessed, PlanView], dict[str, Any]]
    # Parts of the nodes' providerID, of which each node has one.
    provider_ids: Callable[[Block, Block], Iterable[str | None]]
    # The cluster's field with its API server, if it has only one.
    endpoint: str = ""
    # Labels that tell a pool's nodes from those of its namesake in another cluster.
    labels: Callable[[Block], Mapping[str, str]] = lambda pool: {}
    # For each label of a spot node, as a key and a value, the keywords by which its upgrade differs.
    spot: Mapping[tuple[str, str], Mapping[str, Any]] = {}


def pod_limit(written: object) -> dict[str, str]:
    """A limit on each node's pods as `allocatable`, if it is known."""
    return {"pods": str(limit)} if (limit := whole(written)) else {}


def taints_of(owner: Block) -> Any:
    """The `taint` blocks as in a node's spec, or what hides them."""
    written = owner.get("taint")
    if hidden := next((each for each in Hidden if holds(written, each)), None):
        return hidden
    return [
        {
            "key": text(one.get("key")),
            "value": text(one.get("value")) or "",
            "effect": _effect(one.get("effect")),
        }
        for one in blocks(owner, "taint")
    ]


def _effect(written: object) -> str:
    word = text(written) or ""
    return word.title().replace("_", "") if word.isupper() else word
