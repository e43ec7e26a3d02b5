"""Run `init` when something that it acts on has changed, with the project's own lock file."""

import hashlib
import json
import os
import re
from pathlib import Path

from terraloom._support.aside import write_file
from terraloom.engine import LOCKS_FOLDER, lock_path
from terraloom.engine.lockfiles import WORKING_LOCK, lock_engines, lock_entries, read_lock
from terraloom.errors import EngineError
from terraloom.workflow.model import backends
from terraloom.workflow.stack.arguments import early_variable_flags
from terraloom.workflow.stack.workdir import Workdir

_DATA = ".terraform"
_STAMP = "terraloom-init"
_LOCK_CONFLICT = re.compile(r"locked\s+provider\s+(\S+)\s+\S+\s+does\s+not\s+match")


def initialise(workdir: Workdir, *arguments: str, force: bool = False) -> None:
    """Connect the folder to its backend. The caller has made sure that no state is left behind."""
    workdir.context.secrets.add(backends.private_settings(workdir.backend["config"]))
    if arguments or force or not _is_current(workdir, _DATA):
        if workdir.backend["type"] == "cloud" and not arguments:
            # It refuses -reconfigure, and forgetting the old settings does the same.
            (workdir.folder / backends.BACKEND_STATE).unlink(missing_ok=True)
            _init(workdir, _DATA)
        else:
            _init(workdir, _DATA, *(arguments or ["-reconfigure"]))
    workdir.records.update_private({"backend": workdir.backend, "location": workdir.location})
    workdir.records.update_shared({"engine": workdir.context.engine.kind, "backend": workdir.location})


def initialise_offline(workdir: Workdir) -> dict[str, str]:
    """Install providers and modules with no backend, and return the environment that selects them."""
    # Apart from the usual data, whose backend even `init -backend=false` would connect to.
    data = _DATA if _is_current(workdir, _DATA) else f"{_DATA}/offline"
    if not _is_current(workdir, data):
        _init(workdir, data, "-backend=false")
    return {"TF_DATA_DIR": data}


def _is_current(workdir: Workdir, data: str) -> bool:
    is_same_lock = read_lock(_kept_lock(workdir)) == read_lock(workdir.folder / WORKING_LOCK)
    return is_same_lock and read_lock(workdir.folder / data / _STAMP) == _stamp(workdir)


def _stamp(workdir: Workdir) -> str:
    facts = [workdir.context.engine.kind, workdir.configuration.requirements, read_lock(_kept_lock(workdir))]
    facts.append(os.environ.get("TF_CLI_ARGS_init", ""))  # noqa: SIM112
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _init(workdir: Workdir, data: str, *arguments: str) -> None:
    (stamp := workdir.folder / data / _STAMP).unlink(missing_ok=True)
    with workdir.phase("initialising"):
        install(workdir, workdir.folder, starting_lock(workdir), *arguments, data=data)
    keep_lock(workdir)
    write_file(stamp, _stamp(workdir))


def install(workdir: Workdir, folder: Path, lock: str, *arguments: str, data: str = _DATA) -> None:
    """Run `init` in the stack's folder or in one beside it, starting from a lock file's text."""
    write_file(folder / WORKING_LOCK, lock)
    try:
        flags = (*arguments, *early_variable_flags(workdir))
        workdir.context.engine.init(folder, *flags, env={"TF_DATA_DIR": data})
    except EngineError as error:
        # Only a provider whose constraint has moved is chosen anew; `-upgrade` would move them all.
        entries = lock_entries(lock)
        if not (conflicts := entries.keys() & set(_LOCK_CONFLICT.findall(error.hint))):
            raise workdir.failure(error.hint or error.message) from None
        lock = "\n".join(entry for name, entry in entries.items() if name not in conflicts)
        install(workdir, folder, lock, *arguments, data=data)


def starting_lock(workdir: Workdir) -> str:
    """The stack's own, else what CDKTF left, else the other stacks' choices, which are in the cache."""
    if kept := read_lock(_kept_lock(workdir)):
        return kept
    kind = workdir.context.engine.kind
    left = "" if workdir.records.private else read_lock(workdir.folder / WORKING_LOCK)
    if not lock_entries(left) or set(lock_engines(left)) - {kind}:
        left = "".join(map(read_lock, sorted(workdir.context.root.glob(f"{LOCKS_FOLDER}/*/{kind}.lock.hcl"))))
    return "\n".join(lock_entries(left).values())


def keep_lock(workdir: Workdir) -> None:
    """Copy the lock file out to the project, as the engine has left it."""
    working, kept = workdir.folder / WORKING_LOCK, _kept_lock(workdir)
    if not lock_entries(lock := read_lock(working)):
        working.unlink(missing_ok=True)
        kept.unlink(missing_ok=True)
    elif lock != read_lock(kept):
        write_file(kept, lock)


def _kept_lock(workdir: Workdir) -> Path:
    return lock_path(workdir.context.root, workdir.stack.name, workdir.context.engine.kind)
