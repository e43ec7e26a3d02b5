"""Read HCL into our own tree."""

from __future__ import annotations

import re
import textwrap
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any, TypeVar

from lark import UnexpectedInput

from terraloom.document.hcl.masking import DEEPEST, Fault, mask
from terraloom.document.hcl.strings import SPACE, quote_heredoc
from terraloom.document.hcl.syntax import (
    SPLAT,
    Attribute,
    Block,
    Call,
    Comments,
    Expression,
    For,
    Item,
    Keyword,
    Name,
    Number,
    Object,
    Operation,
    Path,
    Place,
    Text,
    Tuple,
    plain_text,
    text,
)
from terraloom.errors import HclError, ProjectError

Tree = Any
Built = TypeVar("Built")

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|\$\$\{|%%\{")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_KEYWORDS = {"true": True, "false": False, "null": None}
_POSTFIX = ("get_attr_expr_term", "index_expr_term", "attr_splat_expr_term", "full_splat_expr_term")


def read_hcl(source: str, file: str) -> Block:
    """The entries of one file, whose line ends are already `\\n`."""
    line_starts = [0, *(found.end() for found in re.finditer("\n", source))]
    return _Reader(source, lambda position: Place(file, bisect_right(line_starts, position))).read()


def _parse(masked: str) -> Tree:
    try:
        from hcl2 import parses_to_tree
    except ImportError:
        raise ProjectError(
            "cannot read HCL: the module hcl2 in this environment is not that of python-hcl2. Another "
            "package, such as checkov's bc-python-hcl2, installs its own under the same name.",
            "The two cannot share an environment. Give checkov one of its own (pipx install checkov), "
            "uninstall bc-python-hcl2 here, and run: pip install --force-reinstall python-hcl2",
        ) from None
    return parses_to_tree(masked)


def _parts(tree: Tree) -> list[Tree]:
    """A node's children, less punctuation and line breaks."""
    return [child for child in tree.children if getattr(child, "data", _BREAK) != _BREAK]


_BREAK = "new_line_or_comment"


def _has(tree: Tree, token: str) -> bool:
    return any(getattr(child, "type", None) == token for child in tree.children)


class _Reader:
    def __init__(self, source: str, place: Callable[[int], Place], depth: int = 0) -> None:
        self._source = source
        self._place = place
        self._depth = depth

    def read(self) -> Block:
        """The source's entries. Raises `HclError` if it is invalid."""
        try:
            self._masked, comments = mask(self._source)
            self._comments = comments[::-1]
            try:
                tree = _parse(self._masked)
            except UnexpectedInput as error:
                raise self._unexpected(error.pos_in_stream or 0) from None
            return self._fill(Block(""), tree.children[0], len(self._source))
        except Fault as fault:
            raise HclError(self._place(fault.position), f"invalid HCL: {fault.message}") from None

    def _unexpected(self, position: int) -> Fault:
        word = re.compile(r"[ \t]*([\w-]{1,40}|.?)").match(self._source, position)
        found = f'"{word[1]}"' if word and word[1] else "the end of the line"
        return Fault(position, f"did not expect {found} here.")

    def _end(self, tree: Tree) -> int:
        end = min(int(tree.meta.end_pos), len(self._masked))
        while self._masked[end - 1].isspace():
            end -= 1
        return end

    def _spelling(self, tree: Tree) -> str:
        return self._source[tree.meta.start_pos : self._end(tree)]

    # Comments.

    def _comments_before(self, position: int) -> list[str]:
        lines: list[str] = []
        while self._comments and self._comments[-1][0] < position:
            comment = self._source[slice(*self._comments.pop())]
            if comment.startswith("/*"):
                inner = textwrap.dedent(re.sub(r"(?m)^\s*\*(?= |$)", "", comment[2:-2].strip("* ")))
                lines += [f" {line}" for line in inner.strip("\n").split("\n")]
            else:
                lines.append(comment.removeprefix("#" if comment[0] == "#" else "//"))
        return lines

    def _commented(self, tree: Tree, build: Callable[[], Built]) -> tuple[Built, Comments]:
        """Build an entry. It takes the comments above and beside it, and any that its parts left."""
        comments = Comments(self._comments_before(tree.meta.start_pos))
        built = build()
        end = self._end(tree)
        comments.above += self._comments_before(end)
        if self._comments:
            start = self._comments[-1][0]
            if re.compile("[ \t,]*").fullmatch(self._source, end, start):
                *more, comments.beside = self._comments_before(start + 1)
                comments.above += more
        return built, comments

    # Structure.

    def _separated(self, trees: list[Tree], separators: str) -> Iterator[Tree]:
        for previous, tree in zip([None, *trees], trees, strict=False):
            if previous and not set(self._masked[self._end(previous) : tree.meta.start_pos]) & set(
                separators
            ):
                raise Fault(tree.meta.start_pos, "the entry before this one must end its line.")
            yield tree

    def _fill(self, block: Block, body: Tree, end: int) -> Block:
        names = set()
        for tree in self._separated(_parts(body), "\n"):
            entry, comments = self._commented(tree, partial(self._entry, tree))
            entry.comments = comments
            if isinstance(entry, Attribute):
                if entry.name in names:
                    raise Fault(tree.meta.start_pos, f'the argument "{entry.name}" is set twice.')
                names.add(entry.name)
            block.entries.append(entry)
        block.closing = self._comments_before(end)
        return block

    def _entry(self, tree: Tree) -> Attribute | Block:
        name, *labels, content = _parts(tree)
        place = self._place(tree.meta.start_pos)
        if tree.data == "attribute":
            return Attribute(self._spelling(name), self._expression(content), self._spelling(content), place)
        block = Block(self._spelling(name), tuple(map(self._label, labels)), place=place)
        return self._fill(block, content, self._end(tree))

    def _label(self, tree: Tree) -> str:
        label = plain_text(self._string(tree)) if tree.data == "string" else self._spelling(tree)
        if label is None:
            raise Fault(tree.meta.start_pos, "a block's label cannot hold an expression.")
        return label

    # Expressions.

    def _expression(self, tree: Tree) -> Expression:
        self._depth += 1
        if self._depth > DEEPEST:
            raise Fault(tree.meta.start_pos, f"the expression is nested over {DEEPEST} deep.")
        while tree.data == "expr_term":
            (tree,) = _parts(tree)
        expression = self._build(tree, _parts(tree))
        self._depth -= 1
        return expression

    def _build(self, tree: Tree, parts: list[Tree]) -> Expression:
        start = tree.meta.start_pos
        match str(tree.data):
            case "identifier" | "keyword" | "literal_value":
                word = self._spelling(tree)
                return Keyword(_KEYWORDS[word]) if word in _KEYWORDS else Name(word, self._place(start))
            case "int_lit" | "float_lit":
                return self._number(tree)
            case "string":
                return self._heredoc(tree) if self._source[start] == "<" else self._string(tree)
            case "tuple":
                return Tuple(tuple(self._item(part, None, part) for part in parts))
            case "object":
                return Object(
                    tuple(self._item(part, *_parts(part)) for part in self._separated(parts, "\n,"))
                )
            case "conditional":
                return Operation("?", tuple(map(self._expression, parts)))
            case "binary_op":
                operator, right = _parts(parts[1])
                return Operation(
                    operator.children[0].strip(), (self._expression(parts[0]), self._expression(right))
                )
            case "unary_op":
                sign, operand = str(tree.children[0]), self._expression(parts[0])
                if sign == "-" and isinstance(operand, Number):
                    return Number(operand.value.copy_negate())
                return Operation(sign, (operand,))
            case "function_call":
                arguments = tuple(map(self._expression, _parts(parts[1]))) if parts[1:] else ()
                expand = bool(arguments) and _has(parts[1], "ELLIPSIS")
                return Call(self._spelling(parts[0]), arguments, expand)
            case "for_tuple_expr" | "for_object_expr":
                return self._for(tree, parts)
            case kind if kind in _POSTFIX:
                return self._path(tree)
        raise self._unexpected(start)

    def _number(self, tree: Tree) -> Number:
        try:
            return Number(Decimal(self._spelling(tree)))
        except InvalidOperation:
            raise Fault(tree.meta.start_pos, "this is not a number.") from None

    def _item(self, tree: Tree, key: Tree | None, value: Tree) -> Item:
        pair, comments = self._commented(tree, lambda: (key and self._key(key), self._expression(value)))
        return Item(*pair, self._spelling(value), comments)

    def _key(self, tree: Tree) -> Expression:
        """A bare word is text; in parentheses it is a reference."""
        key = self._expression(_parts(tree)[0])
        if isinstance(key, Name | Keyword) and self._source[tree.meta.start_pos] not in '("':
            return text(self._spelling(tree))
        return key

    def _for(self, tree: Tree, parts: list[Tree]) -> For:
        intro, *results = parts
        condition = results.pop() if results[-1].data == "for_cond" else None
        head = self._loop_head(intro)
        *key, value = map(self._expression, results)
        where = condition and self._expression(_parts(condition)[0])
        return For(*head, key[0] if key else None, value, where, _has(tree, "ELLIPSIS"))

    def _loop_head(self, tree: Tree) -> tuple[str | None, str, Expression]:
        *key, value, collection = _parts(tree)
        return self._spelling(key[0]) if key else None, self._spelling(value), self._expression(collection)

    def _path(self, tree: Tree) -> Path:
        links: list[Tree] = []
        while tree.data in _POSTFIX:
            term, link = _parts(tree)
            links += [link, *(_parts(link) if link.data.endswith("splat") else [])][::-1]
            inner = _parts(term)[0]
            tree = inner if inner.data in _POSTFIX else term
        base = self._expression(tree)
        steps: list[str | Expression] = []
        # Parentheses matter only around a splat, whose reach they end.
        if isinstance(base, Path) and SPLAT not in base.steps:
            steps += base.steps
            base = base.base
        dotted_splat = False
        for link in reversed(links):
            if dotted_splat and link.data not in ("get_attr", "short_index"):
                # Unlike `[*]`, `.*` reaches only over the steps that are written with a dot.
                base, steps, dotted_splat = Path(base, tuple(steps)), [], False
            if link.data == "get_attr":
                steps.append(self._spelling(_parts(link)[0]))
            elif link.data == "short_index":
                steps.append(Number(Decimal(str(link.children[-1]))))
            elif link.data == "braces_index":
                steps.append(self._expression(_parts(link)[0]))
            else:
                steps.append(SPLAT)
                dotted_splat = link.data == "attr_splat"
        return Path(base, tuple(steps))

    # Strings.

    def _heredoc(self, tree: Tree) -> Expression:
        opener, _, rest = self._spelling(tree).partition("\n")
        quoted = quote_heredoc(rest[: rest.rfind("\n") + 1], indented=opener.startswith("<<-"))
        first = self._place(tree.meta.start_pos)
        breaks = [found.end() for found in re.finditer(r"\\.", quoted) if found[0] == "\\n"]

        def place(position: int) -> Place:
            return first._replace(line=first.line + 1 + bisect_right(breaks, position - 2))

        entries = _Reader(f"x={quoted}", place, self._depth).read().entries
        if len(entries) != 1 or not isinstance(entries[0], Attribute):
            raise Fault(tree.meta.start_pos, "the heredoc is not a valid template.")
        return entries[0].value

    def _string(self, tree: Tree) -> Expression:
        pieces: list[str | Tree] = []
        for part in _parts(tree):
            sequence = _parts(part)
            pieces.append(sequence[0] if sequence else self._unescaped(part))
        if len(pieces) == 1 and getattr(pieces[0], "data", None) == "interpolation":
            return self._expression(_parts(pieces[0])[0])
        for index, piece in enumerate(pieces):
            if isinstance(piece, str):
                if index and self._spelling(pieces[index - 1]).endswith("~}"):
                    piece = piece.lstrip(SPACE)
                if pieces[index + 1 : index + 2] and self._spelling(pieces[index + 1])[2] == "~":
                    piece = piece.rstrip(SPACE)
                pieces[index] = piece
        return self._template(iter(pieces), None)[0]

    def _template(self, pieces: Iterator[str | Tree], opener: Tree, *closers: str) -> tuple[Expression, str]:
        """Read up to one of `closers`. Directives become the expressions that the engines make of them."""
        parts: list[str | Expression] = []
        closer = ""
        self._depth += 1
        if self._depth > DEEPEST and opener:
            raise Fault(opener.meta.start_pos, f"directives are nested over {DEEPEST} deep.")
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(piece)
            elif piece.data == "interpolation":
                parts.append(self._expression(_parts(piece)[0]))
            elif piece.data == "template_if_start":
                condition = self._expression(_parts(piece)[0])
                then, ended = self._template(pieces, piece, "template_else", "template_endif")
                otherwise = (
                    self._template(pieces, piece, "template_endif")[0] if "else" in ended else text("")
                )
                parts.append(Operation("?", (condition, then, otherwise)))
            elif piece.data == "template_for_start":
                loop = For(*self._loop_head(piece), None, text(""))
                body = self._template(pieces, piece, "template_endfor")[0]
                parts.append(Call("join", (text(""), replace(loop, value=body))))
            elif piece.data in closers:
                closer = piece.data
                break
            else:
                raise Fault(piece.meta.start_pos, "this directive ends nothing.")
        if closers and not closer:
            raise Fault(opener.meta.start_pos, "this directive is never ended.")
        self._depth -= 1
        return join_text(parts), closer

    def _unescaped(self, tree: Tree) -> str:
        def unescape(found: re.Match[str]) -> str:
            code = found[1]
            if code is None:
                return found[0][1:]
            if code in _ESCAPED:
                return _ESCAPED[code]
            if code[1:] and (number := int(code[1:], 16)) <= 0x10FFFF and not 0xD800 <= number <= 0xDFFF:
                return chr(number)
            raise Fault(tree.meta.start_pos, f"{found[0]} is not an escape. Write \\\\ for a backslash.")

        return _ESCAPE.sub(unescape, self._spelling(tree))


def join_text(parts: list[str | Expression]) -> Expression:
    """The string that these parts make, with neighbouring text joined."""
    joined: list[str | Expression] = []
    for outer in parts:
        for part in outer.parts if isinstance(outer, Text) else [outer]:
            if isinstance(part, str) and joined and isinstance(joined[-1], str):
                joined[-1] += part
            elif part != "":
                joined.append(part)
    match joined:
        case [Operation("?", (_, Text(), Text())) | Call("join") as string]:
            return string
        case [value] if not isinstance(value, str):
            return Call("tostring", (value,))
    return Text(tuple(joined))
