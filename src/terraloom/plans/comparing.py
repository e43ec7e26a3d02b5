"""The differences between two values, down to keys, items and lines, with nothing sensitive left in them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from terraloom.plans.documents import parsed
from terraloom.plans.matching import NAMING, common_run, is_blank, match_items
from terraloom.plans.secrets import Secrets
from terraloom.plans.values import MASK, SENSITIVE, UNKNOWN, Hidden, Steps, holds, part

Kind = Literal["change", "add", "remove", "move"]

_MISSING: Any = object()
# A block that is alone in its list is described only if it is as small as a firewall rule.
_MOST_FIELDS = 8
# What lies deeper is one value, and then one text, so that no walk runs out of stack.
_DEEPEST = 50


class Member(NamedTuple):
    """An edited block of a list, with the plain fields that stay and so tell which one it is."""

    name: str
    fields: dict[str, Any]


class AttributeChange(NamedTuple):
    """One difference. A value that cannot be shown is a `Hidden`.

    Attributes:
        name: The path as text, such as `node_config[0].labels["a/b"]`.
        before: The old value, or None.
        after: The new value, or None.
        forces_replacement: Whether this is why the resource is replaced.
        path: Keys and indexes. An index counts in the new list, but that of a removed item in the old.
        kind: What happens at the path. Only an item of a list can "move".
        old_index: Where an item that moves was.
        parts: The differences inside a list, a text or an output, whose `before` and `after` are whole.
        form: What the parts' paths lead into: the "json" that a text spells, or its "lines".
        sensitivity: "gained" or "lost"; "inside" for a text in which a hidden part may change too.
        value_stays: Whether nothing but the sensitivity changes.
        within: The edited blocks around it, outermost first.
        computed: Whether it is unknown and left to the provider.
        refers_to: What the configuration makes an unknown value from.
    """

    name: str
    before: Any
    after: Any
    forces_replacement: bool = False
    path: Steps = ()
    kind: Kind = "change"
    old_index: int | None = None
    parts: tuple[AttributeChange, ...] = ()
    form: Literal["", "json", "lines"] = ""
    sensitivity: Literal["", "gained", "lost", "inside"] = ""
    value_stays: bool = False
    within: tuple[Member, ...] = ()
    computed: bool = False
    refers_to: tuple[str, ...] = ()


class Side(NamedTuple):
    """A value before or after, with the marks of sensitivity that mirror it."""

    value: Any = _MISSING
    marks: Any = None

    def child(self, step: str | int) -> Side:
        value = self.value[step] if type(step) is int else (self.value or {}).get(step, _MISSING)
        return Side(value, self.marks and (self.marks is True or part(self.marks, step)))


class _Place(NamedTuple):
    name: str = ""
    path: Steps = ()
    within: tuple[Member, ...] = ()
    is_part: bool = False

    def change(self, kind: Kind, before: Any, after: Any) -> AttributeChange:
        return AttributeChange(self.name, before, after, False, self.path, kind, within=self.within)


class Comparer:
    """Compares real values, and gives out only what may be shown."""

    def __init__(self, secrets: Secrets) -> None:
        self._hide = cache(secrets.hide)

    def attributes(self, old: Side, new: Side) -> list[AttributeChange]:
        """How a resource changes."""
        found = self._in_keys(old, new, _Place())
        # A newer provider's attribute is missing from older state.
        return [each for each in found if each.path[1:] or (each.before, each.after) != (None, None)]

    def whole(self, name: str, old: Side, new: Side) -> AttributeChange:
        """How an output changes, as one difference."""
        place = _Place(name, is_part=True)
        found = [] if old.value is _MISSING else self._between(old, new, place)
        return found[0] if found and not found[0].path else self._around(found, old, new, place)

    def leaves(self, side: Side) -> Iterator[tuple[str, Steps, Any]]:
        """The name, path and value of all that is set in a resource, down through its maps and blocks."""
        return self._leaves(side.value, side.marks, "", ())

    def _leaves(self, value: Any, marks: Any, name: str, path: Steps) -> Iterator[tuple[str, Steps, Any]]:
        is_empty = True
        for step in sorted(value) if type(value) is dict else range(len(value)):
            item = value[step]
            if item is None or item in ([], {}) and type(step) is str:  # noqa: RUF021
                continue
            is_empty, mark = False, marks and (marks is True or part(marks, step))
            step = self._hide(step) if type(step) is str else step
            inner = name + _spelling(step) if name else _spelling(step).removeprefix(".")
            if mark is not True and len(path) < _DEEPEST and (type(item) is dict or _is_block_list(item)):
                yield from self._leaves(item, mark, inner, (*path, step))
            else:
                yield inner, (*path, step), self.shown(item, mark)
        if is_empty and path:  # An empty block can say much, such as `allow {}`.
            yield name, path, {}

    def shown(self, value: Any, marks: Any = None, more: Any = None, depth: int = 0) -> Any:
        """A value without what either set of marks calls sensitive, and without any known secret."""
        if value is None or value is _MISSING:
            return None
        if marks is True or more is True:
            return UNKNOWN if value is UNKNOWN else SENSITIVE
        if depth > _DEEPEST and type(value) in (dict, list):
            text = json.dumps(value, ensure_ascii=False, default=lambda hidden: hidden.label)
            return SENSITIVE if holds([marks, more], True) else self._hide(text)
        depth += 1
        if type(value) is dict:
            return {
                self._hide(key): self.shown(item, marks and part(marks, key), more and part(more, key), depth)
                for key, item in value.items()
            }
        if type(value) is list:
            return [
                self.shown(item, marks and part(marks, index), more and part(more, index), depth)
                for index, item in enumerate(value)
            ]
        if type(value) in (bool, Hidden):
            return value
        text = self._hide(str(value))
        # Escapes can disguise a secret in JSON.
        if "\\" in text and (document := parsed(text)) and (safe := self.shown(document)) != document:
            text = json.dumps(safe, ensure_ascii=False, default=lambda _: MASK)
        return SENSITIVE if text == MASK else value if text == str(value) else text

    def _below(self, place: _Place, step: str | int) -> _Place:
        step = self._hide(step) if type(step) is str else step
        name = place.name + _spelling(step) if place.name else _spelling(step).removeprefix(".")
        return _Place(name, (*place.path, step), place.within, place.is_part)

    def _between(self, old: Side, new: Side, place: _Place) -> list[AttributeChange]:
        was, now = old.value, new.value
        is_same = _same(was, now)
        if is_same and (old.marks == new.marks or is_blank(was)):
            return []
        if old.marks is True or new.marks is True:
            change = self._swap(old, new, place)
            if old.marks is new.marks or change.kind != "change" or now is None or now is UNKNOWN:
                return [change]
            return [
                change._replace(sensitivity="lost" if old.marks is True else "gained", value_stays=is_same)
            ]
        if len(place.path) > _DEEPEST:
            return [self._swap(old, new, place)]
        if type(now) is dict and (type(was) is dict or (now and (was is None or was is _MISSING))):
            return self._in_keys(old if type(was) is dict else Side({}), new, place)
        if type(was) is type(now) is list:
            if place.is_part or _is_block_list(was + now):
                return self._in_items(old, new, place)
            parts = self._in_items(old, new, place._replace(is_part=True))
            return [self._around(parts, old, new, place)] if parts else []
        if is_same:
            return []
        change = self._swap(old, new, place)
        return [self._in_text(change, was, now, place) if type(was) is type(now) is str else change]

    def _swap(self, old: Side, new: Side, place: _Place) -> AttributeChange:
        is_new = new.value is not _MISSING and (old.value is _MISSING or old.value is None)
        kind: Kind = "add" if is_new else "remove" if new.value is _MISSING else "change"
        # What is secret on one side is usually the same kind of secret on the other.
        return place.change(kind, *(self.shown(side.value, old.marks, new.marks) for side in (old, new)))

    def _around(self, parts: list[AttributeChange], old: Side, new: Side, place: _Place) -> AttributeChange:
        change = self._swap(old, new, place)._replace(parts=tuple(parts))
        # The marks go by position, and the item that is secret on one side only may have shifted.
        if any(each.sensitivity in ("gained", "lost") for each in parts):
            return change._replace(before=SENSITIVE, after=SENSITIVE)
        return change

    def _in_keys(self, old: Side, new: Side, place: _Place) -> list[AttributeChange]:
        was, now, is_marked = old.value, new.value, old.marks or new.marks
        return [
            found
            for key in sorted(was.keys() | now.keys())
            if is_marked or not _same(was.get(key, _MISSING), now.get(key, _MISSING))
            for found in self._between(old.child(key), new.child(key), self._below(place, key))
        ]

    def _in_items(self, old: Side, new: Side, place: _Place) -> list[AttributeChange]:
        staying, moving = match_items(old.value, new.value)
        sources, moved = {j: i for i, j in staying + moving}, {j for _, j in moving}
        found = [
            self._swap(old.child(i), Side(), self._below(place, i))
            for i in sorted(set(range(len(old.value))) - set(sources.values()))
        ]
        is_marked, is_alone = old.marks or new.marks, len(old.value) == len(new.value) == 1
        for j, item in enumerate(new.value):
            i = sources.get(j)
            if i is None:
                found.append(self._swap(Side(), new.child(j), self._below(place, j)))
            elif is_marked or j in moved or not _same(old.value[i], item):
                was, now, inner = old.child(i), new.child(j), self._below(place, j)
                if j in moved:
                    value = self.shown(was.value, was.marks, now.marks)
                    found.append(inner.change("move", value, value)._replace(old_index=i))
                found += self._in_member(was, now, inner, is_alone and not place.is_part)
        return found

    def _in_member(self, old: Side, new: Side, place: _Place, is_alone: bool) -> list[AttributeChange]:
        if type(new.value) is not dict or old.marks is True or new.marks is True:
            return self._between(old, new, place)
        fields = {
            key: value
            for key, value in sorted(new.value.items(), key=lambda field: not NAMING.fullmatch(field[0]))
            if _is_plain(value) and value == old.value.get(key)
        }
        is_rule = len(fields) <= _MOST_FIELDS and not any(map(_is_block_list, new.value.values()))
        if fields and (is_rule or not is_alone):
            member = Member(place.name, self.shown(fields, old.marks, new.marks))
            place = place._replace(within=(*place.within, member))
        return self._between(old, new, place)

    def _in_text(self, change: AttributeChange, was: str, now: str, place: _Place) -> AttributeChange:
        """Only the masked texts are taken apart: a piece of a secret could no longer be told for one."""
        before, after, place = change.before, change.after, place._replace(is_part=True)
        if not type(before) is type(after) is str:
            return change
        if before != was and after != now:
            change = change._replace(sensitivity="inside")
        if (old := parsed(before)) is not None and type(new := parsed(after)) is type(old):
            return change._replace(parts=tuple(self._between(Side(old), Side(new), place)), form="json")
        if "\n" not in before.strip() and "\n" not in after.strip():
            return change
        old, new = before.split("\n"), after.split("\n")
        parts: list[AttributeChange] = []
        i = j = 0
        for end in (*common_run(old, new), (len(old), len(new))):
            if (i, j) != end:
                parts += (self._below(place, n).change("remove", old[n], None) for n in range(i, end[0]))
                parts += (self._below(place, n).change("add", None, new[n]) for n in range(j, end[1]))
            i, j = end[0] + 1, end[1] + 1
        return change._replace(parts=tuple(parts), form="lines")


@lru_cache(maxsize=4096)
def _spelling(step: str | int) -> str:
    is_word = re.fullmatch(r"[^\W\d][\w-]*", str(step))
    return f".{step}" if is_word else f"[{json.dumps(step, ensure_ascii=False)}]"


def _same(first: Any, second: Any) -> bool:
    """Python holds True equal to 1, at any depth. Keys in another order only cost a look inside."""
    if first != second:
        return False
    if type(first) in (dict, list):
        return repr(first) == repr(second)
    return (type(first) is bool) == (type(second) is bool)


def _is_block_list(value: Any) -> bool:
    if type(value) is not list or not any(type(item) is dict for item in value):
        return False
    return all(type(item) is dict or item is UNKNOWN for item in value)


def _is_plain(value: Any) -> bool:
    """Whether a field helps to tell its block from others."""
    return (
        not is_blank(value) and value is not False and not _is_block_list(value) and not holds(value, UNKNOWN)
    )
