"""A provider's schema with every Python name settled: all that an emitter needs."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["resource", "data", "ephemeral", "provider"]

# "string", "number", "bool" or "any"; an index into the element's shapes; or ("list" | "set" | "map", item).
Type: TypeAlias = "str | int | tuple[str, Type]"


class Field(NamedTuple):
    """An attribute or a nested block. `flags` are those of `terraloom.shapes.record`."""

    name: str
    python: str
    type: Type
    flags: str
    least: int = 0
    most: int = 0
    description: str = ""

    @property
    def required(self) -> bool:
        return "r" in self.flags

    @property
    def settable(self) -> bool:
        return "r" in self.flags or "o" in self.flags

    @property
    def sensitive(self) -> bool:
        return "s" in self.flags

    @property
    def write_only(self) -> bool:
        return "w" in self.flags

    @property
    def given_type(self) -> Type:
        """The type as a program sees it: a list or set block of at most one item is that item."""
        if self.most == 1 and "b" in self.flags and isinstance(self.type, tuple) and self.type[0] != "map":
            return self.type[1]
        return self.type


class Shape(NamedTuple):
    """The fields of an object, and the name of its struct class."""

    name: str
    fields: tuple[Field, ...]


class Element(NamedTuple):
    """A resource, data source, ephemeral resource or provider block: one generated module.

    `shapes[0]` is its own shape. `aliases` gives further struct names for shapes that are shared.
    """

    kind: Kind
    type: str
    module: str
    name: str
    shapes: tuple[Shape, ...]
    aliases: dict[str, int]
    description: str = ""
    deprecated: bool = False


class Parameter(NamedTuple):
    """One parameter of a provider-defined function."""

    python: str
    type: Type
    nullable: bool
    description: str


class Function(NamedTuple):
    """A provider-defined function. Objects among its types are "any"."""

    name: str
    python: str
    parameters: tuple[Parameter, ...]
    variadic: Parameter | None
    result: Type
    description: str


class ProviderSchema(NamedTuple):
    """One provider. `name` is its local name, and `source` has no host if that is a public registry."""

    name: str
    source: str
    version: str | None
    elements: tuple[Element, ...]
    functions: tuple[Function, ...]


class ModuleSchema(NamedTuple):
    """A Terraform module's interface. `shapes[0]` holds its variables."""

    name: str
    source: str
    version: str | None
    shapes: tuple[Shape, ...]
    aliases: dict[str, int]
    outputs: tuple[Field, ...]


def innermost(type_: Type) -> str | int:
    """The primitive or the shape that is left when all collections are unwrapped."""
    while isinstance(type_, tuple):
        type_ = type_[1]
    return type_
