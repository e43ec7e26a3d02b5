"""The base classes of generated resources, data sources and providers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

from terraloom.bindings import fields, views
from terraloom.elements.element import TerraformElement
from terraloom.elements.provider import ProvidedElement, TerraformProvider
from terraloom.elements.resources import TerraformDataSource, TerraformEphemeralResource, TerraformResource
from terraloom.errors import FieldError, TerraloomError, UnknownValueError
from terraloom.expr import build
from terraloom.expr.nodes import Data
from terraloom.shapes import Field, FieldType, Shape
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.state_changes import ImportableResource

_set = object.__setattr__


class _Generated(ProvidedElement):
    """An element whose arguments are checked against its provider's schema."""

    TF_RESOURCE_TYPE: ClassVar[str]
    __shape__: ClassVar[Shape]
    # The generated class itself. A user's subclass of it may set attributes of its own.
    __generated__: ClassVar[type]
    __own_frames__ = 4

    def __init__(self, /, *place: Any, **arguments: Any) -> None:
        scope, id = place if len(place) == 2 else scope_and_id(type(self), place, arguments)
        TerraformElement.__init__(self, scope, id)
        check_arguments(self, arguments)

    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            if name[0] != "_" and type(self) is self.__generated__ and not hasattr(type(self), name):
                fields.refuse_unknown_attribute(self, self.__shape__, name, self.__block__.settings)
            _set(self, name, value)

    @property
    def terraform_arguments(self) -> dict[str, Any]:
        """The current arguments under Terraform's names, for reading only. Blocks are as they were given."""
        return self.node.values

    def __read__(self, field: Field) -> Any:
        node = self.node
        if field in node.field_references and not node.settings and not node.overrides:
            return node.field_references[field]
        if field.write_only:
            raise self.__blame__(UnknownValueError("the field is write-only.").inside(field.python_name))
        reference = views.read_field(self, node.attribute(""), field)
        if not node.repetition:
            node.field_references = node.field_references or {}
            node.field_references[field] = reference
        return reference

    def __stored__(self, create: bool) -> dict[str, Data]:
        self.node.is_changed |= create
        return self.node.values

    def __prune__(self) -> None:
        pass

    def __blame__(self, error: TerraloomError) -> TerraloomError:
        return error.here(self.node.path)

    def __is_secret__(self, names: tuple[str, ...]) -> bool:
        shape = self.__shape__
        for name in names:
            if (field := shape.fields.get(name)) is None:
                continue
            if field.sensitive or field.shape is None:
                return field.sensitive
            shape = field.shape
        return shape.has_sensitive


def scope_and_id(
    kind: type[_Generated], place: tuple[Any, ...], arguments: dict[str, Any]
) -> tuple[Construct, str]:
    """A constructor's first two arguments, which may be among its keywords, beside fields of those names."""
    found = list(place)
    for name in ("scope", "id")[len(place) :]:
        field = kind.__shape__.fields.get(name)
        keyword = f"{name}_" if f"{name}_" in arguments or (field and field.settable) else name
        if keyword in arguments:
            found.append(arguments.pop(keyword))
    if len(found) != 2:
        raise FieldError(f"{kind.__name__} takes a scope, an id, and then only keywords.").here()
    return found[0], found[1]


def check_arguments(element: _Generated, arguments: dict[str, Any]) -> None:
    """Keep a constructor's keywords. An element that is refused leaves the tree, so its id is free again."""
    node, settings = element.node, element.__block__.settings
    try:
        if not settings.isdisjoint(arguments):
            for name in settings.intersection(arguments):
                setattr(element, name, arguments.pop(name))
        node.values = element.__shape__.check(arguments)
    except TerraloomError as error:
        node.scope.node.try_remove_child(node.id)  # type: ignore[union-attr]
        unknown = [
            name for name in arguments if name not in element.__shape__.spellings and name != "dynamic"
        ]
        if unknown and not error.field_path and unknown[0] not in element.__shape__.fields:
            error = element.__shape__.unknown(unknown[0])
            error.hint = element.__shape__.suggest(unknown[0], settings)
        raise error.at(node.site, node.path) from None


class _Repeatable(_Generated):
    if TYPE_CHECKING:

        def __getitem__(self, key: str | float) -> Self:
            """One instance, by its index or its key, for reading."""


class Resource(_Repeatable, TerraformResource):
    """A generated resource. Its keywords are the schema's fields and the meta-arguments."""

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
    """A generated data source. Its keywords are the schema's fields and the meta-arguments."""


class EphemeralResource(_Repeatable, TerraformEphemeralResource):
    """A generated ephemeral resource. Its keywords are the schema's fields and the meta-arguments."""


class ProviderFunctions:
    """A provider's functions. Generated subclasses add them."""

    def __init__(self, provider_local_name: str) -> None:
        self._provider = provider_local_name


def provider_function(
    name: str, parameters: tuple[str, ...], variadic: str, result: FieldType
) -> Callable[..., Any]:
    """The method that calls a provider's function, and gives a reference of the type `result`."""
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

    def __read__(self, field: Field) -> Any:
        return fields.given(self, field)
