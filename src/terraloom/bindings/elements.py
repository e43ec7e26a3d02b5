"""The base classes of generated resources, data sources and providers."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from terraloom.bindings import fields, views
from terraloom.elements.element import TerraformElement
from terraloom.elements.features import ProviderFeature
from terraloom.elements.provider import ProvidedElement, TerraformProvider
from terraloom.elements.resources import TerraformDataSource, TerraformEphemeralResource, TerraformResource
from terraloom.errors import FieldError, TerraloomError, UnknownValueError
from terraloom.expr import build, data
from terraloom.expr.nodes import Blocks, Data, Node
from terraloom.shapes import Field, FieldType, Shape
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.state_changes import ImportableResource
    from terraloom.synth.lowering import Lowering

_set = object.__setattr__


class _Generated(ProvidedElement):
    """An element whose arguments are checked against its provider's schema."""

    TF_RESOURCE_TYPE: ClassVar[str]
    _shape: Shape
    _setting_names: ClassVar[frozenset[str]]
    # The generated class itself. A user's subclass of it may set attributes of its own.
    _generated: ClassVar[type]
    _checked_arguments: dict[str, Data]
    _given_settings: Mapping[str, Any]
    _reads: dict[Field, Any] | None = None
    _changed = False
    _own_frames = 4

    def __init__(self, /, *place: Any, **arguments: Any) -> None:
        scope, id = place if len(place) == 2 else self._scope_and_id(place, arguments)
        TerraformElement.__init__(self, scope, id)
        try:
            if not self._setting_names.isdisjoint(arguments):
                for name in self._setting_names.intersection(arguments):
                    setattr(self, name, arguments.pop(name))
            _set(self, "_checked_arguments", self._shape.check(arguments))
        except TerraloomError as error:
            raise self._refused(scope, error, arguments) from None

    def _scope_and_id(self, place: tuple[Any, ...], arguments: dict[str, Any]) -> tuple[Construct, str]:
        found = list(place)
        for name in ("scope", "id")[len(place) :]:
            field = self._shape.fields.get(name)
            keyword = f"{name}_" if f"{name}_" in arguments or (field and field.settable) else name
            if keyword in arguments:
                found.append(arguments.pop(keyword))
        if len(found) != 2:
            raise FieldError(f"{type(self).__name__} takes a scope, an id, and then only keywords.").here()
        return found[0], found[1]

    def _refused(self, scope: Construct, error: TerraloomError, arguments: dict[str, Any]) -> TerraloomError:
        """Leave the tree, so that the id is free again, and give the error its place and hint."""
        scope.node.try_remove_child(self.node.id)
        for name in arguments:
            if error.message == f'there is no field "{name}".' and not error.field_path:
                error.hint = self._shape.suggest(name, self._setting_names)
        return error.at(self.node.site, self.node.path)

    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            if name[0] != "_" and type(self) is self._generated and not hasattr(type(self), name):
                fields.refuse_unknown_attribute(self, self._shape, name, self._setting_names)
            _set(self, name, value)

    @property
    def terraform_arguments(self) -> dict[str, Any]:
        """The current arguments under Terraform's names, for reading only. Blocks are as they were given."""
        return self._checked_arguments

    def _read(self, field: Field) -> Any:
        if self._reads and field in self._reads and not self._given_settings and not self._raw_overrides:
            return self._reads[field]
        if "w" in field.flags:
            raise self._blame(UnknownValueError("the field is write-only.").inside(field.python_name))
        reference = views.read_field(self, self._attribute(""), field)
        if not self._repetition:
            if self._reads is None:
                self._reads = {}
            self._reads[field] = reference
        return reference

    def _stored(self, create: bool) -> dict[str, Data]:
        if create:
            self._changed = True
        return self._checked_arguments

    def _prune(self) -> None:
        pass

    def _blame(self, error: TerraloomError) -> TerraloomError:
        return error.here(self.node.path)

    def _synthesize_attributes(self) -> dict[str, Any]:
        return data.snapshot(self._checked_arguments)  # type: ignore[no-any-return]

    def _lower_arguments(self, lowering: Lowering) -> dict[str, Any]:
        if self._changed:
            # Setters build a block one field at a time, so only now can it be checked as a whole.
            self._checked_arguments, self._changed = self._shape.check(self._checked_arguments), False
        if lowering.targets.oldest and _sets_write_only(self._shape, self._checked_arguments):
            lowering.targets.require(ProviderFeature.WRITE_ONLY_ATTRIBUTES.value)
        if type(self)._synthesize_attributes is _Generated._synthesize_attributes:
            return lowering.mapping(self._checked_arguments)
        return super()._lower_arguments(lowering)

    def _is_sensitive(self, path: str) -> bool:
        shape = self._shape
        for name in re.findall(r"\.([^\W\d][\w-]*)", path):
            if (field := shape.fields.get(name)) is None:
                continue
            if "s" in field.flags or field.shape is None:
                return "s" in field.flags
            shape = field.shape
        return shape.has_flag("s")


def _sets_write_only(shape: Shape, value: Data) -> bool:
    if not shape.has_flag("w"):
        return False
    if type(value) is Blocks:
        value = [content for _, content in value.items]
    if type(value) is list:
        return any(_sets_write_only(shape, item) for item in value)
    given = [field for field in shape.fields.values() if type(value) is dict and field.name in value]
    return any(
        "w" in each.flags or (each.shape and _sets_write_only(each.shape, value[each.name])) for each in given
    )


class _Repeatable(_Generated):
    def _instance_view(self, node: Node) -> Any:
        return views.VIEW_CLASSES[self._shape]("OutputReference")(node)

    if TYPE_CHECKING:

        def __getitem__(self, key: str | float) -> Self:
            """One instance, by its index or its key, for reading."""


class Resource(_Repeatable, TerraformResource):
    @classmethod
    def generate_config_for_import(
        cls,
        scope: Construct,
        import_to_id: str,
        import_from_id: str,
        provider: TerraformProvider | None = None,
    ) -> ImportableResource:
        """An import block with no resource, for which `terraloom plan` has the engine write one."""
        from terraloom.elements.state_changes import import_only

        return import_only(scope, import_to_id, cls.TF_RESOURCE_TYPE, import_from_id, provider)


class DataSource(_Repeatable, TerraformDataSource):
    pass


class EphemeralResource(_Repeatable, TerraformEphemeralResource):
    pass


class ProviderFunctions:
    """A provider's functions. Generated subclasses add them."""

    def __init__(self, provider_local_name: str) -> None:
        self._provider = provider_local_name


def provider_function(
    name: str, parameters: tuple[str, ...], variadic: str, result: FieldType
) -> Callable[..., Any]:
    names = [*parameters, variadic] if variadic else list(parameters)

    def call(self: ProviderFunctions, /, *values: object, **keywords: object) -> Any:
        given = dict(zip(names, values, strict=False))
        repeated = given.keys() & keywords.keys()
        given = ({variadic: []} if variadic else {}) | given | keywords
        if repeated or len(values) > len(names) or given.keys() != set(names):
            raise FieldError(f"{name} takes these arguments: {', '.join(names) or 'none'}.").here()
        make = build.spread if variadic else build.call
        return views.kind_of(result)(
            make(f"provider::{self._provider}::{name}", *[given[each] for each in names])
        )

    return call


class Provider(_Generated, TerraformProvider):
    """The engine has no references to a provider's settings, so reading a field gives what was set."""

    _setting_names = frozenset(["alias"])

    def _read(self, field: Field) -> Any:
        return fields.given(self, field)
