"""Keep Python's cycle collector from walking, again and again, a large tree that is all alive.

Left alone, it takes a third of a large program's time: in full passes while the tree grows, and at exit.
"""

from __future__ import annotations

import atexit
import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import compress

_RARELY = 1_000
_FILES = (io.FileIO, io.BufferedReader, io.BufferedWriter, io.TextIOWrapper)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work on a tree, a schema or a plan: millions of small objects, none of them in a dead cycle."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def import_for_good(module: str) -> None:
    """What an import makes stays alive, so it joins the oldest generation without the passes on the way."""
    if module in sys.modules or gc.get_freeze_count():
        __import__(module)
        return
    with collector_paused():
        __import__(module)
        gc.freeze()
        gc.unfreeze()


def expect_a_large_tree() -> None:
    """Young garbage is collected as before; only passes over what has survived become rare."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, max(middle, _RARELY), old)


@cache
def expect_exit() -> None:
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
