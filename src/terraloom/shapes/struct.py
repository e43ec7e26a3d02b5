"""Struct classes: a checked, read-only set of fields."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Self

from terraloom.errors import TerraloomError
from terraloom.expr.nodes import Data
from terraloom.shapes.shape import Field, FieldType, Shape


class Struct:
    """Keyword arguments for one block. A dict with the same keys does as well."""

    _shape: ClassVar[Shape]
    _values: dict[str, Data]

    def __init__(self, /, **fields: Any) -> None:
        try:
            self._values = self._shape.check(fields)
        except TerraloomError as error:
            raise error.here(type(self).__name__) from None

    @classmethod
    def _holding(cls, values: dict[str, Data]) -> Self:
        struct = object.__new__(cls)
        struct._values = values
        return struct

    def _as_value(self) -> dict[str, Data]:
        return self._values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Struct) and other._shape is self._shape and other._values == self._values

    def __repr__(self) -> str:
        given = [field.python_name for field in self._shape.fields.values() if field.name in self._values]
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"


# How to find the struct class of a shape. Whoever makes a shape may add it, so that reading gives structs.
STRUCT_CLASSES: dict[Shape, Callable[[], type[Struct]]] = {}


def field_property(name: str) -> property:
    """Reads the field that Terraform knows by this name."""
    return property(lambda struct: given_value(struct._shape.fields[name], struct._values.get(name)))


def given_value(field: Field, value: Data) -> Any:
    """A copy of a stored value, with structs for its objects, as a program reads it back."""
    if field.is_single and field.shape:
        return _as_given(field.shape, value[0] if type(value) is list and value else value)
    return _as_given(field.type, value)


def _as_given(kind: FieldType, value: Data) -> Any:
    item_kind = kind[1] if isinstance(kind, tuple) else "any"
    if type(value) is list:
        return [_as_given(item_kind, item) for item in value]
    if type(value) is not dict:
        return value
    if isinstance(kind, Shape) and kind in STRUCT_CLASSES:
        return STRUCT_CLASSES[kind]()._holding(_as_given("any", value))
    return {key: _as_given(item_kind, item) for key, item in value.items()}
