"""The names of the drain check's rules, the gravest first. Waivers hold them, so they never change."""

RULES = (
    "drain-blocked",
    "drain-unplaceable",
    "drain-lost",
    "drain-outage",
    "drain-stranded",
    "drain-preempts",
    "drain-returns",
    "drain-local-data",
    "drain-unchecked",
)
