"""Ask a lazy value for its content, at synthesis."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from terraloom.expr import data
from terraloom.expr.nodes import OMITTED, Data, Deferred, Produced
from terraloom.expr.protocols import IPostProcessor


class Context:
    """The `IResolveContext` that producers get. `render` writes a value for the place being filled."""

    preparing = False

    def __init__(self, scope: object, render: Callable[[Data], Any], produced: Produced) -> None:
        self._scope = scope
        self._render = render
        self._produced = produced
        self._processors: list[IPostProcessor] = []
        self._questions = 0

    def content_of(self, node: Deferred) -> Data:
        """What the node's producer gives, after its post-processors."""
        content = node.produce(self)
        for processor in self._processors:
            content = data.produced(processor.post_process(self.resolve(content), self))
        return content

    def once(self, producer: object, run: Callable[[], object]) -> Data:
        """A producer's value. It runs once in a synthesis, unless it asks about where it is used."""
        if id(producer) in self._produced:
            return self._produced[id(producer)][1]
        asked, content = self._questions, data.produced(run())
        if asked == self._questions:
            self._produced[id(producer)] = producer, content
        return content

    @property
    def scope(self) -> Any:
        """The stack that is being written."""
        self._questions += 1
        return self._scope

    def resolve(self, x: Any) -> Any:
        """A value as it will stand in the configuration."""
        self._questions += 1
        rendered = None if x is OMITTED else self._render(data.snapshot(x))
        return None if rendered is OMITTED else data.as_templates(rendered)

    def register_post_processor(self, post_processor: IPostProcessor) -> None:
        """Have the produced value pass through this, once it is resolved."""
        self._questions += 1
        self._processors.append(post_processor)
