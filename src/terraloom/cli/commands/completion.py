"""`terraloom completion`."""

import os

import click

from terraloom.cli.display.terminal import echo

_SHELLS = ("bash", "zsh", "fish")


@click.command("completion")
@click.argument("shell", type=click.Choice(_SHELLS), required=False)
@click.pass_context
def command(context: click.Context, shell: str | None) -> None:
    """Print a completion script. Load it with: eval "$(terraloom completion)"."""
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    writers = {"zsh": ZshComplete, "fish": FishComplete}
    writer = writers.get(shell or os.path.basename(os.environ.get("SHELL", "")), BashComplete)
    echo(writer(context.find_root().command, {}, "terraloom", "_TERRALOOM_COMPLETE").source())
