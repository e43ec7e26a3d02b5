"""What rewritten code calls."""

from __future__ import annotations

import builtins
import operator
import sys
from collections.abc import Callable
from enum import EnumType
from functools import cache, partial
from types import (
    BuiltinFunctionType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, TypeAlias

from terraloom.checks import calls, operators
from terraloom.checks.deciding import are_plain
from terraloom.checks.refusing import unseen
from terraloom.checks.scope import is_checked

# A function's dotted name and its rule, or None if it needs no check.
_Found: TypeAlias = tuple[str, calls.Rule] | None

# Those that call a function which they are given, and its place among their arguments.
_CALLERS = dict.fromkeys(["builtins.map", "builtins.filter", "functools.reduce", "itertools.starmap"], 0)
_CALLERS |= {f"itertools.{name}": 0 for name in ("takewhile", "dropwhile", "filterfalse")}
_CALLERS |= {"itertools.groupby": 1, "itertools.accumulate": 1}
_TAKES_KEY = ("builtins.sorted", "builtins.min", "builtins.max", "builtins.list.sort", "itertools.groupby")


@cache
def publish() -> None:
    """Put the names that rewritten code uses among the builtins, where no module's own names show them."""
    names = {name: getattr(operator, name) for name in operator.__all__} | vars(operators) | {"call": call}
    vars(builtins).update({f"@{name}": each for name, each in names.items() if callable(each)})


def call(function: Any, /, *arguments: Any, **named: Any) -> Callable[[], Any]:
    """Check a call, and give it back ready to be made."""
    kind = type(function)
    if kind is BuiltinFunctionType and not named:
        # Most of a program's calls are these, on plain values.
        owner = function.__self__
        if type(owner) is str:
            if are_plain(owner, *arguments):
                return partial(function, *arguments)
        elif type(owner) is dict:
            if arguments and type(key := arguments[0]) is str and key in owner:
                return partial(function, *arguments)
        elif function is len and len(arguments) == 1 and type(arguments[0]) in (list, tuple):
            return partial(len, *arguments)
    elif kind is FunctionType or kind is type:
        if _of_name(function.__module__, function.__qualname__) is None:
            return partial(function, *arguments, **named)
    elif kind is partial:
        return call(function.func, *function.args, *arguments, **{**function.keywords, **named})
    found, owners = _find(function)
    if found is None:
        return partial(function, *arguments, **named)
    if not callable(function):
        return partial(operator.call, function)
    name, rule = found
    checked = calls.Call(name, function, [*owners, *arguments], named, bool(owners))
    if (place := _CALLERS.get(name, len(arguments))) < len(arguments):
        checked.arguments[place] = _watched(arguments[place])
    if "key" in named and name in _TAKES_KEY:
        named["key"] = _watched(named["key"])
    rule(checked)
    ready = partial(function, *checked.arguments[len(owners) :], **checked.named)
    return partial(unseen, ready, checked.afterwards) if checked.afterwards else ready


def _watched(value: Any) -> Any:
    """A function that the standard library will call, with its check in front."""
    if not callable(value) or (type(value) is not partial and _find(value)[0] is None):
        return value
    return partial(unseen, lambda *arguments: call(value, *arguments)(), None)


def _find(function: Any) -> tuple[_Found, tuple[object, ...]]:
    """A function's rule, and the object that it is bound to."""
    kind: Any = type(function)
    if issubclass(kind, BuiltinFunctionType) or kind is MethodWrapperType:
        owner = function.__self__
        if owner is not None and type(owner) is not ModuleType:
            is_class = isinstance(owner, type) and function.__name__ not in vars(type)
            holder: Any = owner if is_class else type(owner)
            return _of_method(holder, function.__name__), (owner,)
    elif kind is MethodType:
        found, owner = _find(function.__func__)[0], function.__self__
        return found, (owner,)
    elif kind is MethodDescriptorType or kind is WrapperDescriptorType:
        return _of_method(function.__objclass__, function.__name__), ()
    elif kind is EnumType:
        return ("enum." + function.__name__, calls.unknown), ()
    elif isinstance(function, type) and issubclass(function, BaseException):
        return None, ()
    named = function if hasattr(function, "__qualname__") else kind
    found = _of_name(str(getattr(named, "__module__", None) or ""), str(named.__qualname__))
    return found if found or callable(function) else ("", calls.unknown), ()


@cache
def _of_method(kind: Any, name: str) -> _Found:
    owner = next((each for each in type.mro(kind) if name in vars(each)), kind)
    return _of_name(owner.__module__, f"{owner.__qualname__}.{name}")


@cache
def _of_name(module: str | None, qualified: str) -> _Found:
    module = module or "builtins"
    file = getattr(sys.modules.get(module), "__file__", None)
    if (
        module.partition(".")[0] in ("terraloom", "__main__")
        or module not in sys.modules
        or (file and is_checked(file))
    ):
        return None
    # A module in C goes by the name of the one that exports it.
    name = f"{module.lstrip('_')}.{qualified}"
    steps = name.split(".")
    for count in range(len(steps), 0, -1):
        start = ".".join(steps[:count])
        for key in (f"{start}.*", start) if count < len(steps) else (start,):
            if key in calls.RULES:
                rule = calls.RULES[key]
                return rule and (name, rule)
    return name, calls.unknown
