"""What the commands that run the engine have in common."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import click

from terraloom.cli.display.console import Console
from terraloom.cli.display.pool_review import STOPPED
from terraloom.cli.display.terminal import echo, echo_json
from terraloom.cli.options import settings_from
from terraloom.errors import Interrupted, ProjectError, ReviewError, RunError
from terraloom.workflow.model.results import Approver, Review, Reviewer, StackResult
from terraloom.workflow.project import Project
from terraloom.workflow.stack.outputs import write_outputs


@contextmanager
def opened(given: dict[str, Any], *, keep_stdout_clean: bool = False) -> Iterator[tuple[Project, Console]]:
    """The project, reporting to the screen. A run that a signal stopped exits as the shell expects."""
    with Console(keep_stdout_clean=keep_stdout_clean) as console:
        project = Project(settings_from(given), observer=console)
        try:
            yield project, console
        except (Interrupted, click.exceptions.Exit):
            if not project.stop.requested:
                raise
    if project.stop.requested:
        echo("Interrupted.", err=True)
        raise click.exceptions.Exit(128 + (project.stop.signal or signal.SIGINT))


def pool_reviewer(given: dict[str, Any]) -> Reviewer:
    def review(plan: dict[str, Any], /, *, notes: Mapping[str, Any]) -> Review:
        from terraloom.pools import review_plan

        return review_plan(plan, notes=notes, time_per_node=given.get("time_per_node"))

    return review


def approver(
    given: dict[str, Any], project: Project, console: Console, verb: str
) -> Approver | Literal[True]:
    if given["auto_approve"]:
        return True
    if not (sys.stdin and sys.stdin.isatty()):
        raise ProjectError(
            "there is no terminal to ask for approval.", "Pass --auto-approve to go on unasked."
        )
    from terraloom.cli.display.prompt import Prompt

    return Prompt(console, project.stop, verb)


def show_rollout(given: dict[str, Any], console: Console, rollout: Callable[[], list[StackResult]]) -> int:
    """Run a deploy or destroy, say what happened to each stack, and return the exit code."""
    try:
        results, code = rollout(), 0
    except ReviewError as error:
        for plan in error.plans:
            console.show_plan(plan, with_verdict=True)
        console.show([("", ""), ("red", f"Error: {error.message}")], err=True)
        results = [StackResult(plan.stack, "blocked", plan, "nothing was applied") for plan in error.plans]
        _print_json(given, results)
        return STOPPED
    except RunError as error:
        results = error.results
        statuses = {result.status for result in results}
        code = STOPPED if "blocked" in statuses and "failed" not in statuses else 1
    console.show_results(results)
    _print_json(given, results)
    if given.get("outputs_file") and (
        done := {each.stack: each.outputs for each in results if each.succeeded}
    ):
        write_outputs(given["outputs_file"], done, sensitive=given["with_sensitive"])
    return code


def _print_json(given: dict[str, Any], results: Sequence[StackResult]) -> None:
    if given.get("as_json"):
        from terraloom.cli.display.reports import results_json

        echo_json(results_json(results))
