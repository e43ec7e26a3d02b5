"""`terraloom deploy`."""

from functools import partial

from terraloom.cli import options
from terraloom.cli.arguments import text
from terraloom.cli.running import approver, carry_out, opened, reviewers, save_outputs


class Deploy(options.Approval, options.OutputsFile, options.Changed, options.Changes):
    plan = text("--plan", "FILE", "Apply the plans that `plan --out` saved.")


@Deploy.command("deploy")
def command(given: Deploy) -> int:
    """Plan and apply stacks, in dependency order. STACKS are names or globs, such as '*'."""
    with opened(given, keep_stdout_clean=given.as_json) as (project, console):
        approve = approver(given, project, console, "Deploy")
        deploy = partial(project.deploy, approve=approve, reviewer=reviewers(given), options=given.options)
        results, code = carry_out(
            lambda: deploy(*given.stacks, plan=given.plan), console, as_json=given.as_json
        )
        save_outputs(given, {each.stack: each.outputs for each in results if each.succeeded})
        return code
