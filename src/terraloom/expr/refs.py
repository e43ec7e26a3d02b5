"""Python values that stand for expressions. An operation builds the matching expression, or it raises."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NoReturn, Self, TypeAlias, TypeVar

from terraloom.errors import UnknownValueError, is_library
from terraloom.expr import build, markers, unknowns
from terraloom.expr.libraries import RefType, asking_package, claiming, is_read_as_replacement
from terraloom.expr.nodes import Node

if TYPE_CHECKING:
    from terraloom.expr.protocols import IResolveContext

_INFINITY = float("inf")
Item = TypeVar("Item")
# Makes a reference of one type from a node.
Kind: TypeAlias = Callable[[Node], Any]


def _refusal(what: str, way_out: str) -> Callable[..., NoReturn]:
    def refuse(self: Ref, *_: object, **__: object) -> NoReturn:
        raise UnknownValueError(
            f"a {self.__kind__} reference has no value until the engine runs, so Python cannot {what}.",
            way_out,
        ).here()

    return refuse


def _operator(symbol: str, kind: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def operate(self: Any, other: Any) -> Any:
        left, right = (other, self) if reflected else (self, other)
        if kind == "logic":
            fits = isinstance(other, bool | BoolRef | AnyRef)
        else:
            fits = isinstance(other, int | float | AnyRef) and not isinstance(other, bool | BoolRef)
        if not fits:
            return NotImplemented
        return (NumberRef if kind == "number" else BoolRef)(build.binary(symbol, left, right))

    return operate


_compare = _refusal("compare it", "Use Op.eq or Op.neq, and Fn.conditional to choose by the result.")


class Ref(metaclass=RefType):
    """A value that only the engine will know. Asking for what Python cannot know raises `UnknownValueError`.

    Its own state has dunder names, because a block's fields, whatever they are called, are attributes too.
    """

    __slots__ = ()
    __kind__: ClassVar[str]
    __node__: Node

    @property
    def fqn(self) -> Any:
        """The same reference, with no type."""
        return AnyRef(self.__node__)

    @property
    def creation_stack(self) -> list[str]:
        """Always empty. CDKTF's `IResolvable` has it."""
        return []

    def to_string(self) -> str:
        """The same reference, typed as a string."""
        return StringRef(self.__node__)

    def resolve(self, context: IResolveContext) -> Any:
        """The reference as it will stand in the configuration."""
        return context.resolve(self)

    def __eq__(self, other: object) -> bool:
        if other is None or (type(other) is float and abs(other) == _INFINITY):
            return False  # `json` asks every number whether it is infinite.
        if isinstance(other, Ref):
            return other.__node__ is self.__node__ or _compare(self)
        return (isinstance(other, str) and other == self.__node__.marker) or _compare(self)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        if not self.__node__.is_stored and not is_library((caller := sys._getframe(1)).f_code.co_filename):
            unknowns.check_hash(self.__node__, caller.f_code, caller.f_lasti)
        return hash(markers.marker_of(self.__node__))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), markers.marker_of(self.__node__))

    def __str__(self) -> str:
        return markers.marker_of(self.__node__)

    def __format__(self, spec: str) -> str:
        if spec:
            _refusal(f"format it as {spec!r}", 'Use Fn.format, such as Fn.format("%03d", [value]).')(self)
        return str(self)

    if not TYPE_CHECKING:
        __bool__ = _refusal(
            "tell whether it is true",
            "Use Fn.conditional(condition, a, b); &, | and ~ for and, or and not; Fn.max and Fn.min for "
            "max and min.",
        )


def _unpickle(kind: Kind, marker: str) -> Any:
    node = markers.node_of(marker)
    if node is None:
        raise UnknownValueError("a reference cannot be used outside the process that made it.").here()
    return kind(node)


class _Printed(Ref):
    """A number or bool, whose text form is a string and no longer the value itself."""

    __slots__ = ()

    def __str__(self) -> str:
        marker = markers.marker_of(self.__node__)
        markers.PRINTED[marker] = self.__node__
        return marker

    __repr__ = __str__


class _Numeric(_Printed):
    """A reference that is also a `float`, so that `json.dumps` writes it without quotes."""

    __slots__ = ()
    if not TYPE_CHECKING:

        def __new__(cls, node):
            self = float.__new__(cls, markers.number_marker_of(node))
            self.__node__ = node
            return self

        # float's own would give the marker.
        real, imag = property(lambda self: self), 0

        def conjugate(self):
            return self


class _Logic(Ref):
    __slots__ = ()
    __and__, __rand__ = _operator("&&", "logic"), _operator("&&", "logic", True)
    __or__, __ror__ = _operator("||", "logic"), _operator("||", "logic", True)

    def __invert__(self) -> BoolRef:
        return BoolRef(build.unary("!", self))


if TYPE_CHECKING:
    _Float = object
else:
    _Float = float


class BoolRef(_Logic, _Numeric, _Float):
    """A bool that the engine will know. Combine with `&`, `|` and `~`."""

    __kind__ = "bool"

    if TYPE_CHECKING:

        def __init__(self, node: Node) -> None: ...


for _name in set(vars(float)) - set(dir(_Numeric)) - {"__getnewargs__", "__getformat__"} | {
    "__lt__",
    "__le__",
    "__gt__",
    "__ge__",
}:
    setattr(BoolRef, _name, _refusal("compute with it", "Use Fn.conditional(value, 1, 0)."))


class _Arithmetic(Ref):
    """Python's meaning for each operator, also where Terraform's differs (`%` with a negative operand)."""

    __slots__ = ()
    if not TYPE_CHECKING:
        __add__, __radd__ = _operator("+", "number"), _operator("+", "number", True)
        __sub__, __rsub__ = _operator("-", "number"), _operator("-", "number", True)
        __mul__, __rmul__ = _operator("*", "number"), _operator("*", "number", True)
        __truediv__, __rtruediv__ = _operator("/", "number"), _operator("/", "number", True)
        __lt__, __le__ = _operator("<", "order"), _operator("<=", "order")
        __gt__, __ge__ = _operator(">", "order"), _operator(">=", "order")

        def __floordiv__(self, other):
            return (self / other).__floor__()

        def __rfloordiv__(self, other):
            return (other / self).__floor__()

        def __mod__(self, other):
            return _modulo(self, other)

        def __rmod__(self, other):
            return NotImplemented if isinstance(other, str) else _modulo(other, self)

        def __divmod__(self, other):
            return self // other, self % other

        def __rdivmod__(self, other):
            return other // self, other % self

        def __pow__(self, other):
            return NumberRef(build.call("pow", self, other))

        def __rpow__(self, other):
            return NumberRef(build.call("pow", other, self))

        def __neg__(self):
            return NumberRef(build.unary("-", self))

        def __pos__(self):
            return self

        def __abs__(self):
            return NumberRef(build.call("abs", self))

        def __ceil__(self):
            return NumberRef(build.call("ceil", self))

        def __floor__(self):
            return NumberRef(build.call("floor", self))

        __int__ = __trunc__ = __round__ = is_integer = as_integer_ratio = hex = _refusal(
            "round it or make it an int", "Use math.floor, math.ceil or Fn.tonumber."
        )
        __float__ = _refusal("make it a float", "Pass the reference as it is, or use Fn.tonumber.")
        __index__ = _refusal(
            "count or index with it",
            "Use count=..., Fn.range with a TerraformIterator, or Fn.element(items, index).",
        )


def _modulo(left: object, right: object) -> NumberRef:
    remainder = NumberRef(build.binary("%", left, right))
    return NumberRef(build.binary("%", NumberRef(build.binary("+", remainder, right)), right))


class NumberRef(_Arithmetic, _Numeric, float):
    """A number that the engine will know. Arithmetic and `<`, `>` build expressions."""

    __slots__ = ("__node__",)
    __kind__ = "number"
    if TYPE_CHECKING:

        def __new__(cls, node: Node) -> Self: ...


def _bounds(value: object, span: slice) -> tuple[Any, Any]:
    """Where a Python slice starts and stops, kept inside the value as Python would keep them."""
    if span.step is not None:
        _refusal("slice it with a step", "Use Fn.reverse, Fn.strrev or a for expression.")(value)
    length = NumberRef(build.call("length", value))

    def inside(bound: Any) -> Any:
        from_start = NumberRef(build.call("min", bound, length))
        from_end = NumberRef(build.call("max", length + bound, 0))
        if isinstance(bound, Ref):
            return NumberRef(build.conditional(bound < 0, from_end, from_start))  # type: ignore[operator]
        return from_end if bound < 0 else from_start

    stop = length if span.stop is None else inside(span.stop)
    if span.start is None or (type(span.start) is int and span.start == 0):
        return 0, stop
    start = inside(span.start)
    return start, stop if span.stop is None else NumberRef(build.call("max", start, stop))


class _Textual(Ref, str):
    """A reference that is also a `str`, so that f-strings, `+`, `join` and `json.dumps` carry it."""

    __slots__ = ("__node__",)
    _marker = staticmethod(markers.marker_of)

    def __new__(cls, node: Node) -> Self:
        if type(self := node.text_reference) is not cls:
            node.text_reference = self = str.__new__(cls, cls._marker(node))
            self.__node__ = node
        return self

    def upper(self) -> str:
        """A reference to the string in upper case."""
        return StringRef(build.call("upper", self))

    def lower(self) -> str:
        """A reference to the string in lower case."""
        return StringRef(build.call("lower", self))

    def strip(self, chars: str | None = None, /) -> str:
        """A reference to the string without `chars`, or white space, at either end."""
        return StringRef(build.call("trimspace", self) if chars is None else build.call("trim", self, chars))

    def removeprefix(self, prefix: str, /) -> str:
        """A reference to the string without `prefix`, if it starts with it."""
        return StringRef(build.call("trimprefix", self, prefix))

    def removesuffix(self, suffix: str, /) -> str:
        """A reference to the string without `suffix`, if it ends with it."""
        return StringRef(build.call("trimsuffix", self, suffix))

    if not TYPE_CHECKING:

        def replace(self, old, new, count=-1, /):
            if isinstance(count, Ref) or count >= 0:
                _refusal("replace a number of times", "Use Fn.replace with a /pattern/.")(self)
            # The engine reads /.../ as a pattern, and `split` never does.
            if markers.has_marker(old) or old.startswith("/"):
                return StringRef(build.call("join", new, self.split(old)))
            return StringRef(build.call("replace", self, old, new))

        def split(self, sep=None, maxsplit=-1):
            if sep is None or isinstance(maxsplit, Ref) or maxsplit >= 0:
                _refusal("split it like that", "Give a separator and no limit, or use Fn.regexall.")(self)
            return ListRef(build.call("split", sep, self), StringRef)

        def startswith(self, prefix, /):
            return self._has_edge("startswith", prefix)

        def endswith(self, suffix, /):
            return self._has_edge("endswith", suffix)

        def _has_edge(self, function, edges):
            if isinstance(edges, tuple):
                return BoolRef(build.call("anytrue", [self._has_edge(function, edge) for edge in edges]))
            return BoolRef(build.call(function, self, edges))

        def join(self, items, /):
            return StringRef(build.call("join", self, items))

        __len__ = _refusal("take its length", "Use Fn.length_of(value).")
        __iter__ = _refusal("loop over it", "Use a TerraformIterator, or Fn.join to make text of a list.")
        __contains__ = _refusal("search it", "Use Fn.strcontains for text and Fn.contains for a list.")
        encode = _refusal("encode it", "Use Fn.base64encode, Fn.sha256, Fn.md5 or Fn.urlencode.")


for _name in set(dir(str)) - set(vars(_Textual)) - {"maketrans"}:
    if not _name.startswith("_"):
        setattr(_Textual, _name, _refusal(f"call .{_name}() on it", "Use the matching function of Fn."))


_KEY_SORTERS = ("json", "yaml", "ruamel", "pprint")


def _ordering(compare: Callable[[str, str], bool]) -> Callable[[str, str], bool]:
    def order(self: Any, other: Any) -> bool:
        if not isinstance(other, str) or not markers.has_marker(other):
            _refusal("order it", "Use Fn.sort.")(self)
        # These sort keys, whose order means nothing.
        if asking_package() not in _KEY_SORTERS:
            unknowns.refuse("order it", "Use Fn.sort, or sort by a key that Python knows.")
        return compare(self, other)

    return order


class StringRef(_Textual):
    """A string that the engine will know. It counts as true, so `name or default` gives the reference.

    Where the program says that it may be empty or null, as a variable's default does, asking is refused.
    """

    __slots__ = ()
    __kind__ = "string"

    def __bool__(self) -> bool:
        if not is_library(sys._getframe(1).f_code.co_filename) and unknowns.may_be_empty(self.__node__):
            unknowns.refuse(*unknowns.TRUTH)
        return True

    def __getitem__(self, key: Any) -> str:
        if is_read_as_replacement():
            return str.__getitem__(self, key)
        if not isinstance(key, slice):
            return StringRef(build.call("substr", self, key, 1))
        start = key.start if key.start is not None else 0
        if key.step is None and type(start) is int and start >= 0:
            if key.stop is None:
                return StringRef(build.call("substr", self, start, -1))
            if type(key.stop) is int and key.stop >= 0:
                return StringRef(build.call("substr", self, start, max(key.stop - start, 0)))
        start, stop = _bounds(self, key)
        return StringRef(build.call("substr", self, start, stop - start))

    if not TYPE_CHECKING:
        __lt__, __le__ = _ordering(str.__lt__), _ordering(str.__le__)
        __gt__, __ge__ = _ordering(str.__gt__), _ordering(str.__ge__)
        __mod__ = _refusal("use it as a format", "Use Fn.format.")


class AnyRef(_Arithmetic, _Logic, _Textual):
    """A value of a type that only the engine knows. The other operand decides what an operator means."""

    __slots__ = ()
    __kind__ = "dynamic"
    _marker = staticmethod(markers.untyped_marker_of)

    def __getitem__(self, key: Any) -> Any:
        if is_read_as_replacement():
            return str.__getitem__(self, key)
        if isinstance(key, slice):
            _refusal("slice it", "Say what it is first, with Token.as_list or Token.as_string.")(self)
        return ListRef(self.__node__)[key] if type(key) is int else AnyRef(build.index(self, key))

    def lookup(self, key: str) -> Any:
        """The same as `self[key]`."""
        return self[key]

    def __add__(self, other: Any) -> Any:
        return self._like(other) + other

    def __radd__(self, other: Any) -> Any:
        return other + self._like(other)

    def __or__(self, other: Any) -> Any:
        return MapRef(self.__node__) | other if isinstance(other, dict) else super().__or__(other)

    def __ror__(self, other: Any) -> Any:
        return other | MapRef(self.__node__) if isinstance(other, dict) else super().__ror__(other)

    def _like(self, other: object) -> Any:
        if isinstance(other, AnyRef):
            _refusal("tell what + means", "Use an f-string, Op.add or Fn.concat.")(self)
        if isinstance(other, str):
            return str(self)
        return (NumberRef if isinstance(other, int | float) else ListRef)(self.__node__)


class Composite(Ref):
    """A list, map or object: it has no text form."""

    __kind__ = "object"

    def __str__(self) -> NoReturn:
        raise UnknownValueError(
            f"a {self.__kind__} reference cannot be put in text.",
            "Use Fn.jsonencode(value), Fn.yamlencode(value) or Fn.join(separator, value), or pick one item.",
        ).here()

    def __repr__(self) -> str:
        return markers.damaged_form(self.__kind__)


class _Collection(Composite):
    def __init__(self, node: Node, item: Kind = AnyRef) -> None:
        self.__node__ = node
        self.__item__ = item

    if not TYPE_CHECKING:
        __len__ = _refusal("take its length", "Use Fn.length_of(value).")
        __iter__ = __reversed__ = items = _refusal(
            "loop over it",
            "Make values with Fn.for_list or Fn.for_map, blocks with Fn.dynamic, resources with a "
            "TerraformIterator, and text with Fn.join; combine with + or |.",
        )
        __bool__ = _refusal(
            "tell whether it is empty", "Use Fn.length_of with Fn.conditional, or Fn.jsonencode to make JSON."
        )
        __contains__ = _refusal("search it", "Use Fn.contains.")
        append = extend = insert = remove = pop = sort = update = setdefault = __setitem__ = _refusal(
            "change it in place", "Make a new value with +, | or the functions of Fn."
        )

        def copy(self):
            return self


if TYPE_CHECKING:
    # To a type checker these are lists and dicts, as they are in CDKTF, so annotated programs still pass.
    _List = list
    _Map = dict
else:

    class _List(Generic[Item]):
        pass

    class _Map:
        __class_getitem__ = classmethod(lambda cls, _: _List[Item])


class ListRef(_Collection, _List[Item]):  # type: ignore[misc]
    """A list that the engine will know. Indexing, slicing and `+` build expressions."""

    __kind__ = "list"
    __class__ = claiming(list)

    def get(self, index: float) -> Item:
        """The same as `self[index]`."""
        return self[index]  # type: ignore[call-overload, no-any-return]

    if not TYPE_CHECKING:

        def __getitem__(self, key):
            if isinstance(key, slice):
                return ListRef(build.call("slice", self, *_bounds(self, key)), self.__item__)
            if type(key) is int and key < 0:
                key = NumberRef(build.call("length", self)) - -key
            return self.__item__(build.index(self, key))

        def __add__(self, other):
            if not isinstance(other, list | tuple | AnyRef):
                return NotImplemented
            return ListRef(build.call("concat", self, other), _common_item(self, other))

        def __radd__(self, other):
            if not isinstance(other, list | tuple):
                return NotImplemented
            return ListRef(build.call("concat", other, self), _common_item(self, other))

        def index(self, value, /):
            return NumberRef(build.call("index", self, value))


class MapRef(_Collection, _Map[str, Item]):  # type: ignore[misc]
    """A map that the engine will know. Indexing, `get` and `|` build expressions."""

    __kind__ = "map"
    __class__ = claiming(dict)

    def lookup(self, key: str) -> Item:
        """The same as `self[key]`. The engine fails if the key is missing; `get` takes a default."""
        return self[key]

    if not TYPE_CHECKING:

        def __getitem__(self, key):
            return self.__item__(build.index(self, key))

        def get(self, key, default=None, /):
            return self.__item__(build.call("lookup", self, key, default))

        def keys(self):
            return ListRef(build.call("keys", self), StringRef)

        def values(self):
            return ListRef(build.call("values", self), self.__item__)

        def __or__(self, other):
            return MapRef(build.call("merge", self, other), _common_item(self, other))

        def __ror__(self, other):
            return MapRef(build.call("merge", other, self), _common_item(self, other))


def _common_item(collection: _Collection, other: Any) -> Kind:
    """The items' kind after two collections are put together."""
    if isinstance(other, _Collection):
        return collection.__item__ if other.__item__ is collection.__item__ else AnyRef
    if collection.__item__ is StringRef and not isinstance(other, AnyRef):
        items = other.values() if isinstance(other, dict) else other
        if all(isinstance(item, str) and not isinstance(item, AnyRef) for item in items):
            return StringRef
    return AnyRef


def list_of(item: Kind) -> Kind:
    """The kind of a list whose items are of kind `item`."""
    return lambda node: ListRef(node, item)


def map_of(item: Kind) -> Kind:
    """The kind of a map whose values are of kind `item`."""
    return lambda node: MapRef(node, item)
