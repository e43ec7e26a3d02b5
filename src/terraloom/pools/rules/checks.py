"""Run a cloud's rules on one resource.

A check takes a resource's values and its values before the change, which are ABSENT for a new resource.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from terraloom.plans.findings import Finding
from terraloom.plans.values import ABSENT, Block
from terraloom.pools.clouds import CLOUD_OF, part_of
from terraloom.pools.rules import common

Check: TypeAlias = Callable[[Block, Block], common.Breaches]


class Rule(NamedTuple):
    """A rule refuses only what the cloud or its provider is known to refuse; every other one warns."""

    refuses: bool
    why: str


@cache
def rules_of(cloud: str) -> dict[str, Rule]:
    """The shared rules and one cloud's own, by name."""
    return {
        name: Rule(table == "REFUSALS", why)
        for module in (common, part_of(cloud, "rules") if cloud else common)
        for table in ("REFUSALS", "WARNINGS")
        for name, why in getattr(module, table, {}).items()
    }


def breaches(rules: Mapping[str, Rule], check: Check, values: Block, before: Block) -> list[tuple[str, str]]:
    """What a check finds. The cloud has accepted whatever runs today, so a rule cannot refuse that."""
    found = list(check(values, before))
    if found and before is not ABSENT:
        accepted = {breach for breach in check(before, before) if rules[breach[0]].refuses}
        return [breach for breach in found if breach not in accepted]
    return found


def finding(cloud: str, rule: str, message: str, address: str = "") -> Finding:
    """A breach of one of a cloud's rules, with that rule's force and reason."""
    refuses, why = rules_of(cloud)[rule]
    return Finding(address, rule, message, "rule" if refuses else "warning", why)


def check(resource_type: str, values: dict[str, Any], before: dict[str, Any] | None = None) -> list[Finding]:
    """The rules that a resource's `values` break, under Terraform's names. Unknown values break none.

    `before` holds its values before an update. A type that is not a pool breaks no rule.
    """
    cloud = CLOUD_OF.get(resource_type, "")
    run = cloud and part_of(cloud, "rules").CHECKS.get(resource_type)
    found = breaches(rules_of(cloud), run, values, before or ABSENT) if run else ()
    return [finding(cloud, *breach) for breach in found]
