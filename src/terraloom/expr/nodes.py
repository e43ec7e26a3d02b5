"""Expressions as immutable data. An operand is what `snapshot` makes of a Python value."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

Operand: TypeAlias = (
    "bool | float | str | Reference | Blocks | Sequence[Operand] | Mapping[str, Operand] | None"
)
# An operand whose type a schema has checked, where type checkers cannot follow.
Data: TypeAlias = Any
# By its producer's id, the producer and what it gave in this synthesis.
Produced: TypeAlias = dict[int, tuple[object, Data]]
# A name is an attribute, `SPLAT` is `[*]`, and a one-item tuple is an index.
Step: TypeAlias = "str | tuple[Operand]"
SPLAT = "*"


def is_valid_name(name: str) -> bool:
    """Whether the engine takes this as an identifier."""
    return name.replace("-", "_").isidentifier() and not name.startswith("-")


class Target(Protocol):
    """An element that expressions can name."""

    @property
    def is_object(self) -> bool: ...

    @property
    def repetition(self) -> Literal["count", "for_each", None]: ...

    @property
    def stated_values(self) -> list[Data]: ...


class Reference(Protocol):
    """A Python value that stands for a node."""

    __node__: Node


class Node:
    """Nodes compare by identity, and gain a marker the first time that one is needed."""

    marker: str | None = None
    text_reference: Reference | None = None
    # Whether the program has put it in a dict or set.
    is_stored = False


class Attribute(Node):
    """An element and a fixed path below it, such as `.config[0].name`: the unit that crosses stacks.

    The element's address is read at synthesis, so a later `override_logical_id` is honoured. It is held
    weakly because the marker table lives as long as the process.
    """

    def __init__(self, target: Callable[[], Target | None], path: str) -> None:
        self.target = target
        self.path = path


class Access(Node):
    """Steps below any value. With `whole`, they apply to a splat's result and not to each of its items."""

    def __init__(self, base: Operand, steps: tuple[Step, ...], whole: bool = False) -> None:
        self.base = base
        self.steps = steps
        self.whole = whole


class Call(Node):
    """With `expand`, the last argument is a list of further arguments."""

    def __init__(self, name: str, arguments: list[Operand], expand: bool = False) -> None:
        self.name = name
        self.arguments = arguments
        self.expand = expand


class Unary(Node):
    """`!operand` or `-operand`."""

    def __init__(self, operator: str, operand: Operand) -> None:
        self.operator = operator
        self.operand = operand


class Binary(Node):
    """`left operator right`."""

    def __init__(self, operator: str, left: Operand, right: Operand) -> None:
        self.operator = operator
        self.left = left
        self.right = right


class Conditional(Node):
    """`condition ? if_true : if_false`."""

    def __init__(self, condition: Operand, if_true: Operand, if_false: Operand) -> None:
        self.condition = condition
        self.if_true = if_true
        self.if_false = if_false


class Source(Node):
    """Hand-written code, which may hold markers."""

    def __init__(self, text: str) -> None:
        self.text = text


class Text(Node):
    """A string whose reading the user has chosen, whatever the project's default is."""

    def __init__(self, text: str, is_template: bool) -> None:
        self.text = text
        self.is_template = is_template


class Stringified(Node):
    """`str()` of a number or bool reference, where nothing else would turn it into text."""

    def __init__(self, value: Node) -> None:
        self.value = value


class Escaped(Node):
    """A value in text that Python has quoted for JSON, `depth` times over. None is quoting of another kind.

    With a `quote`, the value is a whole JSON string, and that is the text on each side of it. `is_yaml` is
    for a whole YAML scalar. An `untyped` value may be other than a string.
    """

    def __init__(self, value: Node, depth: int | None, untyped: bool, is_yaml: bool = False) -> None:
        self.value = value
        self.depth = depth
        self.untyped = untyped
        self.is_yaml = is_yaml
        self.quote = ""


class Constant(Node):
    """Plain data dressed as a reference by a `Token` cast."""

    def __init__(self, value: Operand) -> None:
        self.value = value


class Deferred(Node):
    """A value that Python produces at synthesis, from an `IResolveContext`. `OMITTED` leaves it out."""

    def __init__(self, produce: Callable[[Any], Data]) -> None:
        self.produce = produce


class Loop:
    """One iterator. Its variables take their names from whichever construct runs it.

    `keyed` is what `for_each` gets, where that differs from what a for expression walks.
    """

    def __init__(self, collection: Operand, keyed: Operand = None) -> None:
        self.collection = collection
        self.keyed = collection if keyed is None else keyed


class LoopVariable(Node):
    """The current key or item of a loop."""

    def __init__(self, loop: Loop, is_key: bool) -> None:
        self.loop = loop
        self.is_key = is_key


class For(Node):
    """A for expression: an object if it has a `key`, else a list."""

    def __init__(
        self, loop: Loop, value: Operand, key: Operand = None, where: Operand = None, group: bool = False
    ):
        self.loop = loop
        self.value = value
        self.key = key
        self.where = where
        self.group = group


class Blocks:
    """The value of a block field that needs `dynamic`: each item is a loop and its content."""

    def __init__(self, items: list[tuple[Loop, dict[str, Data]]]) -> None:
        self.items = items


class TemplateText(str):
    """A string that is Terraform template syntax already: an override, or output that is read back."""

    __slots__ = ()


NULL = Constant(None)
OMITTED: Any = type("Omitted", (), {})()
