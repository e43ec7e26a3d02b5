"""Which provider, at which version, a class was made for."""

from typing import TYPE_CHECKING, Required, TypedDict, Unpack

from terraloom.shapes.declared import DeclaredStruct


class GeneratorMetadataDict(TypedDict, total=False):
    """The provider's local name, and the version that is required of it."""

    provider_name: Required[str]
    provider_version: str | None
    provider_version_constraint: str | None


class TerraformProviderGeneratorMetadata(DeclaredStruct, keys=GeneratorMetadataDict):
    """The provider's local name, and the version that is required of it."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[GeneratorMetadataDict]) -> None: ...


GeneratorMetadata = GeneratorMetadataDict | TerraformProviderGeneratorMetadata
