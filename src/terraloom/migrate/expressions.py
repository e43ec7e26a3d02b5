"""Templates as trees in which form is gone: two strings with the same tree give the same plan.

Whatever this does not understand has no tree, and so equals only the very same string.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TypeAlias

from terraloom.expr import scanner
from terraloom.expr.text import unescape_argument, unescape_template

# A kind, such as "call" or "+", and then its parts.
Tree: TypeAlias = tuple[Any, ...]

NULL: Tree = ("name", "null")
_SPLAT: Tree = ("splat",)
_RANKS = {
    operator: rank
    for rank, operators in enumerate(["||", "&&", "== !=", "< <= > >=", "+ -", "* / %"], start=1)
    for operator in operators.split()
}
_TOKEN = re.compile(
    r"""(?:\#|//)[^\n]*\n | /\*.*?\*/
      | ( (?<=[\w\])*]\.)\d+(?![\w]) | \d+(?:\.\d+)?(?:[eE][+-]?\d+)?
        | [^\W\d][\w-]*(?:::[\w-]+)* | [=!<>]= | && | \|\| | \.\.\. | => | << | \S )""",
    re.S | re.X,
)
# After a lone carriage return the engine sees no more references, and a strip marker edits its neighbours.
_ONLY_ITSELF = re.compile(r"\r(?!\n)|[$%]\{~|~\}")


class _UnreadableError(Exception):
    pass


def read_template(source: str) -> Tree | None:
    """The meaning of a JSON string in a position where it is a template."""
    # The engine does the same to every string.
    source = unicodedata.normalize("NFC", source.removeprefix("\ufeff"))
    if _ONLY_ITSELF.search(source):
        return None if "{" in source else ("text", source)
    try:
        return _Parser(source).template(until="")
    except (_UnreadableError, RecursionError, ArithmeticError):
        return None


def subtrees(tree: Tree) -> Iterator[Tree]:
    pending = [tree]
    while pending:
        yield (tree := pending.pop())
        pending.extend(part for part in tree if isinstance(part, tuple))


def divergences(old: Tree, new: Tree) -> Iterator[tuple[Tree, Tree]]:
    """The smallest pairs of parts that differ."""
    if old == new:
        return
    pairs = [pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
    wraps_old = any(part == old for part in new)
    if len(old) == len(new) and not wraps_old and all(isinstance(x, tuple) for pair in pairs for x in pair):
        for pair in pairs:
            yield from divergences(*pair)
    else:
        yield old, new


def _tokens(source: str) -> Iterator[tuple[str, str]]:
    for kind, piece in scanner.Scanner().feed(source):
        if kind == scanner.CODE:
            yield from ((kind, token) for token in _TOKEN.findall(piece) if token)
        else:
            yield kind, piece


class _Parser:
    def __init__(self, source: str) -> None:
        self._pending = [("", ""), *reversed(list(_tokens(source)))]

    def _take(self) -> tuple[str, str]:
        if not self._pending:
            raise _UnreadableError
        return self._pending.pop()

    def _next(self) -> str:
        kind, token = self._pending[-1] if self._pending else ("", "")
        return token if kind == scanner.CODE else ""

    def _skip(self, token: str) -> bool:
        return self._next() == token and bool(self._take())

    def _expect(self, token: str) -> None:
        if not self._skip(token):
            raise _UnreadableError

    def _name(self) -> str:
        if not re.match(r"[^\W\d]", self._next()):
            raise _UnreadableError
        return self._take()[1]

    def template(self, until: str) -> Tree:
        parts: list[Tree] = []
        while (token := self._take())[0] != until:
            kind, piece = token
            if kind == scanner.TEXT:
                parts.append(("text", unescape_template(piece)))
            elif kind == scanner.QUOTED:
                parts.append(("text", _unquoted(piece)))
            elif kind == scanner.OPEN:
                parts.append(self._expression() if piece == "${" else self._directive())
                if self._take()[0] != scanner.CLOSE:
                    raise _UnreadableError
            else:
                raise _UnreadableError
        return _joined(parts)

    def _directive(self) -> Tree:
        word = self._name()
        if word == "for":
            return ("directive", word, *self._loop_head())
        return ("directive", word, self._expression()) if word == "if" else ("directive", word)

    def _expression(self) -> Tree:
        condition = self._binary(1)
        if not self._skip("?"):
            return condition
        if_true = self._expression()
        self._expect(":")
        return ("?", condition, if_true, self._expression())

    def _binary(self, lowest: int) -> Tree:
        left = self._unary()
        while (rank := _RANKS.get(self._next(), 0)) >= lowest:
            left = (self._take()[1], left, self._binary(rank + 1))
        return left

    def _unary(self) -> Tree:
        if self._next() in ("-", "!"):
            return ("unary", self._take()[1], self._unary())
        return self._steps(self._term())

    def _steps(self, base: Tree) -> Tree:
        steps: list[Tree] = []
        in_old_splat = False
        while self._next() in (".", "["):
            if self._skip("."):
                if self._skip("*"):
                    if _SPLAT in steps:
                        raise _UnreadableError
                    steps.append(_SPLAT)
                    in_old_splat = True
                elif self._next().isdecimal():
                    steps.append(("number", Decimal(self._take()[1])))
                else:
                    steps.append(("text", self._name()))
                continue
            # `a.*.b[0]` picks from the whole result, where `a[*].b[0]` picks from each item.
            if in_old_splat:
                base, steps, in_old_splat = _path(base, steps), [], False
            self._take()
            steps.append(_SPLAT if self._skip("*") else self._expression())
            self._expect("]")
        return _path(base, steps)

    def _term(self) -> Tree:
        if self._next()[:1].isdecimal():
            return ("number", Decimal(self._take()[1]))
        if self._skip("("):
            inner = self._expression()
            self._expect(")")
            return inner
        if self._skip("["):
            return self._loop("]") if self._skip("for") else ("tuple", *self._items("]"))
        if self._skip("{"):
            return self._loop("}") if self._skip("for") else self._object()
        if self._pending and self._pending[-1][0] == scanner.QUOTE:
            self._take()
            return self.template(until=scanner.QUOTE)
        name = self._name()
        return ("call", name, *self._items(")")) if self._skip("(") else ("name", name)

    def _items(self, closer: str) -> list[Tree]:
        items = []
        while not self._skip(closer):
            item = self._expression()
            items.append(("...", item) if self._skip("...") else item)
            if self._next() != closer:
                self._expect(",")
        return items

    def _object(self) -> Tree:
        pairs = []
        while not self._skip("}"):
            first = self._next()
            key = self._expression()
            if not self._skip(":"):
                self._expect("=")
            pairs.append(("pair", ("text", first) if key == ("name", first) else key, self._expression()))
            self._skip(",")
        # JavaScript moves keys that look like numbers to the front. Of equal keys, the last still wins.
        if all(key[0] == "text" for _, key, _ in pairs):
            pairs.sort(key=lambda pair: pair[1][1])
        return ("object", *pairs)

    def _loop_head(self) -> Tree:
        names = self._name()
        if self._skip(","):
            names += f",{self._name()}"
        self._expect("in")
        return names, self._expression()

    def _loop(self, closer: str) -> Tree:
        parts = ["for", closer, *self._loop_head()]
        self._expect(":")
        parts.append(self._expression())
        for word in ("=>", "...", "if"):
            if self._skip(word):
                parts += [word] if word == "..." else [word, self._expression()]
        self._expect(closer)
        return tuple(parts)


def _path(base: Tree, steps: list[Tree]) -> Tree:
    if not steps:
        return base
    return (*base, *steps) if base[0] == "path" and _SPLAT not in base else ("path", base, *steps)


def _unquoted(piece: str) -> str:
    # What the engine rejects must not come out equal to what it accepts.
    if re.search(r"[\\\n]", re.sub(r'\\(?:[nrt"\\]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})', "", piece)):
        raise _UnreadableError
    return unescape_argument(unescape_template(piece))


def _joined(parts: list[Tree]) -> Tree:
    """One interpolation alone keeps its value's type. Anything more makes a string."""
    if len(parts) == 1:
        return parts[0]
    flat: list[Tree] = []
    for part in parts:
        for piece in part[1:] if part[0] == "template" else [part]:
            if piece[0] == "text" and flat and flat[-1][0] == "text":
                flat[-1] = ("text", flat[-1][1] + piece[1])
            elif piece != ("text", ""):
                flat.append(piece)
    if all(piece[0] == "text" for piece in flat):
        return flat[0] if flat else ("text", "")
    return ("template", *flat)
