"""The few things that running a stack needs to know of its configuration, which we wrote ourselves."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from terraloom.errors import ProjectError
from terraloom.project.file_names import ADDED_FILES, CONFIGURATION_FILES, JSON_FILE
from terraloom.project.manifest import read_stack_metadata

_REMOTE = "data.terraform_remote_state."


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
    encryption: object = None  # The block, if there is one.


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
    if not (files := configuration_files(folder)):
        raise ProjectError("the stack has no configuration.", "Run `terraloom synth`.", where=str(folder))
    try:
        is_json = files[0].name == JSON_FILE
        document = json.loads(files[0].read_bytes()) if is_json else read_stack_metadata(folder)["outline"]
        return _summary(document, digest(folder))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ProjectError(
            f"the output is damaged: {error}.", "Run `terraloom synth`.", where=str(files[0])
        ) from None


def _summary(document: dict[str, Any], digest: str) -> Configuration:
    calls = document.get("module", {}).items()
    return Configuration(
        digest,
        [
            document.get("terraform"),
            *([name, call.get("source"), call.get("version")] for name, call in calls),
        ],
        {
            name: Variable(bool(body.get("sensitive")), bool(body.get("ephemeral")), body.get("default"))
            for name, body in document.get("variable", {}).items()
        },
        has_imports="import" in document,
        providers_read_stacks=_REMOTE in json.dumps(document.get("provider")),
        encryption=document.get("terraform", {}).get("encryption"),
    )
