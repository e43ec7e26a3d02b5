"""`terraloom deploy`."""

from __future__ import annotations

from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.display import pool_review
from terraloom.cli.display.console import Console
from terraloom.cli.running import approver, opened, pool_reviewer, show_rollout
from terraloom.workflow.project import Project


@click.command("deploy")
@options.stacks
@options.auto_approve
@click.option("--plan", metavar="FILE", help="Apply the plans that `plan --out` saved.")
@options.as_json
@options.outputs_file
@options.changes
@options.run
@pool_review.allow_disruption_option
@pool_review.time_per_node_option
def command(**given: Any) -> int:
    """Plan and apply stacks, in dependency order. STACKS are names or globs, such as '*'."""
    with opened(given, keep_stdout_clean=given["as_json"]) as (project, console):
        return deploy(project, console, given)


def deploy(project: Project, console: Console, given: dict[str, Any]) -> int:
    approve = approver(given, project, console, "Deploy")
    return show_rollout(
        given,
        console,
        lambda: project.deploy(
            *given["stacks"],
            approve=approve,
            reviewer=pool_reviewer(given),
            options=options.options_from(given),
            plan=given.get("plan"),
        ),
    )
