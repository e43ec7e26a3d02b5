"""`terraloom plan`."""

import click

from terraloom.cli import options
from terraloom.cli.arguments import flag, text
from terraloom.cli.display import reports
from terraloom.cli.display.runs import show_plans
from terraloom.cli.display.terminal import echo, echo_json, show_error
from terraloom.cli.running import opened, reviewers
from terraloom.errors import PlanError
from terraloom.workflow.model.results import StackPlan
from terraloom.workflow.project import Project


class Plan(options.Json, options.Changed, options.Changes):
    out = text("--out", "FILE", "Save the plans, for `deploy --plan`.")
    markdown = flag("--markdown", "Print Markdown, for a pull request comment.")
    detailed_exitcode = flag("--detailed-exitcode", "Exit with 2 if anything would change.")


@Plan.command("plan")
def command(given: Plan) -> int:
    """Show what a deploy would change. STACKS are names or globs, such as '*'."""
    if given.as_json and given.markdown:
        raise click.UsageError("Choose one of --json and --markdown.")
    with opened(given, keep_stdout_clean=given.as_json or given.markdown) as (project, console):
        plans = make_plans(project, given, given.out)
    if given.as_json:
        echo_json(reports.plans_json(plans))
    elif given.markdown:
        echo(reports.plans_markdown(plans, summary=given.summary))
    else:
        show_plans(console, plans)
    if failed := [plan.stack for plan in plans if plan.status == "failed"]:
        show_error(f"cannot plan {', '.join(failed)}.")
        return 1
    if given.out:
        echo(f"\nSaved in {given.out}, which holds secrets.", err=True)
    return options.HAS_CHANGES if given.detailed_exitcode and any(plan.has_changes for plan in plans) else 0


def make_plans(project: Project, given: options.Changes, out: str | None = None) -> list[StackPlan]:
    try:
        return project.plan(*given.stacks, reviewer=reviewers(given), options=given.options, out=out)
    except PlanError as error:
        return error.plans
