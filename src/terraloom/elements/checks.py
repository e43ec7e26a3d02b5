from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from terraloom.elements.element import TerraformElement
from terraloom.elements.lifecycle import Conditions, TerraformCondition
from terraloom.elements.meta_arguments import NO_SETTINGS, Setting, check_conditions
from terraloom.errors import FieldError
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.synth.lowering import Lowering


class TerraformCheck(TerraformElement):
    """Assertions that warn when they fail, and stop nothing.

    A data source whose scope is the check belongs to it, so its own failure only warns too.
    """

    _address_prefix = "check"
    _is_value = False
    _given_settings: Mapping[str, Any] = NO_SETTINGS

    assertions: Setting[list[TerraformCondition], Conditions] = Setting(check_conditions)

    def __init__(self, scope: Construct, id: str, *, assertions: Conditions = ()) -> None:
        super().__init__(scope, id)
        self.assertions = assertions

    def add_assertion(self, *, condition: object, error_message: str) -> None:
        self.assertions = [*(self.assertions or []), {"condition": condition, "error_message": error_message}]

    def _emit(self, lowering: Lowering) -> None:
        if not self.assertions:
            raise FieldError("a check needs at least one assertion.", "Call add_assertion.")
        body = lowering.overridden(self, lowering.arguments({"assert": self.assertions}))
        lowering.section("check", self.friendly_unique_id).update(body)
