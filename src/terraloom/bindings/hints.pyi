"""The vocabulary of generated stubs, which import it as `_t`. It exists for type checkers only.

A provider's own classes may be called `Resource` or `Sequence`, so a stub binds no other name.
"""

import builtins as builtins
from collections.abc import Iterator, Mapping as Mapping, Sequence as Sequence
from typing import (
    Any as Any,
    Generic,
    Never,
    Protocol,
    Required as Required,
    TypeAlias,
    TypedDict as TypedDict,
    TypeVar,
    Unpack as Unpack,
    dataclass_transform,
)

from terraloom import (
    BoolRef as BoolRef,
    Construct as Construct,
    IResolvable,
    ListRef as ListRef,
    MapRef as MapRef,
    TerraformCount,
    TerraformIterator,
    TerraformModuleProvider,
    TerraformProvider,
    bindings,
)
from terraloom.bindings import (
    Attr as Attr,
    DataSource as DataSource,
    EphemeralResource as EphemeralResource,
    ListView as ListView,
    MapView as MapView,
    ObjectView as ObjectView,
    Provider as Provider,
    ProviderFunctions as ProviderFunctions,
    Resource as Resource,
)
from terraloom.bindings.modules import Module as Module
from terraloom.elements.argument_types import EphemeralMetaArguments, MetaArguments
from terraloom.elements.lifecycle import (
    EphemeralLifecycleDict,
    LifecycleDict,
    ModuleLifecycleDict,
    TerraformEphemeralResourceLifecycle,
    TerraformResourceLifecycle,
)
from terraloom.elements.modules import ModuleArguments
from terraloom.elements.provisioners import Connection, Provisioner

_Read = TypeVar("_Read")
_Value = TypeVar("_Value", contravariant=True)

Ref: TypeAlias = IResolvable
Bool: TypeAlias = bool | IResolvable

Meta: TypeAlias = MetaArguments
DataMeta: TypeAlias = MetaArguments
EphemeralMeta: TypeAlias = EphemeralMetaArguments
ModuleMeta: TypeAlias = ModuleArguments

class ProviderMeta(TypedDict, total=False):
    alias: str | None
    for_each: TerraformIterator | None

class ListOfStrings(Protocol):
    """`Sequence[str]`, less `str` itself, whose `__contains__` does not take every object."""

    def __contains__(self, value: object, /) -> bool: ...
    def __iter__(self) -> Iterator[str]: ...
    def __getitem__(self, index: int, /) -> str: ...

Strings: TypeAlias = ListOfStrings

# Not Final, which pyright knows only when it comes straight from `typing`.
ReadOnly: TypeAlias = Attr[_Read, Never]

class WriteOnly(Generic[_Value]):
    """A field that can be set but not read."""

    def __set__(self, holder: object, value: _Value) -> None: ...

@dataclass_transform(kw_only_default=True, frozen_default=True)
class Struct(bindings.Struct): ...

class _RepeatConfig(Struct):
    count: float | TerraformCount | None = None
    for_each: TerraformIterator | None = None
    depends_on: Sequence[object] | None = None

class Config(_RepeatConfig):
    provider: TerraformProvider | None = None
    lifecycle: LifecycleDict | TerraformResourceLifecycle | None = None
    provisioners: Sequence[Provisioner] | None = None
    connection: Connection | None = None

class EphemeralConfig(_RepeatConfig):
    provider: TerraformProvider | None = None
    lifecycle: EphemeralLifecycleDict | TerraformEphemeralResourceLifecycle | None = None

class ProviderConfig(Struct):
    alias: str | None = None
    for_each: TerraformIterator | None = None

class ModuleConfig(_RepeatConfig):
    providers: (
        Sequence[TerraformProvider | TerraformModuleProvider] | Mapping[str, TerraformProvider] | None
    ) = None
    skip_asset_creation_from_local_modules: bool | None = None
    lifecycle: ModuleLifecycleDict | None = None
