"""CDKTF's `Testing` helpers."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Callable, Mapping
from typing import Any

from terraloom._version import __version__
from terraloom.compat.config_structs import Keywords
from terraloom.document.json_writer import write_json
from terraloom.elements.element import TerraformElement
from terraloom.elements.stack import TerraformStack
from terraloom.errors import SynthesisError
from terraloom.synth.app import App
from terraloom.synth.manifest import Manifest
from terraloom.synth.pipeline import synthesize
from terraloom.testing.configuration import lowered
from terraloom.testing.matching import blocks_of, differences
from terraloom.tree.construct import Construct


def _has(received: str, section: str, type_name: str, properties: Mapping[str, object] | None = None) -> bool:
    blocks = blocks_of(json.loads(received), section, type_name).values()
    return any(not any(differences(dict(properties or {}), block)) for block in blocks)


def _is_used(stack: TerraformStack) -> bool:
    nodes = stack.node.find_in_region()
    return bool(stack.node.overrides) or any(isinstance(node.host, TerraformElement) for node in nodes)


def _temporary_folder() -> str:
    """Named now, and made only if something is written."""
    return os.path.join(tempfile.gettempdir(), f"terraloom-{os.urandom(8).hex()}")


class Testing:
    """CDKTF's helpers for unit tests. `received` is always what `synth` or `full_synth` returned."""

    __test__ = False

    @staticmethod
    def app(
        *,
        context: Mapping[str, Any] | None = None,
        outdir: str | os.PathLike[str] | None = None,
        enable_future_flags: bool = True,
        fake_cdktf_json_path: bool = False,
        stack_traces: bool | None = None,
        stub_version: bool = True,
    ) -> App:
        """An app that writes to a temporary folder. `context` beats the project's settings here."""
        app = App(outdir=outdir or _temporary_folder())
        if enable_future_flags:
            Testing.enable_future_flags(app)
        if stub_version:
            Testing.stub_version(app)
        if fake_cdktf_json_path:
            Testing.fake_cdktf_json_path(app)
        for key, value in (context or {}).items():
            app.node.set_context(key, value)
        return app

    @staticmethod
    def enable_future_flags(app: App) -> App:
        """Set the context that a new CDKTF project has, and return the app."""
        app.node.set_context("canonicalAssetHashes", "true")
        return app

    @staticmethod
    def stub_version(app: App) -> App:
        """Keep terraloom's version out of the manifest, and return the app."""
        app.manifest.version = "stubbed"
        return app

    @staticmethod
    def fake_cdktf_json_path(app: App) -> App:
        """Make relative paths start at the working folder, and return the app."""
        app.node.set_context("cdktfJsonPath", os.path.abspath("cdktf.json"))
        return app

    @staticmethod
    def synth(stack: TerraformStack, run_validations: bool = False) -> str:
        """The stack's configuration as JSON, after its aspects and without metadata."""
        return write_json(lowered(stack, run_validations).config).rstrip("\n")

    @staticmethod
    def synth_hcl(stack: TerraformStack, run_validations: bool = False, return_metadata: bool = False) -> str:
        """With `return_metadata`, the stack's metadata as JSON instead."""
        lowering = lowered(stack, run_validations)
        if return_metadata:
            return write_json(stack.to_hcl_terraform()["metadata"])
        return lowering.as_hcl()[0]

    @staticmethod
    def synth_scope(fn: Callable[[Construct], object]) -> str:
        """The JSON of what `fn` makes in the scope that it is given, or of the one stack that it makes there.

        Raises `SynthesisError` if that would leave a stack out.
        """
        stack = TerraformStack(Testing.app(), "stack")
        fn(stack)
        used = [each for each in stack.node.tree.regions if each is not stack.node or _is_used(stack)]
        if len(used) > 1:
            raise SynthesisError(
                f"the function fills {len(used)} stacks, and the result can show only one.",
                "Make them in Testing.app(), and call Testing.synth on each.",
            ).at(used[-1].site, used[-1].path)
        return Testing.synth(used[0].host if used else stack)

    @staticmethod
    def full_synth(stack: TerraformStack) -> str:
        """Write the stack to a new temporary output folder, and return that folder."""
        manifest = Manifest(__version__, _temporary_folder(), hcl_output=False)
        synthesize(stack, manifest)
        return manifest.outdir

    @staticmethod
    def to_be_valid_terraform(received: str) -> bool:
        """Whether the engine validates every stack in an output folder. It raises if there is no engine."""
        from terraloom.testing.validation import is_valid

        return is_valid(received)

    @staticmethod
    def render_construct_tree(construct: Construct) -> str:
        """A drawing of a construct and all below it, one line for each."""
        lines, pending = [], [(construct, "", "")]
        while pending:
            each, branch, margin = pending.pop()
            name = type(each).__name__
            lines.append(f"{branch}{each.node.id} ({name})\n" if each.node.id else f"{name}\n")
            for place, child in enumerate(reversed(each.node.children)):
                fork, below = ("├── ", "│   ") if place else ("└── ", "    ")
                pending.append((child, margin + fork, margin + below))
        return "".join(lines)

    @staticmethod
    def to_have_resource(received: str, resource_type: str) -> bool:
        """Whether there is a resource of this type."""
        return _has(received, "resource", resource_type)

    @staticmethod
    def to_have_resource_with_properties(
        received: str, resource_type: str, properties: Mapping[str, object] | None = None
    ) -> bool:
        """Whether there is a resource of this type that has these arguments, by Terraform's names."""
        return _has(received, "resource", resource_type, properties)

    @staticmethod
    def to_have_data_source(received: str, resource_type: str) -> bool:
        """Whether there is a data source of this type."""
        return _has(received, "data", resource_type)

    @staticmethod
    def to_have_data_source_with_properties(
        received: str, resource_type: str, properties: Mapping[str, object] | None = None
    ) -> bool:
        """Whether there is a data source of this type that has these arguments, by Terraform's names."""
        return _has(received, "data", resource_type, properties)

    @staticmethod
    def to_have_provider(received: str, resource_type: str) -> bool:
        """Whether there is a provider of this type."""
        return _has(received, "provider", resource_type)

    @staticmethod
    def to_have_provider_with_properties(
        received: str, resource_type: str, properties: Mapping[str, object] | None = None
    ) -> bool:
        """Whether there is a provider of this type that has these arguments, by Terraform's names."""
        return _has(received, "provider", resource_type, properties)


class TestingAppConfig(Keywords, of=[Testing.app]):
    """The keyword arguments of `Testing.app`, as one value."""
