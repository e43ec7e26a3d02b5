from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from types import TracebackType
from typing import Any, TypeGuard

from terraloom._support.collector import expect_exit
from terraloom._version import __version__
from terraloom.elements.backends.backend import STATE_FOLDER
from terraloom.elements.stack import TerraformStack
from terraloom.errors import ConstructError, TerraloomError
from terraloom.expr.refs import AnyRef, NumberRef, StringRef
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
        if environ.get("TERRALOOM_BRIEF_ERRORS"):
            sys.excepthook = _brief_errors
        _teach_yaml()
        settings = find_settings()
        self._project_root = settings.root
        given_outdir = outdir or environ.get("CDKTF_OUTDIR")
        self.outdir = os.fspath(given_outdir or os.path.relpath(os.path.join(settings.root, settings.output)))
        hcl = environ.get("SYNTH_HCL_OUTPUT")
        self.hcl_output = hcl.lower() in ("true", "1") if hcl else bool(hcl_output)
        self.skip_validation = bool(skip_validation)
        self.skip_backend_validation = bool(skip_backend_validation)
        self.target_stack_id = environ.get("CDKTF_TARGET_STACK_ID")
        self.manifest = Manifest(__version__, self.outdir, self.hcl_output)
        self.node._context = {
            # Under a command line, CDKTF keeps state where the app's own command runs it.
            STATE_FOLDER: os.getcwd() if "CDKTF_OUTDIR" in environ else settings.root,
            ENGINE: environ.get("TERRAFORM_BINARY_NAME") or settings.engine,
            **(context or {}),
            **settings.app_context(),
            **context_from_environment(),
        }

    @staticmethod
    def is_app(x: object) -> TypeGuard[App]:
        return isinstance(x, App)

    @staticmethod
    def of(construct: Construct) -> App:
        if not isinstance(root := construct.node.root, App):
            raise ConstructError("the construct is not inside an App.").here(construct.node.path)
        return root

    def synth(self) -> None:
        """Write every stack. If anything fails, the last good output stays as it was."""
        synthesize(self, self.manifest, validate=not self.skip_validation)
        expect_exit()

    def cross_stack_reference(
        self, from_stack: TerraformStack, to_stack: TerraformStack, identifier: str
    ) -> str:
        """A reference, for `to_stack`, to an address in `from_stack`."""
        return reference_by_address(from_stack, identifier)


def _brief_errors(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """For the command line, which passes the app's error output on as it is."""
    if isinstance(error, TerraloomError):
        sys.stderr.write(f"{error}\n")
    else:
        sys.__excepthook__(kind, error, trace)


def _teach_yaml() -> None:
    """PyYAML refuses or tags a subclass of str or float. With this it writes the reference."""
    representers = sys.modules.get("yaml.representer")
    if representers is None:
        return
    yaml = sys.modules["yaml"]
    for owner in (representers.SafeRepresenter, representers.Representer, yaml.SafeDumper, yaml.Dumper):
        # Quoted, so that a value such as "no" or "a: b" stays a string.
        for text in (StringRef, AnyRef):
            owner.add_representer(
                text, lambda out, ref: out.represent_scalar("tag:yaml.org,2002:str", str(ref), '"')
            )
        owner.add_representer(NumberRef, lambda out, ref: out.represent_str(str(ref)))
