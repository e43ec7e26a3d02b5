from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from terraloom.elements.argument_types import RepeatArguments
from terraloom.elements.meta_arguments import RepeatableElement, check_provider, typed
from terraloom.elements.provider import TerraformProvider
from terraloom.errors import FieldError, TerraloomError
from terraloom.expr import data, markers
from terraloom.expr.refs import AnyRef, BoolRef, ListRef, NumberRef, StringRef
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.synth.lowering import Lowering

_RESERVED = frozenset(["source", "version", "providers", "count", "for_each", "lifecycle", "depends_on"])


class TerraformModuleProvider(NamedTuple):
    """A provider, and the alias by which the module knows it."""

    module_alias: str
    provider: TerraformProvider


class ModuleArguments(RepeatArguments, total=False):
    # A mapping gives the module's own name for each provider, such as "google.west".
    providers: Sequence[TerraformProvider | TerraformModuleProvider] | Mapping[str, TerraformProvider] | None
    skip_asset_creation_from_local_modules: bool | None


class TerraformModule(RepeatableElement):
    """A call of a module. A subclass gives the inputs, through `_synthesize_attributes`."""

    _address_prefix = "module"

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
        self._module_providers: dict[str, TerraformProvider | TerraformModuleProvider] = {}
        self._given_source = source = os.fspath(source)
        self._skip_copy = settings.pop("skip_asset_creation_from_local_modules", None)
        if source.startswith(("./", "../")) and not self._skip_copy:
            from terraloom.elements.assets.module_assets import copied_source

            source = copied_source(self, source)
        self._module_source, self._module_version = source, version
        providers = settings.pop("providers", None)
        self._names_providers = providers is not None
        for each in providers or ():
            self.add_provider(*((providers[each], each) if isinstance(providers, Mapping) else (each,)))
        self._apply_settings(settings)

    @property
    def source(self) -> str:
        return self._module_source

    @property
    def version(self) -> str | None:
        return self._module_version

    @property
    def skip_asset_creation_from_local_modules(self) -> bool | None:
        return self._skip_copy  # type: ignore[no-any-return]

    @property
    def providers(self) -> list[TerraformProvider | TerraformModuleProvider] | None:
        return list(self._module_providers.values()) or None

    def add_provider(
        self, provider: TerraformProvider | TerraformModuleProvider, name: str | None = None
    ) -> None:
        try:
            if isinstance(provider, Mapping):
                provider = TerraformModuleProvider(
                    provider.get("module_alias") or provider["moduleAlias"], provider["provider"]
                )
            if isinstance(provider, TerraformModuleProvider):
                name = f"{check_provider(provider.provider).terraform_resource_type}.{provider.module_alias}"
            else:
                name = name or check_provider(provider).terraform_resource_type
            if name in self._module_providers:
                raise FieldError(
                    f'two providers are passed as "{name}".', "Use TerraformModuleProvider for one."
                )
        except TerraloomError as error:
            raise error.inside("providers").here(self.node.path) from None
        self._module_providers[name] = provider

    def interpolation_for_output(self, module_output: str) -> Any:
        return self._reference(module_output, AnyRef)

    def get_string(self, output: str) -> str:
        return self._reference(output, StringRef)  # type: ignore[no-any-return]

    def _is_sensitive(self, path: str) -> bool:
        named = re.search(r"\.([^\W\d][\w-]*)", path)
        return self._is_sensitive_output(named[1] if named else "")

    def _is_sensitive_output(self, name: str) -> bool:
        """For a reader in another stack; "" is all outputs. What cannot be seen counts as secret."""
        secret = self._secret_outputs
        return secret.get(name, True) if name else not secret or any(secret.values())

    @cached_property
    def _secret_outputs(self) -> Mapping[str, bool]:
        from terraloom.elements.assets.asset import project_path

        source = self._given_source
        if (not source.startswith(("./", "../")) and not os.path.isabs(source)) or markers.has_marker(source):
            return {}
        from terraloom.document.module_interface import secret_outputs

        return secret_outputs(project_path(self, source))

    def _synthesize_attributes(self) -> dict[str, Any]:
        return {}

    def _emit(self, lowering: Lowering) -> None:
        body = lowering.arguments(self._synthesize_attributes())
        if name := min(body.keys() & _RESERVED, default=""):
            raise FieldError(
                f'"{name}" cannot be the name of a module\'s variable.', f"Pass {name}= to the module."
            )
        body |= lowering.arguments({"source": self._module_source})
        if self._module_version is not None:
            body |= lowering.constants({"version": typed("string")(self._module_version)})
        if self._module_providers or self._names_providers:
            body["providers"] = {
                name: lowering.provider_name(
                    each.provider if isinstance(each, TerraformModuleProvider) else each
                )
                for name, each in self._module_providers.items()
            }
        body = lowering.overridden(self, body | self._lower_settings(lowering))
        body["//"] = {"metadata": {"path": self.node.path, "uniqueId": self.friendly_unique_id}}
        lowering.section("module")[self.friendly_unique_id] = body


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
        self._module_variables: dict[str, Any] = {}
        for name, value in (variables or {}).items():
            self.set(name, value)

    @property
    def variables(self) -> dict[str, Any] | None:
        return data.snapshot(self._module_variables) or None

    def set(self, variable: str, value: object) -> None:
        try:
            self._module_variables[variable] = data.snapshot(value)
        except TerraloomError as error:
            raise error.inside(variable).here(self.node.path) from None

    def get(self, output: str) -> Any:
        return self._reference(output, AnyRef)

    def get_number(self, output: str) -> float:
        return self._reference(output, NumberRef)  # type: ignore[no-any-return]

    def get_boolean(self, output: str) -> BoolRef:
        return self._reference(output, BoolRef)  # type: ignore[no-any-return]

    def get_list(self, output: str) -> ListRef[Any]:
        return self._reference(output, ListRef)  # type: ignore[no-any-return]

    def _synthesize_attributes(self) -> dict[str, Any]:
        return self._module_variables
