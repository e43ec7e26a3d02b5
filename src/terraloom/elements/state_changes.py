"""Blocks that change what state tracks: moved, import and removed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Protocol

from terraloom.elements.element import TerraformElement
from terraloom.elements.features import ProviderFeature
from terraloom.elements.logical_ids import legacy_logical_id
from terraloom.elements.meta_arguments import NO_SETTINGS, Setting, check_for_each, check_provider, typed
from terraloom.elements.provider import TerraformProvider
from terraloom.elements.provisioners import Provisioner, provisioner_blocks
from terraloom.elements.resources import TerraformResource
from terraloom.errors import FieldError
from terraloom.expr import data
from terraloom.expr.iterators import TerraformIterator
from terraloom.expr.nodes import Loop
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.synth.lowering import Lowering


class _Change(TerraformElement):
    """An address is a string, such as `"random_pet.old"`, a resource or a module, or `resource[key]`."""

    _given_settings: Mapping[str, Any] = NO_SETTINGS


class TerraformMoved(_Change):
    from_: Setting[Any, object] = Setting(data.snapshot)
    to: Setting[Any, object] = Setting(data.snapshot)

    def __init__(self, scope: Construct, id: str, *, from_: object, to: object) -> None:
        super().__init__(scope, id)
        self.from_, self.to = from_, to

    def _emit(self, lowering: Lowering) -> None:
        addresses = {"from": lowering.bare(self.from_), "to": lowering.bare(self.to)}
        lowering.append("moved", lowering.overridden(self, addresses))


class TerraformImport(_Change):
    """Adopt existing objects, by `import_id` or by `identity`."""

    to: Setting[Any, object] = Setting(data.snapshot)
    import_id: Setting[str, str] = Setting(typed("string"))
    identity: Setting[Any, Mapping[str, object]] = Setting(typed(("map", "any")))
    for_each: Setting[TerraformIterator, TerraformIterator] = Setting(check_for_each)
    provider: Setting[TerraformProvider, TerraformProvider] = Setting(check_provider)

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        to: object,
        import_id: str | None = None,
        identity: Mapping[str, object] | None = None,
        for_each: TerraformIterator | None = None,
        provider: TerraformProvider | None = None,
    ) -> None:
        super().__init__(scope, id)
        self.to, self.import_id, self.identity = to, import_id, identity
        self.for_each, self.provider = for_each, provider

    @property
    def _loop(self) -> Loop | None:
        return self.for_each._loop if self.for_each else None

    def _emit(self, lowering: Lowering) -> None:
        if (self.import_id is None) == (self.identity is None):
            raise FieldError("an import takes exactly one of import_id and identity.")
        if self.identity is not None:
            lowering.targets.require(ProviderFeature.RESOURCE_IDENTITY.value)
        if loop := self._loop:
            lowering.targets.require("import with for_each")
        body = lowering.arguments(
            {"id": self.import_id, "identity": self.identity, "for_each": loop and loop.keyed}
        )
        body["to"] = lowering.bare(self.to)
        if self.provider:
            body["provider"] = lowering.provider_name(self.provider)
        lowering.append("import", lowering.overridden(self, body))


class TerraformRemoved(_Change):
    """Stop managing an object. `destroy` has no default, because the two engines' defaults are opposite."""

    from_: Setting[Any, object] = Setting(data.snapshot)
    provisioners: Setting[Any, Sequence[Provisioner]] = Setting(provisioner_blocks)

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        from_: str,
        destroy: bool,
        provisioners: Sequence[Provisioner] | None = None,
    ) -> None:
        super().__init__(scope, id)
        if type(destroy) is not bool:
            raise FieldError("expected True or False.").inside("destroy").here(self.node.path)
        self.from_, self.provisioners, self._destroy = from_, provisioners, destroy

    def _emit(self, lowering: Lowering) -> None:
        lowering.targets.require("removed blocks")
        if self.provisioners:
            lowering.targets.require("provisioners in removed blocks")
        body = lowering.arguments({"lifecycle": {"destroy": self._destroy}, "provisioner": self.provisioners})
        lowering.append("removed", lowering.overridden(self, body | {"from": lowering.bare(self.from_)}))


class IImportableConfig(Protocol):
    terraform_resource_type: str
    import_id: str
    provider: TerraformProvider | None


class ImportableResource(TerraformElement):
    """An import block for a resource that the program does not declare yet."""

    _is_value = False

    def __init__(self, scope: Construct, name: str, config: IImportableConfig) -> None:
        super().__init__(scope, name, config.terraform_resource_type)
        self._import = (data.snapshot(config.import_id), config.provider)

    def _emit(self, lowering: Lowering) -> None:
        lowering.add_import(str(self._terraform_address), *self._import)


def import_only(
    scope: Construct, id: str, type_name: str, import_id: str, provider: TerraformProvider | None
) -> ImportableResource:
    config = SimpleNamespace(terraform_resource_type=type_name, import_id=import_id, provider=provider)
    return ImportableResource(scope, id, config)


class MigrateIds:
    """An aspect that moves each resource from the name that it had before CDKTF 0.17."""

    def visit(self, node: Construct) -> None:
        if isinstance(node, TerraformResource):
            stack = node.cdktf_stack.node
            old = legacy_logical_id(node.node.path[len(stack.path) - len(stack.id) :])
            if (source := f"{node.terraform_resource_type}.{old}") not in (
                *node._moved_from,
                node._terraform_address,
            ):
                node.move_from_id(source)
