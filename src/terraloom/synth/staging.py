"""Write a set of files aside, and move them into the output folder only when all are whole."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import Self

from terraloom.errors import ProjectError

_PREFIX = ".staging-"
_ABANDONED_AFTER = 3600


class Staging:
    def __init__(self, outdir: str) -> None:
        self._outdir = outdir
        self._folder = os.path.join(outdir, _PREFIX + os.urandom(6).hex())
        # Path in the output folder to its replacement; None removes it.
        self._moves: dict[str, str | None] = {}
        self._count = 0

    def __enter__(self) -> Self:
        try:
            os.makedirs(self._folder)
        except OSError as error:
            raise self._cannot_write(error) from None
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            os.rmdir(self._folder)
        except OSError:
            _remove_tree(self._folder)
        if isinstance(error, OSError) and (error.filename is None or self._outdir in str(error.filename)):
            raise self._cannot_write(error) from None

    def _cannot_write(self, error: OSError) -> ProjectError:
        return ProjectError(
            f"cannot write the output: {error.strerror or error}.",
            "Make room or allow writing there, or choose another output folder.",
            where=os.path.abspath(self._outdir),
        )

    def path_for(self, target: str) -> str:
        """A free path, whose file or folder will become `target`."""
        self._moves[target] = path = self._free_path()
        return path

    def _free_path(self) -> str:
        self._count += 1
        return f"{self._folder}/{self._count}"

    def write(self, target: str, text: str) -> None:
        with open(self.path_for(target), "wb", buffering=1 << 13) as file:
            file.write(text.encode(errors="backslashreplace"))

    def remove(self, target: str) -> None:
        self._moves[target] = None

    def commit(self) -> None:
        """Move everything in, in the order given. Each file changes in one step."""
        present: dict[str, set[str]] = {}
        for target in self._moves:
            if (folder := target.rpartition("/")[0]) not in present:
                present[folder] = _make_folder(os.path.join(self._outdir, folder))
        for target, path in self._moves.items():
            folder, _, name = target.rpartition("/")
            place = f"{self._outdir}/{target}"
            if name in present[folder] and (path is None or os.path.isdir(place)):
                os.rename(place, self._free_path())
            if path is not None:
                os.replace(path, place)
        for entry in os.scandir(self._outdir):
            # What a run that was killed left behind.
            with suppress(OSError):
                if entry.name.startswith(_PREFIX) and time.time() - entry.stat().st_mtime > _ABANDONED_AFTER:
                    _remove_tree(entry.path)


def _make_folder(folder: str) -> set[str]:
    """The names that it holds already."""
    try:
        os.makedirs(folder)
    except FileExistsError:
        return set(os.listdir(folder))
    return set()


def _remove_tree(folder: str) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
