"""All the stacks of one run: opening their folders, behind the guards."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from terraloom._support.aside import SCRATCH_PREFIX
from terraloom.errors import GuardError, Interrupted, ProjectError, TerraloomError, did_you_mean
from terraloom.project.file_names import STACKS_FOLDER
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.records import recorded_stacks
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.model.stacks import Stack, matches
from terraloom.workflow.stack import guards, removed
from terraloom.workflow.stack.initialising import initialise
from terraloom.workflow.stack.state_migration import leave_earlier_backends
from terraloom.workflow.stack.workdir import Context, Workdir


@dataclass
class Session(Context):
    _workdirs: dict[str, Workdir] = field(default_factory=dict)

    @cached_property
    def removed(self) -> list[str]:
        """Every stack of which there is any trace, but which the app no longer has."""
        folders = (self.root / self.settings.output / STACKS_FOLDER).glob("*")
        names = recorded_stacks(self.root)
        names |= {each.name for each in folders if each.name not in self.stacks and configuration_files(each)}
        names |= {file.stem.removeprefix("terraform.") for file in self.root.glob("terraform.*.tfstate")}
        return sorted(name for name in names - self.stacks.keys() if not name.startswith(SCRATCH_PREFIX))

    def removed_stacks(self) -> list[GuardError]:
        """A complaint for each of those that has resources, or might."""
        ignored = self.options.ignore_removed_stacks
        names = [name for name in self.removed if not any(matches(name, pattern) for pattern in ignored)]
        return [found for name in names if (found := removed.complaint(self.workdir(name)))]

    def workdir(self, name: str) -> Workdir:
        # Of two threads that come at once, `setdefault` gives both the same.
        stack = self.stacks.get(name) or Stack(name, self.root / self.settings.output)
        return self._workdirs.get(name) or self._workdirs.setdefault(name, Workdir(self, stack))

    def check_variables(self, names: Sequence[str]) -> None:
        for file in self.options.var_files:
            if not os.path.isfile(file):
                raise ProjectError("there is no such variable file.", where=os.fspath(file))
        if self.options.variables:
            everywhere = {*self.stacks, *(n for n in names if configuration_files(self.workdir(n).folder))}
            declared = {each for name in everywhere for each in self.workdir(name).configuration.variables}
            if name := min(self.options.variables.keys() - declared, default=""):
                raise ProjectError(f'no stack declares the variable "{name}".', did_you_mean(name, declared))

    def open(self, name: str, *, recovering: bool = False) -> Workdir:
        """A stack's folder, initialised. It may be one that has left the app."""
        workdir = self.workdir(name)
        with workdir.busy:
            if workdir.ready:
                return workdir
            if name not in self.stacks:
                removed.restore(workdir)
            if not recovering:
                guards.check_errored_state(workdir)
            if not self.options.reconfigure:
                leave_earlier_backends(workdir)
            elif workdir.records.private:
                workdir.records.update_private({"deployments": {}})
            initialise(workdir)
            workdir.records.note_protection(workdir.stack.metadata)
            workdir.ready = True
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
        guards.check_states_are_separate(everything)
        if everything and not self.options.reconfigure:
            guards.check_stray_state(self.root, everything)
        # The first alone, so that the others can start from its lock file and find the cache warm.
        needs = {name: names[:1] if index else () for index, name in enumerate(names)}
        errors = run_in_order(needs, attempt, self.options.parallelism)
        return {name: error for name, error in errors.items() if error}
