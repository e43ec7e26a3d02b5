"""Providers, and what all elements whose arguments a provider defines share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self, TypeGuard

from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.generator_metadata import GeneratorMetadata, TerraformProviderGeneratorMetadata
from terraloom.elements.meta_arguments import Setting, check_for_each, emit_meta_arguments
from terraloom.elements.nodes import BlockType, ElementNode
from terraloom.errors import FieldError, SynthesisError, UnknownValueError
from terraloom.expr import build, data, markers
from terraloom.expr.nodes import Blocks, Data, is_valid_name
from terraloom.project.features import ProviderFeature
from terraloom.shapes import Shape
from terraloom.shapes.struct import holding
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.expr.iterators import TerraformIterator

# What `require_provider` was told: a library, what its files' paths start with, a source and a constraint.
REQUIREMENTS: list[tuple[str, str, str, str]] = []


class ProvidedElement(TerraformElement):
    """An element whose arguments a provider defines. Generated classes set these on the class."""

    terraform_resource_type: str
    terraform_generator_metadata: TerraformProviderGeneratorMetadata | None = None

    def _synthesize_attributes(self) -> dict[str, Any]:
        """The arguments, under Terraform's names. A class that is written by hand defines this."""
        return data.snapshot(self.node.values)  # type: ignore[no-any-return]


def declare_type(element: ProvidedElement, type_name: str, metadata: GeneratorMetadata | None) -> None:
    """Give an element that has no bindings what a generated class would know."""
    if not isinstance(type_name, str) or not is_valid_name(type_name):
        problem = FieldError(f"{type_name!r} is not the name of a type.")
        raise problem.inside("terraform_resource_type").here(element.node.path)
    if metadata is not None:
        struct = TerraformProviderGeneratorMetadata
        values = element.node.checked(struct.__shape__.check, data.simplify(metadata))
        element.terraform_generator_metadata = holding(struct, values)
    element.terraform_resource_type = type_name


def emit_arguments(element: ProvidedElement, out: Emitter) -> dict[str, Any]:
    """The arguments that the provider defines, as they are written."""
    node = element.node
    if shape := node.block.shape:
        if node.is_changed:
            # Setters build a block one field at a time, so only now can it be checked as a whole.
            node.values, node.is_changed = shape.check(node.values), False
        if out.targets.oldest and _sets_write_only(shape, node.values):
            out.targets.require(ProviderFeature.WRITE_ONLY_ATTRIBUTES.value)
        if type(element)._synthesize_attributes is ProvidedElement._synthesize_attributes:
            return out.expressions(node.values)
    return out.arguments(element._synthesize_attributes())


def _sets_write_only(shape: Shape, value: Data) -> bool:
    if not shape.has_write_only:
        return False
    if type(value) is Blocks:
        value = [content for _, content in value.items]
    if type(value) is list:
        return any(_sets_write_only(shape, item) for item in value)
    given = [field for field in shape.fields.values() if type(value) is dict and field.name in value]
    return any(
        each.write_only or (each.shape and _sets_write_only(each.shape, value[each.name])) for each in given
    )


def _alias(alias: object) -> str:
    if not isinstance(alias, str) or markers.has_marker(alias) or not is_valid_name(alias):
        raise FieldError(
            "an alias must be a fixed name that starts with a letter.", "Use letters, digits, _ and -."
        )
    return alias


class TerraformProvider(ProvidedElement):
    """A provider's settings in one stack. Give each further one of the same type an `alias`.

    In OpenTofu, one that has an alias may have `for_each`, and is then passed on as `provider[key]`.
    """

    __block__ = BlockType("provider", settings=frozenset(["alias", "for_each"]))
    terraform_provider_source: str | None = None
    alias: Setting[str, str] = Setting(_alias)
    for_each: Setting[TerraformIterator, TerraformIterator] = Setting(check_for_each)
    # Of what `provider[key]` gives.
    __instance_key__: Data = None

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        terraform_resource_type: str,
        terraform_generator_metadata: GeneratorMetadata | None = None,
        terraform_provider_source: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        declare_type(self, terraform_resource_type, terraform_generator_metadata)
        self.terraform_provider_source = terraform_provider_source

    @staticmethod
    def is_terraform_provider(x: object) -> TypeGuard[TerraformProvider]:
        """Whether `x` is a `TerraformProvider`."""
        return isinstance(x, TerraformProvider)

    @property
    def alias_input(self) -> str | None:
        """The same as `alias`."""
        return self.alias

    def reset_alias(self) -> None:
        """Make this the stack's default provider of its type."""
        self.alias = None

    @property
    def meta_attributes(self) -> dict[str, Any]:
        """The arguments that the language, and not the provider, defines."""
        return {"alias": self.alias} if self.alias else {}

    @property
    def fqn(self) -> str:
        """The name by which a resource chooses this provider."""
        name, alias = self.terraform_resource_type, self.node.overrides.get("alias", self.alias)
        return f"{name}.{alias}" if isinstance(alias, str) else name

    def __getitem__(self, key: str) -> Self:
        """One instance of a provider that has `for_each`, for `provider=` or a module's `providers=`."""
        if self.for_each is None:
            raise UnknownValueError("only a provider with for_each has instances.").here(self.node.path)
        instance = object.__new__(type(self))
        vars(instance).update(vars(self), __instance_key__=build.operand(key))
        return instance

    # Python would otherwise loop for ever through `__getitem__`.
    __iter__ = None

    def __emit__(self, out: Emitter) -> None:
        name, metadata = self.terraform_resource_type, self.terraform_generator_metadata
        body = emit_arguments(self, out) | emit_meta_arguments(self.node, out) | self.meta_attributes
        if "for_each" in out.overridden(self.node, body):
            out.targets.require("providers with for_each")
            if "alias" not in body:
                raise FieldError("a provider with for_each needs an alias.", "Pass alias=.")
        out.blocks_like(self.node).append(body)
        version = metadata and (metadata.provider_version or metadata.provider_version_constraint)
        wanted = {"source": self.terraform_provider_source, "version": version}
        required = out.section("terraform", "required_providers").setdefault(name, {})
        for key, value in wanted.items():
            if value and required.setdefault(key, value) != value:
                raise SynthesisError(
                    f'this stack has the provider "{name}" with the {key} {required[key]} and also {value}.',
                    "Import all of a stack's classes for one provider from one package.",
                )


def check_provider(value: object) -> TerraformProvider:
    """The value, if it is a provider. Raises `FieldError` otherwise."""
    if not isinstance(value, TerraformProvider):
        raise FieldError(f"expected a provider, but got {data.describe(value)}.", "Pass the provider object.")
    return value


def provider_name(provider: TerraformProvider, user: ElementNode, out: Emitter) -> str:
    """The name by which an element chooses a provider, which must be of its own stack."""
    if not isinstance(provider, TerraformProvider) or provider.node.region is not user.region:
        raise SynthesisError("the provider belongs to another stack.", "Create one in this stack too.")
    if provider.__instance_key__ is None:
        if provider.node.loop:
            raise SynthesisError(f"{provider.node.path} has for_each.", "Pass one instance: provider[key].")
        return provider.fqn
    return out.address(provider.fqn, provider.__instance_key__)
