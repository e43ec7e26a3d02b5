"""The files that go into a stack's folder beside its configuration."""

from __future__ import annotations

import json
import os
import stat
from contextlib import suppress

from terraloom.elements.nodes import StackNode
from terraloom.project import file_names as files
from terraloom.synth.staging import Staging


def stage_files(stack: StackNode, outdir: str, folder: str, staging: Staging) -> None:
    """Stage the assets and the added files of the stack whose folder, in `outdir`, is `folder`."""
    assets = staging.path_for(f"{folder}/assets")
    for asset in stack.assets:
        if asset.is_below(stack.host):
            asset.write(assets)
    if stack.added_files or os.path.exists(os.path.join(outdir, folder, files.ADDED_FILES)):
        _stage_added_files(stack, outdir, folder, assets, staging)
    if not os.path.exists(assets):
        staging.remove(f"{folder}/assets")


def _stage_added_files(stack: StackNode, outdir: str, folder: str, assets: str, staging: Staging) -> None:
    """Copy what is new or changed, and remove what was added before and no longer is.

    A copy whose source is unchanged is left alone: a `local_file` may manage it now.
    """
    from terraloom.elements.assets import file_trees
    from terraloom.elements.assets.asset import list_source, reading_for

    listing = f"{folder}/{files.ADDED_FILES}"
    before: dict[str, str] = {}
    with (
        suppress(FileNotFoundError, TypeError, ValueError),
        open(os.path.join(outdir, listing), "rb") as file,
    ):
        before = dict(json.load(file))
    hashes = {}
    for added in stack.added_files:
        if added.is_in_place(os.path.join(outdir, folder)):
            continue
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
        if not os.path.isabs(name) and not os.path.normpath(f"{folder}/{name}").startswith(".."):
            staging.remove(f"{folder}/{name}")
    if hashes:
        staging.write(listing, json.dumps(hashes))
    else:
        staging.remove(listing)
