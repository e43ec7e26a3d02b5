"""The manifest as a program sees it, through `app.manifest`."""

from typing import TYPE_CHECKING, NamedTuple

from terraloom.elements.stack import TerraformStack
from terraloom.project import file_names as files

if TYPE_CHECKING:
    from terraloom.project.manifest import ManifestFile, StackEntry
    from terraloom.synth.annotations import StackAnnotation


class StackManifest(NamedTuple):
    """One stack's place in the output folder. `dependencies` holds construct paths."""

    name: str
    construct_path: str
    working_directory: str
    synthesized_stack_path: str
    stack_metadata_path: str
    dependencies: list[str]
    annotations: list["StackAnnotation"]


class Manifest:
    """The index of the output folder. `stacks` is filled, by name, in synthesis."""

    FILE_NAME = files.MANIFEST_FILE
    STACKS_FOLDER = files.STACKS_FOLDER
    STACK_METADATA_PATH = files.METADATA_FILE

    def __init__(self, version: str, outdir: str, hcl_output: bool) -> None:
        self.version = version
        self.outdir = outdir
        self.hcl_output = hcl_output
        self.stack_file_name = files.HCL_FILE if hcl_output else files.JSON_FILE
        self.stacks: dict[str, StackManifest] = {}

    def for_stack(self, stack: TerraformStack) -> StackManifest:
        """Where a stack is written. Its dependencies and annotations are filled in by synthesis."""
        name, folder = stack.node.id, f"{self.STACKS_FOLDER}/{stack.node.id}"
        paths = (folder, f"{folder}/{self.stack_file_name}", f"{folder}/{self.STACK_METADATA_PATH}")
        return self.stacks.setdefault(name, StackManifest(name, stack.node.path, *paths, [], []))

    def build_manifest(self) -> "ManifestFile":
        """The content of manifest.json."""
        return {
            "version": self.version,
            "stacks": {name: _entry(stack) for name, stack in self.stacks.items()},
        }


def _entry(stack: StackManifest) -> "StackEntry":
    return {
        "name": stack.name,
        "constructPath": stack.construct_path,
        "workingDirectory": stack.working_directory,
        "synthesizedStackPath": stack.synthesized_stack_path,
        "stackMetadataPath": stack.stack_metadata_path,
        "dependencies": stack.dependencies,
        "annotations": [
            {"constructPath": path, "level": level.value, "message": message, "stacktrace": trace or []}
            for path, level, message, trace in stack.annotations
        ],
    }
