"""`terraloom plan`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.display import pool_review, reports
from terraloom.cli.display.console import Console
from terraloom.cli.display.terminal import echo, echo_json, show_error
from terraloom.cli.running import opened, pool_reviewer
from terraloom.errors import PlanError
from terraloom.workflow.model.results import StackPlan
from terraloom.workflow.project import Project

HAS_CHANGES = 2


@click.command("plan")
@options.stacks
@click.option("--out", metavar="FILE", help="Save the plans, for `deploy --plan`.")
@options.as_json
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request comment.")
@click.option("--detailed-exitcode", is_flag=True, help="Exit with 2 if anything would change.")
@options.changes
@options.run
@pool_review.allow_disruption_option
@pool_review.time_per_node_option
def command(**given: Any) -> int:
    """Show what a deploy would change. STACKS are names or globs, such as '*'."""
    if given["as_json"] and given["markdown"]:
        raise click.UsageError("Choose one of --json and --markdown.")
    with opened(given, keep_stdout_clean=given["as_json"] or given["markdown"]) as (project, console):
        plans = make_plans(project, given)
    if given["as_json"]:
        echo_json(reports.plans_json(plans))
    elif given["markdown"]:
        echo(reports.plans_markdown(plans))
    else:
        show_plans(console, plans)
    if failed := [plan.stack for plan in plans if plan.status == "failed"]:
        show_error(f"cannot plan {', '.join(failed)}.")
        return 1
    if given["out"]:
        echo(f"\nSaved in {given['out']}, which holds secrets.", err=True)
    return HAS_CHANGES if given["detailed_exitcode"] and any(plan.has_changes for plan in plans) else 0


def make_plans(project: Project, given: dict[str, Any]) -> list[StackPlan]:
    try:
        return project.plan(
            *given["stacks"],
            reviewer=pool_reviewer(given),
            options=options.options_from(given),
            out=given.get("out"),
        )
    except PlanError as error:
        return error.plans


def show_plans(console: Console, plans: Sequence[StackPlan]) -> None:
    for plan in plans:
        if len(plans) == 1 or plan.status != "unchanged" or plan.diagnostics or plan.notes:
            console.show_plan(plan, with_verdict=True)
    console.all_planned(plans)
