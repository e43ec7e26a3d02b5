"""Write aside, then rename, so that nobody sees half a file or half a folder.

Synthesis loads this module, so it does without pathlib, tempfile and, as a rule, shutil.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

SCRATCH_PREFIX = ".terraloom-"
_ABANDONED_AFTER_SECONDS = 3600
_OLD = "old-"

AnyPath = str | os.PathLike[str]


class Aside:
    """A scratch folder inside `folder`, which is made if need be. Use it with `with`."""

    def __init__(self, folder: AnyPath) -> None:
        self._folder = os.fspath(folder)
        self._scratch = _scratch_path(self._folder)
        self._count = 0

    def __enter__(self) -> Self:
        os.makedirs(self._scratch)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            os.rmdir(self._scratch)
        except OSError:
            _put_back(self._scratch)
            remove_tree(self._scratch)

    def path(self) -> str:
        """A free path, at which to make a file or a folder."""
        self._count += 1
        return f"{self._scratch}/{self._count}"

    def move_in(self, path: str, name: str) -> None:
        """Make what is at `path` the folder's entry `name`, which may be a relative path.

        A file changes in one step. A folder takes two, and one that lies directly in the folder is put
        back if the second never comes.
        """
        if os.path.isdir(place := os.path.join(self._folder, name)):
            os.rename(place, self.path() if "/" in name else f"{self._scratch}/{_OLD}{name}")
        os.replace(path, place)

    def remove(self, name: str) -> None:
        """Take a file or a folder away in one step, if it is there."""
        with suppress(FileNotFoundError):
            os.rename(os.path.join(self._folder, name), self.path())


def recover(folder: AnyPath) -> None:
    """Clear up after runs that were killed while they had something aside in a folder."""
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.startswith(SCRATCH_PREFIX):
            with suppress(OSError):  # Another run may be finishing with it.
                _put_back(scratch := os.path.join(folder, name))
                if time.time() - os.stat(scratch).st_mtime > _ABANDONED_AFTER_SECONDS:
                    remove_tree(scratch)


def write_file(path: AnyPath, content: str | bytes, *, private: bool = False) -> None:
    """Replace a file in one step. A private one is never readable by others, not even briefly."""
    data = content.encode() if isinstance(content, str) else content
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:  # Such as /dev/stdout, which must not be replaced.
            file.write(data)
        return
    folder = os.path.dirname(path := os.path.realpath(path))
    os.makedirs(folder, exist_ok=True)
    partial, mode = _scratch_path(folder), 0o600 if private else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        os.replace(partial, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(partial)


def remove_tree(folder: AnyPath) -> None:
    """Delete as much of a folder as can be deleted."""
    import shutil

    def unlock(function: Callable[..., object], path: str, _: object) -> None:
        """Windows refuses to delete a file that is read-only."""
        if function in (os.unlink, os.remove, os.rmdir) and not os.path.islink(path):
            with suppress(OSError):
                os.chmod(path, 0o700)
                function(path)

    shutil.rmtree(folder, onerror=unlock)


def _scratch_path(folder: str) -> str:
    return os.path.join(folder, SCRATCH_PREFIX + os.urandom(6).hex())


def _put_back(scratch: str) -> None:
    for name in os.listdir(scratch):
        home = os.path.join(os.path.dirname(scratch), name.removeprefix(_OLD))
        if name.startswith(_OLD) and not os.path.lexists(home):
            os.rename(os.path.join(scratch, name), home)
