"""A Python expression, with what is known of its value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# How tightly Python binds, tightest first.
ATOM, UNARY, PRODUCT, SUM, AND, OR, COMPARISON = range(7)
UNKNOWN: Any = object()
_SCALARS = {str: "string", int: "number", float: "number", bool: "bool", type(None): "null"}


@dataclass(frozen=True)
class Code:
    """`kind` is a field type of `terraloom.shapes`, "null", or "data" for a list or dict."""

    text: str
    kind: Any = "any"
    is_reference: bool = True
    rank: int = ATOM
    depth: float = 0
    # Whether type checkers see `Any`, whatever the kind is at run time.
    unchecked: bool = False
    # What it is as plain data, if nothing is left for the engine to work out.
    value: Any = UNKNOWN
    # For a list or dict that is written out: the kind that all its items have.
    item: Any = "any"
    # For `each`, `count` or a dynamic block's iterator: what its attributes stand for.
    members: Mapping[str, Code] | None = None

    @property
    def is_constant(self) -> bool:
        return self.value is not UNKNOWN

    def at_most(self, rank: int) -> str:
        return self.text if self.rank <= rank else f"({self.text})"


# The loop variables in reach, by their names in the HCL.
Bound = Mapping[str, Code]


def constant(text: str, value: Any, *, unchecked: bool = False) -> Code:
    """Python that names plain data. A list or dict of one type of scalar has that type."""
    kind: Any = _SCALARS.get(type(value))
    if kind is None:
        items = {_SCALARS.get(type(item)) for item in (value.values() if isinstance(value, dict) else value)}
        is_even = len(items) == 1 and items <= {"string", "number", "bool"}
        kind = ("map" if isinstance(value, dict) else "list", *items) if is_even else "data"
    return Code(text, kind, is_reference=False, unchecked=unchecked or kind in ("data", "null"), value=value)


def depth_of(*parts: Code) -> float:
    return 1 + max((part.depth for part in parts), default=0)


def fits(kind: Any, wanted: Any) -> bool:
    """Whether the runtime and type checkers both take a reference of this kind for that type."""
    if "any" in (kind, wanted):
        return True
    if isinstance(kind, tuple) and isinstance(wanted, tuple):
        return (kind[0] == "map") == (wanted[0] == "map") and fits(kind[1], wanted[1])
    return bool(kind == wanted)
