"""The few things that running a stack needs to know of its configuration, which we wrote ourselves."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from terraloom.errors import ProjectError
from terraloom.project.file_names import (
    ADDED_FILES,
    CODE_SUFFIXES,
    CONFIGURATION_FILES,
    JSON_FILE,
    LOCAL_MODULES,
)
from terraloom.project.manifest import read_stack_metadata

_REMOTE = "data.terraform_remote_state."
_VARIABLE_BLOCK = re.compile(r'(?ms)^[ \t]*variable\s+"?([\w-]+)"?\s*\{([^\n]*\}[ \t]*$|.*?^\})')
_ARGUMENT = re.compile(r"(?m)^\s*(type|sensitive|ephemeral|const)\s*=\s*(\w+)")


class Variable(NamedTuple):
    sensitive: bool
    ephemeral: bool
    default: object = None
    const: bool = False
    type: str = ""

    @property
    def is_secret(self) -> bool:
        return self.sensitive or self.ephemeral

    @property
    def takes_text(self) -> bool:
        """Whether `-var` gives it the text as typed. For any other type, the engine reads that as code."""
        return self.type in ("", "string", "number", "bool")


class Configuration(NamedTuple):
    digest: str
    requirements: list[object]  # Whatever `init` acts on: the backend, providers and module sources.
    variables: dict[str, Variable]
    has_imports: bool
    providers_read_stacks: bool = False
    encryption: object = None  # The block, if there is one.
    early_locals: dict[str, object] = {}  # noqa: RUF012 - those that the backend and encryption use.
    added_variables: dict[str, Variable] = {}  # noqa: RUF012 - declared in the user's own `.tf` files.


def configuration_files(folder: Path) -> list[Path]:
    return [path for name in CONFIGURATION_FILES if (path := folder / name).is_file()]


def added_files(folder: Path) -> list[Path]:
    """What `add_files` put in the folder, with the list of it."""
    if not (listing := folder / ADDED_FILES).exists():
        return []
    return [listing, *(folder / name for name in json.loads(listing.read_bytes()))]


def local_modules(folder: Path) -> dict[str, Any]:
    """From a stack's folder: each local module's `code`, and the names for `copies` of what they need."""
    listing = folder / LOCAL_MODULES
    return dict(json.loads(listing.read_bytes())) if listing.exists() else {"code": [], "copies": {}}


def _module_code(folder: Path) -> list[Path]:
    """Not their other files, which a module may write itself."""
    files = (file for module in local_modules(folder)["code"] for file in sorted((folder / module).glob("*")))
    return [file for file in files if file.name.endswith(CODE_SUFFIXES)]


def _digest_of(files: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for path in files:
        total.update(path.read_bytes() if path.is_file() else b"")
    return total.hexdigest()


def digest(folder: Path) -> str:
    """Changes with the configuration and its modules. The paths of assets hold their own hashes."""
    return _digest_of((*configuration_files(folder), *added_files(folder), *_module_code(folder)))


def read_configuration(folder: Path) -> Configuration:
    if not (files := configuration_files(folder)):
        raise ProjectError("the stack has no configuration.", "Run `terraloom synth`.", where=str(folder))
    try:
        is_json = files[0].name == JSON_FILE
        document = json.loads(files[0].read_bytes()) if is_json else read_stack_metadata(folder)["outline"]
        summary = _summary(document, digest(folder))
        if code := _module_code(folder):
            summary.requirements.append(_digest_of(code))  # A module may call others, and need providers.
        return summary._replace(added_variables=_added_variables(folder))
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
        {name: _variable(body) for name, body in document.get("variable", {}).items()},
        has_imports="import" in document,
        providers_read_stacks=_REMOTE in json.dumps(document.get("provider")),
        encryption=document.get("terraform", {}).get("encryption"),
        early_locals=_locals_used(document.get("terraform"), document.get("locals", {})),
    )


def _variable(body: dict[str, Any]) -> Variable:
    sensitive, ephemeral, const = (bool(body.get(key)) for key in ("sensitive", "ephemeral", "const"))
    return Variable(sensitive, ephemeral, body.get("default"), const, str(body.get("type") or "").strip())


def _added_variables(folder: Path) -> dict[str, Variable]:
    files = [
        file for file in added_files(folder) if file.parent == folder and file.suffix in (".tf", ".tofu")
    ]
    text = "\n".join(file.read_text("utf-8-sig", "replace") for file in files if file.is_file())
    return {
        name: _variable({key: value for key, value in _ARGUMENT.findall(body) if value != "false"})
        for name, body in _VARIABLE_BLOCK.findall(text)
    }


def _locals_used(value: object, defined: dict[str, object]) -> dict[str, object]:
    found: dict[str, object] = {}
    waiting = [value]
    while waiting:
        for name in re.findall(r"\blocal\.([\w-]+)", json.dumps(waiting.pop(), ensure_ascii=False)):
            if name in defined and name not in found:
                found[name] = defined[name]
                waiting.append(defined[name])
    return found


def is_declassified(folder: Path, output: str) -> bool:
    """Whether the program says, with `nonsensitive`, that an output may be shown."""
    for file in configuration_files(folder):
        text = file.read_text("utf-8")
        if file.suffix == ".json":
            blocks = [json.dumps(json.loads(text).get("output", {}).get(output))]
        else:
            blocks = re.findall(rf'(?ms)^output "{re.escape(output)}" {{$.*?^}}$', text)
        if any("nonsensitive(" in block for block in blocks):
            return True
    return False
