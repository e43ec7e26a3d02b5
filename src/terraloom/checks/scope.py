"""Which modules are checked."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache

from terraloom.errors import is_installed, is_library

_MOST_FILES_READ = 50


@cache
def is_checked(file: str) -> bool:
    """Whether a source file is the project's own, or part of an installed package that uses terraloom."""
    if is_library(file) or not file.endswith(".py"):
        return False
    if not is_installed(file):
        return True
    while os.path.exists(os.path.join(os.path.dirname(file), "__init__.py")):
        file = os.path.dirname(file)
    return _uses_terraloom(file)


@cache
def _uses_terraloom(package: str) -> bool:
    """Judged by the files nearest to its top, so that a large package costs little."""
    paths, read = [package], 0
    for path in paths:
        with suppress(OSError):
            if path.endswith(".py"):
                with open(path, "rb") as file:
                    if b"from terraloom" in (source := file.read()) or b"import terraloom" in source:
                        return True
                if (read := read + 1) == _MOST_FILES_READ:
                    break
            elif os.path.exists(os.path.join(path, "__init__.py")):
                paths += [os.path.join(path, name) for name in sorted(os.listdir(path))]
    return False
