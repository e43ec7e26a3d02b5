"""Refusals of what Python would do to a marker, and the way out of one that is a false alarm."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import islice
from types import CodeType

from terraloom.errors import UnknownValueError
from terraloom.expr import markers
from terraloom.expr.nodes import Access, Attribute, Call, Conditional, Constant, Data, Node, Text

_waived = ContextVar("terraloom.unchecked", default=False)
# A trial of `migrate` sets this, to note each refusal and go on.
on_refusal: Callable[[UnknownValueError], None] | None = None

TRUTH = (
    "tell whether it is empty or null, as it may be here",
    'Use Fn.coalesce([value, fallback]), or Fn.conditional(Op.neq(value, ""), a, b).',
)
LOOK_UP = "look it up", "Use Fn.lookup(table, key, default) or Fn.contains(items, value)."
_KEEPS = frozenset(["upper", "lower", "title", "tostring", "sensitive", "nonsensitive"])
_CUTS = frozenset(["substr", "replace", "split", "trim", "trimspace", "trimprefix", "trimsuffix", "chomp"])


@contextmanager
def unchecked() -> Iterator[None]:
    """Let Python work on the text that stands for a reference, where you know that its value cannot matter.

        with unchecked():
            script = script.replace("latest", version)  # No reference in it holds "latest".

    It covers whatever the block calls. What a reference itself cannot do, such as `len(name)`, still raises.
    """
    token = _waived.set(True)
    try:
        yield
    finally:
        _waived.reset(token)
        markers.excuse_quoting()


def refuse(what: str, way_out: str) -> None:
    """Raise `UnknownValueError` at the user's line, which asks Python to do `what`, unless that is waived."""
    if _waived.get():
        return
    error = UnknownValueError(
        f"a reference has no value until the engine runs, so Python cannot {what}.",
        f"{way_out} If the value cannot matter here, put the line in `with terraloom.unchecked():`.",
    ).here()
    if on_refusal is None:
        raise error
    on_refusal(error)


def stated_values(start: Node) -> list[Data]:
    """Values that the program itself says an expression may have: defaults, and what is made from them.

    Whatever is cut from such a value may be empty.
    """
    found: list[Data] = []
    pending: list[tuple[Data, bool]] = [(start, False)]
    seen: set[tuple[Node, bool]] = set()
    while pending:
        value, is_cut = pending.pop()
        node = value if isinstance(value, Node) else getattr(value, "__node__", None)
        if node is None:
            if isinstance(value, str) and markers.has_marker(value):
                texts, nodes = markers.split(value)
                pending += [(each, is_cut) for each in nodes if is_cut or not any(texts)]
            elif type(value) is list or type(value) is dict:
                pending += [(item, is_cut) for item in (value.values() if type(value) is dict else value)]
            else:
                found += [value, ""] if is_cut else [value]
        elif (node, is_cut) not in seen:
            seen.add((node, is_cut))
            is_cut = is_cut or (isinstance(node, Call) and node.name in _CUTS)
            pending += [(source, is_cut) for source in _sources(node)]
    return found


def _sources(node: Node) -> list[Data]:
    """What a value is, or is picked or cut from."""
    match node:
        case Attribute() if target := node.target():
            return target.stated_values
        case Call(name="split" | "join"):
            return node.arguments[1:]
        case Call(name="lookup"):
            return node.arguments[::2]
        case Call(name="try"):
            return node.arguments
        case Call() if node.name in _KEEPS or node.name in _CUTS or node.name == "element":
            return node.arguments[:1]
        case Conditional():
            return [node.if_true, node.if_false]
        case Access():
            return [node.base]
        case Constant():
            return [node.value]
        case Text(is_template=False):
            return [node.text]
    return []


def may_be_empty(node: Node) -> bool:
    """Whether the program itself says that a string may be empty or null. Any other counts as true."""
    return any(value is None or value == "" for value in stated_values(node))


def check_hash(node: Node, code: CodeType, offset: int) -> None:
    """A reference may be a key. Looking up one that never became a key can only miss, whatever its value."""
    if _is_look_up(code.co_filename, next(islice(code.co_positions(), offset // 2, None))):
        refuse(*LOOK_UP)
    else:
        node.is_stored = True


@lru_cache(maxsize=1024)
def _is_look_up(file: str, position: tuple[int | None, ...]) -> bool:
    """`__hash__` is not told why it is called, so this reads the expression that is running."""
    import ast
    import linecache

    first, last, start, stop = position
    if first is None or last is None or start is None or stop is None:
        return False
    lines = [line.encode() for line in linecache.getlines(file)[first - 1 : last]]
    if not lines:
        return False
    lines[-1] = lines[-1][:stop]
    try:
        running = ast.parse(b"(" + b"".join(lines)[start:] + b")", mode="eval").body
    except (SyntaxError, ValueError):
        return False
    match running:
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return True
        # A call in a chain of lines starts at its name.
        case ast.Call(func=ast.Attribute(attr="get" | "pop") | ast.Name(id="get" | "pop")):
            return True
    return False
