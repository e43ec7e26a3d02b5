"""`terraloom validate`."""

from __future__ import annotations

from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.display import plan_text
from terraloom.cli.display.terminal import echo_json
from terraloom.cli.running import opened


@click.command("validate")
@options.stacks
@click.option("--no-engine", is_flag=True, help="Check only that runs of the app agree.")
@options.as_json
@options.folders
@options.parallelism
def command(**given: Any) -> int:
    """Check the app and its stacks, with no backend and no credentials."""
    with opened(given, keep_stdout_clean=given["as_json"]) as (project, console):
        found = project.validate(
            *given["stacks"], options=options.options_from(given), engine=not given["no_engine"]
        )
    invalid = {stack for stack, items in found.items() if any(item.severity == "error" for item in items)}
    if given["as_json"]:
        stacks = [
            {"name": stack, "valid": stack not in invalid, "diagnostics": [item._asdict() for item in items]}
            for stack, items in found.items()
        ]
        echo_json({"format": 1, "stacks": stacks})
    else:
        for stack, items in found.items():
            console.show((line for item in items for line in plan_text.diagnostic(item)), err=True)
            console.show(
                [("red", f"{stack} is not valid.") if stack in invalid else ("green", f"{stack} is valid.")]
            )
    return 1 if invalid else 0
