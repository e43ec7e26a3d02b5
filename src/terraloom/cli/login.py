"""`terraloom login`."""

from __future__ import annotations

import sys

import click

from terraloom.cli.terminal import echo
from terraloom.project import find_settings


@click.command("login")
@click.option("--tfe-hostname", "hostname", default="app.terraform.io", show_default=True)
def command(hostname: str) -> int:
    """Log in to a host of remote state. A token may be piped in."""
    if sys.stdin.isatty():
        from terraloom.engine import find_engine

        return find_engine(find_settings()).attach(".", "login", "--", hostname)
    from terraloom.workflow.login import save_token

    echo(f"Saved the token for {hostname} in {save_token(hostname, sys.stdin.read())}.")
    return 0
