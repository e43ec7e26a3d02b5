"""`terraloom exec`."""

from terraloom.cli import options
from terraloom.cli.arguments import argument
from terraloom.cli.running import opened


class Exec(options.Backend):
    stack: str = argument(shell_complete=options.complete_stack)
    arguments: tuple[str, ...] = argument(nargs=-1, required=True, metavar="-- ARGUMENTS...")


@Exec.command("exec")
def command(given: Exec) -> int:
    """Run any engine command in a stack, as in `exec prod -- state list`."""
    with opened(given, keep_stdout_clean=True) as (project, console):
        console.is_live = False
        code = project.exec(given.stack, given.arguments, options=given.options)
    return code if code >= 0 else 128 - code
