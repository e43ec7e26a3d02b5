"""The few things that running a stack needs to know of its configuration, which we wrote ourselves."""

from __future__ import annotations

import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple

from terraloom.errors import ProjectError
from terraloom.project.file_names import ADDED_FILES, CONFIGURATION_FILES, HCL_FILE

_REMOTE = "data.terraform_remote_state."
_HCL_BLOCK = re.compile(
    r'^(terraform|module|variable|import|provider)(?: "([^"]*)")? \{(?:\}|\n(.*?)^\})', re.M | re.S
)


class Variable(NamedTuple):
    sensitive: bool
    ephemeral: bool
    default: object = None


class Configuration(NamedTuple):
    digest: str
    requirements: list[object]  # Whatever `init` acts on: the backend, providers and module sources.
    variables: dict[str, Variable]
    has_imports: bool
    providers_read_stacks: bool = False
    encryption: object = None  # The block, if the configuration is JSON and has one.


def configuration_files(folder: Path) -> list[Path]:
    return [path for name in CONFIGURATION_FILES if (path := folder / name).is_file()]


def added_files(folder: Path) -> list[Path]:
    """What `add_files` put in the folder, with the list of it."""
    if not (listing := folder / ADDED_FILES).exists():
        return []
    return [listing, *(folder / name for name in json.loads(listing.read_bytes()))]


def digest(folder: Path) -> str:
    """Changes with the configuration, and so with its assets, whose paths hold their own hashes."""
    total = hashlib.sha256()
    for path in (*configuration_files(folder), *added_files(folder)):
        total.update(path.read_bytes() if path.is_file() else b"")
    return total.hexdigest()


def read_configuration(folder: Path) -> Configuration:
    found = Configuration(digest(folder), [], {}, False)
    if not (files := configuration_files(folder)):
        raise ProjectError("the stack has no configuration.", "Run `terraloom synth`.", where=str(folder))
    for path in files:
        try:
            read = _read_hcl if path.name == HCL_FILE else _read_json
            found = read(path.read_text(encoding="utf-8"), found)
        except (ValueError, AttributeError, RecursionError) as error:
            raise ProjectError(
                f"the file is damaged: {error}.", "Run `terraloom synth`.", where=str(path)
            ) from None
    return found


def _read_json(text: str, into: Configuration) -> Configuration:
    document = json.loads(text)
    modules = document.get("module", {}).items()
    into.requirements.append(document.get("terraform"))
    into.requirements.extend([name, call.get("source"), call.get("version")] for name, call in modules)
    for name, body in document.get("variable", {}).items():
        into.variables[name] = Variable(
            bool(body.get("sensitive")), bool(body.get("ephemeral")), body.get("default")
        )
    encryption = document.get("terraform", {}).get("encryption")
    return into._replace(
        has_imports=into.has_imports or "import" in document,
        providers_read_stacks=into.providers_read_stacks or _REMOTE in json.dumps(document.get("provider")),
        encryption=encryption,
    )


def _read_hcl(text: str, into: Configuration) -> Configuration:
    for kind, name, body in _HCL_BLOCK.findall(text):
        arguments = dict(re.findall(r"^  (\w+) += (.*)", body, re.M))
        if kind == "terraform":
            into.requirements.append(body)
        elif kind == "module":
            into.requirements.append([name, arguments.get("source"), arguments.get("version")])
        elif kind == "variable":
            flags = (arguments.get(flag) == "true" for flag in ("sensitive", "ephemeral"))
            into.variables[name] = Variable(next(flags), next(flags), arguments.get("default", "").strip('"'))
        elif kind == "import":
            into = into._replace(has_imports=True)
        elif _REMOTE in body:
            into = into._replace(providers_read_stacks=True)
    return into
