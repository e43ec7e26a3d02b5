"""`terraloom get`."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from terraloom.cli.display.terminal import echo
from terraloom.errors import ProjectError
from terraloom.project import find_settings
from terraloom.workflow.model.files import shown_path

if TYPE_CHECKING:
    from terraloom.workflow.get import Binding

_DONE = {"current": "Up to date", "generated": "Generated", "removed": "Removed"}


@click.command("get")
@click.option(
    "--schema",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Use a saved `providers schema -json` document, and no engine or project.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where the bindings go.  [default: the project's setting; imports with --schema]",
)
@click.option("--force", is_flag=True, help="Fetch and generate even what is up to date.")
# CDKTF's own, so that scripts written for it still run.
@click.option("--language", "-l", type=click.Choice(["python"]), hidden=True, expose_value=False)
@click.option("--parallelism", type=int, hidden=True, expose_value=False)
@click.option("--show-performance-info", "timed", is_flag=True, hidden=True)
def command(schema: Path | None, output: Path | None, force: bool, timed: bool) -> None:
    """Generate typed bindings for the project's providers and modules."""
    started = time.perf_counter()
    if schema:
        from terraloom._support.locks import sole_writer
        from terraloom.codegen import generate_from_file

        with sole_writer(output := output or Path("imports")):
            for package in generate_from_file(schema, output):
                echo(f"Generated {package}")
    else:
        _get_for_project(output, force)
    if timed:
        echo(f"Took {time.perf_counter() - started:.2f} s.")


def show_binding(binding: Binding) -> None:
    release = " ".join(filter(None, [binding.dependency.source, binding.version]))
    echo(f"{_DONE[binding.state]} {shown_path(binding.package)} ({release})")


def _get_for_project(output: Path | None, force: bool) -> None:
    from terraloom.workflow.get import get

    settings = find_settings()
    if settings.file is None:
        raise ProjectError(
            "there is no project here: no cdktf.json, and no [tool.terraloom] in a pyproject.toml.",
            "Run `terraloom init`, or `terraloom get --schema FILE` for a saved schema.",
            where=settings.root,
        )
    if settings.language != "python":
        raise ProjectError(f"the project's language is {settings.language}, not python.", where=settings.file)
    if output:
        settings = settings._replace(imports=os.path.abspath(output))
    if not get(settings, force=force, report=show_binding):
        echo("The project lists no providers or modules. Add one with `terraloom provider add NAME`.")
