"""Which release of a provider a project is on. Bindings pin theirs, so they must agree with the locks."""

from __future__ import annotations

import re
from pathlib import Path

from terraloom.codegen import Origin
from terraloom.engine.lockfiles import WORKING_LOCK, lock_entries, locked_version, read_lock
from terraloom.project import Dependency, Settings
from terraloom.project.file_names import LOCKS_FOLDER
from terraloom.schema import provider_source
from terraloom.workflow.get.schemas import exact_version


def locked_release(entry: Dependency, settings: Settings) -> str | None:
    """The newest version in the project's committed locks, or else in those that CDKTF left in its output.

    A second set of a provider's bindings has an exact version, and the stacks that use it do not count.
    """
    if entry.package:
        return None
    root, source = Path(settings.root), provider_source(entry.source)
    committed = list(root.glob(f"{LOCKS_FOLDER}/*/*.lock.hcl"))
    versions = {
        locked_version(text)
        for lock in committed or (root / settings.output).glob(f"stacks/*/{WORKING_LOCK}")
        for address, text in lock_entries(read_lock(lock)).items()
        if source in (address, address.partition("/")[2])
    }
    others = [each for each in settings.providers if each.package and provider_source(each.source) == source]
    versions -= {exact_version(each.version) for each in others}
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
