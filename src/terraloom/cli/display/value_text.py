"""Values as text: on one line where they fit, and otherwise laid out over several."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from terraloom.plans.documents import parsed
from terraloom.plans.matching import NAMING
from terraloom.plans.values import Hidden

_WORD = re.compile(r"[^\W\d][\w-]*")
_encode = json.JSONEncoder(ensure_ascii=False).encode
# How much of the equal start and end of two long texts is kept.
_AROUND = 24


def shown(value: Any) -> str:
    """A value on one line, however long."""
    if isinstance(value, Hidden):
        return value.label
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)} = {shown(item)}" for key, item in value.items()) + "}"
    return _encode(value)


def clipped(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 3]}..."


def listed(words: Sequence[str], room: int) -> str:
    """As many as fit, and how many do not."""
    text = ""
    for number, word in enumerate(words):
        if text and len(text) + len(word) > room - (2 if number == len(words) - 1 else 14):
            return f"{text} and {len(words) - number:,} more"
        text += f", {word}" if text else word
    return text


def filled(start: str, words: Iterable[str], indent: str, width: int) -> list[str]:
    """Words with commas between them, on as few lines as they need."""
    lines, is_first = [start], True
    for word in words:
        if is_first:
            lines[-1] += word
        elif len(lines[-1]) + len(word) + 3 > width:
            lines[-1] += ","
            lines.append(indent + word)
        else:
            lines[-1] += f", {word}"
        is_first = False
    return lines


def contrasted(before: str, after: str) -> tuple[str, str]:
    """Two long texts, quoted, without most of the start and the end that they share."""
    pairs = zip(before, after, strict=False)
    start = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(before), len(after)))
    tails = before[start:][::-1], after[start:][::-1]
    end = next((n for n, (a, b) in enumerate(zip(*tails, strict=False)) if a != b), min(map(len, tails)))
    start, end = (count - _AROUND if count > 2 * _AROUND else 0 for count in (start, end))
    old, new = (
        "..." * bool(start) + _encode(text[start : len(text) - end]) + "..." * bool(end)
        for text in (before, after)
    )
    return old, new


def laid_out(start: str, value: Any, width: int) -> Iterator[str]:
    """The whole value after `start`. Further lines are indented, and each of a text's begins with a bar."""
    if type(value) is str and len(value) > 40 and (document := parsed(value)):
        start, value = f"{start}json ", document
    if not _is_long_text(value):
        line = start + shown(value)
        if type(value) not in (dict, list) or not value or (len(line) <= width and not _has_text(value)):
            yield line
            return
    indent = " " * (len(start) - len(start.lstrip(" +-")) + 2)
    if type(value) is str:
        yield start.rstrip()
        yield from (f"{indent}| {line}" for line in value.removesuffix("\n").split("\n"))
        return
    if type(value) is dict:  # Its name first, where it is not lost among many lines.
        value = dict(sorted(value.items(), key=lambda field: not NAMING.fullmatch(field[0])))
    opening, closing = "{}" if type(value) is dict else "[]"
    labels = [f"{_key(key)} = " for key in value] if type(value) is dict else [""] * len(value)
    items = list(value.values()) if type(value) is dict else value
    texts = [list(laid_out(indent + label, item, width)) for label, item in zip(labels, items, strict=True)]
    # Short items share lines, but each block of a list has its own.
    is_short = [
        len(text) == 1 and (opening == "{" or type(item) is not dict)
        for text, item in zip(texts, items, strict=True)
    ]
    lines = [start + opening]
    for shares, group in groupby(zip(is_short, texts, strict=True), itemgetter(0)):
        inside = [line for _, text in group for line in text]
        if not shares:
            lines += inside
            continue
        first = (
            lines.pop() if len(inside) == len(items) and len(start + inside[0].lstrip()) < width else indent
        )
        lines += filled(first, (line.lstrip() for line in inside), indent, width)
    # A text's last line is the user's to its very end.
    if lines[-1].lstrip().startswith("|"):
        lines.append(indent[2:])
    lines[-1] += closing
    yield from lines


def _key(key: str) -> str:
    return key if _WORD.fullmatch(key) else _encode(key)


def _is_long_text(value: Any) -> bool:
    return type(value) is str and "\n" in value.strip()


def _has_text(value: Any) -> bool:
    """Whether a list or table directly holds a text that reads better laid out."""
    items = value.values() if type(value) is dict else value
    return any(type(item) is str and len(item) > 40 and ("\n" in item or parsed(item)) for item in items)
