"""Writing files whole, and folders that only their owner can read."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SCRATCH_PREFIX = ".terraloom-"


def shown_path(path: Path) -> str:
    return str(path).removeprefix(os.getcwd() + os.sep)


def write_file(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Replace a file in one step. A private one is never readable by others, not even briefly."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # Such as /dev/stdout, which must not be replaced.
        return
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{SCRATCH_PREFIX}{os.urandom(6).hex()}")
    try:
        with open(
            partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)
        ) as file:
            file.write(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def sibling_folder(folder: Path) -> Iterator[Path]:
    """A private scratch folder beside a stack's own, so that relative paths mean the same in both."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=folder.parent) as scratch:
        yield Path(scratch)


def clone_file(source: str | Path, target: str | Path) -> None:
    """Copy by a hard link where possible: assets may be large, and are never changed in place."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, target, follow_symlinks=False)


def clone_tree(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, symlinks=True, copy_function=clone_file)
