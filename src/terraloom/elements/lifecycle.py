"""Lifecycle settings and conditions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Required, TypedDict, Unpack

from terraloom.errors import FieldError
from terraloom.expr import data
from terraloom.expr.protocols import IResolvable
from terraloom.shapes import Struct
from terraloom.shapes.declared import DeclaredStruct
from terraloom.shapes.struct import holding


class ConditionDict(TypedDict, total=False):
    """A `condition` that must hold, and the `error_message` for when it does not."""

    condition: Required[object]
    error_message: Required[str]


class TerraformCondition(DeclaredStruct, keys=ConditionDict):
    """A `condition` that must hold, and the `error_message` for when it does not."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[ConditionDict]) -> None: ...


class Precondition(TerraformCondition):
    """A condition that is checked before a block is evaluated."""


class Postcondition(TerraformCondition):
    """A condition that is checked after a block is evaluated. `TerraformSelf` names its attributes."""


class TerraformVariableValidationConfig(TerraformCondition):
    """A condition on a variable's value."""


def _ignored(value: object) -> Any:
    names = data.snapshot(value)
    if type(names) is not list and not (type(names) is str and names == "all"):
        raise FieldError(
            f'expected a list of names or "all", but got {data.describe(value)}.', "Put it in [...]."
        )
    return names


class ActionTriggerDict(TypedDict, total=False):
    """Which `TerraformAction`s run at which events of a resource, and under what `condition`."""

    events: Required[Sequence[Literal["before_create", "after_create", "before_update", "after_update"]]]
    actions: Required[Sequence[object]]
    condition: object


class ModuleLifecycleDict(TypedDict, total=False):
    """The `lifecycle` of a module. While `enabled` is false there is no instance, and it reads as null."""

    enabled: bool | IResolvable | None


class ModuleLifecycle(DeclaredStruct, keys=ModuleLifecycleDict):
    """The `lifecycle` of a module."""


class EphemeralLifecycleDict(ModuleLifecycleDict, total=False):
    """The `lifecycle` of an ephemeral resource."""

    precondition: Sequence[ConditionDict | TerraformCondition] | None
    postcondition: Sequence[ConditionDict | TerraformCondition] | None


class LifecycleDict(EphemeralLifecycleDict, total=False):
    """The `lifecycle` of a resource. `ignore_changes` is a list of names, or "all"."""

    create_before_destroy: bool | None
    prevent_destroy: bool | None
    ignore_changes: Annotated[Sequence[object] | None, _ignored]
    replace_triggered_by: Sequence[object] | None
    action_trigger: Sequence[ActionTriggerDict] | None


class TerraformResourceLifecycle(DeclaredStruct, keys=LifecycleDict):
    """The `lifecycle` of a resource. `ignore_changes` is a list of names, or "all"."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[LifecycleDict]) -> None: ...


class TerraformEphemeralResourceLifecycle(DeclaredStruct, keys=EphemeralLifecycleDict):
    """The `lifecycle` of an ephemeral resource."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[EphemeralLifecycleDict]) -> None: ...


def _struct_of(struct: type[Struct]) -> Callable[[Any], Struct]:
    def check(value: object) -> Struct:
        given = data.simplify(value)
        if not data.is_mapping(given):
            raise FieldError(f"expected a dict or {struct.__name__}, but got {data.describe(value)}.")
        return holding(struct, struct.__shape__.check(given))

    return check


Conditions = Sequence[ConditionDict | TerraformCondition]
check_condition = _struct_of(TerraformCondition)
check_lifecycle = _struct_of(TerraformResourceLifecycle)
check_ephemeral_lifecycle = _struct_of(TerraformEphemeralResourceLifecycle)
check_module_lifecycle = _struct_of(ModuleLifecycle)
