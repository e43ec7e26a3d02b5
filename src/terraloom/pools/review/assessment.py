"""What each kind of pool fills in about one change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from datetime import timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from terraloom.errors import TerraloomError
from terraloom.errors.wording import counted
from terraloom.plans.model import Action, ResourceChange
from terraloom.plans.values import Block, block
from terraloom.pools.forecasts import forecast
from terraloom.pools.review.comparison import changed
from terraloom.pools.review.model import ASSUMED_TIME_PER_NODE, Cause, Effect, Roll
from terraloom.pools.review.view import Place, PlanView
from terraloom.pools.rules.checks import Check, Rule, breaches
from terraloom.pools.strategies import Strategy
from terraloom.pools.values import describe_duration, seconds, text

# A fleet has many pools of the same size and settings.
_forecast = lru_cache(maxsize=1024)(forecast)


class Inner(NamedTuple):
    """A pool written inside its cluster. `pick` gives its values before and after, from the cluster's."""

    type: str
    action: Action
    pick: Callable[[ResourceChange], tuple[Block, Block]]
    reason: str = ""


class Kind(NamedTuple):
    """How the review treats one resource type. `assess` fills in the assessment of one change."""

    name: str
    assess: Callable[[ResourceChange, PlanView, Assessment], None]
    # The fields whose change in place is understood. Any other one is reported as not reviewed.
    fields: Set[str]
    # A pool's number of nodes, from its values.
    size: Callable[[Block], int | None] = lambda values: None
    place: Place | None = None
    # The rules for the values after the change, unless `assess` runs them itself.
    check: Check | None = None
    # What a setting in state does to a deletion: its field, its value, and the outcome in words.
    on_deletion: Sequence[tuple[str, object, str]] = ()
    # The other resource types, such as a template or an autoscaler, that have a say in the assessment.
    parts: Sequence[str] = ()
    # The field with the name that no two pools of a cluster can share.
    unique_name: str | None = None
    # For a cluster that stays: the pools inside it. Each is then assessed like any other, by its own kind.
    inner: Callable[[ResourceChange, PlanView], Iterable[Inner]] | None = None
    # For a cluster: whether its deletion takes the pools along.
    takes_pools: bool = True
    # Fields with secrets in them, which no assessment of another change reads.
    credentials: Set[str] = frozenset()


class Assessment:
    """What one change does to a pool, as far as the cloud's own review can tell."""

    # False for a change that is not worth a word unless it breaks a rule, such as most of a cluster's.
    concerns_pools = True
    nodes: int | None = None
    # The size afterwards, where an update alters it.
    resized: int | None = None
    # An effect that neither the plan's action nor a roll implies.
    effect: Effect | None = None
    rolls = 0
    # Whether every node goes although the pool stays.
    emptied = False
    # The address of the cluster whose change does this, and whether that takes one pool after another.
    part_of = ""
    in_turn = True
    # False if the apply goes on while the nodes still roll.
    waits = True

    def __init__(self, rules: Mapping[str, Rule], time_per_node: timedelta | None) -> None:
        self._rules, self._time_per_node = rules, time_per_node
        self.causes: list[Cause] = []
        # With a duration, from the assumed time per node if none was given.
        self.rollouts: list[Roll] = []
        self.findings: list[tuple[str, str]] = []  # A rule's name, and what breaks it.
        self.notes: list[str] = []
        # Notes that are true only if the nodes roll.
        self.roll_notes: list[str] = []

    def find(self, findings: Iterable[tuple[str, str]], where: str = "") -> None:
        """Record broken rules, each message after `where`."""
        self.findings += [(rule, where + message) for rule, message in findings]

    def check(self, check: Check, values: Block, before: Block, where: str = "") -> None:
        """Run the rules on a pool's new values."""
        if found := breaches(self._rules, check, values, before):
            self.find(found, where)

    def require_known(self, before: Block, after: Block, known: Set[str], prefix: str = "") -> None:
        """Report each field that changes and is not `known`."""
        if type(before) is dict and type(after) is dict:
            others = [name for name in after.keys() - known if after[name] != before.get(name)]
            for field, _ in changed(before, after, prefix, sorted(others)) if others else ():
                self.findings.append(("not-reviewed", f"{field} changes, and is not reviewed."))

    def add_rollout(
        self,
        strategy: Callable[[], tuple[str, Strategy]],
        zones: Sequence[int] | None,
        *,
        timeout: float | None = None,
        spot: bool = False,
    ) -> None:
        """Forecast a roll. `strategy` gives the settings in words and as a value, or raises if unknown."""
        if zones is None:
            self.roll_notes.append("There is no forecast: the plan does not give the pool's size.")
            return
        each = ASSUMED_TIME_PER_NODE if self._time_per_node is None else self._time_per_node
        try:
            settings, value = strategy()
            result = _forecast(value, tuple(zones), time_per_node=each, spot=spot)
        except (TerraloomError, OverflowError):
            self.roll_notes.append("There is no forecast: the rollout settings are unknown or cannot work.")
            return
        if timeout and result.duration and result.duration.total_seconds() > timeout:
            pace = f"{'an assumed ' * (self._time_per_node is None)}{describe_duration(each.total_seconds())}"
            self.roll_notes.append(
                f"At {pace} a node, this takes {describe_duration(result.duration.total_seconds())} and "
                f"outlasts the {describe_duration(timeout)} update timeout. Raise timeouts.update."
            )
        self.rollouts.append(Roll(settings, result))

    def resize(self, after: int | None, surviving: int | None = None) -> None:
        """Record the size after an update. `surviving` is how many of today's nodes stay, if fewer."""
        self.resized, before = after, self.nodes
        left = after if surviving is None else surviving
        if before is not None and left is not None and 0 <= left < before:
            share = f"{counted(before - left, 'node')} of {before:,}" if left else "Every node"
            self.notes.append(f"{share} will be removed.")
        self.emptied = left == 0 and before != 0

    def note_evictions(self, before: Iterable[Block], after: Iterable[Block]) -> None:
        """Say so if a new taint evicts running pods."""
        if added := _evicting(after) - _evicting(before):
            effect = min(added, key=str)[0]
            self.notes.append(f"A new {effect} taint evicts the pods that do not tolerate it.")


def names(words: str) -> frozenset[str]:
    """A table of field names, written with spaces between them."""
    return frozenset(words.split())


def total(sizes: Iterable[int | None]) -> int | None:
    """The sum of some sizes; None if there are none, or one is not known."""
    sizes = list(sizes)
    return sum(filter(None, sizes)) if sizes and None not in sizes else None


def update_timeout(values: Block, default_minutes: int) -> float | None:
    """A resource's update timeout in seconds; None if it is not known."""
    written = text(block(values, "timeouts").get("update"), "")
    return None if written is None else seconds(written) if written else default_minutes * 60


def setting(value: object, absent: Any) -> Any:
    """A value for a strategy's constructor, which refuses one that is unknown."""
    return absent if value is None or value == "" else value


def _evicting(taints: Iterable[Block]) -> set[tuple[str | None, ...]]:
    found = (tuple(text(one.get(name)) for name in ("effect", "key", "value")) for one in taints)
    return {taint for taint in found if taint[0] in ("NO_EXECUTE", "NoExecute")}
