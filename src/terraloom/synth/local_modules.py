"""Where a stack finds its local modules: in the project, or in a copy if the engine runs elsewhere."""

from __future__ import annotations

import json
import os
import posixpath
from typing import Any

from terraloom.elements.assets.asset import project_path, reading_for
from terraloom.elements.assets.module_assets import called_modules, outermost, paths_read
from terraloom.elements.nodes import StackNode
from terraloom.tree.construct import Construct

_COPY = "project"


class LocalModules:
    """The modules that one stack calls in place. `folder` is the stack's own."""

    def __init__(self, stack: StackNode, folder: str) -> None:
        self._stack, self._folder = stack, os.path.realpath(folder)
        self._root = project_path(stack.host, ".")
        self._code: list[str] = []
        # Each file or folder that they need, and a call that needs it.
        self.needs: dict[str, Construct] = {}
        for module, source in stack.local_modules.items():
            if source not in self._code:
                with reading_for(module):
                    called = called_modules([source])
                    self.needs |= dict.fromkeys([*called, *paths_read(called)], module)
                self._code += called
        self.needs = {path: self.needs[path] for path in outermost(self.needs)}
        # A copy of the project lies as deep as its modules climb, so that relative paths still lead there.
        climb = max(self._from_root(path).split("/").count("..") for path in self.needs)
        self._copy = posixpath.join(_COPY, *["_"] * climb)

    def name_of_copy(self, path: str) -> str:
        return posixpath.normpath(f"{self._copy}/{self._from_root(path)}")

    def point_calls(self, calls: dict[str, Any], *, at_copies: bool) -> None:
        """Give each call its source from where the output really is, unless it was overridden."""
        for module, source in self._stack.local_modules.items():
            if (call := calls.get(module.friendly_unique_id, {})).get("source") == module.source:
                call["source"] = f"./{self.name_of_copy(source)}" if at_copies else self._in_place(source)

    def listing(self) -> str:
        """For the commands, which watch the code for changes and keep a copy of what was deployed."""
        code = sorted(set(map(self._in_place, self._code)))
        copies = {self._in_place(path): self.name_of_copy(path) for path in self.needs}
        return json.dumps({"code": code, "copies": copies}) + "\n"

    def _from_root(self, path: str) -> str:
        return os.path.relpath(path, self._root).replace(os.sep, "/")

    def _in_place(self, path: str) -> str:
        root = os.path.relpath(os.path.realpath(self._root), self._folder).replace(os.sep, "/")
        return posixpath.normpath(f"{root}/{self._from_root(path)}")
