"""Lay out an expression on one line, spaced as the engines' `fmt` command spaces it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from terraloom.expr.scanner import CLOSE, CODE, OPEN, QUOTE

# A token's kind is one of these, or else the punctuation itself.
_NAME, _NUMBER, _LITERAL, _BREAK, _OPEN_QUOTE, _CLOSE_QUOTE = "name", "number", "literal", "break", "<q", "q>"

_TOKEN = re.compile(
    r"""(?P<break>(?:\#|//)[^\n]*\n?|\n)
      | /\*.*?\*/
      | (?P<number>\d(?:\.*(?:\d|[eE][+-]?\d))*)
      | (?P<name>[A-Za-z_\x80-\U0010ffff][\w\x80-\U0010ffff-]*)
      | (?P<mark>[=!<>]=|&&|\|\||::|\.\.\.|=>|\S)""",
    re.S | re.X | re.A,
)
_OPENERS = frozenset({"(", "[", "{", OPEN})
_CLOSERS = frozenset({")", "]", "}", CLOSE})
_BEFORE_NEGATION = frozenset(["", *"([{=:,?+-*/%<>!", "==", "!=", "<=", ">=", "&&", "||"])

Piece = tuple[str, str]


def format_code(pieces: Iterable[Piece]) -> str:
    """One line of source from a scanner's pieces, without their comments."""
    out: list[str] = []
    before = last = last_text = ""
    for kind, text in _tokens(pieces):
        if last and _spaced(before, last, last_text, kind):
            out.append(" ")
        out.append(text)
        before, last, last_text = last, kind, text
    return "".join(out)


def _tokens(pieces: Iterable[Piece]) -> list[Piece]:
    tokens: list[Piece] = []
    opened: list[int] = []
    separated = False
    for kind, text in _split(pieces):
        if kind == _BREAK:
            separated = bool(opened) and _separates_items(tokens, opened[-1])
            continue
        if separated and kind not in ("}", ","):
            tokens.append((",", ","))
        separated = False
        if kind == QUOTE:
            kind = _CLOSE_QUOTE if opened and tokens[opened[-1]][0] == _OPEN_QUOTE else _OPEN_QUOTE
        # A strip marker is part of its delimiter.
        if kind == "~" and tokens and tokens[-1][0] == OPEN:
            kind, text = OPEN, tokens.pop()[1] + text
            opened.pop()
        elif kind == CLOSE and tokens and tokens[-1][0] == "~":
            text = tokens.pop()[1] + text
        if kind in _OPENERS or kind == _OPEN_QUOTE:
            opened.append(len(tokens))
        elif opened and (kind in _CLOSERS or kind == _CLOSE_QUOTE):
            opened.pop()
        tokens.append((kind, text))
    return tokens


def _split(pieces: Iterable[Piece]) -> Iterable[Piece]:
    for kind, text in pieces:
        if kind == CODE:
            for found in _TOKEN.finditer(text):
                if found.lastgroup:
                    yield found[0] if found.lastgroup == "mark" else found.lastgroup, found[0]
        else:
            yield kind if kind in (OPEN, CLOSE, QUOTE) else _LITERAL, text


def _separates_items(tokens: list[Piece], opener: int) -> bool:
    """A line break means something only after an item of an object, where it stands for a comma."""
    return tokens[opener][0] == "{" and tokens[-1][0] not in ("{", ",") and tokens[opener + 1][1] != "for"


def _spaced(before: str, left: str, left_text: str, right: str) -> bool:
    """Whether `fmt` puts a space between two tokens. The first rule that applies decides."""
    if (left, right) in ((_NAME, "("), (_NAME, "::"), ("::", _NAME)) or left == ".":
        return False
    if right in (".", ",", "..."):
        return False
    if left == ",":
        return True
    if left in (_LITERAL, _OPEN_QUOTE) or right in (_LITERAL, _CLOSE_QUOTE):
        return False
    if left_text == "in" and before == _NAME:
        return True
    if left == "!" or (right == "[" and (left in (_NAME, _NUMBER) or left in _CLOSERS)):
        return False
    if left == "-":
        return before not in _BEFORE_NEGATION
    if left == "{" or right == "}":
        return (left, right) != ("{", "}")
    if (left, right) in ((OPEN, "{"), ("}", CLOSE)):
        return True
    return not (left in _OPENERS or right in _CLOSERS or (left, right) == (CLOSE, OPEN))
