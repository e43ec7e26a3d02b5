"""`terraloom engine`."""

import click

from terraloom.cli.display.terminal import echo


@click.group("engine")
def command() -> None:
    """Get an engine."""


@command.command()
def install() -> None:
    """Put a pinned OpenTofu in your cache. It is used when PATH has no engine."""
    from terraloom.engine.install import OPENTOFU_VERSION, install_opentofu

    echo(f"OpenTofu {OPENTOFU_VERSION} is at {install_opentofu()}")
