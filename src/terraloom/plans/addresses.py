"""Resource addresses, as plans and state spell them."""

import re

INSTANCE_KEY = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]')
_STEP = re.compile(rf"{INSTANCE_KEY.pattern}|[^.[]+")


def without_keys(address: str) -> str:
    """`module.m.x.y` for `module.m[0].x.y["a"]`."""
    return INSTANCE_KEY.sub("", address) if "[" in address else address


def block_address(address: str) -> str:
    """The block of the stack itself that an instance comes from: `module.m` for `module.m[0].x.y`."""
    parts = without_keys(address).partition(" ")[0].split(".")
    return ".".join(parts[: 3 if parts[0] in ("data", "ephemeral") else 2])


def enclosing(address: str) -> set[str]:
    """The address and all that it lies under: its resource and its modules, with and without keys."""
    forms = {address, without_keys(address), INSTANCE_KEY.sub("", address, count=1)}
    return {form[: step.end()] for form in forms for step in _STEP.finditer(form)}
