"""The engine's verdict on a stack, kept for as long as all that it rests on stays the same."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from terraloom._support.aside import write_file
from terraloom.project.file_names import METADATA_FILE
from terraloom.workflow.model.results import Diagnostic, StackFailure
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.stack.arguments import invocation
from terraloom.workflow.stack.diagnostics import Locator
from terraloom.workflow.stack.initialising import initialise_offline
from terraloom.workflow.stack.session import Session
from terraloom.workflow.stack.workdir import Workdir

_VERDICT = ".terraform/terraloom-verdict.json"
_CODE = (".tf", ".tofu", ".json", ".tfvars", ".hcl")
# The engine works these out as it validates, and what they look at is not known here.
_LOOKS_OUTSIDE = re.compile(
    rb"(?:file(?:exists|set|md5|base64\w*|sha\d+)?|provider::[\w:-]+)(?:\s|\\[nrt])*\("
)
# What a shell changes by itself.
_PASSING = ("_", "PWD", "OLDPWD", "SHLVL")


def validate_stacks(session: Session, names: Sequence[str]) -> dict[str, list[Diagnostic]]:
    """Each stack's verdict. All are initialised first, since a running provider blocks the cache."""

    def prepare(name: str, _: object) -> list[Diagnostic]:
        try:
            initialise_offline(session.workdir(name))
        except StackFailure as failure:
            return list(failure.diagnostics)
        return []

    session.engine  # noqa: B018 - found once, before the threads start.
    at_once, parallelism = dict.fromkeys(names, ()), session.options.parallelism
    failures = run_in_order(at_once, prepare, parallelism)
    return run_in_order(
        at_once, lambda name, _: failures[name] or validate_stack(session.workdir(name)), parallelism
    )


def validate_stack(workdir: Workdir) -> list[Diagnostic]:
    """The engine's own verdict, which needs the providers but no backend and no credentials."""
    try:
        data = initialise_offline(workdir)
        arguments, variables = invocation(workdir, "validate", "-json")
        question = _question(workdir, data, arguments)
        if (reports := _kept(workdir, question)) is None:
            with workdir.phase("validating"):
                env = {**variables, "TF_DATA_DIR": data}
                done = workdir.context.engine.call(workdir.folder, *arguments, env=env)
            try:
                reports = json.loads(done.stdout)["diagnostics"]
            except (ValueError, KeyError):
                raise workdir.failure(done.stderr) from None
            # An error may pass, as when a provider could not start. So may an edit that was made meanwhile.
            if question and not done.code and question == _question(workdir, data, arguments):
                write_file(workdir.folder / _VERDICT, json.dumps({question: reports}), private=True)
    except StackFailure as failure:
        return list(failure.diagnostics)
    return Locator(workdir.stack, workdir.folder, workdir.context.secrets).from_json(reports)


def _kept(workdir: Workdir, question: str) -> list[dict[str, Any]] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return list(json.loads((workdir.folder / _VERDICT).read_bytes())[question])
    return None


def _question(workdir: Workdir, data: str, arguments: list[str]) -> str:
    """A digest of the engine, its providers, the environment, the variables and every module's code.

    Empty if the verdict may rest on more.
    """
    engine, folder = workdir.context.engine, workdir.folder
    if engine.has_own_providers:
        return ""
    environment = sorted(item for item in os.environ.items() if item[0] not in _PASSING)
    facts: list[object] = [engine.path, engine.version, environment]
    try:
        for word in arguments:
            file = word.removeprefix("-var-file=")
            facts.append(word if file == word else Path(file).read_bytes().hex())
        for file_of_code in _code(folder, data):
            if _LOOKS_OUTSIDE.search(content := file_of_code.read_bytes()):
                return ""
            facts.append([str(file_of_code), hashlib.sha256(content).hexdigest()])
        for program in sorted((folder / data).glob("providers/*/*/*/*/*/*")):
            facts.append([program.name, (status := program.stat()).st_size, status.st_mtime_ns])
    except (OSError, ValueError, KeyError):
        return ""
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _code(folder: Path, data: str) -> list[Path]:
    """With the lock file and the tests, which `validate` reads too."""
    listing = folder / data / "modules" / "modules.json"
    modules = json.loads(listing.read_bytes())["Modules"] if listing.exists() else []
    folders = {folder, folder / "tests", *(folder / module["Dir"] for module in modules)}
    files = (file for each in folders for file in each.glob("*") if file.name.endswith(_CODE))
    return sorted(file for file in files if file.is_file() and file != folder / METADATA_FILE)
