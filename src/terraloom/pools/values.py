"""Read provider-shaped values, from a plan or a resource's arguments, without tripping on unknown ones."""

import re
from functools import lru_cache
from math import isfinite
from typing import Any

from terraloom.expr.markers import has_marker
from terraloom.plans.values import ABSENT, Block, block

_DURATION_PART = r"(\d{1,12}(?:\.\d*)?|\.\d+)(ms|h|m|s)"
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9})(?:-gke\.(\d{1,9}))?)?", re.ASCII)
_LARGEST_NUMBER = 2**63


def whole(value: object, absent: int | None = None) -> int | None:
    """A known whole number; `absent` if there is no value; otherwise None."""
    if type(value) is int:
        return value if abs(value) < _LARGEST_NUMBER else None
    if type(value) is float and isfinite(value) and value.is_integer():
        return whole(int(value))
    return absent if value is None else None


def text(value: object, absent: str | None = None) -> str | None:
    """A known string; `absent` if there is no value or an empty one; otherwise None."""
    if type(value) is not str:
        return absent if value is None else None
    # Text in a program can hold a reference, or in CDKTF's reading a template.
    if "${" in value or ("e+" in value and has_marker(value)):
        return None
    return value or absent


def length(value: object) -> int | None:
    """How many items a known list has; None for one that is unknown, absent or empty."""
    return (len(value) or None) if type(value) is list else None


def block_at(values: Block, path: str) -> Block:
    """The block at a dotted path."""
    for name in path.split("."):
        values = block(values, name)
    return values


def version(value: object) -> tuple[int, ...]:
    """The numbers of a Kubernetes version such as "1.34" or "1.34.1-gke.100"; none for other text."""
    return _numbers(value) if type(value) is str else ()


@lru_cache(maxsize=256)
def _numbers(written: str) -> tuple[int, ...]:
    found = _VERSION.match(text(written) or "")
    return tuple(int(part) for part in found.groups() if part) if found else ()


def is_newer(one: object, other: object) -> bool:
    """Whether a version is known to be above another. "1.34" stands for any of its patches."""
    mine, theirs = version(one), version(other)
    return mine[: len(theirs)] > theirs[: len(mine)]


def sent(values: Block, before: Block, name: str) -> Any:
    """A field's value if this change sets it. State also holds values that the cloud chose."""
    value = values.get(name)
    return None if before is not ABSENT and value == before.get(name) else value


def seconds(duration: str) -> float | None:
    """The length of a duration such as "600s" or "1h30m"; None for other text."""
    if not re.fullmatch(f"(?:{_DURATION_PART})+", duration):
        return None
    return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in re.findall(_DURATION_PART, duration))


def describe_duration(total: float) -> str:
    """Such as "45s", "10m" or "1h30m"."""
    minutes, rest = divmod(round(total), 60)
    parts = zip((*divmod(minutes, 60), rest), "hms", strict=True)
    return "".join(f"{amount}{unit}" for amount, unit in parts if amount) or "0s"
