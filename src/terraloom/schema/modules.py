"""A Terraform module's interface, and where CDKTF puts its bindings."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from terraloom.errors import SchemaError
from terraloom.schema import naming
from terraloom.schema.blocks import ShapeTable
from terraloom.schema.checks import shown
from terraloom.schema.classes import ModuleNames
from terraloom.schema.model import Field, ModuleSchema

_REGISTRY = re.compile(
    r"(?:(?!github\.com/|bitbucket\.org/)[\w-]+(?:\.[\w-]+)+(?::\d+)?/)?[\w-]+/([\w-]+)/\w+"
)


def is_local(source: str) -> bool:
    """Whether a module's source is a folder beside its caller."""
    return source.startswith(("./", "../", ".\\", "..\\"))


def is_registry(source: str) -> bool:
    """Whether a module's source is a registry's address, the one kind that takes a version."""
    return bool(_REGISTRY.fullmatch(source.partition("//")[0]))


def module_names(source: str, name: str | None = None) -> tuple[str, str]:
    """A module's Python package and class: `terraform-aws-modules/vpc/aws` gives `vpc` and `Vpc`."""
    if name is None and (registered := _REGISTRY.fullmatch(source)):
        name = registered[1]
    elif name is None:
        last = re.split(r"[/\\:]", source.partition("?")[0].rstrip("/\\"))[-1]
        name = last if is_local(source) else re.sub(r"\.(git|hg|zip)$", "", last)
    if not naming.pascal_case(name):
        raise SchemaError(f"cannot name a package after {shown(source)}.", "Give the module a name.")
    return naming.package_name(name), naming.class_name(name)


def configuration_files(folder: Path, *, opentofu: bool = True) -> list[Path]:
    """The files that the engine reads in a folder, override files last."""
    if not folder.is_dir():
        raise SchemaError("there is no such folder, so it cannot be a module.", where=str(folder))
    files: dict[tuple[bool, str, str], Path] = {}
    for path in sorted(folder.iterdir()):
        found = re.fullmatch(r"([^.].*)\.(tf|tofu)(\.json|)", path.name)
        if found and path.is_file() and (opentofu or found[2] == "tf"):
            is_override = found[1] == "override" or found[1].endswith("_override")
            files[is_override, found[1], found[3]] = path  # x.tofu sorts after x.tf, and hides it.
    if not files:
        raise SchemaError("the folder holds no .tf files, so it is not a module.", where=str(folder))
    return [files[key] for key in sorted(files)]


def module_schema(
    name: str, source: str, version: str | None, variables: dict[str, Any], outputs: dict[str, Any]
) -> ModuleSchema:
    """`variables` and `outputs` have the form that provider schemas give attributes."""
    table = ShapeTable(exact_objects=True)
    table.read_root({"attributes": variables}, naming.MODULE_MEMBERS)
    taken = {*naming.MODULE_MEMBERS, *(field.python for field in table.shapes[0])}
    results = []
    for key, settings in sorted(outputs.items()):
        python = naming.unused(naming.identifier(naming.snake_case(f"{key}_output"), "field_"), taken, "_")
        taken.add(python)
        flags = "c" + "s" * settings["sensitive"] + "d" * settings["deprecated"]
        type_ = ShapeTable.plain_type(settings["type"])
        results.append(Field(key, python, type_, flags, description=settings["description"]))
    shapes, aliases = ModuleNames(name, table.shapes, set()).shapes_and_aliases()
    return ModuleSchema(name, source, version, shapes, aliases, tuple(results))
