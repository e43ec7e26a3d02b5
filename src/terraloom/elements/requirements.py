"""The provider versions that construct libraries need."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from terraloom.elements.provider import REQUIREMENTS, TerraformProvider
from terraloom.errors import ProjectError, SynthesisError, TerraloomError
from terraloom.tree.construct import Node


def require_provider(source: str, constraint: str = "") -> None:
    """State, in a library's `__init__.py` and before it imports bindings, which provider it needs.

    `source` is such as "hashicorp/aws", and `constraint` is Terraform's, such as ">= 6.0, < 7". Raises
    `ProjectError`, with the command that helps, if the project has no such bindings in `imports` or they are
    of another version. Synthesis then holds each stack that uses the library to the constraint too.
    """
    from importlib import import_module

    from terraloom.project.versions import meets_constraint

    caller, source = sys._getframe(1).f_globals, _short(source)
    library, name = caller["__name__"], source.rpartition("/")[2]
    try:
        meets_constraint("0.0.0", constraint)
    except TerraloomError as error:
        raise error.here() from None
    wanted, package = f"{source} {constraint}".strip(), f"imports.{name.replace('-', '_')}"
    entry = f"'{source}@{constraint}'" if constraint else f"{source} --force-local"
    try:
        members = vars(import_module(f"{package}.provider")).values()
    except ModuleNotFoundError as error:
        if error.name not in ("imports", package):
            raise
        raise ProjectError(
            f"{library} needs the provider {wanted}, and {package} cannot be imported.",
            f"Run `terraloom provider add {entry}`, or `terraloom get` if the project lists it already.",
        ) from None
    provider = next(
        each for each in members if isinstance(each, type) and issubclass(each, TerraformProvider)
    )
    found, metadata = _short(provider.terraform_provider_source or ""), provider.terraform_generator_metadata
    version = metadata.provider_version if metadata else None
    if found != source or (version and not meets_constraint(version, constraint)):
        raise ProjectError(
            f"{library} needs the provider {wanted}, and {package} is {found} {version or ''}".strip() + ".",
            f"Run `terraloom provider add {entry}`, or install another release of {library}.",
        )
    home = os.path.join(caller["__path__"][0], "") if "__path__" in caller else caller.get("__file__", "\0")
    if constraint:
        REQUIREMENTS.append((library, home, source, constraint))


def hold_to_requirements(nodes: list[Node], required_providers: dict[str, Any]) -> None:
    """Check the versions that a stack pins against the libraries that it uses, or have the engine do so."""
    from terraloom.project.versions import meets_constraint

    for library, home, source, constraint in REQUIREMENTS:
        users = (
            node
            for node in nodes
            if node.site[0].co_filename.startswith(home)
            or f"{type(node.host).__module__}.".startswith(f"{library}.")
        )
        for name, entry in required_providers.items() if (user := next(users, None)) else ():
            if type(entry) is not dict or _short(entry.get("source", name)) != source:
                continue
            if not (pin := re.fullmatch(r"=?\s*(\d+\.\d+\.\d+\S*)", entry.get("version", ""))):
                entry["version"] = ", ".join(filter(None, [entry.get("version"), constraint]))
            elif user and not meets_constraint(pin[1], constraint):
                raise SynthesisError(
                    f"{library} needs the provider {source} {constraint}, and this stack runs {pin[1]}.",
                    f"Give the stack a provider of another version, or install another release of {library}.",
                ).at(user.users_site, user.path)


def _short(source: str) -> str:
    """`namespace/name`, whichever registry has it."""
    return "/".join(["hashicorp", *source.lower().split("/")][-2:])
