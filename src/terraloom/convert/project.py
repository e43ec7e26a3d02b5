"""Convert a root module into a project, or one file into a program."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from terraloom._support.aside import remove_tree
from terraloom.convert.catalog import Catalog, Requirement, requirements
from terraloom.convert.engines import choose_engine
from terraloom.convert.files import Files
from terraloom.convert.formatting import LINE_LENGTH
from terraloom.convert.ignored import Ignored
from terraloom.convert.imported import keep_imports
from terraloom.convert.layout import STDIN
from terraloom.convert.loading import Sources
from terraloom.convert.program import PROGRAM, Program, Setting, write_program
from terraloom.convert.state import State
from terraloom.document.hcl import Layout
from terraloom.document.hcl.files import decode
from terraloom.document.hcl.syntax import Block
from terraloom.engine import find_engine, lock_path
from terraloom.engine.lockfiles import WORKING_LOCK
from terraloom.engine.runner import PROGRAMS, Kind
from terraloom.errors import ProjectError, TerraloomError
from terraloom.project import Dependency, Settings, find_settings
from terraloom.project.file_names import STACKS_FOLDER
from terraloom.project.settings import CDKTF_JSON, PYPROJECT
from terraloom.schema import provider_source
from terraloom.schema.naming import unused
from terraloom.synth.lowering import deep_recursion
from terraloom.workflow.app.program import run_app
from terraloom.workflow.get import get
from terraloom.workflow.get.modules import files_to_read
from terraloom.workflow.plan.plan_files import GENERATED_FILE
from terraloom.workflow.setup.providers import spelled
from terraloom.workflow.setup.scaffold import project_files

_PACKAGE = "stack"


class Summary(NamedTuple):
    """`notes` are what the user should know or check. `providers` and `modules` need generated bindings."""

    program: Program
    providers: list[Dependency]
    modules: list[Dependency]
    files: int
    notes: list[str]


def convert_source(
    data: bytes, name: str = STDIN, *, stack: str | None = None, providers: Sequence[Dependency] = ()
) -> Summary:
    """Turn one file's HCL or JSON into a program, which is the result's `program.source`.

    `name` is the file's in messages, and `providers` stand in for a `required_providers` block that it
    lacks. Raises TerraloomError, with the file and line, for configuration that is not valid.
    """
    with deep_recursion():
        is_json = name == STDIN and decode(data, name).lstrip().startswith("{")
        sources = Sources({f"{name}.json" if is_json else name: data})
        module = sources.read()
        # Inside a project, the program is written for that project's bindings.
        settings = find_settings()
        catalog = Catalog(module, settings, with_modules=False)
        for source, constraint, local_name, _ in (*providers, *settings.providers):
            source = provider_source(source)
            catalog.required.setdefault(
                local_name or source.rpartition("/")[2], Requirement(source, constraint)
            )
        module = _with_blocks(module, sources, catalog)
        keep_imports(module, catalog, _folder_of(data, name, settings))
        program = write_program(module, catalog, Setting(stack or "main", headers=sources.headers))
    listed = {provider_source(each.source) for each in settings.providers}
    to_add = [each for each in catalog.providers.values() if each.source not in listed]
    return Summary(program, to_add, [], 0, catalog.notes)


def _folder_of(data: bytes, name: str, settings: Settings) -> Path | None:
    """For standard input, that of the project's stack in which the engine generated this very text."""
    if name != STDIN:
        return Path(name).parent
    generated = Path(settings.root, settings.output, STACKS_FOLDER).glob(f"*/{GENERATED_FILE}")
    return next((path.parent for path in generated if path.read_bytes() == data), None)


def convert_project(source: Path, target: Path, *, stack: str | None = None) -> Summary:
    """Write a project into `target` for the root module, or the one file, at `source`, and say what it holds.

    Raises TerraloomError for configuration that is not valid, or if a file would be overwritten. `target` is
    then as it was.
    """
    root, target = (source.parent if source.is_file() else source).resolve(), target.resolve()
    _refuse_existing(target, [PROGRAM, PYPROJECT, CDKTF_JSON, "imports"])
    state = State(root, target)
    settings = Settings(str(target), engine=state.engine)
    list_files = partial(files_to_read, engine=lambda: state.engine or find_engine().kind)
    with deep_recursion(), _undone_on_failure(target):
        paths = [source] if source.is_file() else list_files(source)
        sources = Sources.of_files(paths)
        module = sources.read()
        catalog = Catalog(module, settings, locked=state.locked)
        module = _with_blocks(module, sources, catalog)
        # A folder that was planned as a whole has its import blocks, or no longer needs them.
        if source.is_file():
            keep_imports(module, catalog, root)
        neighbours = {name.lower() for folder in (root, target) for name in os.listdir(folder)}
        package = unused(_PACKAGE, neighbours, "_files")
        setting = Setting(stack or "main", state.engine, package, headers=sources.headers)
        state.keep(module, setting)

        files = Files(root, target, list_files)
        files.collect(module)
        copies = {name: path for name, path in files.copies.items() if target / name != path}
        _refuse_existing(target, copies)
        ignored = Ignored([*paths, *files.copies.values()])
        for name, path in copies.items():
            _copy(path, target / name, private=path in ignored or ".tfvars" in path.suffixes)
        setting.files = files.added(ignored)

        engine, about_engine = choose_engine([module, *files.modules], settings)
        setting.engine = engine or state.engine
        also_required = [each for local in files.modules for each in requirements(local).values()]
        settings = settings._replace(engine=setting.engine)
        catalog = Catalog(module, settings, locked=state.locked, also_required=also_required)
        program = write_program(module, catalog, setting)
        (target / package).mkdir(exist_ok=True)
        for name, text in program.files.items():
            (target / name).write_bytes(text.encode())
        notes = _write_gitignore(target, root, ignored, files.copies, paths, program)
        notes += [*state.notes, *files.notes, *ignored.notes, *about_engine, *catalog.notes]
        providers, modules = list(catalog.providers.values()), list(catalog.modules.values())
        summary = Summary(program, providers, modules, len(copies), list(dict.fromkeys(notes)))
        settings = _write_settings(target, summary, engine, files.depth)
        if state.engine:
            _copy(root / WORKING_LOCK, lock_path(target, setting.stack, state.engine))
        for name, path in state.working_files.items():
            _copy(path, target / settings.output / STACKS_FOLDER / setting.stack / name)
        get(settings)
    _try_out(settings)
    return summary


def _write_settings(target: Path, summary: Summary, engine: Kind | None, depth: int | None) -> Settings:
    def entry(dependency: Dependency) -> str | dict[str, str]:
        if dependency.name:
            return {key: value for key, value in dependency._asdict().items() if value}
        return spelled(dependency)

    document: Any = tomlkit.parse(project_files(target.name)[PYPROJECT])
    table = document["tool"]["terraloom"]
    for key, dependencies in (("providers", summary.providers), ("modules", summary.modules)):
        listed = table[key] = tomlkit.array()
        listed.extend(map(entry, dependencies))
        listed.multiline(len(dependencies) > 1)
    if engine:
        table["engine"] = PROGRAMS[engine]
    if depth and depth > 3:
        table["output"] = "cdktf.out" + "/root" * (depth - 3)
        table["output"].comment("This deep, so that the paths of modules are those in the state.")
    document["tool"].setdefault("ruff", {})["line-length"] = LINE_LENGTH
    (target / PYPROJECT).write_bytes(tomlkit.dumps(document).encode())
    return find_settings(target)


def _write_gitignore(
    target: Path, root: Path, ignored: Ignored, copies: dict[str, Path], paths: list[Path], program: Program
) -> list[str]:
    """What the old folder kept out of version control, such as secret values, stays out."""
    private = [path for path in paths if path in ignored]
    private = [] if private == paths else private  # Then the folder was never under version control.
    modules = {name: path for path in private for name in program.modules.get(path.name, [])}
    old = [
        path.read_bytes()
        for path in dict.fromkeys([target / ".gitignore", root / ".gitignore"])
        if path.is_file()
    ]
    parts = [*old, project_files(target.name)[".gitignore"].encode()]
    if rules := ignored.rules(copies | modules):
        parts.append(os.fsencode("\n".join(["# As git treated the files that these came from.", *rules, ""])))
    (target / ".gitignore").write_bytes(b"\n".join(parts))
    return [
        f"Git ignores {path}, and so it ignores {name}, which the program needs. Move what is private there "
        "into a variable, and take the file out of .gitignore."
        for name, path in modules.items()
    ]


def _try_out(settings: Settings) -> None:
    try:
        run_app(settings)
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
            remove_tree(entry) if entry.is_dir() else entry.unlink()
        if before is None and target.is_dir():
            target.rmdir()
        if isinstance(error, OSError):
            raise ProjectError(f"{error.strerror}.", where=str(error.filename or target)) from None
        raise


def _copy(source: Path, target: Path, *, private: bool = False) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.touch(0o600)
    shutil.copyfile(source, target)
    target.chmod(source.stat().st_mode & (0o700 if private else 0o777))
