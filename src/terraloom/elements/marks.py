"""What a program says about the objects at and below a construct. Synthesis reads it from the metadata."""

from __future__ import annotations

from typing import TypeVar

from terraloom.elements.nodes import MOVED_FROM, PROTECT, ElementNode
from terraloom.errors import ConstructError
from terraloom.expr import data, markers
from terraloom.tree.construct import Construct

Marked = TypeVar("Marked", bound=Construct)


def protect(construct: Marked) -> Marked:
    """Stop any deploy or destroy that would delete or replace an object at or below a construct.

    It may be a resource, a module, a stack, the app or a construct of your own, and what is added to it later
    counts too. The protection is remembered after this line, or the construct, is deleted: only `unprotect`
    lifts it. Returns the construct. Raises `ConstructError` for a block that has no state, such as an output.
    """
    return _mark(construct, PROTECT, True)


def unprotect(construct: Marked) -> Marked:
    """Lift the protection of the objects at and below a construct, also one that is only remembered.

    The nearest `protect` or `unprotect` above an object decides, and of two on one construct, the last.
    Returns the construct. Raises `ConstructError` for a block that has no state, such as an output.
    """
    return _mark(construct, PROTECT, False)


def moved_from(construct: Marked, old_id: str) -> Marked:
    """Keep the state of every resource and module at or below a construct that was renamed or moved.

    `old_id` is the construct's former path from its present scope: "old" after a rename, "group/old" if it
    has left a sibling, "../old" if it has moved into its scope, and "." if its children stood in its place.
    Call it once for each former path that some state may still have. Returns the construct. Raises
    `ConstructError` if the path leaves the stack, or the construct is a block that has no state.
    """
    old_id = data.simplify(old_id)
    if not isinstance(old_id, str) or markers.has_marker(old_id) or "" in old_id.split("/"):
        raise ConstructError(
            "the former id must be a fixed string, or a path from the construct's scope.",
            'Pass one such as "old", "group/old" or "../old".',
        ).here()
    if isinstance(construct, Construct) and (stack := (node := construct.node).region):
        scope = tuple(node.path[len(stack.path) :].split("/")[1:-1])
        if node is stack or followed(scope, old_id) is None:
            raise ConstructError(
                "moved_from works inside one stack, and another stack has another state.",
                "Use `terraloom move OLDSTACK/path NEWSTACK/path`.",
            ).here(node.path)
        if isinstance(node, ElementNode) and old_id.startswith(f"{node.block.prefix}."):
            raise ConstructError(
                f'"{old_id}" is an address, and moved_from takes the former id.',
                "Pass the id that the constructor had, or give the address to TerraformMoved.",
            ).here(node.path)
    return _mark(construct, MOVED_FROM, old_id)


def followed(start: tuple[str, ...], path: str) -> tuple[str, ...] | None:
    """The ids below a stack that a relative path leads to from `start`; None if it leaves the stack."""
    for id in path.split("/"):
        if id == ".." and not start:
            return None
        start = start[:-1] if id == ".." else start if id == "." else (*start, id)
    return start


def _mark(construct: Marked, kind: str, value: object) -> Marked:
    if not isinstance(construct, Construct):
        raise ConstructError(
            f"expected a construct, but got {data.describe(construct)}.",
            "Pass the resource, the module or the construct itself.",
        ).here()
    node = construct.node
    if isinstance(node, ElementNode) and node.block.section not in ("resource", "module", ""):
        raise ConstructError(
            f"a {type(construct).__name__} has no object of its own in state.",
            "Pass a resource, a module, or a construct that holds them.",
        ).here(node.path)
    node.add_metadata(kind, value, stack_trace=True)
    return construct
