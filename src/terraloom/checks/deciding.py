"""Whether what Python makes of markers is what it would make of any values in their place."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from types import SimpleNamespace
from typing import Any

from terraloom.expr import markers, unknowns
from terraloom.expr.json_text import escaped
from terraloom.expr.nodes import Node
from terraloom.expr.refs import AnyRef, Ref

ATOMS = frozenset([int, float, bool, type(None), bytes])
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
COLLECTIONS = (list, tuple, set, frozenset, dict, deque, *_VIEWS)
# How many items are searched for references when a plain value is looked up. All would make loops quadratic.
WINDOW = 200
_SHORT = 500
# Long texts that hold no marker, by their id, so that a loop over one does not search it at every step.
_plain: dict[int, str] = {}


def are_plain(*values: object) -> bool:
    """A quick look: True only if each is a number or the like, or short text with no marker."""
    for value in values:
        if type(value) is str:
            if len(value) > _SHORT or "${" in value or "e+289" in value:
                return False
        elif type(value) not in ATOMS:
            return False
    return True


def is_marked(value: object) -> bool:
    """Whether it is a reference, or text that holds a marker."""
    if type(value) is not str:
        return issubclass(type(value), Ref) or (isinstance(value, str) and markers.has_marker(value))
    if len(value) <= _SHORT:
        return markers.has_marker(value)
    if id(value) not in _plain and not markers.has_marker(value):
        if len(_plain) > 16:
            _plain.clear()
        _plain[id(value)] = value
    return id(value) not in _plain


def is_text(value: object) -> bool:
    """Whether it is a string that holds a marker, and so has no hooks of its own."""
    return issubclass(type(value), str) and not issubclass(type(value), Ref) and is_marked(value)


def is_collection(value: object) -> bool:
    """Whether it is one of Python's own collections. A list reference only claims to be."""
    return issubclass(type(value), COLLECTIONS)


def _fields(value: object) -> list[object] | None:
    if type(value) is SimpleNamespace:
        return [vars(value)]
    names = getattr(type(value), "__dataclass_fields__", None)
    return None if names is None else [getattr(value, name, None) for name in names]


def marked_in(*values: object) -> Iterator[Any]:
    """Each reference, and each text that holds one, in the values, their collections and dataclasses."""
    pending: list[Any] = list(values)
    seen = set()
    for value in pending:
        if type(value) in ATOMS or id(value) in seen:
            continue
        if is_marked(value):
            yield value
        elif type(value) is not str:
            seen.add(id(value))
            pending += value if is_collection(value) else _fields(value) or ()
            pending += dict.values(value) if isinstance(value, dict) else ()


def holds(*values: object) -> bool:
    """Whether there is a reference anywhere in the values."""
    return next(marked_in(*values), None) is not None


def nodes_in(*values: object) -> list[Node]:
    """The expressions of all references in the values."""
    found: list[Node] = []
    for value in marked_in(*values):
        if isinstance(value, Ref):
            found.append(value.__node__)
        else:
            markers.replaced(str(value), lambda node, _: found.append(node))
    return found


def window(items: Iterable[Any]) -> list[Any]:
    """The first items, if they hold a reference."""
    first = list(islice(items, WINDOW))
    try:
        return first if markers.has_marker("".join(first)) else []
    except TypeError:
        return first if not ATOMS.issuperset(map(type, first)) and holds(first) else []


def _units(text: str) -> list[str]:
    """Each character, and each marker whole."""
    text = markers.marker_of(text.__node__) if isinstance(text, Ref) else text
    return [
        unit for place, part in enumerate(markers.parts(text)) for unit in ([part] if place % 2 else part)
    ]


def _past_the_same(left: list[str], right: list[str]) -> tuple[list[str], list[str]]:
    same = next(
        (n for n, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), min(len(left), len(right))
    )
    return left[same:], right[same:]


def _start_apart(left: list[str], right: list[str]) -> bool:
    """Whether texts that do not start alike differ, in the same direction, whatever the values."""
    if left and right:
        return len(left[0]) == len(right[0]) == 1
    return any(len(unit) == 1 for unit in left or right)


def equal(left: Any, right: Any) -> bool | None:
    """Whether two values will be equal; None if that depends on a reference."""
    if left is right or not holds(left, right):
        return left is right or (left == right) is True
    if is_marked(left) or is_marked(right):
        if isinstance(left, str) and isinstance(right, str):
            return _equal_texts(_units(left), _units(right))
        if getattr(left, "__node__", 1) is getattr(right, "__node__", 2):
            return True
        kinds = {_kind(left), _kind(right)}
        return None if len(kinds) == 1 or ("dynamic" in kinds and "none" not in kinds) else False
    if not is_collection(left) or not is_collection(right):
        return type(left) is type(right) and equal(_fields(left), _fields(right))
    if isinstance(left, list | tuple | deque) or isinstance(right, list | tuple | deque):
        return len(left) == len(right) and _all_equal(map(equal, left, right))
    keys = [found(key, others) for ours, others in ((left, right), (right, left)) for key in ours]
    if isinstance(left, dict) and isinstance(right, dict):
        keys += [equal(item, right[key]) for key, item in left.items() if key in right]
    return _all_equal(keys)


def _kind(value: object) -> str:
    """Values of different kinds are never equal. In Python a bool is a number."""
    if value is None or isinstance(value, AnyRef):
        return "none" if value is None else "dynamic"
    return next((kind.__name__ for kind in (str, list, dict) if isinstance(value, kind)), "") or (
        "number" if isinstance(value, int | float) else "object"
    )


def _equal_texts(left: list[str], right: list[str]) -> bool | None:
    left, right = _past_the_same(left, right)
    if not left and not right:
        return True
    if _start_apart(left, right) or _start_apart(*_past_the_same(left[::-1], right[::-1])):
        return False
    return None if _may_match(left, right) and _may_match(right, left) else False


def _may_match(pattern: list[str], text: list[str]) -> bool:
    """False if `text` is all fixed, and lacks the fixed parts of `pattern` in their order."""
    if any(len(unit) > 1 for unit in text):
        return True
    rest = "".join(text)
    for part in markers.parts("".join(pattern))[::2]:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return True


def _all_equal(answers: Iterable[bool | None]) -> bool | None:
    seen = set(answers)
    return False if False in seen else None if None in seen else True


def found(wanted: object, items: Iterable[object]) -> bool | None:
    """Whether an item will equal `wanted`; None if that depends on a reference."""
    seen = {equal(wanted, item) for item in items}
    return True if True in seen else None if None in seen else False


def is_look_up_decided(key: object, keys: Any, only_plain: bool = False) -> bool:
    """Whether it is known if a dict or set has `key`. With `only_plain`, references are distinct keys."""
    is_plain = not is_marked(key) and not (isinstance(key, tuple) and holds(key))
    if is_plain and not is_collection(keys):
        return True
    try:
        is_decided = key in keys  # The same marker is the same value.
    except TypeError:
        return True
    if is_plain:
        return is_decided or only_plain or found(key, window(keys)) is not None
    others = [each for each in islice(keys, WINDOW) if not holds(each)] if only_plain else keys
    if is_decided := is_decided or found(key, others) is False:
        for node in nodes_in(key):
            node.is_stored = True
    return is_decided


def is_search_decided(wanted: Any, items: Any) -> bool:
    """Whether `wanted in items` has one answer."""
    if issubclass(type(items), str):
        if not isinstance(wanted, str) or not (is_marked(wanted) or is_marked(items)):
            return True
        if is_marked(wanted):
            return str.__contains__(items, wanted)
        return any(wanted in part for part in markers.parts(items)[::2])
    if isinstance(items, Ref):
        return True
    if isinstance(items, Mapping | set | frozenset | _VIEWS[0]):
        return is_look_up_decided(wanted, items)
    if not is_collection(items):
        return not (type(items) is range and is_marked(wanted))
    return not (holds(wanted) or window(items)) or found(wanted, items) is not None


def are_distinct(keys: Iterable[object], only_plain: bool = False) -> bool:
    """Whether no reference among some keys can turn out to be another; with `only_plain`, a plain one."""
    first = window(keys)
    others = [key for key in first if not (only_plain and holds(key))]
    return not any(equal(key, other) is None for key in first if holds(key) for other in others)


def is_ordered(left: Any, right: Any) -> bool:
    """Whether `left < right` has one answer."""
    if left is right:
        return True
    if isinstance(left, str) and isinstance(right, str):
        if not (is_marked(left) or is_marked(right)):
            return True
        left, right = _past_the_same(_units(left), _units(right))
        return left == right or _start_apart(left, right)
    if not is_collection(left) or not is_collection(right):
        return type(left) is not type(right) or not _fields(left) or is_ordered(_fields(left), _fields(right))
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        unequal = (pair for pair in zip(left, right, strict=False) if equal(*pair) is not True)
        return is_ordered(*next(unequal, (None, None)))
    return are_sets_decided(left, right)


def are_sets_decided(left: Any, right: Any) -> bool:
    """Whether it is known which items two sets share."""
    if not window(left) and not window(right):
        return True
    return all(found(item, right) is not None for item in left)


def is_cut_decided(text: str, key: object) -> bool:
    """Whether an index or a slice cuts only through the fixed text at the two ends."""
    parts = markers.parts(text)
    head, tail = len(parts[0]), len(parts[-1])
    if not isinstance(key, slice):
        return type(key) is int and -tail <= key < head
    bounds = [bound for bound in (key.start, key.stop) if bound is not None]
    return key.step is None and all(type(bound) is int and -tail <= bound <= head for bound in bounds)


def is_edge_decided(text: str, edge: object, at_end: bool) -> bool:
    """Whether it is known if `text` starts, or ends, with `edge`."""
    if isinstance(edge, tuple):
        return all(is_edge_decided(text, each, at_end) for each in edge)
    if not isinstance(edge, str):
        return True
    step = -1 if at_end else 1
    rest, missing = _past_the_same(_units(text)[::step], _units(edge)[::step])
    return not missing or _start_apart(rest, missing)


def is_borne_out(function: Callable[..., object], arguments: Sequence[Any], named: Mapping[str, Any]) -> bool:
    """For an operation on a template's layout, which seldom reaches a value. `function` must be pure.

    It passes unless a value that the program itself states, such as a default, shows that it does.
    """
    try:
        result = function(*arguments, **named)
    except Exception:
        return True  # The call itself will say what is wrong.
    for node in set(nodes_in(arguments)):
        for value in unknowns.stated_values(node):
            if isinstance(value, str):
                try:
                    real = function(*_filled(list(arguments), node, value), **named)
                    if _filled(real, node, value) != _filled(result, node, value):
                        return False
                except Exception:
                    return False
    return True


def _filled(value: Any, node: Node, text: str) -> Any:
    if isinstance(value, str):
        return markers.replaced(value, lambda each, depth: escaped(text, depth) if each is node else None)
    if type(value) is dict:
        return {_filled(key, node, text): _filled(item, node, text) for key, item in value.items()}
    return [_filled(item, node, text) for item in value] if type(value) in (list, tuple) else value
