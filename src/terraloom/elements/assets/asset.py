"""Files that travel with a stack."""

from __future__ import annotations

import json
import os
import posixpath
import re
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum

from terraloom.elements.assets import file_trees
from terraloom.elements.assets.file_trees import Entry
from terraloom.elements.nodes import PROJECT_FOLDER, stack_of
from terraloom.errors import FieldError, SynthesisError, TerraloomError
from terraloom.expr import markers
from terraloom.expr.text import literal
from terraloom.project.file_names import KEPT_ARCHIVES, asset_record
from terraloom.project.logical_ids import short_hash
from terraloom.tree.construct import Construct, Node


class AssetType(Enum):
    """What an asset becomes in the stack's folder. `ARCHIVE` is a zip of a folder."""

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
    root = os.path.dirname(settings_file) if settings_file else construct.node.try_get_context(PROJECT_FOLDER)
    return os.path.abspath(os.path.join(root or ".", path))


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
    """Whether the app's output folder is inside `source`."""
    outdir = getattr(construct.node.root, "outdir", "")
    return bool(outdir) and (os.path.realpath(outdir) + os.sep).startswith(
        os.path.join(os.path.realpath(source), "")
    )


def list_source(
    construct: Construct, source: str, prefix: str = "", exclude: Sequence[str] = ()
) -> list[Entry]:
    """The files at `source`. Raises `SynthesisError` if the output folder is among them."""
    if holds_output(construct, source):
        raise SynthesisError(
            f"{source} holds the output folder, so it would be copied into itself, and the state with it.",
            "Put the files in a folder of their own.",
        )
    return file_trees.list_tree(source, prefix, exclude, as_it_is=wants_cdktf_files(construct))


def wants_cdktf_files(construct: Construct) -> bool:
    """Whether copies and hashes here are CDKTF's, because existing state holds their paths."""
    if (wanted := construct.node.try_get_context("terraloom:files")) not in (None, "cdktf"):
        raise construct.node.error(
            f'the context value "terraloom:files" is {wanted!r}.', 'Write "cdktf", or remove it.'
        )
    return wanted is not None


def wants_canonical_hashes(construct: Construct) -> bool:
    """Whether hashes here cover names and modes as well as bytes."""
    # Any text counts as true, as it does in CDKTF: the hash is part of paths in state.
    return not wants_cdktf_files(construct) or bool(construct.node.try_get_context("canonicalAssetHashes"))


class AssetNode(Node):
    """The node of an asset: where its files are, and how they are written."""

    source: str
    exclude: Sequence[str] = ()
    # Under CDKTF's hash of bytes alone: that hash, and one of the names and modes that it first stood for.
    first_seen: list[str] | None = None

    def entries(self) -> list[Entry]:
        """The files as they are now."""
        return list_source(self.host, self.source, exclude=self.exclude)

    def hash(self) -> str:
        """The part of the asset's path that changes with its content."""
        if wants_canonical_hashes(self.host):
            return file_trees.canonical_hash(
                self.entries(), with_folders=self.host.type is not AssetType.ARCHIVE
            )
        return self.minding_names(file_trees.content_hash(entries := self.entries()), entries)

    def minding_names(self, content: str, entries: list[Entry]) -> str:
        """CDKTF's hash while the names and modes are those that it was first seen with, and else another."""
        layout = short_hash(
            repr([(name, mode & ~0o022) for name, _, mode, _ in entries if not stat.S_ISDIR(mode)])
        )
        self.first_seen = [content, layout]
        with (
            suppress(FileNotFoundError),
            open(project_path(self.host, asset_record(stack_of(self).id)), "rb") as file,
        ):
            try:
                if (seen := json.load(file).get(self.path, [None]))[0] == content:
                    self.first_seen = seen[:2]
            except (ValueError, AttributeError, LookupError, TypeError):
                raise SynthesisError(f"{file.name} is damaged.", "Restore it from version control.") from None
        return content if self.first_seen == [content, layout] else content[:-8] + layout

    @property
    def name(self) -> str:
        """The path below the stack's assets folder."""
        asset = self.host
        if not re.fullmatch(r"(?!\.+$)[\w.+=@ -]+", asset.asset_hash):
            raise self.error(
                "asset_hash must be the name of a folder.", "Use letters, digits, dots and dashes."
            )
        folder: str = posixpath.join(stack_of(self).host.get_logical_id(self), asset.asset_hash)
        return folder if asset.type is AssetType.DIRECTORY else f"{folder}/{asset.file_name}"

    def write(self, assets_folder: str) -> None:
        """Copy or pack the files."""
        target = os.path.join(assets_folder, self.name)
        with reading_for(self.host):
            if os.path.lexists(target):
                raise SynthesisError(f"another asset has the path {self.host.path} too.", "Change one id.")
            os.makedirs(os.path.dirname(target), exist_ok=True)
            if self.host.type is AssetType.ARCHIVE:
                self._write_archive(target)
                return
            for entry in self.entries():
                file_trees.copy_entry(entry, os.path.join(target, entry.name) if entry.name else target)

    def _write_archive(self, target: str) -> None:
        # `migrate` keeps CDKTF's zip, whose bytes providers have hashed. It serves until the files change.
        kept = project_path(self.host, os.path.join(KEPT_ARCHIVES, stack_of(self).id, self.name))
        file_trees.write_archive(self.entries(), target)
        if os.path.isfile(kept) and file_trees.archive_members(kept) == file_trees.archive_members(target):
            shutil.copyfile(kept, target)


class TerraformAsset(Construct):
    """A file, a folder or a zip of a folder, copied under a path that changes with any name, mode or byte.

    `path` starts at the project's folder. `type` follows from it, unless it is `AssetType.ARCHIVE`, and
    `asset_hash` replaces the hash in the copy's name. `exclude` has globs as in .gitignore, such as `.env`,
    `tests/` or `**/*.md`. Raises `SynthesisError` if the files cannot be read.
    """

    __node_class__ = AssetNode
    node: AssetNode

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        path: str | os.PathLike[str],
        type: AssetType | None = None,
        asset_hash: str | None = None,
        exclude: Sequence[str] = (),
    ) -> None:
        super().__init__(scope, id)
        stack = stack_of(self.node)
        self.node.source = source = project_path(self, path)
        with reading_for(self):
            if isinstance(exclude, str) or any(
                not isinstance(each, str) or each[:1] in "!" for each in exclude
            ):
                raise FieldError('must be a list of globs, such as [".env"], with no "!".').inside("exclude")
            self.node.exclude = tuple(exclude)
            is_file = not stat.S_ISDIR(os.stat(source).st_mode)
            self.type = AssetType(type) if type else AssetType.FILE if is_file else AssetType.DIRECTORY
            if is_file != (self.type is AssetType.FILE):
                found = "a file" if is_file else "a folder"
                raise FieldError(f"{source} is {found}, which cannot be {self.type}.", "Leave type out.")
            self.asset_hash = asset_hash or self.node.hash()
        stack.assets.append(self.node)

    @property
    def file_name(self) -> str:
        """The last part of the copy's path, for a file or an archive."""
        return "archive.zip" if self.type is AssetType.ARCHIVE else os.path.basename(self.node.source)

    @property
    def path(self) -> str:
        """Where the engine finds the copy, from the folder of any stack that uses it."""
        return literal(f"assets/{self.node.name}")
