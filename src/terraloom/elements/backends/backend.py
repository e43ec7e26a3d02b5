"""Where a stack keeps its state: the base of all backends, and the local one."""

from __future__ import annotations

import os
import posixpath
from typing import TYPE_CHECKING, Any, TypeGuard, Unpack

from terraloom.document import merging
from terraloom.elements.element import TerraformElement
from terraloom.elements.stack import TerraformStack
from terraloom.errors import SynthesisError, TerraloomError
from terraloom.expr import data, markers
from terraloom.expr.nodes import Data
from terraloom.project.file_names import default_state_file
from terraloom.shapes.declared import shape_of
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.backends.remote_state import TerraformRemoteState
    from terraloom.elements.backends.settings import LocalSettings
    from terraloom.synth.lowering import Lowering

STATE_FOLDER = "terraloom:state-folder"


def check_settings(keys: type, given: Any, owner: Construct) -> dict[str, Data]:
    try:
        return shape_of(keys).check(given)
    except TerraloomError as error:
        raise error.here(owner.node.path) from None


class TerraformBackend(TerraformElement):
    """Subclass it, and define `_synthesize_attributes`, for a backend that has no class here."""

    _values: dict[str, Data]
    _is_implicit = False

    def __init__(self, scope: Construct, id: str, name: str) -> None:
        super().__init__(scope, id)
        self._name = name
        self._values = {}
        self.cdktf_stack._declared_backends.append(self)

    @staticmethod
    def is_backend(x: object) -> TypeGuard[TerraformBackend]:
        return isinstance(x, TerraformBackend)

    @property
    def _terraform_address(self) -> str:
        return "the backend"

    def _synthesize_attributes(self) -> dict[str, Any]:
        return self._values

    def _given(self) -> dict[str, Data]:
        return {
            key: value
            for key, value in data.snapshot(self._synthesize_attributes()).items()
            if value is not None
        }

    def _effective(self) -> tuple[str, dict[str, Data]]:
        """The type and settings once this backend's and the stack's overrides have been applied."""
        name, settings = self._name, merging.merge(self._given(), self._raw_overrides or {})
        for kind, changes in self._set_by_stack().items():
            if type(changes) is dict:
                name, settings = kind, merging.merge(settings if kind == name else {}, changes)
        return name, settings

    def _set_by_stack(self) -> dict[str, Any]:
        overrides = self.cdktf_stack._raw_overrides
        if not overrides:
            return {}
        terraform = merging.table_at(overrides, "terraform")
        cloud = {"cloud": terraform["cloud"]} if "cloud" in terraform else {}
        return merging.table_at(terraform, "backend") | cloud

    def get_remote_state_data_source(
        self, scope: Construct, name: str, from_stack: str
    ) -> TerraformRemoteState:
        """A data source in `scope` that reads the state that this backend keeps."""
        from terraloom.elements.backends.remote_state import state_reader

        kind, settings = self._effective()
        if kind == "local":
            if os.environ.get("TF_WORKSPACE", "") not in ("", "default"):
                settings.setdefault("workspace_dir", "terraform.tfstate.d")
            # The engine runs in each stack's own folder, and the folders are siblings.
            for key in settings.keys() & {"path", "workspace_dir"}:
                if not os.path.isabs(path := settings[key]) and not markers.has_marker(path):
                    settings[key] = posixpath.normpath(f"../{self.cdktf_stack.node.id}/{path}")
        if kind == "cloud":
            if "name" not in settings.get("workspaces", {}):
                raise SynthesisError(
                    f"{from_stack} chooses its workspace by tags, so no other stack can find its state.",
                    "Use a NamedCloudWorkspace.",
                )
            settings["workspaces"] = {"name": settings["workspaces"]["name"]}
        # A reader follows its own workspace, unless the backend has none or its settings name one.
        follows = kind != "http" and "name" not in settings.get("workspaces", {})
        return state_reader(scope, name, "remote" if kind == "cloud" else kind, settings, follows)

    def to_metadata(self) -> dict[str, Any]:
        return {"backend": self._name}

    def _emit(self, lowering: Lowering) -> None:
        if self._is_implicit and self._set_by_stack().keys() - {"local"}:
            return
        lowering.targets.require(f"the {self._name} backend")
        given = self._given()
        if given.get("use_lockfile") is True:
            lowering.targets.require("use_lockfile")
        body = lowering.overridden(self, _lower_settings(lowering, given))
        if self._name == "cloud":
            lowering.section("terraform")["cloud"] = body
        else:
            lowering.section("terraform", "backend")[self._name] = body


def _lower_settings(lowering: Lowering, given: dict[str, Data]) -> dict[str, Any]:
    """OpenTofu reads these as templates and Terraform as plain text, which matters only for `${`."""
    as_template = lowering.mapping(given)
    for key, value in as_template.items():
        if "${" not in (written := repr(value)) and "%{" not in written:
            continue
        try:
            plain = lowering.constant(given[key])
        except SynthesisError:
            lowering.targets.require("references in backend settings")
            continue
        if plain != value and list(lowering.targets.oldest) != ["opentofu"]:
            if list(lowering.targets.oldest) != ["terraform"]:
                raise SynthesisError(
                    "OpenTofu and Terraform read ${ and %{ in a backend's settings differently.",
                    "Name the project's engine, or give this value in the environment.",
                ).inside(key)
            as_template[key] = plain
    return as_template


class LocalBackend(TerraformBackend):
    """State in a file: `terraform.<stack>.tfstate` in the project's folder, unless `path` says otherwise."""

    def __init__(self, scope: Construct, **settings: Unpack[LocalSettings]) -> None:
        super().__init__(scope, "backend", "local")
        folder = self.node.try_get_context(STATE_FOLDER) or os.getcwd()
        default = os.path.join(folder, default_state_file(self.cdktf_stack.node.id))
        self._values = {"path": default}
        if settings:
            from terraloom.elements.backends.settings import LocalSettings

            self._values |= check_settings(LocalSettings, settings, self)


def backend_of(stack: TerraformStack) -> TerraformBackend:
    for backend in stack._declared_backends:
        if backend.node.is_below(stack):
            return backend
    taken = stack.node.try_find_child("backend") is not None
    backend = LocalBackend(Construct(stack, "default-backend") if taken else stack)
    backend._is_implicit = True
    return backend
