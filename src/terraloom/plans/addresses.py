"""Resource addresses, as plans and state spell them."""

import re

_INSTANCE_KEY = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]')


def without_keys(address: str) -> str:
    """`module.m.x.y` for `module.m[0].x.y["a"]`."""
    return _INSTANCE_KEY.sub("", address) if "[" in address else address
