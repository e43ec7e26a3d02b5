"""The app, which holds the settings and starts synthesis."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, TypeGuard

from terraloom._version import __version__
from terraloom.elements.backends.backend import STATE_FOLDER
from terraloom.elements.nodes import PROJECT_FOLDER
from terraloom.elements.stack import TerraformStack
from terraloom.errors import ConstructError
from terraloom.project import find_settings
from terraloom.project.settings import context_from_environment
from terraloom.synth.linking import reference_by_address
from terraloom.synth.lowering import ENGINE
from terraloom.synth.manifest import Manifest
from terraloom.synth.pipeline import synthesize
from terraloom.tree.construct import Construct


class App(Construct):
    """The root of the tree.

    It reads the project's settings itself, so `python main.py` and `terraloom synth` write the same files.
    As in CDKTF, `outdir` beats the environment, and the settings and environment beat the other arguments.
    """

    def __init__(
        self,
        *,
        context: Mapping[str, Any] | None = None,
        outdir: str | os.PathLike[str] | None = None,
        hcl_output: bool | None = None,
        skip_validation: bool | None = None,
        skip_backend_validation: bool | None = None,
        stack_traces: bool | None = None,
    ) -> None:
        super().__init__(None, "")  # type: ignore[arg-type]
        environ = os.environ
        settings = find_settings()
        given_outdir = outdir or environ.get("CDKTF_OUTDIR")
        self.outdir = os.fspath(given_outdir or os.path.relpath(os.path.join(settings.root, settings.output)))
        hcl = environ.get("SYNTH_HCL_OUTPUT")
        self.hcl_output = hcl.lower() in ("true", "1") if hcl else bool(hcl_output)
        self.skip_validation = bool(skip_validation)
        self.skip_backend_validation = bool(skip_backend_validation)
        self.target_stack_id = environ.get("CDKTF_TARGET_STACK_ID")
        self.manifest = Manifest(__version__, self.outdir, self.hcl_output)
        self.node.context = {
            PROJECT_FOLDER: settings.root,
            # Under a command line, CDKTF keeps state where the app's own command runs it.
            STATE_FOLDER: os.getcwd() if "CDKTF_OUTDIR" in environ else settings.root,
            ENGINE: environ.get("TERRAFORM_BINARY_NAME") or settings.engine,
            **(context or {}),
            **settings.app_context(),
            **context_from_environment(),
        }

    @staticmethod
    def is_app(x: object) -> TypeGuard[App]:
        """Whether `x` is an `App`."""
        return isinstance(x, App)

    @staticmethod
    def of(construct: Construct) -> App:
        """The app that holds a construct. Raises `ConstructError` if the root is no app."""
        if not isinstance(root := construct.node.root, App):
            raise ConstructError("the construct is not inside an App.").here(construct.node.path)
        return root

    def synth(self) -> None:
        """Write every stack. If anything fails, a `TerraloomError` says where, and the old output stays."""
        synthesize(self, self.manifest, validate=not self.skip_validation)

    def cross_stack_reference(
        self, from_stack: TerraformStack, to_stack: TerraformStack, identifier: str
    ) -> str:
        """A reference, for `to_stack`, to an address in `from_stack`."""
        return reference_by_address(from_stack, identifier)
