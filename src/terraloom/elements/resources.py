"""Resources, data sources and ephemeral resources."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard, Unpack

from terraloom._support.lazy import loaded_later
from terraloom.elements.element import AttributeGetters
from terraloom.elements.emitter import Emitter
from terraloom.elements.meta_arguments import (
    RepeatableElement,
    Setting,
    apply_settings,
    emit_meta_arguments,
    list_of_checked,
    typed,
)
from terraloom.elements.nodes import BlockType, ElementNode
from terraloom.elements.provider import (
    ProvidedElement,
    TerraformProvider,
    check_provider,
    declare_type,
    emit_arguments,
    provider_name,
)
from terraloom.errors import SynthesisError
from terraloom.expr import build
from terraloom.project.features import ProviderFeature
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.argument_types import EphemeralMetaArguments, MetaArguments
    from terraloom.elements.generator_metadata import GeneratorMetadata
    from terraloom.elements.lifecycle import (
        EphemeralLifecycleDict,
        LifecycleDict,
        TerraformEphemeralResourceLifecycle,
        TerraformResourceLifecycle,
    )
    from terraloom.elements.moves import (
        TerraformResourceImport,
        TerraformResourceMoveById,
        TerraformResourceMoveByTarget,
    )
    from terraloom.elements.provisioners import Connection, Provisioner
    from terraloom.expr.iterators import TerraformCount, TerraformIterator


_check_lifecycle = loaded_later("elements.lifecycle", "check_lifecycle")
_check_connection = loaded_later("elements.provisioners", "check_connection")
_check_provisioner = loaded_later("elements.provisioners", "check_provisioner")
_META = RepeatableElement.__block__.settings | {"provider", "lifecycle", "connection", "provisioners"}


class _TypedElement(ProvidedElement, RepeatableElement, AttributeGetters):
    """What the three kinds share."""

    provider: Setting[TerraformProvider, TerraformProvider] = Setting(check_provider)

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        terraform_resource_type: str,
        terraform_generator_metadata: GeneratorMetadata | None = None,
        **meta: Unpack[MetaArguments],
    ) -> None:
        super().__init__(scope, id, self.__block__.of_type(terraform_resource_type).prefix)
        declare_type(self, terraform_resource_type, terraform_generator_metadata)
        apply_settings(self, meta)

    @property
    def terraform_meta_arguments(self) -> dict[str, Any]:
        """The meta-arguments that are set, by name."""
        return dict(self.node.settings)

    def __emit__(self, out: Emitter) -> None:
        node, body = self.node, emit_arguments(self, out)
        if node.settings:
            body |= _emit_settings(node, out)
        if self.terraform_generator_metadata:
            provider = self.terraform_generator_metadata.__values__["provider_name"]
            if out.lacks_provider(provider) and "provider" not in body:
                raise SynthesisError(
                    f'the stack has no "{provider}" provider.',
                    f"Create a {provider.title().replace('-', '')}Provider in {node.region.path}.",
                )
            # CDKTF leaves a google-beta resource to the google provider, and state from it says so.
            if not out.reads_templates and self.terraform_resource_type.partition("_")[0] != provider:
                body.setdefault("provider", provider)
        if node.overrides:
            out.overridden(node, body)
        name = node.name or self.friendly_unique_id
        body["//"] = {"metadata": {"path": node.path, "uniqueId": name}}
        out.blocks_like(node, node.enclosing_check if node.block.section == "data" else ())[name] = body


def _emit_settings(node: ElementNode, out: Emitter) -> dict[str, Any]:
    body, settings = emit_meta_arguments(node, out), node.settings
    if "provider" in settings:
        body["provider"] = provider_name(settings["provider"], node, out)
    if "connection" in settings:
        body |= out.arguments({"connection": settings["connection"]})
    if settings.get("provisioners"):
        from terraloom.elements.provisioners import provisioner_blocks

        body |= out.expressions({"provisioner": provisioner_blocks(settings["provisioners"])})
    return body


class TerraformResource(_TypedElement):
    """A managed resource. Use it directly, with `add_override`, for a type that has no bindings."""

    __block__ = BlockType("resource", is_object=True, settings=_META)
    __import: TerraformResourceImport | None = None
    __moved_from: tuple[str, ...] = ()
    __moved_to: TerraformResourceMoveByTarget | str | None = None

    lifecycle: Setting[TerraformResourceLifecycle, LifecycleDict | TerraformResourceLifecycle] = Setting(
        _check_lifecycle
    )
    connection: Setting[Any, Connection] = Setting(_check_connection)
    provisioners: Setting[list[Any], Sequence[Provisioner]] = Setting(list_of_checked(_check_provisioner))

    @staticmethod
    def is_terraform_resource(x: object) -> TypeGuard[TerraformResource]:
        """Whether `x` is a `TerraformResource`."""
        return isinstance(x, TerraformResource)

    def import_from(
        self, id: str | Mapping[str, str] | Sequence[str], provider: TerraformProvider | None = None
    ) -> None:
        """Adopt an existing object on the next apply.

        Under `for_each`, pass a dict from keys to ids, or an id made from the iterator's key or value. Under
        `count`, pass a list of ids. Synthesis raises `SynthesisError` if the two do not fit.
        """
        from terraloom.elements.moves import TerraformResourceImport

        self.__import = TerraformResourceImport(build.operand(id), provider)

    def move_from_id(self, id: str) -> None:
        """Take over the state of this address, such as `random_pet.old`."""
        if id not in self.__moved_from:
            self.__moved_from += (id,)

    def move_to_id(self, id: str) -> None:
        """Hand this resource's state to that address. The resource itself is no longer written."""
        self.__move_away(id)

    def move_to(self, move_target: str, index: str | float | None = None) -> None:
        """Hand this resource's state to the one that called `add_move_target` with this name."""
        from terraloom.elements.moves import TerraformResourceMoveByTarget

        self.__move_away(TerraformResourceMoveByTarget(move_target, build.operand(index)))

    def __move_away(self, destination: TerraformResourceMoveByTarget | str) -> None:
        if self.__moved_to is not None:
            raise SynthesisError("the resource is moved to two places.", "Keep one move.").here(
                self.node.path
            )
        self.__moved_to, self.node.is_moved_away = destination, True

    def add_move_target(self, move_target: str) -> None:
        """Be the destination of `move_to` with this name. Raises `ConstructError` if it is taken."""
        self.cdktf_stack.move_targets.add_resource_target(self, move_target)

    def has_resource_move(self) -> TerraformResourceMoveByTarget | TerraformResourceMoveById | None:
        """The resource's move away, or else its first move here; None if it has neither."""
        from terraloom.elements.moves import TerraformResourceMoveById

        if isinstance(self.__moved_to, str):
            return TerraformResourceMoveById(self.node.address, self.__moved_to)
        if self.__moved_to is None and self.__moved_from:
            return TerraformResourceMoveById(self.__moved_from[0], self.node.address)
        return self.__moved_to

    def _mark_write_only_attribute(self, value: Any) -> Any:
        if value is not None:
            self._register_provider_feature_usage(ProviderFeature.WRITE_ONLY_ATTRIBUTES)
        return value

    def __emit__(self, out: Emitter) -> None:
        if self.__moved_to is None:
            _TypedElement.__emit__(self, out)
        else:
            from terraloom.elements.moves import destination

            out.append(
                "moved", {"from": self.node.address, "to": destination(self.node, out, self.__moved_to)}
            )
        for source in self.__moved_from:
            out.append("moved", {"from": out.address(source), "to": self.node.address})
        if self.__import:
            from terraloom.elements.moves import emit_import

            emit_import(self.node, out, *self.__import)


def _only_for_resources(value: object) -> object:
    raise SynthesisError("only a managed resource can have this.", "Move it to a DataResource.")


class TerraformDataSource(_TypedElement):
    """A data source. Use it directly, with `add_override`, for a type that has no bindings."""

    __block__ = BlockType("data", is_object=True, settings=_META)

    lifecycle: Setting[TerraformResourceLifecycle, LifecycleDict | TerraformResourceLifecycle] = Setting(
        _check_lifecycle
    )
    connection: Setting[None, None] = Setting(_only_for_resources)
    provisioners: Setting[None, None] = Setting(_only_for_resources)

    @staticmethod
    def is_terraform_data_source(x: object) -> TypeGuard[TerraformDataSource]:
        """Whether `x` is a `TerraformDataSource`."""
        return isinstance(x, TerraformDataSource)


class TerraformEphemeralResource(_TypedElement):
    """A resource that exists only during a run, and is never stored in a plan or in state."""

    __block__ = BlockType("ephemeral", is_object=True, settings=_META - {"connection", "provisioners"})

    lifecycle: Setting[
        TerraformEphemeralResourceLifecycle, EphemeralLifecycleDict | TerraformEphemeralResourceLifecycle
    ] = Setting(loaded_later("elements.lifecycle", "check_ephemeral_lifecycle"))

    if TYPE_CHECKING:

        def __init__(
            self,
            scope: Construct,
            id: str,
            *,
            terraform_resource_type: str,
            terraform_generator_metadata: GeneratorMetadata | None = None,
            **meta: Unpack[EphemeralMetaArguments],
        ) -> None: ...

    @staticmethod
    def is_terraform_ephemeral_resource(x: object) -> TypeGuard[TerraformEphemeralResource]:
        """Whether `x` is a `TerraformEphemeralResource`."""
        return isinstance(x, TerraformEphemeralResource)

    def __emit__(self, out: Emitter) -> None:
        out.targets.require(ProviderFeature.EPHEMERAL_RESOURCES.value)
        super().__emit__(out)


class TerraformAction(_TypedElement):
    """An operation of a provider, which a resource's `lifecycle={"action_trigger": [...]}` runs.

    `action_type` is such as "aws_lambda_invoke", and `config` has its arguments under Terraform's names. Only
    Terraform has actions. Raises `FieldError` for an argument that it does not take.
    """

    __block__ = BlockType("action", is_object=True, settings=frozenset(["count", "for_each", "provider"]))

    config: Setting[Any, Mapping[str, object]] = Setting(typed(("map", "any")))

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        action_type: str,
        config: Mapping[str, object] | None = None,
        count: float | TerraformCount | None = None,
        for_each: TerraformIterator | None = None,
        provider: TerraformProvider | None = None,
    ) -> None:
        super().__init__(
            scope, id, terraform_resource_type=action_type, count=count, for_each=for_each, provider=provider
        )
        self.config = config

    def _synthesize_attributes(self) -> dict[str, Any]:
        return {"config": {name: value for name, value in (self.config or {}).items() if value is not None}}

    def __emit__(self, out: Emitter) -> None:
        out.targets.require("actions")
        super().__emit__(out)
