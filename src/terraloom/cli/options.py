"""Options that several commands share. A field with the name of one in `Options` is passed on to the run."""

import os
from contextlib import suppress
from datetime import timedelta

import click

from terraloom.cli.arguments import Arguments, argument, flag, option, text, texts
from terraloom.errors import TerraloomError
from terraloom.project import Settings, find_settings
from terraloom.workflow.model.options import Options

# Exit codes, beside 0 and 1.
HAS_CHANGES, STOPPED = 2, 3

_DEFAULTS = Options()


def complete_stack(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    """From the last output, because running the app at each keystroke could be slow or have effects."""
    from terraloom.project.manifest import read_manifest

    with suppress(TerraloomError):
        settings = find_settings()
        names = read_manifest(os.path.join(settings.root, settings.output))["stacks"]
        return [name for name in names if name.startswith(start)]
    return []


def _read_variables(_context: object, _option: object, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise click.BadParameter("write NAME=VALUE.")
    return dict(each.split("=", 1) for each in given)


def _read_duration(value: str) -> timedelta:
    from terraloom.pools.values import seconds

    if (total := seconds(value)) is None or total > 7 * 24 * 3600:
        raise click.BadParameter("write a time of up to a week, such as 90s, 5m or 1h30m.")
    return timedelta(seconds=total)


def _read_waiver(value: str) -> tuple[str, str]:
    from terraloom.pools.rules.catalog import misspelling

    address, _, rule = value.rpartition("=")
    if fault := misspelling(rule) if address else "write ADDRESS=RULE.":
        raise click.BadParameter(fault)
    return address, rule


def _no_colour(_context: object, _option: object, given: bool) -> None:
    if given:
        os.environ["NO_COLOR"] = "1"


class Json(Arguments):
    as_json = flag("--json", "Print JSON.")


class App(Arguments):
    """For each command that runs the app."""

    app = text("--app -a", "COMMAND", "What runs the app.  [default: python main.py]")
    output = text("--output -o", "DIR", "The output folder.  [default: cdktf.out]")
    _no_color = option("--no-color", is_flag=True, callback=_no_colour, help="Use no colour.")

    @property
    def settings(self) -> Settings:
        """The project's settings, with --app and --output laid over them."""
        settings, output = find_settings(), self.output
        if output and os.path.realpath(settings.root) != os.path.realpath("."):
            output = os.path.abspath(output)
        output = output or os.environ.get("CDKTF_OUTDIR") or settings.output
        return settings._replace(app=self.app or settings.app, output=output)


class Changed(Arguments):
    changed = text(
        "--changed", "REF", "Only stacks that differ from this git revision, and their dependants."
    )


class Engine(App):
    """For each command that runs the engine."""

    variables: dict[str, str] = option(
        "--var", metavar="NAME=VALUE", multiple=True, callback=_read_variables, help="Set a variable."
    )
    var_files = texts("--var-file", "FILE", "Set variables from a file.")
    skip_synth = flag("--skip-synth", "Use the last output instead of running the app.")
    _cdktf_only = option("--skip-provider-lock", is_flag=True, hidden=True)
    lock_timeout: float = option(
        "--lock-timeout",
        type=click.FloatRange(0, 10**6),
        default=_DEFAULTS.lock_timeout,
        metavar="SECONDS",
        help=f"How long to wait for another run's lock.  [default: {_DEFAULTS.lock_timeout}]",
    )

    @property
    def options(self) -> Options:
        return Options(**{name: value for name, value in vars(self).items() if name in Options._fields})


class Stacks(Engine):
    """For each command that runs the engine in several stacks."""

    stacks: tuple[str, ...] = argument(nargs=-1, shell_complete=complete_stack)
    parallelism: int = option(
        "--parallelism",
        default=_DEFAULTS.parallelism,
        show_default=True,
        help="Stacks at a time; -1 for all.",
    )


class Backend(Engine):
    """For each command that opens a state."""

    migrate_state = flag("--migrate-state", "Copy the state to a changed backend.")
    reconfigure = flag("--reconfigure", "Use a changed backend as it is, without the old state.")


class Disruptions(Arguments):
    allow_disruption = texts(
        "--allow-disruption",
        "ADDRESS",
        "Let this be replaced or deleted: an address, a construct path or a glob. Repeat for more.",
    )


class Gate(Disruptions):
    """For each command that reviews a plan."""

    waivers: tuple[tuple[str, str], ...] = option(
        "--waive",
        metavar="ADDRESS=RULE",
        multiple=True,
        type=_read_waiver,
        help="Set a rule or a policy aside for a resource or a module. Repeat for more.",
    )
    cluster = texts(
        "--cluster", "[CLUSTER=]FILE", "Check the pods in this output of `kubectl get`; - is stdin."
    )
    kube_context = texts("--kube-context", "[CLUSTER=]NAME", "Check the pods of this kubectl context.")
    time_per_node: timedelta | None = option(
        "--time-per-node",
        metavar="TIME",
        type=_read_duration,
        help="How long one node takes to roll, such as 5m, for the forecast of a pool's rollout.",
    )


class Run(Stacks, Backend):
    """For each command that makes a plan."""

    summary = flag("--summary", "Show one line for each resource.")
    engine_output = flag("--engine-output", "Show the engine's own rendering of the plan.")
    targets = texts("--target", "ADDRESS", "Only this address or construct path.")
    terraform_parallelism: int = option(
        "--terraform-parallelism", default=-1, help="Resources at a time in a stack."
    )
    ignore_missing_stack_dependencies = flag(
        "--ignore-missing-stack-dependencies", "Leave out related stacks that were not named."
    )


class Changes(Gate, Run):
    """For `plan`, `deploy` and `watch`."""

    replace = texts("--replace", "ADDRESS", "Replace this address or construct path.")
    refresh_only = flag("--refresh-only", "Only bring the state in line with what exists.")
    ignore_removed_stacks = texts(
        "--ignore-removed-stack", "STACK", "Go on although this stack has left the app."
    )


class Approval(Json):
    auto_approve = flag("--auto-approve", "Apply without asking.")


class OutputsFile(Arguments):
    outputs_file = text("--outputs-file", "FILE", "Write the outputs there, as JSON.")
    with_sensitive = flag("--outputs-file-include-sensitive-outputs", "Include sensitive ones in that file.")
