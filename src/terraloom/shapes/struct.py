"""Struct classes: a checked, read-only set of fields."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from terraloom.errors import TerraloomError
from terraloom.expr.nodes import Data
from terraloom.shapes.shape import Field, FieldType, Shape


class Struct:
    """Keyword arguments for one block. A dict with the same keys does as well."""

    __shape__: ClassVar[Shape]
    __values__: dict[str, Data]

    def __init__(self, /, **fields: Any) -> None:
        try:
            self.__values__ = self.__shape__.check(fields)
        except TerraloomError as error:
            raise error.here(type(self).__name__) from None

    def __as_value__(self) -> dict[str, Data]:
        return self.__values__

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Struct)
            and other.__shape__ is self.__shape__
            and other.__values__ == self.__values__
        )

    def __repr__(self) -> str:
        given = [
            field.python_name for field in self.__shape__.fields.values() if field.name in self.__values__
        ]
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"


AnyStruct = TypeVar("AnyStruct", bound=Struct)


def holding(cls: type[AnyStruct], values: dict[str, Data]) -> AnyStruct:
    """A struct of this class around values that its shape has checked already."""
    struct = object.__new__(cls)
    struct.__values__ = values
    return struct


# How to find the struct class of a shape. Whoever makes a shape may add it, so that reading gives structs.
STRUCT_CLASSES: dict[Shape, Callable[[], type[Struct]]] = {}


def field_property(name: str) -> property:
    """Reads the field that Terraform knows by this name."""
    return property(lambda struct: given_value(struct.__shape__.fields[name], struct.__values__.get(name)))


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
        return holding(STRUCT_CLASSES[kind](), _as_given("any", value))
    return {key: _as_given(item_kind, item) for key, item in value.items()}
