"""Version ranges, in npm's reading, which CDKTF's `targetVersions` has, and in Terraform's.

They differ where a bound leaves out a part: `= 7.1` is every 7.1.x to npm, and 7.1.0 alone to Terraform.
"""

from __future__ import annotations

import re

from terraloom.errors import ProjectError

_BOUND = re.compile(r"(~>|[<>!]=|[<>=~^]?)v?((?:\d{1,9}|[xX*])(?:\.(?:\d{1,9}|[xX*]))*)(?:[-+][\w.+-]+)?")

_Bound = tuple[str, tuple[int, ...]]


def is_in_range(version: str, allowed: str) -> bool:
    """Whether npm's range, such as `^1.6 || 2.x`, holds the version. Raises ProjectError for junk."""
    return any(all(_meets(_numbers(version), *bound) for bound in option) for option in _options(allowed))


def meets_constraint(version: str, constraint: str | None) -> bool:
    """Whether Terraform's constraint, such as `~> 7.1, != 7.2`, allows it. Raises ProjectError for junk."""
    return all(
        _meets(_numbers(version), operator, bound if operator == "~>" else (*bound, 0, 0)[:3])
        for operator, bound in _bounds(constraint or "")
    )


def oldest(allowed: str) -> tuple[int, ...]:
    """The oldest major and minor version that a range of either kind allows. Raises ProjectError for junk."""
    return min(
        max(((*bound, 0, 0)[:2] for sign, bound in option if sign[:1] not in ("<", "!")), default=(0, 0))
        for option in _options(allowed)
    )


def _options(allowed: str) -> list[list[_Bound]]:
    return [_bounds(each) for each in re.sub(r"(\S+)\s+-\s+(\S+)", r">=\1 <=\2", allowed).split("||")]


def _bounds(text: str) -> list[_Bound]:
    words = re.sub(r"(?<=[<>=~^])\s+", "", text).replace(",", " ").split()
    if not all(found := [_BOUND.fullmatch(word) for word in words]):
        raise ProjectError(f'"{text.strip()}" is not a range of versions.', 'Write one such as ">= 1.6".')
    return [(each[1], _numbers(each[2])) for each in found if each]


def _meets(release: tuple[int, ...], operator: str, bound: tuple[int, ...]) -> bool:
    start = release[: len(bound)]
    if held := {"^": 1, "~": 2, "~>": max(len(bound) - 1, 1)}.get(operator):
        return start >= bound and start[:held] == bound[:held]
    order = "<" if start < bound else ">" if start > bound else "="
    return order != "=" if operator == "!=" else order in (operator or "=")


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))
