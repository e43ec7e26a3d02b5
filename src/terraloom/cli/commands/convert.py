"""`terraloom convert`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from terraloom.cli.display.terminal import echo, is_terminal, warn
from terraloom.errors.wording import counted

if TYPE_CHECKING:
    from terraloom.convert import Summary

_MOST_LISTED = 20


@click.command("convert")
@click.argument("source", required=False, type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option(
    "-o", "--output", type=click.Path(file_okay=False, path_type=Path), help="The folder of the new project."
)
@click.option("--name", help="The stack's name.  [default: main]")
@click.option(
    "--provider",
    "providers",
    multiple=True,
    metavar="SOURCE[@CONSTRAINT]",
    help="Without --output: a provider that the file does not declare.",
)
# CDKTF's flags. The code is always Python, and always a stack.
@click.option("--language", type=click.Choice(["python"]), hidden=True, expose_value=False)
@click.option("--stack", is_flag=True, hidden=True, expose_value=False)
def command(source: Path | None, output: Path | None, name: str | None, providers: tuple[str, ...]) -> None:
    """Turn Terraform configuration into Python.

    With --output, the root module in the folder SOURCE becomes a project that keeps its addresses and its
    state. Without it, the file SOURCE, or standard input, becomes a program on standard output.
    """
    from terraloom.convert import convert_source
    from terraloom.document.hcl.files import MOST_BYTES
    from terraloom.project import Dependency

    is_file = source is not None and str(source) != "-"
    if output:
        if source is None or not is_file or providers:
            raise click.UsageError("--output takes a folder or a file as SOURCE, and no --provider.")
        convert_and_report(source, output, stack=name)
        return
    if (source and source.is_dir()) or (source is None and is_terminal(sys.stdin)):
        raise click.UsageError("Give a folder and --output, a file, or configuration on standard input.")
    with click.open_file(source or "-", "rb") as file:
        data = file.read(MOST_BYTES + 1)
    wanted = [Dependency(*provider.split("@", 1)) for provider in providers]
    summary = convert_source(data, str(source) if is_file else "<stdin>", stack=name, providers=wanted)
    click.echo(summary.program.source.encode(), nl=False)
    _report(summary, err=True)
    if sources := " ".join(f"{each.source}@{each.version}" for each in summary.providers):
        echo(f"For its bindings, run: terraloom provider add {sources}", err=True)


def convert_and_report(source: Path, target: Path, *, stack: str | None = None) -> None:
    from terraloom.convert import convert_project

    summary = convert_project(source, target, stack=stack)
    _report(summary, err=False)
    modules = counted(len(summary.program.files) - 1, "more Python file")
    echo(f"Wrote {target / 'main.py'} and {modules}, and copied {counted(summary.files, 'file')}.", "green")
    echo("Run `terraloom plan` there. For infrastructure that is up to date, it shows no changes.")


def _report(summary: Summary, *, err: bool) -> None:
    *_, blocks, expressions, fallbacks = summary.program
    echo(
        f"Converted {counted(blocks, 'block')} with {counted(expressions, 'expression')}; "
        f"{len(fallbacks)} fell back to template(...) or an override.",
        err=err,
    )
    for place, what in fallbacks[:_MOST_LISTED]:
        echo(f"  {place}: {what}", err=err)
    if fallbacks[_MOST_LISTED:]:
        echo(f"  and {len(fallbacks) - _MOST_LISTED} more", err=err)
    for note in summary.notes:
        warn(note)
