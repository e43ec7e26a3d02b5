"""Files that keep their own path in the stack's folder, among those that the engine writes there."""

from __future__ import annotations

import os
import posixpath

from terraloom.elements.assets.asset import project_path
from terraloom.project import file_names as files
from terraloom.tree.construct import Construct


class AddedFiles(Construct):
    """What `TerraformStack.add_files` adds."""

    def __init__(self, stack: Construct, path: str | os.PathLike[str], to: str | None) -> None:
        name = posixpath.normpath((to or os.fspath(path)).replace(os.sep, "/"))
        super().__init__(stack, f"files:{name}")
        self.source, self.name = project_path(self, path), name
        ours = (*files.CONFIGURATION_FILES, files.METADATA_FILE, files.ADDED_FILES)
        first = name.partition("/")[0]
        if os.path.isabs(name) or ":" in first or first in (".", "..", ".terraform", *ours):
            raise self.node.error(
                f"files cannot be put at {name!r} in the stack's folder.",
                "Pass to= with another relative path.",
            )
