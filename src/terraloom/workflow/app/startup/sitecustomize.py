"""Keep the app of another revision to its own checkout.

An editable install or PYTHONPATH leads to the working tree, whose code would make both revisions look alike.
Imports are sent to the checkout instead. Whatever else the app reads in the working tree is written down.
Any Python that the app's command starts runs this, with or without terraloom.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from typing import Any

_READING = ("open", "os.listdir", "os.scandir")


class _Redirection:
    def __init__(self, tree: str, copy: str, log: str) -> None:
        self._tree, self._copy = os.path.join(tree, ""), os.path.join(copy, "")
        self._log = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        # Python and terraloom may be installed in the working tree, and are the same for both revisions.
        homes = [sys.prefix, sys.base_prefix]
        with suppress(ImportError):
            homes += __import__("terraloom").__path__
        homes = [os.path.join(os.path.realpath(home), "") for home in homes]
        self._installed = tuple(home for home in homes if not self._tree.startswith(home))

    def _is_in_tree(self, path: str) -> bool:
        path = os.path.join(path, "")
        return path.startswith(self._tree) and not path.startswith(self._installed)

    def moved(self, path: str) -> str:
        real = os.path.realpath(path)
        return os.path.normpath(self._copy + real[len(self._tree) :]) if self._is_in_tree(real) else path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        finders = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec and spec.has_location and spec.origin and self._is_in_tree(spec.origin):
            if not os.path.exists(file := self.moved(spec.origin)):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return spec_from_file_location(name, file)
        return spec

    def note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _READING and isinstance(arguments[0], (str, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if self._is_in_tree(path):
                os.write(self._log, os.fsencode(path) + b"\0")


def _start() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    redirection = _Redirection(*json.loads(os.environ["TERRALOOM_REVISION"]))
    sys.path[:] = map(redirection.moved, sys.path)
    sys.meta_path.insert(0, redirection)
    sys.addaudithook(redirection.note)
    this = sys.modules.pop("sitecustomize")
    with suppress(ImportError):
        __import__("sitecustomize")  # The one that this one hides.
    sys.modules.setdefault("sitecustomize", this)


if __name__ == "sitecustomize":
    _start()
