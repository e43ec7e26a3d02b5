"""The `moved` blocks that `moved_from` stands for."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from itertools import pairwise
from typing import Any

from terraloom.elements.element import TerraformFile
from terraloom.elements.marks import followed
from terraloom.elements.nodes import MOVED_FROM, ElementNode
from terraloom.elements.stack import TerraformStack
from terraloom.errors import LimitError, SynthesisError
from terraloom.expr.nodes import is_valid_name
from terraloom.project.logical_ids import logical_id
from terraloom.synth.index import StackIndex, stateful_blocks
from terraloom.tree.construct import Construct, Node

MOST_FORMER_PATHS = 256
_NAMING_HOOKS = ("get_logical_id", "_allocate_logical_id")

# Each path that a construct may have had below its stack, with the line that says so; "" for its present one.
_Paths = dict[tuple[str, ...], str]


def moves_of_renames(index: StackIndex, config: dict[str, Any]) -> Iterator[dict[str, str]]:
    """For each object, one chain through all its former addresses: the engine allows it only one source."""
    top: _Paths = {(): ""}
    paths = index.inherited(_paths_of, top)
    files = {path for node, each in paths.items() if isinstance(node.host, TerraformFile) for path in each}
    written = dict(stateful_blocks(config))
    by_hand = config.get("moved", [])
    by_hand = by_hand if type(by_hand) is list else [by_hand]
    sources = {move.get("to"): move.get("from") for move in by_hand}
    mentioned = {*sources, *sources.values()}
    heirs: dict[str, ElementNode] = {}
    for address in [*written, *(node.address for node in index.elements if node.is_moved_away)]:
        node, (kind, _, own_name) = index.owner(address), address.rpartition(".")
        if not isinstance(node, ElementNode) or own_name != node.host.friendly_unique_id:
            continue
        chain: list[str] = []
        for path, line in paths[node].items():
            if not path or not line:
                continue
            name = path[-1] if path[:-1] in files else _name_at(node, path)
            old = f"{kind}.{name}"
            if not is_valid_name(name) or old == address or old in chain:
                continue
            if old in written or heirs.setdefault(old, node) is not node:
                # A name that does not follow from the path most likely did not before, either.
                if own_name != node.region.host.get_logical_id(node.host) and path[:-1] not in files:
                    continue
                raise _contested(node, old, heirs.get(old) or index.owner(old), line)
            if old not in mentioned:
                chain.append(old)
        # It joins the moves that were written by hand where they start.
        while chain and (source := sources.pop(address, "")) and "[" not in source:
            address = source
        for old, new in pairwise([*chain, address]):
            yield {"from": old, "to": new}


def _paths_of(node: Node, above: _Paths) -> _Paths:
    if node.region is None or node.region is node:
        return above
    id = (isinstance(node, ElementNode) and node.given_name) or node.id
    paths = {(*path, id): line for path, line in above.items()}
    for entry in node.metadata:
        for start in above if entry.type == MOVED_FROM else ():
            if (path := followed(start, entry.data)) is not None:
                paths.setdefault(path, entry.trace[0])
    if len(paths) > MOST_FORMER_PATHS:
        raise LimitError(
            f"the moved_from lines here and above allow over {MOST_FORMER_PATHS} former paths.",
            "Delete those that every state has been deployed with.",
        ).at(node.site, node.path)
    return paths


def _name_at(node: ElementNode, path: tuple[str, ...]) -> str:
    """A stack may name elements in its own way, so it is asked about a stand-in that has the former path."""
    scope = node.region.host
    if all(getattr(type(scope), hook) is getattr(TerraformStack, hook) for hook in _NAMING_HOOKS):
        return logical_id("/".join(path))
    for depth, id in enumerate(path, 1):
        host = copy(node.host) if depth == len(path) else object.__new__(Construct)
        host.node = stand_in = copy(node)
        stand_in.host, stand_in.scope, stand_in.id, stand_in.path = host, scope, id, f"{scope.node.path}/{id}"
        scope = host
    return node.region.host.get_logical_id(scope)  # type: ignore[no-any-return]


def _contested(node: ElementNode, old: str, other: Node, line: str) -> SynthesisError:
    return SynthesisError(
        f"{node.path} would take over {old}, which {other.path} has or takes over too.",
        "One object can have one owner. Give the other construct a new id, or delete this line once every "
        "state has been deployed with it.",
        where=line,
    )
