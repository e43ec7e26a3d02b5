"""Everything that the steps of one run share."""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from terraloom.engine import Engine, Stop, find_engine
from terraloom.engine.discovery import check_target_version
from terraloom.errors import GuardError, Interrupted, TerraloomError
from terraloom.plans.secrets import MASK, Secrets
from terraloom.project import Settings
from terraloom.workflow.model.options import Options
from terraloom.workflow.model.results import Observer
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.stack.guards import check_states_are_separate, check_stray_state, prepare
from terraloom.workflow.stack.removed import removed_names, restore
from terraloom.workflow.stack.workdir import Workdir


class Session:
    def __init__(
        self,
        settings: Settings,
        root: Path,
        stacks: dict[str, Stack],
        options: Options,
        observer: Observer,
        scratch: Path,
        stop: Stop,
    ) -> None:
        self.settings = settings
        self.root = root
        self.outdir = root / settings.output
        self.stacks = stacks
        self.options = options
        self.observer = observer
        self.scratch = scratch  # Private, and gone after the run: plans go here.
        self.stop = stop
        self.secrets = Secrets()
        self._workdirs: dict[str, Workdir] = {}
        self._adding = threading.Lock()

    @cached_property
    def engine(self) -> Engine:
        engine = find_engine(self.settings, stop=self.stop)
        engine.on_command = lambda folder, arguments: self.observer.command(
            str(folder), [re.sub(r"(?s)^(-var=[^=]*=).*", rf"\1{MASK}", word) for word in arguments]
        )
        if self.settings.validate_installed_binary:
            check_target_version(engine, self.settings)
        return engine

    @cached_property
    def removed(self) -> list[str]:
        return removed_names(self)

    def workdir(self, name: str) -> Workdir:
        with self._adding:
            if name not in self._workdirs:
                stack = self.stacks.get(name) or Stack(name, self.outdir)
                self._workdirs[name] = Workdir(self, stack)
            return self._workdirs[name]

    def needs(self, name: str) -> set[str]:
        """What a stack depends on in the app, and what it depended on when it was last deployed."""
        workdir = self.workdir(name)
        return {*workdir.stack.dependencies, *workdir.records.private.get("dependencies", ())}

    def open(self, name: str, *, recovering: bool = False) -> Workdir:
        """A stack's folder, initialised. It may be one that has left the app."""
        workdir = self.workdir(name)
        with workdir.busy:
            if name not in self.stacks and not workdir.ready:
                restore(workdir)
            prepare(workdir, recovering=recovering)
        return workdir

    def require_open(self, names: Sequence[str]) -> None:
        if errors := list(self.open_all(names).values()):
            raise errors[0]

    def open_all(self, names: Sequence[str]) -> dict[str, TerraloomError]:
        """Initialise stacks before any is run. A guard stops everything; other failures are returned."""

        def attempt(name: str, _: object) -> TerraloomError | None:
            try:
                self.open(name)
            except (GuardError, Interrupted):
                raise
            except TerraloomError as error:
                return error
            return None

        self.engine  # noqa: B018 - a missing engine is the whole run's problem, not each stack's.
        everything = [self.workdir(name) for name in self.stacks]
        check_states_are_separate(everything)
        if not self.options.reconfigure:
            check_stray_state(self.root, everything)
        # The first alone, so that the others can start from its lock file and find the cache warm.
        needs = {name: names[:1] if index else () for index, name in enumerate(names)}
        errors = run_in_order(needs, attempt, self.options.parallelism)
        return {name: error for name, error in errors.items() if error}
