"""Stacks that have left the app, but perhaps not the world."""

from __future__ import annotations

import json
import shlex
import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from terraloom.engine import LOCKS_FOLDER
from terraloom.errors import GuardError, Interrupted, TerraloomError
from terraloom.project.file_names import JSON_FILE, METADATA_FILE, STACKS_FOLDER
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.files import SCRATCH_PREFIX, write_file
from terraloom.workflow.model.records import recorded_stacks
from terraloom.workflow.model.stacks import matches
from terraloom.workflow.stack.guards import check_errored_state, known_backends, resource_count
from terraloom.workflow.stack.workdir import Workdir

if TYPE_CHECKING:
    from terraloom.workflow.stack.session import Session


def removed_names(session: Session) -> list[str]:
    """Every stack of which there is any trace, but which the app no longer has."""
    folders = (session.outdir / STACKS_FOLDER).glob("*")
    states = session.root.glob("terraform.*.tfstate")
    names = recorded_stacks(session.root)
    names |= {each.name for each in folders if each.name not in session.stacks and configuration_files(each)}
    names |= {file.name.removeprefix("terraform.").removesuffix(".tfstate") for file in states}
    return sorted(name for name in names - session.stacks.keys() if not name.startswith(SCRATCH_PREFIX))


def removed_stacks(session: Session) -> Iterator[GuardError]:
    """A complaint for each removed stack that has resources, or might. The others are forgotten."""
    for name in session.removed:
        if any(matches(name, pattern) for pattern in session.options.ignore_removed_stacks):
            continue
        workdir, quoted = session.workdir(name), shlex.quote(name)
        ways_on = (
            f"Run `terraloom destroy {quoted}`, or put the stack back. If it is managed elsewhere, run "
            f"`terraloom forget {quoted}`, or pass --ignore-removed-stack {quoted}."
        )
        try:
            check_errored_state(workdir)
            resources = resources_left(workdir)
        except Interrupted:
            raise
        except TerraloomError as error:
            yield GuardError(
                f'stack "{name}" has left the app, and may still have resources.', f"{error}\n{ways_on}"
            )
            continue
        if resources:
            yield GuardError(
                f'stack "{name}" has left the app, but still has {resource_count(resources)}.', ways_on
            )
        elif not any(backend["type"] == "local" for backend in _backends(workdir)):
            forget_if_unused(workdir)  # Looking into a remote backend is slow, so it is done once.


def resources_left(workdir: Workdir) -> int:
    # A stack that was only renamed has handed its state on.
    in_use = [workdir.session.workdir(name).location for name in workdir.session.stacks]
    own = (backend for backend in _backends(workdir) if workdir.locate(backend) not in in_use)
    return max((len(workdir.state_at(backend).resources) for backend in own), default=0)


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
        metadata = {
            "metadata": {},
            "outputs": {},
            "backend": backend,
            "reads": {},
            "constructs": {},
            "notes": {},
        }
        write_file(workdir.folder / METADATA_FILE, json.dumps(metadata))


def forget_if_unused(workdir: Workdir, *, locks: bool = False) -> None:
    """For a stack that is empty in this workspace, but was perhaps deployed in others too."""
    deployments = workdir.records.private.get("deployments", {})
    if not any(each["resources"] for name, each in deployments.items() if name != workdir.workspace):
        forget(workdir, locks=locks)


def forget(workdir: Workdir, *, locks: bool = False) -> None:
    """Drop what terraloom knows of a stack. No state is touched."""
    if locks:
        shutil.rmtree(workdir.session.root / LOCKS_FOLDER / workdir.stack.name, ignore_errors=True)
    workdir.records.forget()
    for file in (*configuration_files(workdir.folder), workdir.folder / METADATA_FILE):
        file.unlink(missing_ok=True)
    shutil.rmtree(workdir.folder / ".terraform", ignore_errors=True)


def _backends(workdir: Workdir) -> list[BackendEntry]:
    found = list(known_backends(workdir))
    if not workdir.records.private and (left := _backend_left_by_cdktf(workdir)):
        found.append(left)
    distinct = {json.dumps(workdir.locate(backend), sort_keys=True): backend for backend in reversed(found)}
    default = backends.default_backend(workdir.session.root, workdir.stack.name)
    file = workdir.local_state_file(workdir.locate(default))
    return [
        each
        for each in distinct.values()
        if each != default or len(distinct) == 1 or (file and file.exists())
    ]


def _backend_left_by_cdktf(workdir: Workdir) -> BackendEntry | None:
    if (workdir.folder / METADATA_FILE).exists():
        return None
    try:
        block: dict[str, Any] = json.loads((workdir.folder / JSON_FILE).read_bytes())["terraform"]
        ((kind, config),) = (block.get("backend") or {"cloud": block["cloud"]}).items()
    except (OSError, ValueError, KeyError):
        return None
    return {"type": kind, "config": config}
