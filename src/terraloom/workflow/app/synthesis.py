"""Fresh output for one run at a time."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from terraloom._support.aside import SCRATCH_PREFIX, remove_tree, write_file
from terraloom._support.locks import FileLock
from terraloom.errors import GuardError, ProjectError, SynthesisError
from terraloom.project import Settings
from terraloom.project.file_names import MANIFEST_FILE, METADATA_FILE, STACKS_FOLDER
from terraloom.project.manifest import read_manifest
from terraloom.workflow.app.program import app_command, run_app
from terraloom.workflow.model.options import Options
from terraloom.workflow.model.records import Records, private_folder
from terraloom.workflow.model.results import Observer
from terraloom.workflow.model.stacks import Stack, load_stacks
from terraloom.workflow.model.state_files import StateFiles


@contextmanager
def project_lock(root: Path, outdir: Path, timeout: float, observer: Observer) -> Iterator[None]:
    """Wait for any other run in this project to end, and clear away what a killed one left."""
    private = private_folder(root)
    holder = private / "run.holder"
    with FileLock(private / "run.lock") as lock:
        if not lock.try_take():
            who = f" ({holder.read_text('utf-8', 'replace')})" if holder.exists() else ""
            observer.notice("", f"Waiting for another terraloom run in this project to end{who}.")
            if not lock.take(timeout=timeout):
                raise ProjectError(
                    "another terraloom run is still using this project.",
                    "Try again when it has ended, or raise --lock-timeout.",
                    where=str(root),
                )
        user = os.environ.get("USER") or os.environ.get("USERNAME") or "someone"
        write_file(holder, f"{user}, process {os.getpid()}, since {time.strftime('%Y-%m-%d %H:%M:%S')}")
        for folder in (private, outdir / STACKS_FOLDER):
            for scratch in folder.glob(f"{SCRATCH_PREFIX}*"):
                remove_tree(scratch)
        for folder in (outdir / STACKS_FOLDER).glob("*/"):
            StateFiles(root, folder).rescue()
        yield


def synth(settings: Settings, observer: Observer, *, hcl: bool | None = None) -> list[Stack]:
    """A run that only synthesizes."""
    root = Path(os.path.realpath(settings.root))
    app_command(settings)
    # A read-only project, with its output elsewhere, can have no deploy going on to disturb.
    if not os.access(root, os.W_OK):
        return list(synthesize(settings, root / settings.output, observer, hcl=hcl).values())
    with project_lock(root, root / settings.output, Options().lock_timeout, observer):
        stacks = synthesize(settings, root / settings.output, observer, hcl=hcl).values()
        for stack in (each for each in stacks if (each.folder / METADATA_FILE).exists()):
            Records(root, stack).note_synthesis()
            StateFiles(root, stack.folder).move_out(stack.metadata["backend"], link=True)
        return list(stacks)


def synthesize(
    settings: Settings, outdir: Path, observer: Observer, *, hcl: bool | None = None
) -> dict[str, Stack]:
    observer.phase("", "running the app")
    try:
        run = run_app(settings, hcl=hcl)
    except SynthesisError as error:
        # Checked only now, because a listed provider may just as well be imported from the bundled ones.
        if "ModuleNotFoundError" in error.hint and (settings.providers or settings.modules):
            error.hint += "\nIf that module holds bindings, run `terraloom get` to generate them."
        raise
    finally:
        observer.phase("", "")
    if run.printed:
        observer.app_printed(run.printed)
    return _checked(load_stacks(run.manifest, outdir), observer)


def check_bindings(settings: Settings, observer: Observer) -> None:
    """Bindings pin their provider, so an edited constraint has no effect until they are generated again."""
    if not (settings.providers or settings.modules) or not os.path.isdir(
        Path(settings.root, settings.imports)
    ):
        return
    from terraloom.workflow.get import binding_states

    if stale := [each.dependency.source for each in binding_states(settings) if each.state == "stale"]:
        observer.warning("", f"the bindings of {', '.join(stale)} are out of date. Run `terraloom get`.")


def last_output(root: Path, outdir: Path, observer: Observer) -> dict[str, Stack]:
    """For --skip-synth, which is the user's word that the output is the one they mean."""
    stacks = _checked(load_stacks(read_manifest(outdir), outdir), observer)
    for stack in stacks.values():
        if os.path.realpath(origin := str(stack.metadata.get("root", root))) != str(root):
            raise GuardError(
                f'the output of stack "{stack.name}" was made in {origin}, and names the state files there.',
                "Leave out --skip-synth, or run `terraloom synth` here.",
            )
    written = (outdir / MANIFEST_FILE).stat().st_mtime
    sources = {
        site.rpartition(":")[0]
        for stack in stacks.values()
        for _, site in stack.metadata["constructs"].values()
    }
    if newer := sorted(
        name for name in sources if (root / name).is_file() and (root / name).stat().st_mtime > written
    ):
        observer.warning(
            "", f"{', '.join(newer)} changed after the output was synthesized, and --skip-synth ignores that."
        )
    return stacks


def _checked(stacks: Mapping[str, Stack], observer: Observer) -> dict[str, Stack]:
    errors = []
    for stack in stacks.values():
        for note in stack.annotations:
            text = f"{note['constructPath']}: {note['message']}"
            if note["level"].endswith("error"):
                errors.append(text)
            else:
                (observer.warning if note["level"].endswith("warn") else observer.notice)("", text)
    if errors:
        raise SynthesisError("the app has error annotations.", "\n".join(errors))
    return dict(stacks)
