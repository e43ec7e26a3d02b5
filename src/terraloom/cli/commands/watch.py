"""`terraloom watch`."""

from __future__ import annotations

from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.commands.deploy import deploy
from terraloom.cli.commands.plan import make_plans, show_plans
from terraloom.cli.display import pool_review
from terraloom.cli.display.terminal import echo, show_error
from terraloom.cli.running import opened
from terraloom.errors import TerraloomError


@click.command("watch")
@options.stacks
@click.option("--auto-approve", is_flag=True, help="Deploy each change, instead of only planning it.")
@options.changes
@options.run
@pool_review.allow_disruption_option
def command(**given: Any) -> None:
    """Plan again whenever a source file changes."""
    from terraloom.workflow.app.watch import changes

    if given["skip_synth"] or given["replace"]:
        raise click.UsageError("--skip-synth and --replace make no sense for every change.")
    for changed in changes(options.settings_from(given)):
        if changed:
            echo(f"\nChanged: {', '.join(changed)}", "cyan")
        try:
            with opened(given) as (project, console):
                if given["auto_approve"]:
                    deploy(project, console, given)
                else:
                    show_plans(console, make_plans(project, given))
        except TerraloomError as error:
            show_error(str(error))
        echo("\nWatching for changes. Ctrl-C ends it.", "dim")
