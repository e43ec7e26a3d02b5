"""What the commands that run the engine have in common."""

import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Literal

import click

from terraloom._support.lazy import loaded_later
from terraloom.cli import options
from terraloom.cli.clusters import drain_reviewers
from terraloom.cli.display.console import Console
from terraloom.cli.display.prompt import Prompt
from terraloom.cli.display.runs import show_refusal
from terraloom.cli.display.terminal import echo, echo_json, is_terminal, warn
from terraloom.errors import Interrupted, ProjectError, ReviewError, RunError
from terraloom.plans.gate import Reviewer
from terraloom.workflow.model.results import Approver, StackOutput, StackResult
from terraloom.workflow.project import Project
from terraloom.workflow.stack.outputs import write_outputs


@contextmanager
def opened(given: options.App, *, keep_stdout_clean: bool = False) -> Iterator[tuple[Project, Console]]:
    """The project, reporting to the screen. A run that a signal stopped exits as the shell expects."""
    summary = isinstance(given, options.Run) and given.summary
    if isinstance(given, options.Run) and summary and given.engine_output:
        raise click.UsageError("Choose one of --summary and --engine-output.")
    with Console(keep_stdout_clean=keep_stdout_clean, summary=summary) as console:
        project = Project(given.settings, observer=console)
        try:
            yield project, console
        except (Interrupted, click.exceptions.Exit):
            if not project.stop.requested:
                raise
    if project.stop.requested:
        echo("Interrupted.", err=True)
        raise click.exceptions.Exit(128 + (project.stop.signal or signal.SIGINT))


def reviewers(given: options.Changes) -> list[Reviewer]:
    """The clusters' files are read here, so that a wrong one is refused before the app runs."""
    pools = partial(
        loaded_later("pools", "review_plan"), waivers=given.waivers, time_per_node=given.time_per_node
    )
    return [pools, *drain_reviewers(given.cluster, given.kube_context, given.settings.kube_contexts)]


def approver(
    given: options.Approval, project: Project, console: Console, verb: str
) -> Approver | Literal[True]:
    return given.auto_approve or prompt(project, console, verb)


def prompt(project: Project, console: Console, verb: str) -> Prompt:
    if not is_terminal(sys.stdin):
        raise ProjectError(
            "there is no terminal to ask for approval.", "Pass --auto-approve to go on unasked."
        )
    return Prompt(console, project.stop, verb)


def save_outputs(given: options.OutputsFile, outputs: Mapping[str, Sequence[StackOutput]]) -> None:
    if not given.outputs_file or not outputs:
        return
    write_outputs(given.outputs_file, outputs, sensitive=given.with_sensitive)
    for stack, found in () if given.with_sensitive else outputs.items():
        for name in ("/".join((stack, *each.path)) for each in found if each.masked is not None):
            warn(
                f"the output {name} repeats a secret, which is masked in {given.outputs_file}. To write it, "
                "pass --outputs-file-include-sensitive-outputs or wrap the value in Fn.nonsensitive."
            )


def carry_out(
    rollout: Callable[[], list[StackResult]], console: Console, *, as_json: bool = False
) -> tuple[list[StackResult], int]:
    """Run a deploy or destroy, and say what happened to each stack. Gives the results and the exit code."""
    try:
        results, code = rollout(), 0
    except ReviewError as error:
        show_refusal(console, error)
        results = [StackResult(plan.stack, "blocked", plan, "nothing was applied") for plan in error.plans]
        code = options.STOPPED
    except RunError as error:
        console.show_results(results := error.results)
        statuses = {result.status for result in results}
        code = options.STOPPED if "blocked" in statuses and "failed" not in statuses else 1
    else:
        console.show_results(results)
    if as_json:
        from terraloom.cli.display.reports import results_json

        echo_json(results_json(results))
    return results, code
