"""Which stacks differ from a git revision. In doubt, a stack does."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from terraloom.engine.lockfiles import lock_entries, lock_path, locked_version, read_lock
from terraloom.engine.runner import PROGRAMS
from terraloom.project import Dependency
from terraloom.project.file_names import ADDED_FILES, CONFIGURATION_FILES
from terraloom.project.manifest import BackendEntry
from terraloom.project.settings import PYPROJECT
from terraloom.workflow.app.revision import Revision, app_at, is_same_file
from terraloom.workflow.model import backends
from terraloom.workflow.model.configuration import local_modules
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.stack.initialising import backend_options
from terraloom.workflow.stack.session import Session
from terraloom.workflow.stack.variables import given_variables
from terraloom.workflow.stack.workdir import Workdir

_REQUIREMENTS = re.compile(r"(requirements|constraints).*\.txt|(uv|poetry|pdm|Pipfile)\.lock|pylock.*\.toml")
_FOR_DEVELOPERS = re.compile(r"\b(dev|test|tests|docs|lint)\b")
_FILE_CALL = r'file\w*\(\\?"'
_REST_OF_PATH = r'((?:[^"$%\\\n]|\\u[\da-f]{4}|\\\\){0,400}+)([$%]\{)?'


class Changes(NamedTuple):
    changed: dict[str, str]  # Why each stack is among them.
    gone: dict[str, BackendEntry]  # The stacks that only the revision has, and their backends.


def changes_since(session: Session, name: str) -> Changes:
    """The stacks that differ from a revision, and all that depend on them.

    Raises `ProjectError` if the revision cannot be found or run.
    """
    sources = {path for stack in session.stacks.values() for path in _sources(session, stack)}
    changed: dict[str, str] = {}
    with app_at(session.settings, name, sources) as revision:
        comparison = _Comparison(session, revision)
        for_all = next(comparison.reasons_for_all(), "")
        for stack in session.stacks.values():
            reached = (f"it depends on {each}" for each in stack.dependencies if each in changed)
            if reason := next(comparison.reasons(stack), for_all) or next(reached, ""):
                changed[stack.name] = reason
        gone = {each: stack for each, stack in revision.stacks.items() if each not in session.stacks}
        return Changes(changed, {each: comparison.backend_of(stack) for each, stack in gone.items()})


class _Comparison:
    def __init__(self, session: Session, revision: Revision) -> None:
        self._session, self._revision = session, revision
        options, today, then = session.options, session.settings, revision.settings
        files = [revision.then(Path(os.path.realpath(file))) for file in options.var_files]
        inherited = [each for each in options.inherited if each.name != "var-file"]
        self._then = replace(
            session,
            root=revision.root,
            options=options._replace(
                var_files=[each for each in files if each.is_file()], inherited=inherited
            ),
        )
        self._now = replace(session, options=options._replace(inherited=inherited))
        automatic = {file.name for root in (session.root, revision.root) for file in root.glob("*.tfvars*")}
        named = (Path(os.path.realpath(file)) for file in options.var_files)
        self._has_other_values = any(map(revision.differs, (*named, *map(session.root.joinpath, automatic))))
        # Both revisions ran on today's bindings, which hold the versions.
        listed = {*today.providers, *today.modules} ^ {*then.providers, *then.modules}
        self._rebound = sorted(listed, key=lambda each: each.source)
        places = ((stack.folder, stack.metadata["backend"]) for stack in session.stacks.values())
        self._states = {
            Path(os.path.normpath(folder / backend["config"].get("path", "")))
            for folder, backend in places
            if backend["type"] == "local"
        }

    def reasons_for_all(self) -> Iterator[str]:
        revision, root = self._revision, self._session.root
        if revision.settings.engine != self._session.settings.engine:
            yield "the engine differs"
        # Both revisions ran on today's packages too.
        for folder in (each for each in (root, *root.parents) if each.is_relative_to(revision.tree)):
            for name in sorted({*os.listdir(folder), *os.listdir(revision.then(folder))}):
                is_listing = _REQUIREMENTS.fullmatch(name) and not _FOR_DEVELOPERS.search(name)
                if (is_listing or name == PYPROJECT) and (
                    _packages(folder / name) != _packages(revision.then(folder / name))
                ):
                    yield f"the packages in {self._shown(folder / name)} differ"
        if revision.strayed_to is None:
            yield "the app's command ignores PYTHONPATH, so it may have run today's code both times"
        for path in filter(revision.differs, revision.strayed_to or ()):
            yield f"the app reads {self._shown(path)} by an absolute path, and that differs"

    def reasons(self, stack: Stack) -> Iterator[str]:
        revision, session = self._revision, self._session
        if (old := revision.stacks.get(stack.name)) is None:
            yield "it is new"
            return
        texts = _configuration(stack)
        if texts != [self._as_today(text, old, stack) for text in _configuration(old)]:
            yield "its configuration differs"
        if set(stack.dependencies) != set(old.dependencies):
            yield "its dependencies differ"
        notes, old_notes = (json.dumps(each.metadata["notes"]) for each in (stack, old))
        if notes != self._as_today(old_notes, old, stack):
            yield "its protection, waivers or other notes differ"
        if not _is_same_tree(stack.folder / "assets", old.folder / "assets"):
            yield "its assets differ"
        if not is_same_file(stack.folder / ADDED_FILES, old.folder / ADDED_FILES):
            yield "its files differ"
        for kind in PROGRAMS:
            now, then = (lock_path(root, stack.name, kind) for root in (session.root, revision.root))
            if _versions(now) != _versions(then):
                yield "its locked providers differ"
        workdir = session.workdir(stack.name)
        if self._has_other_values:
            values, former = (_values(Workdir(each, stack)) for each in (self._now, self._then))
            for name in sorted(values.keys() | former.keys()):
                if values.get(name) != former.get(name):
                    yield f'the value of "{name}" differs'
        for dependency in self._rebound:
            if _is_used(dependency, texts):
                yield f"the settings for {dependency.source} differ"
        for path in filter(revision.differs, sorted(self._read_in_place(workdir, texts) - self._states)):
            yield f"{self._shown(path)} differs"
        loaded = _paths(stack, self._spelt_out("".join(texts), after=_FILE_CALL))
        for path in filter(revision.is_unknown, [*_sources(session, stack), *filter(Path.is_file, loaded)]):
            yield f"git does not keep {self._shown(path)}, so it may differ"

    def backend_of(self, old: Stack) -> BackendEntry:
        backend: BackendEntry = json.loads(self._as_today(json.dumps(old.metadata["backend"]), old, old))
        return backends.public(backend) if backend["type"] == "local" else backend

    def _as_today(self, text: str, old: Stack, stack: Stack) -> str:
        """As it would have been written in the working tree."""
        revision = self._revision
        pairs = [
            (str(revision.copy), str(revision.tree)),
            (revision.copy.as_posix(), revision.tree.as_posix()),
        ]
        if not old.folder.is_relative_to(revision.copy):
            ways = (
                os.path.relpath(revision.root, old.folder),
                os.path.relpath(self._session.root, stack.folder),
            )
            pairs[:0] = [
                (str(old.folder), str(stack.folder)),
                (ways[0].replace(os.sep, "/"), ways[1].replace(os.sep, "/")),
            ]
        for then, now in pairs:
            for spelt_then, spelt_now in zip(_spellings(then), _spellings(now), strict=True):
                text = text.replace(spelt_then, spelt_now)
        return text

    def _read_in_place(self, workdir: Workdir, texts: list[str]) -> set[Path]:
        """What the engine reads in the project itself: modules, and each path that is spelt out for it."""
        names = [*local_modules(workdir.folder)["copies"]]
        names += [option for option in backend_options(workdir) if "=" not in option]
        names += [each.value for each in self._session.options.inherited if each.name == "var-file"]
        return set(_paths(workdir.stack, [*names, *self._spelt_out("".join(texts))]))

    def _spelt_out(self, text: str, after: str = "") -> Iterator[str]:
        """Whatever may be a path into the working tree: an absolute one, or one that climbs."""
        starts = {spelt: start for start in (str(self._revision.tree), "../") for spelt in _spellings(start)}
        for spelt, start in starts.items():
            for rest, template in set(re.findall(after + re.escape(spelt) + _REST_OF_PATH, text)):
                rest = json.loads(f'"{rest}"', strict=False)
                yield start + rest
                # In a command it may end at any space, and a template may complete it to any of its folder.
                yield from (start + rest[: end.start()] for end in re.finditer(r"[\s;,&|)']", rest))
                if template:
                    yield os.path.dirname(start + rest)

    def _shown(self, path: Path) -> str:
        return os.path.relpath(path, self._session.root)


def _sources(session: Session, stack: Stack) -> list[Path]:
    return [Path(os.path.normpath(session.root / name)) for name in stack.metadata.get("sources", ())]


def _paths(stack: Stack, names: Iterable[str]) -> list[Path]:
    """Those outside the output, as the engine finds them from a stack's folder."""
    paths = {Path(os.path.normpath(stack.folder / name)) for name in names}
    return sorted(path for path in paths if not path.is_relative_to(stack.folder.parent.parent))


def _configuration(stack: Stack) -> list[str]:
    files = (stack.folder / name for name in CONFIGURATION_FILES)
    return [file.read_bytes().decode(errors="replace") if file.exists() else "" for file in files]


@cache
def _spellings(path: str) -> list[str]:
    return [json.dumps(path)[1:-1], json.dumps(path, ensure_ascii=False)[1:-1], path]


def _is_same_tree(one: Path, other: Path) -> bool:
    names = {path.relative_to(folder) for folder in (one, other) for path in folder.rglob("*")}
    return all(is_same_file(one / name, other / name) for name in names if not (one / name).is_dir())


def _versions(lock: Path) -> dict[str, str | None]:
    """Another platform's checksums change nothing."""
    return {address: locked_version(entry) for address, entry in lock_entries(read_lock(lock)).items()}


def _values(workdir: Workdir) -> dict[str, str]:
    return {name: repr(value) for name, (value, _) in given_variables(workdir).items()}


def _is_used(dependency: Dependency, texts: list[str]) -> bool:
    """By the last part of its source, which is all that every way of writing one has in common."""
    name = re.split(r"[/\\]", dependency.source.partition("?")[0].rstrip("/"))[-1].lower()
    return any(re.search(rf'["/]{re.escape(name)}["?]', text.lower()) for text in texts)


def _packages(file: Path) -> object:
    text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    if file.name == PYPROJECT:
        with suppress(tomllib.TOMLDecodeError, AttributeError):
            tables = tomllib.loads(text)
            return [
                each.get("dependencies")
                for each in (tables.get("project", {}), tables.get("tool", {}).get("poetry", {}))
            ]
    return [words for line in text.splitlines() if (words := re.sub(r"(^|\s)#.*", "", line).split())]
