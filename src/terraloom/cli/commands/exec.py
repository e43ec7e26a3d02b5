"""`terraloom exec`."""

from __future__ import annotations

from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.running import opened


@click.command("exec")
@click.argument("stack", shell_complete=options.complete_stack)
@click.argument("arguments", nargs=-1, required=True, metavar="-- ARGUMENTS...")
@options.folders
@options.backend
def command(stack: str, arguments: tuple[str, ...], **given: Any) -> int:
    """Run any engine command in a stack, as in `exec prod -- state list`."""
    with opened(given, keep_stdout_clean=True) as (project, console):
        console.is_live = False
        code = project.exec(stack, arguments, options=options.options_from(given))
    return code if code >= 0 else 128 - code
