"""`terraloom graph`."""

import click

from terraloom.cli import options
from terraloom.cli.arguments import option
from terraloom.cli.display.messages import Messages
from terraloom.cli.display.terminal import echo
from terraloom.workflow.app.synthesis import synth
from terraloom.workflow.model.graph import dot, mermaid


class Graph(options.App):
    form: str = option(
        "--format", type=click.Choice(["mermaid", "dot"]), default="mermaid", show_default=True
    )


@Graph.command("graph")
def command(given: Graph) -> None:
    """Draw the stacks and their dependencies."""
    echo((dot if given.form == "dot" else mermaid)(synth(given.settings, Messages())))
