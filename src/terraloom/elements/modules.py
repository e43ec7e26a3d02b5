"""Calls of modules."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Unpack

from terraloom.elements.argument_types import RepeatArguments
from terraloom.elements.emitter import Emitter
from terraloom.elements.lifecycle import ModuleLifecycle, ModuleLifecycleDict, check_module_lifecycle
from terraloom.elements.meta_arguments import (
    RepeatableElement,
    Setting,
    apply_settings,
    emit_meta_arguments,
    typed,
)
from terraloom.elements.nodes import BlockType
from terraloom.elements.provider import TerraformProvider, check_provider, provider_name
from terraloom.errors import FieldError, TerraloomError
from terraloom.expr import data, markers
from terraloom.expr.refs import AnyRef, BoolRef, ListRef, NumberRef, StringRef
from terraloom.tree.construct import Construct

_RESERVED = frozenset(["source", "version", "providers", "count", "for_each", "lifecycle", "depends_on"])


class TerraformModuleProvider(NamedTuple):
    """A provider, and the alias by which the module knows it."""

    module_alias: str
    provider: TerraformProvider


class ModuleArguments(RepeatArguments, total=False):
    """The meta-arguments of a module call."""

    # A mapping gives the module's own name for each provider, such as "google.west".
    providers: Sequence[TerraformProvider | TerraformModuleProvider] | Mapping[str, TerraformProvider] | None
    skip_asset_creation_from_local_modules: bool | None
    lifecycle: ModuleLifecycleDict | None


class TerraformModule(RepeatableElement):
    """A call of a module. A subclass gives the inputs, through `_synthesize_attributes`."""

    __block__ = BlockType(
        "module", "module", is_object=True, settings=frozenset(ModuleArguments.__annotations__)
    )
    lifecycle: Setting[ModuleLifecycle, ModuleLifecycleDict] = Setting(check_module_lifecycle)

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        source: str | os.PathLike[str],
        version: str | None = None,
        **meta: Unpack[ModuleArguments],
    ) -> None:
        super().__init__(scope, id)
        settings: dict[str, Any] = dict(meta)
        self.__providers: dict[str, TerraformProvider | TerraformModuleProvider] = {}
        self.__given_source = source = os.fspath(source)
        self.__skip_copy = settings.pop("skip_asset_creation_from_local_modules", None)
        if source.startswith(("./", "../")) and not self.__skip_copy:
            from terraloom.elements.assets.module_assets import local_source

            source = local_source(self, source)
        self.__source, self.__version = source, version
        providers = settings.pop("providers", None)
        self.__names_providers = providers is not None
        for each in providers or ():
            self.add_provider(*((providers[each], each) if isinstance(providers, Mapping) else (each,)))
        apply_settings(self, settings)

    @property
    def source(self) -> str:
        """The source as it is written."""
        return self.__source

    @property
    def version(self) -> str | None:
        """The version constraint, for a module from a registry."""
        return self.__version

    @property
    def skip_asset_creation_from_local_modules(self) -> bool | None:
        """Whether a local source is written as it was given, and not copied."""
        return self.__skip_copy  # type: ignore[no-any-return]

    @property
    def providers(self) -> list[TerraformProvider | TerraformModuleProvider] | None:
        """The providers that are passed to the module; None if it inherits them."""
        return list(self.__providers.values()) or None

    def add_provider(
        self, provider: TerraformProvider | TerraformModuleProvider, name: str | None = None
    ) -> None:
        """Pass a provider, under the module's own `name` for it. Raises `FieldError` if that is taken."""
        try:
            if isinstance(provider, Mapping):
                provider = TerraformModuleProvider(
                    provider.get("module_alias") or provider["moduleAlias"], provider["provider"]
                )
            if isinstance(provider, TerraformModuleProvider):
                name = f"{check_provider(provider.provider).terraform_resource_type}.{provider.module_alias}"
            else:
                name = name or check_provider(provider).terraform_resource_type
            if name in self.__providers:
                raise FieldError(
                    f'two providers are passed as "{name}".', "Use TerraformModuleProvider for one."
                )
        except TerraloomError as error:
            raise error.inside("providers").here(self.node.path) from None
        self.__providers[name] = provider

    def interpolation_for_output(self, module_output: str) -> Any:
        """A reference to an output, of whatever type."""
        return self.node.reference(module_output, AnyRef)

    def get_string(self, output: str) -> str:
        """A reference to an output, as a string."""
        return self.node.reference(output, StringRef)  # type: ignore[no-any-return]

    def __is_secret__(self, names: tuple[str, ...]) -> bool:
        # What cannot be seen counts as secret.
        secret = self.__secret_outputs__
        return secret.get(names[0], True) if names else not secret or any(secret.values())

    @cached_property
    def __secret_outputs__(self) -> Mapping[str, bool]:
        from terraloom.elements.assets.asset import project_path

        source = self.__given_source
        if (not source.startswith(("./", "../")) and not os.path.isabs(source)) or markers.has_marker(source):
            return {}
        from terraloom.document.module_interface import secret_outputs

        return secret_outputs(project_path(self, source))

    def _synthesize_attributes(self) -> dict[str, Any]:
        return dict(self.node.values)

    def __emit__(self, out: Emitter) -> None:
        body = out.arguments(self._synthesize_attributes())
        if name := min(body.keys() & _RESERVED, default=""):
            raise FieldError(
                f'"{name}" cannot be the name of a module\'s variable.', f"Pass {name}= to the module."
            )
        body |= out.arguments({"source": self.__source})
        if self.__version is not None:
            body |= out.literals({"version": typed("string")(self.__version)})
        if self.__providers or self.__names_providers:
            body["providers"] = {
                name: provider_name(
                    each.provider if isinstance(each, TerraformModuleProvider) else each, self.node, out
                )
                for name, each in self.__providers.items()
            }
        body = out.overridden(self.node, body | emit_meta_arguments(self.node, out))
        body["//"] = {"metadata": {"path": self.node.path, "uniqueId": self.friendly_unique_id}}
        out.section("module")[self.friendly_unique_id] = body


class TerraformHclModule(TerraformModule):
    """Any module, with no bindings. A variable of None is left out; `Token.null_value()` passes null."""

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        source: str | os.PathLike[str],
        version: str | None = None,
        variables: Mapping[str, object] | None = None,
        **meta: Unpack[ModuleArguments],
    ) -> None:
        super().__init__(scope, id, source=source, version=version, **meta)
        self.node.values = {}
        for name, value in (variables or {}).items():
            self.set(name, value)

    @property
    def variables(self) -> dict[str, Any] | None:
        """A copy of the inputs; None if there are none."""
        return data.snapshot(self.node.values) or None

    def set(self, variable: str, value: object) -> None:
        """Give an input a value. Raises `FieldError` if Terraform has no such kind of value."""
        self.node.values[variable] = self.node.checked(data.snapshot, value, variable)

    def get(self, output: str) -> Any:
        """A reference to an output, of whatever type."""
        return self.node.reference(output, AnyRef)

    def get_number(self, output: str) -> float:
        """A reference to an output, as a number."""
        return self.node.reference(output, NumberRef)  # type: ignore[no-any-return]

    def get_boolean(self, output: str) -> BoolRef:
        """A reference to an output, as a bool."""
        return self.node.reference(output, BoolRef)  # type: ignore[no-any-return]

    def get_list(self, output: str) -> ListRef[Any]:
        """A reference to an output, as a list."""
        return self.node.reference(output, ListRef)  # type: ignore[no-any-return]
