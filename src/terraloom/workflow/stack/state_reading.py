"""Read a stack's state, in its own backend or in any other."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from terraloom._support.aside import write_file
from terraloom.engine import Engine
from terraloom.plans.state import State, parse_state
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.files import sibling_folder
from terraloom.workflow.stack.commands import read
from terraloom.workflow.stack.initialising import install, starting_lock
from terraloom.workflow.stack.workdir import SELECTED_WORKSPACE, Workdir


def read_state(workdir: Workdir, engine: Engine | None = None) -> State:
    """The state of a stack that has been initialised."""
    secrets = workdir.context.secrets
    local = _local_state(workdir, workdir.backend)
    return local or parse_state(read(workdir, "state pull", engine=engine), secrets)


def state_at(workdir: Workdir, backend: BackendEntry) -> State:
    """The state in any backend, read without touching this folder's own initialisation."""
    if local := _local_state(workdir, backend):
        return local
    with connected_to(workdir, backend) as scratch:
        return parse_state(read(workdir, "state pull", folder=scratch), workdir.context.secrets)


@contextmanager
def connected_to(workdir: Workdir, backend: BackendEntry) -> Iterator[Path]:
    """A scratch folder, initialised with the least configuration that can read a backend."""
    workdir.context.secrets.add(backends.private_settings(backend["config"]))
    document = {"terraform": backends.backend_document(backend)}
    if configuration_files(workdir.folder):
        if encryption := workdir.configuration.encryption:
            document["terraform"]["encryption"] = encryption
        if variables := workdir.configuration.variables:
            document["variable"] = {name: {"default": each.default} for name, each in variables.items()}
    with sibling_folder(workdir.folder) as scratch:
        write_file(scratch / "backend.tf.json", json.dumps(document))
        if backend["type"] != "local" and workdir.workspace != "default":
            write_file(scratch / SELECTED_WORKSPACE, workdir.workspace)
        # `init` also installs the providers that the state names.
        install(workdir, scratch, starting_lock(workdir))
        yield scratch


def local_state_file(workdir: Workdir, backend: BackendEntry) -> Path | None:
    if backend["type"] != "local":
        return None
    if workdir.workspace == "default":
        return workdir.context.root / str(workdir.locate(backend)["config"]["path"])
    workspaces = str(backend["config"].get("workspace_dir") or "terraform.tfstate.d")
    return workdir.folder / workspaces / workdir.workspace / "terraform.tfstate"


def _local_state(workdir: Workdir, backend: BackendEntry) -> State | None:
    """None where only the engine can read it."""
    if (file := local_state_file(workdir, backend)) is None:
        return None
    text = file.read_text(encoding="utf-8-sig", errors="replace") if file.exists() else ""
    is_encrypted = '"encrypted_data"' in text and '"resources"' not in text
    return None if is_encrypted else parse_state(text, workdir.context.secrets, str(file))
