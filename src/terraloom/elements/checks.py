"""The `check` block."""

from __future__ import annotations

from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.lifecycle import Conditions, TerraformCondition
from terraloom.elements.meta_arguments import Setting, check_conditions
from terraloom.elements.nodes import BlockType
from terraloom.errors import FieldError
from terraloom.tree.construct import Construct


class TerraformCheck(TerraformElement):
    """Assertions that warn when they fail, and stop nothing.

    A data source whose scope is the check belongs to it, so its own failure only warns too.
    """

    __block__ = BlockType("check", "check", is_value=False)

    assertions: Setting[list[TerraformCondition], Conditions] = Setting(check_conditions)

    def __init__(self, scope: Construct, id: str, *, assertions: Conditions = ()) -> None:
        super().__init__(scope, id)
        self.assertions = assertions

    def add_assertion(self, *, condition: object, error_message: str) -> None:
        """Warn with `error_message` whenever `condition` is false."""
        self.assertions = [*(self.assertions or []), {"condition": condition, "error_message": error_message}]

    def __emit__(self, out: Emitter) -> None:
        if not self.assertions:
            raise FieldError("a check needs at least one assertion.", "Call add_assertion.")
        body = out.overridden(self.node, out.arguments({"assert": self.assertions}))
        out.section("check", self.friendly_unique_id).update(body)
