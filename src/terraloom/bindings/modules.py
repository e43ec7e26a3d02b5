"""The runtime behind the bindings of a Terraform module."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from terraloom.bindings import fields, views
from terraloom.bindings.elements import _Generated
from terraloom.bindings.namespace import ModuleClasses, check_format
from terraloom.elements.modules import ModuleArguments, TerraformModule
from terraloom.errors import TerraloomError
from terraloom.expr.nodes import Node
from terraloom.shapes import Field, Shape
from terraloom.shapes.record import FieldRecord, ShapeRecord


class Module(_Generated, TerraformModule):
    """A call whose inputs are checked against the module's variables. They read as what they were set to."""

    _setting_names = frozenset(ModuleArguments.__annotations__)
    _call: ClassVar[Mapping[str, Any]]
    _outputs_view: ClassVar[type[views.ObjectView]]

    def __init__(self, /, *place: Any, **arguments: Any) -> None:
        scope, id = self._scope_and_id(place, arguments)
        meta = {name: arguments.pop(name) for name in self._setting_names.intersection(arguments)}
        TerraformModule.__init__(self, scope, id, **self._call, **meta)
        try:
            self._checked_arguments = self._shape.check(arguments)
        except TerraloomError as error:
            raise self._refused(scope, error, arguments) from None

    def _read(self, field: Field) -> Any:
        if field.settable:
            return fields.given(self, field)
        return views.read_field(self, self._attribute(""), field)

    def _instance_view(self, node: Node) -> Any:
        return self._outputs_view(node)

    if TYPE_CHECKING:

        def __getitem__(self, key: str | float) -> Self:
            """One instance, by its index or its key, for reading its outputs."""

    def _is_sensitive(self, path: str) -> bool:
        return TerraformModule._is_sensitive(self, path)


def define_module(namespace: dict[str, Any], format: int, /, **record: Any) -> None:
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
    members["_outputs_view"] = type(
        instance.name, (views.ObjectView,), fields.members(instance) | {"_shape": instance}
    )
    members["_call"] = {"source": source, "version": version}
    members["_secret_outputs"] = {result.name: "s" in result.flags for result in results}
    classes.publish_element(name, members)
