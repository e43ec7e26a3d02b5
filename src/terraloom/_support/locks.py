"""A lock between processes that ends with its holder, however that ends."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

_POLL_SECONDS = 0.05


class FileLock:
    """Open it with `with`, then take it; it is released on leaving."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = path

    def __enter__(self) -> Self:
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    def try_take(self, *, shared: bool = False) -> bool:
        try:
            if sys.platform == "win32":
                import msvcrt

                # Windows has no shared form, and itself refuses to overwrite a program that is running.
                if not shared:
                    msvcrt.locking(self._descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(self._descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def take(
        self, check: Callable[[], None] = lambda: None, *, shared: bool = False, timeout: float = float("inf")
    ) -> bool:
        """Wait for the lock, and say whether it came in time. `check` may raise to end the wait."""
        deadline = time.monotonic() + timeout
        while not self.try_take(shared=shared):
            if time.monotonic() >= deadline:
                return False
            check()
            time.sleep(_POLL_SECONDS)
        return True


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Wait for any other run that is filling a folder. Look inside afterwards: the work may be done."""
    with ExitStack() as held:
        with suppress(OSError):  # A folder that cannot be written can still be read, and a writer says why.
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(folder / ".terraloom.lock")).take()
        yield
