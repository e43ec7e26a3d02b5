"""The runtime behind the bindings of a Terraform module."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from terraloom.bindings import fields, views
from terraloom.bindings.elements import _Generated, check_arguments, scope_and_id
from terraloom.bindings.namespace import ModuleClasses, check_format
from terraloom.elements.modules import TerraformModule
from terraloom.shapes import Field, Shape
from terraloom.shapes.record import FieldRecord, ShapeRecord


class Module(_Generated, TerraformModule):
    """A call whose inputs are checked against the module's variables. They read as what they were set to."""

    __source__: ClassVar[Mapping[str, Any]]
    __is_secret__ = TerraformModule.__is_secret__

    def __init__(self, /, *place: Any, **arguments: Any) -> None:
        scope, id = scope_and_id(type(self), place, arguments)
        meta = {name: arguments.pop(name) for name in self.__block__.settings.intersection(arguments)}
        TerraformModule.__init__(self, scope, id, **self.__source__, **meta)
        check_arguments(self, arguments)

    def __read__(self, field: Field) -> Any:
        if field.settable:
            return fields.given(self, field)
        return views.read_field(self, self.node.attribute(""), field)

    if TYPE_CHECKING:

        def __getitem__(self, key: str | float) -> Self:
            """One instance, by its index or its key, for reading its outputs."""


def define_module(namespace: dict[str, Any], format: int, /, **record: Any) -> None:
    """Fill a generated module's `namespace` from its record. Raises `SchemaError` for another format."""
    check_format(namespace, format)
    _define_module(namespace, **record)


def _define_module(
    namespace: dict[str, Any],
    name: str,
    source: str,
    version: str | None,
    shapes: tuple[ShapeRecord, ...],
    outputs: tuple[FieldRecord, ...],
    aliases: str = "",
) -> None:
    classes = ModuleClasses(namespace, Module, shapes, aliases)
    results = classes.make_fields(outputs)
    members: dict[str, Any] = {
        field.python_name: fields.Attr(field) for field in (*classes.shape(0).fields.values(), *results)
    }
    instance = Shape(f"{name}Instance", lambda: results)
    view = type(instance.name, (views.ObjectView,), fields.members(instance) | {"__shape__": instance})
    members["__source__"] = {"source": source, "version": version}
    members["__secret_outputs__"] = {result.name: result.sensitive for result in results}
    classes.publish_element(name, members, Module.__block__._replace(instance=view))
