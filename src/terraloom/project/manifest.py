"""The index of an output folder: what synthesis writes and every later command reads."""

import json
import os
from typing import Any, NotRequired, TypedDict

from terraloom.errors import ProjectError
from terraloom.project.file_names import MANIFEST_FILE, METADATA_FILE


class AnnotationEntry(TypedDict):
    constructPath: str
    level: str  # "@cdktf/info", "@cdktf/warn" or "@cdktf/error"
    message: str
    stacktrace: list[str]


class StackEntry(TypedDict):
    """One stack. Paths are relative to the output folder; `dependencies` holds construct paths."""

    name: str
    constructPath: str
    dependencies: list[str]
    annotations: list[AnnotationEntry]
    workingDirectory: str
    synthesizedStackPath: str
    stackMetadataPath: str


class ManifestFile(TypedDict):
    version: str
    stacks: dict[str, StackEntry]


class BackendEntry(TypedDict):
    type: str  # "local", "gcs", "cloud" and so on
    config: dict[str, Any]


class ReadEntry(TypedDict):
    """What a stack reads of another, as `data.terraform_remote_state.<dataSource>.outputs.<name>`."""

    dataSource: str
    outputs: list[str]
    # Those that are secret, where the stack reads them unmarked as CDKTF did.
    secrets: NotRequired[list[str]]


class StackMetadata(TypedDict):
    """A stack's metadata.json."""

    metadata: dict[str, Any]
    # Construct ids, nested by path, down to each output's name.
    outputs: dict[str, Any]
    backend: BackendEntry
    # By the name of the producing stack.
    reads: dict[str, ReadEntry]
    # Address, such as `random_pet.a`, `data.x.y`, `module.m`, `var.v`, `local.l`, `output.o` or
    # `provider.google`, to its construct path and its `file:line`.
    constructs: dict[str, tuple[str, str]]
    # The path of each construct that is no element, to the user's `file:line` that made it.
    scopes: NotRequired[dict[str, str]]
    # Address to the construct's own `node.add_metadata("terraloom:...", data)` entries, by type, and to
    # its protection.
    notes: dict[str, dict[str, list[Any]]]
    # The folder below which the stack's local state lies, or one that it reads.
    root: NotRequired[str]
    # Each part of the language that the stack uses and some engine lacks, to its first `file:line: path`.
    features: NotRequired[dict[str, str]]
    # The files and folders that synthesis read for the stack, from the project's root and with "/".
    sources: NotRequired[list[str]]
    # With HCL output: in JSON syntax, the blocks that the commands must know of, so that none parses HCL.
    outline: NotRequired[dict[str, Any]]


def read_manifest(outdir: str | os.PathLike[str]) -> ManifestFile:
    manifest: ManifestFile = _read(os.path.join(outdir, MANIFEST_FILE), "stacks")
    return manifest


def read_stack_metadata(folder: str | os.PathLike[str]) -> StackMetadata:
    metadata: StackMetadata = _read(os.path.join(folder, METADATA_FILE), "constructs")
    return metadata


def _read(path: str, table: str) -> Any:
    hint = "Run `terraloom synth` to write it again."
    try:
        with open(path, encoding="utf-8-sig") as file:
            content = json.load(file)
    except OSError as error:
        raise ProjectError(f"cannot read the file: {error.strerror}.", hint, where=path) from None
    except (ValueError, RecursionError) as error:
        raise ProjectError(f"not valid JSON: {error}.", hint, where=path) from None
    if not isinstance(content, dict) or not isinstance(content.get(table), dict):
        raise ProjectError(f'the file has no "{table}" table.', hint, where=path)
    return content
