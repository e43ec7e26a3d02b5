"""Names in the configuration. Existing state depends on every detail here, so these are CDKTF's rules."""

from __future__ import annotations

import re
from functools import lru_cache

try:
    # As in the standard library's `random`: hashlib loads OpenSSL, which is a tenth of our start-up.
    from _md5 import md5  # type: ignore[import-not-found]
except ImportError:
    from hashlib import md5

# No id holds a slash, so one can stand between the ids while the rest is removed.
_UNWANTED = re.compile(r"[^A-Za-z0-9_/-]")
_LONGEST_READABLE = 240


@lru_cache(maxsize=1024)  # The stacks of one app mostly repeat the same paths.
def logical_id(path: str) -> str:
    """The name of an element, from its path below the stack."""
    return _name(path, _UNWANTED)


def legacy_logical_id(path: str) -> str:
    """The name before CDKTF 0.17, from the path with the stack's own id first."""
    return _name(path, re.compile(r"[^A-Za-z0-9/]"))


def _name(path: str, unwanted: re.Pattern[str]) -> str:
    if "Default" in path:
        path = "/".join([id for id in path.split("/") if id != "Default"])
    if "/" not in path and len(name := unwanted.sub("", path)) <= 255:
        return name
    # The start of a long path mostly fills the readable part, and all that lies below it shares that.
    end = path.find("/", _LONGEST_READABLE)
    if end < 0 or len(readable := _shared_readable(path[:end], unwanted)) < _LONGEST_READABLE:
        readable = _readable(path, unwanted)
    return f"{readable}_{short_hash(path)}"


def _readable(path: str, unwanted: re.Pattern[str]) -> str:
    ids = path.split("/")
    if "Resource" in ids or any(map(str.endswith, ids, ids[1:])):
        kept = ids[:1]
        for id in ids:
            if not kept[-1].endswith(id):
                kept.append(id)
        path = "/".join([id for id in kept if id != "Resource"])
    return unwanted.sub("", path).replace("/", "_")[:_LONGEST_READABLE]


_shared_readable = lru_cache(maxsize=16)(_readable)


def short_hash(text: str) -> str:
    """The eight characters that end a nested element's name."""
    digest: str = md5(text.encode("utf-8", "replace"), usedforsecurity=False).hexdigest()
    return digest[:8].upper()
