"""The checks on Python's syntax. Each gives back what it was given, and is quick where that is plain."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Set
from typing import Any, TypeAlias

from terraloom.checks import deciding
from terraloom.checks.deciding import ATOMS, are_plain, holds, is_collection, is_marked, is_text
from terraloom.checks.refusing import refuse
from terraloom.expr import markers, unknowns
from terraloom.expr.refs import Ref

Pair: TypeAlias = tuple[Any, Any]

_CONVERSION = r"%(?:\(([^)]*)\))?([-#0 +*.\d]*)[hlL]?(.)"


def equated(left: Any, right: Any) -> Pair:
    """`left == right`. A reference that stands alone has a hook for it."""
    if type(left) in ATOMS or are_plain(left, right) or isinstance(left, Ref) or isinstance(right, Ref):
        return left, right
    if type(left) is list and type(right) is list and len(left) != len(right):
        return left, right
    if holds(left, right) and deciding.equal(left, right) is None:
        refuse("compare it")
    return left, right


def ordered(left: Any, right: Any) -> Pair:
    """`left < right`, and the other three."""
    if type(left) in ATOMS or isinstance(left, Ref) or isinstance(right, Ref):
        return left, right
    if holds(left, right) and not deciding.is_ordered(left, right):
        refuse("order it")
    return left, right


def chained(value: Any) -> Any:
    """An operand of `a < b < c`."""
    if is_text(value):
        refuse("compare it")
    return value


def searched(wanted: Any, items: Any) -> Pair:
    """`wanted in items`, as the arguments of `operator.contains`."""
    if (type(items) is tuple and len(items) < 20 and are_plain(wanted, *items)) or isinstance(items, Ref):
        return items, wanted
    if not deciding.is_search_decided(wanted, items):
        refuse("look it up" if isinstance(items, Mapping | Set) else "search for it or in it")
    if not hasattr(items, "__contains__") and isinstance(items, Iterator):
        items = map(lambda item: searched(wanted, [item])[0][0], items)  # noqa: C417
    return items, wanted


def indexed(value: Any, key: Any) -> Pair:
    """`value[key]`."""
    kind = type(value)
    if kind is list or kind is tuple or (kind is dict and are_plain(key)):
        return value, key
    if kind is not dict and is_text(value):
        if not deciding.is_cut_decided(value, key):
            refuse("cut it")
    elif (is_marked(key) or type(key) is tuple) and not isinstance(value, Ref) and isinstance(value, Mapping):
        looked_up(key, value, only_plain=True)
    return value, key


def looked_up(key: object, keys: object, only_plain: bool = False) -> None:
    """A look-up in a dict or set. `only_plain` is for one that adds the key if it is missing."""
    if not deciding.is_look_up_decided(key, keys, only_plain):
        refuse("look it up")


def interpolated(text: Any, values: Any) -> Pair:
    """`text % values`."""
    if type(text) is str and holds(values):
        rest = iter(values if type(values) is tuple else [values])
        for name, width, conversion in re.findall(_CONVERSION, text):
            for _ in range(width.count("*")):
                next(rest, None)
            is_named = name and type(values) is dict
            value = values.get(name) if is_named else None if conversion == "%" else next(rest, None)
            if (width or conversion not in "sra") and holds(value):
                refuse("pad or cut it")
    return text, values


def divided(left: Any, right: Any) -> Pair:
    """`left / right`."""
    if (isinstance(left, os.PathLike) and is_marked(right)) or (
        isinstance(right, os.PathLike) and is_marked(left)
    ):
        refuse("make a path of it")
    return left, right


def combined(left: Any, right: Any) -> Pair:
    """`left - right`, `left & right` and `left ^ right`."""
    if is_collection(left) and is_collection(right) and not deciding.are_sets_decided(left, right):
        refuse("tell which items are the same")
    return left, right


def padded(value: Any) -> Any:
    """`f"{value:spec}"`."""
    if is_text(value):
        refuse("pad or cut it")
    return value


def tested(value: Any) -> Any:
    """`if value`, and every other question of truth."""
    is_bare = (
        type(value) is str and value[:1] == "$" and is_marked(value) and not any(markers.parts(value)[::2])
    )
    if is_bare and all(map(unknowns.may_be_empty, deciding.nodes_in(value))):
        refuse(unknowns.TRUTH[0])
    return value


def iterated(value: Any) -> Any:
    """`for item in value`, and unpacking."""
    if type(value) is not list and is_text(value):
        refuse("loop over its characters")
    return value


def extended(left: Any, right: Any) -> Pair:
    """`left += right`."""
    return left, iterated(right) if type(left) is list else right


def matched(subject: Any, compared: tuple[tuple[Any, object], ...]) -> Any:
    """The subject of `match`, and each value of its patterns with the steps to it."""
    for path, value in compared:
        part = subject
        for kind, step in path:
            if kind == "item":
                has_it = type(part) is dict and step in part
                is_inside = (
                    type(part) in (list, tuple) and type(step) is int and -len(part) <= step < len(part)
                )
                part = part[step] if has_it or is_inside else None
            elif not isinstance(part, str):  # `case str("a")` is about the string itself.
                names = [step] if type(step) is str else getattr(part, "__match_args__", ())[step:]
                part = getattr(part, "__dict__", {}).get(names[0]) if names else None
        if is_text(part) and (value is ... or deciding.equal(part, value) is None):
            refuse("match it")
    return subject
