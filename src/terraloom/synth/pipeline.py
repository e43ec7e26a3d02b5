"""From a tree to files: aspects, validation, lowering, linking and writing, in that order."""

from __future__ import annotations

import json
import os
from typing import Any

from terraloom.document.json_writer import write_json
from terraloom.elements.stack import TerraformStack, run_validations
from terraloom.project import file_names as files
from terraloom.synth.linking import Linker, refuse_cycles
from terraloom.synth.lowering import deep_recursion, lower_stack
from terraloom.synth.manifest import Manifest
from terraloom.synth.metadata import stack_metadata
from terraloom.synth.stack_files import StackFiles
from terraloom.synth.staging import Staging, staged
from terraloom.tree.construct import Construct


def synthesize(top: Construct, manifest: Manifest, validate: bool = True) -> None:
    """Write every stack at or below `top`."""
    with deep_recursion():
        if top.node.tree.has_aspects:
            from terraloom.tree.aspects import run_aspects

            run_aspects(top)
        stacks = [stack.host for stack in top.node.tree.regions if stack.is_below(top)]
        _refuse_shared_names(stacks)
        for stack in stacks:
            stack.prepare_stack()
        if not isinstance(top, TerraformStack):
            if annotated := [node for node in top.node.find_in_region() if node.has_extras]:
                from terraloom.synth.annotations import annotations_of, refuse_errors

                refuse_errors(annotations_of(annotated))
            if validate:
                run_validations(top)
        for stack in stacks if validate else ():
            stack.run_all_validations()
        # A construct that a lazy value added from here on would not be written.
        top.node.lock()
        try:
            with staged(manifest.outdir) as staging:
                _stage(stacks, Linker(strict=validate), manifest, staging)
        finally:
            top.node.tree.locked.remove(top.node)


def _stage(stacks: list[TerraformStack], linker: Linker, manifest: Manifest, staging: Staging) -> None:
    manifest.stacks.clear()
    assets: dict[str, list[Any]] = {}
    for asset in (asset for stack in stacks for asset in stack.node.assets if asset.is_below(stack)):
        assets.setdefault(asset.name.partition("/")[0], []).append(asset)
    needs = {
        stack: StackFiles(stack.node, manifest.outdir, manifest.for_stack(stack).working_directory, assets)
        for stack in stacks
    }
    # One stack's configuration is in memory at a time. Consumers mostly come after their producers, so going
    # backwards finds the exports first; a stack that gains one later is written again.
    exports = {
        stack: _stage_stack(stack, needs[stack], linker, manifest, staging) for stack in reversed(stacks)
    }
    for stack in stacks:
        if exports[stack] != len(stack.node.exports):
            _stage_stack(stack, needs[stack], linker, manifest, staging)
    refuse_cycles(stacks)
    for stack in stacks:
        needs[stack].stage(staging)
        entry = manifest.for_stack(stack)
        entry.dependencies.extend(dependency.node.path for dependency in stack.dependencies)
        if annotated := linker.index(stack.node).annotated:
            from terraloom.synth.annotations import annotations_of, refuse_errors

            entry.annotations.extend(annotations_of(annotated))
            if os.environ.get("CDKTF_CONTINUE_SYNTH_ON_ERROR_ANNOTATIONS", "").lower() not in ("true", "1"):
                refuse_errors(entry.annotations)
    staging.write(files.MANIFEST_FILE, write_json(dict(manifest.build_manifest())))
    for each in needs.values():
        each.remember_assets()


def _refuse_shared_names(stacks: list[TerraformStack]) -> None:
    by_name: dict[str, TerraformStack] = {}
    for stack in stacks:
        if (first := by_name.setdefault(stack.node.id.casefold(), stack)) is not stack:
            raise stack.node.error(
                f"this stack and {first.node.path} would share one folder and one state file.",
                "Give each stack its own id, whatever its scope, differing in more than case.",
            )


def _stage_stack(
    stack: TerraformStack, needs: StackFiles, linker: Linker, manifest: Manifest, staging: Staging
) -> int:
    lowering = lower_stack(stack, linker)
    needs.place_modules(lowering.config, lowering.backend()[0])
    metadata, texts = stack_metadata(lowering, manifest.hcl_output), {}
    if manifest.hcl_output:
        texts[files.HCL_FILE], untyped = lowering.as_hcl()
        if untyped:
            texts[files.UNTYPED_FILE] = write_json(untyped)
    else:
        config, large_locals = lowering.config, ""
        if "locals" in config:
            from terraloom.document.large_locals import split_locals

            config, large_locals = split_locals(config)
        texts[files.JSON_FILE] = write_json(config)
        if large_locals:
            texts[files.LOCALS_FILE] = large_locals
    for text in texts.values():
        needs.notice(text)
    if sources := needs.sources():
        metadata["sources"] = sources
    texts[files.METADATA_FILE] = json.dumps(metadata, default=str) + "\n"
    folder = manifest.for_stack(stack).working_directory
    for name in (*files.CONFIGURATION_FILES, files.METADATA_FILE):
        if name in texts:
            staging.write(f"{folder}/{name}", texts[name])
        else:
            staging.remove(f"{folder}/{name}")
    return len(stack.node.exports)
