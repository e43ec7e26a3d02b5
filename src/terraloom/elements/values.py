"""Variables, locals and outputs."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard, Unpack

from terraloom.document import merging
from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.meta_arguments import (
    Setting,
    check_conditions,
    check_depends_on,
    typed,
)
from terraloom.elements.nodes import BlockType, ElementNode
from terraloom.errors import FieldError, SynthesisError, did_you_mean
from terraloom.expr import data
from terraloom.expr.refs import AnyRef, BoolRef, ListRef, MapRef, NumberRef, StringRef
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.lifecycle import (
        ConditionDict,
        Conditions,
        TerraformCondition,
    )

_RESERVED = frozenset(
    "source version providers count for_each lifecycle depends_on locals provider _".split()  # noqa: SIM905
)
_KINDS: dict[str, Any] = {
    "string": StringRef,
    "number": NumberRef,
    "bool": BoolRef,
    "list": ListRef,
    "map": MapRef,
}


class VariableType:
    """Type constraints, as strings."""

    ANY, BOOL, NUMBER, STRING = "any", "bool", "number", "string"
    LIST, LIST_BOOL, LIST_NUMBER, LIST_STRING = "list", "list(bool)", "list(number)", "list(string)"
    MAP, MAP_BOOL, MAP_NUMBER, MAP_STRING = "map", "map(bool)", "map(number)", "map(string)"
    SET, SET_BOOL, SET_NUMBER, SET_STRING = "set(any)", "set(bool)", "set(number)", "set(string)"

    @staticmethod
    def list(type: str) -> str:
        """A list of this type."""
        return f"list({_nested(type)})"

    @staticmethod
    def map(type: str) -> str:
        """A map of this type."""
        return f"map({_nested(type)})"

    @staticmethod
    def set(type: str) -> str:
        """A set of this type."""
        return f"set({_nested(type)})"

    @staticmethod
    def tuple(*elements: str) -> str:
        """A tuple with one item of each of these types."""
        listed = ", ".join(_nested(element) for element in elements)
        return f"tuple({listed})" if listed.startswith("[") else f"tuple([{listed}])"

    @staticmethod
    def object(attributes: Mapping[str, str]) -> str:
        """An object whose attributes have these types."""
        return f"object({{{', '.join(f'{name}={_nested(type)}' for name, type in attributes.items())}}})"


def _nested(type: str) -> str:
    """A bare `list` or `map` is valid only at the top."""
    return f"{type}(any)" if type in ("list", "map") else type


class _NamedValue(TerraformElement):
    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            # Setting a misspelt argument would do nothing. A subclass may add attributes of its own.
            if name[0] != "_" and not hasattr(type(self), name) and type(self).__module__ == __name__:
                known = [each for each in dir(type(self)) if each[0] != "_"]
                raise FieldError(f'there is no argument "{name}".', did_you_mean(name, known)).here(
                    self.node.path
                )
            object.__setattr__(self, name, value)


def _given(node: ElementNode, *names: str) -> dict[str, Any]:
    return {name: data.snapshot(node.settings[name]) for name in names if name in node.settings}


class TerraformVariable(_NamedValue):
    """An input of the stack. The keywords are the `variable` block's arguments, and can be assigned later.

    `type` is a constraint such as "list(string)". Use `Token.null_value()` for a default of null. Raises
    `FieldError` for an argument of the wrong type.
    """

    __block__ = BlockType("variable", "var")

    default: Setting[Any, object] = Setting(data.snapshot)
    description: Setting[str, str] = Setting(typed("string"))
    type: Setting[str, str] = Setting(typed("string"))
    sensitive: Setting[bool, bool] = Setting(typed("bool"))
    nullable: Setting[bool, bool] = Setting(typed("bool"))
    ephemeral: Setting[bool, bool] = Setting(typed("bool"))
    const: Setting[bool, bool] = Setting(typed("bool"))
    deprecated: Setting[str, str] = Setting(typed("string"))
    validation: Setting[list[TerraformCondition], Conditions] = Setting(check_conditions)

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        default: object = None,
        description: str | None = None,
        type: str | None = None,
        sensitive: bool | None = None,
        nullable: bool | None = None,
        ephemeral: bool | None = None,
        const: bool | None = None,
        deprecated: str | None = None,
        validation: Conditions | None = None,
    ) -> None:
        super().__init__(scope, id)
        self.default, self.description, self.type, self.validation = default, description, type, validation
        self.sensitive, self.nullable = sensitive, nullable
        self.ephemeral, self.const, self.deprecated = ephemeral, const, deprecated

    def add_validation(self, condition_struct: object = None, /, **fields: Unpack[ConditionDict]) -> None:
        """Add a rule: `condition=` and `error_message=`, or one struct that has both."""
        self.validation = [*(self.validation or []), condition_struct or fields]  # type: ignore[list-item]

    @property
    def value(self) -> Any:
        """A reference whose type follows the declared one."""
        outer, inner, *_ = [*re.findall(r"\w+", self.type or ""), "", ""]
        kind, reference = _KINDS.get(outer, AnyRef), self.node.attribute("")
        return (
            kind(reference, StringRef) if kind in (ListRef, MapRef) and inner == "string" else kind(reference)
        )

    @property
    def string_value(self) -> str:
        """A reference to the variable, as a string."""
        return StringRef(self.node.attribute(""))

    @property
    def number_value(self) -> float:
        """A reference to the variable, as a number."""
        return NumberRef(self.node.attribute(""))

    @property
    def boolean_value(self) -> BoolRef:
        """A reference to the variable, as a bool."""
        return BoolRef(self.node.attribute(""))

    @property
    def list_value(self) -> ListRef[Any]:
        """A reference to the variable, as a list."""
        return ListRef(
            self.node.attribute(""), StringRef if self.type == VariableType.LIST_STRING else AnyRef
        )

    def to_string(self) -> str:
        """The same as `string_value`."""
        return self.string_value

    def __is_secret__(self, names: tuple[str, ...]) -> bool:
        return self.node.flag("sensitive")

    def synthesize_attributes(self) -> dict[str, Any]:
        """The arguments of the variable's block. A subclass may change them."""
        return _given(self.node, *self.node.settings)

    def __emit__(self, out: Emitter) -> None:
        if (name := self.friendly_unique_id) in _RESERVED:
            raise SynthesisError(
                f'the engine keeps the name "{name}" for itself.', "Give the variable another id."
            )
        given = self.synthesize_attributes()
        rules = out.expressions({"validation": given.pop("validation")}) if "validation" in given else {}
        body = out.literals(given) | rules
        if self.node.overrides:
            overrides = dict(self.node.overrides)
            rules = {"validation": overrides.pop("validation")} if "validation" in overrides else {}
            merging.merge(body, out.literals(overrides) | out.overrides(rules))
        if self.node.flag("ephemeral"):
            out.targets.require("ephemeral variables")
        if "const" in body:
            out.targets.require("const variables")
        if "deprecated" in body:
            out.targets.require("deprecated variables")
        out.section("variable")[name] = body


class TerraformLocal(_NamedValue):
    """A value that is written once and named. Reading `expression` gives a reference to it."""

    __block__ = BlockType("locals", "local")

    def __init__(self, scope: Construct, id: str, expression: object) -> None:
        super().__init__(scope, id)
        self.expression = expression

    @property
    def expression(self) -> Any:
        """A reference to the local. Assigning gives it another value."""
        return self.fqn

    @expression.setter
    def expression(self, value: object) -> None:
        self.node.values = {"expression": self.node.checked(data.snapshot, value, "expression")}

    @property
    def as_string(self) -> str:
        """A reference to the local, as a string."""
        return StringRef(self.node.attribute(""))

    @property
    def as_number(self) -> float:
        """A reference to the local, as a number."""
        return NumberRef(self.node.attribute(""))

    @property
    def as_boolean(self) -> BoolRef:
        """A reference to the local, as a bool."""
        return BoolRef(self.node.attribute(""))

    @property
    def as_list(self) -> ListRef[Any]:
        """A reference to the local, as a list."""
        return ListRef(self.node.attribute(""))

    @property
    def as_any_map(self) -> MapRef[Any]:
        """A reference to the local, as a map."""
        return MapRef(self.node.attribute(""))

    @property
    def as_string_map(self) -> MapRef[str]:
        """A reference to the local, as a map of strings."""
        return MapRef(self.node.attribute(""), StringRef)

    @property
    def as_number_map(self) -> MapRef[float]:
        """A reference to the local, as a map of numbers."""
        return MapRef(self.node.attribute(""), NumberRef)

    @property
    def as_boolean_map(self) -> MapRef[bool]:
        """A reference to the local, as a map of bools."""
        return MapRef(self.node.attribute(""), BoolRef)

    def to_string(self) -> str:
        """The same as `as_string`."""
        return self.as_string

    def __emit__(self, out: Emitter) -> None:
        body = out.overridden(self.node, out.expressions(self.node.values))
        if body.keys() - {"expression"}:
            raise SynthesisError(
                "a local has only its expression.", 'Start the override\'s path with "expression".'
            )
        out.section("locals")[self.friendly_unique_id] = body.get("expression")


def _preconditions(value: object) -> list[Any]:
    return check_conditions(value if isinstance(value, list | tuple) else [value])


class TerraformOutput(_NamedValue):
    """A result of the stack. With `static_id`, its name is its id alone, wherever it is in the tree."""

    __block__ = BlockType("output", "output", is_value=False)

    value: Setting[Any, object] = Setting(data.snapshot)
    description: Setting[str, str] = Setting(typed("string"))
    type: Setting[str, str] = Setting(typed("string"))
    sensitive: Setting[bool, bool] = Setting(typed("bool"))
    depends_on: Setting[list[Any], Sequence[object]] = Setting(check_depends_on)
    precondition: Setting[list[TerraformCondition], ConditionDict | TerraformCondition | Conditions] = (
        Setting(_preconditions)
    )

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        value: object,
        description: str | None = None,
        sensitive: bool | None = None,
        depends_on: Sequence[object] | None = None,
        precondition: ConditionDict | TerraformCondition | Conditions | None = None,
        static_id: bool | None = None,
        type: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        self.value, self.description, self.sensitive = value, description, sensitive
        self.depends_on, self.precondition, self.type = depends_on, precondition, type
        self.node.has_static_id = bool(static_id)

    @staticmethod
    def is_terraform_output(x: object) -> TypeGuard[TerraformOutput]:
        """Whether `x` is a `TerraformOutput`."""
        return isinstance(x, TerraformOutput)

    @property
    def static_id(self) -> bool:
        """Whether the output's name is its id alone."""
        return self.node.has_static_id

    @static_id.setter
    def static_id(self, static: bool) -> None:
        self.node.has_static_id = static
        self.reset_override_logical_id()

    def __emit__(self, out: Emitter) -> None:
        body = {"value": None} | out.expressions({"value": self.value} | _given(self.node, "precondition"))
        body |= out.literals(_given(self.node, "description", "sensitive", "type"))
        if self.depends_on is not None:
            body |= out.depends_on(self.depends_on)
        name = self.friendly_unique_id
        out.section("output")[name] = out.overridden(self.node, body)
        if "type" in body:
            out.targets.require("output types")
        out.name_output(self.node.path, name)
