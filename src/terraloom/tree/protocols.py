"""What a program implements to take part in synthesis. No decorator or base class is needed."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

from terraloom.tree.construct import Construct


@runtime_checkable
class IValidation(Protocol):
    def validate(self) -> list[str]:
        """What is wrong; empty if nothing is."""


@runtime_checkable
class IMixin(Protocol):
    def supports(self, construct: Construct, /) -> bool: ...

    def apply_to(self, construct: Any, /) -> None: ...


@runtime_checkable
class IAspect(Protocol):
    def visit(self, node: Construct, /) -> None: ...


class ITerraformAddressable(Protocol):
    @property
    def fqn(self) -> Any: ...


class MetadataEntry(NamedTuple):
    type: str
    data: Any
    trace: Any = None
