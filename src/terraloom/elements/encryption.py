from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from terraloom.elements.element import TerraformElement
from terraloom.elements.meta_arguments import NO_SETTINGS, Setting, typed
from terraloom.errors import FieldError
from terraloom.expr.nodes import is_valid_name
from terraloom.synth.index import ENCRYPTION
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.synth.lowering import Lowering


class StateEncryption(TerraformElement):
    """OpenTofu's encryption of a stack's state and saved plans, with AES-GCM.

    `key_provider` is "pbkdf2", "gcp_kms", "aws_kms" or another of the engine's, and `settings` are its
    arguments. The state records `key_name`, so changing it makes the state unreadable.
    `migrate_from_unencrypted` lets the next deploy read a state that is not encrypted yet.
    """

    _given_settings: Mapping[str, Any] = NO_SETTINGS
    settings: Setting[Any, Mapping[str, object]] = Setting(typed(("map", "any")))

    def __init__(
        self,
        scope: Construct,
        *,
        key_provider: str,
        settings: Mapping[str, object],
        key_name: str = "main",
        migrate_from_unencrypted: bool = False,
    ) -> None:
        super().__init__(scope, "encryption")
        for name in (key_provider, key_name):
            if not is_valid_name(name):
                raise FieldError(f"{name!r} is not a name.", "Use letters, digits and _.").here(
                    self.node.path
                )
        self.settings = settings
        self._key = (key_provider, key_name)
        self._migrating = migrate_from_unencrypted

    @property
    def _terraform_address(self) -> str:
        return ENCRYPTION

    def _emit(self, lowering: Lowering) -> None:
        lowering.targets.require("state encryption")
        provider, name = self._key
        use: dict[str, Any] = {"method": f"method.aes_gcm.{name}"}
        methods: dict[str, Any] = {"aes_gcm": {name: {"keys": f"${{key_provider.{provider}.{name}}}"}}}
        if self._migrating:
            methods["unencrypted"] = {"before": {}}
            use["fallback"] = {"method": "method.unencrypted.before"}
        body = {
            "key_provider": {provider: {name: lowering.arguments(self.settings or {})}},
            "method": methods,
            "state": use,
            "plan": {"method": use["method"]},
        }
        lowering.section("terraform")["encryption"] = lowering.overridden(self, body)

    def _read_with_key(self, lowering: Lowering, data_source: str) -> None:
        """Let this stack read another's encrypted state, with its own key."""
        readers = lowering.section(
            "terraform", "encryption", "remote_state_data_sources", "remote_state_data_source"
        )
        readers[data_source] = {"method": f"method.aes_gcm.{self._key[1]}"}
