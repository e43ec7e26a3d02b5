"""References between stacks: an output in the producer, read through its state in the consumer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, cast

from terraloom.elements.element import TerraformElement
from terraloom.elements.logical_ids import logical_id, short_hash
from terraloom.elements.stack import TerraformStack
from terraloom.errors import SynthesisError
from terraloom.expr.nodes import Attribute
from terraloom.expr.refs import StringRef
from terraloom.project.file_names import CROSS_STACK_PREFIX
from terraloom.synth.index import StackIndex

if TYPE_CHECKING:
    from terraloom.synth.sensitivity import Sensitivity


_CURRENT: ContextVar[Linker] = ContextVar("linker")


def export(producer: TerraformStack, identifier: str, code: str) -> str:
    """The name of the output that holds `code`. It is CDKTF's, unless another export has that name."""
    name = logical_id(f"{CROSS_STACK_PREFIX}{identifier}".replace("/", "--"))
    if producer._stack_exports.setdefault(name, code) != code:
        name = f"{name}_{short_hash(identifier)}"
        producer._stack_exports[name] = code
    return name


class Linker:
    """What the stacks of one synthesis know of each other."""

    def __init__(self, strict: bool) -> None:
        # Whether to check that providers and referenced elements are there. A unit test may have neither.
        self.strict = strict
        self.plain_strings: set[str] = set()
        self._indexes: dict[TerraformStack, StackIndex] = {}
        self._sensitivity: Sensitivity | None = None

    @staticmethod
    def current() -> Linker:
        """That of the running synthesis, for a subclass that calls `super().to_terraform()` during it."""
        return _CURRENT.get(None) or Linker(strict=False)

    @contextmanager
    def as_current(self) -> Iterator[None]:
        token = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(token)

    def index(self, stack: TerraformStack) -> StackIndex:
        if stack not in self._indexes:
            self._indexes[stack] = StackIndex(stack)
        return self._indexes[stack]

    def target_of(self, attribute: Attribute, consumer: TerraformStack) -> TerraformElement:
        target = cast("TerraformElement | None", attribute.target())
        if target is None or target.node._tree is not consumer.node._tree:
            raise SynthesisError("a reference belongs to another app.", "Use only this app's constructs.")
        if (
            self.strict
            and self.index(target.cdktf_stack).addresses.get(target._terraform_address or "") is not target
        ):
            raise SynthesisError(
                f"a reference names {target.node.path}, which has no address or was removed from its stack."
            )
        return target

    def link(self, consumer: TerraformStack, target: TerraformElement, path: str, code: str) -> str:
        """The consumer's code for a value of another stack."""
        producer, address = target.cdktf_stack, str(target._terraform_address)
        if address.startswith("ephemeral.") or (address.startswith("var.") and target._flag("ephemeral")):  # type: ignore[attr-defined]
            raise SynthesisError(
                f"{target.node.path} is ephemeral, so it is never in state for another stack to read.",
                "Declare it in this stack too.",
            )
        name = export(producer, address + path, code)
        if producer not in consumer._reads:
            self._connect(consumer, producer)
        state, names = consumer._reads[producer]
        names.add(name)
        return f"{state._terraform_address}.outputs.{name}"

    def _connect(self, consumer: TerraformStack, producer: TerraformStack) -> None:
        tree = consumer.node._tree
        locks, tree.locked = tree.locked, []
        try:
            index = self.index(consumer)
            index.add(consumer.register_incoming_cross_stack_reference(producer))
        finally:
            tree.locked = locks

    def is_sensitive(self, target: TerraformElement, path: str) -> bool:
        if self._sensitivity is None:
            from terraloom.synth.sensitivity import Sensitivity

            self._sensitivity = Sensitivity(self)
        return self._sensitivity.of(target, path)


def refuse_cycles(stacks: list[TerraformStack]) -> None:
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
    for address, element in StackIndex(stack).addresses.items():
        if identifier.startswith(address) and identifier[len(address) :][:1] in ("", ".", "["):
            return StringRef(element._attribute(identifier[len(address) :]))
    raise SynthesisError(f"nothing in the stack has the address {identifier}.").here(stack.node.path)
