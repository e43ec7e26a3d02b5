"""Modules that borrow their types from another provider's.

Five in six of google-beta's resources have exactly google's fields. Without a stub of their own for each, the
wheel is a fifth smaller.
"""

from __future__ import annotations

from terraloom.codegen.stubs import class_names
from terraloom.schema import Element, ProviderSchema, package_name


class Twins:
    """The elements of a provider whose bindings are generated beside those being written."""

    def __init__(self, original: ProviderSchema) -> None:
        self._package = package_name(original.name)
        self._elements = {(element.kind, element.type): element for element in original.elements}

    def borrowed_types(self, element: Element) -> str:
        """Source that names the twin's classes as this element's; empty if it has no twin."""
        twin = self._elements.get((element.kind, element.type))
        if twin is None or _structure(twin) != _structure(element):
            return ""
        pairs = zip(class_names(element), class_names(twin), strict=True)
        lines = [f"{ours} = _twin.{theirs}\n" for ours, theirs in pairs if not ours.startswith("_")]
        return "".join([f"from ..{self._package} import {twin.module} as _twin\n\n", *lines])


def _structure(element: Element) -> object:
    return [shape.fields for shape in element.shapes], list(element.aliases.values())
