"""Waivers: one rule set aside for one resource, at synthesis and in the review of its plans."""

from __future__ import annotations

from typing import TYPE_CHECKING

from terraloom.errors import FieldError, did_you_mean
from terraloom.plans.findings import WAIVER_NOTE
from terraloom.pools.rules.catalog import RULES

if TYPE_CHECKING:
    from terraloom.tree.construct import Construct


def waive(construct: Construct, rule: str, *, reason: str, address: str | None = None) -> None:
    """Set a rule aside for a pool construct, a resource or a module.

    In a module, `address` picks one resource, such as `google_container_node_pool.pools["batch"]`.
    """
    try:
        require_rule(rule)
        if not isinstance(reason, str) or not reason.strip():
            raise FieldError("say why the rule does not hold here.").inside("reason")
        element = construct.node.default_child or construct
        if not hasattr(element, "friendly_unique_id"):
            raise FieldError("a waiver belongs on a pool, a resource or a module.")
    except FieldError as error:
        raise error.here(construct.node.path) from None
    element.node.add_metadata(WAIVER_NOTE, {"rule": rule, "reason": reason, "address": address})


def require_rule(rule: str) -> None:
    if rule not in RULES:
        raise FieldError(f'there is no rule named "{rule}".', did_you_mean(str(rule), RULES))
