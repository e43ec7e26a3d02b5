"""What one stack holds, found in one walk: its elements by address, and the nodes that carry notes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from terraloom.elements.nodes import ElementNode, StackNode
from terraloom.errors import ConstructError, describe_site
from terraloom.expr.nodes import is_valid_name
from terraloom.tree.construct import Node

Value = TypeVar("Value")


class StackIndex:
    """Raises `ConstructError` for names that the engine would reject, or that two elements share."""

    def __init__(self, stack: StackNode) -> None:
        self.stack = stack
        self.elements: list[ElementNode] = []
        self.addresses: dict[str, ElementNode] = {}
        # Who wrote the resources and modules of a subclass's own `to_terraform`; found while lowering.
        self.writers: dict[str, ElementNode] = {}
        self.providers: set[str] = set()
        self.scopes: list[Node] = []
        nodes, problems = stack.find_in_region(), []
        self.annotated: list[Node] = [node for node in nodes if node.has_extras]
        for node in nodes:
            if isinstance(node, ElementNode):
                try:
                    self.add(node)
                except ConstructError as problem:
                    problems.append(problem)
            else:
                self.scopes.append(node)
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

    def owner(self, address: str) -> Node:
        """The construct that a written block comes from. The stack's overrides may add blocks too."""
        return self.addresses.get(address) or self.writers.get(address, self.stack)

    def carries(self, test: Callable[[Node], object]) -> bool:
        """Whether something is attached, in the stack or above it, for which `test` is true."""
        return any(map(test, [*self.annotated, *(scope.node for scope in self.stack.scopes)]))

    def inherited(self, step: Callable[[Node, Value], Value], start: Value) -> dict[Node, Value]:
        """A value for each node of the stack, which `step` makes from its scope's, from the root down."""
        for scope in self.stack.scopes:
            start = step(scope.node, start)
        values: dict[Node, Value] = {self.stack: start}
        for node in self.stack.find_in_region()[1:]:
            values[node] = step(node, values[node.scope.node])  # type: ignore[union-attr]
        return values


def stateful_blocks(config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The address and the body of each resource and module that a configuration has."""
    for prefix, blocks in [*config.get("resource", {}).items(), ("module", config.get("module", {}))]:
        for name, block in blocks.items() if type(blocks) is dict else ():
            yield f"{prefix}.{name}", block


def block_of(config: dict[str, Any], node: ElementNode) -> Any:
    """What a named element has written into a configuration; None if it is not there."""
    section, kind = node.block.section, str(node.block.prefix).rpartition(".")[2]
    labels = [] if section in ("locals", "module", "output", "variable") else [kind]
    for key in [*node.enclosing_check, section or "resource", *labels]:
        config = config.get(key, {})
    return config.get(node.host.friendly_unique_id)
