"""The engine's nested blocks and types, as a table in which identical objects appear once."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from terraloom.errors import SchemaError
from terraloom.schema.checks import HOW_TO_DUMP, expect, member, shown, step
from terraloom.schema.model import Field, Type, innermost
from terraloom.schema.naming import OBJECT_MEMBERS, python_names

MAX_DEPTH = 64  # The deepest real schema, aws's, has 14 levels.
MAX_NAME = 200

_PRIMITIVES = {"string": "string", "number": "number", "bool": "bool", "dynamic": "any"}
_COLLECTIONS = ("list", "set", "map")
_FLAGS = {
    "required": "r",
    "optional": "o",
    "computed": "c",
    "sensitive": "s",
    "write_only": "w",
    "deprecated": "d",
}

# A field that has no Python name yet.
_Unnamed = tuple[str, Type, str, int, int, str]


class ShapeTable:
    """The objects of one element. Index 0 is its own; a nested one comes after all that it holds."""

    def __init__(self, *, exact_objects: bool = False) -> None:
        """`exact_objects` is for modules, whose object types say which members are optional."""
        self._exact_objects = exact_objects
        self.shapes: list[tuple[Field, ...]] = [()]
        self._indexes: dict[tuple[str, tuple[_Unnamed, ...]], int] = {}

    def read_root(self, block: dict[str, Any], members: Collection[str]) -> None:
        self.shapes[0] = _named(self._fields(block, 0), members)

    def _type(self, owner: str, type_: object, member_flags: str = "o", depth: int = 0) -> Type:
        """One of the engine's type constraints. The members of its objects all get the same flags."""
        if isinstance(type_, str) and type_ in _PRIMITIVES:
            return _PRIMITIVES[type_]
        _check_depth(depth)
        match type_:
            case [str(kind), item] if kind in _COLLECTIONS:
                return kind, self._type(owner, item, member_flags, depth + 1)
            case ["object", dict(members), *rest]:
                optional = set(rest[0]) if self._exact_objects and isinstance(rest[0], list) else ()
                fields = []
                for name in sorted(members):
                    _check_name(name)
                    inner = self._type(name, members[name], member_flags, depth + 1)
                    flags = "r" if self._exact_objects and name not in optional else member_flags
                    fields.append((name, inner, flags + self._padding(inner), 0, 0, ""))
                return self._index(owner, fields)
            case ["tuple", list()]:
                return "any"
        raise SchemaError(f"{shown(type_)} is not a Terraform type.", HOW_TO_DUMP)

    @classmethod
    def plain_type(cls, type_: object) -> Type:
        """A type that has no table to refer to, so its objects are "any"."""
        return _without_objects(cls()._type("", type_))

    def _padding(self, type_: Type) -> str:
        return "p" if isinstance(innermost(type_), int) and not self._exact_objects else ""

    def _index(self, owner: str, fields: list[_Unnamed]) -> int:
        # Objects under different field names stay apart, or a message about one would name the other's class.
        index = self._indexes.setdefault((owner, tuple(fields)), len(self.shapes))
        if index == len(self.shapes):
            self.shapes.append(_named(fields, OBJECT_MEMBERS))
        return index

    def _fields(self, block: dict[str, Any], depth: int) -> list[_Unnamed]:
        _check_depth(depth)
        attributes, blocks = member(block, "attributes", dict), member(block, "block_types", dict)
        fields = []
        # CDKTF's order, on which its class names depend.
        for group, read in ((attributes, self._attribute), (blocks, self._block)):
            for name in sorted(group):
                try:
                    _check_name(name)
                    fields.append(read(name, expect(group[name], dict), depth))
                except SchemaError as error:
                    raise error.inside(step(name)) from None
        if both := attributes.keys() & blocks.keys():
            raise SchemaError(f"{shown(min(both))} is both an attribute and a block.", HOW_TO_DUMP)
        return fields

    def _attribute(self, name: str, attribute: dict[str, Any], depth: int) -> _Unnamed:
        flags = "".join([letter for key, letter in _FLAGS.items() if attribute.get(key)])
        if "nested_type" in attribute:
            nested = member(attribute, "nested_type", dict)
            inner = self._fields({"attributes": nested.get("attributes")}, depth + 1)
            type_ = _nest(nested, self._index(name, inner))
        else:
            # Null stands in for any member, so none is required.
            member_flags = ("o" if "r" in flags or "o" in flags else "") + ("c" if "c" in flags else "")
            type_ = self._type(name, attribute.get("type"), member_flags, depth)
            flags += self._padding(type_)
        return name, type_, flags, 0, 0, member(attribute, "description", str)

    def _block(self, name: str, nested: dict[str, Any], depth: int) -> _Unnamed:
        block = member(nested, "block", dict)
        type_ = _nest(nested, self._index(name, self._fields(block, depth + 1)))
        least, most = member(nested, "min_items", int), member(nested, "max_items", int)
        if least < 0 or most < 0 or 0 < most < least:
            raise SchemaError(f"a block cannot have from {least} to {most} items.", HOW_TO_DUMP)
        flags = ("r" if least else "o") + ("db" if block.get("deprecated") else "b")
        if isinstance(type_, int):
            least = most = 0
        return name, type_, flags, least, most, member(block, "description", str)


def _named(fields: list[_Unnamed], members: Collection[str]) -> tuple[Field, ...]:
    names = python_names([field[0] for field in fields], members)
    return tuple([Field(field[0], python, *field[1:]) for field, python in zip(fields, names, strict=True)])


def _nest(nested: dict[str, Any], shape: int) -> Type:
    mode = member(nested, "nesting_mode", str)
    if mode in _COLLECTIONS:
        return mode, shape
    if mode in ("single", "group"):
        return shape
    raise SchemaError(f"{shown(mode)} is not a nesting mode.", HOW_TO_DUMP)


def _without_objects(type_: Type) -> Type:
    if isinstance(type_, tuple):
        return type_[0], _without_objects(type_[1])
    return "any" if isinstance(type_, int) else type_


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise SchemaError(f"blocks and types nest more than {MAX_DEPTH} deep, which is the limit.")


def _check_name(name: str) -> None:
    if not 0 < len(name) <= MAX_NAME:
        raise SchemaError(f"a name must have from 1 to {MAX_NAME} characters.", HOW_TO_DUMP)
