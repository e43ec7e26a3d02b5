"""Stacks that have left the app, but perhaps not the world."""

from __future__ import annotations

import json
import os
import shlex
from contextlib import suppress
from typing import Any

from terraloom._support.aside import remove_tree, write_file
from terraloom.errors import GuardError, Interrupted, TerraloomError
from terraloom.errors.wording import counted
from terraloom.project.file_names import JSON_FILE, LOCKS_FOLDER, METADATA_FILE
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.stack.guards import check_errored_state
from terraloom.workflow.stack.resolving import is_templated
from terraloom.workflow.stack.state_migration import UNREADABLE, Place, known_backends, recorded_places
from terraloom.workflow.stack.state_reading import workspaces_at
from terraloom.workflow.stack.workdir import Workdir


def complaint(workdir: Workdir, former: BackendEntry | None = None) -> GuardError | None:
    """What stops a deploy if the stack has resources, or might. An earlier revision gave it `former`."""
    gone, quoted = f"{workdir.title} has left the app", shlex.quote(workdir.stack.name)
    ways_on = (
        f"Run `terraloom destroy {quoted}`, or put the stack back. If its code is now in another stack, run "
        f"`terraloom move {quoted} NEWSTACK`. If it is managed elsewhere, run "
        f"`terraloom forget {quoted}`, or pass --ignore-removed-stack {quoted}."
    )
    if former and not workdir.records.shared and not workdir.records.private:
        # For this run only: its record was never committed, or was deleted with it.
        workdir.records.private = {"backend": former, "location": workdir.locate(former)}
        ways_on = (
            f"Put the stack back, or run `terraloom destroy {quoted}` in a commit that has it. If it is "
            f"managed elsewhere, pass --ignore-removed-stack {quoted}."
        )
    try:
        check_errored_state(workdir)
        if resources := resources_left(workdir):
            return GuardError(f"{gone}, but still has {counted(resources, 'resource')}.", ways_on)
    except Interrupted:
        raise
    except TerraloomError as error:
        return GuardError(f"{gone}, and may still have resources.", f"{error}\n{ways_on}")
    if not workdir.context.only_looks:
        # Looking into a remote backend is slow, so it is done once. A local state may be on another machine.
        is_remote = all(backend["type"] != "local" for backend in _backends(workdir))
        if is_remote or "engine" not in workdir.records.shared:
            forget_if_unused(workdir)
    return None


def resources_left(workdir: Workdir, workspace: str | None = None) -> int:
    """In one workspace, by default the present one. Raises where that cannot be told."""
    workspace, deployments = workspace or workdir.workspace, workdir.records.deployments
    places = recorded_places(workdir, workspace, workdir.records.private.get("backend"))
    is_chosen = any(each.choice for each in (*deployments.private, *deployments.shared))
    for backend in _backends(workdir):
        there = workdir.target(backend, workspace)
        # What the app said may then be only half a backend.
        if not is_chosen and (workspace == "default" or backends.has_workspaces(backend)):
            usable = None if is_templated(workdir, backend) else backend
            places.setdefault(there.place, Place(backends.public(there.backend), usable, workspace))
    # A stack that was only renamed has handed its state on.
    for other in (Workdir(workdir.context, stack) for stack in workdir.context.stacks.values()):
        places.pop(other.target(other.declared, workspace).place, None)
        for each in other.records.deployments.of(workspace):
            places.pop(each.place, None)
    states = [place.read(workdir) for place in places.values()]
    unsaved = [
        each
        for each in deployments.unsaved()
        if each.workspace == workspace and not any(map(each.is_in, states))
    ]
    return max((len(state.resources) for state in states), default=0) + len(unsaved)


def is_empty(workdir: Workdir) -> bool:
    """False in doubt: a state that cannot be read from outside may open to the stack's own configuration."""
    try:
        return not resources_left(workdir)
    except Interrupted:
        raise
    except TerraloomError:
        return False


def restore(workdir: Workdir) -> None:
    """Put a removed stack's last configuration back in its folder, so that the engine can work on it."""
    workdir.records.restore_configuration(workdir.folder)
    if not configuration_files(workdir.folder):
        raise GuardError(
            f'stack "{workdir.stack.name}" has left the app, and its configuration is not on this machine.',
            "Without its providers' settings it cannot be destroyed safely. Check out a commit that has the "
            "stack, and run the command there.",
        )
    if backend := _backend_left_by_cdktf(workdir):
        empty: dict[str, Any] = {key: {} for key in ("metadata", "outputs", "reads", "constructs", "notes")}
        write_file(workdir.folder / METADATA_FILE, json.dumps({**empty, "backend": backend}))


def forget_if_unused(workdir: Workdir, *, locks: bool = False) -> None:
    """For a stack that is empty in this workspace, but was perhaps deployed in others too."""
    deployments = workdir.records.deployments
    with suppress(*UNREADABLE):
        workspaces = {each.workspace for each in (*deployments.private, *deployments.shared)}
        workspaces |= {each.workspace for each in deployments.unsaved()}
        if not any(each.choice for each in (*deployments.private, *deployments.shared)):
            workspaces.update(*(workspaces_at(workdir, backend) for backend in _backends(workdir)))
        # The present one too, since variables may have chosen several places in it.
        if not any(resources_left(workdir, name) for name in sorted(workspaces)):
            forget(workdir, locks=locks)


def forget(workdir: Workdir, *, locks: bool = False) -> None:
    """Drop what terraloom knows of a stack. No state is touched."""
    if locks:
        remove_tree(workdir.context.root / LOCKS_FOLDER / workdir.stack.name)
    workdir.records.forget()
    for file in (*configuration_files(workdir.folder), workdir.folder / METADATA_FILE):
        file.unlink(missing_ok=True)
    remove_tree(workdir.folder / ".terraform")


def _backends(workdir: Workdir) -> list[BackendEntry]:
    found = known_backends(workdir)
    if "backend" not in workdir.records.private and (left := _backend_left_by_cdktf(workdir)):
        found.append(left)
    default = backends.default_backend(workdir.context.root, workdir.stack.name)
    is_unused = not workdir.files.home.exists() and not os.path.exists(default["config"]["path"])
    return [each for each in found if each != default or len(found) == 1 or not is_unused]


def _backend_left_by_cdktf(workdir: Workdir) -> BackendEntry | None:
    if (workdir.folder / METADATA_FILE).exists():
        return None
    try:
        block: dict[str, Any] = json.loads((workdir.folder / JSON_FILE).read_bytes())["terraform"]
        ((kind, config),) = (block.get("backend") or {"cloud": block["cloud"]}).items()
    except (OSError, ValueError, KeyError):
        return None
    return {"type": kind, "config": config}
