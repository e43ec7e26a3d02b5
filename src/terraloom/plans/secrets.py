"""Values known to be sensitive, so that they can be hidden where the engine's own marks have gaps."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from terraloom.plans.values import MASK as MASK

# Anything shorter turns up in ordinary text by chance, and hiding that would also give the secret away.
SHORTEST = 6
_SHORTEST_LINE = 16
_URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)[^/\s]+(?=@)")


class Secrets:
    def __init__(self) -> None:
        # By their first characters, so that hiding costs the same however many there are.
        self._by_start: dict[str, set[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_start)

    def add(self, value: object) -> None:
        """Remember every string in a value, also as it looks when quoted or printed line by line."""
        for text in _texts(value):
            lines = (line for line in text.splitlines() if len(line) >= _SHORTEST_LINE)
            for form in (text, text.strip(), json.dumps(text, ensure_ascii=False)[1:-1], *lines):
                if len(form) >= SHORTEST:
                    self._by_start.setdefault(form[:SHORTEST], set()).add(form)

    def add_marked(self, value: Any, marks: Any) -> None:
        """Remember the parts of a value where `marks`, which mirrors it, holds true."""
        if marks is True:
            self.add(value)
        elif isinstance(marks, dict) and isinstance(value, dict):
            for key, mark in marks.items():
                self.add_marked(value.get(key), mark)
        elif isinstance(marks, list) and isinstance(value, list):
            for item, mark in zip(value, marks, strict=False):
                self.add_marked(item, mark)

    def hide(self, text: str) -> str:
        if "@" in text:
            text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
        pieces, shown_from = [], 0
        for start, end in self._spans(text):
            if start >= shown_from:
                pieces += [text[shown_from:start], MASK]
            shown_from = max(shown_from, end)
        return "".join(pieces) + text[shown_from:]

    def occur_in(self, value: object) -> bool:
        return any(next(self._spans(text), None) for text in _texts(value))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        if not self._by_start:
            return
        for start in range(len(text) - SHORTEST + 1):
            # A copy, because another stack's thread may be adding to the set.
            for secret in tuple(self._by_start.get(text[start : start + SHORTEST], ())):
                if text.startswith(secret, start):
                    yield start, start + len(secret)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)
