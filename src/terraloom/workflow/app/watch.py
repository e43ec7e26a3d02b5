"""Tell when someone has changed a project's sources. What a run writes there itself does not count."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from watchfiles import Change, DefaultFilter, watch

from terraloom.errors import ProjectError
from terraloom.project import Settings
from terraloom.project.file_names import LOCKS_FOLDER, MANIFEST_FILE, PRIVATE_FOLDER
from terraloom.project.manifest import read_manifest
from terraloom.project.settings import CDKTF_JSON, PYPROJECT
from terraloom.workflow.model.stacks import load_stacks, matches

_ALWAYS = (PYPROJECT, CDKTF_JSON, "*.tfvars", "*.tfvars.json")
_DEFAULT = ("*.py", "*.tf", "*.tf.json", "*.tofu", "*.tofu.json", "*.tftpl")
_CLOCK_SLACK = 0.02  # File times come from a coarser clock.


def changes(settings: Settings) -> Iterator[list[str]]:
    """An empty list as soon as watching has begun, then the changed files each time some have changed.

    The caller runs the app between one item and the next.
    """
    sources = Sources(settings)
    batches = _watching(sources.root)
    sources.note(sources.below([sources.root]))
    changed: list[str] = []
    while True:
        started = time.time()
        yield changed
        sources.after_run(started, time.time())
        seen = next(batches)  # What changes during a run is held until here.
        if outside := [path for path in sources.read if path.exists() and sources.root not in path.parents]:
            # Anew each time, since an editor may have put another file in the place of a watched one.
            old, batches = batches, _watching(sources.root, *outside)
            seen |= next(old)
        while not (changed := sources.edited(Path(path) for _, path in seen)):
            seen = next(batches)


def _watching(*paths: Path) -> Iterator[set[tuple[Change, str]]]:
    batches = watch(*paths, watch_filter=None, yield_on_timeout=True, rust_timeout=100)
    first = next(batches)  # It begins to watch only now.
    return (batch for part in ([first], batches) for batch in part)


class Sources:
    """The files that matter, what they held, and who is likely to have changed them."""

    def __init__(self, settings: Settings) -> None:
        self.root = Path(os.path.realpath(settings.root))
        self.read: set[Path] = set()  # The modules and assets that the last synthesis read.
        self._outdir = self.root / settings.output
        self._own = [self._outdir, self.root / PRIVATE_FOLDER, self.root / LOCKS_FOLDER]
        # `*` also matches `/` here, so `**/` adds nothing.
        patterns = (*(settings.watch or _DEFAULT), *_ALWAYS)
        self._patterns = [each.removeprefix("./").replace("**/", "*") for each in patterns]
        self._is_ordinary = DefaultFilter(ignore_dirs=(*DefaultFilter.ignore_dirs, ".terraform"))
        self._contents: dict[Path, bytes] = {}
        self._by_hand: set[Path] = set()  # Program files, and whatever has changed while nothing ran.
        self._suspect: dict[Path, int] = {}  # The last run during which each of the others changed.
        self._runs = 0
        self._started = self._app_ended = self._ended = 0.0

    def _is_passed_over(self, path: Path) -> bool:
        name = os.path.relpath(path, self.root)
        is_own = any(map(path.is_relative_to, self._own)) or ".tfstate" in name
        return is_own or not self._is_ordinary(Change.modified, name)

    def _matters(self, file: Path) -> bool:
        name = Path(os.path.relpath(file, self.root)).as_posix()
        is_named = self.root in file.parents and any(matches(name, pattern) for pattern in self._patterns)
        return (is_named or not self.read.isdisjoint((file, *file.parents))) and not self._is_passed_over(
            file
        )

    def below(self, paths: Iterable[Path]) -> Iterator[Path]:
        for path in paths:
            if path.is_file():
                yield path
            for folder, folders, names in os.walk(path):
                is_virtualenv = "pyvenv.cfg" in names
                folders[:] = [
                    f for f in folders if not is_virtualenv and not self._is_passed_over(Path(folder, f))
                ]
                yield from (Path(folder, name) for name in names)

    def note(self, files: Iterable[Path]) -> None:
        self._contents |= {file: _digest(file) for file in files if self._matters(file)}

    def after_run(self, started: float, ended: float) -> None:
        self._runs += 1
        self._started, self._ended = started - _CLOCK_SLACK, ended
        written = _changed_at(self._outdir / MANIFEST_FILE)
        self._app_ended = written if written >= self._started else ended
        with suppress(ProjectError):  # After an app that failed, what was known still holds.
            stacks = [
                each.metadata for each in load_stacks(read_manifest(self._outdir), self._outdir).values()
            ]
            before = self.read
            names: list[Any] = [each.get("sources", ()) for each in stacks]
            self.read = {(self.root / name).resolve() for each in names for name in each}
            sites = {site for each in stacks for _, site in each["constructs"].values()}
            self._by_hand |= {self.root / name for name in {site.rpartition(":")[0] for site in sites}}
            fresh = (file for file in self.below(self.read - before) if file not in self._contents)
            self.note(file for file in fresh if _changed_at(file) <= self._app_ended)

    def edited(self, paths: Iterable[Path]) -> list[str]:
        """Those among some touched paths that call for another run."""
        files = set(paths)
        # A folder that is moved or deleted is reported without the files in it.
        folders = {path for path in files if not path.is_file() and not self._is_passed_over(path)}
        if folders:
            files |= {
                file for file in self._contents if not folders.isdisjoint(file.parents) and not file.exists()
            }
            files |= {file for file in self.below(folders) if file not in self._contents}
        found = (file for file in files if self._matters(file) and self._is_edit(file))
        return sorted(os.path.relpath(file, self.root) for file in found)

    def _is_edit(self, file: Path) -> bool:
        before, self._contents[file] = self._contents.get(file, b""), _digest(file)
        if before == self._contents[file]:
            return False
        when = _changed_at(file if file.exists() else file.parent)
        if file in self._by_hand or not self._started <= when <= self._ended:
            self._by_hand.add(file)
            return True
        # What changes under the app is its own. What changes under two runs in a row is the engine's.
        is_repeat = self._suspect.get(file, -1) >= self._runs - 1
        self._suspect[file] = self._runs
        return when > self._app_ended and not is_repeat


def _digest(file: Path) -> bytes:
    """Empty for what is no file."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as content:
                return hashlib.file_digest(content, "sha256").digest()
    return b""


def _changed_at(path: Path) -> float:
    try:
        status = path.stat()
    except OSError:
        return 0.0
    return max(status.st_mtime, status.st_ctime)
