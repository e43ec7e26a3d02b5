"""What it means to depend on a construct: on every object at or below it, and on their stacks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from terraloom.elements.nodes import ElementNode, StackNode
from terraloom.errors import LimitError, SynthesisError
from terraloom.synth.index import StackIndex
from terraloom.tree.construct import Construct, Node

MOST_DEPENDENCIES = 1_000_000


def awaited(waiter: Node, constructs: Iterable[Construct], stack: StackNode) -> list[str]:
    """The addresses in `stack` that must come before `waiter`. It depends on other stacks as a whole."""
    addresses: list[str] = []
    for construct in constructs:
        top = construct.node
        if top.tree is not stack.tree or not top.is_below(top.root):
            problem = f"it depends on {top.path}, which is in another app or was removed."
            raise SynthesisError(problem).at(waiter.site, waiter.path)
        # What waits for a construct that holds it waits for the rest of that construct.
        own = {each.node for each in waiter.find_all()} if waiter.is_below(construct) else set()
        for other in stack.tree.regions:
            if other is not stack and other not in own and (other is top.region or other.is_below(construct)):
                stack.host.add_dependency(other.host)
        if top.region is stack or stack.is_below(construct):
            nodes = (top if top.region is stack else stack).find_in_region()
            addresses += [node.address for node in nodes if _is_object(node) and node not in own]  # type: ignore[attr-defined]
    return addresses


def waiting_elements(index: StackIndex) -> Iterator[tuple[ElementNode, list[str]]]:
    """Each element for which `node.add_dependency`, on it or above it, gives something to wait for."""

    def add_own(node: Node, above: list[dict[str, None]]) -> list[dict[str, None]]:
        if not node.has_extras or not (constructs := node.dependencies):
            return above
        return [*above, dict.fromkeys(awaited(node, constructs, index.stack))]

    count = 0
    none: list[dict[str, None]] = []
    for node, groups in index.inherited(add_own, none).items():
        is_output = isinstance(node, ElementNode) and node.block.section == "output" and node.dependencies
        if groups and isinstance(node, ElementNode) and (_is_object(node) or is_output):
            # The part of a construct that the rest waits for must not wait for itself.
            addresses = [address for group in groups if node.address not in group for address in group]
            if (count := count + len(addresses)) > MOST_DEPENDENCIES:
                raise LimitError(
                    f"the stack's constructs need over {MOST_DEPENDENCIES:,} depends_on entries.",
                    "Have one DataResource depend on the first group, and the second group depend on that.",
                ).at(node.site, node.path)
            yield node, addresses


def _is_object(node: Node) -> bool:
    """Whether it is a resource, a data source or a module that the program wrote, and others can name."""
    if not isinstance(node, ElementNode) or not node.is_object or node.is_moved_away or node.enclosing_check:
        return False
    return node.block.section != "action" and all(
        node is not state for state, _ in node.region.reads.values()
    )
