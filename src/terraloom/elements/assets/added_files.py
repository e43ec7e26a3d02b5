"""Files that keep their own path in the stack's folder, among those that the engine writes there."""

from __future__ import annotations

import json
import os
import posixpath
import stat
from contextlib import suppress

from terraloom.elements.assets import file_trees
from terraloom.elements.assets.asset import list_source, project_path, reading_for
from terraloom.elements.stack import TerraformStack
from terraloom.project import file_names as files
from terraloom.synth.staging import Staging
from terraloom.tree.construct import Construct


class AddedFiles(Construct):
    """What `TerraformStack.add_files` adds."""

    def __init__(self, stack: TerraformStack, path: str | os.PathLike[str], to: str | None) -> None:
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


def stage_added_files(stack: TerraformStack, outdir: str, folder: str, assets: str, staging: Staging) -> None:
    """Copy what is new or changed, and remove what was added before and no longer is.

    A copy whose source is unchanged is left alone: a `local_file` may manage it now.
    """
    listing = f"{folder}/{files.ADDED_FILES}"
    before: dict[str, str] = {}
    with (
        suppress(FileNotFoundError, TypeError, ValueError),
        open(os.path.join(outdir, listing), "rb") as file,
    ):
        before = dict(json.load(file))
    hashes = {}
    for added in stack._added_files:
        with reading_for(added):
            for entry in list_source(added, added.source, added.name):
                if stat.S_ISDIR(entry.mode):
                    continue
                if entry.name.startswith("assets/"):
                    target = os.path.join(assets, entry.name.removeprefix("assets/"))
                    os.makedirs(os.path.dirname(target), exist_ok=True)
                    file_trees.copy_entry(entry, target)
                    continue
                hashes[entry.name] = digest = file_trees.canonical_hash([entry], with_folders=False)
                if before.get(entry.name) != digest or not os.path.lexists(
                    os.path.join(outdir, folder, entry.name)
                ):
                    file_trees.copy_entry(entry, staging.path_for(f"{folder}/{entry.name}"))
    for name in before.keys() - hashes.keys():
        if not os.path.isabs(name) and ".." not in name.split("/"):
            staging.remove(f"{folder}/{name}")
    if hashes:
        staging.write(listing, json.dumps(hashes))
    else:
        staging.remove(listing)
