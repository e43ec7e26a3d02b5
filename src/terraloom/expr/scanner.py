"""Tell text from code in Terraform's template syntax."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

# What a piece of source is: literal text, the literal part of a quoted string, code, or the delimiter
# that starts or ends an interpolation (`${`, `%{`, `}`) or a quoted string.
TEXT, QUOTED, CODE, OPEN, CLOSE, QUOTE = "text", "quoted", "code", "open", "close", "quote"
_BRACE = "brace"

_IN_CODE = r'(?s)["{}]|/\*.*?\*/|(?:#|//)[^\n]*\n'
_NEXT = {
    TEXT: r"\$\$\{|%%\{|[$%]\{",
    QUOTED: r'(?s)\\.|\$\$\{|%%\{|[$%]\{|"',
    CODE: _IN_CODE,
    _BRACE: _IN_CODE,
}


@cache
def _pattern(mode: str) -> re.Pattern[str]:
    return re.compile(_NEXT[mode])


class Scanner:
    """Splits source into pieces, and keeps its place so that source can arrive in several parts."""

    def __init__(self, start: str = TEXT) -> None:
        self._open = [start]

    @property
    def mode(self) -> str:
        """TEXT, QUOTED or CODE: how the next character would be read."""
        return CODE if self._open[-1] == _BRACE else self._open[-1]

    @property
    def depth(self) -> int:
        """How many interpolations, quotes and braces are open."""
        return len(self._open) - 1

    def feed(self, source: str) -> Iterator[tuple[str, str]]:
        """Yield `(kind, piece)`; the pieces add up to `source`."""
        start = position = 0
        while found := _pattern(self._open[-1]).search(source, position):
            position = found.end()
            mode = self.mode
            if kind := self._step(found[0]):
                if start < found.start():
                    yield mode, source[start : found.start()]
                yield kind, found[0]
                start = position
        if start < len(source):
            yield self.mode, source[start:]

    def _step(self, token: str) -> str | None:
        stack = self._open
        if token in ("${", "%{"):
            stack.append(CODE)
            return OPEN
        if token == '"':
            if stack[-1] != QUOTED:
                stack.append(QUOTED)
            elif len(stack) > 1:
                stack.pop()
            return QUOTE
        if token == "{":
            stack.append(_BRACE)
        elif token == "}" and len(stack) > 1 and stack.pop() == CODE:
            return CLOSE
        return None
