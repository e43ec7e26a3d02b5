"""`terraloom destroy`."""

from functools import partial

from terraloom.cli import options
from terraloom.cli.running import approver, carry_out, opened


class Destroy(options.Approval, options.Disruptions, options.Run):
    pass


@Destroy.command("destroy")
def command(given: Destroy) -> int:
    """Destroy stacks, dependants first, even those that have left the app."""
    with opened(given, keep_stdout_clean=given.as_json) as (project, console):
        approve = approver(given, project, console, "Destroy")
        destroy = partial(project.destroy, *given.stacks, approve=approve, options=given.options)
        return carry_out(destroy, console, as_json=given.as_json)[1]
