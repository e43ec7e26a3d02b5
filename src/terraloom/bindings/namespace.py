"""Fill a generated module from its record. Only the element's class is made at once; the rest on demand."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any, Protocol

from terraloom._support.collector import collector_paused
from terraloom.bindings import elements, fields, views
from terraloom.elements.element import TerraformElement
from terraloom.elements.generator_metadata import TerraformProviderGeneratorMetadata
from terraloom.elements.nodes import BlockType
from terraloom.errors import SchemaError
from terraloom.shapes import Field, FieldType, Shape, Struct
from terraloom.shapes.record import FORMAT, FieldRecord, FunctionRecord, ShapeRecord, TypeRecord
from terraloom.shapes.struct import STRUCT_CLASSES, field_property, holding

_BASES: dict[str, type[TerraformElement]] = {
    "resource": elements.Resource,
    "data": elements.DataSource,
    "ephemeral": elements.EphemeralResource,
    "provider": elements.Provider,
}
_VIEWS: dict[str, type] = {
    "List": views.ListView,
    "ListList": views.ListView,
    "MapList": views.ListView,
    "Map": views.MapView,
    "ListMap": views.MapView,
}
_SUFFIXES = ("", "OutputReference", "Dict", *_VIEWS)


class _Twinned(type(Protocol)):  # type: ignore[misc]
    """Bindings of one provider's type are one class to `isinstance`, whichever package each comes from.

    It extends the metaclass of protocols, so that a user's subclass can still mix in a protocol or an ABC.
    """

    def __instancecheck__(cls, instance: object) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, other: type) -> bool:
        if provided := cls.__dict__.get("__provided__"):
            return bool(getattr(other, "__provided__", None) == provided)
        return type.__subclasscheck__(cls, other)


def define(namespace: dict[str, Any], format: int, /, **record: Any) -> None:
    """Fill a generated module's `namespace` from its record. Raises `SchemaError` for another format."""
    check_format(namespace, format)
    namespace["_record"] = record
    with collector_paused():
        _define_element(namespace, **record)


def check_format(namespace: dict[str, Any], format: int) -> None:
    """Raise `SchemaError` unless this terraloom reads records of this format."""
    if format != FORMAT:
        raise SchemaError(
            f"these bindings have format {format}, and this terraloom reads format {FORMAT}.",
            "Run `terraloom get` to make them again.",
            where=namespace["__file__"],
        )


def _define_element(
    namespace: dict[str, Any],
    kind: str,
    type: str,
    name: str,
    provider: tuple[str, str, str | None],
    shapes: tuple[ShapeRecord, ...],
    aliases: str = "",
    functions: tuple[FunctionRecord, ...] = (),
) -> None:
    classes = ModuleClasses(namespace, _BASES[kind], shapes, aliases)
    local_name, source, version = provider
    pins = {"provider_version": version, "provider_version_constraint": version} if version else {}
    members = fields.members(classes.shape(0)) | {
        "TF_RESOURCE_TYPE": type,
        "terraform_resource_type": type,
        "terraform_generator_metadata": holding(
            TerraformProviderGeneratorMetadata, {"provider_name": local_name, **pins}
        ),
    }
    block = _BASES[kind].__block__
    members["__provided__"] = ("/".join(source.lower().split("/")[-2:]), kind, type)
    if kind == "provider":
        members["terraform_provider_source"] = source
    else:
        block = block.of_type(type)._replace(
            instance=lambda node: classes.class_of(0, "OutputReference")(node)
        )
    if functions:
        methods = {
            python_name or function: elements.provider_function(
                function, parameters, variadic, classes.field_type(result)
            )
            for function, python_name, parameters, variadic, result in functions
        }
        members["functions"] = classes.publish(f"{name}Functions", elements.ProviderFunctions, methods)(type)
    classes.publish_element(name, members, block)


class ModuleClasses:
    """The classes of one generated module. It serves them as the module's own attributes."""

    def __init__(
        self,
        namespace: dict[str, Any],
        base: type[TerraformElement],
        shapes: tuple[ShapeRecord, ...],
        aliases: str,
    ) -> None:
        self._namespace = namespace
        self._base = base
        self._records = shapes
        self._aliases = aliases
        self._shapes: dict[int, Shape] = {}
        self._classes: dict[tuple[int, str], Any] = {}
        self._own_names: list[str] = []
        namespace["__getattr__"], namespace["__dir__"] = self.find, self.names

    def publish(self, name: str, base: type, members: dict[str, Any]) -> Any:
        """Make a class, and put it in the module at once."""
        self._own_names.append(name)
        self._namespace[name] = self._new_class(name, base, members)
        return self._namespace[name]

    def publish_element(self, name: str, members: dict[str, Any], block: BlockType) -> None:
        """Publish the module's element, whose fields are those of the first shape."""
        shape = self.shape(0)
        element = self.publish(
            name, self._base, members | {"__shape__": shape, "__block__": block._replace(shape=shape)}
        )
        element.__generated__ = element

    def _new_class(self, name: str, base: type, members: dict[str, Any]) -> Any:
        return (_Twinned if "__provided__" in members else type)(
            name, (base,), members | {"__module__": self._namespace["__name__"]}
        )

    def shape(self, index: int) -> Shape:
        """The shape at this place in the record."""
        if index not in self._shapes:
            name, records = self._records[index]
            shape = self._shapes[index] = Shape(name, partial(self.make_fields, records))
            STRUCT_CLASSES[shape] = partial(self.class_of, index, "")
            views.VIEW_CLASSES[shape] = partial(self.class_of, index)
        return self._shapes[index]

    def make_fields(self, records: tuple[FieldRecord, ...]) -> list[Field]:
        """The fields that these records describe."""
        return [
            Field(name, python_name, self.field_type(kind), flags, least, most)
            for name, python_name, kind, flags, least, most in records
        ]

    def field_type(self, record: TypeRecord) -> FieldType:
        """The type that a record describes."""
        if isinstance(record, int):
            return self.shape(record)
        return record if isinstance(record, str) else (record[0], self.field_type(record[1]))

    def class_of(self, index: int, suffix: str) -> Any:
        """A shape's struct class, or with a suffix such as "List", one of its views."""
        if (index, suffix) not in self._classes:
            self._classes.setdefault((index, suffix), self._make_class(index, suffix))
        return self._classes[index, suffix]

    def _make_class(self, index: int, suffix: str) -> Any:
        shape = self.shape(index)
        name = shape.name + suffix
        if suffix == "Dict":
            return dict
        if suffix == "OutputReference":
            return self._new_class(name, views.ObjectView, fields.members(shape) | {"__shape__": shape})
        if suffix:
            return self._new_class(name, _VIEWS[suffix], {})
        if index == 0:
            # The Config struct also carries the meta-arguments, which the element checks.
            meta = [Field(each, "", lambda value: value, "o") for each in self._base.__block__.settings]
            shape = Shape(name, partial(list, [*shape.fields.values(), *meta]))
        settable = {
            field.python_name: field_property(field.name) for field in shape.fields.values() if field.settable
        }
        return self._new_class(name, Struct, settable | {"__shape__": shape})

    @cached_property
    def _canonical(self) -> dict[str, int]:
        return {name: index for index, (name, _) in enumerate(self._records)}

    @cached_property
    def _indexes(self) -> dict[str, int]:
        pairs = (alias.split(":") for alias in self._aliases.split())
        return {name: int(index) for name, index in pairs} | self._canonical

    def find(self, name: str) -> Any:
        """The module's `__getattr__`."""
        if name == "__all__":
            return self.names()
        if name[0] != "_":
            for suffix in _SUFFIXES:
                stem = name.removesuffix(suffix)
                if (not suffix or stem != name) and (stem in self._canonical or stem in self._indexes):
                    index = self._canonical[stem] if stem in self._canonical else self._indexes[stem]
                    return self._namespace.setdefault(name, self.class_of(index, suffix))
        raise AttributeError(f"module {self._namespace['__name__']!r} has no attribute {name!r}", name=name)

    def names(self) -> list[str]:
        """The module's `__dir__`."""
        nested = [name for name, index in self._indexes.items() if index]
        suffixed = [
            name + suffix for name in nested for suffix in ("", "OutputReference", "List", "Map", "Dict")
        ]
        return list(dict.fromkeys([*self._own_names, *self._indexes, *suffixed]))
