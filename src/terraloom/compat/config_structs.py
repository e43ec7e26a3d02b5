"""CDKTF's `...Config` structs, which programs use to carry a constructor's keywords around."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from terraloom.shapes import Field, Shape, Struct
from terraloom.shapes.struct import field_property

_META = "connection count depends_on for_each lifecycle provider provisioners"
_EPHEMERAL_META = "count depends_on for_each lifecycle provider"
_TYPE = "terraform_resource_type terraform_generator_metadata"
_MODULE = "depends_on for_each providers skip_asset_creation_from_local_modules"


class _Keywords(Struct):
    """The names are checked here; the values by the constructor that gets them."""

    def __init_subclass__(cls, names: str = "") -> None:
        if names:
            fields = [Field(name, "", lambda value: value, "o") for name in names.split()]
            cls._shape = Shape(cls.__name__, lambda: fields)
            for field in fields:
                setattr(cls, field.name, field_property(field.name))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class AppConfig(
    _Keywords, names="context hcl_output outdir skip_backend_validation skip_validation stack_traces"
): ...


class DataConfig(_Keywords, names=f"{_META} input triggers_replace"): ...


class TerraformAssetConfig(_Keywords, names="path asset_hash type"): ...


class TerraformEphemeralMetaArguments(_Keywords, names=_EPHEMERAL_META): ...


class TerraformEphemeralResourceConfig(_Keywords, names=f"{_EPHEMERAL_META} {_TYPE}"): ...


class TerraformHclModuleConfig(_Keywords, names=f"{_MODULE} source version variables"): ...


class TerraformMetaArguments(_Keywords, names=_META): ...


class TerraformModuleConfig(_Keywords, names=f"{_MODULE} source version"): ...


class TerraformModuleUserConfig(_Keywords, names=_MODULE): ...


class TerraformOutputConfig(
    _Keywords, names="value depends_on description precondition sensitive static_id"
): ...


class TerraformProviderConfig(_Keywords, names=f"{_TYPE} terraform_provider_source"): ...


class TerraformResourceConfig(_Keywords, names=f"{_META} {_TYPE}"): ...


class TerraformVariableConfig(_Keywords, names="default description nullable sensitive type validation"): ...


class TestingAppConfig(
    _Keywords, names="context enable_future_flags fake_cdktf_json_path outdir stack_traces stub_version"
): ...


class EncodingOptions(_Keywords, names="display_hint"): ...


class LazyAnyValueOptions(_Keywords, names="display_hint omit_empty_array"): ...


class LazyListValueOptions(_Keywords, names="display_hint omit_empty"): ...


class LazyStringValueOptions(_Keywords, names="display_hint"): ...


class MetadataOptions(_Keywords, names="stack_trace stack_trace_override trace_from_function"): ...
