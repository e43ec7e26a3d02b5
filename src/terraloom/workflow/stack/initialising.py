"""Run `init` when something that it acts on has changed, with the project's own lock file."""

import hashlib
import json
import os
import re
import shlex
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from terraloom._support.aside import write_file
from terraloom.engine import lock_path
from terraloom.engine.lockfiles import WORKING_LOCK, lock_engines, lock_entries, locked_version, read_lock
from terraloom.errors import EngineError, GuardError, ProjectError
from terraloom.project.features import refuse_missing_features
from terraloom.project.file_names import LOCKS_FOLDER
from terraloom.project.versions import meets_constraint
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import added_files
from terraloom.workflow.model.files import clone_tree, shown_path
from terraloom.workflow.model.state_files import WORKSPACES, unlink
from terraloom.workflow.stack.arguments import invocation
from terraloom.workflow.stack.workdir import Installed, Workdir

_DATA = ".terraform"
_STAMP = "terraloom-init"
_INIT_FLAGS = "TF_CLI_ARGS_init"
_FOREIGN_HASHES = re.compile(r"match\s+any\s+of\s+the\s+checksums")
_NO_SUCH_WORKSPACE = re.compile(r"Currently selected workspace .* does not exist")
_LOCK_CONFLICT = re.compile(r"locked\s+provider\s+(\S+)\s+\S+\s+does\s+not\s+match")


def initialise(workdir: Workdir, *, force: bool = False) -> None:
    """Connect the folder to its backend. The caller has made sure that no state is left behind."""
    workdir.context.secrets.add(backends.private_settings(workdir.backend["config"]))
    _check_features(workdir)
    workdir.prepare_home()
    if force or "-upgrade" in _init_flags() or not _is_current(workdir, _DATA):
        flags = [
            f"-backend-config={key}={home}" for key, (_, home) in workdir.files.moves(workdir.backend).items()
        ]
        if workdir.backend["type"] == "cloud":
            # It refuses -reconfigure, and forgetting the old settings does the same.
            (workdir.folder / backends.BACKEND_STATE).unlink(missing_ok=True)
        else:
            flags.append("-reconfigure")
        # The engine would offer to migrate the workspaces that it finds there.
        unlink(workdir.folder / WORKSPACES)
        if force:
            workdir.context.installed.clear()
        with workdir.selection_kept():
            _init(workdir, _DATA, *flags, options=backend_options(workdir))
    workdir.files.move_out(workdir.backend, link=True)


@contextmanager
def by_hand(workdir: Workdir) -> Iterator[None]:
    """For the user's own `init` and the like: lend the lock file, and do not rely on the outcome."""
    if lock := read_lock(_kept_lock(workdir)):
        write_file(workdir.folder / WORKING_LOCK, lock)
    (workdir.folder / _DATA / _STAMP).unlink(missing_ok=True)
    if not (workdir.folder / backends.BACKEND_STATE).exists():
        unlink(workdir.folder / WORKSPACES)
    with workdir.selection_kept():
        yield
    keep_lock(workdir)


def backend_options(workdir: Workdir) -> list[str]:
    """The values of `-backend-config`: those of the last `exec STACK -- init`, then the environment's."""
    options = [*workdir.records.private.get("backend_options", ()), *split_backend_options(_init_flags())[0]]
    return [option if "=" in option else os.path.normpath(workdir.folder / option) for option in options]


def split_backend_options(words: Sequence[str]) -> tuple[list[str], list[str]]:
    options, others, rest = [], [], iter(words)
    for word in rest:
        if found := re.fullmatch(r"(?s)--?backend-config(=.*)?", word):
            options.append(found[1][1:] if found[1] else next(rest, ""))
        else:
            others.append(word)
    return [option for option in options if option], others


def _init_flags() -> list[str]:
    try:
        return shlex.split(os.environ.get(_INIT_FLAGS, ""))
    except ValueError as error:
        raise ProjectError(f"{_INIT_FLAGS} cannot be split into words: {error}.") from None


def initialise_offline(workdir: Workdir) -> str:
    """Install providers and modules with no backend, and return the TF_DATA_DIR that has them."""
    _check_features(workdir)
    # Apart from the usual data, whose backend even `init -backend=false` would connect to.
    data = _DATA if _is_current(workdir, _DATA) else f"{_DATA}/offline"
    if not _is_current(workdir, data):
        _init(workdir, data, "-backend=false")
    return data


def _check_features(workdir: Workdir) -> None:
    if features := workdir.stack.metadata.get("features"):
        engine = workdir.context.engine
        refuse_missing_features(
            features, engine.kind, tuple(map(int, re.findall(r"\d+", engine.version)[:3]))
        )


def _is_current(workdir: Workdir, data: str) -> bool:
    is_same_lock = read_lock(_kept_lock(workdir)) == read_lock(workdir.folder / WORKING_LOCK)
    return is_same_lock and read_lock(workdir.folder / data / _STAMP) == _stamp(workdir)


def _stamp(workdir: Workdir) -> str:
    facts: list[object] = [workdir.context.engine.kind, workdir.configuration.requirements]
    facts += [read_lock(_kept_lock(workdir))]
    facts += [_init_flags(), backend_options(workdir), workdir.files.outside(workdir.backend)]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _init(workdir: Workdir, data: str, *flags: str, options: Sequence[str] = ()) -> None:
    (stamp := workdir.folder / data / _STAMP).unlink(missing_ok=True)
    context, folder, needs = workdir.context, workdir.folder, _provider_needs(workdir)
    with workdir.phase("initialising"), ExitStack() as turn:
        # Of stacks with the same needs, the first installs, and the others wait to take what it got.
        turn.enter_context(context.installing.setdefault(needs, threading.Lock()))
        lock = starting_lock(workdir)
        run = partial(install, workdir, folder, workspace=workdir.workspace, options=options, data=data)
        if installed := context.installed.get(needs):
            turn.close()
        if not (installed and _borrow(installed, lock, folder / data, folder, partial(run, "", *flags))):
            run(lock, *flags)
        _check_nothing_lowered(workdir, lock)
        keep_lock(workdir)
        context.installed.setdefault(needs, Installed(read_lock(folder / WORKING_LOCK), folder / data))
    write_file(stamp, _stamp(workdir))


def _provider_needs(workdir: Workdir) -> str:
    """The same for stacks that would get the same providers from the same lock file."""
    settings, *modules = workdir.configuration.requirements
    required = settings.get("required_providers") if isinstance(settings, dict) else None
    # Added files and a module's variable source may ask for anything, and `-upgrade` must look for itself.
    is_alone = added_files(workdir.folder) or "${" in json.dumps(modules) or "-upgrade" in _init_flags()
    is_alone = is_alone or workdir.context.engine.has_own_providers
    return json.dumps([required, modules, workdir.stack.name if is_alone else ""], sort_keys=True)


def _borrow(other: Installed, lock: str, data: Path, folder: Path, init: Callable[..., None]) -> bool:
    """Initialise all but the providers, and link those. False if the stack's lock or state wants others."""
    theirs, own = lock_entries(other.lock), lock_entries(lock)
    if (
        not theirs
        or other.data.is_relative_to(folder)
        or any(own.get(name) != theirs[name] for name in theirs)
    ):
        return False
    init(without=list(theirs))
    if lock_entries(read_lock(folder / WORKING_LOCK)):
        return False
    try:
        clone_tree(other.data / "providers", data / "providers")
    except OSError:
        return False
    write_file(folder / WORKING_LOCK, other.lock)
    return True


def install(
    workdir: Workdir,
    folder: Path,
    lock: str,
    *flags: str,
    workspace: str,
    options: Sequence[str],
    data: str = _DATA,
    without: Sequence[str] = (),
) -> None:
    """Run `init` in the stack's folder or in one beside it, with these `-backend-config` options."""
    write_file(folder / WORKING_LOCK, lock)
    # In the environment, because they may hold secrets.
    given = [*split_backend_options(_init_flags())[1], *(f"-backend-config={option}" for option in options)]
    env = {"TF_DATA_DIR": data, _INIT_FLAGS: shlex.join(given) or None, **backends.selecting(workspace)}
    try:
        (_, *words), variables = invocation(workdir, "init", *flags)
        workdir.context.engine.init(folder, *words, env={**variables, **env}, without=without)
    except EngineError as error:
        again = partial(install, workdir, folder, options=options, data=data, without=without)
        # Only a provider whose constraint has moved is chosen anew; `-upgrade` would move them all.
        entries, said = lock_entries(lock), error.hint or error.message
        if conflicts := entries.keys() & set(_LOCK_CONFLICT.findall(said)):
            lock = "\n".join(entry for name, entry in entries.items() if name not in conflicts)
            return again(lock, *flags, workspace=workspace)
        if _NO_SUCH_WORKSPACE.search(said) and workspace != "default":
            # Only `init` minds. The first command that writes the state makes the workspace.
            write_file(folder / data / "environment", "default")
            return again(lock, *flags, workspace="default")
        if _FOREIGN_HASHES.search(said):
            name = shlex.quote(workdir.stack.name)
            said += (
                f"\n\nThe lock file is {shown_path(_kept_lock(workdir))}. If it was made on another "
                f"platform, add this one with `terraloom exec {name} -- providers lock`."
            )
        raise workdir.failure(said) from None


def _check_nothing_lowered(workdir: Workdir, lock: str) -> None:
    """Bindings pin their provider. A state that a newer one has written may be beyond an older one."""
    settings, chosen = workdir.context.settings, lock_entries(read_lock(workdir.folder / WORKING_LOCK))
    for address, entry in lock_entries(lock).items():
        old, new = locked_version(entry), locked_version(chosen.get(address, ""))
        if not old or not new or meets_constraint(new, f">= {old}"):
            continue
        from terraloom.schema import provider_source
        from terraloom.workflow.get import binding_states, bundled_bindings

        source, kept = provider_source(address), _kept_lock(workdir)
        providers = (each for each in binding_states(settings) if each.kind == "provider")
        listed = [each for each in providers if provider_source(each.dependency.source) == source]
        bundled = None if listed or not kept.exists() else bundled_bindings(source)
        if any(each.state == "stale" for each in listed):
            way_on = "Run `terraloom get`."
        elif bundled and bundled.version == new:
            way_on = (
                f"Upgrade terraloom, or run `terraloom provider add {source}@{old}` and use those bindings."
            )
        else:
            continue
        raise GuardError(
            f"{source} is locked at {old}, but its bindings are for {new}, which is older.",
            f"{way_on} To go back on purpose, delete the provider's entry in the lock file.",
            where=shown_path(kept),
        )


def starting_lock(workdir: Workdir) -> str:
    """The stack's own, else what CDKTF left, else the other stacks' choices, which are in the cache."""
    if kept := read_lock(_kept_lock(workdir)):
        return kept
    kind = workdir.context.engine.kind
    left = "" if "backend" in workdir.records.private else read_lock(workdir.folder / WORKING_LOCK)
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
