"""Other people's descriptions, as docstrings that they cannot break out of."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

# Control characters, lone surrogates, and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_CLOSING_QUOTE = re.compile(r'"(?="|\Z)')


@lru_cache(maxsize=1024)
def docstring(text: str, indent: str) -> str:
    """Lines of source that hold the text, or nothing if there is none."""
    text = _UNSAFE.sub(" ", text).strip()
    if not text:
        return ""
    text = _CLOSING_QUOTE.sub(r'\\"', text.replace("\\", "\\\\"))
    if "\n" in text:
        # No line may start in the first column, where mypy obeys "# mypy:" even inside a string.
        text = text.replace("\n", f"\n{indent}") + f"\n{indent}"
    return f'{indent}"""{text}"""\n'


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, map(str.strip, parts)))


def arguments_section(arguments: Iterable[tuple[str, str]]) -> str:
    # Shortest name first, or pyright shows the text of `initial_node_count` for `node_count`.
    ordered = sorted(arguments, key=lambda argument: len(argument[0]))
    lines = [f"    {name}: {' '.join(text.split())}" for name, text in ordered if text]
    return "\n".join(["Args:", *lines]) if lines else ""
