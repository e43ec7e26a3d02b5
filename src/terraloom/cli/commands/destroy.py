"""`terraloom destroy`."""

from __future__ import annotations

from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.running import approver, opened, show_rollout


@click.command("destroy")
@options.stacks
@options.auto_approve
@options.as_json
@options.run
def command(**given: Any) -> int:
    """Destroy stacks, dependants first, even those that have left the app."""
    with opened(given, keep_stdout_clean=given["as_json"]) as (project, console):
        approve, chosen = approver(given, project, console, "Destroy"), options.options_from(given)
        return show_rollout(
            given, console, lambda: project.destroy(*given["stacks"], approve=approve, options=chosen)
        )
