"""What a plan (`show -json`) changes, attribute by attribute, with nothing sensitive left in it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import zip_longest
from typing import Any, NamedTuple

from terraloom.plans.secrets import MASK, Secrets

PlanJson = dict[str, Any]
Steps = tuple[str | int, ...]

_ACTIONS = {
    ("delete", "create"): "replace",
    ("create", "delete"): "replace",
    ("create", "forget"): "replace",
    ("forget", "create"): "replace",
}
_REASONS = {
    "replace_because_tainted": "it is tainted",
    "replace_by_request": "asked for with --replace",
    "replace_by_triggers": "replace_triggered_by",
    "delete_because_count_index": "its index is past count",
    "delete_because_each_key": "its key left for_each",
    "delete_because_wrong_repetition": "it gained or lost count or for_each",
    "delete_because_enabled_false": "its lifecycle has enabled = false",
    "delete_because_no_move_target": "it is moved to an address that the app does not have",
    "delete_because_no_resource_config": "it left the app",
    "delete_because_no_module": "its module left the app",
}


class Hidden(Enum):
    """Stands for a value that cannot be shown."""

    SENSITIVE = MASK
    UNKNOWN = "(known after apply)"


class AttributeChange(NamedTuple):
    name: str  # Such as `node_config[0].labels["a/b"]`.
    before: Any
    after: Any
    forces_replacement: bool = False


class Change(NamedTuple):
    address: str
    action: str  # create, update, replace, delete, forget, read, move or import
    attributes: tuple[AttributeChange, ...] = ()
    reason: str = ""
    moved_from: str | None = None
    imported: bool = False
    creates_first: bool = False
    construct_path: str = ""
    source: str = ""


class _Side(NamedTuple):
    """A value before or after, with the two trees of marks that mirror it."""

    value: Any = None
    sensitive: Any = False
    unknown: Any = False

    def child(self, step: str | int) -> _Side:
        return _Side(part(self.value, step), _mark(self.sensitive, step), _mark(self.unknown, step))

    def steps(self) -> list[Any]:
        if isinstance(self.value, list):
            return list(range(len(self.value)))
        unknown = self.unknown if isinstance(self.unknown, dict) else {}
        return list({**(self.value or {}), **unknown})


def part(value: Any, step: str | int) -> Any:
    """One item of a dict or list, or None if there is no such thing."""
    if isinstance(value, dict):
        return value.get(step)
    return value[step] if isinstance(value, list) and isinstance(step, int) and step < len(value) else None


def learn_secrets(plan: PlanJson, secrets: Secrets) -> None:
    for entry in (*plan.get("resource_changes", ()), *plan.get("resource_drift", ())):
        for side in ("before", "after"):
            secrets.add_marked(entry["change"].get(side), entry["change"].get(f"{side}_sensitive"))
    declared = plan.get("configuration", {}).get("root_module", {}).get("variables", {})
    for name, variable in plan.get("variables", {}).items():
        if declared.get(name, {}).get("sensitive"):
            secrets.add(variable.get("value"))


def resource_changes(plan: PlanJson, secrets: Secrets, table: str = "resource_changes") -> Iterator[Change]:
    for entry in plan.get(table, ()):
        change = entry["change"]
        moved_from, imported = entry.get("previous_address"), "importing" in change
        action = _ACTIONS.get(tuple(change["actions"]), change["actions"][0])
        if action == "no-op":
            action = "import" if imported else "move" if moved_from else ""
        if action and entry.get("mode") != "ephemeral":
            yield Change(
                entry["address"] + (f" (deposed {entry['deposed']})" if "deposed" in entry else ""),
                action,
                _attributes(entry, action, secrets),
                _REASONS.get(entry.get("action_reason", ""), ""),
                moved_from,
                imported,
                change["actions"] == ["create", "delete"],
            )


def output_changes(plan: PlanJson, secrets: Secrets) -> Iterator[Change]:
    for name, change in plan.get("output_changes", {}).items():
        if (action := change["actions"][0]) != "no-op":
            before, after = _sides(change)
            hide = True in (before.sensitive, after.sensitive)
            values = (
                _shown(side._replace(sensitive=hide or side.sensitive), secrets) for side in (before, after)
            )
            yield Change(f"output.{name}", action, (AttributeChange(name, *values),))


def invocations(plan: PlanJson) -> Iterator[str]:
    """A sentence for each of Terraform's actions, which are side effects that change no resource."""
    for entry in plan.get("action_invocations", ()):
        trigger = entry.get("lifecycle_action_trigger", {})
        event = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", trigger.get("action_trigger_event", "")).lower()
        when = f" {event} of {trigger['triggering_resource_address']}" if event else ""
        yield f"{entry['address']} will run{when}."


def _sides(change: dict[str, Any]) -> tuple[_Side, _Side]:
    return (
        _Side(change.get("before"), change.get("before_sensitive")),
        _Side(change.get("after"), change.get("after_sensitive"), change.get("after_unknown")),
    )


def _attributes(entry: dict[str, Any], action: str, secrets: Secrets) -> tuple[AttributeChange, ...]:
    if action not in ("create", "update", "replace"):
        return ()
    before, after = _sides(entry["change"])
    if entry["type"] == "terraform_data":
        # Its output repeats its input without the marks.
        for side in (before, after):
            if isinstance(side.sensitive, dict) and _any_mark(side.sensitive.get("input")):
                side.sensitive["output"] = True
    forcing = [tuple(path) for path in entry["change"].get("replace_paths", ())]
    return tuple(
        AttributeChange(
            secrets.hide(_name(steps)),
            _shown(old, secrets),
            _shown(new, secrets),
            any(steps[: len(path)] == path[: len(steps)] for path in forcing),
        )
        for steps, old, new in _differences((), before, after)
        # Providers write an absent block as an empty list, which is only noise in something new.
        if action != "create" or new.value not in ([], {}) or _any_mark(new.unknown)
    )


def _differences(steps: Steps, old: _Side, new: _Side) -> list[tuple[Steps, _Side, _Side]]:
    if not _any_mark(new.unknown) and _same(old.value, new.value):
        return []
    if old.sensitive is True or new.sensitive is True:
        # What is secret on one side is usually the same kind of secret on the other.
        return [(steps, old._replace(sensitive=True), new._replace(sensitive=True))]
    values = [side.value for side in (old, new) if side.value is not None]
    parts: Iterable[tuple[str | int, _Side, _Side]] = ()
    if new.unknown is not True and all(isinstance(value, dict) for value in values):
        parts = ((key, old.child(key), new.child(key)) for key in sorted({*old.steps(), *new.steps()}))
    elif new.unknown is not True and all(map(_is_block_list, values)):
        parts = _paired(old, new)
    inside = [found for step, was, now in parts for found in _differences((*steps, step), was, now)]
    return inside if inside or not steps else [(steps, old, new)]


def _paired(old: _Side, new: _Side) -> Iterator[tuple[int, _Side, _Side]]:
    """Items by position. If the length changed, those that only shifted are left out."""
    spans = [(old.steps(), new.steps())]
    if old.value and new.value and len(old.value) != len(new.value):
        from difflib import SequenceMatcher

        was, now = (
            [repr((side.value[n], _any_mark(part(side.unknown, n)))) for n in side.steps()]
            for side in (old, new)
        )
        edits = SequenceMatcher(None, was, now).get_opcodes()
        spans = [([*range(a, b)], [*range(c, d)]) for kind, a, b, c, d in edits if kind != "equal"]
    for before, after in (pair for span in spans for pair in zip_longest(*span)):
        old_item = _Side() if before is None else old.child(before)
        yield (before, old_item, _Side()) if after is None else (after, old_item, new.child(after))


def _shown(side: _Side, secrets: Secrets) -> Any:
    if side.unknown is True:
        return Hidden.UNKNOWN
    if side.value is None:
        return None
    if side.sensitive is True:
        return Hidden.SENSITIVE
    if isinstance(side.value, dict):
        return {secrets.hide(key): _shown(side.child(key), secrets) for key in side.steps()}
    if isinstance(side.value, list):
        return [_shown(side.child(index), secrets) for index in side.steps()]
    text = secrets.hide(str(side.value))
    return Hidden.SENSITIVE if text == MASK else side.value if text == str(side.value) else text


def _name(steps: Steps) -> str:
    return "".join(
        f".{step}"
        if re.fullmatch(r"[^\W\d][\w-]*", str(step))
        else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in steps
    ).removeprefix(".")


def _same(first: Any, second: Any) -> bool:
    # Python holds True equal to 1, at any depth.
    return bool(first == second) and json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def _is_block_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _mark(marks: Any, step: str | int) -> Any:
    return marks is True or part(marks, step)


def _any_mark(marks: Any) -> bool:
    if isinstance(marks, dict | list):
        return any(map(_any_mark, marks.values() if isinstance(marks, dict) else marks))
    return marks is True
