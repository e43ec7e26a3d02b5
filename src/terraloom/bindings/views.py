"""Typed references into nested blocks and objects. Where the block is an argument, a view also sets it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from terraloom.bindings import fields
from terraloom.bindings.fields import Holder
from terraloom.elements.element import AttributeGetters
from terraloom.elements.nodes import ElementNode, fixed_index, names_attribute
from terraloom.errors import FieldError, TerraloomError, UnknownValueError
from terraloom.expr import markers
from terraloom.expr.nodes import Access, Attribute, Call, Data, Node, Source
from terraloom.expr.refs import (
    AnyRef,
    BoolRef,
    Composite,
    Kind,
    ListRef,
    MapRef,
    NumberRef,
    StringRef,
)
from terraloom.shapes import Field, FieldType, Shape
from terraloom.shapes.struct import given_value

if TYPE_CHECKING:
    from terraloom.expr.iterators import DynamicListTerraformIterator

Item = TypeVar("Item")

_SCALARS: dict[object, Kind] = {"string": StringRef, "number": NumberRef, "bool": BoolRef, "any": AnyRef}
# For each shape, how to find its class of a given suffix, such as "OutputReference".
VIEW_CLASSES: dict[Shape, Callable[[str], Any]] = {}


def _below(node: Node, path: str, step: Any) -> Node:
    """A fixed path stays part of the element's attribute, which is what crosses stacks."""
    if isinstance(node, Attribute) and isinstance(target := node.target(), ElementNode):
        return target.attribute(node.path + path)
    return Access(AnyRef(node), (step,))


def _is_spread(node: Node) -> bool:
    """Whether the node stands for every instance of a repeated element."""
    if not isinstance(node, Attribute) or (target := node.target()) is None:
        return False
    return target.repetition is not None and names_attribute(node.path)


def _item_node(collection: Node, kind: str, key: Any) -> Node:
    if kind == "set":
        if _is_spread(collection):
            raise UnknownValueError(
                "an item of a set cannot be read from every instance at once.",
                "Pick an instance first, as in resource[key], or use TerraformIterator.from_resources.",
            ).here()
        collection = Call("tolist", [AnyRef(collection)])
    if path := fixed_index(key):
        return _below(collection, path, str(key) if kind == "set" else (key,))
    return ListRef(collection)[key].__node__  # type: ignore[no-any-return]


def kind_of(kind: FieldType) -> Kind:
    """How to make a reference of this type that sets nothing."""
    if isinstance(kind, Shape | tuple):
        return lambda node: _typed(kind, node, None)
    return _SCALARS.get(kind, AnyRef)


def read_field(holder: Holder, parent: Node, field: Field) -> Any:
    """A typed reference to a field of `parent`. One to a block can also set it in `holder`."""
    node = _below(parent, f".{field.name}", field.name)
    if field.shape is None:
        return ListRef(node, kind_of(field.type)) if _is_spread(node) else _typed(field.type, node, None)
    place = _Place(holder, field, ())
    if field.is_single and isinstance(field.type, tuple):
        return _typed(field.shape, _item_node(node, field.type[0], 0), place)
    return _typed(field.type, node, place)


def _typed(kind: FieldType, node: Node, place: _Place | None) -> Any:
    if isinstance(kind, Shape):
        return VIEW_CLASSES[kind]("OutputReference")(node, place)
    if not isinstance(kind, tuple):
        return _SCALARS.get(kind, AnyRef)(node)
    container, item = kind
    innermost = item
    while isinstance(innermost, tuple):
        innermost = innermost[1]
    if isinstance(innermost, Shape):
        suffix = "Map" if container == "map" else "List"
        plain = MapView if container == "map" else ListView
        return (VIEW_CLASSES[innermost](suffix) if item is innermost else plain)(node, kind, place)
    if container == "map":
        return _PrimitiveMap(node, kind_of(item))
    return ListRef(Call("tolist", [AnyRef(node)]) if container == "set" else node, kind_of(item))


class _PrimitiveMap(MapRef[Any]):
    def lookup(self, key: str) -> Any:
        return self.__item__(_item_node(self.__node__, "map", key))


class _Place:
    """Where a view's arguments are stored: a holder's field, and the indexes or keys below it."""

    def __init__(self, holder: Holder, field: Field, keys: tuple[Any, ...]) -> None:
        self.holder = holder
        self.field = field
        self.keys = keys

    def below(self, key: object) -> _Place | None:
        return _Place(self.holder, self.field, (*self.keys, key)) if type(key) in (int, str) else None

    def value(self, create: bool) -> Data:
        stored = self.holder.__stored__(create)
        value: Data = stored.get(self.field.name) if stored else None
        if self.field.is_single and type(value) is list and value:
            value = value[0]
        if create and stored is not None and self.field.is_single and (value is None or value == []):
            value = stored[self.field.name] = {}
        for key in self.keys:
            try:
                value = value[key] if type(value) in (list, dict) else None
            except LookupError:
                value = None
        return value

    def blame(self, error: TerraloomError) -> TerraloomError:
        for key in (*self.keys[::-1], self.field.python_name):
            error.inside(key)
        return self.holder.__blame__(error)


class _View(Composite):
    _place: _Place | None

    def __blame__(self, error: TerraloomError) -> TerraloomError:
        return self._place.blame(error) if self._place else error.here()

    def _unsettable(self) -> TerraloomError:
        return self.__blame__(
            FieldError(
                "there is nothing here to change: the block is not set, or is a reference or dynamic.",
                "Set the whole field instead.",
            )
        )

    @property
    def internal_value(self) -> Any:
        """The arguments that were given for this block."""
        if (place := self._place) is None:
            return None
        value = given_value(place.field, (place.holder.__stored__(False) or {}).get(place.field.name))
        for key in place.keys if place.value(False) is not None else ():
            value = value[key]
        return value if place.value(False) is not None else None

    @internal_value.setter
    def internal_value(self, value: Any) -> None:
        if (place := self._place) is None or (place.keys and place.value(False) is None):
            raise self._unsettable()
        if place.keys:
            whole = container = fields.given(place.holder, place.field)
            for key in place.keys[:-1]:
                container = container[key]
            container[place.keys[-1]], value = value, whole
        fields.store(place.holder, place.field, value)


class ObjectView(_View, AttributeGetters):
    """A reference to one block or object. Generated subclasses add its fields."""

    __shape__: ClassVar[Shape]

    def __init__(self, node: Node, place: _Place | None = None) -> None:
        self.__node__ = node
        self._place = place

    def __reference__(self, path: str, kind: Kind) -> Any:
        if markers.has_marker(path) or not isinstance(self.__node__, Attribute):
            return kind(Source(f"{self.fqn}.{path}"))
        node = _below(self.__node__, f".{path}", path)
        return ListRef(node, kind) if _is_spread(node) else kind(node)

    def __read__(self, field: Field) -> Any:
        return read_field(self, self.__node__, field)

    def __stored__(self, create: bool) -> dict[str, Data] | None:
        value = self._place.value(create) if self._place else None
        if type(value) is not dict and create:
            raise self._unsettable()
        return value if type(value) is dict else None

    def __prune__(self) -> None:
        if (
            (place := self._place)
            and not place.keys
            and not place.field.required
            and self.__stored__(False) == {}
        ):
            fields.store(place.holder, place.field, None)

    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            if name[0] != "_" and not hasattr(type(self), name):
                fields.refuse_unknown_attribute(self, self.__shape__, name)
            object.__setattr__(self, name, value)


class _Objects(_View):
    def _start(self, node: Node, kind: tuple[str, FieldType], place: _Place | None) -> None:
        self._collection = node
        self._container, self._item_type = kind
        self._place = place
        is_set = self._container == "set" and not _is_spread(node)
        self.__node__ = Call("tolist", [AnyRef(node)]) if is_set else node
        self.__item__ = kind_of(self._item_type)

    def _get(self, key: Any) -> Any:
        node = _item_node(self._collection, self._container, key)
        return _typed(self._item_type, node, self._place and self._place.below(key))


class ListView(_Objects, ListRef[Item], Generic[Item]):  # type: ignore[misc]
    """A reference to a list or set of blocks."""

    def __init__(self, node: Node, kind: tuple[str, FieldType], place: _Place | None) -> None:
        self._start(node, kind, place)

    def get(self, index: float) -> Item:
        """The block at this index."""
        return self._get(index)  # type: ignore[no-any-return]

    def all_with_map_key(self, map_key_attribute_name: str) -> DynamicListTerraformIterator:
        """An iterator over the blocks, each under the value of the named attribute."""
        from terraloom.expr.iterators import DynamicListTerraformIterator

        return DynamicListTerraformIterator(self, map_key_attribute_name)

    if not TYPE_CHECKING:

        def __getitem__(self, key):
            return ListRef.__getitem__(self, key) if isinstance(key, slice) else self._get(key)


class MapView(_Objects, MapRef[Item], Generic[Item]):  # type: ignore[misc]
    """A reference to a map of objects."""

    def __init__(self, node: Node, kind: tuple[str, FieldType], place: _Place | None) -> None:
        self._start(node, kind, place)

    def get(self, key: str) -> Item:  # type: ignore[override]
        """The object under this key."""
        return self._get(key)  # type: ignore[no-any-return]

    if not TYPE_CHECKING:
        __getitem__ = get
