"""Files that keep their own path in the stack's folder, among those that the engine writes there."""

from __future__ import annotations

import os
import posixpath

from terraloom.elements.assets.asset import project_path
from terraloom.errors import TerraloomError
from terraloom.project import file_names as files
from terraloom.tree.construct import Construct

# The names that are taken in the stack's folder, and in the two above it, which are still the output's.
_OURS = {
    0: (".terraform", *files.CONFIGURATION_FILES, files.METADATA_FILE, files.ADDED_FILES),
    1: (),
    2: (files.STACKS_FOLDER, files.MANIFEST_FILE),
}


class AddedFiles(Construct):
    """What `TerraformStack.add_files` adds. `name` may climb, as the paths in a converted state do."""

    def __init__(self, stack: Construct, path: str | os.PathLike[str], to: str | None) -> None:
        name = posixpath.normpath((to or os.fspath(path)).replace(os.sep, "/"))
        super().__init__(stack, f"files:{name}")
        self.source, self.name = project_path(self, path), name
        parts = name.split("/")
        self.steps_up = parts.count("..")
        first = "".join(parts[self.steps_up :][:1])
        ours = _OURS.get(self.steps_up, ())
        if os.path.isabs(name) or ":" in first or first in ("", ".", *ours):
            raise self._misplaced()

    def is_in_place(self, stack_folder: str) -> bool:
        """Whether there is nothing to copy. Beyond the output folder that must be so, or this raises."""
        if self.steps_up in _OURS:
            if self.steps_up == 1 and self.name.split("/")[1] in self._stack_ids():
                raise self._misplaced()
            return False
        if os.path.realpath(os.path.join(os.path.realpath(stack_folder), self.name)) != os.path.realpath(
            self.source
        ):
            raise self._misplaced("That is outside the output folder, and the files are not there.")
        return True

    def _stack_ids(self) -> set[str]:
        return {stack.id for stack in self.node.tree.regions}

    def _misplaced(self, why: str = "") -> TerraloomError:
        return self.node.error(
            f"files cannot be put at {self.name!r} from the stack's folder.",
            f"{why} Pass to= with another relative path.".lstrip(),
        )
