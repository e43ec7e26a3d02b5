"""The result of a review. It holds no sensitive value."""

from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple, Self

from terraloom.errors.wording import counted
from terraloom.plans.findings import Finding
from terraloom.pools.forecasts import Forecast
from terraloom.pools.values import describe_duration

# No vendor states a time per node, so this is only a stand-in, and every use of it says so.
ASSUMED_TIME_PER_NODE = timedelta(minutes=5)


class Effect(StrEnum):
    """What a change does to a pool's nodes."""

    CREATE = "create"
    KEEP = "keep"
    ROLL = "roll"
    ROTATE = "rotate"
    REPLACE = "replace"
    DELETE = "delete"
    # An update of a kind of pool that is not reviewed.
    UNKNOWN = "unknown"


_LOSING = (Effect.ROTATE, Effect.REPLACE, Effect.DELETE)


class Cause(NamedTuple):
    """A field that leads to the effect, and how it changes where that is short enough to say."""

    field: str
    change: str = ""


class Roll(NamedTuple):
    """One pass over the nodes: the settings that govern it, in words, and its forecast."""

    settings: str
    forecast: Forecast


class ClusterForecast(NamedTuple):
    """What a plan does to a cluster's size, over all of its pools that the plan has."""

    name: str
    # The pools whose nodes are exchanged. Those of one step go at the same time.
    steps: tuple[tuple[str, ...], ...]
    nodes: int
    least_nodes: int
    peak_nodes: int
    duration: timedelta
    # Whether the duration rests on an assumed time per node.
    is_assumed: bool
    # The pools that the figures leave out, for lack of a size or a forecast.
    uncounted: tuple[str, ...]

    def __str__(self) -> str:
        if not self.duration:
            return "no forecast"
        total, each = (
            describe_duration(time.total_seconds()) for time in (self.duration, ASSUMED_TIME_PER_NODE)
        )
        bounds = (
            f"{counted(self.nodes, 'node')}, between {self.least_nodes:,} and {self.peak_nodes:,} meanwhile"
        )
        return f"{bounds}, about {total}" + f" at an assumed {each} a node" * self.is_assumed


class PoolChange(NamedTuple):
    """What a plan does to one pool, or to a cluster and the pools inside it."""

    address: str
    kind: str
    effect: Effect
    # The size before the change, or that of a new pool; None if it is not known.
    nodes: int | None
    causes: tuple[Cause, ...]
    # How many times the nodes roll.
    rolls: int
    rollouts: tuple[Roll, ...]
    # Broken rules that stop a deploy, those that only warn, and those that are waived.
    problems: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    waived: tuple[Finding, ...]
    notes: tuple[str, ...]
    # For a pool that is written inside its cluster: "default pool", or "pool NAME".
    inner_name: str = ""
    # Whether every node goes although the pool stays.
    emptied: bool = False
    # The address of the cluster that takes this pool along. Allowing that disruption covers this one.
    goes_with: str = ""
    # The totals of its cluster, if the nodes of any pool there are exchanged.
    cluster: ClusterForecast | None = None

    @property
    def name(self) -> str:
        """For a person: a pool inside a cluster has only that cluster's address."""
        return f"{self.address} ({self.inner_name})" if self.inner_name else self.address

    @property
    def disruptive(self) -> bool:
        """Whether every node is lost, which needs `--allow-disruption`."""
        return (self.emptied or self.effect in _LOSING) and not self.goes_with

    @property
    def moves_pods(self) -> bool:
        """Whether all of its pods have to move."""
        return self.effect is Effect.ROLL or self.effect in _LOSING or self.emptied


class Review(tuple[PoolChange, ...]):
    """The changed pools, in the plan's order. `others` are the findings that concern none of them."""

    others: tuple[Finding, ...]

    def __new__(cls, pools: Iterable[PoolChange] = (), others: Iterable[Finding] = ()) -> Self:
        review = super().__new__(cls, pools)
        review.others = tuple(others)
        return review

    @property
    def findings(self) -> Iterator[Finding]:
        """What the gate judges: broken rules, warnings, and each loss of a pool."""
        yield from self.others
        for pool in self:
            yield from (*pool.problems, *pool.warnings, *pool.waived)
            if pool.disruptive:
                nodes = "its nodes" if pool.nodes is None else f"its {counted(pool.nodes, 'node')}"
                message = f"The {pool.kind} would be {pool.effect}d, and {nodes} lost."
                if pool.effect not in _LOSING:
                    message = f"The {pool.kind} would lose all {nodes}."
                yield Finding(pool.address, "pool-loss", message, "disruption")

    @property
    def clusters(self) -> tuple[ClusterForecast, ...]:
        """The totals of each cluster in which a pool rolls, rotates or is replaced."""
        return tuple({id(pool.cluster): pool.cluster for pool in self if pool.cluster}.values())

    @property
    def broken(self) -> tuple[PoolChange, ...]:
        """The pools that break a rule which is not waived."""
        return tuple(pool for pool in self if pool.problems)

    def disruptions(self, allowed: Collection[str] = ()) -> tuple[PoolChange, ...]:
        """The pools that lose every node, and whose exact address is not in `allowed`."""
        names = set(allowed)
        return tuple(pool for pool in self if pool.disruptive and pool.address not in names)

    def stops(self, allowed: Collection[str] = ()) -> bool:
        """Whether an unattended deploy must stop."""
        return bool(self.broken or self.disruptions(allowed))
