"""The stacks and their dependencies as a diagram. An arrow points the way of deployment."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from terraloom.workflow.model.stacks import Stack


def mermaid(stacks: Sequence[Stack]) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r"[^\w .-]", lambda found: f"#{ord(found[0])};", text) + '"'

    ids = {stack.name: f"s{number}" for number, stack in enumerate(stacks)}
    nodes = (f"  {ids[stack.name]}[{quoted(stack.name)}]" for stack in stacks)
    edges = (
        f"  {ids[first]} {'-->' if reads else '-.->'} {ids[then]}" for first, then, reads in _edges(stacks)
    )
    return "\n".join(["flowchart LR", *nodes, *edges])


def dot(stacks: Sequence[Stack]) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("&", "&amp;") + '"'

    nodes = (f"  {quoted(stack.name)};" for stack in stacks)
    edges = (
        f"  {quoted(first)} -> {quoted(then)}{'' if reads else ' [style=dashed]'};"
        for first, then, reads in _edges(stacks)
    )
    return "\n".join(["digraph stacks {", "  rankdir=LR;", "  node [shape=box];", *nodes, *edges, "}"])


def _edges(stacks: Sequence[Stack]) -> Iterator[tuple[str, str, bool]]:
    """Each dependency, and whether values flow along it or it only orders."""
    for stack in stacks:
        for first in stack.dependencies:
            yield first, stack.name, first in stack.metadata["reads"]
