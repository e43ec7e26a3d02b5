"""The parts of CDKTF's token machinery that programs call."""

from __future__ import annotations

from typing import Any

from terraloom.elements.stack import TerraformStack
from terraloom.expr import data
from terraloom.expr.nodes import OMITTED
from terraloom.expr.refs import NumberRef, StringRef
from terraloom.synth.linking import Linker
from terraloom.synth.lowering import Lowering, deep_recursion
from terraloom.tree.construct import Construct


class Tokenization:
    @staticmethod
    def is_resolvable(obj: object) -> bool:
        return hasattr(obj, "resolve") and not isinstance(obj, StringRef | NumberRef)

    @staticmethod
    def stringify_number(x: float) -> str:
        return str(data.snapshot(x))

    @staticmethod
    def resolve(
        obj: object, *, scope: Construct, resolver: object = None, preparing: bool | None = None
    ) -> Any:
        """A value as it would be written in the stack of `scope`."""
        stack = TerraformStack.of(scope)
        with deep_recursion():
            lowering = Lowering(stack, Linker.current())
            lowering.start(stack)
            lowering.loops.assume_each = True
            value = lowering.value(data.snapshot(obj))
            return None if value is OMITTED else data.as_templates(value)


class StringConcat:
    def join(self, left: object, right: object) -> str:
        return f"{left}{right}"


class DefaultTokenResolver:
    """Accepted by `Tokenization.resolve`, which has only one way to resolve."""

    def __init__(self, concat: StringConcat) -> None:
        self.concat = concat
