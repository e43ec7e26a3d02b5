"""A deployed stack's outputs, under the construct ids that the user gave them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from terraloom._support.aside import write_file
from terraloom.plans.secrets import Secrets
from terraloom.plans.state import State
from terraloom.project.file_names import CROSS_STACK_PREFIX
from terraloom.workflow.model.configuration import is_declassified
from terraloom.workflow.model.results import StackOutput
from terraloom.workflow.model.stacks import Stack


def stack_outputs(stack: Stack, state: State, secrets: Secrets) -> tuple[StackOutput, ...]:
    """Without those that only carry values to other stacks. `secrets` are all that the run knows."""
    # The tree starts at the app, so each path runs through the stack's own id.
    paths = {
        name: path[path.index(stack.name) + 1 :] if stack.name in path[:-1] else path
        for name, path in _paths(stack.metadata["outputs"], ())
    }
    is_any_shown = not all(output.sensitive for output in state.outputs.values())
    unmarked, found = state.unmarked_secrets(secrets) if is_any_shown else Secrets(), []
    for name, (value, sensitive, _) in sorted(state.outputs.items()):
        if not name.startswith(CROSS_STACK_PREFIX):
            is_copy = (
                not sensitive and bool(unmarked.found_in(value)) and not is_declassified(stack.folder, name)
            )
            masked = unmarked.masked(value) if is_copy else None
            found.append(StackOutput(paths.get(name, (name,)), name, value, sensitive or is_copy, masked))
    return tuple(found)


def _paths(tree: Mapping[str, Any], above: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for key, below in tree.items():
        if isinstance(below, str):
            yield below, (*above, key)
        else:
            yield from _paths(below, (*above, key))


def nested_outputs(
    outputs: Mapping[str, Sequence[StackOutput]], *, sensitive: bool = False
) -> dict[str, Any]:
    """`{stack: {construct id: {...: {output id: value}}}}`, as in CDKTF's outputs file.

    Without `sensitive`, those outputs are left out. One that only repeats a secret stays, with that masked.
    """
    tree: dict[str, Any] = {}
    for stack, found in outputs.items():
        tree[stack] = {}
        for output in found:
            if (is_whole := sensitive or not output.sensitive) or output.masked is not None:
                level = tree[stack]
                for key in output.path[:-1]:
                    level = level.setdefault(key, {})
                level[output.path[-1]] = output.value if is_whole else output.masked
    return tree


def write_outputs(
    file: str | PathLike[str], outputs: Mapping[str, Sequence[StackOutput]], *, sensitive: bool = False
) -> None:
    text = json.dumps(nested_outputs(outputs, sensitive=sensitive), indent=2, ensure_ascii=False)
    write_file(Path(file), text + "\n", private=sensitive)
