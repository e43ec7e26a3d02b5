"""Other people's text in Markdown, where it stays text."""

from __future__ import annotations

import re

from terraloom.cli.display.terminal import printable


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text}\n{fence}"


def inline(words: str) -> str:
    """Words that Markdown and HTML both take for nothing but words."""
    return re.sub(
        r"[^\w ,()-]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"&#{ord(found[0])};", printable(words)
    )
