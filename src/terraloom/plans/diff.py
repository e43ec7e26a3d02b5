"""What a plan (`show -json`) changes, attribute by attribute, with nothing sensitive left in it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from terraloom.plans.model import ResourceChange
from terraloom.plans.reading import Plan
from terraloom.plans.secrets import Secrets
from terraloom.plans.values import ABSENT, MASK, SENSITIVE, UNKNOWN, Steps, part


class AttributeChange(NamedTuple):
    """One value that differs."""

    name: str  # Such as `node_config[0].labels["a/b"]`.
    before: Any
    after: Any
    forces_replacement: bool = False


class Change(NamedTuple):
    """What happens to one resource or output. A value that cannot be shown is a `Hidden`."""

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
    """A value before or after, with the marks that mirror it."""

    value: Any = None
    sensitive: Any = False

    def child(self, step: str | int) -> _Side:
        return _Side(part(self.value, step), self.sensitive is True or part(self.sensitive, step))

    def steps(self) -> list[Any]:
        return list(range(len(self.value)) if isinstance(self.value, list) else self.value or ())


def resource_changes(plan: Plan, changes: Iterable[ResourceChange]) -> Iterator[Change]:
    for change in changes:
        action: str = change.action
        if action == "no-op":
            action = "import" if change.imported else "move" if change.moved_from else ""
        if action:
            yield Change(
                change.address + (f" (deposed {change.deposed})" if change.deposed else ""),
                action,
                _attributes(change, plan.secrets) if action in ("create", "update", "replace") else (),
                *(change.reason, change.moved_from, change.imported, change.creates_first),
                *plan.origin(change.address),
            )


def output_changes(plan: Plan) -> Iterator[Change]:
    for name, (action, *values, marks, _) in plan.outputs.items():
        if action != "no-op":
            sides = map(_Side, values, (True, True) if True in marks else marks)
            attribute = AttributeChange(name, *(_shown(side, plan.secrets) for side in sides))
            path, source = plan.origin(address := f"output.{name}")
            yield Change(address, action, (attribute,), construct_path=path, source=source)


def _attributes(change: ResourceChange, secrets: Secrets) -> tuple[AttributeChange, ...]:
    was, now = change.sensitive or (False, False)
    forcing = [tuple(path) for path in change.replace_paths]
    before = _Side(ABSENT if change.action == "create" else change.before, was)
    return tuple(
        AttributeChange(
            secrets.hide(_name(steps)),
            _shown(old, secrets),
            _shown(new, secrets),
            any(steps[: len(path)] == path[: len(steps)] for path in forcing),
        )
        for steps, old, new in _differences((), before, _Side(change.after, now))
        # Providers write an absent block as an empty list, which is only noise in something new.
        if change.action != "create" or new.value not in ([], {})
    )


def _differences(steps: Steps, old: _Side, new: _Side) -> list[tuple[Steps, _Side, _Side]]:
    if _same(old.value, new.value):
        return []
    if old.sensitive is True or new.sensitive is True:
        # What is secret on one side is usually the same kind of secret on the other.
        return [(steps, old._replace(sensitive=True), new._replace(sensitive=True))]
    values = [side.value for side in (old, new) if side.value is not None]
    parts: Iterable[tuple[str | int, _Side, _Side]] = ()
    if all(isinstance(value, dict) for value in values):
        parts = ((key, old.child(key), new.child(key)) for key in sorted({*old.steps(), *new.steps()}))
    elif all(map(_is_block_list, values)):
        parts = _paired(old, new)
    inside = [found for step, was, now in parts for found in _differences((*steps, step), was, now)]
    return inside if inside or not steps else [(steps, old, new)]


def _paired(old: _Side, new: _Side) -> Iterator[tuple[int, _Side, _Side]]:
    """Items by position. If the length changed, those that only shifted are left out."""
    spans = [(old.steps(), new.steps())]
    if old.value and new.value and len(old.value) != len(new.value):
        from difflib import SequenceMatcher

        was, now = (list(map(repr, side.value)) for side in (old, new))
        edits = SequenceMatcher(None, was, now).get_opcodes()
        spans = [([*range(a, b)], [*range(c, d)]) for kind, a, b, c, d in edits if kind != "equal"]
    for before, after in (pair for span in spans for pair in zip_longest(*span)):
        old_item = _Side() if before is None else old.child(before)
        yield (before, old_item, _Side()) if after is None else (after, old_item, new.child(after))


def _shown(side: _Side, secrets: Secrets) -> Any:
    if side.value is None or side.value is UNKNOWN:
        return side.value
    if side.sensitive is True:
        return SENSITIVE
    if isinstance(side.value, dict):
        return {secrets.hide(key): _shown(side.child(key), secrets) for key in side.steps()}
    if isinstance(side.value, list):
        return [_shown(side.child(index), secrets) for index in side.steps()]
    text = secrets.hide(str(side.value))
    return SENSITIVE if text == MASK else side.value if text == str(side.value) else text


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
    return isinstance(value, list) and all(isinstance(item, dict) or item is UNKNOWN for item in value)
