"""Large locals go into a file of their own, in the native syntax.

The engines parse a JSON string anew whenever they ask what it refers to, and a plan asks that of a local once
for each changing resource that reads it. Native syntax is parsed once.
"""

from __future__ import annotations

from typing import Any

# Characters. At this size, each reader costs the engine about 10 ms. A trial of `migrate` lifts the limit.
most_in_json: float = 20_000


def split_locals(config: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The part of a configuration to write as JSON, and the HCL of its locals, or "" if they stay in it."""
    # Commands work out the locals that a backend or encryption reads, from the JSON.
    if len(repr(config.get("locals"))) <= most_in_json or "${" in repr(config.get("terraform")):
        return config, ""
    from terraloom.document.hcl import write_hcl

    rest = dict(config)
    return rest, write_hcl({"locals": rest.pop("locals")}, {})[0]
