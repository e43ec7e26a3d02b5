"""The immutable base of the descriptions, and the checks on what users pass to them."""

from collections.abc import Callable
from datetime import timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeAlias, TypeVar

from terraloom.errors import FieldError, TerraloomError, UnknownValueError, did_you_mean
from terraloom.expr.build import operand
from terraloom.expr.data import is_mapping
from terraloom.expr.protocols import IResolvable
from terraloom.expr.refs import AnyRef, BoolRef, NumberRef, Ref, StringRef
from terraloom.pools.values import seconds, text

Choice = TypeVar("Choice", bound=StrEnum)

# To a type checker a number reference is a float, and a string reference is a str.
Number: TypeAlias = float | IResolvable
Text: TypeAlias = str | IResolvable
Flag: TypeAlias = bool | IResolvable
# A timedelta, a number of seconds, or text such as "600s" or "1h30m".
Duration: TypeAlias = timedelta | float | str | IResolvable


class Frozen:
    """A value whose fields are set once, by the constructor's keywords of the same names."""

    if not TYPE_CHECKING:

        def __setattr__(self, name, value=None):
            raise AttributeError(f"{type(self).__name__} is immutable. Use .replace({name}=...) for a copy.")

        __delattr__ = __setattr__

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**vars(self) | changes)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        fields = vars(self).values()
        return hash(tuple(frozenset(one.items()) if is_mapping(one) else one for one in fields))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        fields = (
            f"{name}={(str(value) if isinstance(value, StrEnum) else value)!r}"
            for name, value in vars(self).items()
            if value is not None
        )
        return f"{type(self).__name__}({', '.join(fields)})"


def refuse(field: str, message: str, hint: str = "") -> NoReturn:
    """Raise a `FieldError` about a field, at the user's line."""
    raise FieldError(message, hint).inside(field).here()


def reference(field: str, value: object, kind: type[Ref], wanted: str) -> Any:
    """`value` as a reference of one kind. Anything else is refused as not being what is `wanted`."""
    try:
        found = operand(value)
    except TerraloomError:
        found = None
    if isinstance(found, kind):
        return found
    if isinstance(found, AnyRef):
        return kind(found.__node__)  # type: ignore[call-arg]
    shown = f"a {found.__kind__} reference" if isinstance(found, Ref) else repr(value)
    refuse(field, f"must be {wanted}, not {shown}.")


def optional(read: Callable[..., Any], field: str, value: object, *more: object) -> Any:
    """What one of the `as_` functions makes of a value, or None for None."""
    return None if value is None else read(field, value, *more)


def as_count(field: str, value: object, least: int = 0, most: int | None = None) -> Any:
    """A whole number within the limits, or a reference. Like each `as_` function, it refuses the rest."""
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not int:
        return reference(field, value, NumberRef, "a whole number")
    if value < least or (most is not None and value > most):
        limits = f"at least {least}" if most is None else f"from {least} to {most}"
        refuse(field, f"must be {limits}, not {value}.")
    return value


def as_fraction(field: str, value: object) -> Any:
    """A number from 0 to 1, or a reference."""
    if type(value) is not int and type(value) is not float:
        return reference(field, value, NumberRef, "a number from 0 to 1")
    if not 0 <= value <= 1:
        refuse(field, f"must be from 0 to 1, not {value}.", "Write 25% as 0.25.")
    return value


def as_text(field: str, value: object) -> Any:
    """A string, or a reference."""
    return value if isinstance(value, str) else reference(field, value, StringRef, "a string")


def as_flag(field: str, value: object) -> Any:
    """A bool, or a reference."""
    return value if type(value) is bool else reference(field, value, BoolRef, "True or False")


def as_choice(field: str, value: object, choices: type[Choice]) -> Any:
    """A member of `choices`, or a reference."""
    if type(value) is choices:
        return value
    word = str(value) if isinstance(value, StrEnum) else as_text(field, value)
    if text(word, "") is None:
        return word
    try:
        return choices(word)
    except ValueError:
        pass
    refuse(field, f'has no choice "{word}".', did_you_mean(word.upper(), choices))


def as_duration(field: str, value: object) -> Any:
    """A timedelta, or a string reference that gives seconds in the form "600s"."""
    if isinstance(value, NumberRef):
        return f"{value}s"
    if isinstance(value, timedelta):
        total: float | None = value.total_seconds()
    elif type(value) is int or type(value) is float:
        total = value
    elif (known := text(value, "")) is not None and value is not None:
        total = seconds(known)
    else:
        return as_text(field, value)
    if total is None or not 0 <= total < 1e10:
        refuse(field, f"must be a length of time, not {value!r}.", 'Write "600s", "10m" or a timedelta.')
    return timedelta(seconds=total)


def known(field: str, value: Any) -> Any:
    """A setting for a forecast. Raises `UnknownValueError` for a reference."""
    if value is None or type(value) in (bool, int, float, timedelta) or text(value) is not None:
        return value
    error = UnknownValueError(
        "is a reference, so it cannot be forecast here.", "`terraloom plan` forecasts with the real values."
    )
    raise error.inside(field).here()


def plain(value: Any) -> Any:
    """A field as a provider takes it."""
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}".rstrip("0").rstrip(".") + "s"
    return str(value) if isinstance(value, StrEnum) else value


def given(**fields: Any) -> dict[str, Any]:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value is not None}
