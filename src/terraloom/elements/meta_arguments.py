"""The arguments that the language gives to resources, data sources and modules."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from terraloom._support.lazy import loaded_later
from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.nodes import BlockType, ElementNode, fixed_index
from terraloom.errors import FieldError, UnknownValueError, did_you_mean
from terraloom.expr import data
from terraloom.expr.nodes import Data
from terraloom.expr.refs import ListRef
from terraloom.shapes import Field
from terraloom.tree.construct import Construct, Dependable

if TYPE_CHECKING:
    from terraloom.expr.iterators import TerraformCount, TerraformIterator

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
        return self if element is None else element.node.settings.get(self._name)

    def __set__(self, element: Any, value: Write | None) -> None:
        node = element.node
        settings = {name: each for name, each in node.settings.items() if name != self._name}
        if value is not None:
            settings[self._name] = node.checked(self._check, value, self._name)
        node.settings = settings


def typed(kind: Any) -> Callable[[Any], Any]:
    """The check of a field of this type."""
    return Field("", "", kind, "o").check


def list_of_checked(check: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    """The check of a list, not a reference to one, whose items pass `check`."""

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
    if isinstance(value, Construct | Dependable) and not hasattr(value, "fqn"):
        return value  # It stands for all that it holds, which is known only at synthesis.
    dependency = data.snapshot(
        value if isinstance(value, str | TerraformElement) else getattr(value, "fqn", value)
    )
    if not isinstance(dependency, str):
        raise FieldError(
            f"nothing can depend on {data.describe(value)}.",
            "Name resources, data sources, modules, or constructs that hold them.",
        )
    return dependency


check_for_each = loaded_later("expr.iterators", "check_for_each")
check_conditions = list_of_checked(loaded_later("elements.lifecycle", "check_condition"))
check_depends_on = list_of_checked(_dependency)


class RepeatableElement(TerraformElement):
    """An element that takes `count`, `for_each` and `depends_on`."""

    __block__ = BlockType(is_object=True, settings=frozenset(["count", "for_each", "depends_on"]))

    count: Setting[Any, float | TerraformCount] = Setting(_count)
    for_each: Setting[TerraformIterator, TerraformIterator] = Setting(check_for_each)
    depends_on: Setting[list[Any], Sequence[object]] = Setting(check_depends_on)

    def __getitem__(self, key: str | float) -> Any:
        """One instance, by its index or its key."""
        if not self.node.repetition:
            raise UnknownValueError("only an element with count or for_each has instances.").here(
                self.node.path
            )
        if path := fixed_index(key):
            return self.node.block.instance(self.node.attribute(path))
        return self.node.block.instance(ListRef(self.node.attribute(""))[key].__node__)  # type: ignore[call-overload]

    # Python would otherwise loop for ever through `__getitem__`.
    __iter__ = None


def apply_settings(element: RepeatableElement, settings: Mapping[str, Any]) -> None:
    """Set the meta-arguments that a constructor got. Raises `FieldError` for one that the element lacks."""
    known = element.node.block.settings
    for name, value in settings.items():
        if name not in known:
            raise FieldError(f'there is no argument "{name}".', did_you_mean(name, known)).here(
                element.node.path
            )
        setattr(element, name, value)


def emit_meta_arguments(node: ElementNode, out: Emitter) -> dict[str, Any]:
    """An element's `count`, `for_each`, `depends_on` and `lifecycle`, as they are written."""
    settings, body = node.settings, {}
    if "count" in settings and "for_each" in settings:
        raise FieldError("count and for_each cannot be used together.", "Keep one of them.")
    if "count" in settings:
        body["count"] = data.snapshot(settings["count"])
    if loop := node.loop:
        body["for_each"] = loop.keyed
    body = out.expressions(body)
    if "lifecycle" in settings:
        body["lifecycle"] = _emit_lifecycle(node, out, dict(settings["lifecycle"].__values__))
    return body | out.depends_on(settings["depends_on"]) if "depends_on" in settings else body


def _emit_lifecycle(node: ElementNode, out: Emitter, values: dict[str, Data]) -> dict[str, Any]:
    ignored, triggers = values.pop("ignore_changes", None), values.pop("replace_triggered_by", None)
    actions = values.pop("action_trigger", [])
    lifecycle: dict[str, Any] = out.expressions({"lifecycle": values})["lifecycle"]
    if "enabled" in values:
        out.targets.require("lifecycle.enabled")
        if node.repetition:
            problem = f"enabled and {node.repetition} cannot be used together."
            raise FieldError(problem, f"Put the condition in {node.repetition}.").inside("lifecycle")
    if ignored is not None:
        listed = [ignored] if type(ignored) is str else ignored
        names = [out.address(name).removeprefix(f"{node.address}.") for name in listed]
        lifecycle["ignore_changes"] = "all" if names == ["all"] else names
    if triggers is not None:
        lifecycle["replace_triggered_by"] = [out.address(trigger) for trigger in triggers]
    for trigger in actions if type(actions) is list else [actions]:
        lifecycle.setdefault("action_trigger", []).append(_emit_action_trigger(out, trigger))
    return lifecycle


def _emit_action_trigger(out: Emitter, trigger: Data) -> dict[str, Any]:
    out.targets.require("actions")
    is_fixed = type(trigger) is dict and type(trigger["actions"]) is type(trigger["events"]) is list
    actions = [out.address(action) for action in trigger["actions"]] if is_fixed else []
    if not actions or not all(action.startswith("action.") for action in actions):
        problem = FieldError("expected a fixed list of events, and one of TerraformActions.")
        raise problem.inside("action_trigger").inside("lifecycle")
    return out.arguments({"condition": trigger.get("condition")}) | {
        "events": trigger["events"],
        "actions": actions,
    }
