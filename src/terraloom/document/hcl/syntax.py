"""Terraform source as a tree. Trees are equal when they mean the same: places and comments do not count."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias


class Place(NamedTuple):
    """A line of a file, shown as `file:line`."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


NOWHERE = Place("", 0)


@dataclass(frozen=True)
class Keyword:
    """`true`, `false` or `null`."""

    value: bool | None


@dataclass(frozen=True)
class Number:
    """A number, with all of its digits."""

    value: Decimal


@dataclass(frozen=True)
class Text:
    """A string: plain text, with its escapes undone, and the expressions inside it."""

    parts: tuple[str | Expression, ...]


@dataclass
class Name:
    """A bare word, such as `var` or a loop's variable."""

    name: str
    place: Place = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Path:
    """Steps below a value: an attribute's name, an index, or `SPLAT`, which maps the rest over a list."""

    base: Expression
    steps: tuple[str | Expression, ...]


SPLAT = "*"


@dataclass(frozen=True)
class Call:
    """A function call. With `expand`, `...` follows its last argument."""

    name: str
    arguments: tuple[Expression, ...]
    expand: bool = False


@dataclass(frozen=True)
class Operation:
    """An operator with one or two operands, or "?" with a condition and its two results."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass
class Comments:
    """The comments round an entry, without their signs."""

    above: list[str] = field(default_factory=list)
    beside: str | None = None
    below: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """Those above and beside, for where there is no room beside."""
        return self.above if self.beside is None else [*self.above, self.beside]


@dataclass(frozen=True)
class Item:
    """An entry of an object, or, with no key, of a tuple."""

    key: Expression | None
    value: Expression
    source: str = field(default="", compare=False)
    comments: Comments = field(default_factory=Comments, compare=False)


@dataclass(frozen=True)
class Tuple:
    """`[a, b]`."""

    items: tuple[Item, ...]


@dataclass(frozen=True)
class Object:
    """`{ a = b }`."""

    items: tuple[Item, ...]


@dataclass(frozen=True)
class For:
    """A for expression: an object if it has a `key`, else a tuple."""

    key_name: str | None
    value_name: str
    collection: Expression
    key: Expression | None
    value: Expression
    where: Expression | None = None
    group: bool = False


Expression: TypeAlias = Keyword | Number | Text | Name | Path | Call | Operation | Tuple | Object | For


@dataclass
class Attribute:
    """`source` is the value as it was written, for the arguments that the engine reads as bare code."""

    name: str
    value: Expression
    source: str = field(default="", compare=False)
    place: Place = field(default=NOWHERE, compare=False)
    comments: Comments = field(default_factory=Comments, compare=False)


@dataclass
class Block:
    """A block, or a whole file. `closing` holds the comments after its last entry."""

    name: str
    labels: tuple[str, ...] = ()
    entries: list[Attribute | Block] = field(default_factory=list)
    place: Place = field(default=NOWHERE, compare=False)
    comments: Comments = field(default_factory=Comments, compare=False)
    closing: list[str] = field(default_factory=list, compare=False)

    @property
    def attributes(self) -> dict[str, Attribute]:
        """The block's own arguments, by name."""
        return {entry.name: entry for entry in self.entries if isinstance(entry, Attribute)}

    def blocks(self, *names: str) -> list[Block]:
        """The blocks directly inside that have one of these names."""
        return [entry for entry in self.entries if isinstance(entry, Block) and entry.name in names]

    def value(self, name: str) -> Expression | None:
        """The value of an argument, or None if it is not set."""
        attribute = self.attributes.get(name)
        return attribute.value if attribute else None

    def descendants(self) -> Iterator[Attribute | Block]:
        """Every entry at any depth, in the order of the source."""
        for entry in self.entries:
            yield entry
            if isinstance(entry, Block):
                yield from entry.descendants()


def text(value: str) -> Text:
    """The expression for a plain string."""
    return Text((value,) if value else ())


def plain_text(expression: Expression | None) -> str | None:
    """The value of a string that holds no expression."""
    if isinstance(expression, Text) and all(isinstance(part, str) for part in expression.parts):
        return "".join(map(str, expression.parts))
    return None


def children(expression: Expression) -> list[Expression]:
    """The expressions directly inside one."""
    found: list[str | Expression | None]
    match expression:
        case Text(parts) | Call(_, parts) | Operation(_, parts):
            found = [*parts]
        case Path(base, steps):
            found = [base, *steps]
        case Tuple(items) | Object(items):
            found = [part for item in items for part in (item.key, item.value)]
        case For(_, _, collection, key, value, where):
            found = [collection, key, value, where]
        case _:
            found = []
    return [child for child in found if child is not None and not isinstance(child, str)]


def walk(expression: Expression) -> Iterator[Expression]:
    """An expression and all that are inside it, outermost first."""
    pending = [expression]
    while pending:
        yield (current := pending.pop())
        pending += children(current)[::-1]


def rewrite(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """A copy in which `change` has been applied to every expression, innermost first."""

    def visit(value: Any) -> Any:
        if type(value) is tuple:
            return tuple([visit(part) for part in value])
        if not isinstance(value, Expression | Item):
            return value
        copy = replace(value, **{each.name: visit(getattr(value, each.name)) for each in fields(value)})
        return copy if isinstance(copy, Item) else change(copy)

    rewritten: Expression = visit(expression)
    return rewritten
