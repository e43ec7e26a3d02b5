"""What a program implements to supply a value at synthesis. No decorator or base class is needed."""

from __future__ import annotations

from typing import Any, Protocol, runtime_checkable


class IResolveContext(Protocol):
    """What a producer may ask about the place where its value is used. Asking makes it run for each place."""

    @property
    def scope(self) -> Any:
        """The stack that is being written."""

    @property
    def preparing(self) -> bool:
        """Always false: there is one pass."""

    def resolve(self, x: Any) -> Any:
        """A value as it will stand in the configuration."""

    def register_post_processor(self, post_processor: IPostProcessor) -> None:
        """Have the produced value pass through this, once it is resolved."""


class IPostProcessor(Protocol):
    """Changes a produced value after it is resolved."""

    def post_process(self, input: Any, context: IResolveContext, /) -> Any:
        """The value to write in place of `input`."""


@runtime_checkable
class IResolvable(Protocol):
    """A reference, or anything else that can give its value at synthesis."""

    def resolve(self, context: IResolveContext, /) -> Any:
        """The value to write, which may hold references. None leaves the argument out."""


class IStringProducer(Protocol):
    """What `Lazy.string_value` takes, besides a function."""

    def produce(self, context: IResolveContext, /) -> str | None:
        """The string, or None to leave the argument out."""


class INumberProducer(Protocol):
    """What `Lazy.number_value` takes, besides a function."""

    def produce(self, context: IResolveContext, /) -> float | None:
        """The number, or None to leave the argument out."""


class IListProducer(Protocol):
    """What `Lazy.list_value` takes, besides a function."""

    def produce(self, context: IResolveContext, /) -> list[str] | None:
        """The list, or None to leave the argument out."""


class IAnyProducer(Protocol):
    """What `Lazy.any_value` takes, besides a function."""

    def produce(self, context: IResolveContext, /) -> Any:
        """The value, or None to leave the argument out."""
