"""Visitors that run over the tree before it is written, and the notes that they leave on it."""

from __future__ import annotations

from enum import Enum

from terraloom.errors import ConstructError
from terraloom.tree.construct import Construct
from terraloom.tree.protocols import IAspect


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
    """Let every aspect that applies visit `top` and all below it."""
    if not top.node.tree.has_aspects:
        return
    pending = [(top, [aspect for scope in top.node.scopes[:-1] for aspect in Aspects(scope).all])]
    while pending:
        construct, inherited = pending.pop()
        node = construct.node
        aspects = inherited + node.extras.aspects if node.has_extras else inherited
        for aspect in aspects:
            aspect.visit(construct)
        if node.has_extras:
            # An aspect may itself add one here, which must not be lost.
            late = (inherited + node.extras.aspects)[len(aspects) :]
            for aspect in late:
                aspect.visit(construct)
            aspects = aspects + late
        pending.extend([(child, aspects) for child in reversed(node.children)])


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
