"""`terraloom synth`."""

from __future__ import annotations

from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.display.terminal import echo, warn
from terraloom.workflow.app.synthesis import check_bindings, synth
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.model.results import Observer
from terraloom.workflow.model.stacks import Stack


class _Messages(Observer):
    """Lighter to load than the console that runs of the engine need."""

    def __init__(self, keep_stdout_clean: bool) -> None:
        self._keep_stdout_clean = keep_stdout_clean

    def app_printed(self, text: str) -> None:
        echo(text, err=self._keep_stdout_clean)

    def notice(self, stack: str, text: str) -> None:
        echo(text, "cyan", err=True)

    def warning(self, stack: str, text: str) -> None:
        warn(text)


@click.command("synth")
@click.option("--hcl/--no-hcl", default=None, help="Write HCL instead of JSON.")
@options.app
@click.option("--check-code-maker-output/--no-check-code-maker-output", "check", default=True, hidden=True)
def command(hcl: bool | None, check: bool, **given: Any) -> None:
    """Run the app, and write each stack's configuration."""
    settings, messages = options.settings_from(given), _Messages(keep_stdout_clean=False)
    if check:
        check_bindings(settings, messages)
    stacks = synth(settings, messages, hcl=hcl)
    folder = shown_path(stacks[0].folder.parent) if stacks else ""
    echo(
        f"Synthesized {', '.join(stack.name for stack in stacks)} in {folder}."
        if stacks
        else "The app has no stacks."
    )


def synthesized(given: dict[str, Any]) -> list[Stack]:
    """What the app prints goes to standard error, out of the way of the result."""
    return synth(options.settings_from(given), _Messages(keep_stdout_clean=True))
