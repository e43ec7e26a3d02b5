"""Variables, locals and outputs."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard, Unpack

from terraloom.document import merging
from terraloom.elements.element import TerraformElement
from terraloom.elements.meta_arguments import (
    NO_SETTINGS,
    Setting,
    check_conditions,
    check_depends_on,
    typed,
)
from terraloom.errors import FieldError, SynthesisError, did_you_mean
from terraloom.expr import data
from terraloom.expr.refs import AnyRef, BoolRef, Kind, ListRef, MapRef, NumberRef, StringRef
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.lifecycle import (
        ConditionDict,
        Conditions,
        TerraformCondition,
    )
    from terraloom.synth.lowering import Lowering

_RESERVED = frozenset(
    "source version providers count for_each lifecycle depends_on locals provider _".split()  # noqa: SIM905
)
_KINDS: dict[str, Kind] = {"number": NumberRef, "bool": BoolRef, "list": ListRef, "map": MapRef}


class VariableType:
    """Type constraints, as strings."""

    ANY, BOOL, NUMBER, STRING = "any", "bool", "number", "string"
    LIST, LIST_BOOL, LIST_NUMBER, LIST_STRING = "list", "list(bool)", "list(number)", "list(string)"
    MAP, MAP_BOOL, MAP_NUMBER, MAP_STRING = "map", "map(bool)", "map(number)", "map(string)"
    SET, SET_BOOL, SET_NUMBER, SET_STRING = "set(any)", "set(bool)", "set(number)", "set(string)"

    @staticmethod
    def list(type: str) -> str:
        return f"list({_nested(type)})"

    @staticmethod
    def map(type: str) -> str:
        return f"map({_nested(type)})"

    @staticmethod
    def set(type: str) -> str:
        return f"set({_nested(type)})"

    @staticmethod
    def tuple(*elements: str) -> str:
        listed = ", ".join(_nested(element) for element in elements)
        return f"tuple({listed})" if listed.startswith("[") else f"tuple([{listed}])"

    @staticmethod
    def object(attributes: Mapping[str, str]) -> str:
        return f"object({{{', '.join(f'{name}={_nested(type)}' for name, type in attributes.items())}}})"


def _nested(type: str) -> str:
    """A bare `list` or `map` is valid only at the top."""
    return f"{type}(any)" if type in ("list", "map") else type


class _NamedValue(TerraformElement):
    _given_settings: Mapping[str, Any] = NO_SETTINGS

    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            # Setting a misspelt argument would do nothing. A subclass may add attributes of its own.
            if name[0] != "_" and not hasattr(type(self), name) and type(self).__module__ == __name__:
                known = [each for each in dir(type(self)) if each[0] != "_"]
                raise FieldError(f'there is no argument "{name}".', did_you_mean(name, known)).here(
                    self.node.path
                )
            object.__setattr__(self, name, value)

    def _typed(self, kind: Kind) -> Any:
        return kind(self._attribute(""))

    def _given(self, *names: str) -> dict[str, Any]:
        return {
            name: data.snapshot(self._given_settings[name]) for name in names if name in self._given_settings
        }


class TerraformVariable(_NamedValue):
    """An input of the stack. Use `Token.null_value()` for a default of null."""

    _address_prefix = "var"

    default: Setting[Any, object] = Setting(data.snapshot)
    description: Setting[str, str] = Setting(typed("string"))
    type: Setting[str, str] = Setting(typed("string"))
    sensitive: Setting[bool, bool] = Setting(typed("bool"))
    nullable: Setting[bool, bool] = Setting(typed("bool"))
    ephemeral: Setting[bool, bool] = Setting(typed("bool"))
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
        deprecated: str | None = None,
        validation: Conditions | None = None,
    ) -> None:
        super().__init__(scope, id)
        self.default, self.description, self.type, self.validation = default, description, type, validation
        self.sensitive, self.nullable, self.ephemeral, self.deprecated = (
            sensitive,
            nullable,
            ephemeral,
            deprecated,
        )

    def add_validation(self, condition_struct: object = None, /, **fields: Unpack[ConditionDict]) -> None:
        self.validation = [*(self.validation or []), condition_struct or fields]  # type: ignore[list-item]

    @property
    def value(self) -> Any:
        """A reference whose type follows the declared one."""
        return self._typed(_KINDS.get(re.split(r"\W", (self.type or "").strip())[0], AnyRef))

    @property
    def string_value(self) -> str:
        return StringRef(self._attribute(""))

    @property
    def number_value(self) -> float:
        return NumberRef(self._attribute(""))

    @property
    def boolean_value(self) -> BoolRef:
        return BoolRef(self._attribute(""))

    @property
    def list_value(self) -> ListRef[Any]:
        return ListRef(self._attribute(""), StringRef if self.type == VariableType.LIST_STRING else AnyRef)

    def to_string(self) -> str:
        return self.string_value

    def _flag(self, name: str) -> bool:
        flag = (self._raw_overrides or {}).get(name, self._given_settings.get(name))
        return flag is True or (type(flag) is str and flag == "true")

    def _is_sensitive(self, path: str) -> bool:
        return self._flag("sensitive")

    def synthesize_attributes(self) -> dict[str, Any]:
        return self._given(*self._given_settings)

    def _emit(self, lowering: Lowering) -> None:
        if (name := self.friendly_unique_id) in _RESERVED:
            raise SynthesisError(
                f'the engine keeps the name "{name}" for itself.', "Give the variable another id."
            )
        given = self.synthesize_attributes()
        rules = lowering.mapping({"validation": given.pop("validation")}) if "validation" in given else {}
        body = lowering.constants(given) | rules
        if self._raw_overrides:
            overrides = dict(self._raw_overrides)
            rules = {"validation": overrides.pop("validation")} if "validation" in overrides else {}
            merging.merge(body, lowering.constants(overrides) | lowering.raw(rules))
        if self._flag("ephemeral"):
            lowering.targets.require("ephemeral variables")
        if "deprecated" in body:
            lowering.targets.require("deprecated variables")
        lowering.section("variable")[name] = body


class TerraformLocal(_NamedValue):
    """A value that is written once and named. Reading `expression` gives a reference to it."""

    _address_prefix = "local"
    _expression: Setting[Any, object] = Setting(data.snapshot)

    def __init__(self, scope: Construct, id: str, expression: object) -> None:
        super().__init__(scope, id)
        self._expression = expression

    @property
    def expression(self) -> Any:
        return self.fqn

    @expression.setter
    def expression(self, value: object) -> None:
        self._expression = value

    @property
    def as_string(self) -> str:
        return StringRef(self._attribute(""))

    @property
    def as_number(self) -> float:
        return NumberRef(self._attribute(""))

    @property
    def as_boolean(self) -> BoolRef:
        return BoolRef(self._attribute(""))

    @property
    def as_list(self) -> ListRef[Any]:
        return ListRef(self._attribute(""))

    @property
    def as_any_map(self) -> MapRef[Any]:
        return MapRef(self._attribute(""))

    @property
    def as_string_map(self) -> MapRef[str]:
        return MapRef(self._attribute(""), StringRef)

    @property
    def as_number_map(self) -> MapRef[float]:
        return MapRef(self._attribute(""), NumberRef)

    @property
    def as_boolean_map(self) -> MapRef[bool]:
        return MapRef(self._attribute(""), BoolRef)

    def to_string(self) -> str:
        return self.as_string

    def _emit(self, lowering: Lowering) -> None:
        body = lowering.overridden(self, lowering.mapping({"expression": self._expression}))
        if body.keys() - {"expression"}:
            raise SynthesisError(
                "a local has only its expression.", 'Start the override\'s path with "expression".'
            )
        lowering.section("locals")[self.friendly_unique_id] = body.get("expression")


def _preconditions(value: object) -> list[Any]:
    return check_conditions(value if isinstance(value, list | tuple) else [value])


class TerraformOutput(_NamedValue):
    """A result of the stack. With `static_id`, its name is its id alone, wherever it is in the tree."""

    _address_prefix = "output"
    _is_value = False

    value: Setting[Any, object] = Setting(data.snapshot)
    description: Setting[str, str] = Setting(typed("string"))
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
    ) -> None:
        super().__init__(scope, id)
        self.value, self.description, self.sensitive = value, description, sensitive
        self.depends_on, self.precondition = depends_on, precondition
        self._has_static_id = bool(static_id)

    @staticmethod
    def is_terraform_output(x: object) -> TypeGuard[TerraformOutput]:
        return isinstance(x, TerraformOutput)

    @property
    def static_id(self) -> bool:
        return self._has_static_id

    @static_id.setter
    def static_id(self, static: bool) -> None:
        self._has_static_id = static
        self.reset_override_logical_id()

    def _emit(self, lowering: Lowering) -> None:
        body = {"value": None} | lowering.mapping({"value": self.value} | self._given("precondition"))
        body |= lowering.constants(self._given("description", "sensitive"))
        if self.depends_on is not None:
            body |= lowering.depends_on(self.depends_on)
        name = self.friendly_unique_id
        lowering.section("output")[name] = lowering.overridden(self, body)
        *scopes, id = self.node.path.split("/")
        lowering.name_output(scopes, id, name)
