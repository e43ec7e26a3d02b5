"""`terraloom forget`."""

from terraloom.cli import options
from terraloom.cli.arguments import argument
from terraloom.cli.display.terminal import echo
from terraloom.cli.running import opened


class Forget(options.App):
    stack: str = argument()


@Forget.command("forget")
def command(given: Forget) -> None:
    """Stop guarding a stack that has left the app. Nothing is destroyed."""
    with opened(given) as (project, _):
        project.forget(given.stack)
    echo(f"Forgot {given.stack}. Its state and resources are as they were.")
