"""Plans kept in a file for a later deploy: a zip of the engine's own plan files and an index."""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from terraloom._support.aside import write_file
from terraloom._version import __version__
from terraloom.errors import GuardError, ProjectError
from terraloom.plans.gate import Reviewer
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.stacks import select
from terraloom.workflow.plan import circumstances
from terraloom.workflow.plan.circumstances import PLAN_AGAIN
from terraloom.workflow.plan.plan_files import PlanFile
from terraloom.workflow.plan.planner import Planned, Planner
from terraloom.workflow.stack.session import Session
from terraloom.workflow.stack.state_reading import read_state
from terraloom.workflow.stack.workdir import Workdir

FORMAT = 1
_INDEX = "terraloom-plan.json"
_INDEX_KEYS = {"engine": str, "partial": bool, "refresh_only": bool, "stacks": dict}
_ENTRY_KEYS = {"file": str, "changes": bool, "configuration": str, "inputs": str, "retained": dict}


def save_plans(session: Session, planned: Mapping[str, Planned], file: Path) -> None:
    """A preview is listed, but has no plan to save."""
    stacks: dict[str, Any] = {}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number, (name, (plan, plan_file)) in enumerate(planned.items()):
            stacks[name] = None
            if plan_file and not plan_file.is_preview and not plan_file.generated:
                archive.writestr(f"{number}.tfplan", plan_file.file.read_bytes())
                stacks[name] = {
                    "file": f"{number}.tfplan",
                    "changes": plan.has_changes,
                    "configuration": plan_file.workdir.configuration.digest,
                    "inputs": _planned_inputs(session, plan_file),
                    "retained": plan_file.retained,
                    "circumstances": circumstances.of(plan_file),
                }
        index = {
            "format": FORMAT,
            "engine": f"{session.engine.title} {session.engine.version}",
            "partial": bool(session.options.targets),
            "refresh_only": session.options.refresh_only,
            "stacks": stacks,
        }
        archive.writestr(_INDEX, json.dumps(index, indent=2))
    write_file(file, content.getvalue(), private=True)


def load_plans(
    session: Session, file: Path, patterns: Sequence[str], reviewers: Sequence[Reviewer]
) -> tuple[Planner, dict[str, Planned]]:
    """The saved plans of the matching stacks, or of all, provided that each is still true."""
    index, contents = _read(file)
    names = select(index["stacks"], patterns) if patterns else list(index["stacks"])
    entries = {name: index["stacks"][name] for name in names}
    if previews := [name for name, entry in entries.items() if entry is None]:
        ready = " ".join(name for name, entry in entries.items() if entry)
        raise GuardError(
            f"the plan of {', '.join(previews)} is only a preview, which cannot be applied.",
            f"Apply the rest with `terraloom deploy --plan {file} {ready}`, then plan again."
            if ready
            else PLAN_AGAIN,
            where=str(file),
        )
    if index["engine"] != (engine := f"{session.engine.title} {session.engine.version}"):
        raise GuardError(
            f"the plan was made by {index['engine']}, not {engine}.", PLAN_AGAIN, where=str(file)
        )
    for name, entry in entries.items():
        if name not in session.stacks or not _is_unchanged(session.workdir(name), entry["configuration"]):
            raise GuardError(f'stack "{name}" has changed since it was planned.', PLAN_AGAIN, where=str(file))
        circumstances.check_workspace(session.workdir(name), entry.get("circumstances"))
    session.check_variables(names)
    session.require_open(names)

    session.options = session.options._replace(refresh_only=index["refresh_only"])
    planner, planned = Planner(session, names, reviewers), {}
    planner.always_partial = index["partial"]
    for number, (name, entry) in enumerate(entries.items()):
        if _inputs(session, name, {}) != entry["inputs"]:
            raise GuardError(
                f'a value that stack "{name}" reads has changed since it was planned.', PLAN_AGAIN
            )
        plan_file = PlanFile(
            session.workdir(name), session.scratch / f"saved-{number}.tfplan", entry["changes"]
        )
        plan_file.file.write_bytes(contents[entry["file"]])
        plan_file.retained = entry["retained"]
        circumstances.check(plan_file, entry.get("circumstances"))
        planned[name] = Planned(planner.describe(plan_file), plan_file)
    return planner, planned


def _is_unchanged(workdir: Workdir, digest: str) -> bool:
    """A configuration names the release that wrote it, which is no reason to refuse the first one's plans."""
    if workdir.configuration.digest == digest:
        return True
    content = b"".join(map(Path.read_bytes, configuration_files(workdir.folder)))
    as_then = content.replace(f'"version": "{__version__}"'.encode(), b'"version": "0.1.0"', 1)
    return hashlib.sha256(as_then).hexdigest() == digest


def _read(file: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    content = io.BytesIO(file.read_bytes())
    try:
        with zipfile.ZipFile(content) as archive:
            index = json.loads(archive.read(_INDEX))
            if index["format"] > FORMAT:
                raise ProjectError(
                    "a newer terraloom saved this plan.", "Upgrade terraloom.", where=str(file)
                )
            contents = {
                entry["file"]: archive.read(entry["file"])
                for entry in _checked(index, _INDEX_KEYS)["stacks"].values()
                if entry is not None and _checked(entry, _ENTRY_KEYS)
            }
            for entry in filter(None, index["stacks"].values()):
                if "circumstances" in entry:  # Earlier releases saved none.
                    _checked(entry["circumstances"], circumstances.KEYS)
            return index, contents
    except ProjectError:
        raise
    except Exception:  # What zipfile raises for damage shares no narrower base.
        raise ProjectError(
            "this is not a whole plan saved by terraloom.",
            "Save one with `terraloom plan --out FILE`.",
            where=str(file),
        ) from None


def _checked(table: Any, types: Mapping[str, type]) -> Any:
    if not all(isinstance(table[key], kind) for key, kind in types.items()):
        raise TypeError
    return table


# The engine notices when a stack's own state has moved on, but not when a producer's has.
def _planned_inputs(session: Session, plan_file: PlanFile) -> str:
    seen = plan_file.document().remote_outputs if plan_file.workdir.stack.metadata["reads"] else {}
    return _inputs(session, plan_file.workdir.stack.name, seen)


def _inputs(session: Session, stack: str, seen: Mapping[str, dict[str, Any]]) -> str:
    """A digest of what a stack reads: as `seen` by each data source, or else as it is deployed."""
    values = {}
    for producer, read in session.stacks[stack].metadata["reads"].items():
        # A targeted plan may not have read it at all.
        if (outputs := seen.get(read["dataSource"])) is None:
            outputs = {
                name: output.value for name, output in read_state(session.open(producer)).outputs.items()
            }
        values[producer] = [outputs.get(name) for name in read["outputs"]]
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
