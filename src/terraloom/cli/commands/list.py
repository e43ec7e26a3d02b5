"""`terraloom list`."""

from __future__ import annotations

from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.commands.synth import synthesized
from terraloom.cli.display.terminal import echo_json, echo_table
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.model.stacks import stages


@click.command("list")
@options.as_json
@options.app
def command(as_json: bool, **given: Any) -> None:
    """List the app's stacks, in the order of deployment."""
    stacks = synthesized(given)
    if as_json:
        entries = [
            {"name": stack.name, "path": shown_path(stack.folder), "dependencies": stack.dependencies}
            for stack in stacks
        ]
        echo_json({"format": 1, "stacks": entries, "stages": stages(stacks)})
    else:
        rows = [(stack.name, shown_path(stack.folder), ", ".join(stack.dependencies)) for stack in stacks]
        echo_table(("Stack name", "Path", "Depends on"), rows)
