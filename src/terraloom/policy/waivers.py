"""Waivers: one rule set aside for one construct, at synthesis and in the review of its plans."""

from __future__ import annotations

from typing import TYPE_CHECKING

from terraloom.errors import FieldError
from terraloom.plans.findings import WAIVER_NOTE

if TYPE_CHECKING:
    from terraloom.tree.construct import Construct


def waive(construct: Construct, rule: str, *, reason: str, address: str | None = None) -> None:
    """Set a rule aside for a resource or a module, or for those that a construct holds by now.

    `rule` is the name of a policy's function, or of a built-in rule. In a module, `address` picks one
    resource, such as `google_container_node_pool.pools["batch"]`. Raises `FieldError` without a `reason`.
    """
    try:
        if not isinstance(rule, str):
            raise FieldError("give the rule's name, as text.").inside("rule")
        if not isinstance(reason, str) or not reason.strip():
            raise FieldError("say why the rule does not hold here.").inside("reason")
        elements = [each for each in construct.node.find_all() if hasattr(type(each), "__emit__")]
        if not elements:
            raise FieldError(
                "a waiver belongs on a pool, a resource or a module, or on a construct that has one."
            )
    except FieldError as error:
        raise error.here(construct.node.path) from None
    for element in elements:
        element.node.add_metadata(WAIVER_NOTE, {"rule": rule, "reason": reason, "address": address})
