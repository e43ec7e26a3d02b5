"""One stack's working folder: initialising it when needed, and running the engine in it."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from terraloom.engine.lockfiles import (
    LOCKS_FOLDER,
    REGISTRIES,
    WORKING_LOCK,
    lock_entries,
    lock_path,
    read_lock,
)
from terraloom.engine.runner import Changes, Engine, Event
from terraloom.errors import EngineError, GuardError
from terraloom.plans.state import State, parse_state
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import (
    Configuration,
    configuration_files,
    digest,
    read_configuration,
)
from terraloom.workflow.model.files import sibling_folder, write_file
from terraloom.workflow.model.records import Records
from terraloom.workflow.model.results import Diagnostic, StackFailure
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.stack.arguments import early_variable_flags
from terraloom.workflow.stack.diagnostics import Locator

if TYPE_CHECKING:
    from terraloom.workflow.stack.session import Session

ERRORED_STATE = "errored.tfstate"
_DATA = ".terraform"
_OFFLINE_DATA = ".terraform/offline"
_STAMP = "terraloom-init"
# How the engines say that `init` was skipped wrongly, say because the plugin cache has been emptied.
_NEEDS_INIT = re.compile(
    r"\b(?:terraform|tofu) init\b|Required plugins are not installed|Module not installed"
)
_LOCK_CONFLICT = re.compile(r"locked\s+provider\s+(\S+)\s+\S+\s+does\s+not\s+match")


class Workdir:
    def __init__(self, session: Session, stack: Stack) -> None:
        self.session = session
        self.stack = stack
        self.folder = stack.folder
        self.records = Records(session.root, stack.name)
        # Held while the engine works here, since one stack's guard may look into another's folder.
        self.busy = threading.RLock()
        self.ready = False

    @cached_property
    def configuration(self) -> Configuration:
        return read_configuration(self.folder)

    @property
    def backend(self) -> BackendEntry:
        return self.stack.metadata["backend"]

    @cached_property
    def location(self) -> BackendEntry:
        return self.locate(self.backend)

    def locate(self, backend: BackendEntry) -> BackendEntry:
        return backends.location(backend, self.session.root, self.folder)

    @property
    def workspace(self) -> str:
        chosen = self.folder / ".terraform" / "environment"
        return os.environ.get("TF_WORKSPACE") or (
            chosen.read_text().strip() if chosen.exists() else "default"
        )

    def check_unchanged(self) -> None:
        if digest(self.folder) != self.configuration.digest:
            raise GuardError(
                f'something else rewrote the output of stack "{self.stack.name}" during this run.',
                "Do not run the app by hand meanwhile. Run the command again.",
            )

    def initialise(self, *arguments: str, force: bool = False) -> None:
        """Connect the folder to its backend. The caller has made sure that no state is left behind."""
        self.session.secrets.add(backends.private_settings(self.backend["config"]))
        if self.backend["type"] == "cloud" and not arguments:
            # It refuses -reconfigure, and forgetting the old settings does the same.
            if not self._is_current(_DATA):
                (self.folder / backends.BACKEND_STATE).unlink(missing_ok=True)
            self._init(_DATA, (), force)
        else:
            self._init(_DATA, arguments or ("-reconfigure",), force or bool(arguments))
        self.records.update_private({"backend": self.backend, "location": self.location})
        self.records.update_shared({"engine": self.session.engine.kind, "backend": self.location})

    def initialise_offline(self) -> dict[str, str]:
        """Install providers and modules with no backend, and return the environment that selects them."""
        # Apart from the usual data, whose backend even `init -backend=false` would connect to.
        data = _DATA if self._is_current(_DATA) else _OFFLINE_DATA
        self._init(data, ("-backend=false",), force=False)
        return {"TF_DATA_DIR": data}

    def _is_current(self, data: str) -> bool:
        lock = read_lock(self._kept_lock)
        return read_lock(self.folder / data / _STAMP) == self._stamp(lock) and lock == read_lock(
            self._working_lock
        )

    def _init(self, data: str, arguments: Sequence[str], force: bool) -> None:
        """Run `init`, unless nothing that it acts on has changed since the last time."""
        if not force and self._is_current(data):
            return
        (self.folder / data / _STAMP).unlink(missing_ok=True)
        with self.phase("initialising"):
            self._install(read_lock(self._kept_lock) or self._first_lock(), data, arguments)
        self.keep_lock()
        write_file(self.folder / data / _STAMP, self._stamp(read_lock(self._kept_lock)))

    def _install(self, lock: str, data: str, arguments: Sequence[str]) -> None:
        while True:
            self._working_lock.unlink(missing_ok=True)
            if lock:
                write_file(self._working_lock, lock)
            try:
                self.session.engine.init(
                    self.folder, *arguments, *early_variable_flags(self), env={"TF_DATA_DIR": data}
                )
                return
            except EngineError as error:
                # Only a provider whose constraint has moved is chosen anew; `-upgrade` would move them all.
                entries = lock_entries(lock)
                if not (conflicts := entries.keys() & set(_LOCK_CONFLICT.findall(error.hint))):
                    raise self.failure(error.hint or error.message) from None
                lock = "\n".join(entry for name, entry in entries.items() if name not in conflicts)

    def _first_lock(self) -> str:
        """What CDKTF left here, or else the other stacks' choices, whose packages are in the cache."""
        kind = self.session.engine.kind
        left = {} if self.records.private else lock_entries(read_lock(self._working_lock))
        others = tuple(host for other, host in REGISTRIES.items() if other != kind)
        if left and not any(name.startswith(others) for name in left):
            return "\n".join(left.values())
        entries: dict[str, str] = {}
        for file in sorted(self.session.root.glob(f"{LOCKS_FOLDER}/*/{kind}.lock.hcl")):
            entries |= lock_entries(read_lock(file))
        return "\n".join(entries.values())

    def keep_lock(self) -> None:
        """Copy the lock file out to the project, as the engine has left it."""
        lock = read_lock(self._working_lock)
        if not lock_entries(lock):
            self._working_lock.unlink(missing_ok=True)
            self._kept_lock.unlink(missing_ok=True)
        elif lock != read_lock(self._kept_lock):
            write_file(self._kept_lock, lock)

    @property
    def _kept_lock(self) -> Path:
        return lock_path(self.session.root, self.stack.name, self.session.engine.kind)

    @property
    def _working_lock(self) -> Path:
        return self.folder / WORKING_LOCK

    def _stamp(self, lock: str) -> str:
        extra_flags = os.environ.get("TF_CLI_ARGS_init")  # noqa: SIM112
        facts = [self.session.engine.kind, self.configuration.requirements, lock, extra_flags]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()

    def read(
        self, command: str, *operands: str, folder: Path | None = None, engine: Engine | None = None
    ) -> str:
        """The output of a command, such as "state pull", that changes nothing."""
        arguments = (*command.split(), *early_variable_flags(self), *operands)
        with self.busy:
            done = (engine or self.session.engine).call(folder or self.folder, *arguments)
            if done.code and folder is None and _NEEDS_INIT.search(done.stderr):
                self.initialise(force=True)
                return self.read(command, *operands, folder=self.folder, engine=engine)
        if done.code:
            raise self.failure(done.stderr)
        return done.stdout

    def stream(
        self,
        arguments: Sequence[str],
        folder: Path,
        on_event: Callable[[Event], None] | None = None,
        env: Changes | None = None,
    ) -> tuple[int, Callable[[], list[Diagnostic]]]:
        """Run a `-json` command. Ask for its diagnostics once every secret that they may hold is known."""
        reports: list[dict[str, Any]] = []

        def receive(event: Event) -> None:
            if event.get("type") == "diagnostic":
                reports.append(event["diagnostic"])
            elif event.get("type") == "state_lock_acquire":
                self.session.observer.notice(self.stack.name, "waiting for the state lock")
            elif on_event:
                on_event(event)

        done = self.session.engine.stream(folder, *arguments, on_event=receive, env=env)

        def diagnostics() -> list[Diagnostic]:
            locator = Locator(self.stack, folder, self.session.secrets)
            found = locator.from_json(reports)
            if done.code not in (0, 2) and not any(item.severity == "error" for item in found):
                found += locator.from_text(done.stderr or f"the engine ended with code {done.code}.")
            return found

        return done.code, diagnostics

    def needs_init(self, diagnostics: Sequence[Diagnostic]) -> bool:
        return any(item.severity == "error" and _NEEDS_INIT.search(str(item)) for item in diagnostics)

    def failure(self, said: str) -> StackFailure:
        self.session.stop.check()
        return StackFailure(Locator(self.stack, self.folder, self.session.secrets).from_text(said))

    def state(self, engine: Engine | None = None) -> State:
        if (state := self._local_state(self.location)) is not None:
            return state
        return parse_state(self.read("state pull", engine=engine), self.session.secrets)

    def state_at(self, backend: BackendEntry) -> State:
        """The state in any backend, read without touching this folder's own initialisation."""
        if (state := self._local_state(self.locate(backend))) is not None:
            return state
        with self.connected_to(backend) as scratch:
            return parse_state(self.read("state pull", folder=scratch), self.session.secrets)

    @contextmanager
    def connected_to(self, backend: BackendEntry) -> Iterator[Path]:
        """A scratch folder that has been initialised with a backend."""
        self.session.secrets.add(backends.private_settings(backend["config"]))
        with sibling_folder(self.folder) as scratch:
            write_file(scratch / "backend.tf.json", json.dumps(self._connection(backend)))
            # `init` also installs the providers that the state names.
            write_file(scratch / WORKING_LOCK, read_lock(self._kept_lock) or self._first_lock())
            if backend["type"] != "local" and self.workspace != "default":
                write_file(scratch / ".terraform" / "environment", self.workspace)
            try:
                self.session.engine.init(scratch, *early_variable_flags(self))
            except EngineError as error:
                raise self.failure(error.hint or error.message) from None
            yield scratch

    def _connection(self, backend: BackendEntry) -> dict[str, Any]:
        """The least configuration that can read this stack's state."""
        document: dict[str, Any] = {"terraform": backends.backend_document(backend)}
        if configuration_files(self.folder):
            if self.configuration.encryption:
                document["terraform"]["encryption"] = self.configuration.encryption
            if variables := self.configuration.variables:
                document["variable"] = {name: {"default": each.default} for name, each in variables.items()}
        return document

    def local_state_file(self, place: BackendEntry) -> Path | None:
        if place["type"] != "local":
            return None
        if self.workspace == "default":
            return self.session.root / str(place["config"]["path"])
        workspaces = str(place["config"].get("workspace_dir", "terraform.tfstate.d"))
        return self.folder / workspaces / self.workspace / "terraform.tfstate"

    def _local_state(self, place: BackendEntry) -> State | None:
        if (file := self.local_state_file(place)) is None:
            return None
        text = file.read_text(encoding="utf-8-sig", errors="replace") if file.exists() else ""
        if '"encrypted_data"' in text and '"resources"' not in text:
            return None
        return parse_state(text, self.session.secrets, str(file))

    def migrate_from(self, old: BackendEntry) -> None:
        with self.connected_to(old) as scratch:
            (self.folder / ".terraform").mkdir(exist_ok=True)
            shutil.copyfile(scratch / backends.BACKEND_STATE, self.folder / backends.BACKEND_STATE)
        self.initialise("-migrate-state", "-force-copy")

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        self.session.observer.phase(self.stack.name, name)
        try:
            yield
        finally:
            self.session.observer.phase(self.stack.name, "")
