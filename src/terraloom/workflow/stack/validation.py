"""The engine's own verdict on a stack, which needs the providers but no backend and no credentials."""

from __future__ import annotations

import json

from terraloom.workflow.model.results import Diagnostic, StackFailure
from terraloom.workflow.stack.arguments import early_variable_flags
from terraloom.workflow.stack.diagnostics import Locator
from terraloom.workflow.stack.workdir import Workdir


def validate_stack(workdir: Workdir) -> list[Diagnostic]:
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
