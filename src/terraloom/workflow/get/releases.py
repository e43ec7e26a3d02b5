"""Which release of a provider a project is on. Bindings pin theirs, so they must agree with the locks."""

from __future__ import annotations

import re
from pathlib import Path

from terraloom.codegen import Origin
from terraloom.engine import LOCKS_FOLDER
from terraloom.engine.lockfiles import WORKING_LOCK, lock_entries, locked_version, read_lock
from terraloom.project import Settings
from terraloom.workflow.get.schemas import exact_version


def locked_release(source: str, settings: Settings) -> str | None:
    """The highest in the project's committed locks, or else in those that CDKTF left in its output."""
    root = Path(settings.root)
    committed = list(root.glob(f"{LOCKS_FOLDER}/*/*.lock.hcl"))
    versions = (
        locked_version(entry)
        for lock in committed or (root / settings.output).glob(f"stacks/*/{WORKING_LOCK}")
        for address, entry in lock_entries(read_lock(lock)).items()
        if source in (address, address.partition("/")[2])
    )
    return max(filter(None, versions), key=lambda each: [*map(int, re.findall(r"\d+", each))], default=None)


def newly_locked(locked: str | None, earlier: Origin) -> bool:
    """Whether someone has moved the lock away from the bindings, rather than the bindings from the lock."""
    return locked not in (None, earlier.get("version"), earlier.get("locked"))


def holding_constraint(constraint: str | None, locked: str | None, earlier: Origin) -> str | None:
    """A constraint that keeps a provider where it is, if anything says where that is."""
    version = locked if newly_locked(locked, earlier) else earlier.get("version")
    if not version or exact_version(constraint):
        return None
    known_to_fit = not constraint or (earlier.get("constraint"), earlier.get("version")) == (
        constraint,
        version,
    )
    return version if known_to_fit else f"{constraint}, {version}"
