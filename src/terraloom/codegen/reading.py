"""Generated records, read back without running them."""

from __future__ import annotations

import ast
from pathlib import Path

from terraloom.codegen.twins import with_prefix
from terraloom.schema import Element, Field, Kind, Shape
from terraloom.schema.naming import element_stem, module_name


def read_element(package: Path, source: str, kind: Kind, type_: str) -> Element | None:
    """One element of the bindings of the provider at `source`, without descriptions. None if it has none."""
    module = (
        "provider"
        if kind == "provider"
        else module_name(element_stem(kind, type_, source.rpartition("/")[2]))
    )
    # Types that would share a module's name are told apart by underscores.
    while (path := package / f"{module}.py").is_file():
        element = _read(path)
        if element and element.kind == kind and (kind == "provider" or element.type == type_):
            return element
        module += "_"
    return None


def _read(path: Path) -> Element | None:
    last = ast.parse(path.read_bytes()).body[-1]
    calls = (node for node in ast.walk(last) if isinstance(node, ast.Call))
    record = {
        str(keyword.arg): ast.literal_eval(keyword.value) for call in calls for keyword in call.keywords
    }
    if "of" in record:
        package, module = record["of"].strip(".").split(".")
        twin = _read(path.parent.with_name(package) / f"{module}.py")
        return twin and with_prefix(twin, record["prefix"])._replace(module=path.stem)
    if not record:
        return None
    shapes = tuple(
        Shape(name, tuple(Field(field[0], field[1] or field[0], *field[2:]) for field in fields))
        for name, fields in record["shapes"]
    )
    aliases = {
        name: int(index) for name, index in (alias.split(":") for alias in record.get("aliases", "").split())
    }
    return Element(record["kind"], record["type"], path.stem, record["name"], shapes, aliases)
