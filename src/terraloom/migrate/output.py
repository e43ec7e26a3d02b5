"""An output folder, the old tool's or ours, read into what the proof compares."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from terraloom.elements.assets.file_trees import archive_members
from terraloom.errors import ProjectError
from terraloom.project import file_names, manifest

SYNTH_AGAIN = "Run `cdktf synth` (or `cdktn synth`), or name a folder that it wrote with --against."
ARCHIVE = "archive.zip"
# How many levels of each section are objects.
_TABLES = {"resource": 3, "data": 3, "ephemeral": 3, "module": 2, "variable": 2, "output": 2} | dict.fromkeys(
    ["//", "check", "locals", "provider", "terraform"], 1
)


class AssetFile(NamedTuple):
    digest: str | None
    # For an archive, the digest of each file in it.
    members: dict[str, str] | None = None
    # What may be run: the file's own name, or those of an archive's members. None if that is not known.
    executable: frozenset[str] | None = None


class Stack(NamedTuple):
    config: dict[str, Any]
    # By path from the stack's folder.
    assets: dict[str, AssetFile]
    dependencies: list[str]
    folder: Path | None = None
    # Our own output only: each address's construct path and `file:line`.
    constructs: dict[str, tuple[str, str]] | None = None


Output = dict[str, Stack]


def read_old_output(folder: Path) -> Output:
    if not (folder / file_names.MANIFEST_FILE).is_file():
        raise ProjectError("there is no output to compare with.", SYNTH_AGAIN, where=str(folder))
    try:
        output = read_output(folder)
    except ProjectError as error:
        error.hint = error.hint if "--hcl" in error.hint else SYNTH_AGAIN
        raise
    if any(stack.constructs is not None for stack in output.values()):
        raise ProjectError(
            "terraloom wrote this output, so it proves nothing.", SYNTH_AGAIN, where=str(folder)
        )
    return output


def read_output(folder: Path, relocate: Callable[[str], str] = str) -> Output:
    """`relocate` edits each configuration's text before it is parsed."""
    output = {}
    for name, entry in manifest.read_manifest(folder)["stacks"].items():
        if not isinstance(entry, dict) or not isinstance(entry.get("synthesizedStackPath"), str):
            raise ProjectError(f'the entry of the stack "{name}" names no file.', where=str(folder))
        if name in ("", ".", "..") or name != os.path.basename(name):
            raise ProjectError(f'"{name}" cannot be the name of a stack.', where=str(folder))
        # The old tool on Windows writes backslashes, and its first releases put the output folder in front.
        home = folder / file_names.STACKS_FOLDER / name
        if entry["synthesizedStackPath"].endswith(file_names.HCL_FILE):
            raise ProjectError(
                "this output is HCL, which the proof cannot compare: the two tools lay it out differently.",
                "Synthesize with the old tool again, without --hcl. You can go back to HCL afterwards.",
                where=str(home / file_names.HCL_FILE),
            )
        config = _read_json(home / file_names.JSON_FILE, relocate)
        _check_layout(config, home / file_names.JSON_FILE)
        metadata = home / file_names.METADATA_FILE
        # The old tool leaves our metadata.json in place, so that file alone does not say who wrote the stack.
        ours = _read_json(metadata, relocate) if metadata.is_file() else {}
        is_ours = "constructs" in ours and ours.get("metadata") == config.get("//", {}).get("metadata")
        constructs = ours["constructs"] if is_ours else None
        output[name] = Stack(config, _assets(home), entry.get("dependencies", []), home, constructs)
    return output


def _check_layout(config: dict[str, Any], path: Path) -> None:
    for section, depth in _TABLES.items():
        level = [config.get(section, {})]
        for _ in range(depth):
            if not all(isinstance(each, dict) for each in level):
                raise ProjectError(f'"{section}" is not laid out as the old tool writes it.', where=str(path))
            level = [inner for each in level for inner in each.values()]


def _read_json(path: Path, relocate: Callable[[str], str]) -> dict[str, Any]:
    try:
        content = json.loads(relocate(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise ProjectError(f"cannot read the file: {error.strerror}.", where=str(path)) from None
    except (ValueError, RecursionError) as error:
        raise ProjectError(f"not valid JSON: {error}.", where=str(path)) from None
    if not isinstance(content, dict):
        raise ProjectError("the file does not hold a JSON object.", where=str(path))
    return content


def _assets(home: Path) -> dict[str, AssetFile]:
    assets = {}
    for folder, children, files in os.walk(home / "assets"):
        for path in (Path(folder, name) for name in [*children, *files]):
            name = path.relative_to(home).as_posix()
            if path.is_symlink():
                assets[name] = AssetFile(f"link to {os.readlink(path)}")
            elif path.is_file():
                assets[name] = _asset_file(path, is_archive=path.name == ARCHIVE and name.count("/") == 3)
    return assets


def _asset_file(path: Path, *, is_archive: bool) -> AssetFile:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if is_archive and (members := archive_members(path)) is not None:
        executable = frozenset(name for name, (_, bits) in members.items() if bits)
        return AssetFile(digest, {name: each.hex() for name, (each, _) in members.items()}, executable)
    return AssetFile(digest, None, frozenset([path.name] if path.stat().st_mode & 0o111 else []))
