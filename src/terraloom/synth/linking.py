"""References between stacks: an output in the producer, read through its state in the consumer."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from terraloom.document.merging import table_at
from terraloom.elements.nodes import ElementNode, StackNode, names_attribute
from terraloom.elements.stack import TerraformStack
from terraloom.errors import SynthesisError, describe_site
from terraloom.expr.nodes import Attribute
from terraloom.expr.refs import StringRef
from terraloom.project.file_names import CROSS_STACK_PREFIX
from terraloom.synth.index import StackIndex
from terraloom.tree.construct import Node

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
        # Marks what is secret in the code that reads another stack. It is set at the first such read.
        self.marked: Callable[[Attribute, str], str] | None = None
        self._lines: dict[tuple[int, int], str] = {}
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

    def line_of(self, node: Node) -> str:
        """The user's `file:line` that made a construct. One line mostly makes many, in many stacks."""
        code, offset = site = node.users_site
        return self._lines.get(key := (id(code), offset)) or self._lines.setdefault(key, describe_site(site))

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

    def link(self, consumer: StackNode, target: ElementNode, path: str, code: str, keeps_null: bool) -> str:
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
        outputs = f"{state.address}.outputs"
        if not keeps_null or not _may_be_null(target, path):
            return f"{outputs}.{name}"
        # State drops an output that is null, so a second one is there only then. A producer that was never
        # deployed has neither, which stays an error.
        producer.exports[witness := f"{name}_is_null"] = f"{code} == null ? [null] : null"
        names.add(witness)
        return f"try({outputs}.{name}, {outputs}.{witness}[0])"


def without_null_witnesses(config: dict[str, Any]) -> dict[str, Any]:
    """A configuration as it would be if no null had to cross stacks. For other values it means the same."""
    outputs = config.get("output", {})
    kept = {
        name: each
        for name, each in outputs.items()
        if not re.fullmatch(f"{CROSS_STACK_PREFIX}.*_is_null", name)
    }
    text = json.dumps(config | {"output": kept} if outputs else config)
    plain: dict[str, Any] = json.loads(
        re.sub(r"try\((data\.terraform_remote_state\.[\w.-]+), \1_is_null\[0\]\)", r"\1", text)
    )
    return plain


def _may_be_null(target: ElementNode, path: str) -> bool:
    lifecycle = target.settings.get("lifecycle")
    if not target.is_object:
        return target.settings.get("nullable") is not False
    if not path:
        return "enabled" in {
            **(lifecycle.__values__ if lifecycle else {}),
            **table_at(target.overrides, "lifecycle"),
        }
    if target.repetition and names_attribute(path):
        return False
    field = target.block.shape.fields.get(path[1:]) if target.block.shape else None
    return target.block.section == "module" or not (path == ".id" or (field and field.required))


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
