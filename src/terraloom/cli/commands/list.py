"""`terraloom list`."""

from terraloom.cli import options
from terraloom.cli.display.messages import Messages
from terraloom.cli.display.terminal import echo_json, echo_table
from terraloom.workflow.app.synthesis import synth
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.model.stacks import stages


class List(options.Json, options.App):
    pass


@List.command("list")
def command(given: List) -> None:
    """List the app's stacks, in the order of deployment."""
    stacks = synth(given.settings, Messages())
    if given.as_json:
        entries = [
            {"name": stack.name, "path": shown_path(stack.folder), "dependencies": stack.dependencies}
            for stack in stacks
        ]
        echo_json({"format": 1, "stacks": entries, "stages": stages(stacks)})
    else:
        rows = [(stack.name, shown_path(stack.folder), ", ".join(stack.dependencies)) for stack in stacks]
        echo_table(("Stack name", "Path", "Depends on"), rows)
