"""Provider lock files: where a project keeps them, and their entries."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Literal

from terraloom.project.file_names import LOCKS_FOLDER

Kind = Literal["opentofu", "terraform"]

# In LOCKS_FOLDER there is `<stack>/<engine>.lock.hcl`, because each engine drops the other's entries.
# Beside them: which engine and backend the stack was last initialised with.
RECORD_FILE = "stack.json"
# Where the engine wants it, beside the configuration.
WORKING_LOCK = ".terraform.lock.hcl"

REGISTRIES: dict[Kind, str] = {"opentofu": "registry.opentofu.org", "terraform": "registry.terraform.io"}

_ENTRY = re.compile(r'^[ \t]*provider\s+"([^"]+)"\s*\{[^}]*\}\n?', re.MULTILINE)


def lock_path(root: str | os.PathLike[str], stack: str, kind: Kind) -> Path:
    return Path(root, LOCKS_FOLDER, stack, f"{kind}.lock.hcl")


def read_lock(path: Path) -> str:
    """A lock file's text, with plain line ends; empty if there is none."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return ""


def lock_entries(text: str) -> dict[str, str]:
    """Each provider's block, by its full address."""
    return {found[1]: found[0] for found in _ENTRY.finditer(text)}


def lock_engines(text: str) -> list[Kind]:
    """The engines from whose registries the entries come."""
    hosts = {address.partition("/")[0] for address in lock_entries(text)}
    return [kind for kind, host in REGISTRIES.items() if host in hosts]


def locked_version(entry: str) -> str | None:
    found = re.search(r'^\s*version\s*=\s*"([^"]+)"', entry, re.MULTILINE)
    return found[1] if found else None
