"""Templates as trees in which form is gone: two strings with the same tree give the same plan.

Whatever this does not understand has no tree, and so equals only the very same string.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeAlias, assert_never

from terraloom.document.hcl import strings, syntax
from terraloom.errors import HclError
from terraloom.expr.json_text import RUNS
from terraloom.expr.scanner import Scanner

# A kind, such as "call" or "+", and then its parts.
Tree: TypeAlias = tuple[Any, ...]
Part: TypeAlias = syntax.Expression | str
NULL: Tree = ("name", "null")


@lru_cache(maxsize=4096)
def read_template(source: str) -> Tree | None:
    """The meaning of a JSON string in a position where it is a template."""
    # The engine does the same to every string.
    source = unicodedata.normalize("NFC", source.removeprefix("\ufeff"))
    if "{" not in source:
        return "text", source
    # The parser is slow to load, and a proof that finds only equal strings never needs it.
    from terraloom.document.hcl.reader import read_hcl

    scanner = Scanner()
    if list(scanner.feed(source)) and scanner.depth:
        return None
    try:
        return _tree(read_hcl(f"x = {strings.template(source)}", "").attributes["x"].value)
    except (HclError, RecursionError):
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


def _unescaped(node: Part) -> Sequence[Part]:
    """For a reference that is escaped for JSON or YAML, what stood there before; else nothing.

    The two give the same text wherever the old one was valid. A value of unknown type keeps its test for
    being a string, and so differs: a number or bool would lose its quotes.
    """
    match node:
        case syntax.Call(
            "join", (syntax.Text(()), syntax.For(collection=syntax.Call("regexall", (runs, value))))
        ):
            return [value] if syntax.plain_text(runs) == RUNS else []
        case syntax.Call("try", (syntax.Text((str(opener), inside, str(closer))), _)) if (
            escaped := _unescaped(inside)
        ):
            return [opener, *escaped, closer]
    return []


def _template(parts: Sequence[Part]) -> Tree:
    trees: list[Tree] = []
    for piece in (piece for part in parts for piece in _unescaped(part) or [part]):
        is_continued = isinstance(piece, str) and trees and trees[-1][0] == "text"
        trees.append(_tree(trees.pop()[1] + piece if is_continued else piece))
    return "template", *trees


def _tree(node: Part | None) -> Tree:
    match node:
        case None:
            return ("nothing",)
        case str():
            return "text", node
        case syntax.Keyword(value):
            return NULL if value is None else ("name", str(value).lower())
        case syntax.Number(value):
            return "number", value
        case syntax.Name(name):
            return "name", name
        case syntax.Text(parts):
            plain = syntax.plain_text(node)
            return _template(parts) if plain is None else ("text", plain)
        case syntax.Path(base, steps):
            return "path", _tree(base), *(("splat",) if s == syntax.SPLAT else _tree(s) for s in steps)
        case syntax.Call("try") if pieces := _unescaped(node):
            return _template(pieces)
        case syntax.Call(name, arguments, expand):
            return "call", name, *map(_tree, arguments), *[("...",)] * expand
        case syntax.Operation(operator, operands):
            return operator, *map(_tree, operands)
        case syntax.Tuple(items):
            return "tuple", *(_tree(item.value) for item in items)
        case syntax.Object(items):
            pairs = [("pair", _tree(item.key), _tree(item.value)) for item in items]
            # JavaScript moves keys that look like numbers to the front. Of equal keys, the last still wins.
            if all(key[0] == "text" for _, key, _ in pairs):
                pairs.sort(key=lambda pair: pair[1][1])
            return "object", *pairs
        case syntax.For(key_name, value_name, collection, key, value, where, group):
            return "for", key_name, value_name, group, *map(_tree, (collection, key, value, where))
    assert_never(node)
