"""Make nodes from callers' values."""

from __future__ import annotations

from typing import Any

from terraloom.errors import FieldError, TerraloomError
from terraloom.expr import data, refs
from terraloom.expr.nodes import Access, Binary, Call, Conditional, Data, Node, Step, Unary

# Calls on strings and references alone are shared, so a call that a loop repeats is stored and rendered once.
_calls: dict[tuple[object, ...], Call] = {}


def operand(value: object) -> Data:
    """Our copy of a caller's value. Raises at the caller's line if Terraform has no such value."""
    if isinstance(value, refs.Ref):
        return value
    try:
        return data.snapshot(value)
    except TerraloomError as error:
        raise error.here() from None


def call(name: str, *arguments: object) -> Node:
    """The node for `name(arguments)`."""
    key: list[object] = [name]
    for argument in arguments:
        if isinstance(argument, refs.Ref):
            key.append(argument.__node__)
        elif type(argument) is str:
            key.append(argument)
        else:
            return Call(name, [operand(each) for each in arguments])
    shared = tuple(key)
    return _calls.get(shared) or _calls.setdefault(shared, Call(name, [operand(each) for each in arguments]))


def spread(name: str, *arguments: object) -> Node:
    """A call whose last argument is the list of a variadic parameter's values."""
    *fixed, rest = [operand(argument) for argument in arguments]
    if type(rest) is list:
        return Call(name, fixed + rest)
    if isinstance(rest, refs.ListRef | refs.AnyRef):
        return Call(name, [*fixed, rest], expand=True)
    raise FieldError(
        f"{name} takes a list of values as its last argument, not {data.describe(rest)}.",
        "Put the values in [...].",
    ).here()


def unary(operator: str, value: object) -> Node:
    """The node for `!value` or `-value`."""
    return Unary(operator, operand(value))


def binary(operator: str, left: object, right: object) -> Node:
    """The node for `left operator right`."""
    return Binary(operator, operand(left), operand(right))


def conditional(condition: object, if_true: object, if_false: object) -> Node:
    """The node for `condition ? if_true : if_false`."""
    return Conditional(operand(condition), operand(if_true), operand(if_false))


def index(base: object, key: object) -> Node:
    """The node for `base[key]`."""
    return Access(operand(base), ((operand(key),),), whole=True)


def step(key: Any) -> Step:
    """A key as CDKTF writes it: after a dot where it can be, else in brackets."""
    if type(key) is int and key >= 0:
        return str(key)
    if type(key) is str and key.isascii() and key.isidentifier():
        return key
    return (operand(key),)
