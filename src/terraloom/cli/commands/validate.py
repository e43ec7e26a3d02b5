"""`terraloom validate`."""

from terraloom.cli import options
from terraloom.cli.arguments import flag
from terraloom.cli.display.runs import show_validity
from terraloom.cli.running import opened


class Validate(options.Json, options.Changed, options.Stacks):
    no_engine = flag("--no-engine", "Check only that runs of the app agree.")


@Validate.command("validate")
def command(given: Validate) -> int:
    """Check the app and its stacks, with no backend and no credentials."""
    with opened(given, keep_stdout_clean=given.as_json) as (project, console):
        found = project.validate(*given.stacks, options=given.options, engine=not given.no_engine)
    invalid = {stack for stack, items in found.items() if any(item.severity == "error" for item in items)}
    show_validity(console, found, invalid, as_json=given.as_json)
    return 1 if invalid else 0
