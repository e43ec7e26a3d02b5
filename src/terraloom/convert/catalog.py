"""The bindings that a module's blocks are written with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from terraloom import schema
from terraloom.bindings.terraform_data import DataResource
from terraloom.convert.graph import provider_address
from terraloom.convert.python import snake
from terraloom.document.hcl.syntax import Attribute, Block, Expression, Object, Place, plain_text
from terraloom.errors import EngineError, HclError, ProjectError, SchemaError, did_you_mean
from terraloom.project import Dependency, Settings
from terraloom.project.versions import meets_constraint
from terraloom.shapes import Field, Shape
from terraloom.workflow.get import (
    ProviderBindings,
    bundled_bindings,
    module_interface,
    provider_bindings,
    provider_schema,
)

_BUILT_IN = "terraform"


class Binding(NamedTuple):
    """A class, the shape of its arguments and that of what can be read from it."""

    module: str
    name: str
    arguments: Shape
    attributes: Shape


class Requirement(NamedTuple):
    """An entry of `required_providers`."""

    source: str
    constraint: str | None
    attribute: Attribute | None = None
    # The configurations that a reusable module expects from its caller, as `provider.aws.west`.
    aliases: tuple[str, ...] = ()


def requirements(module: Block) -> dict[str, Requirement]:
    """The entries of `required_providers`, by local name."""
    found = {}
    for settings in module.blocks("terraform"):
        for block in settings.blocks("required_providers"):
            for name, attribute in block.attributes.items():
                given: dict[str | None, Expression] = {"version": attribute.value}
                if isinstance(attribute.value, Object):
                    given = {plain_text(item.key): item.value for item in attribute.value.items}
                source = _source(plain_text(given.get("source")) or name, attribute.place)
                constraint = constraint_of(given.get("version"), attribute.place)
                aliases = getattr(given.get("configuration_aliases"), "items", ())
                expected = tuple(provider_address(item.value) for item in aliases)
                found[name] = Requirement(source, constraint, attribute, expected)
    return found


def constraint_of(value: Expression | None, place: Place) -> str | None:
    """The text of a constraint on versions. Raises HclError if it is not one."""
    try:
        meets_constraint("0.0.0", constraint := plain_text(value))
    except ProjectError as error:
        raise HclError(place, error.message, error.hint) from None
    return constraint


def _source(address: str, place: Place) -> str:
    try:
        return schema.provider_source(address)
    except SchemaError as error:
        raise HclError(place, error.message, error.hint) from None


def provider_of(block: Block) -> str:
    """The local name of the provider that a block belongs to."""
    if block.name == "provider":
        return block.labels[0]
    chosen = block.value("provider")
    return provider_address(chosen).split(".")[1] if chosen else block.labels[0].partition("_")[0]


class Catalog:
    """Looks bindings up as blocks ask for them, and notes which ones the project must generate."""

    def __init__(
        self,
        module: Block,
        settings: Settings,
        *,
        locked: Mapping[str, str] = {},
        also_required: Sequence[Requirement] = (),
        with_modules: bool = True,
    ) -> None:
        self.required = requirements(module)
        for block in module.blocks("provider"):
            if block.labels and (version := constraint_of(block.value("version"), block.place)):
                name = block.labels[0]
                self.required.setdefault(name, Requirement(_source(name, block.place), version))
        self.providers: dict[str, Dependency] = {}
        self.modules: dict[tuple[str, str | None], Dependency] = {}
        self.notes: list[str] = []
        self._settings = settings
        self._locked = locked
        self._also_required = also_required
        self._with_modules = with_modules
        self._packages: dict[str, ProviderBindings] = {}
        self._bindings: dict[tuple[str | None, ...], Binding | None] = {}

    def binding(self, block: Block) -> Binding | None:
        """None for a module that cannot be fetched, and for `terraform_remote_state`."""
        if block.name == "module":
            source, version = plain_text(block.value("source")), plain_text(block.value("version"))
            if not source:
                raise HclError(block.place, "a module needs a source, as fixed text.")
            key: tuple[str | None, ...] = (source, version)
            if key not in self._bindings:
                self._bindings[key] = self._module(block, source, version) if self._with_modules else None
            return self._bindings[key]
        key = (block.name, block.labels[0], provider_of(block))
        if key not in self._bindings:
            self._bindings[key] = self._element(block, provider_of(block))
        return self._bindings[key]

    def _element(self, block: Block, provider: str) -> Binding | None:
        kind: Any = block.name
        type_ = block.labels[0]
        if provider == _BUILT_IN:
            if (kind, type_) == ("resource", "terraform_data"):
                return Binding("terraloom", "DataResource", DataResource.__shape__, DataResource.__shape__)
            if (kind, type_) in (("data", "terraform_remote_state"), ("provider", _BUILT_IN)):
                return None
            raise HclError(block.place, f'there is no built-in {kind} type "{type_}".')
        package = self._package(provider, block)
        element = package.element(kind, type_)
        if element is None:
            prefix = package.source.rpartition("/")[2]
            stems = [path.stem for path in package.package.glob("*.py")]
            names = [f"{prefix}_{stem}" for stem in stems] if kind == "resource" else stems
            names = [name.removeprefix(f"{kind}_") for name in names if kind == "resource" or kind in name]
            message = f'{package.source} {package.version} has no {kind} type "{type_}".'
            raise HclError(block.place, message, did_you_mean(type_, names))
        if kind == "provider" and provider in self.providers and self.providers[provider].name:
            element = provider_schema(package.source, package.version, name=provider).elements[-1]
        parent = "imports" if provider in self.providers else "terraloom.providers"
        shape = _shapes(element.shapes)
        return Binding(
            f"{parent}.{schema.package_name(provider)}.{element.module}", element.name, shape, shape
        )

    def _package(self, name: str, block: Block) -> ProviderBindings:
        if name in self._packages:
            return self._packages[name]
        own = self.required.get(name) or Requirement(_source(name, block.place), None)
        source = own.source
        constraints = [each.constraint for each in (own, *self._also_required) if each.source == source]
        constraint = self._locked.get(source) or ", ".join(dict.fromkeys(filter(None, constraints))) or None
        is_renamed = name != source.rpartition("/")[2]
        is_listed = any(schema.provider_source(each.source) == source for each in self._settings.providers)
        package = bundled_bindings(source)
        if package is None or is_renamed or not meets_constraint(package.version, constraint):
            try:
                package = provider_bindings(source, constraint, self._settings)
            except EngineError as error:
                message = f'cannot look up "{block.labels[0]}": {error.message}'
                raise HclError(block.place, message, error.hint) from None
        if is_renamed or is_listed or not package.bundled:
            self.providers[name] = Dependency(source, package.version, name if is_renamed else None)
        return self._packages.setdefault(name, package)

    def _module(self, block: Block, source: str, version: str | None) -> Binding | None:
        taken = {schema.module_names(each.source, each.name)[0] for each in self.modules.values()}
        taken |= {schema.package_name(name) for name in (*self.required, *self._packages)}
        for name in (None, *(f"{snake(block.labels[0])}_module{n or ''}" for n in range(len(taken) + 1))):
            with suppress(SchemaError):
                package, class_name = schema.module_names(source, name)
                if package not in taken:
                    break
        dependency = Dependency(source, version, name)
        try:
            interface = module_interface(dependency, self._settings)
        except EngineError as error:
            self.notes.append(
                f"{block.place}: {error.message} Its call is a TerraformHclModule, with no types."
            )
            return None
        self.modules[source, version] = dependency
        # A module's objects are keyed as the module spells their members.
        inner = [
            shape._replace(fields=tuple(f._replace(python=f.name) for f in shape.fields))
            for shape in interface.shapes[1:]
        ]
        outputs = schema.Shape(interface.name, interface.outputs)
        return Binding(
            f"imports.{package}",
            class_name,
            _shapes([interface.shapes[0], *inner]),
            _shapes([outputs]),
        )


def _shapes(table: Sequence[schema.Shape]) -> Shape:
    """The first shape of a schema's table, in the form that the language's own blocks have too."""

    def type_of(type_: schema.Type) -> Any:
        if isinstance(type_, tuple):
            return type_[0], type_of(type_[1])
        return shape(type_) if isinstance(type_, int) else type_

    @cache
    def shape(index: int) -> Shape:
        fields = table[index].fields
        return Shape(
            table[index].name,
            lambda: [Field(f.name, f.python, type_of(f.type), f.flags, f.least, f.most) for f in fields],
        )

    return shape(0)
