"""Read a stack's state, in its own backend or in any other."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from terraloom._support.aside import write_file
from terraloom.engine import Engine
from terraloom.plans.state import State, parse_state
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.files import sibling_folder
from terraloom.workflow.stack.commands import read
from terraloom.workflow.stack.initialising import install, starting_lock
from terraloom.workflow.stack.workdir import Workdir


def read_state(workdir: Workdir, engine: Engine | None = None) -> State:
    """The state of a stack that has been initialised."""
    local = _local_state(workdir, workdir.backend, workdir.workspace)
    return local or parse_state(read(workdir, "state pull", engine=engine), workdir.context.secrets)


def state_at(workdir: Workdir, backend: BackendEntry, workspace: str | None = None) -> State:
    """The state in any backend, read without touching this folder's own initialisation."""
    local = _local_state(workdir, backend, workspace := workspace or workdir.workspace)
    return local or parse_state(ask(workdir, backend, workspace, "state pull"), workdir.context.secrets)


def ask(workdir: Workdir, backend: BackendEntry, workspace: str, command: str, *operands: str) -> str:
    """The output of a command that needs nothing but a backend."""
    if backend["type"] == "local":
        backend, workspace = workdir.files.in_workspace(backend, workspace), "default"
    with connected_to(workdir, backend, workspace) as scratch:
        return read(workdir, command, *operands, folder=scratch, env=backends.selecting(workspace))


def workspaces_at(workdir: Workdir, backend: BackendEntry) -> list[str]:
    if backend["type"] == "local":
        workdir.files.move_out(backend)
        folder = Path(workdir.files.outside(backend)["config"]["workspace_dir"])
        return ["default", *sorted(file.parent.name for file in folder.glob("*/terraform.tfstate"))]
    if not backends.has_workspaces(backend):
        return ["default"]
    # Where `default` cannot be used, as in the cloud backend, the present one can.
    listed = ask(workdir, backend, workdir.workspace, "workspace list")
    return [name for name in listed.split() if name != "*"]


@contextmanager
def connected_to(
    workdir: Workdir, backend: BackendEntry, workspace: str, options: Sequence[str] = ()
) -> Iterator[Path]:
    """A scratch folder, initialised with the least configuration that can read a backend."""
    workdir.context.secrets.add(backends.private_settings(backend["config"]))
    document: dict[str, Any] = {"terraform": backends.backend_document(backend)}
    if configuration_files(workdir.folder):
        configuration = workdir.configuration
        if configuration.encryption:
            document["terraform"]["encryption"] = configuration.encryption
        if configuration.early_locals:
            document["locals"] = configuration.early_locals
        if variables := configuration.variables:
            document["variable"] = {name: {"default": each.default} for name, each in variables.items()}
    with sibling_folder(workdir.folder) as scratch:
        write_file(scratch / "backend.tf.json", json.dumps(document))
        # `init` also installs the providers that the state names.
        install(workdir, scratch, starting_lock(workdir), workspace=workspace, options=options)
        yield scratch


def local_state_file(workdir: Workdir, backend: BackendEntry, workspace: str) -> Path | None:
    if backend["type"] != "local":
        return None
    workdir.files.move_out(backend)
    return Path(workdir.files.in_workspace(backend, workspace)["config"]["path"])


def _local_state(workdir: Workdir, backend: BackendEntry, workspace: str) -> State | None:
    """None where only the engine can read it."""
    if (file := local_state_file(workdir, backend, workspace)) is None:
        return None
    text = file.read_text(encoding="utf-8-sig", errors="replace") if file.exists() else ""
    is_encrypted = '"encrypted_data"' in text and '"resources"' not in text
    return None if is_encrypted else parse_state(text, workdir.context.secrets, str(file))
