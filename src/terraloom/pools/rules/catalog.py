"""Every cloud's rules by name. Waivers hold these names, so a name never changes."""

from terraloom.errors import did_you_mean
from terraloom.pools.clouds import CLOUDS
from terraloom.pools.drain import rules as drain
from terraloom.pools.rules.checks import rules_of

RULES = {name: rule for cloud in CLOUDS for name, rule in rules_of(cloud).items()}


def misspelling(rule: str) -> str:
    """What is wrong with the rule that a waiver names, or "". A name without a hyphen is a user's policy."""
    known = [*RULES, *drain.RULES]
    if "-" not in rule or rule in known:
        return ""
    return f'a waiver names "{rule}", and there is no such rule. {did_you_mean(rule, known)}'.strip()
