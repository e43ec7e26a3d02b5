"""Casts between the types of references, and values that are produced late."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from terraloom.expr import build, data, markers
from terraloom.expr.nodes import NULL, OMITTED, Constant, Data, Deferred
from terraloom.expr.producing import Context
from terraloom.expr.protocols import (
    IAnyProducer,
    IListProducer,
    INumberProducer,
    IPostProcessor,
    IResolveContext,
    IStringProducer,
)
from terraloom.expr.refs import (
    AnyRef,
    BoolRef,
    Kind,
    ListRef,
    MapRef,
    NumberRef,
    Ref,
    StringRef,
    list_of,
    map_of,
)


def _cast(value: object, kind: Kind, *plain: type) -> Any:
    """A plain value of the wanted type stays as it is; anything else becomes a reference of that type."""
    if type(value) is str and (node := markers.node_of(value)):
        return kind(node)
    value = build.operand(value)
    if isinstance(value, Ref):
        return kind(value.__node__)
    return value if type(value) in plain else kind(Constant(value))


class Token:
    """Tell Python which type a value has. A cast changes nothing in the configuration.

    It raises `FieldError` for a value that Terraform cannot hold. `Fn.tostring` and its kin convert.
    """

    STRING_MAP_TOKEN_VALUE = "String Map Token Value"
    NUMBER_MAP_TOKEN_VALUE = -123456789
    ANY_MAP_TOKEN_VALUE = "Any Map Token Value"

    @staticmethod
    def as_any(value: object) -> Any:
        """`value` as a reference that any field accepts."""
        return _cast(value, AnyRef)

    @staticmethod
    def as_string(value: object, *, display_hint: str | None = None) -> str:
        """`value` as a string reference. A plain string stays as it is; `display_hint` is ignored."""
        return _cast(value, StringRef, str)  # type: ignore[no-any-return]

    @staticmethod
    def as_number(value: object) -> float:
        """`value` as a number reference. A plain number stays as it is."""
        return _cast(value, NumberRef, int, float)  # type: ignore[no-any-return]

    @staticmethod
    def as_boolean(value: object) -> BoolRef:
        """`value` as a bool reference."""
        return _cast(value, BoolRef)  # type: ignore[no-any-return]

    @staticmethod
    def as_list(value: object, *, display_hint: str | None = None) -> list[Any]:
        """`value` as a list reference. A plain list stays a list; `display_hint` is ignored."""
        return _cast(value, ListRef, list)  # type: ignore[no-any-return]

    @staticmethod
    def as_number_list(value: object) -> list[float]:
        """`value` as a reference to a list of numbers. A plain list stays a list."""
        return _cast(value, list_of(NumberRef), list)  # type: ignore[no-any-return]

    @staticmethod
    def as_map(value: object, map_value: object = None, *, display_hint: str | None = None) -> dict[str, Any]:
        """`value` as a map reference. A plain dict stays a dict; the other arguments are ignored."""
        return _cast(value, MapRef, dict)  # type: ignore[no-any-return]

    @staticmethod
    def as_any_map(value: object, *, display_hint: str | None = None) -> dict[str, Any]:
        """The same as `as_map`."""
        return Token.as_map(value)

    @staticmethod
    def as_string_map(value: object, *, display_hint: str | None = None) -> dict[str, str]:
        """`value` as a reference to a map of strings. A plain dict stays a dict."""
        return _cast(value, map_of(StringRef), dict)  # type: ignore[no-any-return]

    @staticmethod
    def as_number_map(value: object, *, display_hint: str | None = None) -> dict[str, float]:
        """`value` as a reference to a map of numbers. A plain dict stays a dict."""
        return _cast(value, map_of(NumberRef), dict)  # type: ignore[no-any-return]

    @staticmethod
    def as_boolean_map(value: object, *, display_hint: str | None = None) -> dict[str, bool]:
        """`value` as a reference to a map of bools. A plain dict stays a dict."""
        return _cast(value, map_of(BoolRef), dict)  # type: ignore[no-any-return]

    @staticmethod
    def null_value() -> Any:
        """Terraform's null, where None would leave the argument out."""
        return AnyRef(NULL)

    @staticmethod
    def is_unresolved(obj: object) -> bool:
        """Whether a value is a reference, or text that holds one."""
        if isinstance(obj, Ref):
            return True
        if isinstance(obj, str):
            return markers.has_marker(obj)
        return not isinstance(obj, Mapping) and isinstance(data.simplify(obj), Ref)


def _deferred(producer: Any, omit_empty: bool | None = False) -> Deferred:
    def produce(context: Context) -> Data:
        run = (lambda: producer.produce(context)) if hasattr(producer, "produce") else producer
        value = context.once(produce, run)
        return OMITTED if omit_empty and type(value) is list and not value else value

    return Deferred(produce)


class Lazy:
    """Values produced at synthesis, by an object with `produce(context)` or a function of no arguments.

    The producer runs once in a synthesis, however often the value is used, unless it asks its `context`
    about the place of use. If it gives None, the argument is left out. Each `display_hint` is ignored.
    """

    @staticmethod
    def string_value(
        producer: IStringProducer | Callable[[], str | None], *, display_hint: str | None = None
    ) -> str:
        """A reference to the string that `producer` will give."""
        return StringRef(_deferred(producer))

    @staticmethod
    def number_value(producer: INumberProducer | Callable[[], float | None]) -> float:
        """A reference to the number that `producer` will give."""
        return NumberRef(_deferred(producer))

    @staticmethod
    def list_value(
        producer: IListProducer | Callable[[], list[str] | None],
        *,
        display_hint: str | None = None,
        omit_empty: bool | None = None,
    ) -> list[str]:
        """A reference to the list that `producer` will give.

        With `omit_empty`, an empty one counts as None.
        """
        return ListRef(_deferred(producer, omit_empty))

    @staticmethod
    def any_value(
        producer: IAnyProducer | Callable[[], object],
        *,
        display_hint: str | None = None,
        omit_empty_array: bool | None = None,
    ) -> Any:
        """A reference to whatever `producer` will give. With `omit_empty_array`, `[]` counts as None."""
        return AnyRef(_deferred(producer, omit_empty_array))


class LazyBase:
    """A base for resolvable values that define `_resolve_lazy`."""

    def _resolve_lazy(self, context: IResolveContext) -> Any:
        raise NotImplementedError

    @property
    def creation_stack(self) -> list[str]:
        """Always empty. CDKTF's `IResolvable` has it."""
        return []

    def add_post_processor(self, post_processor: IPostProcessor) -> None:
        """Have the value pass through this, once it is resolved."""
        vars(self).setdefault("_post_processors", []).append(post_processor)

    def resolve(self, context: IResolveContext) -> Any:
        """What `_resolve_lazy` gives."""
        for processor in vars(self).get("_post_processors", ()):
            context.register_post_processor(processor)
        return self._resolve_lazy(context)

    def to_string(self) -> str:
        """A string reference to the value."""
        return Token.as_string(self)

    def to_json(self) -> str:
        """The same as `to_string`."""
        return self.to_string()

    def __str__(self) -> str:
        return str(self.to_string())
