"""OpenTofu's `encryption` block."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.meta_arguments import Setting, typed
from terraloom.elements.nodes import BlockType
from terraloom.errors import FieldError
from terraloom.expr.nodes import is_valid_name
from terraloom.tree.construct import Construct


class StateEncryption(TerraformElement):
    """OpenTofu's encryption of a stack's state and saved plans, with AES-GCM.

    `key_provider` is "pbkdf2", "gcp_kms", "aws_kms" or another of the engine's, and `settings` are its
    arguments. The state records `key_name`, so changing it makes the state unreadable.
    `migrate_from_unencrypted` lets the next deploy read a state that is not encrypted yet.
    """

    __block__ = BlockType("encryption")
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
        self.node.values = {"method": f"method.aes_gcm.{key_name}"}
        self.__key = (key_provider, key_name)
        self.__migrating = migrate_from_unencrypted

    def __emit__(self, out: Emitter) -> None:
        out.targets.require("state encryption")
        provider, name = self.__key
        use = dict(self.node.values)
        methods: dict[str, Any] = {"aes_gcm": {name: {"keys": f"${{key_provider.{provider}.{name}}}"}}}
        if self.__migrating:
            methods["unencrypted"] = {"before": {}}
            use["fallback"] = {"method": "method.unencrypted.before"}
        body = {
            "key_provider": {provider: {name: out.arguments(self.settings or {})}},
            "method": methods,
            "state": use,
            "plan": {"method": use["method"]},
        }
        out.section("terraform")["encryption"] = out.overridden(self.node, body)
