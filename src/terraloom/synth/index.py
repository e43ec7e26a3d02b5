"""What one stack holds, found in one walk: its elements by address, and the nodes that carry notes."""

from __future__ import annotations

from terraloom.elements.nodes import ElementNode, StackNode
from terraloom.errors import ConstructError, describe_site
from terraloom.expr.nodes import is_valid_name
from terraloom.tree.construct import Node


class StackIndex:
    """Raises `ConstructError` for names that the engine would reject, or that two elements share."""

    def __init__(self, stack: StackNode) -> None:
        self.elements: list[ElementNode] = []
        self.addresses: dict[str, ElementNode] = {}
        self.providers: set[str] = set()
        nodes, problems = stack.find_in_region(), []
        self.annotated: list[Node] = [node for node in nodes if node.has_extras]
        for node in nodes:
            if isinstance(node, ElementNode):
                try:
                    self.add(node)
                except ConstructError as problem:
                    problems.append(problem)
        if problems:
            problems[0].hint = "\n".join([problems[0].hint, *map(str, problems[1:20])])
            raise problems[0]

    def add(self, node: ElementNode) -> None:
        """Take in one more element."""
        self.elements.append(node)
        if (prefix := node.block.prefix) is None:
            address, hint = node.address, "Keep one."
            if node.block.section == "provider":
                self.providers.add(node.host.terraform_resource_type)
                hint = "Give one of them an alias."
        elif is_valid_name(name := node.host.friendly_unique_id):
            address, hint = f"{prefix}.{name}", "Change one id, or call override_logical_id on one of them."
        else:
            raise node.error(
                f"the id gives the name {name!r}, which the engine rejects.",
                "Start the id with a letter from A to Z or _, or call override_logical_id.",
            )
        if address and (first := self.addresses.setdefault(address, node)) is not node:
            raise node.error(f"this and {first.path} ({describe_site(first.site)}) are both {address}.", hint)
