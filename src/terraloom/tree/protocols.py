"""What a program implements to take part in synthesis. No decorator or base class is needed."""

from typing import Any, NamedTuple, Protocol, runtime_checkable


@runtime_checkable
class IValidation(Protocol):
    """What `node.add_validation` takes."""

    def validate(self) -> list[str]:
        """What is wrong; empty if nothing is."""


@runtime_checkable
class IMixin(Protocol):
    """What `construct.with_` takes."""

    def supports(self, construct: Any, /) -> bool:
        """Whether the mixin applies to this construct."""

    def apply_to(self, construct: Any, /) -> None:
        """Change a construct that it supports."""


@runtime_checkable
class IAspect(Protocol):
    """What `Aspects.of(scope).add` takes."""

    def visit(self, node: Any, /) -> None:
        """Look at, or change, one construct."""


class ITerraformAddressable(Protocol):
    """Something that `depends_on` can name."""

    @property
    def fqn(self) -> Any:
        """A reference to the whole of it."""


class MetadataEntry(NamedTuple):
    """What one call of `node.add_metadata` attached."""

    type: str
    data: Any
    trace: Any = None
