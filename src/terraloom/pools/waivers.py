"""Waivers: one rule set aside for one resource, at synthesis and in the review of its plans."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from terraloom.errors import FieldError, did_you_mean
from terraloom.pools.rules.checks import RULES

if TYPE_CHECKING:
    from terraloom.tree.construct import Construct

# The metadata type under which waivers reach a stack's metadata.json.
NOTE = "terraloom:waiver"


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
    element.node.add_metadata(NOTE, {"rule": rule, "reason": reason, "address": address})


def require_rule(rule: str) -> None:
    if rule not in RULES:
        raise FieldError(f'there is no rule named "{rule}".', did_you_mean(str(rule), RULES))


def waivers_in(notes: Mapping[str, Mapping[str, list[Any]]]) -> Iterator[tuple[str, str]]:
    """`(address, rule)` for each waiver in a stack's notes."""
    for address, entries in notes.items():
        for entry in entries.get(NOTE, ()):
            yield ".".join(filter(None, [address, entry.get("address")])), entry["rule"]


class Waivers:
    """A waiver covers its address and whatever lies under it: a resource's instances, a module's content."""

    def __init__(self, waivers: Iterable[tuple[str, str]]) -> None:
        self._waivers = set(waivers)

    def cover(self, address: str, rule: str) -> bool:
        if not self._waivers:
            return False
        # In a module that is repeated, `module.m.x.y` also stands for `module.m[0].x.y`.
        module, bracket, rest = address.partition("[")
        forms = [address]
        if bracket and module.count(".") == 1 and module.startswith("module."):
            forms.append(f"{module}.{rest.partition('].')[2]}")
        return any(
            (form[:end], rule) in self._waivers
            for form in forms
            for end, character in enumerate(form + ".")
            if character in ".["
        )
