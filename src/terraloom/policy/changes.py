"""A change as a policy sees it: read-only, and with no way to mistake an unknown value for a known one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, NoReturn

from terraloom.plans.values import UNKNOWN, Hidden, Steps, holds, part

Action = Literal["create", "update", "replace", "delete", "forget", "import"]


class Undecided(BaseException):
    """A policy has used an unknown value. Not an `Exception`, so that the policy does not catch it."""

    def __init__(self, steps: Steps) -> None:
        self.field = "".join(f"[{each}]" if type(each) is int else f".{each}" for each in steps).lstrip(".")


class PlannedResource(NamedTuple):
    """One resource instance that a plan changes.

    `before` and `after` hold its real values under Terraform's names, with each nested block as a list of
    dicts. `before` is empty for a new resource, and `after` for one that goes. `stack` and `construct_path`
    are empty under `terraloom review`.
    """

    address: str
    type: str
    action: Action
    before: Mapping[str, Any]
    after: Mapping[str, Any]
    stack: str = ""
    construct_path: str = ""

    def is_known(self, *steps: str | int) -> bool:
        """Whether all of a value in `after` is known yet, as in `change.is_known("rule", 0, "port")`."""
        value: Any = dict(dict.items(self.after))  # type: ignore[arg-type]
        for step in steps:
            value = part(value, step)
        return not holds(value, UNKNOWN)


def _refuse(self: object, *_: object) -> NoReturn:
    raise Undecided(object.__getattribute__(self, "steps"))


class Unknown:
    """Met in a loop over a list or a dict, where it may yet go unused."""

    def __init__(self, steps: Steps) -> None:
        self.steps = steps

    # `isinstance` and `json.dumps` ask for `__class__`, which ends here too.
    __getattribute__ = _refuse


_OPERATIONS = """eq ne lt le gt ge hash bool len iter contains getitem str repr format int float index neg abs
    add radd sub rsub mul rmul truediv rtruediv floordiv rfloordiv mod rmod and rand or ror"""
for _name in _OPERATIONS.split():
    setattr(Unknown, f"__{_name}__", _refuse)


class Values(dict[str, Any]):
    """A block's values. What is inside is copied as it is read, so that a policy costs only what it reads."""

    steps: Steps = ()

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self.get(name)

    def get(self, name: str, default: Any = None, /) -> Any:
        value = dict.get(self, name, default)
        if type(value) not in _NOT_PLAIN or value is default:
            return value
        if value is UNKNOWN:
            raise Undecided((*self.steps, name))
        return _view(value, (*self.steps, name))

    def copy(self) -> dict[str, Any]:
        return {name: _view(value, (*self.steps, name)) for name, value in dict.items(self)}

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())  # With this, `dict(values)` and `**values` go through `__getitem__`.

    def __eq__(self, other: object) -> bool:
        return self.copy() == other

    def __ne__(self, other: object) -> bool:
        return self.copy() != other

    def __repr__(self) -> str:
        return repr(self.copy())

    def _read_only(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a policy cannot change a plan")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _read_only


_NOT_PLAIN = frozenset([dict, list, Hidden])


def _view(value: Any, steps: Steps) -> Any:
    if type(value) is list:
        return [
            _view(item, (*steps, index)) if type(item) in _NOT_PLAIN else item
            for index, item in enumerate(value)
        ]
    if type(value) is dict:
        value = Values(value)
        value.steps = steps
    return Unknown(steps) if value is UNKNOWN else value
