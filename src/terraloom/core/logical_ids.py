"""Names in the configuration. Existing state depends on every detail here, so these are CDKTF's rules."""

from __future__ import annotations

import re
from hashlib import md5

_UNWANTED = re.compile(r"[^A-Za-z0-9_-]")


def logical_id(components: list[str]) -> str:
    """The name of an element, from the ids on its path below the stack."""
    return _name(components, _UNWANTED)


def legacy_logical_id(components: list[str]) -> str:
    """The name before CDKTF 0.17, from the ids on the path with the stack's own first."""
    return _name(components, re.compile(r"[^A-Za-z0-9]"))


def _name(components: list[str], unwanted: re.Pattern[str]) -> str:
    if "Default" in components:
        components = [component for component in components if component != "Default"]
    if len(components) < 2 and len(name := unwanted.sub("", "".join(components))) <= 255:
        return name
    kept: list[str] = []
    for component in components:
        if not kept or not kept[-1].endswith(component):
            kept.append(component)
    readable = "_".join([unwanted.sub("", component) for component in kept if component != "Resource"])
    return f"{readable[:240]}_{short_hash('/'.join(components))}"


def short_hash(text: str) -> str:
    return md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()[:8].upper()


def is_valid_name(name: str) -> bool:
    return name.replace("-", "_").isidentifier() and not name.startswith("-")
