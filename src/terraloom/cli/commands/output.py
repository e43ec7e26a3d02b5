"""`terraloom output`."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from terraloom.cli import options
from terraloom.cli.display.terminal import echo_json, printable, write
from terraloom.cli.running import opened
from terraloom.errors import ProjectError, did_you_mean
from terraloom.workflow.model.results import StackOutput
from terraloom.workflow.stack.outputs import nested_outputs, write_outputs


@click.command("output")
@options.stacks
@click.option("--name", metavar="OUTPUT", help="Print just this output's value, even if it is sensitive.")
@options.as_json
@options.outputs_file
@options.folders
@options.parallelism
@options.backend
def command(**given: Any) -> None:
    """Show the outputs of deployed stacks."""
    with opened(given, keep_stdout_clean=bool(given["as_json"] or given["name"])) as (project, console):
        outputs = project.outputs(*given["stacks"], options=options.options_from(given))
    if given["outputs_file"]:
        write_outputs(given["outputs_file"], outputs, sensitive=given["with_sensitive"])
    if given["name"]:
        value = _named(outputs, given["name"]).value
        text = value if isinstance(value, str) and not given["as_json"] else json.dumps(value, indent=2)
        # Another program gets the value exactly.
        write(sys.stdout, (printable(text) if sys.stdout.isatty() else text) + "\n")
    elif given["as_json"]:
        echo_json(nested_outputs(outputs))
    else:
        for stack, found in outputs.items():
            console.show_outputs(stack, found)


def _named(outputs: Mapping[str, Sequence[StackOutput]], name: str) -> StackOutput:
    everything = [(stack, each) for stack, found in outputs.items() for each in found]
    hits = [(stack, each) for stack, each in everything if name in ("/".join(each.path), each.name)]
    if not hits:
        raise ProjectError(
            f'there is no output "{name}".', did_you_mean(name, ("/".join(e.path) for _, e in everything))
        )
    if len(hits) > 1:
        raise ProjectError(
            f'"{name}" is an output of {" and ".join(stack for stack, _ in hits)}.', "Name one stack."
        )
    return hits[0][1]
