"""The members that a field adds to a class: the attribute itself, `*_input`, `reset_*` and `put_*`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, NoReturn, Protocol, Self, TypeVar, overload

from terraloom.errors import FieldError, TerraloomError
from terraloom.expr.nodes import Data
from terraloom.shapes import Field, Shape
from terraloom.shapes.struct import given_value

Read = TypeVar("Read")
Write = TypeVar("Write")


class Holder(Protocol):
    """An element, or a view of a block in one."""

    def __read__(self, field: Field) -> Any:
        """A reference to the field."""

    def __stored__(self, create: bool) -> dict[str, Data] | None:
        """The arguments at this place. `create` is for a change, and brings the block into being."""

    def __prune__(self) -> None:
        """Drop this block if a reset has left it empty."""

    def __blame__(self, error: TerraloomError) -> TerraloomError:
        """Add the construct, the path of this place and the caller's line."""


class Attr(Generic[Read, Write]):
    """A field: reading gives a reference, and assigning sets the argument."""

    def __init__(self, field: Field) -> None:
        self._field = field

    @overload
    def __get__(self, holder: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, holder: object, owner: type | None = None) -> Read: ...
    def __get__(self, holder: Any, owner: type | None = None) -> Any:
        return self if holder is None else holder.__read__(self._field)

    def __set__(self, holder: Any, value: Write) -> None:
        store(holder, self._field, value)


def store(holder: Holder, field: Field, value: object) -> None:
    """Set a field, or unset it with None. Raises `FieldError` if it cannot take the value."""
    try:
        if not field.settable:
            raise FieldError("the field is set by the provider, and can only be read.")
        if value is None and field.required:
            raise FieldError("the field is required, so it cannot be None.")
        checked = None if value is None else field.check(value)
    except TerraloomError as error:
        raise holder.__blame__(error.inside(field.python_name)) from None
    if checked is not None:
        holder.__stored__(True)[field.name] = checked  # type: ignore[index]
    elif field.name in (holder.__stored__(False) or ()):
        del holder.__stored__(True)[field.name]  # type: ignore[union-attr]
        holder.__prune__()


def given(holder: Holder, field: Field) -> Any:
    """A copy of what the field was set to; None if it is unset."""
    return given_value(field, (holder.__stored__(False) or {}).get(field.name))


def members(shape: Shape) -> dict[str, Any]:
    """What a class with these fields has in its namespace."""
    namespace: dict[str, Any] = {}
    for field in shape.fields.values():
        stem = field.python_name.removesuffix("_")
        if field.settable:
            namespace[f"{stem}_input"] = property(lambda holder, field=field: given(holder, field))  # type: ignore[misc]
            if not field.required:
                namespace[f"reset_{stem}"] = lambda holder, field=field: store(holder, field, None)
            if field.shape:
                namespace[f"put_{stem}"] = _putter(field)
    return namespace | {field.python_name: Attr(field) for field in shape.fields.values()}


def _putter(field: Field) -> Callable[..., None]:
    """A single block is put by keywords and a list as one value, as in CDKTF. Either replaces the old."""

    def put(holder: Holder, /, *values: object, **keywords: object) -> None:
        if not field.is_single and not values and list(keywords) == ["value"]:
            values, keywords = (keywords["value"],), {}
        if len(values) > 1 or (values and keywords):
            problem = FieldError("expected one value, or keywords, but got both.")
            raise holder.__blame__(problem.inside(field.python_name))
        store(holder, field, values[0] if values else keywords)

    return put


def refuse_unknown_attribute(
    holder: Holder, shape: Shape, name: str, also: frozenset[str] = frozenset()
) -> NoReturn:
    """Setting a misspelt field would otherwise do nothing, and say nothing."""
    raise holder.__blame__(FieldError(f'there is no field "{name}".', shape.suggest(name, also)))
