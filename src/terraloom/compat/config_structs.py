"""CDKTF's `...Config` structs, which programs use to carry a constructor's keywords around."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, is_typeddict

from terraloom.elements.argument_types import EphemeralMetaArguments, MetaArguments
from terraloom.elements.assets.asset import TerraformAsset
from terraloom.elements.modules import ModuleArguments, TerraformHclModule, TerraformModule
from terraloom.elements.provider import TerraformProvider
from terraloom.elements.resources import TerraformResource
from terraloom.elements.values import TerraformOutput, TerraformVariable
from terraloom.expr.token import Lazy, Token
from terraloom.shapes import Field, Shape, Struct
from terraloom.shapes.struct import field_property
from terraloom.synth.app import App
from terraloom.tree.construct import Node


class Keywords(Struct):
    """Holds the keywords `of` some classes, functions or TypedDicts. Whatever gets them checks the values."""

    def __init_subclass__(cls, of: list[Any] | None = None) -> None:
        if of:
            fields = [Field(name, "", lambda value: value, "o") for each in of for name in _keywords(each)]
            cls.__shape__ = Shape(cls.__name__, lambda: fields)
            for field in fields:
                setattr(cls, field.name, field_property(field.name))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _keywords(taker: Any) -> list[str]:
    if is_typeddict(taker):
        return list(taker.__annotations__)
    code = (taker.__init__ if isinstance(taker, type) else taker).__code__  # type: ignore[misc]
    return list(code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount])


class AppConfig(Keywords, of=[App]):
    """The keyword arguments of `App`, as one value."""


class TerraformAssetConfig(Keywords, of=[TerraformAsset]):
    """The keyword arguments of `TerraformAsset`, as one value."""


class TerraformEphemeralMetaArguments(Keywords, of=[EphemeralMetaArguments]):
    """The meta-arguments of an ephemeral resource, as one value."""


class TerraformEphemeralResourceConfig(Keywords, of=[TerraformResource, EphemeralMetaArguments]):
    """The keyword arguments of `TerraformEphemeralResource`, as one value."""


class TerraformHclModuleConfig(Keywords, of=[TerraformHclModule, ModuleArguments]):
    """The keyword arguments of `TerraformHclModule`, as one value."""


class TerraformMetaArguments(Keywords, of=[MetaArguments]):
    """The meta-arguments of a resource or a data source, as one value."""


class TerraformModuleConfig(Keywords, of=[TerraformModule, ModuleArguments]):
    """The keyword arguments of `TerraformModule`, as one value."""


class TerraformModuleUserConfig(Keywords, of=[ModuleArguments]):
    """The meta-arguments of a module call, as one value."""


class TerraformOutputConfig(Keywords, of=[TerraformOutput]):
    """The keyword arguments of `TerraformOutput`, as one value."""


class TerraformProviderConfig(Keywords, of=[TerraformProvider]):
    """The keyword arguments of `TerraformProvider`, as one value."""


class TerraformResourceConfig(Keywords, of=[TerraformResource, MetaArguments]):
    """The keyword arguments of `TerraformResource`, as one value."""


class TerraformVariableConfig(Keywords, of=[TerraformVariable]):
    """The keyword arguments of `TerraformVariable`, as one value."""


class EncodingOptions(Keywords, of=[Token.as_string]):
    """The keyword arguments of `Token.as_string`, as one value."""


class LazyAnyValueOptions(Keywords, of=[Lazy.any_value]):
    """The keyword arguments of `Lazy.any_value`, as one value."""


class LazyListValueOptions(Keywords, of=[Lazy.list_value]):
    """The keyword arguments of `Lazy.list_value`, as one value."""


class LazyStringValueOptions(Keywords, of=[Lazy.string_value]):
    """The keyword arguments of `Lazy.string_value`, as one value."""


class MetadataOptions(Keywords, of=[Node.add_metadata]):
    """The keyword arguments of `Node.add_metadata`, as one value."""
