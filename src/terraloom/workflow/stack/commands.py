"""Run the engine in a stack's folder, and place what it complains of in the user's program."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from terraloom.engine.runner import Changes, Engine, Event
from terraloom.workflow.model.results import Diagnostic, StackFailure
from terraloom.workflow.stack.arguments import early_variable_flags
from terraloom.workflow.stack.diagnostics import Locator
from terraloom.workflow.stack.initialising import initialise, initialise_offline
from terraloom.workflow.stack.workdir import Workdir

# How the engines say that `init` was skipped wrongly, say because the plugin cache has been emptied.
_NEEDS_INIT = re.compile(r"\b(terraform|tofu) init\b|Required plugins are not installed|Module not installed")


def read(
    workdir: Workdir,
    command: str,
    *operands: str,
    folder: Path | None = None,
    engine: Engine | None = None,
    env: Changes | None = None,
) -> str:
    """The output of a command, such as "state pull", that changes nothing."""
    arguments = (*command.split(), *early_variable_flags(workdir), *operands)
    with workdir.busy:
        done = (engine or workdir.context.engine).call(folder or workdir.folder, *arguments, env=env)
        if done.code and folder is None and _NEEDS_INIT.search(done.stderr):
            initialise(workdir, force=True)
            return read(workdir, command, *operands, folder=workdir.folder, engine=engine)
    if done.code:
        raise workdir.failure(done.stderr)
    return done.stdout


def stream(
    workdir: Workdir,
    arguments: Sequence[str],
    folder: Path,
    on_event: Callable[[Event], None],
    env: Changes | None = None,
) -> tuple[int, Callable[[], list[Diagnostic]]]:
    """Run a `-json` command. Ask for its diagnostics once every secret that they may hold is known."""
    reports: list[dict[str, Any]] = []

    def receive(event: Event) -> None:
        if event.get("type") == "diagnostic":
            reports.append(event["diagnostic"])
        elif event.get("type") == "state_lock_acquire":
            workdir.context.observer.notice(workdir.stack.name, "waiting for the state lock")
        else:
            on_event(event)

    done = workdir.context.engine.stream(folder, *arguments, on_event=receive, env=env)

    def diagnostics() -> list[Diagnostic]:
        locator = Locator(workdir.stack, folder, workdir.context.secrets)
        found = locator.from_json(reports)
        if done.code not in (0, 2) and not any(item.severity == "error" for item in found):
            found += locator.from_text(done.stderr or f"the engine ended with code {done.code}.")
        return found

    return done.code, diagnostics


def needs_init(diagnostics: Sequence[Diagnostic]) -> bool:
    return any(item.severity == "error" and _NEEDS_INIT.search(str(item)) for item in diagnostics)


def validate_stack(workdir: Workdir) -> list[Diagnostic]:
    """The engine's own verdict, which needs the providers but no backend and no credentials."""
    try:
        environment = initialise_offline(workdir)
    except StackFailure as failure:
        return list(failure.diagnostics)
    with workdir.phase("validating"):
        flags = early_variable_flags(workdir)
        done = workdir.context.engine.call(workdir.folder, "validate", "-json", *flags, env=environment)
    try:
        reports = json.loads(done.stdout)["diagnostics"]
    except (ValueError, KeyError):
        return list(workdir.failure(done.stderr).diagnostics)
    return Locator(workdir.stack, workdir.folder, workdir.context.secrets).from_json(reports)
