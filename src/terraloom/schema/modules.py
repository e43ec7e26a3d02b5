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
# A getter, a scheme, a user and a host: `git::ssh://git@example.com:22/`, `git@github.com:`.
_SERVER = re.compile(r"(?:\w+::)?(?:\w+://)?(?:[^/@]*@)?(?:[^/:]*(?::\d+/|:)|[^/]*\.[^/]*/)?")


def is_local(source: str) -> bool:
    return source.startswith(("./", "../", ".\\", "..\\"))


def is_registry(source: str) -> bool:
    return bool(_REGISTRY.fullmatch(source.partition("//")[0]))


def module_location(source: str, name: str | None = None) -> tuple[list[str], str]:
    """The parts of a module's Python package, and its class.

    `terraform-aws-modules/vpc/aws` is `terraform_aws_modules.vpc.aws.Vpc`, and `./modules/badge` is
    `modules.badge.Badge`. With a name, both are made from that.
    """
    if name or is_local(source):
        path = name or source
    elif is_registry(source):
        path = source
        name = found[1] if (found := _REGISTRY.fullmatch(source)) else None
    else:
        path = re.sub(r"\.(git|hg|zip)\b", "", _SERVER.sub("", source.partition("?")[0], count=1), count=1)
    parts = [part for part in re.split(r"[/\\]", path) if part.strip(".")]
    if not parts:
        raise SchemaError(f"cannot make a package name from {shown(source)}.", "Give the module a name.")
    return [naming.package_name(part) for part in parts], naming.class_name(name or parts[-1])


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
