"""For expressions and dynamic blocks, written in place with a function for the body."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, Protocol, TypeAlias, TypeVar

from terraloom.errors import FieldError
from terraloom.expr import build, data
from terraloom.expr.nodes import SPLAT, Access, Data, For, Loop, LoopVariable
from terraloom.expr.refs import AnyRef, BoolRef, Kind, ListRef, MapRef, NumberRef, Ref, StringRef, list_of

Item = TypeVar("Item")
Result = TypeVar("Result")


class Repeated(Protocol):
    """A resource, data source or module that has `count` or `for_each`."""

    @property
    def friendly_unique_id(self) -> str:
        """Its name in the configuration."""


Items: TypeAlias = Mapping[Any, Item] | Sequence[Item] | Set[Item] | Repeated
# With overloads, or a result that follows the body's, mypy takes minutes over four loops in one another.
Body: TypeAlias = Callable[[Item], Result] | Callable[[Any, Item], Result]


class FnLoops:
    """The part of `Fn` that loops. Use `Fn`.

    Each function that you pass is called once, with references: the item, or, if it takes two arguments, the
    key (a list's index) and the item. A collection that is no list, set or map raises `FieldError`.
    """

    @staticmethod
    def for_list(
        items: Items[Item], body: Body[Item, object], *, where: Body[Item, object] | None = None
    ) -> ListRef[Any]:
        """The list of what `body` gives for each item for which `where` is true.

        `Fn.for_list(zones, lambda zone: f"{zone}-a", where=lambda zone: zone.startswith("us"))`
        """
        each = _Each(items)
        value = each.apply(body)
        return ListRef(For(each.loop, build.operand(value), where=each.condition(where)), _kind_like(value))

    @staticmethod
    def for_map(
        items: Items[Item],
        body: Body[Item, tuple[object, object]],
        *,
        where: Body[Item, object] | None = None,
        group: bool = False,
    ) -> MapRef[Any]:
        """The map of the `(key, value)` that `body` gives for each item for which `where` is true.

        `Fn.for_map(users, lambda user: (user["team"], user["name"]), group=True)`

        With `group`, each key gets the list of its values. Without it, the engine refuses a repeated key.
        """
        each = _Each(items)
        pair = each.apply(body)
        if type(pair) is not tuple or len(pair) != 2 or pair[0] is None:
            raise FieldError(
                f"for_map's function must give a key and a value, not {data.describe(pair)}.",
                "Write it as lambda item: (key, value).",
            ).here()
        node = For(each.loop, build.operand(pair[1]), build.operand(pair[0]), each.condition(where), group)
        return MapRef(node, list_of(_kind_like(pair[1])) if group else _kind_like(pair[1]))

    @staticmethod
    def dynamic(
        items: Items[Item], body: Body[Item, object], *, where: Body[Item, object] | None = None
    ) -> Any:
        """One block for each item for which `where` is true, from the dict or struct that `body` gives.

        `allow=Fn.dynamic(ports, lambda port: {"protocol": "tcp", "ports": [port]})`

        It may also stand in a list, among fixed blocks.
        """
        each = _Each(items)
        if where is not None:
            # A dynamic block has no filter, so it runs over the keys and items that have passed one.
            passed = AnyRef(For(each.loop, [each.key, each.value], where=each.condition(where)))
            each.loop = Loop(passed)
            pair = AnyRef(LoopVariable(each.loop, is_key=False))
            each.key, each.value = each.key_kind(build.index(pair, 0)), each.kind(build.index(pair, 1))
        return ListRef(For(each.loop, build.operand(each.apply(body))))

    @staticmethod
    def if_set(value: object, body: Callable[[Any], object]) -> Any:
        """The block that `body` makes of `value`, or no block if `value` is null.

        `autoscaling=Fn.if_set(most, lambda most: {"min_node_count": 0, "max_node_count": most})`
        """
        is_set = AnyRef(build.binary("!=", value, None))
        return FnLoops.dynamic(ListRef(build.conditional(is_set, [value], []), _kind_like(value)), body)

    @staticmethod
    def if_true(condition: object, block: object) -> Any:
        """`block`, a dict or a struct, if `condition` is true. If not, the engine does not evaluate it."""
        return ListRef(For(Loop(AnyRef(build.conditional(condition, [1], []))), build.operand(block)))

    @staticmethod
    def splat(items: object, *path: str | int) -> ListRef[Any]:
        """What stands at `path` in every item: `Fn.splat(pools, "config", 0)` is `pools[*].config[0]`."""
        return ListRef(Access(build.operand(items), (SPLAT, *map(build.step, path))))


class _Each:
    """A loop, and typed references to its variables."""

    def __init__(self, items: object) -> None:
        collection = build.operand(items)
        if (
            not isinstance(collection, list | dict | AnyRef)
            and getattr(collection, "__kind__", "") != "object"
        ):
            raise FieldError(
                f"expected a list, set or map to loop over, but got {data.describe(collection)}.",
                "If the type is right after all, use Token.as_any.",
            ).here()
        self.loop = Loop(collection)
        self.key_kind: Kind = StringRef if isinstance(collection, dict) else AnyRef
        self.kind = _item_kind(collection)
        self.key = self.key_kind(LoopVariable(self.loop, is_key=True))
        self.value = self.kind(LoopVariable(self.loop, is_key=False))

    def apply(self, function: Callable[..., object]) -> object:
        from inspect import signature

        if not callable(function):
            raise FieldError(
                f"expected a function, but got {data.describe(function)}.", "Write it as lambda item: ..."
            ).here()
        parameters = [] if isinstance(function, type) else list(signature(function).parameters.values())
        needed = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
        return function(self.key, self.value) if len(needed) == 2 else function(self.value)

    def condition(self, where: Callable[..., object] | None) -> Data:
        if where is None:
            return None
        if (condition := self.apply(where)) is None or isinstance(condition, bool):
            raise FieldError(
                f"`where` gave Python's own {condition}, which is the same for every item.",
                "Build the condition from the item: Op.neq(item, None), Op.eq, &, | and ~.",
            ).here()
        return build.operand(condition)


def _item_kind(collection: Data) -> Kind:
    if isinstance(collection, Ref):
        return getattr(collection, "__item__", AnyRef)
    kinds = set(map(_kind_like, collection.values() if type(collection) is dict else collection))
    return kinds.pop() if len(kinds) == 1 else AnyRef


def _kind_like(value: object) -> Kind:
    """How to make a reference that acts as this value does."""
    if isinstance(value, ListRef | MapRef):
        collection = ListRef if isinstance(value, ListRef) else MapRef
        return lambda node: collection(node, value.__item__)
    plain: dict[type, Kind] = {str: StringRef, int: NumberRef, float: NumberRef, bool: BoolRef}
    return type(value) if isinstance(value, Ref) else plain.get(type(value), AnyRef)
