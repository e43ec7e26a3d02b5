"""`terraloom move`."""

from collections.abc import Sequence

from terraloom.cli import options
from terraloom.cli.arguments import argument, flag
from terraloom.cli.display import moves
from terraloom.cli.running import opened, prompt
from terraloom.workflow.model.results import Move


class Places(options.Engine):
    old: str = argument(metavar="OLDSTACK/PATH")
    new: str = argument(metavar="NEWSTACK/PATH")
    auto_approve = flag("--auto-approve", "Move without asking.")


@Places.command("move")
def command(given: Places) -> None:
    """Move a construct's state to another stack, after its code has moved there.

    Nothing is created or deleted. A place may also be a whole stack, or STACK:ADDRESS. If the command is
    cut off, run it again.
    """
    with opened(given) as (project, console):
        asker = None if given.auto_approve else prompt(project, console, "Move")

        def approve(planned: Sequence[Move]) -> bool:
            console.show(moves.planned(planned))
            return asker is None or asker.confirm(moves.question(planned))

        console.show(
            moves.outcome(project.move(given.old, given.new, approve=approve, options=given.options))
        )
