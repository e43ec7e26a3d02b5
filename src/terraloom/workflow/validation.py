"""Find what synthesis alone cannot: output that differs from run to run, and what the engine rejects."""

from __future__ import annotations

import json
from itertools import accumulate, zip_longest
from pathlib import Path

from terraloom.project import Settings
from terraloom.workflow.app import run_app
from terraloom.workflow.arguments import early_variable_flags
from terraloom.workflow.configuration import configuration_files
from terraloom.workflow.diagnostics import Locator
from terraloom.workflow.results import Diagnostic, StackFailure
from terraloom.workflow.session import Session
from terraloom.workflow.workdir import Workdir

_UNSTABLE = "this differs each time the app runs, so every plan would change it."
_CAUSES = (
    "Either Python hashed or encoded a string with a reference in it, which only the engine can do "
    "(with Fn.sha256 and the like), or the app uses the time, random numbers or the order of a set."
)


def check_repeatable(settings: Settings, session: Session, names: list[str]) -> dict[str, list[Diagnostic]]:
    """Synthesize again. References have new markers in each process, so one that was mangled shows up."""
    first = {
        name: {file: file.read_bytes() for file in configuration_files(session.stacks[name].folder)}
        for name in names
    }
    run_app(settings)
    return {name: _differences(session.workdir(name), files) for name, files in first.items()}


def _differences(workdir: Workdir, first: dict[Path, bytes]) -> list[Diagnostic]:
    reports = []
    for file, content in first.items():
        old, new = content.split(b"\n"), file.read_bytes().split(b"\n")
        starts = accumulate((len(line) + 1 for line in new), initial=0)
        for start, (was, now) in zip(starts, zip_longest(old, new), strict=False):
            if was != now:
                place = {"filename": file.name, "start": {"byte": start}}
                reports.append({"summary": _UNSTABLE, "detail": _CAUSES, "range": place})
                if len(old) != len(new):
                    break  # Every line from here on is shifted.
    return Locator(workdir.stack, workdir.folder, workdir.session.secrets).from_json(reports)


def validate_stack(workdir: Workdir) -> list[Diagnostic]:
    """The engine's own verdict, which needs the providers but no backend and no credentials."""
    session = workdir.session
    try:
        environment = workdir.initialise_offline()
        with workdir.phase("validating"):
            done = session.engine.call(
                workdir.folder, "validate", "-json", *early_variable_flags(workdir), env=environment
            )
    except StackFailure as failure:
        return list(failure.diagnostics)
    try:
        reports = json.loads(done.stdout)["diagnostics"]
    except (ValueError, KeyError):
        return list(workdir.failure(done.stderr).diagnostics)
    return Locator(workdir.stack, workdir.folder, session.secrets).from_json(reports)
