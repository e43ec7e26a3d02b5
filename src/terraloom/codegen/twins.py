"""Modules that borrow their record and their types from another provider's.

Five in six of google-beta's resources have exactly google's fields. Sharing cuts the wheel by a quarter.
"""

from __future__ import annotations

from textwrap import indent

from terraloom.codegen.records import call
from terraloom.codegen.stubs import class_names
from terraloom.schema import Element, ProviderSchema, Shape, package_name


class Twins:
    """The elements of a provider whose bindings are generated beside those being written."""

    def __init__(self, original: ProviderSchema) -> None:
        self._package = package_name(original.name)
        self._elements = {(element.kind, element.type): element for element in original.elements}

    def source(self, element: Element) -> str | None:
        """A module that needs no stub, if the element has a twin."""
        twin = self._elements.get((element.kind, element.type))
        if twin is None:
            return None
        prefix = element.name.removesuffix(twin.name)
        if with_prefix(twin, prefix)._replace(module=element.module) != element:
            return None
        types = [f"from ..{self._package}.{twin.module} import *\n"]
        if prefix:
            types = [f"from ..{self._package} import {twin.module} as _twin\n"]
            types += [f"{prefix}{name} = _twin.{name}\n" for name in class_names(twin) if name[0] != "_"]
        arguments = [f"of='..{self._package}.{twin.module}'", f"prefix={prefix!r}"]
        runtime = call("terraloom.bindings.twins", "define_twin", arguments)
        return (
            "TYPE_CHECKING = False\n"
            f"if TYPE_CHECKING:\n{indent(''.join(types), '    ')}else:\n{indent(runtime, '    ')}"
        )


def with_prefix(element: Element, prefix: str) -> Element:
    return element._replace(
        name=prefix + element.name,
        shapes=tuple(Shape(prefix + name, fields) for name, fields in element.shapes),
        aliases={prefix + name: index for name, index in element.aliases.items()},
    )
