"""Stacks that have left the app, but perhaps not the world."""

from __future__ import annotations

import json
import shlex
import shutil
from typing import Any

from terraloom._support.aside import write_file
from terraloom.engine import LOCKS_FOLDER
from terraloom.errors import GuardError, Interrupted, TerraloomError
from terraloom.errors.wording import counted
from terraloom.project.file_names import JSON_FILE, METADATA_FILE
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.stack.guards import check_errored_state
from terraloom.workflow.stack.state_migration import known_backends
from terraloom.workflow.stack.state_reading import local_state_file, state_at
from terraloom.workflow.stack.workdir import Workdir


def complaint(workdir: Workdir) -> GuardError | None:
    """What stops a deploy if the stack has resources, or might. One that has none is forgotten."""
    gone, quoted = f'stack "{workdir.stack.name}" has left the app', shlex.quote(workdir.stack.name)
    ways_on = (
        f"Run `terraloom destroy {quoted}`, or put the stack back. If it is managed elsewhere, run "
        f"`terraloom forget {quoted}`, or pass --ignore-removed-stack {quoted}."
    )
    try:
        check_errored_state(workdir)
        if resources := resources_left(workdir):
            return GuardError(f"{gone}, but still has {counted(resources, 'resource')}.", ways_on)
    except Interrupted:
        raise
    except TerraloomError as error:
        return GuardError(f"{gone}, and may still have resources.", f"{error}\n{ways_on}")
    if not any(backend["type"] == "local" for backend in _backends(workdir)):
        forget_if_unused(workdir)  # Looking into a remote backend is slow, so it is done once.
    return None


def resources_left(workdir: Workdir) -> int:
    # A stack that was only renamed has handed its state on.
    in_use = [Workdir(workdir.context, stack).location for stack in workdir.context.stacks.values()]
    own = (backend for backend in _backends(workdir) if workdir.locate(backend) not in in_use)
    return max((len(state_at(workdir, backend).resources) for backend in own), default=0)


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
    deployments = workdir.records.private.get("deployments", {})
    if not any(each["resources"] for name, each in deployments.items() if name != workdir.workspace):
        forget(workdir, locks=locks)


def forget(workdir: Workdir, *, locks: bool = False) -> None:
    """Drop what terraloom knows of a stack. No state is touched."""
    if locks:
        shutil.rmtree(workdir.context.root / LOCKS_FOLDER / workdir.stack.name, ignore_errors=True)
    workdir.records.forget()
    for file in (*configuration_files(workdir.folder), workdir.folder / METADATA_FILE):
        file.unlink(missing_ok=True)
    shutil.rmtree(workdir.folder / ".terraform", ignore_errors=True)


def _backends(workdir: Workdir) -> list[BackendEntry]:
    found = list(known_backends(workdir))
    if not workdir.records.private and (left := _backend_left_by_cdktf(workdir)):
        found.append(left)
    distinct = {json.dumps(workdir.locate(backend), sort_keys=True): backend for backend in reversed(found)}
    default = backends.default_backend(workdir.context.root, workdir.stack.name)
    is_guess = len(distinct) > 1 and not ((file := local_state_file(workdir, default)) and file.exists())
    return [each for each in distinct.values() if not (each == default and is_guess)]


def _backend_left_by_cdktf(workdir: Workdir) -> BackendEntry | None:
    if (workdir.folder / METADATA_FILE).exists():
        return None
    try:
        block: dict[str, Any] = json.loads((workdir.folder / JSON_FILE).read_bytes())["terraform"]
        ((kind, config),) = (block.get("backend") or {"cloud": block["cloud"]}).items()
    except (OSError, ValueError, KeyError):
        return None
    return {"type": kind, "config": config}
