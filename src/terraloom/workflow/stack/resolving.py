"""Find the backend that the engine will really use, where variables or `-backend-config` have a say."""

import hashlib
import json
import re
from typing import Any

from terraloom.errors import EngineError
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends
from terraloom.workflow.stack.initialising import backend_options
from terraloom.workflow.stack.state_reading import connected_to
from terraloom.workflow.stack.variables import given_variables
from terraloom.workflow.stack.workdir import Workdir


def is_open_ended(workdir: Workdir, backend: BackendEntry) -> bool:
    return is_templated(workdir, backend) or bool(backend_options(workdir))


def is_templated(workdir: Workdir, backend: BackendEntry) -> bool:
    has_template = re.search(r"(?<!\$)\$\{|(?<!%)%\{", json.dumps(backend["config"]))
    return bool(has_template) and workdir.context.engine.kind == "opentofu"


def resolve_backend(workdir: Workdir) -> None:
    """Make `workdir.backend` the real one. The answer is kept for as long as the question stays the same."""
    if workdir.is_resolved:
        return
    with workdir.busy:
        if not workdir.is_resolved and is_open_ended(workdir, workdir.declared):
            question, kept = _question(workdir), workdir.records.private.get("resolved", {})
            workdir.backend = kept.get(question) or resolved(workdir, workdir.declared)
            if question:
                workdir.records.update_private({"resolved": {question: workdir.backend}})
        workdir.is_resolved = True


def _question(workdir: Workdir) -> str:
    """A digest of all that the backend depends on. Empty if it calls a function, which may read files."""
    context, configuration = workdir.context, workdir.configuration
    code = json.dumps([workdir.declared, configuration.early_locals])
    files = [workdir.folder / option for option in backend_options(workdir) if "=" not in option]
    facts = [
        *(code, context.engine.kind, workdir.workspace, backend_options(workdir), configuration.variables),
        given_variables(workdir),
        [file.read_bytes().hex() for file in files if file.is_file()],
    ]
    return "" if "(" in code else hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()


def resolved(workdir: Workdir, backend: BackendEntry) -> BackendEntry:
    """A backend with all its settings as plain values. Only the engine can work them out."""
    with connected_to(workdir, backend, workdir.workspace, backend_options(workdir)) as scratch:
        found = backends.initialised_backend(scratch)
    if found is None:
        raise EngineError(f'the engine did not say which backend stack "{workdir.stack.name}" uses.')
    config = {key: value for key, value in found["config"].items() if value not in ([], {})}
    is_tofu = workdir.context.engine.kind == "opentofu"
    return {"type": found["type"], "config": _as_template(config) if is_tofu else config}


def reader_settings(producer: Workdir, workspace: str) -> dict[str, Any] | None:
    """The `config` with which another stack reads this one's state, if synthesis could not know it."""
    backend = producer.backend
    moves = producer.files.moves(backend).keys() - ({"workspace_dir"} if workspace == "default" else set())
    if backend == producer.declared and not moves:
        return None
    config = producer.files.outside(backend)["config"]
    if backend["type"] == "cloud":
        config = config | {"workspaces": {"name": config.get("workspaces", {}).get("name")}}
    return config if producer.context.engine.kind == "opentofu" else _as_template(config)


def _as_template(config: dict[str, Any]) -> dict[str, Any]:
    escaped: dict[str, Any] = json.loads(json.dumps(config).replace("${", "$${").replace("%{", "%%{"))
    return escaped
