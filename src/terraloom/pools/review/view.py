"""The pools of a plan and their parts, either with their real values or as they may be shown."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

from terraloom.plans.addresses import without_keys
from terraloom.plans.model import ResourceChange
from terraloom.plans.reading import Plan
from terraloom.plans.values import ABSENT, UNKNOWN, Block, block
from terraloom.pools.values import text
from terraloom.project.versions import oldest

Answer = TypeVar("Answer")
Keys: TypeAlias = Callable[["PlanView", ResourceChange], Iterable[object]]


class Home(NamedTuple):
    """A cluster. `scope`, such as a project and a location, has "" for each part that is not known."""

    service: str
    name: str
    scope: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "/".join(filter(None, (*self.scope, self.name)))


class Place(NamedTuple):
    """How a resource type says which cluster it is, or is in."""

    read: Callable[[Block], Home]
    # A pool's field that refers to its cluster. A cluster has none.
    link: str | None = None


def by_fields(service: str, link: str | None, *scope: str) -> Place:
    """A place from the name in `link`, or in a cluster's `name`, which may be the last part of a path."""

    def read(values: Block) -> Home:
        name = (text(values.get(link or "name")) or "").rpartition("/")[2]
        return Home(service, name, tuple([text(values.get(field)) or "" for field in scope]))

    return Place(read, link)


class PlanView:
    """`changes` holds the pools, their clusters and their parts, so that one can find another."""

    def __init__(self, plan: Plan, changes: list[ResourceChange], places: Mapping[str, Place]) -> None:
        self.changes = changes
        self._plan, self._places = plan, places
        self._indexes: dict[object, dict[object, list[ResourceChange]]] = {}
        self._answers: dict[object, Any] = {}

    def find(self, keys_of: Keys, key: object) -> list[ResourceChange]:
        """The changes for which `keys_of` gives `key`."""
        if keys_of not in self._indexes:
            index = self._indexes[keys_of] = {}
            for change in self.changes:
                for found in filter(None, set(keys_of(self, change))):
                    index.setdefault(found, []).append(change)
        return self._indexes[keys_of].get(key, [])

    def once(self, ask: Callable[[ResourceChange], Answer], change: ResourceChange) -> Answer:
        """`ask(change)`, worked out once however many pools want it."""
        if (key := (ask, id(change))) not in self._answers:
            self._answers[key] = ask(change)
        return self._answers[key]  # type: ignore[no-any-return]

    def home(self, change: ResourceChange) -> Home | None:
        """The cluster that a change is, or is in; None if the plan does not say."""
        return self._homes.get(id(change))

    def cluster(self, change: ResourceChange) -> ResourceChange | None:
        """A pool's cluster, if this plan has it."""
        return self._clusters.get(self.home(change)) if self._has_clusters else None

    def pools(self, change: ResourceChange) -> list[ResourceChange]:
        """Every pool of the cluster that a change is, or is in."""
        return self.find(PlanView._home_of_pool, self.home(change))

    def referred(self, change: ResourceChange, written: Block) -> ResourceChange | None:
        """The one change in the same module that an expression of a resource refers to."""
        references = written.get("references")
        module, _, rest = change.address.rpartition(f"{change.type}.")
        own_key = rest[len(without_keys(rest)) :]
        for reference in references if type(references) is list else ():
            for address in (f"{module}{reference}", f"{module}{reference}{own_key}"):
                if found := self.find(PlanView._address, address):
                    return found[0]
        return None

    def expressions(self, change: ResourceChange) -> Block:
        """What the configuration writes for a resource, or UNKNOWN."""
        return self._plan.expressions(change.address)

    def as_written(self, change: ResourceChange, paths: Iterable[str]) -> Block:
        """A change's new values, with None at each of these dotted paths that the configuration leaves out.

        A plan shows such a field as unknown if the provider may compute it.
        """
        values, written = change.after, self.expressions(change)
        for path in paths:
            values = _without_omitted(values, written, path.split("."))
        return values

    def provider_version(self, change: ResourceChange) -> tuple[int, ...]:
        """The least major and minor version that the resource's provider can have."""
        constraint = self._plan.provider_constraint(change.address)
        if constraint not in self._answers:
            self._answers[constraint] = oldest(constraint)
        return self._answers[constraint]  # type: ignore[no-any-return]

    def is_cluster(self, change: ResourceChange) -> bool:
        """Whether a change is to a cluster, and not to a pool or a part."""
        return change.type in self._places and self._places[change.type].link is None

    def _address(self, change: ResourceChange) -> Iterable[str]:
        return () if change.deposed else (change.address,)

    def _home_of_pool(self, change: ResourceChange) -> Iterable[Home | None]:
        return () if self.is_cluster(change) else (self.home(change),)

    @cached_property
    def _has_clusters(self) -> bool:
        return any(map(self.is_cluster, self.changes))

    @cached_property
    def _clusters(self) -> dict[Home | None, ResourceChange]:
        # Where one goes and another takes its name, the pools are in the one that goes.
        found = sorted(filter(self.is_cluster, self.changes), key=lambda each: each.before is not ABSENT)
        return {self.home(each): each for each in found if not each.deposed}

    @cached_property
    def _homes(self) -> dict[int, Home]:
        placed = [each for each in self.changes if each.type in self._places]
        homes = {id(each): self._places[each.type].read(current(each)) for each in placed}
        namesakes: dict[tuple[str, str], set[Home]] = {}
        for home in set(homes.values()):
            if all(home.scope):
                namesakes.setdefault(home[:2], set()).add(home)

        def completed(home: Home) -> Home:
            fitting = [each for each in namesakes.get(home[:2], ()) if _fits(home.scope, each.scope)]
            return fitting[0] if len(fitting) == 1 else home

        clusters = {}
        for cluster in filter(self.is_cluster, placed):
            home = completed(homes[id(cluster)])
            clusters[cluster.address] = homes[id(cluster)] = home._replace(name=home.name or cluster.address)
        for home in clusters.values():
            namesakes.setdefault(home[:2], set()).add(home)
        for pool in placed:
            home, link = homes[id(pool)], self._places[pool.type].link
            if link is None or (home.name and all(home.scope)):
                continue
            if not home.name and pool.address not in clusters:
                pool_of = self.referred(pool, block(self.expressions(pool), link)) or pool
                home = clusters.get(pool_of.address, home)
            homes[id(pool)] = clusters.get(pool.address) or completed(home)
        return {key: home for key, home in homes.items() if home.name}


def current(change: ResourceChange) -> Block:
    """The values before a change, or those of a new resource."""
    return change.after if change.before is ABSENT else change.before


def _fits(one: Sequence[str], other: Sequence[str]) -> bool:
    return all(mine == theirs or not (mine and theirs) for mine, theirs in zip(one, other, strict=False))


def _without_omitted(values: Block, written: Block, path: list[str]) -> Block:
    name, *below = path
    if type(values) is not dict:
        return values
    if not below:
        is_omitted = values.get(name) is UNKNOWN and written.get(name) in (None, {"constant_value": None})
        return values | {name: None} if is_omitted else values
    # A dynamic block leaves no trace in the configuration, so nothing can be said about its fields.
    inner, inner_written = block(values, name), block(written, name)
    if inner is ABSENT or inner_written is ABSENT:
        return values
    return values | {name: _without_omitted(inner, inner_written, below)}
