"""Declare a command's options as the fields of a class, so that the type checker sees each of them.

    class Greeting(Arguments):
        loud = flag("--loud", help="Shout.")

    @Greeting.command("greet")
    def command(given: Greeting) -> None: ...

A class has the options of its bases too. As with `dataclasses.field`, each declaration is typed as the value
that an instance holds in its place. Keywords go to `click.Option`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, cast

import click


class _Field(NamedTuple):
    parameter: Callable[[str], click.Parameter]


def option(*names: str, **settings: Any) -> Any:
    """An option of any kind. Annotate its field."""
    return _Field(lambda field: click.Option([*names, field], **settings))


def argument(**settings: Any) -> Any:
    """A positional argument. Annotate its field."""
    return _Field(lambda field: click.Argument([field], **settings))


def flag(name: str, help: str) -> bool:
    return cast(bool, option(name, is_flag=True, help=help))


def text(names: str, metavar: str, help: str) -> str | None:
    """An option with one value. `names` are separated by spaces."""
    return cast(str | None, option(*names.split(), metavar=metavar, help=help))


def texts(name: str, metavar: str, help: str) -> tuple[str, ...]:
    """An option that may be repeated."""
    return cast(tuple[str, ...], option(name, metavar=metavar, multiple=True, help=help))


class Arguments:
    """What the user gave to one command."""

    @classmethod
    def command(cls, name: str) -> Callable[[Callable[[Self], int | None]], click.Command]:
        """Make a command of a function, whose docstring is the help and whose result is the exit code."""
        fields = {field: getattr(cls, field, None) for base in cls.__mro__ for field in vars(base)}
        parameters = [each.parameter(field) for field, each in fields.items() if isinstance(each, _Field)]

        def decorate(function: Callable[[Self], int | None]) -> click.Command:
            def call(**values: object) -> int | None:
                vars(given := cls()).update(values)
                return function(given)

            return click.Command(name, callback=call, params=parameters, help=function.__doc__)

        return decorate
