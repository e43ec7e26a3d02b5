"""`terraloom synth`."""

from terraloom.cli import options
from terraloom.cli.arguments import option
from terraloom.cli.display.messages import Messages
from terraloom.cli.display.terminal import echo
from terraloom.workflow.app.synthesis import check_bindings, synth
from terraloom.workflow.model.files import shown_path


class Synth(options.App):
    hcl: bool | None = option("--hcl/--no-hcl", default=None, help="Write HCL instead of JSON.")
    check: bool = option("--check-code-maker-output/--no-check-code-maker-output", default=True, hidden=True)


@Synth.command("synth")
def command(given: Synth) -> None:
    """Run the app, and write each stack's configuration."""
    settings, messages = given.settings, Messages(keep_stdout_clean=False)
    if given.check:
        check_bindings(settings, messages)
    if stacks := synth(settings, messages, hcl=given.hcl):
        names = ", ".join(stack.name for stack in stacks)
        echo(f"Synthesized {names} in {shown_path(stacks[0].folder.parent)}.")
    else:
        echo("The app has no stacks.")
