"""What many test modules need: the repository's folders and a plain way to run an engine."""

import atexit
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
# For what one test process shares, also while tests are being collected.
SCRATCH = Path(tempfile.mkdtemp(prefix="terraloom-tests-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)


def run(*command, cwd=None, env=None, stdin=None):
    """The standard output of a command that must succeed."""
    done = subprocess.run(command, cwd=cwd, env=env, input=stdin, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{command} exited with {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def validate(engine, folder):
    run(engine, "init", "-input=false", "-no-color", "-backend=false", cwd=folder)
    run(engine, "validate", "-no-color", cwd=folder)


def apply(engine, folder):
    """Apply the configuration in a folder, and return its outputs."""
    run(engine, "init", "-input=false", "-no-color", cwd=folder)
    run(engine, "apply", "-input=false", "-no-color", "-auto-approve", cwd=folder)
    outputs = json.loads(run(engine, "output", "-json", cwd=folder))
    return {name: output["value"] for name, output in outputs.items()}
