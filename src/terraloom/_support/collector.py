"""Python's cycle collector and recursion limit, which belong to the whole process.

Left alone, the collector takes a third of a large program's time, walking a tree that is all alive. The
library only borrows these settings; tuning that lasts is for a process that the command line starts.
"""

from __future__ import annotations

import atexit
import gc
import io
import sys
from _thread import RLock
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import compress

TYPE_CHECKING = False  # So that `typing` loads later, while the collector is paused.
if TYPE_CHECKING:
    from typing import Any

_RARELY = 1_000
_FILES = (io.FileIO, io.BufferedReader, io.BufferedWriter, io.TextIOWrapper)


_lock = RLock()
# For each setting that is borrowed, its first value, once for every borrower.
_borrowed: dict[object, list[Any]] = {}


@contextmanager
def _borrow(read: Callable[[], Any], write: Callable[[Any], None], value: Any) -> Iterator[None]:
    """Threads overlap in any order, so the last to leave puts back what the first one found."""
    with _lock:
        found = _borrowed.setdefault(read, [])
        found.append(found[0] if found else read())
        write(value)
    try:
        yield
    finally:
        with _lock:
            first = found.pop()
            if not found:
                write(first)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For loading code, or work on a tree, a schema or a plan: many small objects, none in a dead cycle."""
    was_running = gc.isenabled()
    with _borrow(gc.isenabled, lambda on: gc.enable() if on else gc.disable(), False):
        yield
        # Catch up in one pass. The collector itself would walk what is new as young, and soon once more.
        young, middle, _ = gc.get_threshold()
        if was_running and 0 < young * middle < gc.get_count()[0]:
            gc.collect(1)


@contextmanager
def recursion_limit(least: int) -> Iterator[None]:
    """Allow at least this many nested calls."""
    with _borrow(sys.getrecursionlimit, sys.setrecursionlimit, max(least, sys.getrecursionlimit())):
        yield


@cache
def tune_for_good() -> None:
    """Young garbage is collected as before; passes over what has survived become rare, also at exit."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, max(middle, _RARELY), old)
    atexit.register(_skip_last_passes)


def _skip_last_passes() -> None:
    """The passes at exit matter only to objects with a finalizer, such as a file that is still open."""
    objects = gc.get_objects()
    kinds = list(map(type, objects))
    finalized = {kind for kind in set(kinds) if hasattr(kind, "__del__")}
    # The interpreter flushes the standard streams itself.
    streams = [sys.__stdin__, sys.__stdout__, sys.__stderr__]
    streams += [getattr(stream, "buffer", None) for stream in streams]
    harmless = {id(each) for each in streams + [getattr(stream, "raw", None) for stream in streams]}
    waiting = compress(objects, map(finalized.__contains__, kinds))
    if all(id(each) in harmless or (type(each) in _FILES and each.closed) for each in waiting):
        gc.freeze()
