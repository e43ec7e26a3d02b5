"""How `Fn` spells each of the engines' functions, read from its own signatures."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from terraloom.expr.fn import Fn

_RENAMED = {"length": "length_of", "try": "try_"}
# Members of `Fn` that are not plain calls of the function of their name.
_NOT_FUNCTIONS = {"conditional", "convert", "length_of", "lookup_nested", "raw_string", "try_"}
_KINDS = {"Text": "string", "Number": "number", "float": "number", "BoolRef": "bool"}
_COLLECTIONS = {"ListRef": "list", "Sequence": "list", "MapRef": "map"}


class Signature(NamedTuple):
    """With `variadic`, the last parameter takes the list of the remaining arguments."""

    name: str
    parameters: list[Any]
    required: int
    variadic: bool
    result: Any


@cache
def signature(function: str) -> Signature | None:
    name = _RENAMED.get(function, function)
    if function in _NOT_FUNCTIONS or function.startswith("_") or not hasattr(Fn, name):
        return None
    method = getattr(Fn, name)
    *hints, result = method.__annotations__.values()
    variadic = bool(hints) and hints[-1].startswith("Sequence")
    required = len(hints) - len(method.__defaults__ or ()) - variadic
    return Signature(f"Fn.{name}", [_kind(hint) for hint in hints], required, variadic, _kind(result))


def _kind(hint: str) -> Any:
    outer, _, inner = hint.partition(" | ")[0].partition("[")
    if outer in _COLLECTIONS:
        return _COLLECTIONS[outer], _kind(inner[:-1])
    return _KINDS.get(outer, "any")
