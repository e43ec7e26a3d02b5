"""Shapes for the language's own blocks, read from the TypedDicts that type checkers see."""

from __future__ import annotations

import typing
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import TYPE_CHECKING, Any

from terraloom.errors import FieldError, did_you_mean
from terraloom.shapes.shape import Check, Field, FieldType, Shape
from terraloom.shapes.struct import STRUCT_CLASSES, Struct, field_property

_SCALARS: dict[object, str] = {str: "string", float: "number", int: "number", bool: "bool"}


@cache
def shape_of(keys: type) -> Shape:
    """The shape that a TypedDict declares. Each has one."""
    return Shape(keys.__name__.removesuffix("Dict"), lambda: _fields(keys))


def _fields(keys: type) -> Iterator[Field]:
    for name, hint in typing.get_type_hints(keys, include_extras=True).items():
        required = typing.get_origin(hint) is typing.Required
        kind = _field_type(typing.get_args(hint)[0] if required else hint)
        yield Field(name.removesuffix("_"), name, kind, "r" if required else "o")


def _field_type(hint: Any) -> FieldType:
    """The first member of a union gives the type; `Annotated` gives a check of its own."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union or origin is UnionType:
        return _field_type(arguments[0])
    if origin is typing.Annotated:
        return typing.cast(Check, arguments[1])
    if origin is typing.Literal:
        return _choice(arguments)
    if origin is Sequence or origin is Mapping:
        return "list" if origin is Sequence else "map", _field_type(arguments[-1])
    return shape_of(hint) if typing.is_typeddict(hint) else _SCALARS.get(hint, "any")


def _choice(choices: tuple[str, ...]) -> Check:
    def check(value: object) -> object:
        if type(value) is not str or value not in choices:
            raise FieldError(f"expected one of {', '.join(choices)}.", did_you_mean(str(value), choices))
        return value

    return check


class DeclaredStruct(Struct):
    """`class Precondition(DeclaredStruct, keys=ConditionDict)`."""

    def __init_subclass__(cls, keys: type | None = None) -> None:
        if keys is not None:
            cls.__shape__ = shape_of(keys)
            STRUCT_CLASSES.setdefault(cls.__shape__, lambda: cls)
            for name in keys.__annotations__:
                setattr(cls, name, field_property(name.removesuffix("_")))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
