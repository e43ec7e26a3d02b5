"""Files that travel with a stack."""

from __future__ import annotations

import os
import posixpath
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

from terraloom.elements.assets import file_trees
from terraloom.elements.assets.file_trees import Entry
from terraloom.elements.stack import TerraformStack
from terraloom.errors import FieldError, SynthesisError, TerraloomError
from terraloom.expr import markers
from terraloom.expr.text import literal
from terraloom.project.file_names import KEPT_ARCHIVES
from terraloom.tree.construct import Construct


class AssetType(Enum):
    FILE = "FILE"
    DIRECTORY = "DIRECTORY"
    ARCHIVE = "ARCHIVE"


def project_path(construct: Construct, path: str | os.PathLike[str]) -> str:
    """A path is relative to the project's folder."""
    if markers.has_marker(path := os.fspath(path)):
        raise FieldError("the path cannot hold a reference: the files are read now.").here(
            construct.node.path
        )
    settings_file = construct.node.try_get_context("cdktfJsonPath")
    root = (
        os.path.dirname(settings_file)
        if settings_file
        else getattr(construct.node.root, "_project_root", ".")
    )
    return os.path.abspath(os.path.join(root, path))


@contextmanager
def reading_for(construct: Construct) -> Iterator[None]:
    """Blame the construct for a source that cannot be read."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        problem = SynthesisError(
            f"there is no {error.filename}.", "A relative path starts at the project's folder."
        )
        raise problem.at(construct.node.site, construct.node.path) from None
    except OSError as error:
        problem = SynthesisError(f"cannot copy {error.filename or 'the files'}: {error.strerror}.")
        raise problem.at(construct.node.site, construct.node.path) from None
    except TerraloomError as error:
        raise error.at(construct.node.site, construct.node.path) from None


def holds_output(construct: Construct, source: str) -> bool:
    outdir = getattr(construct.node.root, "outdir", "")
    return bool(outdir) and (os.path.realpath(outdir) + os.sep).startswith(
        os.path.join(os.path.realpath(source), "")
    )


def list_source(construct: Construct, source: str, prefix: str = "") -> list[Entry]:
    if holds_output(construct, source):
        raise SynthesisError(
            f"{source} holds the output folder, so it would be copied into itself, and the state with it.",
            "Put the files in a folder of their own.",
        )
    return file_trees.list_tree(source, prefix)


def wants_canonical_hashes(construct: Construct) -> bool:
    # Any text counts as true, as it does in CDKTF: the hash is part of paths in state.
    return bool(construct.node.try_get_context("canonicalAssetHashes"))


class TerraformAsset(Construct):
    """A file, a folder or a zip of a folder, copied under a name that changes with its content."""

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        path: str | os.PathLike[str],
        type: AssetType | None = None,
        asset_hash: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        self._stack = TerraformStack.of(self)
        self._source = project_path(self, path)
        with reading_for(self):
            is_file = not stat.S_ISDIR(os.stat(self._source).st_mode)
            self.type = AssetType(type) if type else AssetType.FILE if is_file else AssetType.DIRECTORY
            if is_file != (self.type is AssetType.FILE):
                found = "a file" if is_file else "a folder"
                raise FieldError(
                    f"{self._source} is {found}, which cannot be {self.type}.", "Leave type out."
                )
            self.asset_hash = asset_hash or self._hash()

    def _entries(self) -> list[Entry]:
        return list_source(self, self._source)

    def _hash(self) -> str:
        if wants_canonical_hashes(self):
            return file_trees.canonical_hash(self._entries(), with_folders=self.type is not AssetType.ARCHIVE)
        return file_trees.content_hash(self._entries())

    @property
    def file_name(self) -> str:
        return "archive.zip" if self.type is AssetType.ARCHIVE else os.path.basename(self._source)

    @property
    def _name(self) -> str:
        """The path below the stack's assets folder."""
        if not re.fullmatch(r"(?!\.+$)[\w.+=@ -]+", self.asset_hash):
            raise self.node.error(
                "asset_hash must be the name of a folder.", "Use letters, digits, dots and dashes."
            )
        folder = posixpath.join(self._stack.get_logical_id(self.node), self.asset_hash)
        return folder if self.type is AssetType.DIRECTORY else f"{folder}/{self.file_name}"

    @property
    def path(self) -> str:
        """Where the engine finds the copy, from the stack's folder."""
        return literal(f"assets/{self._name}")

    def _write_asset(self, assets_folder: str) -> None:
        target = os.path.join(assets_folder, self._name)
        with reading_for(self):
            if os.path.lexists(target):
                raise SynthesisError(f"another asset has the path {self.path} too.", "Change one id.")
            os.makedirs(os.path.dirname(target), exist_ok=True)
            if self.type is AssetType.ARCHIVE:
                self._write_archive(target)
                return
            for entry in self._entries():
                file_trees.copy_entry(entry, os.path.join(target, entry.name) if entry.name else target)

    def _write_archive(self, target: str) -> None:
        # `migrate` keeps CDKTF's zip, whose bytes providers have hashed. It serves until the files change.
        kept = project_path(self, os.path.join(KEPT_ARCHIVES, self._stack.node.id, self._name))
        file_trees.write_archive(self._entries(), target)
        if os.path.isfile(kept) and file_trees.same_members(kept, target):
            shutil.copyfile(kept, target)
