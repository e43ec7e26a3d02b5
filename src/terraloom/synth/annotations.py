"""The infos, warnings and errors that a program has added to its constructs, as the manifest lists them."""

from typing import NamedTuple

from terraloom.errors import SynthesisError, describe_site
from terraloom.expr import markers
from terraloom.tree.aspects import AnnotationMetadataEntryType
from terraloom.tree.construct import Node

_LEVELS = {level.value: level for level in AnnotationMetadataEntryType}


class StackAnnotation(NamedTuple):
    """An info, a warning or an error that was added to a construct."""

    construct_path: str
    level: AnnotationMetadataEntryType
    message: str
    stacktrace: list[str] | None = None


def annotations_of(nodes: list[Node]) -> list[StackAnnotation]:
    """The infos, warnings and errors that were added to these constructs."""
    return [
        StackAnnotation(
            node.path, _LEVELS[entry.type], markers.readable(str(entry.data)), [describe_site(node.site)]
        )
        for node in nodes
        for entry in node.metadata
        if entry.type in _LEVELS
    ]


def refuse_errors(annotations: list[StackAnnotation]) -> None:
    """Raise one `SynthesisError` with those of the annotations that are errors."""
    errors = [each for each in annotations if each.level is AnnotationMetadataEntryType.ERROR]
    if errors:
        lines = [": ".join([*(each.stacktrace or []), each.construct_path, each.message]) for each in errors]
        raise SynthesisError("\n".join(lines))
