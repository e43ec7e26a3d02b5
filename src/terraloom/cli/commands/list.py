"""`terraloom list`."""

from terraloom.cli import options
from terraloom.cli.display.messages import Messages
from terraloom.cli.display.terminal import echo_json, echo_table
from terraloom.workflow.app.synthesis import synth
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.model.stacks import stages


class List(options.Json, options.Changed, options.App):
    pass


@List.command("list")
def command(given: List) -> None:
    """List the app's stacks, in the order of deployment."""
    if given.changed is None:
        stacks = synth(given.settings, Messages())
    else:
        from terraloom.workflow.project import Project

        stacks = Project(given.settings, observer=Messages()).changed(given.changed)
    if given.as_json:
        entries = [
            {"name": stack.name, "path": shown_path(stack.folder), "dependencies": stack.dependencies}
            for stack in stacks
        ]
        echo_json({"format": 1, "stacks": entries, "stages": stages(stacks)})
    elif stacks or given.changed is None:
        rows = [(stack.name, shown_path(stack.folder), ", ".join(stack.dependencies)) for stack in stacks]
        echo_table(("Stack name", "Path", "Depends on"), rows)
