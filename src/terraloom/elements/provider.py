from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeGuard

from terraloom.elements.element import TerraformElement
from terraloom.elements.generator_metadata import GeneratorMetadata, TerraformProviderGeneratorMetadata
from terraloom.errors import FieldError, SynthesisError, TerraloomError
from terraloom.expr import data, markers
from terraloom.expr.nodes import is_valid_name
from terraloom.shapes import Shape
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.synth.lowering import Lowering


class ProvidedElement(TerraformElement):
    """An element whose arguments a provider defines. Generated classes set these on the class."""

    terraform_resource_type: str
    terraform_generator_metadata: TerraformProviderGeneratorMetadata | None = None
    _shape: Shape | None = None

    def _declare(self, type_name: str, metadata: GeneratorMetadata | None) -> None:
        try:
            if not isinstance(type_name, str) or not is_valid_name(type_name):
                raise FieldError(f"{type_name!r} is not the name of a type.").inside(
                    "terraform_resource_type"
                )
            if metadata is not None:
                struct = TerraformProviderGeneratorMetadata
                self.terraform_generator_metadata = struct._holding(
                    struct._shape.check(data.simplify(metadata))
                )
        except TerraloomError as error:
            raise error.here(self.node.path) from None
        self.terraform_resource_type = type_name

    def _synthesize_attributes(self) -> dict[str, Any]:
        """The arguments, under Terraform's names. A class that is written by hand defines this."""
        return {}

    def _lower_arguments(self, lowering: Lowering) -> dict[str, Any]:
        return lowering.arguments(self._synthesize_attributes())


class TerraformProvider(ProvidedElement):
    terraform_provider_source: str | None = None
    _alias: str | None = None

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
        self._declare(terraform_resource_type, terraform_generator_metadata)
        self.terraform_provider_source = terraform_provider_source

    @staticmethod
    def is_terraform_provider(x: object) -> TypeGuard[TerraformProvider]:
        return isinstance(x, TerraformProvider)

    @property
    def alias(self) -> str | None:
        return self._alias

    @alias.setter
    def alias(self, alias: str | None) -> None:
        if alias is not None and (
            not isinstance(alias, str) or markers.has_marker(alias) or not is_valid_name(alias)
        ):
            raise (
                FieldError(
                    "an alias must be a fixed name that starts with a letter.",
                    "Use letters, digits, _ and -.",
                )
                .inside("alias")
                .here(self.node.path)
            )
        self._alias = alias

    @property
    def alias_input(self) -> str | None:
        return self.alias

    def reset_alias(self) -> None:
        self.alias = None

    @property
    def meta_attributes(self) -> dict[str, Any]:
        return {"alias": self.alias} if self.alias else {}

    @property
    def fqn(self) -> str:
        """The name by which a resource chooses this provider."""
        alias = (self._raw_overrides or {}).get("alias", self.alias)
        return (
            f"{self.terraform_resource_type}.{alias}"
            if isinstance(alias, str)
            else self.terraform_resource_type
        )

    @property
    def _terraform_address(self) -> str:
        return f"provider.{self.fqn}"

    def _emit(self, lowering: Lowering) -> None:
        name, metadata = self.terraform_resource_type, self.terraform_generator_metadata
        body = lowering.overridden(self, self._lower_arguments(lowering) | self.meta_attributes)
        lowering.section("provider").setdefault(name, []).append(body)
        lowering.note_layout("provider", self)
        version = metadata and (metadata.provider_version or metadata.provider_version_constraint)
        wanted = {"source": self.terraform_provider_source, "version": version}
        required = lowering.section("terraform", "required_providers").setdefault(name, {})
        for key, value in wanted.items():
            if value and required.setdefault(key, value) != value:
                raise SynthesisError(
                    f'this stack has the provider "{name}" with the {key} {required[key]} and also {value}.',
                    "Import all of a stack's classes for one provider from one package.",
                )
