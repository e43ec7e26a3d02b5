"""The one place where a caller's Python value becomes our own `Data`."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from enum import Enum
from itertools import islice
from typing import Any, TypeGuard

from terraloom.errors import FieldError, LimitError, TerraloomError, TextError
from terraloom.expr import markers, refs
from terraloom.expr.nodes import OMITTED, Blocks, Data, Deferred, Stringified, TemplateText

MOST_VALUES = 1_000_000
DEEPEST_DATA = 2_000


def snapshot(value: object) -> Data:
    """A checked, deep copy of a value that has no schema."""
    copy = _shallow(value)
    if type(copy) is not list and type(copy) is not dict:
        return copy
    # A loop, not recursion: this runs under the caller's recursion limit.
    pending: list[tuple[Any, int, Any]] = [(copy, 1, None)]
    count = 0
    while pending:
        container, depth, trail = pending.pop()
        count += len(container)
        if depth > DEEPEST_DATA:
            raise LimitError(f"the value is nested over {DEEPEST_DATA:,} deep, or contains itself.")
        if count > MOST_VALUES:
            raise LimitError(
                f"the value has over {MOST_VALUES:,} items, counting each reuse.",
                "Put shared parts in a TerraformLocal, or read large data with Fn.file.",
            )
        for key, item in container.items() if type(container) is dict else enumerate(container):
            try:
                container[key] = item = _shallow(item)
            except TerraloomError as error:
                trail = (key, trail)
                while trail:
                    key, trail = trail
                    error.inside(key)
                raise
            if type(item) is list or type(item) is dict:
                pending.append((item, depth + 1, (key, trail)))
    return copy


def _shallow(value: Any) -> Data:
    kind = type(value)
    if kind is list:
        return value[:]
    if kind is dict:
        return string_keyed(value)
    if kind is bool or kind is refs.StringRef:
        return value
    if kind is int:
        return number(value)
    if kind is str:
        if len(value) == markers.MARKER_LENGTH and (node := markers.PRINTED.get(value)):
            return refs.StringRef(Stringified(node))
        return value
    if (plain := simplify(value)) is not value:
        return _shallow(plain)
    if value is None or isinstance(value, refs.Ref | bool | TemplateText | Blocks):
        return value
    if isinstance(value, int | float):
        return number(value)
    if isinstance(value, Mapping):
        return string_keyed(value)
    if (items := as_items(value)) is not None:
        return items
    hint = "Decode it, or encode it in base64." if isinstance(value, bytes | bytearray) else ""
    raise FieldError(
        f"{describe(value)} cannot be written as Terraform.",
        hint or "Use a string, number, bool, None, list, dict or reference.",
    )


def simplify(value: Any) -> Any:
    """The plain value or reference that an enum, path, element, struct or resolvable stands for."""
    if isinstance(value, refs.Ref) or type(value) in _PLAIN:
        return value
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value) + ""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(type(value), "__as_value__"):
        return value.__as_value__()
    if hasattr(type(value), "resolve"):
        return refs.AnyRef(Deferred(lambda context: context.once(value, lambda: value.resolve(context))))
    return value


_ONLY_STRINGS = frozenset([str])
_PLAIN = frozenset([str, int, float, bool, list, dict, tuple, type(None), TemplateText])


def produced(value: object) -> Data:
    """What a user's producer returned. None leaves the argument out, as it does in a constructor."""
    return OMITTED if value is None else snapshot(value)


def number(value: float) -> Data:
    """An int if the number is whole, or the reference that it marks. Raises if Terraform cannot hold it."""
    if not -markers.LARGEST_NUMBER < value < markers.LARGEST_NUMBER:
        if isinstance(value, float):
            if node := markers.node_of(float.__repr__(value)):
                return refs.NumberRef(node)
            if value - value != 0:
                raise FieldError(f"{value} is not a number that Terraform has.", "Use a finite number.")
        raise TextError(
            "the number is too large, as a number reference is after Python has computed with it.",
            "Use +, -, * and / on the reference itself, or the functions of Fn.",
        )
    return int(value) if (value % 1 == 0 and abs(value) < 1e21) or isinstance(value, int) else float(value)


def is_mapping(value: object) -> TypeGuard[Mapping[Any, Any]]:
    """Whether Python can read its items. A map reference also passes `isinstance(value, dict)`."""
    return isinstance(value, Mapping) and not isinstance(value, refs.Ref)


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    """Whether Python can read its items. A list reference also passes `isinstance(value, list)`."""
    return isinstance(value, list | tuple) and not isinstance(value, refs.Ref)


def as_items(value: object) -> list[Any] | None:
    """A new list of a collection's items; None for anything else. A set is sorted, so that runs agree."""
    if isinstance(value, str | bytes | bytearray | Mapping) or not isinstance(value, Collection | Iterator):
        return None
    if isinstance(value, Set) and not hasattr(value, "mapping"):
        return sorted(value, key=_set_order)
    items = list(islice(value, MOST_VALUES + 1))
    if len(items) > MOST_VALUES:
        raise LimitError(f"the list has over {MOST_VALUES:,} items.")
    return items


def _set_order(item: object) -> tuple[int, float, str]:
    if type(item) is int or type(item) is float:
        return 0, item, ""
    # The nonce differs between runs but is the same in every marker, so it never decides an order.
    return 1, 0, str(simplify(item))


def string_keyed(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    """A shallow copy whose keys are text. Raises `FieldError` for a key that has no text, or shares it."""
    if type(mapping) is dict and _ONLY_STRINGS.issuperset(map(type, mapping)):
        return mapping.copy()
    copy = {key if type(key) is str else _key(key): item for key, item in mapping.items()}
    if len(copy) != len(mapping):
        raise FieldError("two keys are the same once they are text.", "Use strings as keys.")
    return copy


def _key(key: object) -> str:
    plain = simplify(key)
    if isinstance(plain, TemplateText):
        return plain
    if isinstance(plain, str | refs.Ref) or type(plain) is int:
        return str(plain)
    raise FieldError(f"{describe(key)} cannot be a key.", "Use strings as keys.")


def describe(value: object) -> str:
    """A value's kind, for a message. Never its content, which may be a secret."""
    if isinstance(value, refs.Ref):
        return f"a {value.__kind__} reference"
    names = {str: "a string", bool: "a bool", int: "a number", float: "a number", type(None): "None"}
    return names.get(type(value), f"a value of type {type(value).__name__}")


def as_templates(data: Data) -> Data:
    """The same data with every string read as template syntax."""
    if type(data) is str:
        return TemplateText(data) if "{" in data else data
    if type(data) is list:
        return [as_templates(item) for item in data]
    if type(data) is dict:
        return {as_templates(key): as_templates(item) for key, item in data.items()}
    return data
