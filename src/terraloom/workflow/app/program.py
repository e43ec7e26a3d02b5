"""Run a project's app, and make sure that the output is from this very run."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import NamedTuple

from terraloom.checks import with_checks
from terraloom.engine.home import user_cache
from terraloom.errors import ProjectError, SynthesisError
from terraloom.project import Settings
from terraloom.project.file_names import MANIFEST_FILE
from terraloom.project.manifest import ManifestFile, read_manifest
from terraloom.project.settings import context_from_environment

DEFAULT_PROGRAM = "main.py"


class AppRun(NamedTuple):
    manifest: ManifestFile
    printed: str  # The app's own standard output and error.


def run_app(
    settings: Settings,
    outdir: str | os.PathLike[str] | None = None,
    *,
    hcl: bool | None = None,
    env: Mapping[str, str | None] | None = None,
) -> AppRun:
    """Run the app in the project's folder, as CDKTF's command line would. `env` is laid over last."""
    outdir = os.fspath(settings.output if outdir is None else outdir)
    manifest_path = os.path.join(settings.root, outdir, MANIFEST_FILE)
    before = _identity(manifest_path)
    given = {**_environment(settings, outdir, hcl), **(env or {})}
    environment = {name: value for name, value in given.items() if value is not None}
    try:
        done = subprocess.run(
            app_command(settings),
            shell=bool(settings.app),
            cwd=settings.root,
            env=with_checks(environment, user_cache() / "checks"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except ValueError as error:
        raise ProjectError(
            f"cannot start the app: {error}.",
            "Check the `app` and `output` settings.",
            where=settings.file or "",
        ) from None
    printed = done.stdout.decode("utf-8", "replace").rstrip()
    name = settings.app or DEFAULT_PROGRAM
    if done.returncode:
        raise SynthesisError(f"the app (`{name}`) failed with exit code {done.returncode}.", printed)
    if _identity(manifest_path) in (None, before):
        hint = "End the program with `app.synth()`, and give App no `outdir` other than the `output` setting."
        raise SynthesisError(f"the app (`{name}`) wrote nothing to {outdir}.", f"{printed}\n{hint}".strip())
    return AppRun(read_manifest(os.path.dirname(manifest_path)), printed)


def app_command(settings: Settings) -> str | list[str]:
    """A shell command or an argument list. Raises if the folder has no app."""
    if settings.app:
        return settings.app
    if not os.path.isfile(os.path.join(settings.root, DEFAULT_PROGRAM)):
        raise ProjectError(
            f"there is no {DEFAULT_PROGRAM} here, and no `app` setting.",
            "Run `terraloom init` to start a project, or name the command with --app.",
            where=settings.root,
        )
    return [sys.executable, DEFAULT_PROGRAM]


def _environment(settings: Settings, outdir: str, hcl: bool | None) -> dict[str, str]:
    # Variables' values are for the engine: an app that read one would write it into the configuration.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_VAR_")}
    context = {**settings.app_context(), **context_from_environment()}
    environment.update(
        CDKTF_OUTDIR=outdir,
        CDKTF_CONTEXT_JSON=json.dumps(context, default=str),
        CDKTF_CONTINUE_SYNTH_ON_ERROR_ANNOTATIONS="true",
        TERRALOOM_BRIEF_ERRORS=environment.get("TERRALOOM_BRIEF_ERRORS", "1"),
    )
    environment.setdefault("PYTHONIOENCODING", "utf-8")  # On Windows a pipe would get the ANSI code page.
    if hcl is not None:
        environment["SYNTH_HCL_OUTPUT"] = json.dumps(hcl)
    return environment


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
