"""Generated records, read back without running them."""

from __future__ import annotations

import ast
from pathlib import Path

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
        last = ast.parse(path.read_bytes()).body[-1]
        calls = (node for node in ast.walk(last) if isinstance(node, ast.Call))
        record = {str(k.arg): ast.literal_eval(k.value) for call in calls for k in call.keywords}
        if record.get("kind") == kind and (kind == "provider" or record["type"] == type_):
            shapes = tuple(
                Shape(name, tuple(Field(field[0], field[1] or field[0], *field[2:]) for field in fields))
                for name, fields in record["shapes"]
            )
            aliases = dict(alias.split(":") for alias in record["aliases"].split())
            indexes = {name: int(index) for name, index in aliases.items()}
            return Element(kind, record["type"], module, record["name"], shapes, indexes)
        module += "_"
    return None
