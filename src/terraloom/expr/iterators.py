"""Loops that the engine runs: `for_each`, `count`, dynamic blocks and for expressions."""

from __future__ import annotations

from typing import Any, TypeGuard

from terraloom.errors import FieldError
from terraloom.expr import build, data, markers
from terraloom.expr.nodes import Access, Attribute, Data, For, Loop, LoopVariable, Node, Source
from terraloom.expr.refs import AnyRef, BoolRef, ListRef, MapRef, NumberRef, Ref, StringRef


class TerraformIterator:
    """Pass one as `for_each=`, and use its `key` and `value` in that resource's arguments."""

    _key_kind: type[StringRef | AnyRef] = StringRef

    def __init__(self, collection: object) -> None:
        self._start(Loop(build.operand(collection)))

    def _start(self, loop: Loop) -> None:
        self.loop = loop
        self._key = self._key_kind(LoopVariable(loop, is_key=True))
        self._value = AnyRef(LoopVariable(loop, is_key=False))

    @staticmethod
    def from_list(list: object) -> ListTerraformIterator:
        """Over the distinct items of a list, as a set: the key is the item, and the order is sorted.

        Raises `FieldError` if `list` is neither a list nor a reference to one.
        """
        return ListTerraformIterator(list)

    @staticmethod
    def from_map(map: object) -> MapTerraformIterator:
        """Over the entries of a dict or a map reference. Raises `FieldError` for anything else."""
        return MapTerraformIterator(map)

    @staticmethod
    def over(collection: object) -> TerraformIterator:
        """Over any collection just as it is. A list keeps its order and repeats; its keys are indexes."""
        return _AnyIterator(collection)

    @staticmethod
    def from_complex_list(list: object, map_key_attribute_name: str) -> DynamicListTerraformIterator:
        """Over a list of objects, keyed by one of their attributes."""
        return DynamicListTerraformIterator(list, map_key_attribute_name)

    @staticmethod
    def from_resources(resource: object) -> ResourceTerraformIterator:
        """Over the instances of a resource that has `for_each`. Raises `FieldError` for any other."""
        return ResourceTerraformIterator(resource)

    from_data_sources = from_resources

    @property
    def key(self) -> Any:
        """The current entry's key. Synthesis refuses it outside this iterator's loop."""
        return self._key

    @property
    def value(self) -> Any:
        """The current item. Synthesis refuses it outside this iterator's loop."""
        return self._value

    def _attribute(self, name: str) -> Node:
        return Access(self._value, (build.step(name),))

    def get_any(self, attribute: str) -> Any:
        """The current item's `attribute`, of any type."""
        return AnyRef(self._attribute(attribute))

    def get_string(self, attribute: str) -> str:
        """The current item's `attribute`, as a string."""
        return StringRef(self._attribute(attribute))

    def get_number(self, attribute: str) -> float:
        """The current item's `attribute`, as a number."""
        return NumberRef(self._attribute(attribute))

    def get_boolean(self, attribute: str) -> BoolRef:
        """The current item's `attribute`, as a bool."""
        return BoolRef(self._attribute(attribute))

    def get_list(self, attribute: str) -> ListRef[Any]:
        """The current item's `attribute`, as a list."""
        return ListRef(self._attribute(attribute))

    def get_number_list(self, attribute: str) -> ListRef[float]:
        """The current item's `attribute`, as a list of numbers."""
        return ListRef(self._attribute(attribute), NumberRef)

    def get_map(self, attribute: str) -> MapRef[Any]:
        """The current item's `attribute`, as a map."""
        return MapRef(self._attribute(attribute))

    get_any_map = get_map

    def get_string_map(self, attribute: str) -> MapRef[str]:
        """The current item's `attribute`, as a map of strings."""
        return MapRef(self._attribute(attribute), StringRef)

    def get_number_map(self, attribute: str) -> MapRef[float]:
        """The current item's `attribute`, as a map of numbers."""
        return MapRef(self._attribute(attribute), NumberRef)

    def get_boolean_map(self, attribute: str) -> MapRef[bool]:
        """The current item's `attribute`, as a map of bools."""
        return MapRef(self._attribute(attribute), BoolRef)

    def dynamic(self, attributes: object) -> Any:
        """One block for each item, from a struct or a dict. For an attribute, a list of objects."""
        return self.to_list(attributes)

    def to_list(self, value: object, *, where: object = None) -> ListRef[Any]:
        """`[for ... : value if where]`. A string is text here."""
        return ListRef(For(self.loop, build.operand(value), where=build.operand(where)))

    def to_map(self, key: object, value: object, *, where: object = None, group: bool = False) -> MapRef[Any]:
        """`{for ... : key => value if where}`. With `group`, each key gets the list of its values."""
        return MapRef(For(self.loop, build.operand(value), build.operand(key), build.operand(where), group))

    def for_expression_for_list(self, expression: object) -> Any:
        """Like `to_list`, but a string is code, in which `key` and `val` name the item."""
        return self.to_list(_as_code(expression))

    def for_expression_for_map(self, key_expression: object, value_expression: object) -> Any:
        """Like `to_map`, but a string is code, in which `key` and `val` name the item."""
        return self.to_map(_as_code(key_expression), _as_code(value_expression))

    def keys(self) -> ListRef[Any]:
        """The list of all keys."""
        return self.to_list(self._key)

    def values(self) -> ListRef[Any]:
        """The list of all items."""
        return self.to_list(self._value)

    def pluck_property(self, property: str) -> ListRef[Any]:
        """The list of one attribute of every item."""
        return self.to_list(self.get_any(property))


def _as_code(expression: object) -> object:
    if type(expression) is str and not markers.node_of(expression):
        return AnyRef(Source(expression))
    return expression


def _checked(collection: object, wanted: type, reference: type, method: str) -> Data:
    value = build.operand(collection)
    if not isinstance(value, wanted | reference | AnyRef) and not (
        isinstance(value, Ref) and value.__kind__ == "object" and wanted is dict
    ):
        raise FieldError(
            f"{method} takes a {'list' if wanted is list else 'map'}, not {data.describe(value)}.",
            "Use from_list for a list, from_map for a map, and Token.as_any if the type is wrong.",
        ).here()
    return value


class _AnyIterator(TerraformIterator):
    _key_kind = AnyRef


class ListTerraformIterator(TerraformIterator):
    """What `TerraformIterator.from_list` gives."""

    _key_kind = AnyRef

    def __init__(self, list: object) -> None:
        super().__init__(AnyRef(build.call("toset", _checked(list, type([]), ListRef, "from_list"))))


class MapTerraformIterator(TerraformIterator):
    """What `TerraformIterator.from_map` gives."""

    def __init__(self, map: object) -> None:
        super().__init__(_checked(map, dict, MapRef, "from_map"))


class DynamicListTerraformIterator(MapTerraformIterator):
    """What `TerraformIterator.from_complex_list` gives."""

    def __init__(self, list: object, map_key_attribute_name: str) -> None:
        items = _AnyIterator(_checked(list, type([]), ListRef, "from_complex_list"))
        keyed = items.to_map(items.get_any(map_key_attribute_name), items.value)
        self._start(Loop(items.loop.collection, keyed))


class ResourceTerraformIterator(TerraformIterator):
    """What `TerraformIterator.from_resources` gives."""

    def __init__(self, element: object) -> None:
        super().__init__(element)
        whole = self.loop.collection
        node = whole.__node__ if isinstance(whole, Ref) else None
        target = node.target() if isinstance(node, Attribute) else None
        if target is None or target.repetition != "for_each":
            raise FieldError(
                "from_resources takes a resource, data source or module that has for_each.",
                "For one that has count, use TerraformIterator.over(resource).",
            ).here()


class TerraformCount:
    """Pass one as `count=`, and use its `index` in that resource's arguments."""

    def __init__(self, count: float) -> None:
        self._count = build.operand(count)

    @staticmethod
    def of(count: float) -> TerraformCount:
        """A count of this many instances: a number, or a reference to one."""
        return TerraformCount(count)

    @staticmethod
    def is_terraform_count(x: object) -> TypeGuard[TerraformCount]:
        """Whether `x` is a `TerraformCount`."""
        return isinstance(x, TerraformCount)

    @property
    def index(self) -> float:
        """The current instance's number, from 0."""
        return NumberRef(_COUNT_INDEX)

    def to_terraform(self) -> Any:
        """The number or reference that was given."""
        return self._count

    def to_string(self) -> str:
        """The count as text, which may hold a reference."""
        return str(self._count)

    __as_value__ = to_terraform


_COUNT_INDEX = Source("count.index")


def check_for_each(value: object) -> TerraformIterator:
    """The value, if it is an iterator. Raises `FieldError` if not."""
    if not isinstance(value, TerraformIterator):
        raise FieldError(
            f"expected a TerraformIterator, but got {data.describe(value)}.",
            "Use TerraformIterator.from_list or from_map.",
        )
    return value
