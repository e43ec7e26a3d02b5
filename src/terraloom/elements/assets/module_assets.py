"""The source of a local module: its place in the project, or CDKTF's copy under a hash."""

from __future__ import annotations

import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterator

from terraloom.elements.assets import file_trees
from terraloom.elements.assets.asset import (
    AssetNode,
    AssetType,
    TerraformAsset,
    holds_output,
    list_source,
    project_path,
    reading_for,
    wants_canonical_hashes,
    wants_cdktf_files,
)
from terraloom.elements.assets.file_trees import Entry
from terraloom.elements.nodes import stack_of
from terraloom.project.file_names import CODE_SUFFIXES
from terraloom.project.logical_ids import short_hash
from terraloom.tree.construct import Construct


def module_sources(folder: str) -> list[str]:
    """The text of a module's own configuration files."""
    texts = []
    for name in sorted(os.listdir(folder)):
        if name.endswith(CODE_SUFFIXES) and os.path.isfile(os.path.join(folder, name)):
            with open(os.path.join(folder, name), encoding="utf-8-sig", errors="replace") as file:
                texts.append(file.read())
    return texts


def _within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def called_modules(folders: list[str]) -> list[str]:
    """The modules, and those that they call by a relative path."""
    found = list(dict.fromkeys(folders))
    for folder in found:
        for source in re.findall(r'\bsource"?\s*[=:]\s*"(\.\.?/[^"$]*)"', "\n".join(module_sources(folder))):
            called = os.path.normpath(os.path.join(folder, source))
            if (
                called not in found
                and os.path.isdir(called)
                and module_sources(called)
                and len(found) < 1_000
            ):
                found.append(called)
    return found


def paths_read(modules: list[str]) -> Iterator[str]:
    """What modules name above themselves with `path.module`, as far as the path is written out."""
    for folder in modules:
        for written, end in re.findall(
            r'\$\{path\.module\}/(\.\./[^"$\\]*)(.)', "\n".join(module_sources(folder))
        ):
            path = os.path.normpath(os.path.join(folder, os.path.dirname(written) if end == "$" else written))
            if os.path.exists(path) and not _within(folder, path):
                yield path


def outermost(paths: Collection[str]) -> list[str]:
    return [path for path in paths if not any(other != path and _within(path, other) for other in paths)]


class _ModulesNode(AssetNode):
    def entries(self) -> list[Entry]:
        entries: dict[tuple[str, ...], Entry] = {}
        for folder in self.host.folders:
            steps = tuple(step for step in os.path.relpath(folder, self.source).split(os.sep) if step != ".")
            for depth in range(len(steps)):
                entries[steps[:depth]] = Entry("/".join(steps[:depth]), "", stat.S_IFDIR, 0)
            for entry in list_source(self.host, folder, "/".join(steps)):
                entries[tuple(entry.name.split("/")) if entry.name else ()] = entry
        return [entries[steps] for steps in sorted(entries)]

    def hash(self) -> str:
        # CDKTF's older hash covers all of the common folder. With the output in it, that never settled.
        if wants_canonical_hashes(self.host) or holds_output(self.host, self.source):
            return super().hash()
        return self.minding_names(
            file_trees.content_hash(list_source(self.host, self.source)), self.entries()
        )


class _ModulesAsset(TerraformAsset):
    """Several modules, placed as they are below the folder that they have in common."""

    __node_class__ = _ModulesNode

    def __init__(self, scope: Construct, folders: list[str]) -> None:
        self.folders = outermost(called_modules(folders))
        fixed = scope.node.try_get_context("cdktfStaticModuleAssetHash")
        common = os.path.commonpath(self.folders)
        super().__init__(scope, "asset", path=common, type=AssetType.DIRECTORY, asset_hash=fixed)

    def source_of(self, folder: str) -> str:
        below = os.path.relpath(folder, self.node.source).replace(os.sep, "/")
        return f"./assets/{self.node.name}" + ("" if below == "." else f"/{below}")


def local_source(module: Construct, source: str) -> str:
    """The `source` to write for a local module. In CDKTF's way, those in the settings share one asset."""
    stack, folder = stack_of(module.node), project_path(module, source)
    for added in stack.added_files:
        if _within(os.path.normpath(source), os.path.normpath(added.name)):
            return source
        if added.steps_up and _within(folder, added.source):
            below = os.path.relpath(folder, added.source).replace(os.sep, "/")
            return posixpath.normpath(f"{added.name}/{below}")
    if not wants_cdktf_files(module):
        with reading_for(module):
            os.listdir(folder)
        stack.local_modules[module] = folder
        # From the usual output folder. Synthesis knows the real one.
        below = os.path.relpath(folder, project_path(module, ".")).replace(os.sep, "/")
        return posixpath.normpath(f"../../../{below}")
    listed = module.node.try_get_context("cdktfRelativeModules") or []
    folders = [project_path(module, each if isinstance(each, str) else each["source"]) for each in listed]
    name = "__cdktf_module_asset"
    if not any(_within(folder, each) for each in folders):
        folders, name = [folder], f"__module_{short_hash(source)}"
    with reading_for(module):
        os.listdir(folder)
        holder = stack.try_find_child(name) or Construct(stack.host, name)
        asset: _ModulesAsset = holder.node.try_find_child("asset") or _ModulesAsset(holder, folders)
    return asset.source_of(folder)
