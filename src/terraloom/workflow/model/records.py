"""What is remembered of each stack, outside the output folder.

`terraloom-locks/<stack>/stack.json` is meant to be committed, and holds nothing secret. `.terraloom/` is this
machine's own: it holds whole backend settings and the configuration that was last deployed.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

from terraloom._support.aside import remove_tree, write_file
from terraloom.engine.lockfiles import RECORD_FILE
from terraloom.errors import ProjectError
from terraloom.plans.protection import protected_now
from terraloom.project.file_names import LOCKS_FOLDER, METADATA_FILE, PRIVATE_FOLDER
from terraloom.project.manifest import BackendEntry, StackMetadata, read_stack_metadata
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import added_files, configuration_files
from terraloom.workflow.model.deployments import Deployment, Deployments
from terraloom.workflow.model.files import clone_file, clone_tree
from terraloom.workflow.model.kept_modules import keep_modules, restore_modules
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.model.state_files import StateFiles

FORMAT = 1
_ASSETS = "assets"


class SharedRecord(TypedDict, total=False):
    engine: str  # Not until one has run.
    backend: BackendEntry  # Only the settings that say where the state is.
    since: list[BackendEntry]  # Later backends that only synthesis has seen, but CI may have deployed to.
    protected: dict[str, str]  # Construct paths, by address.


class PrivateRecord(TypedDict, total=False):
    backend: BackendEntry
    location: BackendEntry
    backend_options: list[str]  # What `-backend-config` was given in `exec STACK -- init`.
    resolved: dict[str, BackendEntry]  # The real backend, under a digest of what it was worked out from.
    workspace: str  # The selected one, which the engine keeps only in the output folder.
    dependencies: list[str]
    root: str  # Where the project was when its configuration was kept.


def private_folder(root: Path) -> Path:
    folder = root / PRIVATE_FOLDER
    if not (folder / ".gitignore").exists():
        folder.mkdir(mode=0o700, exist_ok=True)
        write_file(folder / ".gitignore", "*\n")
    return folder


def recorded_stacks(root: Path) -> set[str]:
    files = (
        *root.glob(f"{LOCKS_FOLDER}/*/{RECORD_FILE}"),
        *root.glob(f"{PRIVATE_FOLDER}/stacks/*/{RECORD_FILE}"),
    )
    return {file.parent.name for file in files}


class Records:
    def __init__(self, root: Path, stack: Stack) -> None:
        self._root, self._stack = root, stack
        self.shared_file = root / LOCKS_FOLDER / stack.name / RECORD_FILE
        self._private_file = root / PRIVATE_FOLDER / "stacks" / stack.name / RECORD_FILE
        self._deployed = self._private_file.with_name("deployed")
        self.shared: SharedRecord = _read(self.shared_file, "backend")
        private = _read(self._private_file)
        listed = private.pop("deployments", {})
        self.private: PrivateRecord = private
        self.deployments = Deployments(self.shared_file.parent, self._private_file.parent)
        if listed:
            self._upgrade(listed)

    def _upgrade(self, listed: dict[str, Any]) -> None:
        """Earlier releases kept the deployments in the private record, all for its one backend."""
        backend, files = self.private["backend"], StateFiles(self._root, self._stack.folder)
        for workspace, fields in listed.items():
            if backend["type"] == "local":
                local = backends.with_credentials(self.private["location"], self._root)
                backend = backends.location(
                    files.in_workspace(local, workspace), self._root, self._stack.folder
                )
            # Where a template put the state was not recorded.
            if "${" not in json.dumps(backends.public(backend)):
                name = workspace if backends.has_workspaces(backend) else "default"
                self.deployments.record(Deployment(name, backend, **fields), backend)
        _write(self._private_file, self.private, private=True)

    def note_synthesis(self) -> None:
        """Put the stack's backend and protection on record. An earlier backend stays there too."""
        place = backends.location(self._stack.metadata["backend"], self._root, self._stack.folder)
        since = self.shared.get("since", [])
        if "backend" not in self.shared:
            self.update_shared({"backend": place})
        elif place not in (backends.public(self.shared["backend"]), *since):
            self.update_shared({"since": [*since, place]})
        self.note_protection(self._stack.metadata)

    @property
    def protected(self) -> dict[str, str]:
        return self.shared.get("protected", {})

    def note_protection(self, metadata: StackMetadata) -> None:
        """Take in what the program now protects, or has let go of."""
        protected = protected_now(self.protected, metadata["notes"], metadata["constructs"])
        self.update_shared({"protected": protected})

    def protect(self, more: dict[str, str]) -> None:
        self.update_shared({"protected": self.protected | more})

    def update_shared(self, changes: SharedRecord) -> None:
        """An empty value removes its key."""
        record: Any = {key: value for key, value in (self.shared | changes).items() if value}
        if record != self.shared:
            self.shared = record
            _write(self.shared_file, record)

    def update_private(self, changes: PrivateRecord) -> None:
        if (record := self.private | changes) != self.private:
            self.private = record
            _write(self._private_file, record, private=True)

    def keep_configuration(self, folder: Path) -> None:
        """Keep what is about to be deployed, so that it can be destroyed after its code is gone."""
        _copy_configuration(folder, self._deployed)
        keep_modules(folder, self._deployed)
        self.update_private({"root": str(self._root)})

    def deployed_constructs(self) -> Mapping[str, Sequence[str]]:
        """Each address's construct path and line, as of the last deploy from this machine."""
        has_copy = (self._deployed / METADATA_FILE).exists()
        return read_stack_metadata(self._deployed)["constructs"] if has_copy else {}

    def restore_configuration(self, folder: Path) -> None:
        if not configuration_files(self._deployed):
            return
        _copy_configuration(self._deployed, folder)
        restore_modules(self._deployed, folder)
        # Paths of local state are absolute, and the project may have moved since.
        roots = (self.private.get("root", self._root), self._root)
        for file in (
            (*configuration_files(folder), folder / METADATA_FILE) if str(roots[0]) != str(roots[1]) else ()
        ):
            content = file.read_bytes()
            for as_ascii in (True, False):
                old, new = (
                    json.dumps(f"{root}{os.sep}", ensure_ascii=as_ascii)[:-1].encode() for root in roots
                )
                content = content.replace(old, new)
            write_file(file, content)

    def forget(self) -> None:
        remove_tree(self._private_file.parent)
        for file in (self.shared_file, *self.shared_file.parent.glob("*.jsonl")):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            self.shared_file.parent.rmdir()


def _copy_configuration(source: Path, target: Path) -> None:
    for file in (*configuration_files(target), *added_files(target)):
        file.unlink(missing_ok=True)
    for file in (*configuration_files(source), source / METADATA_FILE):
        write_file(target / file.name, file.read_bytes())
    for file in added_files(source):
        clone_file(file, target / file.relative_to(source))
    if (source / _ASSETS).is_dir():
        clone_tree(source / _ASSETS, target / _ASSETS)


def _read(path: Path, *required: str) -> Any:
    hint = "Restore it from version control, or delete it to accept the stack's present backend."
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError) as error:
        raise ProjectError(f"not valid JSON: {error}.", hint, where=str(path)) from None
    match record:
        case {"format": int(number)} if number > FORMAT:
            raise ProjectError("a newer terraloom wrote this file.", "Upgrade terraloom.", where=str(path))
        case {"format": int()} if record.keys() >= {*required}:
            places = [record[key] for key in ("backend", "location") if key in record]
            match record.get("since", []), record.get("protected", {}):
                case list(since), dict(protected) if all(map(backends.is_backend, [*places, *since])):
                    if all(isinstance(path, str) for path in protected.values()):
                        return record
    raise ProjectError("this is not the record of a stack.", hint, where=str(path))


def _write(path: Path, record: SharedRecord | PrivateRecord, *, private: bool = False) -> None:
    write_file(
        path, json.dumps({**record, "format": FORMAT}, indent=2, sort_keys=True) + "\n", private=private
    )
