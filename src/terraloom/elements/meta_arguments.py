"""The arguments that the language gives to resources, data sources and modules."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar, overload

from terraloom._support.lazy import loaded_later
from terraloom.document.merging import table_at
from terraloom.elements.element import TerraformElement, fixed_index
from terraloom.elements.provider import TerraformProvider
from terraloom.errors import FieldError, TerraloomError, UnknownValueError, did_you_mean
from terraloom.expr import data
from terraloom.expr.nodes import Loop, Node
from terraloom.expr.refs import AnyRef, ListRef
from terraloom.shapes import Field

if TYPE_CHECKING:
    from terraloom.expr.iterators import TerraformCount, TerraformIterator
    from terraloom.synth.lowering import Lowering

Read = TypeVar("Read")
Write = TypeVar("Write")


class Setting(Generic[Read, Write]):
    """An optional argument of an element, which can be set again later and is checked each time."""

    def __init__(self, check: Callable[[Any], Any]) -> None:
        self._check = check

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, element: None, owner: type) -> Setting[Read, Write]: ...
    @overload
    def __get__(self, element: TerraformElement, owner: type) -> Read | None: ...
    def __get__(self, element: Any, owner: type) -> Any:
        return self if element is None else element._given_settings.get(self._name)

    def __set__(self, element: Any, value: Write | None) -> None:
        settings = {name: each for name, each in element._given_settings.items() if name != self._name}
        try:
            if value is not None:
                settings[self._name] = self._check(value)
        except TerraloomError as error:
            raise error.inside(self._name).here(element.node.path) from None
        element._given_settings = settings


NO_SETTINGS: Mapping[str, Any] = MappingProxyType({})


def typed(kind: Any) -> Callable[[Any], Any]:
    """The check of a field of this type."""
    return Field("", "", kind, "o").check


def list_of_checked(check: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    def check_list(value: object) -> list[Any]:
        if not data.is_list(value):
            raise FieldError(f"expected a list, but got {data.describe(value)}.", "Put it in [...].")
        return typed(("list", check))(value)  # type: ignore[no-any-return]

    return check_list


def _count(value: object) -> object:
    count = typed("number")(value)
    if type(count) is float or (type(count) is int and count < 0):
        raise FieldError(f"expected a whole number that is not negative, but got {count}.")
    return value if hasattr(value, "is_terraform_count") else count


def _dependency(value: object) -> object:
    dependency = data.snapshot(
        value if isinstance(value, str | TerraformElement) else getattr(value, "fqn", value)
    )
    if not isinstance(dependency, str):
        raise FieldError(
            f"nothing can depend on {data.describe(value)}.",
            "Name resources, data sources or modules. For two stacks, use add_dependency.",
        )
    return dependency


check_for_each = loaded_later("expr.iterators", "check_for_each")
check_conditions = list_of_checked(loaded_later("elements.lifecycle", "check_condition"))
check_depends_on = list_of_checked(_dependency)


def check_provider(value: object) -> TerraformProvider:
    if not isinstance(value, TerraformProvider):
        raise FieldError(f"expected a provider, but got {data.describe(value)}.", "Pass the provider object.")
    return value


class RepeatableElement(TerraformElement):
    """An element that takes `count`, `for_each` and `depends_on`."""

    _is_object = True
    _given_settings: Mapping[str, Any] = NO_SETTINGS
    _setting_names: ClassVar[frozenset[str]] = frozenset(["count", "for_each", "depends_on"])

    count: Setting[Any, float | TerraformCount] = Setting(_count)
    for_each: Setting[TerraformIterator, TerraformIterator] = Setting(check_for_each)
    depends_on: Setting[list[Any], Sequence[object]] = Setting(check_depends_on)

    def _apply_settings(self, settings: Mapping[str, Any]) -> None:
        for name, value in settings.items():
            if name not in self._setting_names:
                hint = did_you_mean(name, self._setting_names)
                raise FieldError(f'there is no argument "{name}".', hint).here(self.node.path)
            setattr(self, name, value)

    @property
    def _repetition(self) -> Literal["count", "for_each", None]:
        if not self._given_settings and not self._raw_overrides:
            return None
        given = self._given_settings
        if self._raw_overrides:
            given = table_at({**given, **self._raw_overrides})
        return "for_each" if "for_each" in given else "count" if "count" in given else None

    @property
    def _loop(self) -> Loop | None:
        iterator = self._given_settings.get("for_each")
        return iterator._loop if iterator else None

    def __getitem__(self, key: str | float) -> Any:
        """One instance, by its index or its key."""
        if not self._repetition:
            raise UnknownValueError("only an element with count or for_each has instances.").here(
                self.node.path
            )
        if path := fixed_index(key):
            return self._instance_view(self._attribute(path))
        return self._instance_view(ListRef(self._attribute(""))[key]._node)  # type: ignore[call-overload]

    def _instance_view(self, node: Node) -> Any:
        return AnyRef(node)

    # Python would otherwise loop for ever through `__getitem__`.
    __iter__ = None

    def _lower_settings(self, lowering: Lowering) -> dict[str, Any]:
        settings, body = self._given_settings, {}
        if "count" in settings and "for_each" in settings:
            raise FieldError("count and for_each cannot be used together.", "Keep one of them.")
        if "count" in settings:
            body["count"] = data.snapshot(settings["count"])
        if loop := self._loop:
            body["for_each"] = loop.keyed
        body = lowering.mapping(body)
        if "depends_on" in settings:
            body |= lowering.depends_on(settings["depends_on"])
        return body
