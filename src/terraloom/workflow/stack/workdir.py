"""One stack's working folder, and the little that it knows of the run."""

import json
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from terraloom._support.aside import write_file
from terraloom.engine import Engine, Stop, find_engine
from terraloom.engine.discovery import check_target_version
from terraloom.errors import GuardError
from terraloom.plans.secrets import Secrets
from terraloom.project import Settings
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import Configuration, digest, read_configuration
from terraloom.workflow.model.deployments import Deployment
from terraloom.workflow.model.options import Options
from terraloom.workflow.model.records import Records
from terraloom.workflow.model.results import Observer, StackFailure
from terraloom.workflow.model.stacks import Stack, matches
from terraloom.workflow.model.state_files import StateFiles
from terraloom.workflow.stack.diagnostics import Locator

_SELECTED_WORKSPACE = ".terraform/environment"


class Installed(NamedTuple):
    """What an `init` has left: the text of a lock file, and the TF_DATA_DIR that has those providers."""

    lock: str
    data: Path


@dataclass
class Context:
    """What all the stacks of one run share. None of it leads to another stack's folder."""

    settings: Settings
    root: Path
    stacks: dict[str, Stack]
    options: Options
    observer: Observer
    scratch: Path  # Private, and gone after the run: plans go here.
    stop: Stop
    only_looks: bool = False  # Whether the run will apply nothing.
    named: Sequence[str] = ()  # The names or globs that the user gave.
    secrets: Secrets = field(default_factory=Secrets)
    at_end: ExitStack = field(default_factory=ExitStack)
    # By what stacks require of `init`: whose turn it is, and what the first of them got.
    installing: dict[str, threading.Lock] = field(default_factory=dict)
    installed: dict[str, Installed] = field(default_factory=dict)

    @cached_property
    def engine(self) -> Engine:
        engine = find_engine(self.settings, stop=self.stop)
        engine.on_command = lambda folder, arguments: self.observer.command(str(folder), arguments)
        if self.settings.validate_installed_binary:
            check_target_version(engine, self.settings)
        self.at_end.enter_context(engine.sharing_providers())
        return engine


class Workdir:
    """What is known of a stack without running the engine. The modules beside this one run it."""

    def __init__(self, context: Context, stack: Stack) -> None:
        self.context, self.stack, self.folder = context, stack, stack.folder
        self.records = Records(context.root, stack)
        self.files = StateFiles(context.root, stack.folder)
        self.links: dict[str, Any] = {}  # An override of the data sources that read other stacks.
        # Held while the engine works here, since one stack's guard may look into another's folder.
        self.busy = threading.RLock()
        self.is_resolved = self.ready = self.is_checked = False

    @cached_property
    def configuration(self) -> Configuration:
        return read_configuration(self.folder)

    @property
    def title(self) -> str:
        workspace = "" if self.workspace == "default" else f' in workspace "{self.workspace}"'
        return f'stack "{self.stack.name}"{workspace}'

    @property
    def reconfigures(self) -> bool:
        """A stack that is opened only because of another keeps its guards."""
        name, named = self.stack.name, self.context.named or ["*"]
        return self.context.options.reconfigure and (
            name in named or any(matches(name, each) for each in named)
        )

    @property
    def declared(self) -> BackendEntry:
        """The backend as the app gives it, perhaps with variables or with gaps."""
        return self.stack.metadata["backend"]

    @cached_property
    def backend(self) -> BackendEntry:
        """The backend that the engine uses, once `resolve_backend` has been called."""
        return self.declared

    @property
    def location(self) -> BackendEntry:
        """Where this workspace's state is, as it may be shown."""
        return backends.public(self.target().backend)

    def locate(self, backend: BackendEntry) -> BackendEntry:
        return backends.location(backend, self.context.root, self.folder)

    def target(self, backend: BackendEntry | None = None, workspace: str | None = None) -> Deployment:
        """The record of a state that holds nothing yet: by default, of the one that this run works on."""
        may_differ = backend is None and self.backend != self.declared
        is_chosen = may_differ and self.locate(self.backend) != self.locate(self.declared)
        backend, workspace = backend or self.backend, workspace or self.workspace
        if backend["type"] == "local":
            backend = self.locate(self.files.in_workspace(backend, workspace))
        return Deployment(workspace, backend, backends.place_id(backend) if is_chosen else "")

    def remember(self, deployment: Deployment, *, has_changed: bool = False) -> None:
        self.records.deployments.record(deployment, self.locate(self.declared), has_changed=has_changed)

    def prepare_home(self, *, always: bool = False) -> None:
        """Make the folder for a local state that would be in the output, before the engine does."""
        for setting, (_, home) in self.files.moves(self.backend).items():
            if always or (setting == "path") == (self.workspace == "default"):
                self.files.make_home(self.context.root / home.relative_to(self.context.root).parts[0])

    @cached_property
    def workspace(self) -> str:
        return os.environ.get("TF_WORKSPACE") or self._selection()

    def _selection(self) -> str:
        if not (file := self.folder / _SELECTED_WORKSPACE).exists():
            return self.records.private.get("workspace", "default")
        # A cloud backend with one named workspace selects that by itself.
        initialised = backends.initialised_backend(self.folder)
        is_fixed = initialised and not backends.has_workspaces(initialised)
        return ("" if is_fixed else file.read_text("utf-8-sig").strip()) or "default"

    @contextmanager
    def selection_kept(self) -> Iterator[None]:
        """Around `init`, which selects another workspace by itself where the backend lacks this one."""
        self.keep_selection()
        selected = self._selection()
        try:
            yield
        finally:
            # Where `default` cannot be used, the engine's choice is all that there is.
            if self._selection() != selected and self.declared["type"] not in ("cloud", "remote"):
                write_file(self.folder / _SELECTED_WORKSPACE, selected)

    def keep_selection(self) -> None:
        """Have both the engine's folder and the private record name the selected workspace."""
        if (selected := self._selection()) != self.records.private.get("workspace", "default"):
            self.records.update_private({"workspace": selected})
        if selected != "default" and not (file := self.folder / _SELECTED_WORKSPACE).exists():
            write_file(file, selected)

    @property
    def needs(self) -> set[str]:
        """What the stack depends on in the app, and what it depended on when it was last deployed."""
        return {*self.stack.dependencies, *self.records.private.get("dependencies", ())}

    @property
    def state_file(self) -> Path | None:
        """This workspace's state, if it is a local file."""
        path = self.location["config"]["path"] if self.backend["type"] == "local" else None
        return self.context.root / path if path and "${" not in path else None

    def check_unchanged(self) -> None:
        if digest(self.folder) != self.configuration.digest:
            raise GuardError(
                f'something else rewrote the output of stack "{self.stack.name}" during this run.',
                "Do not run the app by hand meanwhile. Run the command again.",
            )

    def failure(self, said: str) -> StackFailure:
        """What the engine said in plain text, placed in the user's program."""
        self.context.stop.check()
        return StackFailure(Locator(self.stack, self.folder, self.context.secrets).from_text(said))

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        self.context.observer.phase(self.stack.name, name)
        try:
            yield
        finally:
            self.context.observer.phase(self.stack.name, "")


@contextmanager
def extra_file(workdir: Workdir, name: str, document: Mapping[str, Any]) -> Iterator[None]:
    """Configuration for one command only. A plan keeps its own copy."""
    file = workdir.folder / f"terraloom_{name}.tf.json"
    file.unlink(missing_ok=True)
    if document:
        write_file(file, json.dumps(document), private=True)
    try:
        yield
    finally:
        file.unlink(missing_ok=True)
