"""When a stack's backend changes, its state goes along or the run stops."""

from collections.abc import Iterator

from terraloom._support.aside import write_file
from terraloom.errors import GuardError, Interrupted, TerraloomError
from terraloom.errors.wording import counted
from terraloom.plans.state import State
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.stack.initialising import initialise
from terraloom.workflow.stack.state_reading import connected_to, local_state_file, read_state, state_at
from terraloom.workflow.stack.workdir import Workdir

_WAYS_ON = (
    "Pass --migrate-state to copy the state over, or --reconfigure to use the new backend as it is and "
    "leave the old state behind."
)


def known_backends(workdir: Workdir) -> Iterator[BackendEntry]:
    """Every backend that a stack is known to have used, this machine's own knowledge first."""
    root, private, shared = workdir.context.root, workdir.records.private, workdir.records.shared
    if private:
        is_local = private["backend"]["type"] == "local"
        yield backends.with_credentials(private["location"], root) if is_local else private["backend"]
    elif initialised := backends.initialised_backend(workdir.folder):
        yield initialised
    if shared:
        yield backends.with_credentials(shared["backend"], root, private.get("backend"))
    if not private:
        yield backends.default_backend(root, workdir.stack.name)


def leave_earlier_backends(workdir: Workdir) -> None:
    """Go on only if the stack's backend has, or is given, everything that its earlier ones know."""
    root, places = workdir.context.root, [workdir.location]
    for backend in list(known_backends(workdir)):
        place, file = workdir.locate(backend), local_state_file(workdir, backend)
        # A default state file that was never written says nothing. One that was recorded may be on
        # another machine, but then this one has no way to tell what it holds.
        if place not in places and (file is None or file.exists()):
            places.append(place)
            is_whole = backend != backends.with_credentials(place, root)
            _leave(workdir, backend if is_whole else backends.with_credentials(place, root, workdir.backend))
            if workdir.records.private:
                workdir.records.update_private({"deployments": {}})


def _leave(workdir: Workdir, backend: BackendEntry) -> None:
    name, observer = workdir.stack.name, workdir.context.observer
    move = f"from {backends.describe(workdir.locate(backend))} to {backends.describe(workdir.location)}"
    changed = f'the backend of stack "{name}" changed {move}'
    new = state_at(workdir, workdir.backend)
    if new.resources and workdir.records.shared.get("backend") == workdir.location:
        return  # Someone has made this move before, and committed it.
    try:
        old = state_at(workdir, backend)
    except Interrupted:
        raise
    except TerraloomError as error:
        raise GuardError(f"{changed}, and the old state cannot be read.", f"{error}\n{_WAYS_ON}") from None
    if _is_missing_from(new, old):
        if not workdir.context.options.migrate_state:
            held = f"The old state has {counted(len(old.resources), 'resource')}, which the new one lacks"
            raise GuardError(f"{changed}.", f"{held}, so they would be created again.\n{_WAYS_ON}")
        _migrate(workdir, backend, old, new)
        observer.notice(name, f"moved the state {move}")
    elif old.resources:
        observer.notice(name, f"the backend changed {move}, which has the state already")


def _migrate(workdir: Workdir, backend: BackendEntry, old: State, new: State) -> None:
    name = workdir.stack.name
    if new.resources and (new.lineage != old.lineage or new.serial > old.serial):
        raise GuardError(
            f'the new backend of stack "{name}", {backends.describe(workdir.location)}, holds '
            f"another state, with {counted(len(new.resources), 'resource')}.",
            "Migrating would overwrite it. Choose an empty place, or pass --reconfigure to use that state.",
        )
    with connected_to(workdir, backend) as scratch:
        write_file(workdir.folder / backends.BACKEND_STATE, (scratch / backends.BACKEND_STATE).read_bytes())
    initialise(workdir, "-migrate-state", "-force-copy")
    if _is_missing_from(read_state(workdir), old):
        raise GuardError(f'the engine did not copy the state of stack "{name}".', "The old one is intact.")
    # The engine leaves a local file behind, where it could later be taken for the real state.
    if (file := local_state_file(workdir, backend)) and file.exists():
        file.replace(file.with_name(f"{file.name}.migrated"))


def _is_missing_from(new: State, old: State) -> bool:
    is_older = new.lineage == old.lineage and new.serial < old.serial
    return bool(old.resources) and (is_older or not old.resources.items() <= new.resources.items())
