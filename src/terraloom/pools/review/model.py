"""The result of a review. It holds no sensitive value."""

from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple, Self

from terraloom.errors.wording import counted
from terraloom.plans.findings import Finding
from terraloom.pools.forecasts import Forecast


class Effect(StrEnum):
    """What a change does to a pool's nodes."""

    CREATE = "create"
    KEEP = "keep"
    ROLL = "roll"
    REPLACE = "replace"
    DELETE = "delete"


class Cause(NamedTuple):
    """A field that leads to the effect, and how it changes where that is short enough to say."""

    field: str
    change: str = ""


class Roll(NamedTuple):
    """One pass over the nodes: the settings that govern it, in words, and its forecast."""

    settings: str
    forecast: Forecast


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

    @property
    def name(self) -> str:
        """For a person: a default pool has only its cluster's address."""
        return f"{self.address} (default pool)" if self.kind.endswith("default pool") else self.address

    @property
    def disruptive(self) -> bool:
        """Whether every node is lost, which needs `--allow-disruption`."""
        return self.effect in (Effect.REPLACE, Effect.DELETE)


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
                yield Finding(pool.address, "pool-loss", message, "disruption")

    @property
    def broken(self) -> tuple[PoolChange, ...]:
        """The pools that break a rule which is not waived."""
        return tuple(pool for pool in self if pool.problems)

    def disruptions(self, allowed: Collection[str] = ()) -> tuple[PoolChange, ...]:
        """The replacements and deletions whose exact address is not in `allowed`."""
        names = set(allowed)
        return tuple(pool for pool in self if pool.disruptive and pool.address not in names)

    def stops(self, allowed: Collection[str] = ()) -> bool:
        """Whether an unattended deploy must stop."""
        return bool(self.broken or self.disruptions(allowed))
