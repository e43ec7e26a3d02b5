"""`terraloom forget`."""

from __future__ import annotations

from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.display.terminal import echo
from terraloom.cli.running import opened


@click.command("forget")
@click.argument("stack")
@options.app
def command(stack: str, **given: Any) -> None:
    """Stop guarding a stack that has left the app. Nothing is destroyed."""
    with opened(given) as (project, _):
        project.forget(stack)
    echo(f"Forgot {stack}. Its state and resources are as they were.")
