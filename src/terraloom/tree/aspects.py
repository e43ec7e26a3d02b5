"""Visitors that run over the tree before it is written, and the notes that they leave on it."""

from __future__ import annotations

from enum import Enum
from itertools import chain
from typing import TYPE_CHECKING

from terraloom.errors import ConstructError, LimitError
from terraloom.tree.construct import Construct, Node

if TYPE_CHECKING:
    from terraloom.tree.protocols import IAspect

# How far aspects may go in adding to what aspects have added.
MOST_ROUNDS, MOST_ADDED = 100, 100_000


class Aspects:
    """The aspects of one scope. They visit it and everything below it, after those that it inherits."""

    def __init__(self, scope: Construct) -> None:
        self._node = scope.node

    @staticmethod
    def of(scope: Construct) -> Aspects:
        """The aspects of this construct."""
        return Aspects(scope)

    @property
    def all(self) -> list[IAspect]:
        """Those that were added here, and not to a scope above."""
        return self._node.extras.aspects[:]

    def add(self, aspect: IAspect) -> None:
        """Have `aspect.visit(construct)` called at synthesis.

        Raises `ConstructError` if it has no `visit`.
        """
        if isinstance(aspect, type) or not hasattr(aspect, "visit"):
            raise ConstructError("an aspect is an object with a visit(node) method.").here(self._node.path)
        self._node.extras.aspects.append(aspect)
        self._node.tree.has_aspects = True


def run_aspects(top: Construct) -> None:
    """Let every aspect that applies visit `top` and all below it once, also what aspects add meanwhile."""
    if not top.node.tree.has_aspects:
        return
    visited: dict[Node, list[IAspect]] = {}
    most = MOST_ADDED + 10 * len(top.node.find_all())
    rounds = 0
    while last := _visit_the_rest(top, visited, most):
        if (rounds := rounds + 1) > MOST_ROUNDS or len(visited) > most:
            raise LimitError(
                "aspects keep adding constructs for the constructs that they have added, such as this one.",
                "An aspect visits those too. Have it pass over its own, by their class or their id.",
            ).at(last.site, last.path[:200])


def _visit_the_rest(top: Construct, visited: dict[Node, list[IAspect]], most: int) -> Node | None:
    """One walk of the tree. Returns the last node that an aspect had yet to visit."""
    last = None
    pending = [(top.node, [aspect for scope in top.node.scopes[:-1] for aspect in Aspects(scope).all])]
    while pending and len(visited) <= most:
        node, aspects = pending.pop()
        done, own = visited.get(node, ()), node.extras.aspects if node.has_extras else ()
        # The node's own list is walked as it grows: an aspect may add one here.
        for aspect in chain(aspects, own) if len(done) < len(aspects) + len(own) else ():
            if not any(aspect is each for each in done):
                aspect.visit(node.host)
                last = node
        visited[node] = aspects = [*aspects, *own] if own else aspects
        pending.extend([(child.node, aspects) for child in reversed(node.children)])
    return last


class AnnotationMetadataEntryType(Enum):
    """The level of an annotation."""

    INFO = "@cdktf/info"
    WARN = "@cdktf/warn"
    ERROR = "@cdktf/error"


class Annotations:
    """Messages that the command line shows after synthesis. An error stops it."""

    def __init__(self, scope: Construct) -> None:
        self._node = scope.node

    @staticmethod
    def of(scope: Construct) -> Annotations:
        """The annotations of this construct."""
        return Annotations(scope)

    def add_info(self, message: str) -> None:
        """Show a message after synthesis."""
        self._node.add_metadata(AnnotationMetadataEntryType.INFO.value, message)

    def add_warning(self, message: str) -> None:
        """Show a warning after synthesis."""
        self._node.add_metadata(AnnotationMetadataEntryType.WARN.value, message)

    def add_error(self, message: str) -> None:
        """Stop synthesis with this message."""
        self._node.add_metadata(AnnotationMetadataEntryType.ERROR.value, message)
