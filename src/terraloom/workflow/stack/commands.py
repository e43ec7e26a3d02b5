"""Run the engine in a stack's folder, and place what it complains of in the user's program."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from terraloom.engine.private_files import private_state
from terraloom.engine.process import Finished
from terraloom.engine.remote_log import RemoteLog
from terraloom.engine.runner import Changes, Engine, Event
from terraloom.workflow.model.results import Diagnostic
from terraloom.workflow.stack.arguments import invocation
from terraloom.workflow.stack.diagnostics import Locator
from terraloom.workflow.stack.initialising import initialise
from terraloom.workflow.stack.workdir import Workdir

# How the engines say that `init` was skipped wrongly, say because the plugin cache has been emptied.
_NEEDS_INIT = re.compile(r"\b(terraform|tofu) init\b|Required plugins are not installed|Module not installed")
_WAITING = "waiting for the state lock"
_GROUPS = ("state", "workspace", "providers")


def read(
    workdir: Workdir,
    command: str,
    *operands: str,
    folder: Path | None = None,
    engine: Engine | None = None,
    env: Changes | None = None,
) -> str:
    """The output of a command, such as "state pull", that changes nothing."""
    arguments, variables = invocation(workdir, command, *operands)
    changes = {**variables, **(env or {})}
    with workdir.busy:
        done = (engine or workdir.context.engine).call(folder or workdir.folder, *arguments, env=changes)
        if done.code and folder is None and _NEEDS_INIT.search(done.stderr):
            initialise(workdir, force=True)
            return read(workdir, command, *operands, folder=workdir.folder, engine=engine, env=env)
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
    context, name = workdir.context, workdir.stack.name
    reports: list[dict[str, Any]] = []
    remote = RemoteLog()

    def receive(event: Event) -> None:
        if event.get("type") == "text":
            event = remote.read(event["@message"]) or event
        if event.get("type") == "diagnostic":
            reports.append(event["diagnostic"])
        elif event.get("type") == "remote_run":
            context.observer.notice(name, f"the {arguments[0]} runs at {remote.link}")
        elif event.get("type") == "state_lock_acquire" and not may_ask_first:
            context.observer.notice(name, _WAITING)
        else:
            on_event(event)

    def run(words: Sequence[str]) -> Finished:
        with private_state(workdir.state_file if arguments[0] == "apply" else None):
            return context.engine.stream(folder, *words, on_event=receive, env={**variables, **(env or {})})

    words, variables = invocation(workdir, *arguments)
    # The engine names a lock's holder only when it gives up. A remote run has its own use for the timeout.
    may_ask_first = context.options.lock_timeout > 0 and workdir.backend["type"] not in ("cloud", "remote")
    done = run(
        [re.sub("^-lock-timeout=.*", "-lock-timeout=0s", word) for word in words] if may_ask_first else words
    )
    if may_ask_first and done.code == 1 and (refusal := next(filter(_is_lock_refusal, reports), None)):
        context.observer.notice(
            name, context.secrets.hide(_WAITING + _holder(workdir, refusal.get("detail", "")))
        )
        reports.clear()
        done = run(words)
    if remote.link and done.code and context.stop.requested:
        context.observer.warning(name, f"the remote run may go on without terraloom: see {remote.link}")

    def diagnostics() -> list[Diagnostic]:
        locator = Locator(workdir.stack, folder, context.secrets)
        found = locator.from_json(reports)
        if done.code not in (0, 2):
            said = [remote.complaints]
            if not any(item.severity == "error" for item in found):
                said.append(done.stderr or ("" if any(said) else f"the engine ended with code {done.code}."))
            found += [item for text in said if text for item in locator.from_text(text)]
        return found

    return done.code, diagnostics


def _is_lock_refusal(report: dict[str, Any]) -> bool:
    return bool(report["summary"] == "Error acquiring the state lock")


def _holder(workdir: Workdir, detail: str) -> str:
    facts = dict(re.findall(r"(?m)^ +(ID|Operation|Who|Created): +(\S.*)$", detail))
    if "Who" not in facts or workdir.backend["type"] == "pg":  # That backend describes the one who asks.
        return ""
    operation = facts.get("Operation", "").removeprefix("OperationType").lower() or "a run"
    since = facts.get("Created", "")[:19]
    return f", held by {facts['Who']} for {operation} since {since} UTC (lock {facts.get('ID', '')})"


def attach(workdir: Workdir, arguments: Sequence[str]) -> int:
    """Run the user's own command on this process's input and output, and return its exit code."""
    has_two_words = arguments[0] in _GROUPS and any(word[:1] != "-" for word in arguments[1:2])
    length = 2 if has_two_words else 1
    words, variables = invocation(workdir, " ".join(arguments[:length]), *arguments[length:])
    with private_state(workdir.state_file):
        return workdir.context.engine.attach(workdir.folder, *words, env=variables)


def needs_init(diagnostics: Sequence[Diagnostic]) -> bool:
    return any(item.severity == "error" and _NEEDS_INIT.search(str(item)) for item in diagnostics)
