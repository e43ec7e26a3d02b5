"""Blocks that change what state tracks: moved, import and removed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, Protocol

from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.meta_arguments import Setting, check_for_each, typed
from terraloom.elements.moves import emit_import
from terraloom.elements.nodes import BlockType
from terraloom.elements.provider import TerraformProvider, check_provider, provider_name
from terraloom.elements.provisioners import Provisioner, provisioner_blocks
from terraloom.elements.resources import TerraformResource
from terraloom.errors import FieldError
from terraloom.expr import data
from terraloom.expr.iterators import TerraformIterator
from terraloom.project.features import ProviderFeature
from terraloom.project.logical_ids import legacy_logical_id
from terraloom.tree.construct import Construct


class TerraformMoved(TerraformElement):
    """Move state. An address is a string such as `"random_pet.old"`, an element, or `element[key]`."""

    from_: Setting[Any, object] = Setting(data.snapshot)
    to: Setting[Any, object] = Setting(data.snapshot)

    def __init__(self, scope: Construct, id: str, *, from_: object, to: object) -> None:
        super().__init__(scope, id)
        self.from_, self.to = from_, to

    def __emit__(self, out: Emitter) -> None:
        addresses = {"from": out.address(self.from_), "to": out.address(self.to)}
        out.append("moved", out.overridden(self.node, addresses))


class TerraformImport(TerraformElement):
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

    def __emit__(self, out: Emitter) -> None:
        if (self.import_id is None) == (self.identity is None):
            raise FieldError("an import takes exactly one of import_id and identity.")
        if self.identity is not None:
            out.targets.require(ProviderFeature.RESOURCE_IDENTITY.value)
        if loop := self.node.loop:
            out.targets.require("import with for_each")
        body = out.arguments(
            {"id": self.import_id, "identity": self.identity, "for_each": loop and loop.keyed}
        )
        body["to"] = out.address(self.to)
        if self.provider:
            body["provider"] = provider_name(self.provider, self.node, out)
        out.append("import", out.overridden(self.node, body))


class TerraformRemoved(TerraformElement):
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
        self.from_, self.provisioners, self.__destroy = from_, provisioners, destroy

    def __emit__(self, out: Emitter) -> None:
        out.targets.require("removed blocks")
        if self.provisioners:
            out.targets.require("provisioners in removed blocks")
        body = out.arguments({"lifecycle": {"destroy": self.__destroy}, "provisioner": self.provisioners})
        out.append("removed", out.overridden(self.node, body | {"from": out.address(self.from_)}))


class IImportableConfig(Protocol):
    """What an `ImportableResource` adopts."""

    terraform_resource_type: str
    import_id: str
    provider: TerraformProvider | None


class ImportableResource(TerraformElement):
    """An import block for a resource that the program does not declare yet."""

    __block__ = BlockType("import", is_value=False)

    def __init__(self, scope: Construct, name: str, config: IImportableConfig) -> None:
        super().__init__(scope, name, config.terraform_resource_type)
        self.__import = (data.snapshot(config.import_id), config.provider)

    def __emit__(self, out: Emitter) -> None:
        emit_import(self.node, out, *self.__import)


def import_only(
    scope: Construct, id: str, type_name: str, import_id: str, provider: TerraformProvider | None
) -> ImportableResource:
    """An `ImportableResource`, from plain arguments."""
    config = SimpleNamespace(terraform_resource_type=type_name, import_id=import_id, provider=provider)
    return ImportableResource(scope, id, config)


class MigrateIds:
    """An aspect that moves each resource from the name that it had before CDKTF 0.17."""

    def visit(self, node: Construct) -> None:
        """Add the move, if the construct is a resource whose name has changed."""
        if isinstance(node, TerraformResource):
            stack = node.node.region
            old = legacy_logical_id(node.node.path[len(stack.path) - len(stack.id) :])
            if (source := f"{node.terraform_resource_type}.{old}") != node.node.address:
                node.move_from_id(source)
