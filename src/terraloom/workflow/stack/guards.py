"""Checks that keep a run from forgetting infrastructure that exists, and so from creating it twice."""

from __future__ import annotations

import json
import shlex
from pathlib import Path

from terraloom.errors import GuardError
from terraloom.errors.wording import counted
from terraloom.project.file_names import default_state_file
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.stack.state_reading import read_state, state_at
from terraloom.workflow.stack.workdir import ERRORED_STATE, Workdir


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
    if deployed and deployed["resources"] and read_state(workdir).lineage != deployed["lineage"]:
        resources = counted(deployed["resources"], "resource")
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
    first = workdirs[0]
    if first.workspace == "default" and state_at(first, backends.with_credentials(stray, root)).resources:
        raise GuardError(
            "this state has resources, but no stack uses it, so they would be created again.",
            f"Name it after its stack, as in {default_state_file(first.stack.name)}, or move it away.",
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
