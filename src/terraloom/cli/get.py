"""`terraloom get`."""

from __future__ import annotations

from pathlib import Path

import click


@click.command("get")
@click.option(
    "--schema",
    type=click.Path(path_type=Path),
    required=True,
    help="A saved `providers schema -json` document.",
)
@click.option(
    "--output", "-o", type=click.Path(path_type=Path), default="imports", help="The folder to write to."
)
def command(schema: Path, output: Path) -> None:
    """Generate typed bindings for providers and modules."""
    from terraloom.codegen import generate_from_file

    for package in generate_from_file(schema, output):
        click.echo(f"Generated {package}")
