"""All the stacks of one run: opening their folders, behind the guards."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from terraloom._support.aside import SCRATCH_PREFIX
from terraloom.errors import GuardError, Interrupted, TerraloomError
from terraloom.plans.state import State
from terraloom.project.file_names import STACKS_FOLDER
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.records import recorded_stacks
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.model.stacks import Stack, matches
from terraloom.workflow.stack import guards, removed
from terraloom.workflow.stack.initialising import initialise
from terraloom.workflow.stack.producers import learn_producers_secrets
from terraloom.workflow.stack.resolving import is_open_ended, reader_settings, resolve_backend
from terraloom.workflow.stack.state_migration import leave_earlier_backends
from terraloom.workflow.stack.state_reading import read_state, state_at
from terraloom.workflow.stack.variables import check_variables
from terraloom.workflow.stack.workdir import Context, Workdir


@dataclass
class Session(Context):
    # Stacks that the revision of --changed has and the app has not, with their backends.
    gone: dict[str, BackendEntry] = field(default_factory=dict)
    _producer_states: dict[str, State] = field(default_factory=dict)
    _workdirs: dict[str, Workdir] = field(default_factory=dict)

    @cached_property
    def removed(self) -> list[str]:
        """Every stack of which there is any trace, but which the app no longer has."""
        folders = (self.root / self.settings.output / STACKS_FOLDER).glob("*")
        names = recorded_stacks(self.root)
        names |= {each.name for each in folders if each.name not in self.stacks and configuration_files(each)}
        states = (re.fullmatch(r"terraform\.(.+)\.tfstate(\.d)?", name) for name in os.listdir(self.root))
        names |= {found[1] for found in states if found}
        return sorted(name for name in names - self.stacks.keys() if not name.startswith(SCRATCH_PREFIX))

    def removed_stacks(self) -> list[GuardError]:
        """A complaint for each of those that has resources, or might."""
        ignored = self.options.ignore_removed_stacks
        found = (
            removed.complaint(self.workdir(name), self.gone.get(name))
            for name in sorted({*self.removed, *self.gone})
            if not any(matches(name, pattern) for pattern in ignored)
        )
        return list(filter(None, found))

    def workdir(self, name: str) -> Workdir:
        # Of two threads that come at once, `setdefault` gives both the same.
        stack = self.stacks.get(name) or Stack(name, self.root / self.settings.output)
        return self._workdirs.get(name) or self._workdirs.setdefault(name, Workdir(self, stack))

    def check_variables(self, names: Sequence[str]) -> None:
        others = [name for name in self.stacks if name not in names]
        check_variables(list(map(self.workdir, names)), list(map(self.workdir, others)))

    def open(self, name: str, *, recovering: bool = False) -> Workdir:
        """A stack's folder, initialised. It may be one that has left the app."""
        workdir = self.resolved(name)
        with workdir.busy:
            if workdir.ready:
                return workdir
            if not recovering:
                guards.check_errored_state(workdir)
            guards.check_choice_is_free(
                workdir, map(self.workdir, self.stacks if name in self.stacks else ())
            )
            leave_earlier_backends(workdir)
            workdir.keep_selection()
            initialise(workdir)
            place = workdir.locate(workdir.declared)
            workdir.records.update_private({"backend": workdir.declared, "location": place})
            workdir.records.update_shared({"engine": self.engine.kind, "backend": place, "since": []})
            workdir.records.note_protection(workdir.stack.metadata)
            # A remote state costs a run of the engine, which a plan puts off until it finds changes.
            is_put_off = recovering or (self.only_looks and workdir.backend["type"] != "local")
            if workdir.reconfigures or not is_put_off:
                guards.check_state(workdir, None if workdir.configuration.has_imports else ())
            self._link(workdir)
            workdir.ready = True
        return workdir

    def resolved(self, name: str) -> Workdir:
        """A stack's folder that knows its real backend, which is enough for `state_at`."""
        workdir = self.workdir(name)
        if name not in self.stacks:
            with workdir.busy:
                if not workdir.is_resolved:
                    removed.restore(workdir)
        resolve_backend(workdir)
        return workdir

    def state_of(self, name: str) -> State:
        """A stack's state, without opening it and so without its guards."""
        workdir = self.resolved(name)
        return read_state(workdir) if workdir.ready else state_at(workdir, workdir.backend)

    def producer_state(self, name: str) -> State:
        """The same before anything is applied, read just once."""
        if name not in self._producer_states:
            self._producer_states[name] = self.state_of(name)
        return self._producer_states[name]

    def _link(self, reader: Workdir) -> None:
        """Point a stack at its producers' states, where only this run knows their places."""
        sources = {}
        for name, read in reader.stack.metadata["reads"].items():
            if name in self.stacks:
                producer = self.resolved(name)
                if producer.target().choice and producer.target().place == reader.target().place:
                    # This run's -backend-config is for the reader alone.
                    producer = Workdir(self, producer.stack)
                    known = (each.backend for each in producer.records.deployments.private if each.choice)
                    producer.backend = backends.with_credentials(next(known, producer.declared), self.root)
                if config := reader_settings(producer, reader.workspace):
                    self.secrets.add(backends.private_settings(config))
                    sources[read["dataSource"]] = {"config": config}
        reader.links = {"data": {"terraform_remote_state": sources}} if sources else {}

    def require_open(self, names: Sequence[str]) -> None:
        if errors := list(self.open_all(names).values()):
            raise errors[0]

    def open_all(self, names: Sequence[str]) -> dict[str, TerraloomError]:
        """Initialise stacks before any is run. A guard stops everything; other failures are returned."""
        self.engine  # noqa: B018 - a missing engine is the whole run's problem, not each stack's.
        errors = self._for_each(names, self.resolved)
        # Where the others' variables or -backend-config would put them, this run does not say.
        placed = [
            each
            for each in map(self.workdir, self.stacks)
            if each.is_resolved or not is_open_ended(each, each.declared)
        ]
        guards.check_states_are_separate(placed)
        guards.check_workspaces_agree({name: self.workdir(name) for name in names if name not in errors})
        if placed and not self.options.reconfigure:
            guards.check_stray_state(self.root, placed)
        errors |= self._for_each([name for name in names if name not in errors], self.open)
        learn_producers_secrets(
            self, names, self.state_of if self.options.changed is None else self.producer_state
        )
        return errors

    def _for_each(self, names: Sequence[str], work: Callable[[str], object]) -> dict[str, TerraloomError]:
        def attempt(name: str, _: object) -> TerraloomError | None:
            try:
                work(name)
            except (GuardError, Interrupted):
                raise
            except TerraloomError as error:
                return error
            return None

        # The first alone, so that the others can start from its lock file and find the cache warm.
        needs = {name: names[:1] if index else () for index, name in enumerate(names)}
        errors = run_in_order(needs, attempt, self.options.parallelism)
        return {name: error for name, error in errors.items() if error}
