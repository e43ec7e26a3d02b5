"""Write arguments and their values as lines, with `=` aligned as `fmt` wants it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from terraloom.document.hcl import strings

_WIDTH = 100
_IS_NAME = re.compile(r"(?!(?:for|null|true|false)\Z)[A-Za-z_][\w-]*", re.A).fullmatch
# Letters that merge with a neighbour into one column, as marks and emoji may.
_JOINING = re.compile(
    "[\u0d4e\u0e33\u0eb3\u1100-\u11ff\ua960-\ua97f\ud7b0-\ud7ff\uff9e\uff9f\U00010000-\U0010ffff]"
)


class Reading:
    """How the engine reads the strings, and the map keys, in an argument."""

    def __init__(self, string: Callable[[str, str | None], str], *, bare_keys: bool = False) -> None:
        self.string = string
        self._bare_keys = bare_keys

    def key(self, key: str) -> str:
        """A map key as code: bare, quoted, or in parentheses if it is an expression."""
        if _IS_NAME(key):
            return key
        code = self.string(key, None)
        return code if self._bare_keys or (code[0] == '"' and not key.startswith("${")) else f"({code})"


def _type(source: str, _: str | None) -> str:
    code = strings.bare(source)
    return f"{code}(any)" if code in ("list", "map", "set") else code


TEMPLATE = Reading(strings.template)
LITERAL = Reading(strings.literal)
BARE = Reading(lambda source, _: strings.bare(source), bare_keys=True)
TYPE = Reading(_type)

Argument = tuple[str, Any, Reading]


def write_arguments(arguments: Iterable[Argument], indent: str, lines: list[str]) -> None:
    """Append `name = value` for each argument. A value that stays open ends a group of aligned lines."""
    group: list[tuple[str, str]] = []
    for name, value, reading in arguments:
        code: str | None
        if isinstance(value, str):
            code = reading.string(value, indent)
        elif type(value) is int:
            code = str(value)
        else:
            code = _inline(value, reading, _WIDTH - len(indent) - len(name))
        if code is None:
            _flush(group, indent, lines)
            _write_collection(f"{name} = ", value, "", reading, indent, lines)
        elif (name.isascii() and "=" not in name) or _can_align(name):
            group.append((name, code))
        else:
            _flush(group, indent, lines)
            lines += ["", f"{indent}{name} = {code}", ""]
    _flush(group, indent, lines)


def _flush(group: list[tuple[str, str]], indent: str, lines: list[str]) -> None:
    width = 0
    for name, _ in group:
        if len(name) > width:
            width = len(name)
    for name, code in group:
        lines.append(f"{indent}{name.ljust(width)} = {code}")
    group.clear()


def _can_align(name: str) -> bool:
    """`fmt` aligns a line's first `=`, and counts columns in graphemes, which Python cannot."""
    if "=" in name and "{" in name:
        return False
    return not _JOINING.search(name) and all(unicodedata.category(c)[0] not in "MC" for c in name)


def _inline(value: Any, reading: Reading, room: int) -> str | None:
    """The value on one line, or None for a collection that should take several."""
    if isinstance(value, str):
        return reading.string(value, None)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return int.__repr__(value)
    if isinstance(value, float):
        return float.__repr__(value).removesuffix(".0")
    if isinstance(value, dict):
        return None if value else "{}"
    if len(value) > room // 3 > 0 or any(item and isinstance(item, (dict, list)) for item in value):
        return None
    code = "[" + ", ".join([_inline(item, reading, room) or "" for item in value]) + "]"
    return code if len(code) <= room or len(value) < 2 else None


def _write_collection(
    prefix: str, value: Any, suffix: str, reading: Reading, indent: str, lines: list[str]
) -> None:
    inner = indent + "  "
    if isinstance(value, dict):
        lines.append(f"{indent}{prefix}{{")
        write_arguments([(reading.key(key), value[key], reading) for key in sorted(value)], inner, lines)
        lines.append(f"{indent}}}{suffix}")
        return
    lines.append(f"{indent}{prefix}[")
    for item in value:
        if (code := _inline(item, reading, _WIDTH - len(inner))) is None:
            _write_collection("", item, ",", reading, inner, lines)
        else:
            lines.append(f"{inner}{code},")
    lines.append(f"{indent}]{suffix}")
