"""The files that go into a stack's folder beside its configuration."""

from __future__ import annotations

import json
import os
import posixpath
import re
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from terraloom._support.aside import write_file
from terraloom.elements.nodes import StackNode
from terraloom.project import file_names as files
from terraloom.synth.staging import Staging
from terraloom.tree.construct import Construct

# As configuration writes them, in JSON or HCL. Each starts with plain letters, which makes the search quick.
_ASSET = r"assets/([\w-]+)/"
_FILE_CALL = (
    r"file(?:(?<![\w.]file)|(?<=templatefile))"  # Not a script's open_file(".env").
    r'(?:exists|set|md5|(?:base64)?(?:sha\d+)?)\(\\?"([^"$%\\]+)\\?"'
)


class StackFiles:
    """What one stack's folder needs. `assets` has those of the whole app, by their logical id."""

    def __init__(self, stack: StackNode, outdir: str, folder: str, assets: Mapping[str, list[Any]]) -> None:
        self._stack, self._outdir, self._folder, self._all_assets = stack, outdir, folder, assets
        self._assets = [asset for asset in stack.assets if asset.is_below(stack.host)]
        # By its name in the stack's folder: who asks for it, its source, and the globs that it leaves out.
        self._copies: dict[str, tuple[Construct, str, Sequence[str]]] = {}
        self._modules = None
        if stack.local_modules:
            from terraloom.synth.local_modules import LocalModules

            self._modules = LocalModules(stack, os.path.join(outdir, folder))

    def place_modules(self, config: dict[str, Any], backend: str) -> None:
        if modules := self._modules:
            # These backends may run the engine elsewhere, and send it nothing but the stack's folder.
            is_remote = backend in ("cloud", "remote")
            modules.point_calls(config.get("module", {}), at_copies=is_remote)
            for path, module in modules.needs.items() if is_remote else ():
                self._copies[modules.name_of_copy(path)] = module, path, files.NOT_IN_MODULES

    def notice(self, configuration: str) -> None:
        """Take along the other stacks' assets, and the project's files, that this text names."""
        for name in set(re.findall(_ASSET, configuration)) if self._all_assets else ():
            for asset in self._all_assets.get(name, ()):
                if f"assets/{asset.name}" in configuration and all(
                    own.name != asset.name for own in self._assets
                ):
                    self._assets.append(asset)
        if "file" not in configuration:  # Far quicker to find out than with the pattern.
            return
        for path in sorted(set(re.findall(_FILE_CALL, configuration))):
            from terraloom.elements.assets.asset import project_path, wants_cdktf_files

            name, stack = posixpath.normpath(path), self._stack.host
            is_placed = any(f"{name}/".startswith(f"{added.name}/") for added in self._stack.added_files)
            is_elsewhere = os.path.isabs(path) or name.startswith("..") or wants_cdktf_files(stack)
            if not is_placed and not is_elsewhere and os.path.exists(source := project_path(stack, name)):
                self._copies[name] = stack, source, ()

    def sources(self) -> list[str]:
        """Every file and folder that these come from, relative to the project's."""
        paths = {each.source for each in (*self._assets, *self._stack.added_files)}
        paths |= {source for _, source, _ in self._copies.values()} | set(
            self._modules.needs if self._modules else ()
        )
        if not paths:
            return []
        from terraloom.elements.assets.asset import project_path

        root = project_path(self._stack.host, ".")
        return sorted(os.path.relpath(path, root).replace(os.sep, "/") for path in paths)

    def stage(self, staging: Staging) -> None:
        folder, there = self._folder, os.path.join(self._outdir, self._folder)
        assets = staging.path_for(f"{folder}/assets")
        for asset in self._assets:
            asset.write(assets)
        for added in self._stack.added_files:
            if not added.is_in_place(there):
                self._copies[added.name] = added, added.source, ()
        if self._copies or os.path.exists(os.path.join(there, files.ADDED_FILES)):
            _stage_copies(self._copies, self._outdir, folder, assets, staging)
        if not os.path.exists(assets):
            staging.remove(f"{folder}/assets")
        if self._modules:
            staging.write(f"{folder}/{files.LOCAL_MODULES}", self._modules.listing())
        elif os.path.exists(os.path.join(there, files.LOCAL_MODULES)):
            staging.remove(f"{folder}/{files.LOCAL_MODULES}")

    def remember_assets(self) -> None:
        """Keep what CDKTF's hashes stood for in the project, so that a later rename is noticed."""
        if seen := {asset.path: asset.first_seen for asset in self._stack.assets if asset.first_seen}:
            from terraloom.elements.assets.asset import project_path

            path = project_path(self._stack.host, files.asset_record(self._stack.id))
            with suppress(OSError):  # A project that cannot be written has no edits to notice.
                write_file(path, json.dumps(seen, indent=2, sort_keys=True) + "\n")


def _stage_copies(
    copies: Mapping[str, tuple[Construct, str, Sequence[str]]],
    outdir: str,
    folder: str,
    assets: str,
    staging: Staging,
) -> None:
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
    for name, (owner, source, exclude) in copies.items():
        with reading_for(owner):
            for entry in list_source(owner, source, name, exclude):
                if stat.S_ISDIR(entry.mode):
                    continue
                if entry.name.startswith("assets/"):
                    target = os.path.join(assets, entry.name.removeprefix("assets/"))
                    os.makedirs(os.path.dirname(target), exist_ok=True)
                    if not os.path.lexists(target):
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
