"""The parts of CDKTF's token machinery that programs call."""

from __future__ import annotations

from typing import Any

from terraloom.elements.nodes import stack_of
from terraloom.expr import data
from terraloom.expr.nodes import OMITTED
from terraloom.expr.refs import NumberRef, StringRef
from terraloom.synth.linking import Linker
from terraloom.synth.lowering import Lowering, deep_recursion
from terraloom.tree.construct import Construct


class Tokenization:
    """Looks at references, and resolves them outside synthesis."""

    @staticmethod
    def is_resolvable(obj: object) -> bool:
        """Whether an object has `resolve`, and is not a string or number reference."""
        return hasattr(obj, "resolve") and not isinstance(obj, StringRef | NumberRef)

    @staticmethod
    def stringify_number(x: float) -> str:
        """A number, or a reference to one, as text."""
        return str(data.snapshot(x))

    @staticmethod
    def resolve(
        obj: object, *, scope: Construct, resolver: object = None, preparing: bool | None = None
    ) -> Any:
        """A value as it would be written in the stack of `scope`."""
        value = Lowering(stack_of(scope.node), Linker.current()).written(obj)
        with deep_recursion():
            return None if value is OMITTED else data.as_templates(value)


class StringConcat:
    """What a `DefaultTokenResolver` takes."""

    def join(self, left: object, right: object) -> str:
        """The two values as one text."""
        return f"{left}{right}"


class DefaultTokenResolver:
    """Accepted by `Tokenization.resolve`, which has only one way to resolve."""

    def __init__(self, concat: StringConcat) -> None:
        self.concat = concat
