"""Providers, and what all elements whose arguments a provider defines share."""

from __future__ import annotations

from typing import Any, TypeGuard

from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.features import ProviderFeature
from terraloom.elements.generator_metadata import GeneratorMetadata, TerraformProviderGeneratorMetadata
from terraloom.elements.meta_arguments import Setting
from terraloom.elements.nodes import BlockType, ElementNode
from terraloom.errors import FieldError, SynthesisError
from terraloom.expr import data, markers
from terraloom.expr.nodes import Blocks, Data, is_valid_name
from terraloom.shapes import Shape
from terraloom.shapes.struct import holding
from terraloom.tree.construct import Construct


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
    """A provider's settings in one stack. Give each further one of the same type an `alias`."""

    __block__ = BlockType("provider", settings=frozenset(["alias"]))
    terraform_provider_source: str | None = None
    alias: Setting[str, str] = Setting(_alias)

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

    def __emit__(self, out: Emitter) -> None:
        name, metadata = self.terraform_resource_type, self.terraform_generator_metadata
        body = out.overridden(self.node, emit_arguments(self, out) | self.meta_attributes)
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


def provider_name(provider: TerraformProvider, user: ElementNode) -> str:
    """The name by which an element chooses a provider, which must be of its own stack."""
    if not isinstance(provider, TerraformProvider) or provider.node.region is not user.region:
        raise SynthesisError("the provider belongs to another stack.", "Create one in this stack too.")
    return provider.fqn
