"""What a program implements to supply a value at synthesis. No decorator or base class is needed."""

from __future__ import annotations

from typing import Any, Protocol, runtime_checkable


class IResolveContext(Protocol):
    @property
    def scope(self) -> Any:
        """The stack that is being written."""

    @property
    def preparing(self) -> bool:
        """Always false: there is one pass."""

    def resolve(self, x: Any) -> Any:
        """A value as it will stand in the configuration."""

    def register_post_processor(self, post_processor: IPostProcessor) -> None: ...


class IPostProcessor(Protocol):
    def post_process(self, input: Any, context: IResolveContext, /) -> Any: ...


@runtime_checkable
class IResolvable(Protocol):
    """A reference, or anything else that can give its value at synthesis."""

    def resolve(self, context: IResolveContext, /) -> Any: ...


class IStringProducer(Protocol):
    def produce(self, context: IResolveContext, /) -> str | None: ...


class INumberProducer(Protocol):
    def produce(self, context: IResolveContext, /) -> float | None: ...


class IListProducer(Protocol):
    def produce(self, context: IResolveContext, /) -> list[str] | None: ...


class IAnyProducer(Protocol):
    def produce(self, context: IResolveContext, /) -> Any: ...
