from __future__ import annotations

import os
import sys
from functools import lru_cache
from types import CodeType, FrameType

# A code object and a bytecode offset. Line numbers are slow to compute, so that waits until one is shown.
Site = tuple[CodeType, int]

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def caller_site(constructors: tuple[CodeType, ...] = (), own_frames: int = 0) -> Site:
    """Where the user's program called terraloom, looking past an object's own chain of `__init__` calls."""
    frame: FrameType = sys._getframe(1 + own_frames)
    while (code := frame.f_code).co_filename.startswith(_PACKAGE) and frame.f_back:
        frame = frame.f_back
    for constructor in constructors:
        if code is constructor and (caller := frame.f_back):
            frame, code = caller, caller.f_code
    return code, frame.f_lasti


def running_site() -> Site:
    """The user's line that is running, looking past the standard library too, as for `os.path.join(ref)`."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and is_library(frame.f_code.co_filename):
        frame = frame.f_back
    return frame.f_code, frame.f_lasti


def is_installed(file: str) -> bool:
    """Whether a file belongs to an installed package."""
    return "site-packages" in file or "dist-packages" in file


def is_library(file: str) -> bool:
    """Whether a file is terraloom's or the standard library's."""
    is_standard = file.startswith((os.path.dirname(os.__file__), "<frozen")) and not is_installed(file)
    return is_standard or file.startswith(_PACKAGE)


def describe_site(site: Site) -> str:
    """`file:line`, relative to the working folder where the file is below it."""
    code, offset = site
    file = code.co_filename.removeprefix(os.getcwd() + os.sep).removeprefix("." + os.sep)
    return f"{file}:{_line_table(_ByIdentity(code))[offset // 2]}"


class _ByIdentity:
    """A cache key: hashing a code object itself would read all of its bytecode every time."""

    def __init__(self, code: CodeType) -> None:
        self.code = code

    def __hash__(self) -> int:
        return id(self.code)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.code is self.code


@lru_cache(maxsize=256)
def _line_table(key: _ByIdentity) -> list[int]:
    """The line of each two bytes of code. What has none counts as part of the line before it."""
    lines: list[int] = []
    last = key.code.co_firstlineno
    for start, end, line in key.code.co_lines():
        last = last if line is None else line
        lines += [last] * ((end - start) // 2)
    return lines
