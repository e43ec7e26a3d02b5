"""When a stack's backend changes, each workspace's state goes along or that workspace's runs stop."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from terraloom._support.aside import write_file
from terraloom.engine.private_files import close_to_others
from terraloom.errors import EngineError, GuardError
from terraloom.errors.wording import counted
from terraloom.plans.state import State
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.deployments import Deployment
from terraloom.workflow.model.results import StackFailure
from terraloom.workflow.stack.guards import shortfall
from terraloom.workflow.stack.initialising import backend_options
from terraloom.workflow.stack.resolving import is_open_ended, is_templated, resolved
from terraloom.workflow.stack.state_reading import ask, local_state_file, state_at, workspaces_at
from terraloom.workflow.stack.workdir import Workdir

UNREADABLE = (StackFailure, EngineError)
_WAYS_ON = (
    "Pass --migrate-state to copy the state over, or name the stack with --reconfigure to use the new "
    "backend as it is and leave the old state behind."
)


class Place(NamedTuple):
    """Where a state of one workspace was, or may have been."""

    shown: BackendEntry
    backend: BackendEntry | None  # With the way in. None if this machine does not know it.
    workspace: str  # To ask the backend for. A recorded local state is just a file.
    recorded: Sequence[Deployment] = ()
    is_guess: bool = False  # It may well be no usable backend at all.

    def read(self, workdir: Workdir) -> State:
        """Raises if the state is not there as it was recorded."""
        if self.backend is None:
            raise EngineError(
                "variables or -backend-config chose its place, in a way that is not known here."
            )
        state = state_at(workdir, self.backend, self.workspace)
        if problem := shortfall(state, self.recorded):
            raise EngineError(f"the state {problem}.", f"The backend is {backends.describe(self.shown)}.")
        return state


def known_backends(workdir: Workdir) -> list[BackendEntry]:
    """Every backend that the app is known to have given a stack, the latest first."""
    root, private, shared = workdir.context.root, workdir.records.private, workdir.records.shared
    last = private.get("backend")
    if last and last["type"] == "local":
        last = backends.with_credentials(private["location"], root)
    committed = [*reversed(shared.get("since", [])), shared["backend"]] if shared else []
    found = [
        last or backends.initialised_backend(workdir.folder),
        *(backends.with_credentials(place, root, last) for place in committed),
        None if last else backends.default_backend(root, workdir.stack.name),
    ]
    distinct: dict[str, BackendEntry] = {}
    for backend in filter(None, found):
        distinct.setdefault(backends.place_id(workdir.locate(backend)), backend)
    return list(distinct.values())


def recorded_places(workdir: Workdir, workspace: str, way_in: BackendEntry | None) -> dict[str, Place]:
    places: dict[str, Place] = {}
    deployments = workdir.records.deployments
    for each in (known := deployments.of(workspace)):
        is_hidden = each.choice and each not in deployments.private
        backend = None if is_hidden else _usable(workdir, each.backend, way_in)
        asked = "default" if each.backend["type"] == "local" else workspace
        recorded = [other for other in known if other.place == each.place]
        places.setdefault(each.place, Place(backends.public(each.backend), backend, asked, recorded))
    return places


def _usable(workdir: Workdir, backend: BackendEntry, way_in: BackendEntry | None) -> BackendEntry:
    """A backend that was recorded without its secrets borrows those of another."""
    is_whole = backend != backends.public(backend)
    return backend if is_whole else backends.with_credentials(backend, workdir.context.root, way_in)


def leave_earlier_backends(workdir: Workdir) -> None:
    """Go on only if this workspace's state has, or is given, everything that its earlier places know."""
    target, deployments = workdir.target(), workdir.records.deployments
    known = [_usable(workdir, backend, workdir.backend) for backend in known_backends(workdir)]
    places = recorded_places(workdir, workdir.workspace, workdir.backend)
    is_known = places.pop(target.place, None) is not None
    for key, place in _possible_places(workdir, known):
        if key != target.place:
            places.setdefault(key, place)
    # Places that are chosen run by run exist side by side. Only a first step onto an empty one is in doubt.
    beside = {
        key: places.pop(key)
        for key, place in list(places.items())
        if target.choice or place.is_guess or any(each.choice for each in place.recorded)
    }
    if not workdir.reconfigures and (places or (beside and not is_known)):
        new = state_at(workdir, workdir.backend, workdir.workspace)
        if not is_known and not new.resources:
            _check_one_source(workdir, beside)
            places |= beside
        for place in places.values():
            new = _leave(workdir, place, new, is_known)
        if new.resources and not shortfall(new, _at(workdir, target)):
            workdir.remember(target.holding(new))
    deployments.drop(lambda each: each.workspace == target.workspace and each.place in places)
    for backend in known:
        if workdir.locate(backend) != workdir.locate(workdir.declared) and not is_templated(workdir, backend):
            with suppress(*UNREADABLE):
                _record_other_workspaces(workdir, backend)


def _at(workdir: Workdir, target: Deployment) -> list[Deployment]:
    return [each for each in workdir.records.deployments.of(target.workspace) if each.place == target.place]


def _possible_places(workdir: Workdir, known: Sequence[BackendEntry]) -> Iterator[tuple[str, Place]]:
    """Where the app's earlier backends would have put this workspace's state, though no record says so."""
    workspace = workdir.workspace
    for declared in known:
        options = [] if is_templated(workdir, declared) else [(declared, bool(backend_options(workdir)))]
        is_changed = workdir.locate(declared) != workdir.locate(workdir.declared)
        takes_options = declared["type"] == workdir.backend["type"] and is_open_ended(workdir, declared)
        if is_changed and (takes_options or not options):
            try:
                options.append((resolved(workdir, declared), False))
            except UNREADABLE:
                yield backends.place_id(declared), Place(workdir.locate(declared), None, workspace, (), True)
        for backend, is_guess in options:
            file, there = local_state_file(workdir, backend, workspace), workdir.target(backend)
            if file is None or file.exists():
                yield there.place, Place(backends.public(there.backend), backend, workspace, (), is_guess)


def _check_one_source(workdir: Workdir, places: dict[str, Place]) -> None:
    used = [place for place in places.values() if any(each.resources for each in place.recorded)]
    if len(used) > 1:
        raise GuardError(
            f"{workdir.title} has states in {len(used)} other places, but none in "
            f"{backends.describe(workdir.location)}.",
            "Check the variables and -backend-config. To start one more state there, pass --reconfigure. To "
            "move one, use `state pull` and `state push` through `terraloom exec`.",
        )


def _leave(workdir: Workdir, place: Place, new: State, is_known: bool) -> State:
    """The state in the stack's own backend, once it lacks nothing of the one in `place`."""
    records, observer = workdir.records, workdir.context.observer
    move = f"from {backends.describe(place.shown)} to {backends.describe(workdir.location)}"
    changed = f"the backend of {workdir.title} changed {move}"
    # Then someone has made this move before, and committed it.
    is_agreed = is_known or (
        records.shared.get("backend") == workdir.locate(workdir.declared)
        and "engine" in records.shared
        and not any(each in records.deployments.shared for each in place.recorded)
    )
    try:
        old = place.read(workdir)
    except UNREADABLE as error:
        is_copy = any(each.resources for each in place.recorded) and not shortfall(new, place.recorded)
        if place.is_guess or is_copy or (is_agreed and new.resources):
            return new
        raise GuardError(f"{changed}, and the old state cannot be read.", f"{error}\n{_WAYS_ON}") from None
    # A copy that this checkout still has, of a state that has moved on elsewhere, is no source.
    versions = [each for each in records.deployments.of(workdir.workspace) if each.lineage == old.lineage]
    if shortfall(old, versions):
        return new
    is_later = new.serial > old.serial if new.lineage == old.lineage else is_agreed and bool(new.resources)
    # Outputs alone are worth no stop, but they go along when a move is asked for.
    takes_outputs = (
        workdir.context.options.migrate_state and old.outputs and not (new.resources or new.outputs)
    )
    if is_later or not (_is_missing_from(new, old) or takes_outputs):
        if old.resources and not is_agreed:
            observer.notice(workdir.stack.name, f"the backend changed {move}, which has the state already")
        return new
    if not workdir.context.options.migrate_state:
        held = f"The old state has {counted(len(old.resources), 'resource')}, which the new one lacks"
        raise GuardError(f"{changed}.", f"{held}, so they would be created again.\n{_WAYS_ON}")
    new = _migrate(workdir, place, old, new)
    observer.notice(workdir.stack.name, f"moved the state {move}")
    return new


def _migrate(workdir: Workdir, place: Place, old: State, new: State) -> State:
    """By pull and push, since `init -migrate-state` would overwrite the other workspaces too."""
    if place.backend is None or (new.resources and new.lineage != old.lineage):
        raise GuardError(
            f"the new backend of {workdir.title}, {backends.describe(workdir.location)}, holds "
            f"another state, with {counted(len(new.resources), 'resource')}.",
            "Migrating would overwrite it. Choose an empty place, or pass --reconfigure to use that state.",
        )
    copy = workdir.context.scratch / f"{workdir.stack.name}.tfstate"
    write_file(copy, ask(workdir, place.backend, place.workspace, "state pull"), private=True)
    if file := local_state_file(workdir, workdir.backend, workdir.workspace):
        workdir.prepare_home()
        file.parent.mkdir(parents=True, exist_ok=True)
    # An empty state has a lineage of its own. Terraform's first push to a server makes up yet another.
    for flag in ("" if new.resources else "-force", "-force"):
        ask(workdir, workdir.backend, workdir.workspace, f"state push {flag}", str(copy))
        if (new := state_at(workdir, workdir.backend, workdir.workspace)).lineage == old.lineage:
            break
    if not old.resources.items() <= new.resources.items():
        raise GuardError(f"the engine did not copy the state of {workdir.title}.", "The old one is intact.")
    # A local file that stayed behind could later be taken for the real state.
    if file := local_state_file(workdir, place.backend, place.workspace):
        close_to_others(file.replace(file.with_name(f"{file.name}.migrated")))
    return new


def _is_missing_from(new: State, old: State) -> bool:
    is_older = new.lineage == old.lineage and new.serial < old.serial
    return bool(old.resources) and (is_older or not old.resources.items() <= new.resources.items())


def _record_other_workspaces(workdir: Workdir, backend: BackendEntry) -> None:
    """The record is about to name the new backend alone, so each state in the old one gets its own entry."""
    for workspace in workspaces_at(workdir, backend):
        there, here = workdir.target(backend, workspace), workdir.target(workdir.backend, workspace)
        if (
            workspace == workdir.workspace
            or there.place == here.place
            or _at(workdir, here)
            or _at(workdir, there)
        ):
            continue
        if (state := state_at(workdir, backend, workspace)).resources:
            workdir.remember(there.holding(state))
