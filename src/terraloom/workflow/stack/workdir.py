"""One stack's working folder, and the little that it knows of the run."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from terraloom.engine import Engine, Stop, find_engine
from terraloom.engine.discovery import check_target_version
from terraloom.errors import GuardError
from terraloom.plans.secrets import MASK, Secrets
from terraloom.project import Settings
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import Configuration, digest, read_configuration
from terraloom.workflow.model.options import Options
from terraloom.workflow.model.records import Records
from terraloom.workflow.model.results import Observer, StackFailure
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.stack.diagnostics import Locator

ERRORED_STATE = "errored.tfstate"
SELECTED_WORKSPACE = ".terraform/environment"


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
    secrets: Secrets = field(default_factory=Secrets)

    @cached_property
    def engine(self) -> Engine:
        engine = find_engine(self.settings, stop=self.stop)
        engine.on_command = lambda folder, arguments: self.observer.command(
            str(folder), [re.sub(r"(?s)^(-var=[^=]*=).*", rf"\1{MASK}", word) for word in arguments]
        )
        if self.settings.validate_installed_binary:
            check_target_version(engine, self.settings)
        return engine


class Workdir:
    """What is known of a stack without running the engine. The modules beside this one run it."""

    def __init__(self, context: Context, stack: Stack) -> None:
        self.context, self.stack, self.folder = context, stack, stack.folder
        self.records = Records(context.root, stack.name)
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
        return backends.location(backend, self.context.root, self.folder)

    @property
    def workspace(self) -> str:
        file = self.folder / SELECTED_WORKSPACE
        return os.environ.get("TF_WORKSPACE") or (file.read_text().strip() if file.exists() else "default")

    @property
    def needs(self) -> set[str]:
        """What the stack depends on in the app, and what it depended on when it was last deployed."""
        return {*self.stack.dependencies, *self.records.private.get("dependencies", ())}

    @property
    def state_file(self) -> Path | None:
        """This workspace's state, if it is a local file."""
        place = self.location["config"]
        is_plain = self.backend["type"] == "local" and self.workspace == "default"
        return self.context.root / place["path"] if is_plain and "${" not in place["path"] else None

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
