"""Convert a root module into a project, or one file into a program."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from terraloom.convert.catalog import Catalog, Requirement
from terraloom.convert.files import Files
from terraloom.convert.loading import Sources
from terraloom.convert.program import Program, Setting, write_program
from terraloom.convert.state import State
from terraloom.document.hcl import Layout
from terraloom.document.hcl.files import decode
from terraloom.document.hcl.syntax import Block
from terraloom.engine import find_engine, lock_path
from terraloom.engine.lockfiles import WORKING_LOCK
from terraloom.errors import ProjectError, TerraloomError
from terraloom.project import Dependency, Settings, load_settings
from terraloom.project.settings import CDKTF_JSON, PYPROJECT
from terraloom.schema import provider_source
from terraloom.synth.lowering import deep_recursion
from terraloom.workflow.app.program import run_app
from terraloom.workflow.get import get
from terraloom.workflow.get.modules import files_to_read
from terraloom.workflow.setup.providers import spelled
from terraloom.workflow.setup.scaffold import project_files

PROGRAM = "main.py"


class Summary(NamedTuple):
    """`notes` are what the user should know or check. `providers` and `modules` need generated bindings."""

    program: Program
    providers: list[Dependency]
    modules: list[Dependency]
    files: int
    notes: list[str]


def convert_source(
    data: bytes, name: str = "<stdin>", *, stack: str | None = None, providers: Sequence[Dependency] = ()
) -> Summary:
    """Turn one file's HCL or JSON into a program, which is the result's `program.source`.

    `name` is the file's in messages, and `providers` stand in for a `required_providers` block that it
    lacks. Raises TerraloomError, with the file and line, for configuration that is not valid.
    """
    with deep_recursion():
        is_json = name == "<stdin>" and decode(data, name).lstrip().startswith("{")
        sources = Sources({f"{name}.json" if is_json else name: data})
        module = sources.read()
        catalog = Catalog(module, Settings(os.getcwd()), with_modules=False)
        for source, constraint, local_name in providers:
            source = provider_source(source)
            catalog.required.setdefault(
                local_name or source.rpartition("/")[2], Requirement(source, constraint)
            )
        program = write_program(_with_blocks(module, sources, catalog), catalog, Setting(stack or "main"))
    return Summary(program, list(catalog.providers.values()), [], 0, sources.notes)


def convert_project(source: Path, target: Path, *, stack: str | None = None) -> Summary:
    """Write a project into `target` for the root module, or the one file, at `source`, and say what it holds.

    Raises TerraloomError for configuration that is not valid, or if a file would be overwritten. `target` is
    then as it was.
    """
    root, target = (source.parent if source.is_file() else source).resolve(), target.resolve()
    _refuse_existing(target, [PROGRAM, PYPROJECT, CDKTF_JSON, "imports"])
    state = State(root, target)
    setting = Setting(stack or "main", state.engine)
    settings = Settings(str(target), engine=state.engine)
    list_files = partial(files_to_read, engine=lambda: state.engine or find_engine().kind)
    with deep_recursion(), _undone_on_failure(target):
        sources = Sources.of_files([source] if source.is_file() else list_files(source))
        module = sources.read()
        files = Files(root, target, list_files)
        catalog = Catalog(module, settings, locked=state.locked)
        module = _with_blocks(module, sources, catalog)
        state.keep(module, setting)
        files.collect(module)
        setting.files = files.added
        copies = {name: path for name, path in files.copies.items() if target / name != path}
        _refuse_existing(target, copies)
        for name, path in copies.items():
            _copy(path, target / name)
        catalog = Catalog(module, settings, locked=state.locked, also_required=files.requirements)
        program = write_program(module, catalog, setting)
        summary = Summary(
            program, list(catalog.providers.values()), list(catalog.modules.values()), len(copies),
            list(dict.fromkeys([*sources.notes, *state.notes, *files.notes, *catalog.notes])),
        )  # fmt: skip
        (target / PROGRAM).write_bytes(program.source.encode())
        _write_settings(target, root, summary)
        if state.engine:
            _copy(root / WORKING_LOCK, lock_path(target, setting.stack, state.engine))
        for name, path in state.working_files.items():
            _copy(path, target / settings.output / "stacks" / setting.stack / name)
        get(settings := load_settings(target) or settings)
    _try_out(settings)
    return summary


def _write_settings(target: Path, root: Path, summary: Summary) -> None:
    def entry(dependency: Dependency) -> str | dict[str, str]:
        if dependency.name:
            return {key: value for key, value in dependency._asdict().items() if value}
        return spelled(dependency)

    files = project_files(target.name)
    document: Any = tomlkit.parse(files[PYPROJECT])
    for key, dependencies in (("providers", summary.providers), ("modules", summary.modules)):
        listed = document["tool"]["terraloom"][key] = tomlkit.array()
        listed.extend(map(entry, dependencies))
        listed.multiline(len(dependencies) > 1)
    (target / PYPROJECT).write_bytes(tomlkit.dumps(document).encode())
    # What the old folder kept out of version control, such as secret values, stays out.
    kept = [
        path.read_bytes()
        for path in dict.fromkeys([target / ".gitignore", root / ".gitignore"])
        if path.is_file()
    ]
    (target / ".gitignore").write_bytes(b"\n".join([*kept, files[".gitignore"].encode()]))


def _try_out(settings: Settings) -> None:
    try:
        with tempfile.TemporaryDirectory() as folder:
            run_app(settings, outdir=folder)
    except TerraloomError as error:
        raise ProjectError(
            "the project is written, but its program does not run yet.", str(error), where=settings.root
        ) from None


def _with_blocks(module: Block, sources: Sources, catalog: Catalog) -> Block:
    """Read JSON files again, now that the providers can tell their blocks from their arguments."""
    if not sources.has_json:
        return module
    blocks = [each for each in module.descendants() if isinstance(each, Block) and each.labels]
    first = {(block.name, block.labels[0]): block for block in reversed(blocks)}

    def layout(kind: str, type_: str) -> Layout | None:
        binding = catalog.binding(first[kind, type_]) if (kind, type_) in first else None
        return binding.arguments if binding else None

    return sources.read(layout)


def _refuse_existing(target: Path, names: Iterable[str]) -> None:
    for name in names:
        if os.path.lexists(target / name):
            raise ProjectError(
                f"{name} is there already, and nothing is overwritten.",
                "Choose a new or empty folder.",
                where=str(target),
            )


@contextmanager
def _undone_on_failure(target: Path) -> Iterator[None]:
    before = set(target.iterdir()) if target.is_dir() else None
    try:
        target.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException as error:
        for entry in set(target.iterdir() if target.is_dir() else ()) - (before or set()):
            shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink()
        if before is None and target.is_dir():
            target.rmdir()
        if isinstance(error, OSError):
            raise ProjectError(f"{error.strerror}.", where=str(error.filename or target)) from None
        raise


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
