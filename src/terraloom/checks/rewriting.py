"""Put calls of `runtime` round the places where a module consumes a value.

A check gives back what it was given, or a callable written in C, so the operation itself still runs in the
module's own frame. `a == b` becomes `eq(*check(a, b))`, and `f(x)` becomes `check(f, x)()`.
"""

from __future__ import annotations

# `ast` only adds helpers to this, and takes longer to load than a small program takes to rewrite.
import _ast
import builtins
import sys
from collections.abc import Callable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any

from terraloom._support.collector import collector_paused, recursion_limit

if TYPE_CHECKING:
    import ast
else:
    ast = _ast

_LOAD = ast.Load()
_COMPARISONS = {
    ast.Eq: ("eq", "equated"),
    ast.NotEq: ("ne", "equated"),
    ast.Lt: ("lt", "ordered"),
    ast.LtE: ("le", "ordered"),
    ast.Gt: ("gt", "ordered"),
    ast.GtE: ("ge", "ordered"),
    ast.In: ("contains", "searched"),
    ast.NotIn: ("contains", "searched"),
}
_OPERATORS = {
    ast.Mod: ("mod", "interpolated"),
    ast.Div: ("truediv", "divided"),
    ast.Sub: ("sub", "combined"),
    ast.BitAnd: ("and_", "combined"),
    ast.BitXor: ("xor", "combined"),
}
# Annotations may be kept as text, and a pattern is no expression. The rest hold no node that matters.
_LEFT_ALONE = frozenset(
    "annotation returns type_params pattern ctx op ops id attr arg name names module level conversion "  # noqa: SIM905
    "type_comment type_ignores is_async simple".split()
)
_DISPLAYS = (
    ast.Constant,
    ast.List,
    ast.Tuple,
    ast.Dict,
    ast.Set,
    ast.ListComp,
    ast.DictComp,
    ast.GeneratorExp,
)


def compile_with_checks(source: bytes, file: str, then: Callable[[Any], None] | None = None) -> CodeType:
    """Compile a module. With `then`, its asserts are left alone, and that function changes the tree last."""
    # Python compiles deeper source than it converts to and from objects.
    with collector_paused(), recursion_limit(4 * sys.getrecursionlimit()):
        tree: Any = compile(source, file, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        _Rewriter(skips_asserts=then is not None).rewrite(tree)
        if then:
            then(tree)
        return compile(tree, file, "exec", dont_inherit=True)


def _place(node: Any) -> dict[str, Any]:
    return {
        "lineno": node.lineno,
        "col_offset": node.col_offset,
        "end_lineno": node.end_lineno,
        "end_col_offset": node.end_col_offset,
    }


def _call(name: str, place: dict[str, Any], *arguments: ast.expr) -> ast.Call:
    """No program can spell or hide a name with `@` in it. `runtime` puts these among the builtins."""
    return ast.Call(ast.Name(f"@{name}", _LOAD, **place), list(arguments), [], **place)


def _operation(node: ast.expr, names: tuple[str, str], *operands: ast.expr) -> ast.Call:
    place = _place(node)
    return _call(names[0], place, ast.Starred(_call(names[1], place, *operands), _LOAD, **place))


def _is_harmless(node: ast.expr) -> bool:
    """Whether it is a number or the like, beside which no text is consumed, and references see everything."""
    return type(node) is ast.Constant and not isinstance(node.value, str)


def _tested(node: ast.expr) -> ast.expr:
    """An expression whose truth is asked."""
    if type(node) is ast.BoolOp:
        node.values[-1] = _tested(node.values[-1])
    elif type(node) not in (ast.Compare, ast.UnaryOp, *_DISPLAYS) and not hasattr(node, "is_comparison"):
        return _call("tested", _place(node), node)
    return node


def _iterated(node: ast.expr) -> ast.expr:
    return node if type(node) in _DISPLAYS else _call("iterated", _place(node), node)


def _compared(pattern: ast.pattern | None, path: tuple[Any, ...]) -> Iterator[tuple[Any, Any]]:
    """Each value in a pattern, with the steps to it from the subject. A dotted name is given as `...`."""
    inner: list[tuple[Any, Any]] = []
    match pattern:
        case ast.MatchValue(value):
            yield path, value.value if type(value) is ast.Constant else ...
        case ast.MatchOr(patterns):
            inner = [(each, ()) for each in patterns]
        case ast.MatchAs(named):
            inner = [(named, ())]
        case ast.MatchSequence(patterns):
            kinds = list(map(type, patterns))
            places = [n - len(kinds) * (ast.MatchStar in kinds[:n]) for n in range(len(kinds))]
            inner = [(each, [("item", place)]) for each, place in zip(patterns, places, strict=True)]
        case ast.MatchMapping(keys, patterns):
            pairs = zip(keys, patterns, strict=True)
            inner = [(each, [("item", key.value)]) for key, each in pairs if type(key) is ast.Constant]
        case ast.MatchClass(_, patterns, names, named_patterns):
            fields = [*enumerate(patterns), *zip(names, named_patterns, strict=True)]
            inner = [(each, [("field", field)]) for field, each in fields]
    for each, steps in inner:
        yield from _compared(each, (*path, *steps))


def _second(check: str, first: ast.Name, second: ast.expr) -> ast.expr:
    """`second`, checked beside a variable that can be read once more."""
    place = _place(second)
    pair = _call(check, place, ast.Name(first.id, _LOAD, **place), second)
    return ast.Subscript(pair, ast.Constant(1, **place), _LOAD, **place)


class _Rewriter:
    """Each method is named for a kind of node. It changes the node, or gives one to put in its place."""

    def __init__(self, skips_asserts: bool) -> None:
        self._skipped = {"Constant", "TypeAlias", *["Assert"] * skips_asserts}
        # Calls of what the module defines, or imports from terraloom, need no check, and are most calls.
        self._known: set[str] = set()
        self._ours: set[str] = set()
        self._rebound: set[str] = set()

    def rewrite(self, tree: ast.AST) -> None:
        found = self._walk(tree)
        self._ours -= self._rebound
        # A method that is named like a builtin does not hide it.
        self._known = (self._known - self._rebound - vars(builtins).keys()) | self._ours
        for change, node, holder, key in reversed(found):
            if (new := change(node)) is not None:
                holder[key] = new

    def _walk(self, tree: ast.AST) -> list[tuple[Any, Any, Any, Any]]:
        """The nodes to change, parents first, each with where it is held. Notes the names on the way."""
        found = []
        plans: dict[type, tuple[Any, Any, list[str]]] = {}
        pending: list[tuple[Any, Any, Any]] = [(tree, None, None)]
        for node, holder, key in pending:
            kind = type(node)
            if kind is ast.Name:
                if type(node.ctx) is not ast.Load:
                    self._rebound.add(node.id)
                continue
            note, change, fields = plans.get(kind) or plans.setdefault(kind, self._plan(kind))
            if note:
                note(node)
            if change:
                found.append((change, node, holder, key))
            attributes = node.__dict__
            for field in fields:
                if type(child := attributes[field]) is list:
                    pending += [(item, child, place) for place, item in enumerate(child) if item is not None]
                elif child is not None and type(child) is not ast.Constant:
                    pending.append((child, attributes, field))
        return found

    def _plan(self, kind: Any) -> tuple[Any, Any, list[str]]:
        if (name := kind.__name__) in self._skipped or not issubclass(kind, ast.AST):
            return None, None, []
        fields = [field for field in kind._fields if field not in _LEFT_ALONE]
        return getattr(self, f"_note_{name}", None), getattr(self, f"_{name}", None), fields

    def _note_FunctionDef(self, node: ast.FunctionDef | ast.ClassDef) -> None:
        (self._rebound if node.decorator_list else self._known).add(node.name)

    _note_ClassDef = _note_FunctionDef

    def _note_ImportFrom(self, node: ast.ImportFrom | ast.Import) -> None:
        is_ours = type(node) is ast.ImportFrom and (node.module or "").partition(".")[0] == "terraloom"
        (self._ours if is_ours else self._rebound).update(each.asname or each.name for each in node.names)

    _note_Import = _note_ImportFrom

    def _note_arg(self, node: ast.arg) -> None:
        self._rebound.add(node.arg)

    def _Call(self, node: ast.Call) -> ast.expr | None:
        function, place = node.func, None
        arguments = [*node.args, *[keyword.value for keyword in node.keywords]]
        if type(function) is ast.Name:
            # A variable may hold a method of the text, or a partial.
            is_constant = all(type(each) is ast.Constant for each in arguments)
            if function.id in self._known or (is_constant and function.id not in self._rebound):
                return None
        elif type(function) is ast.Attribute:
            if function.attr == "__init__" or getattr(function.value, "id", "") in self._ours:
                return None
            is_spread = ast.Starred in map(type, arguments) or not all(each.arg for each in node.keywords)
            if function.end_lineno != node.lineno and function.end_col_offset and not is_spread:
                # In a chain of lines, Python counts a method's call from its name.
                start = max(function.end_col_offset - len(function.attr), 0)
                place = _place(node) | {"lineno": function.end_lineno, "col_offset": start}
        place = place or _place(node)
        check = _call("call", place, function, *node.args)
        check.keywords = node.keywords
        return ast.Call(check, [], [], **place)

    def _Compare(self, node: ast.Compare) -> ast.expr | None:
        operands = [node.left, *node.comparators]
        names = [_COMPARISONS.get(type(operator)) for operator in node.ops]
        is_search = type(node.ops[0]) in (ast.In, ast.NotIn)
        harmless = list(map(_is_harmless, operands))
        if not any(names) or (not is_search and all(map(max, harmless, harmless[1:]))):
            return None
        if len(names) > 1 or names[0] is None:
            operands[:] = [_call("chained", _place(each), each) for each in operands]
            node.left, *node.comparators = operands
            return None
        result: ast.expr = _operation(node, names[0], *operands)
        if type(node.ops[0]) is ast.NotIn:
            result = ast.UnaryOp(ast.Not(), result, **_place(node))
        result.is_comparison = True  # type: ignore[attr-defined]
        return result

    def _BinOp(self, node: ast.BinOp) -> ast.expr | None:
        names = _OPERATORS.get(type(node.op))
        if names is None or _is_harmless(node.left) or _is_harmless(node.right):
            return None
        return _operation(node, names, node.left, node.right)

    def _Subscript(self, node: ast.Subscript) -> ast.expr | None:
        if type(node.ctx) is ast.Del and type(node.value) is ast.Name:
            node.slice = _second("indexed", node.value, node.slice)
        if type(node.ctx) is not ast.Load:
            return None
        return _operation(node, ("getitem", "indexed"), node.value, node.slice)

    def _FormattedValue(self, node: ast.FormattedValue) -> None:
        if node.format_spec:
            node.value = _call("padded", _place(node.value), node.value)

    def _If(self, node: ast.If | ast.IfExp | ast.While | ast.Assert) -> None:
        node.test = _tested(node.test)

    _IfExp = _While = _Assert = _If

    def _BoolOp(self, node: ast.BoolOp) -> None:
        node.values[:-1] = map(_tested, node.values[:-1])

    def _UnaryOp(self, node: ast.UnaryOp) -> None:
        if type(node.op) is ast.Not:
            node.operand = _tested(node.operand)

    def _For(self, node: ast.For) -> None:
        node.iter = _iterated(node.iter)

    def _comprehension(self, node: ast.comprehension) -> None:
        node.iter, node.ifs = _iterated(node.iter), list(map(_tested, node.ifs))

    def _Starred(self, node: ast.Starred) -> None:
        if type(node.ctx) is ast.Load:
            node.value = _iterated(node.value)

    def _Assign(self, node: ast.Assign) -> None:
        if type(node.targets[0]) in (ast.Tuple, ast.List):
            node.value = _iterated(node.value)

    def _YieldFrom(self, node: ast.YieldFrom) -> None:
        node.value = _iterated(node.value)

    def _AugAssign(self, node: ast.AugAssign) -> None:
        target, names = node.target, _OPERATORS.get(type(node.op))
        if type(target) is ast.Subscript and type(target.value) is ast.Name:
            target.slice = _second("indexed", target.value, target.slice)
        elif (
            type(target) is ast.Name
            and type(node.value) is not ast.Constant
            and (names or type(node.op) is ast.Add)
        ):
            node.value = _second(names[1] if names else "extended", target, node.value)

    def _Match(self, node: ast.Match) -> None:
        values: Any = tuple(each for case in node.cases for each in _compared(case.pattern, ()))
        for case in node.cases:
            case.guard = case.guard and _tested(case.guard)
        place = _place(node.subject)
        node.subject = _call("matched", place, node.subject, ast.Constant(values, **place))
