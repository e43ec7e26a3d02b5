"""A copy of the project to try things in, with the same surroundings as the real one."""

from __future__ import annotations

import json
import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from terraloom.migrate.sources import is_environment, is_output

# A folder above the project that holds more than this is no part of its repository.
_MOST_NEIGHBOURS = 1_000
_LARGE_AND_UNCHANGED = (".git", "node_modules", ".terraform")


class Scratch:
    """`root` ends with the whole real path, so `../modules` and the folder's own name mean what they did."""

    def __init__(self, folder: Path, real: Path) -> None:
        self.folder = folder
        self.real = real
        self._top = folder / "copy"
        self.root = self.path_of(real)

    def path_of(self, real: Path) -> Path:
        return self._top / real.relative_to(real.anchor)

    def relocate(self, text: str) -> str:
        """Put the real paths for the copy's, in plain text or in JSON."""
        copy, real = str(self._top) + os.sep, self.real.anchor
        for spell in (str, lambda path: json.dumps(path)[1:-1], lambda path: path.replace("\\", "\\\\")):
            text = text.replace(spell(copy), spell(real))
        return text.replace(copy.replace(os.sep, "/"), real.replace(os.sep, "/"))

    def write(self, files: Mapping[Path, bytes]) -> None:
        for real, content in files.items():
            path = self.path_of(real)
            path.parent.mkdir(parents=True, exist_ok=True)
            mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
            # Never through a link, which may lead to the real file.
            path.unlink(missing_ok=True)
            path.write_bytes(content)
            if mode is not None:
                path.chmod(mode)


@contextmanager
def scratch_copy(real: Path, left_out: Collection[Path], written: Collection[Path]) -> Iterator[Scratch]:
    """The folders in `written` are the copy's own, even if the real one is a link or outside the project."""
    with tempfile.TemporaryDirectory(prefix="terraloom-migrate-", ignore_cleanup_errors=True) as folder:
        scratch = Scratch(Path(folder).resolve(), real)
        own = {each for path in (real, *written) for each in (path, *path.parents)}
        for path in own:
            scratch.path_of(path).mkdir(parents=True, exist_ok=True)
        _copy(scratch, {*left_out, scratch.folder}, own)
        for above in real.parents:
            with suppress(OSError):
                if len(neighbours := list(above.iterdir())) <= _MOST_NEIGHBOURS:
                    for each in set(neighbours) - own - {*left_out, scratch.folder}:
                        scratch.path_of(each).symlink_to(each, each.is_dir())
        yield scratch


def _copy(scratch: Scratch, left_out: set[Path], own: set[Path]) -> None:
    pending = [scratch.real]
    while pending:
        for path in (folder := pending.pop()).iterdir():
            target = scratch.path_of(path)
            is_heavy = folder == scratch.real and (path.name in _LARGE_AND_UNCHANGED or is_environment(path))
            if path in left_out:
                continue
            if path in own:
                pending += [path] if path.is_dir() else []
            elif path.is_symlink():
                target.symlink_to(os.readlink(path), path.is_dir())
            elif is_heavy or is_output(path):
                # Windows lets few users make links. An app that needs one of these then fails, and says so.
                with suppress(OSError):
                    target.symlink_to(path, path.is_dir())
            elif path.is_dir() and os.access(path, os.R_OK | os.X_OK):
                target.mkdir()
                pending.append(path)
            elif path.is_file() and os.access(path, os.R_OK):
                shutil.copy2(path, target)
