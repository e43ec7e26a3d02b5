"""`terraloom login`."""

import sys

import click

from terraloom.cli.display.terminal import echo, is_terminal
from terraloom.errors import EngineError
from terraloom.project import find_settings


@click.command("login")
@click.option("--tfe-hostname", "hostname", default="app.terraform.io", show_default=True)
def command(hostname: str) -> int:
    """Log in to a host of remote state. A token may be piped in."""
    from terraloom.engine import find_engine
    from terraloom.workflow.setup.login import save_token

    settings = find_settings()
    if is_terminal(sys.stdin):
        return find_engine(settings).attach(".", "login", "--", hostname)
    try:
        is_opentofu = find_engine(settings).kind == "opentofu"
    except EngineError:
        is_opentofu = True  # The one that `engine install` gets.
    file = save_token(hostname, sys.stdin.read(), opentofu=is_opentofu)
    echo(f"Saved the token for {hostname} in {file}.")
    return 0
