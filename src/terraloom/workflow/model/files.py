"""Paths as they are shown, scratch folders, and cheap copies."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from terraloom._support.aside import SCRATCH_PREFIX, remove_tree


def shown_path(path: Path) -> str:
    return str(path).removeprefix(os.getcwd() + os.sep)


@contextmanager
def sibling_folder(folder: Path) -> Iterator[Path]:
    """A private scratch folder beside a stack's own, so that relative paths mean the same in both."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=folder.parent) as scratch:
        yield Path(scratch)


def clone_file(source: str | Path, target: str | Path) -> None:
    """Copy by a hard link where possible: assets may be large, and are never changed in place."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    Path(target).unlink(missing_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, target, follow_symlinks=False)


def clone_tree(source: Path, target: Path) -> None:
    remove_tree(target)
    shutil.copytree(source, target, symlinks=True, copy_function=clone_file)
