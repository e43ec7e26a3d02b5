"""`terraloom graph`."""

from __future__ import annotations

from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.commands.synth import synthesized
from terraloom.cli.display.terminal import echo
from terraloom.workflow.model.graph import dot, mermaid


@click.command("graph")
@click.option("--format", "form", type=click.Choice(["mermaid", "dot"]), default="mermaid", show_default=True)
@options.app
def command(form: str, **given: Any) -> None:
    """Draw the stacks and their dependencies."""
    echo((dot if form == "dot" else mermaid)(synthesized(given)))
