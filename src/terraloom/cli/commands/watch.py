"""`terraloom watch`."""

from functools import partial

import click

from terraloom.cli import options
from terraloom.cli.arguments import flag
from terraloom.cli.commands.plan import make_plans
from terraloom.cli.display.runs import show_plans
from terraloom.cli.display.terminal import echo, show_error
from terraloom.cli.running import carry_out, opened, reviewers
from terraloom.errors import TerraloomError


class Watch(options.Changes):
    auto_approve = flag("--auto-approve", "Deploy each change, instead of only planning it.")


@Watch.command("watch")
def command(given: Watch) -> None:
    """Plan again whenever a source file changes."""
    from terraloom.workflow.app.watch import changes

    if given.skip_synth or given.replace or any(each.rpartition("=")[2] == "-" for each in given.cluster):
        raise click.UsageError("--skip-synth, --replace and `--cluster -` make no sense for every change.")
    for changed in changes(given.settings):
        if changed:
            echo(f"\nChanged: {', '.join(changed)}", "cyan")
        try:
            with opened(given) as (project, console):
                if given.auto_approve:
                    deploy = partial(project.deploy, *given.stacks, approve=True, options=given.options)
                    carry_out(partial(deploy, reviewer=reviewers(given)), console)
                else:
                    show_plans(console, make_plans(project, given))
        except TerraloomError as error:
            show_error(str(error))
        echo("\nWatching for changes. Ctrl-C ends it.", "dim")
