"""`terraloom engine`."""

import click

from terraloom.cli.display.terminal import echo, warn


@click.group("engine")
def command() -> None:
    """Get an engine."""


@command.command()
def install() -> None:
    """Put the newest OpenTofu in your cache. It is used when PATH has no engine."""
    from terraloom.engine import Engine
    from terraloom.engine.install import install_opentofu

    engine = Engine(install_opentofu(warn))
    echo(f"OpenTofu {engine.version} is at {engine.path}")
