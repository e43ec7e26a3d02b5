"""Running the rewritten app in the copy."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import terraloom
from terraloom.errors import SynthesisError
from terraloom.migrate import probe
from terraloom.migrate.failures import explain_failure, explain_refusal
from terraloom.migrate.notices import Notice, Place
from terraloom.migrate.output import Output, read_output
from terraloom.migrate.scratch import Scratch
from terraloom.project import Settings
from terraloom.workflow.app.program import run_app

_RUNNER = re.compile(
    r"\b(?:pipenv|poetry|uv|pdm|hatch|rye)\s+run\s+(?:--[\w=-]+\s+)*(?:python[\d.]*\s+|(?=\S+\.py\b))"
)
_PYTHON = re.compile(r"(?<![^\s;&|])python[\d.]*(?=\s)")


class Trial(NamedTuple):
    output: Output
    # Whether the text rule would have stopped the app. The probe marks such strings and goes on.
    refused_text: bool
    # The lines that would have stopped it for treating a reference as its value.
    edits: list[Notice]


def trial_command(settings: Settings) -> str | None:
    """The app's command, less a package manager in front, which would set up an environment for the copy."""
    if not settings.app:
        return None
    own = [Path(settings.root, ".venv", name) for name in ("bin/python", "Scripts/python.exe")]
    python = str(next((path for path in own if path.exists()), sys.executable))
    quoted = subprocess.list2cmdline([python]) if os.name == "nt" else shlex.quote(python)
    command = _RUNNER.sub(lambda _: f"{quoted} ", settings.app)
    return _PYTHON.sub(lambda found: found[0] if shutil.which(found[0]) else quoted, command)


def synthesize(scratch: Scratch, settings: Settings, context: Mapping[str, str]) -> Trial | Notice:
    """What the app in the copy writes with that much more context, or why it writes nothing."""
    hook, failure, refused, refusals = (
        scratch.folder / name for name in ("hook", "failure", "refused", "refusals")
    )
    hook.mkdir(exist_ok=True)
    shutil.copyfile(probe.__file__, hook / "sitecustomize.py")
    failure.unlink(missing_ok=True)
    refused.unlink(missing_ok=True)
    refusals.write_bytes(b"")
    trial = {
        "library": str(Path(terraloom.__file__).parent.parent),
        "root": str(scratch.real),
        "copy": str(scratch.root),
        "failure": str(failure),
        "refused": str(refused),
        "refusals": str(refusals),
    }
    env = {
        probe.VARIABLE: json.dumps(trial),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(hook), os.environ.get("PYTHONPATH")])),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PWD": str(scratch.root),
        "TERRALOOM_BRIEF_ERRORS": "",
    }
    outdir = scratch.path_of(Path(os.path.normpath(scratch.real / settings.output)))
    in_copy = settings._replace(
        root=str(scratch.root), app=trial_command(settings), context={**settings.context, **context}
    )
    try:
        manifest, _ = run_app(in_copy, os.path.relpath(outdir, scratch.root), hcl=False, env=env)
    except SynthesisError as error:
        if not failure.exists():
            return Notice(error.message, scratch.relocate(error.hint))
        return explain_failure(
            json.loads(scratch.relocate(failure.read_text(encoding="utf-8"))), scratch.real
        )
    for stack in manifest["stacks"].values():
        for note in stack.get("annotations", []):
            if note["level"] == "@cdktf/error":
                place = Place.parse(scratch.relocate("".join(note["stacktrace"][:1])))
                fix = "An error annotation stops every command. CDKTF ran no aspect that was on the app."
                return Notice(note["message"], fix, place, note["constructPath"])
    output = read_output(outdir, scratch.relocate)
    if not all(stack.constructs is not None for stack in output.values()):
        return Notice(
            "the app's output was not written by terraloom.", "Run the app's Python without -I, -E or -S."
        )
    noted = dict.fromkeys(scratch.relocate(refusals.read_text(encoding="utf-8")).splitlines())
    return Trial(
        output, refused.exists(), [explain_refusal(*json.loads(line), root=scratch.real) for line in noted]
    )
