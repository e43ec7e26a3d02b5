"""What a migration does to the project's folder: all of it, or none."""

from __future__ import annotations

import difflib
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from terraloom._support.aside import remove_tree, write_file
from terraloom.errors import ProjectError
from terraloom.workflow.model.records import private_folder

OLD_BINDINGS = "cdktf-bindings"


class FileEdit(NamedTuple):
    """A file, relative to the project. `old` is None for a new one."""

    name: str
    old: bytes | None
    new: bytes

    def diff(self) -> Iterator[str]:
        """The lines of a unified diff."""
        old, new = (each.decode("utf-8", "replace").splitlines() for each in (self.old or b"", self.new))
        before = "/dev/null" if self.old is None else f"a/{self.name}"
        return difflib.unified_diff(old, new, before, f"b/{self.name}", lineterm="")


def commit(root: Path, changes: list[FileEdit], retired: list[Path], copies: dict[Path, Path]) -> None:
    """Move the retired bindings aside, copy new ones and archives in, and write the files in order."""
    for change in changes:
        if ((root / change.name).read_bytes() if (root / change.name).exists() else None) != change.old:
            raise ProjectError(
                "the file changed during the proof.", "Run the command again.", where=change.name
            )
    try:
        with ExitStack() as undo:
            _retire(root, retired, undo)
            for target, source in copies.items():
                _make_parents(target, undo)
                if source.is_dir():
                    undo.callback(remove_tree, target)
                    shutil.copytree(
                        source, target, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True
                    )
                else:
                    undo.callback(target.unlink, missing_ok=True)
                    shutil.copyfile(source, target)
            for change in changes:
                _make_parents(path := root / change.name, undo)
                _replace(path, change.new)
                undo.callback(path.unlink if change.old is None else partial(_replace, path, change.old))
            undo.pop_all()
    except OSError as error:
        raise ProjectError(
            f"cannot write the changes: {error.strerror or error}.",
            "The project is as it was. Make room or grant access, and run the command again.",
            where=str(error.filename or root),
        ) from None


def _retire(root: Path, retired: list[Path], undo: ExitStack) -> None:
    for path in retired:
        target = private_folder(root) / OLD_BINDINGS / path.relative_to(root)
        while os.path.lexists(target):
            target = target.with_name(f"{target.name}_")
        _make_parents(target, undo)
        shutil.move(path, target)
        undo.callback(shutil.move, target, path)


def _make_parents(path: Path, undo: ExitStack) -> None:
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir()
            undo.callback(remove_tree, folder)


def _replace(path: Path, content: bytes) -> None:
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    write_file(path, content, private=mode is not None)
    if mode is not None:
        path.chmod(mode)
