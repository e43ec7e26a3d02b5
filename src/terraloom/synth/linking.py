"""References between stacks: an output in the producer, read through its state in the consumer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from terraloom.elements.nodes import ElementNode, StackNode
from terraloom.elements.stack import TerraformStack
from terraloom.errors import SynthesisError
from terraloom.expr.nodes import Attribute
from terraloom.expr.refs import StringRef
from terraloom.synth.index import StackIndex

_CURRENT: ContextVar[Linker] = ContextVar("linker")


class Linker:
    """What the stacks of one synthesis know of each other.

    With `strict`, providers and referenced elements must be there. A unit test may have neither.
    """

    def __init__(self, strict: bool) -> None:
        self.strict = strict
        # What renderers have learnt: strings that need no escaping, and the results of lazy values.
        self.plain_strings: set[str] = set()
        self.produced: dict[Any, Any] = {}
        # Set at the first reference between stacks.
        self.is_secret: Callable[[Attribute], bool] | None = None
        self._indexes: dict[StackNode, StackIndex] = {}

    @staticmethod
    def current() -> Linker:
        """That of the running synthesis, for a subclass that calls `super().to_terraform()` during it."""
        return _CURRENT.get(None) or Linker(strict=False)

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """Be what `current` gives, in this thread."""
        token = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(token)

    def index(self, stack: StackNode) -> StackIndex:
        """The stack's index, which is made once."""
        return self._indexes.get(stack) or self._indexes.setdefault(stack, StackIndex(stack))

    def target_of(self, attribute: Attribute, consumer: StackNode) -> ElementNode:
        """The element that a reference names. Raises `SynthesisError` if it is not in the app."""
        target = attribute.target()
        if not isinstance(target, ElementNode) or target.tree is not consumer.tree:
            raise SynthesisError("a reference belongs to another app.", "Use only this app's constructs.")
        if self.strict and self.index(target.region).addresses.get(target.address) is not target:
            raise SynthesisError(
                f"a reference names {target.path}, which has no address or was removed from its stack."
            )
        return target

    def link(self, consumer: StackNode, target: ElementNode, path: str, code: str) -> str:
        """The consumer's code for a value of another stack."""
        producer = target.region
        if target.block.section == "ephemeral" or (
            target.block.section == "variable" and target.flag("ephemeral")
        ):
            raise SynthesisError(
                f"{target.path} is ephemeral, so it is never in state for another stack to read.",
                "Declare it in this stack too.",
            )
        name = producer.export(target.address + path, code)
        if producer not in consumer.reads:
            tree, index = consumer.tree, self.index(consumer)
            locks, tree.locked = tree.locked, []
            try:
                index.add(consumer.host.register_incoming_cross_stack_reference(producer.host).node)
            finally:
                tree.locked = locks
        state, names = consumer.reads[producer]
        names.add(name)
        return f"{state.address}.outputs.{name}"


def refuse_cycles(stacks: list[TerraformStack]) -> None:
    """Raise `SynthesisError` if these stacks cannot be put in an order."""
    if not any(stack.dependencies for stack in stacks):
        return
    from graphlib import CycleError, TopologicalSorter

    try:
        TopologicalSorter({stack: stack.dependencies for stack in stacks}).prepare()
    except CycleError as error:
        cycle: list[TerraformStack] = error.args[1][::-1]
        raise SynthesisError(
            f"stacks depend on each other in a cycle: {' -> '.join(stack.node.path for stack in cycle)}.",
            "Move what they share into one of them, or into a new stack.",
        ).at(cycle[0].node.site) from None


def reference_by_address(stack: TerraformStack, identifier: str) -> str:
    """A reference to an address that was written by hand, such as `random_pet.a.id`."""
    for address, element in StackIndex(stack.node).addresses.items():
        if identifier.startswith(address) and identifier[len(address) :][:1] in ("", ".", "["):
            return StringRef(element.attribute(identifier[len(address) :]))
    raise SynthesisError(f"nothing in the stack has the address {identifier}.").here(stack.node.path)
