"""What each kind of pool fills in about one change, and the comparisons that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from terraloom.errors import TerraloomError
from terraloom.errors.wording import counted
from terraloom.plans.model import ResourceChange
from terraloom.plans.values import SENSITIVE, WAS_SENSITIVE, Block, Hidden, block, blocks, part
from terraloom.pools.forecasts import forecast
from terraloom.pools.review.model import Cause, Roll
from terraloom.pools.review.view import PlanView
from terraloom.pools.rules.common import Breaches
from terraloom.pools.strategies import Strategy
from terraloom.pools.values import describe_duration, seconds, text

Names: TypeAlias = Iterable[str] | None
# No vendor states a time per node, so this is only a stand-in, and every use of it says so.
ASSUMED_TIME_PER_NODE = timedelta(minutes=5)


class Kind(NamedTuple):
    """How the review treats one resource type. `assess` fills in the assessment of one change."""

    name: str
    assess: Callable[[ResourceChange, PlanView, Assessment], None]
    # What a setting in state does to a deletion: its field, its value, and the outcome in words.
    on_deletion: Sequence[tuple[str, object, str]] = ()
    # The rules for the values after the change, unless `assess` runs them itself.
    check: Callable[[Block, Block], Breaches] | None = None
    # The other resource types, such as a template or an autoscaler, that have a say in the assessment.
    parts: Sequence[str] = ()
    # Changes that the provider makes inside this one: from the real and the shown change, more such pairs.
    hides: Callable[..., Iterable[tuple[ResourceChange, ResourceChange]]] | None = None


class Assessment:
    """What one change does to a pool, as far as the cloud's own review can tell."""

    def __init__(self, time_per_node: timedelta | None) -> None:
        self._time_per_node = time_per_node
        # False for a cluster whose change concerns no pool.
        self.concerns_pools = True
        self.nodes: int | None = None
        self.causes: list[Cause] = []
        self.rolls = 0
        self.rollouts: list[Roll] = []
        self.findings: list[tuple[str, str]] = []  # A rule's name, and what breaks it.
        self.notes: list[str] = []
        # Notes that are true only if the nodes roll.
        self.roll_notes: list[str] = []

    def find(self, findings: Iterable[tuple[str, str]], where: str = "") -> None:
        """Record broken rules, each message after `where`."""
        self.findings += [(rule, where + message) for rule, message in findings]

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
            result = forecast(value, zones, time_per_node=each, spot=spot)
        except (TerraloomError, OverflowError):
            self.roll_notes.append("There is no forecast: the rollout settings are unknown or cannot work.")
            return
        if timeout and result.duration and result.duration.total_seconds() > timeout:
            pace = f"{'an assumed ' * (self._time_per_node is None)}{describe_duration(each.total_seconds())}"
            self.roll_notes.append(
                f"At {pace} a node, this takes {describe_duration(result.duration.total_seconds())} and "
                f"outlasts the {describe_duration(timeout)} update timeout. Raise timeouts.update."
            )
        if self._time_per_node is None:
            result = result._replace(duration=None)
        self.rollouts.append(Roll(settings, result))

    def note_shrinking(self, before: int | None, after: int | None, where: str = "") -> None:
        """Say how many nodes go, if both sizes are known."""
        if before is not None and after is not None and after < before:
            self.notes.append(f"{where}{counted(before - after, 'node')} of {before:,} will be removed.")

    def note_evictions(self, before: Block, after: Block, where: str = "") -> None:
        """Say so if a new taint evicts running pods."""
        if added := _evicting_taints(after) - _evicting_taints(before):
            effect = min(added, key=str)[0]
            self.notes.append(f"{where}A new {effect} taint evicts the pods that do not tolerate it.")


def update_timeout(values: Block, default_minutes: int) -> float | None:
    """A resource's update timeout in seconds; None if it is not known."""
    written = text(block(values, "timeouts").get("update"), f"{default_minutes}m")
    return seconds(written) if written else None


def setting(value: object, absent: Any) -> Any:
    """A value for a strategy's constructor, which refuses one that is unknown."""
    return absent if value is None or value == "" else value


def differs(before: Any, after: Any) -> bool:
    """Whether a value changes, or may. Providers write null, "", 0 and an empty list for the same thing."""
    if type(before) is Hidden or type(after) is Hidden:
        return True
    if type(before) is dict and type(after) is dict:
        return any(differs(before.get(name), after.get(name)) for name in before.keys() | after.keys())
    if type(before) is list and type(after) is list:
        return len(before) != len(after) or any(map(differs, before, after))
    return bool(before != after and (before or after))


def changed(before: Block, after: Block, prefix: str = "", names: Names = None) -> list[Cause]:
    """The fields of a block that differ, out of `names` or out of all."""
    if type(before) is not dict or type(after) is not dict:
        if names is None:
            return [Cause(prefix.rstrip("."), _describe(before, after))]
    elif names is None:
        names = [name for name, value in after.items() if value != before.get(name)]
        if before.keys() != after.keys():
            names += [name for name in before if name not in after]
    return [
        Cause(prefix + name, _describe(old, new))
        for name in names
        if (old := before.get(name)) != (new := after.get(name)) and _differs_as(name, old, new)
    ]


def changed_in(path: str, before: Block, after: Block, prefix: str = "", names: Names = None) -> list[Cause]:
    """The same for the block at a dotted path."""
    old, new = (reduce(block, path.split("."), side) for side in (before, after))
    return changed(old, new, f"{prefix}{path}.", names)


def replacement_causes(change: ResourceChange, prefix: str = "") -> list[Cause]:
    """The fields that the provider names as forcing a replacement."""
    causes = {}
    for path in change.replace_paths:
        before: Any = change.before
        after: Any = change.after
        field = ""
        for step in path if type(path) is list else ():
            # Below a sensitive value even the keys are secret.
            if before is WAS_SENSITIVE or after is SENSITIVE:
                break
            if type(step) is not int:
                field += f".{step}"
            elif max((len(side) for side in (before, after) if type(side) is list), default=0) > 1:
                field += f"[{step}]"
            before, after = part(before, step), part(after, step)
        if field:
            causes[field] = Cause(prefix + field.removeprefix("."), _describe(before, after))
    # The engine lists them in no fixed order, and a new block comes with each of its fields.
    return [causes[field] for field in sorted(causes) if field.rpartition(".")[0] not in causes]


def _evicting_taints(nodes: Block) -> set[tuple[str | None, ...]]:
    taints = (
        tuple(text(one.get(name)) for name in ("effect", "key", "value")) for one in blocks(nodes, "taint")
    )
    return {taint for taint in taints if taint[0] in ("NO_EXECUTE", "NoExecute")}


def _differs_as(name: str, before: Any, after: Any) -> bool:
    # In a map of text, a key with an empty value is not the same as no key.
    if name.endswith(("labels", "tags", "metadata")) and type(before) is dict and type(after) is dict:
        return True
    return differs(before, after)


def _describe(before: object, after: object) -> str:
    if before is WAS_SENSITIVE or after is SENSITIVE:
        return SENSITIVE.label
    if not (_is_short(before) and _is_short(after)):
        return after.label if type(after) is Hidden else ""
    return f"{_spell(before)} → {_spell(after)}"


def _is_short(value: object) -> bool:
    if type(value) is list:
        return len(value) <= 4 and not any(type(item) in (list, dict) for item in value)
    return type(value) is not dict


def _spell(value: object) -> str:
    if type(value) is list:
        return f"[{', '.join(map(_spell, value))}]"
    if type(value) is Hidden:
        return value.label
    if type(value) is str:
        return f'"{value}"'
    return "null" if value is None else str(value).lower()
