"""Resources, data sources and ephemeral resources."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeGuard, Unpack

from terraloom._support.lazy import loaded_later
from terraloom.elements.element import AttributeGetters
from terraloom.elements.features import ProviderFeature
from terraloom.elements.meta_arguments import (
    RepeatableElement,
    Setting,
    check_provider,
    list_of_checked,
)
from terraloom.elements.provider import ProvidedElement, TerraformProvider
from terraloom.errors import SynthesisError
from terraloom.expr import build, data
from terraloom.expr.nodes import Data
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
    from terraloom.synth.lowering import Lowering


_check_lifecycle = loaded_later("elements.lifecycle", "check_lifecycle")
_check_connection = loaded_later("elements.provisioners", "check_connection")
_check_provisioner = loaded_later("elements.provisioners", "check_provisioner")


class _TypedElement(ProvidedElement, RepeatableElement, AttributeGetters):
    """What the three kinds share."""

    _config_section: ClassVar[str]
    _setting_names = RepeatableElement._setting_names | {
        "provider",
        "lifecycle",
        "connection",
        "provisioners",
    }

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
        super().__init__(scope, id)
        self._declare(terraform_resource_type, terraform_generator_metadata)
        self._address_prefix = address_prefix(self._config_section, terraform_resource_type)
        self._apply_settings(meta)

    @property
    def terraform_meta_arguments(self) -> dict[str, Any]:
        return dict(self._given_settings)

    def _emit(self, lowering: Lowering) -> None:
        body = self._lower_arguments(lowering)
        if self._given_settings:
            body |= self._lower_settings(lowering)
        lowering.choose_provider(self, body)
        if self._raw_overrides:
            lowering.overridden(self, body)
        name = self._logical_id or self.friendly_unique_id
        body["//"] = {"metadata": {"path": self.node.path, "uniqueId": name}}
        self._blocks_of_type(lowering)[name] = body

    def _blocks_of_type(self, lowering: Lowering) -> dict[str, Any]:
        return lowering.group(self._config_section, self)

    def _lower_settings(self, lowering: Lowering) -> dict[str, Any]:
        body, settings = super()._lower_settings(lowering), self._given_settings
        if "provider" in settings:
            body["provider"] = lowering.provider_name(settings["provider"])
        if "lifecycle" in settings:
            body["lifecycle"] = self._lower_lifecycle(lowering, dict(settings["lifecycle"]._values))
        return body

    def _lower_lifecycle(self, lowering: Lowering, values: dict[str, Data]) -> dict[str, Any]:
        ignored, triggers = values.pop("ignore_changes", None), values.pop("replace_triggered_by", None)
        lifecycle: dict[str, Any] = lowering.mapping({"lifecycle": values})["lifecycle"]
        if ignored is not None:
            own = f"{self._terraform_address}."
            names = [
                lowering.bare(name).removeprefix(own)
                for name in ([ignored] if type(ignored) is str else ignored)
            ]
            lifecycle["ignore_changes"] = "all" if names == ["all"] else names
        if triggers is not None:
            lifecycle["replace_triggered_by"] = [lowering.bare(trigger) for trigger in triggers]
        return lifecycle


def address_prefix(section: str, type_name: str) -> str:
    return type_name if section == "resource" else f"{section}.{type_name}"


class TerraformResource(_TypedElement):
    """A managed resource. Use it directly, with `add_override`, for a type that has no bindings."""

    _config_section = "resource"
    _import: TerraformResourceImport | None = None
    _moved_from: tuple[str, ...] = ()
    _moved_to: TerraformResourceMoveByTarget | str | None = None

    lifecycle: Setting[TerraformResourceLifecycle, LifecycleDict | TerraformResourceLifecycle] = Setting(
        _check_lifecycle
    )
    connection: Setting[Any, Connection] = Setting(_check_connection)
    provisioners: Setting[list[Any], Sequence[Provisioner]] = Setting(list_of_checked(_check_provisioner))

    @staticmethod
    def is_terraform_resource(x: object) -> TypeGuard[TerraformResource]:
        return isinstance(x, TerraformResource)

    def import_from(self, id: str, provider: TerraformProvider | None = None) -> None:
        """Adopt an existing object on the next apply."""
        from terraloom.elements.moves import TerraformResourceImport

        self._import = TerraformResourceImport(build.operand(id), provider)

    def move_from_id(self, id: str) -> None:
        """Take over the state of this address, such as `random_pet.old`."""
        self._moved_from = (*self._moved_from, id)

    def move_to_id(self, id: str) -> None:
        """Hand this resource's state to that address. The resource itself is no longer written."""
        self._move_away(id)

    def move_to(self, move_target: str, index: str | float | None = None) -> None:
        """Hand this resource's state to the one that called `add_move_target` with this name."""
        from terraloom.elements.moves import TerraformResourceMoveByTarget

        self._move_away(TerraformResourceMoveByTarget(move_target, build.operand(index)))

    def _move_away(self, destination: TerraformResourceMoveByTarget | str) -> None:
        if self._moved_to is not None:
            raise SynthesisError("the resource is moved to two places.", "Keep one move.").here(
                self.node.path
            )
        self._moved_to = destination

    def add_move_target(self, move_target: str) -> None:
        self.cdktf_stack.move_targets.add_resource_target(self, move_target)

    def has_resource_move(self) -> TerraformResourceMoveByTarget | TerraformResourceMoveById | None:
        from terraloom.elements.moves import TerraformResourceMoveById

        if isinstance(self._moved_to, str):
            return TerraformResourceMoveById(str(self._terraform_address), self._moved_to)
        if self._moved_to is None and self._moved_from:
            return TerraformResourceMoveById(self._moved_from[0], str(self._terraform_address))
        return self._moved_to

    def _mark_write_only_attribute(self, value: Any) -> Any:
        if value is not None:
            self._register_provider_feature_usage(ProviderFeature.WRITE_ONLY_ATTRIBUTES)
        return value

    def _emit(self, lowering: Lowering) -> None:
        if self._moved_to is None:
            _TypedElement._emit(self, lowering)
        else:
            from terraloom.elements.moves import destination

            lowering.append(
                "moved", {"from": self._terraform_address, "to": destination(lowering, self._moved_to)}
            )
        for source in self._moved_from:
            lowering.append("moved", {"from": lowering.bare(source), "to": self._terraform_address})
        if self._import:
            lowering.add_import(str(self._terraform_address), *self._import)

    def _lower_settings(self, lowering: Lowering) -> dict[str, Any]:
        body, blocks = super()._lower_settings(lowering), {}
        if self.connection:
            blocks["connection"] = data.snapshot(self.connection)
        if self.provisioners:
            from terraloom.elements.provisioners import provisioner_blocks

            blocks["provisioner"] = provisioner_blocks(self.provisioners)
        return body | lowering.mapping(blocks)


def _only_for_resources(value: object) -> object:
    raise SynthesisError("only a managed resource can have this.", "Move it to a DataResource.")


class TerraformDataSource(_TypedElement):
    _config_section = "data"

    lifecycle: Setting[TerraformResourceLifecycle, LifecycleDict | TerraformResourceLifecycle] = Setting(
        _check_lifecycle
    )
    connection: Setting[None, None] = Setting(_only_for_resources)
    provisioners: Setting[None, None] = Setting(_only_for_resources)

    @staticmethod
    def is_terraform_data_source(x: object) -> TypeGuard[TerraformDataSource]:
        return isinstance(x, TerraformDataSource)

    def _blocks_of_type(self, lowering: Lowering) -> dict[str, Any]:
        check: Any = self.node.scope
        if getattr(check, "_address_prefix", None) != "check":
            return super()._blocks_of_type(lowering)
        lowering.note_layout("data", self)
        return lowering.section("check", check.friendly_unique_id, "data", self.terraform_resource_type)


class TerraformEphemeralResource(_TypedElement):
    """A resource that exists only during a run, and is never stored in a plan or in state."""

    _config_section = "ephemeral"
    _setting_names = RepeatableElement._setting_names | {"provider", "lifecycle"}
    _engine_features = (ProviderFeature.EPHEMERAL_RESOURCES.value,)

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
        return isinstance(x, TerraformEphemeralResource)
