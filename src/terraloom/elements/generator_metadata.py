"""Which provider, at which version, a class was made for."""

from typing import TYPE_CHECKING, Required, TypedDict, Unpack

from terraloom.shapes.declared import DeclaredStruct


class GeneratorMetadataDict(TypedDict, total=False):
    provider_name: Required[str]
    provider_version: str | None
    provider_version_constraint: str | None


class TerraformProviderGeneratorMetadata(DeclaredStruct, keys=GeneratorMetadataDict):
    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[GeneratorMetadataDict]) -> None: ...


GeneratorMetadata = GeneratorMetadataDict | TerraformProviderGeneratorMetadata
