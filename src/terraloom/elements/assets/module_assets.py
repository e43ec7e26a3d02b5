"""Local modules are copied into the stack, so that its folder is whole wherever the engine runs."""

from __future__ import annotations

import os
import posixpath
import re
import stat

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
)
from terraloom.elements.assets.file_trees import Entry
from terraloom.elements.nodes import stack_of
from terraloom.project.logical_ids import short_hash
from terraloom.tree.construct import Construct


def module_sources(folder: str) -> list[str]:
    """The text of a module's own configuration files."""
    texts = []
    for name in sorted(os.listdir(folder)):
        if name.endswith((".tf", ".tofu", ".tf.json", ".tofu.json")) and os.path.isfile(
            os.path.join(folder, name)
        ):
            with open(os.path.join(folder, name), encoding="utf-8-sig", errors="replace") as file:
                texts.append(file.read())
    return texts


def _within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _with_neighbours(folders: list[str]) -> list[str]:
    """The modules, and those that they call by a relative path; none that lies inside another."""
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
    return [
        folder for folder in found if not any(other != folder and _within(folder, other) for other in found)
    ]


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
        return file_trees.content_hash(list_source(self.host, self.source))


class _ModulesAsset(TerraformAsset):
    """Several modules, placed as they are below the folder that they have in common."""

    __node_class__ = _ModulesNode

    def __init__(self, scope: Construct, folders: list[str]) -> None:
        self.folders = _with_neighbours(folders)
        fixed = scope.node.try_get_context("cdktfStaticModuleAssetHash")
        common = os.path.commonpath(self.folders)
        super().__init__(scope, "asset", path=common, type=AssetType.DIRECTORY, asset_hash=fixed)

    def source_of(self, folder: str) -> str:
        below = os.path.relpath(folder, self.node.source).replace(os.sep, "/")
        return f"./assets/{self.node.name}" + ("" if below == "." else f"/{below}")


def copied_source(module: Construct, source: str) -> str:
    """The `source` of a local module's copy. The modules that the settings list share one asset."""
    stack, folder = stack_of(module.node), project_path(module, source)
    for added in stack.added_files:
        if _within(os.path.normpath(source), os.path.normpath(added.name)):
            return source
        if added.steps_up and _within(folder, added.source):
            below = os.path.relpath(folder, added.source).replace(os.sep, "/")
            return posixpath.normpath(f"{added.name}/{below}")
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
