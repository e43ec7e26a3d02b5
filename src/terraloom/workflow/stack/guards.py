"""Checks that keep a run from forgetting infrastructure that exists, and so from creating it twice."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from terraloom.errors import GuardError, Interrupted, TerraloomError
from terraloom.errors.wording import counted
from terraloom.plans.state import State
from terraloom.project.file_names import default_state_file
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.stack.workdir import ERRORED_STATE, Workdir

_WAYS_ON = (
    "Pass --migrate-state to copy the state over, or --reconfigure to use the new backend as it is and "
    "leave the old state behind."
)


def prepare(workdir: Workdir, *, recovering: bool = False) -> None:
    """Make a stack's folder ready for the engine, if that is safe."""
    with workdir.busy:
        if workdir.ready:
            return
        if not recovering:
            check_errored_state(workdir)
        options = workdir.session.options
        if options.reconfigure and workdir.records.private:
            workdir.records.update_private({"deployments": {}})
        for old in () if options.reconfigure else _earlier_backends(workdir):
            _leave_backend(workdir, old)
        workdir.initialise()
        workdir.ready = True


def check_errored_state(workdir: Workdir) -> None:
    if (file := workdir.folder / ERRORED_STATE).exists():
        name = shlex.quote(workdir.stack.name)
        raise GuardError(
            f'a run could not save the state of stack "{workdir.stack.name}", and left it in this file.',
            f"It may be the only record of what that run created. Recover it with:\n"
            f"  terraloom exec {name} -- state push {ERRORED_STATE}",
            where=shown_path(file),
        )


def check_state_is_known(workdir: Workdir) -> None:
    """For a plan that starts from nothing: the backend may have moved by a way that settings do not show."""
    deployed = workdir.records.private.get("deployments", {}).get(workdir.workspace)
    if deployed and deployed["resources"] and workdir.state().lineage != deployed["lineage"]:
        resources = resource_count(deployed["resources"])
        raise GuardError(
            f'stack "{workdir.stack.name}" was deployed from here with {resources}, '
            f"but that state is no longer in its backend, {backends.describe(workdir.location)}.",
            "Deploying would create everything again. Restore the state, or the environment variables that "
            "select it. To start from nothing on purpose, pass --reconfigure.",
        )


def check_stray_state(root: Path, workdirs: list[Workdir]) -> None:
    """Plain Terraform, and early CDKTF, kept state under a name that no stack looks for."""
    stray: BackendEntry = {"type": "local", "config": {"path": "terraform.tfstate"}}
    if not (root / "terraform.tfstate").exists() or any(each.location == stray for each in workdirs):
        return
    if (
        workdirs
        and workdirs[0].workspace == "default"
        and workdirs[0].state_at(backends.with_credentials(stray, root)).resources
    ):
        raise GuardError(
            "this state has resources, but no stack uses it, so they would be created again.",
            f"Name it after its stack, as in {default_state_file(workdirs[0].stack.name)}, or move it away.",
            where=shown_path(root / "terraform.tfstate"),
        )


def check_states_are_separate(workdirs: list[Workdir]) -> None:
    """Two stacks with one state would each destroy what the other made."""
    owners: dict[str, str] = {}
    for workdir in workdirs:
        backend = backends.identity(workdir.backend, workdir.location)
        name, key = workdir.stack.name, json.dumps([backend, workdir.workspace], sort_keys=True)
        if (first := owners.setdefault(key, name)) != name:
            raise GuardError(
                f'stacks "{first}" and "{name}" keep their state in one place.',
                f"Each would destroy the other. Move one of them from {backends.describe(workdir.location)}.",
            )


def known_backends(workdir: Workdir) -> Iterator[BackendEntry]:
    """Every backend that a stack is known to have used, this machine's own knowledge first."""
    root, private, shared = workdir.session.root, workdir.records.private, workdir.records.shared
    if private:
        is_local = private["backend"]["type"] == "local"
        yield backends.with_credentials(private["location"], root) if is_local else private["backend"]
    elif initialised := backends.initialised_backend(workdir.folder):
        yield initialised
    if shared:
        yield backends.with_credentials(shared["backend"], root, private.get("backend"))
    if not private:
        yield backends.default_backend(root, workdir.stack.name)


def _earlier_backends(workdir: Workdir) -> list[BackendEntry]:
    places, earlier = [workdir.location], []
    for backend in known_backends(workdir):
        if (place := workdir.locate(backend)) in places:
            continue
        places.append(place)
        file = workdir.local_state_file(place)
        # A default state file that was never written says nothing. One that was recorded may be on
        # another machine, but then this one has no way to tell what it holds.
        if file is None or file.exists():
            is_whole = backend != backends.with_credentials(place, workdir.session.root)
            earlier.append(
                backend
                if is_whole
                else backends.with_credentials(place, workdir.session.root, workdir.backend)
            )
    return earlier


def _leave_backend(workdir: Workdir, backend: BackendEntry) -> None:
    """Go on only if the new backend has, or is given, everything that the old one knows."""
    name, place, observer = workdir.stack.name, workdir.locate(backend), workdir.session.observer
    move = f"from {backends.describe(place)} to {backends.describe(workdir.location)}"
    changed = f'the backend of stack "{name}" changed {move}'
    new = workdir.state_at(workdir.backend)
    # Then someone has made this move before, and committed it.
    is_agreed = bool(new.resources) and workdir.records.shared.get("backend") == workdir.location
    if not is_agreed:
        try:
            old = workdir.state_at(backend)
        except Interrupted:
            raise
        except TerraloomError as error:
            raise GuardError(
                f"{changed}, and the old state cannot be read.", f"{error}\n{_WAYS_ON}"
            ) from None
        if _is_missing_from(new, old):
            if not workdir.session.options.migrate_state:
                effect = "which the new one lacks, so they would be created again"
                raise GuardError(
                    f"{changed}.",
                    f"The old state has {resource_count(len(old.resources))}, {effect}.\n{_WAYS_ON}",
                )
            _migrate(workdir, backend, old, new)
            observer.notice(name, f"moved the state {move}")
        elif old.resources:
            observer.notice(name, f"the backend changed {move}, which has the state already")
    if workdir.records.private:
        workdir.records.update_private({"deployments": {}})


def _migrate(workdir: Workdir, backend: BackendEntry, old: State, new: State) -> None:
    if new.resources and (new.lineage != old.lineage or new.serial > old.serial):
        raise GuardError(
            f'the new backend of stack "{workdir.stack.name}", {backends.describe(workdir.location)}, holds '
            f"another state, with {resource_count(len(new.resources))}.",
            "Migrating would overwrite it. Choose an empty place, or pass --reconfigure to use that state.",
        )
    workdir.migrate_from(backend)
    if _is_missing_from(workdir.state(), old):
        raise GuardError(
            f'the engine did not copy the state of stack "{workdir.stack.name}".', "The old one is intact."
        )
    # The engine leaves a local file behind, where it could later be taken for the real state.
    if (file := workdir.local_state_file(workdir.locate(backend))) and file.exists():
        file.replace(file.with_name(f"{file.name}.migrated"))


def _is_missing_from(new: State, old: State) -> bool:
    is_older = new.lineage == old.lineage and new.serial < old.serial
    return bool(old.resources) and (is_older or not old.resources.items() <= new.resources.items())


def resource_count(number: int) -> str:
    return counted(number, "resource")
