"""Options that several commands share."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import click

from terraloom.errors import TerraloomError
from terraloom.project import Settings, find_settings
from terraloom.workflow.model.options import Options

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_Command = TypeVar("_Command", bound=Callable[..., Any])
_DEFAULTS = Options()


def _together(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def complete_stack(
    _context: click.Context, _parameter: click.Parameter, start: str
) -> list[CompletionItem] | list[str]:
    """From the last output, because running the app at each keystroke could be slow or have effects."""
    from terraloom.project.manifest import read_manifest

    with suppress(TerraloomError):
        settings = find_settings()
        names = read_manifest(os.path.join(settings.root, settings.output))["stacks"]
        return [name for name in names if name.startswith(start)]
    return []


def _read_variables(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise click.BadParameter("write NAME=VALUE.")
    return {name: value for name, _, value in (each.partition("=") for each in given)}


def _no_colour(_context: click.Context, _option: click.Parameter, given: bool) -> None:
    if given:
        os.environ["NO_COLOR"] = "1"


def _flag(*names: str, help: str) -> Callable[[_Command], _Command]:
    return click.option(*names, is_flag=True, help=help)


def ignored_flag(*names: str) -> Callable[[_Command], _Command]:
    """One of CDKTF's that has nothing left to do, accepted so that scripts keep running."""
    return click.option(*names, is_flag=True, hidden=True, expose_value=False)


stacks = click.argument("stacks", nargs=-1, shell_complete=complete_stack)
as_json = _flag("--json", "as_json", help="Print JSON.")
auto_approve = _flag("--auto-approve", help="Apply without asking.")

app = _together(
    click.option("--app", "-a", metavar="COMMAND", help="What runs the app.  [default: python main.py]"),
    click.option("--output", "-o", metavar="DIR", help="The output folder.  [default: cdktf.out]"),
    click.option("--no-color", is_flag=True, expose_value=False, callback=_no_colour, help="Use no colour."),
)
variables = _together(
    click.option(
        "--var",
        "variables",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_read_variables,
        help="Set a variable.",
    ),
    click.option("--var-file", "var_files", metavar="FILE", multiple=True, help="Set variables from a file."),
)
folders = _together(
    app,
    variables,
    _flag("--skip-synth", help="Use the last output instead of running the app."),
    ignored_flag("--skip-provider-lock"),
    click.option(
        "--lock-timeout",
        type=click.FloatRange(0, 10**6),
        default=_DEFAULTS.lock_timeout,
        metavar="SECONDS",
        help=f"How long to wait for another run's lock.  [default: {_DEFAULTS.lock_timeout}]",
    ),
)
parallelism = click.option(
    "--parallelism", default=_DEFAULTS.parallelism, show_default=True, help="Stacks at a time; -1 for all."
)
backend = _together(
    _flag("--migrate-state", help="Copy the state to a changed backend."),
    _flag("--reconfigure", help="Use a changed backend as it is, without the old state."),
)
run = _together(
    folders,
    parallelism,
    click.option(
        "--terraform-parallelism", default=-1, metavar="INTEGER", help="Resources at a time in a stack."
    ),
    click.option(
        "--target", "targets", metavar="ADDRESS", multiple=True, help="Only this address or construct path."
    ),
    _flag("--ignore-missing-stack-dependencies", help="Leave out related stacks that were not named."),
    backend,
)
changes = _together(
    click.option(
        "--replace", metavar="ADDRESS", multiple=True, help="Replace this address or construct path."
    ),
    _flag("--refresh-only", help="Only bring the state in line with what exists."),
    click.option(
        "--ignore-removed-stack",
        "ignore_removed_stacks",
        metavar="STACK",
        multiple=True,
        help="Go on although this stack has left the app.",
    ),
)
outputs_file = _together(
    click.option("--outputs-file", metavar="FILE", help="Write the outputs there, as JSON."),
    _flag(
        "--outputs-file-include-sensitive-outputs",
        "with_sensitive",
        help="Include sensitive ones in that file.",
    ),
)


def settings_from(given: dict[str, Any]) -> Settings:
    """The project's settings, with --app and --output laid over them."""
    settings = find_settings()
    output = given.get("output")
    if output and os.path.realpath(settings.root) != os.path.realpath("."):
        output = os.path.abspath(output)
    output = output or os.environ.get("CDKTF_OUTDIR") or settings.output
    return settings._replace(app=given.get("app") or settings.app, output=output)


def options_from(given: dict[str, Any]) -> Options:
    return Options(**{name: value for name, value in given.items() if name in Options._fields})
