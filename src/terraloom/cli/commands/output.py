"""`terraloom output`."""

import json
from collections.abc import Mapping, Sequence

from terraloom.cli import options
from terraloom.cli.arguments import text
from terraloom.cli.display.terminal import echo_json, echo_value
from terraloom.cli.running import opened, save_outputs
from terraloom.errors import ProjectError, did_you_mean
from terraloom.workflow.model.results import StackOutput
from terraloom.workflow.stack.outputs import nested_outputs


class Output(options.Json, options.OutputsFile, options.Stacks, options.Backend):
    name = text("--name", "OUTPUT", "Print just this output's value, even if it is sensitive.")


@Output.command("output")
def command(given: Output) -> None:
    """Show the outputs of deployed stacks."""
    with opened(given, keep_stdout_clean=bool(given.as_json or given.name)) as (project, console):
        outputs = project.outputs(*given.stacks, options=given.options)
    save_outputs(given, outputs)
    if given.name:
        value = _named(outputs, given.name).value
        echo_value(value if isinstance(value, str) and not given.as_json else json.dumps(value, indent=2))
    elif given.as_json:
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
