"""Checks that keep a run from forgetting infrastructure that exists, and so from creating it twice."""

from __future__ import annotations

import json
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from terraloom.errors import GuardError
from terraloom.errors.wording import counted
from terraloom.plans.state import State
from terraloom.project.file_names import default_state_file
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.deployments import Creation, Deployment
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.model.state_files import ERRORED_STATE
from terraloom.workflow.stack.state_reading import read_state, state_at
from terraloom.workflow.stack.workdir import Workdir


def errored_state(workdir: Workdir) -> Path | None:
    files = (workdir.files.errored(workspace) for workspace in (workdir.workspace, None))
    return next((file for file in files if file.exists()), None)


def check_errored_state(workdir: Workdir) -> None:
    if file := errored_state(workdir):
        raise errored(workdir, file, ERRORED_STATE)


def errored(workdir: Workdir, file: Path, argument: str) -> GuardError:
    command = shlex.join(["terraloom", "exec", workdir.stack.name, "--", "state", "push", argument])
    return GuardError(
        f"a run could not save the state of {workdir.title}, and left it in this file.",
        f"It may be the only record of what that run created. Recover it with:\n  {command}",
        where=shown_path(file),
    )


def shortfall(state: State, recorded: Sequence[Deployment]) -> str:
    """How a state falls short of what is recorded for it, if it does."""
    if serials := [each.serial for each in recorded if each.lineage and each.lineage == state.lineage]:
        is_older = state.serial < max(serials)
        return f"is older than the one deployed (serial {state.serial}, not {max(serials)})" * is_older
    if resources := max((each.resources for each in recorded), default=0):
        instead = ", which holds another" * bool(state.resources)
        return f"had {counted(resources, 'resource')}, but is no longer in its backend{instead}"
    return ""


def recorded_for(workdir: Workdir, state: State) -> list[Deployment]:
    """What is recorded for the stack's place, and for this very state wherever it was."""
    known, place = workdir.records.deployments.of(workdir.workspace), workdir.target().place
    return [each for each in known if each.place == place or (each.lineage and each.lineage == state.lineage)]


def check_state(workdir: Workdir, importing: Collection[str] | None = ()) -> None:
    """Stop unless the state holds all that it is known to have held, or has been reported to.

    What a plan is `importing` is not missed. None puts that part off, until there is a plan to say.
    """
    deployments, target = workdir.records.deployments, workdir.target()
    unsaved = deployments.unsaved(target)
    if workdir.is_checked or not (unsaved or deployments.of(target.workspace)):
        return
    state = read_state(workdir)
    problem = shortfall(state, recorded := recorded_for(workdir, state))
    lacking = [each for each in unsaved if not each.is_in(state)]
    if workdir.reconfigures:
        # Another state that is in use stays known: the environment may select either.
        void = [each for each in recorded if not state.resources or each.lineage == state.lineage]
        deployments.drop(lambda each: bool(problem) and each in void)
        if problem or not recorded:
            workdir.remember(target.holding(state))
        lacking = []
    elif problem:
        raise GuardError(
            f"the state of {workdir.title} {problem}.",
            f"The backend is {backends.describe(workdir.location)}.\n"
            "Going on could create resources again, or lose track of them. Bring back the newest state, or "
            "the environment variables that select it.\n"
            "To use this one on purpose, name the stack with --reconfigure.",
        )
    elif importing is not None and (missed := [each for each in lacking if each.address not in importing]):
        raise not_saved(workdir, missed)
    if unsaved and not lacking:
        workdir.remember(target.holding(state))
        deployments.settle(target)
    workdir.is_checked = importing is not None or not lacking


def not_saved(workdir: Workdir, lacking: Sequence[Creation]) -> GuardError:
    lines = [f"  {each.address}" + f" (id {each.id})" * bool(each.id) for each in lacking]
    command = f"terraloom exec {shlex.quote(workdir.stack.name)} -- import ADDRESS ID"
    return GuardError(
        f"the engine created {counted(len(lacking), 'resource')} of {workdir.title} that the state lacks.",
        workdir.context.secrets.hide("\n".join(lines))
        + "\nThe engine was killed before it saved them, or is still running. Deploying would create them "
        f"again. Import each, with `import_from` or `{command}`.\n"
        "If you have deleted them, pass --reconfigure.",
    )


def check_stray_state(root: Path, workdirs: list[Workdir]) -> None:
    """Plain Terraform, and early CDKTF, kept state under a name that no stack looks for."""
    stray: BackendEntry = {"type": "local", "config": {"path": "terraform.tfstate"}}
    if not (root / "terraform.tfstate").exists() or any(each.location == stray for each in workdirs):
        return
    first = workdirs[0]
    if (
        first.workspace == "default"
        and state_at(first, backends.with_credentials(stray, root), "default").resources
    ):
        raise GuardError(
            "this state has resources, but no stack uses it, so they would be created again.",
            f"Name it after its stack, as in {default_state_file(first.stack.name)}, or move it away.",
            where=shown_path(root / "terraform.tfstate"),
        )


def check_states_are_separate(workdirs: Sequence[Workdir]) -> None:
    """Two stacks with one state would each destroy what the other made."""
    owners: dict[str, str] = {}
    for workdir in workdirs:
        name = workdir.stack.name
        key = json.dumps(
            [backends.identity(workdir.backend, workdir.location), workdir.workspace], sort_keys=True
        )
        if (first := owners.setdefault(key, name)) != name:
            raise _sharing(first, workdir)


def check_choice_is_free(workdir: Workdir, others: Iterable[Workdir]) -> None:
    """The same for a place that this run chose, and that another run may have chosen for another stack."""
    if choice := workdir.target().choice:
        for other in others:
            known = other.records.deployments.of(workdir.workspace)
            if other is not workdir and any(each.place == choice and each.resources for each in known):
                raise _sharing(other.stack.name, workdir)


def _sharing(first: str, workdir: Workdir) -> GuardError:
    return GuardError(
        f'stacks "{first}" and "{workdir.stack.name}" keep their state in one place.',
        f"Each would destroy the other. Move one of them from {backends.describe(workdir.location)}.",
    )


def check_workspaces_agree(workdirs: Mapping[str, Workdir]) -> None:
    """A stack reads its producers in its own workspace, so it would not see what this run does to them."""
    for reader in workdirs.values():
        for producer in (workdirs[name] for name in reader.stack.metadata["reads"] if name in workdirs):
            if producer.workspace != reader.workspace and backends.has_workspaces(producer.declared):
                raise GuardError(
                    f'stack "{reader.stack.name}" is in workspace "{reader.workspace}", but reads stack '
                    f'"{producer.stack.name}", which is in "{producer.workspace}".',
                    "Set TF_WORKSPACE, or select one workspace in both.",
                )
