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
from terraloom.schema.module_files import read_declarations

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


def read_module(files: list[Path], name: str, source: str, version: str | None = None) -> ModuleSchema:
    """The interface that a module's files declare. `name` is that of its class."""
    declarations = read_declarations(files)
    table = ShapeTable(exact_objects=True)
    variables = {key: _attribute(settings) for key, settings in declarations["variable"].items()}
    try:
        table.read_root({"attributes": variables}, naming.MODULE_MEMBERS)
    except SchemaError as error:
        error.where = str(files[0].parent)
        raise
    taken = {*naming.MODULE_MEMBERS, *(field.python for field in table.shapes[0])}
    outputs = []
    for key, settings in sorted(declarations["output"].items()):
        python = naming.unused(naming.identifier(naming.snake_case(f"{key}_output"), "field_"), taken, "_")
        taken.add(python)
        flags = "c" + "s" * settings.get("sensitive", False) + "d" * settings.get("deprecated", False)
        type_ = ShapeTable.plain_type(settings.get("type", "dynamic"))
        outputs.append(Field(key, python, type_, flags, description=settings.get("description", "")))
    shapes, aliases = ModuleNames(name, table.shapes, set()).shapes_and_aliases()
    return ModuleSchema(name, source, version, shapes, aliases, tuple(outputs))


def _attribute(settings: dict[str, Any]) -> dict[str, Any]:
    return {"type": "dynamic", "optional" if "default" in settings else "required": True, **settings}
