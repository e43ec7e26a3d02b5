"""The notes from which the gate learns what a program protects."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from terraloom.elements.nodes import PROTECT
from terraloom.synth.index import StackIndex, stateful_blocks
from terraloom.tree.construct import Node

PROTECTED, UNPROTECTED = "terraloom:protected", "terraloom:unprotected"

# A note's type and its data.
_Note = tuple[str, dict[str, str]]


def protection_notes(index: StackIndex, config: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, str]]]:
    """The address, type and data of each note. They follow what is written, so overrides count."""
    nearest = index.inherited(_own_note, None) if index.carries(lambda node: _own_note(node, None)) else {}
    for address, block in stateful_blocks(config):
        if nearest and (note := nearest[index.owner(address)]):
            yield address, *note
        if "lifecycle" in block and _prevents_destroy(block["lifecycle"]):
            yield address, PROTECTED, {"by": "prevent_destroy"}


def _own_note(node: Node, above: _Note | None) -> _Note | None:
    for entry in node.metadata:
        if entry.type == PROTECT:
            kind, by = (PROTECTED, "protect") if entry.data else (UNPROTECTED, "unprotect")
            above = kind, {"by": by, "construct": node.path, "source": entry.trace[0]}
    return above


def _prevents_destroy(lifecycle: Any) -> bool:
    blocks = lifecycle if type(lifecycle) is list else [lifecycle]
    return any(
        type(each) is dict and each.get("prevent_destroy") in (True, "true", "${true}") for each in blocks
    )
