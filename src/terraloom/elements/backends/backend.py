"""Where a stack keeps its state: the base of all backends, and the local one."""

from __future__ import annotations

import os
import posixpath
import re
from typing import TYPE_CHECKING, Any, TypeGuard, Unpack

from terraloom.document import merging
from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.nodes import BlockType, StackNode
from terraloom.errors import SynthesisError
from terraloom.expr import data, markers
from terraloom.expr.nodes import Constant, Data, Deferred, Text
from terraloom.expr.refs import Ref
from terraloom.project.file_names import default_state_file
from terraloom.shapes.declared import shape_of
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.backends.remote_state import TerraformRemoteState
    from terraloom.elements.backends.settings import LocalSettings

STATE_FOLDER = "terraloom:state-folder"
# The setting that marks the local backend of a stack that declares none.
_IMPLICIT = "is implicit"


class TerraformBackend(TerraformElement):
    """Subclass it, and define `_synthesize_attributes`, for a backend that has no class here."""

    __block__ = BlockType("backend")

    def __init__(self, scope: Construct, id: str, name: str) -> None:
        super().__init__(scope, id)
        self.__name = name
        self.node.region.backends.append(self.node)

    @staticmethod
    def is_backend(x: object) -> TypeGuard[TerraformBackend]:
        """Whether `x` is a `TerraformBackend`."""
        return isinstance(x, TerraformBackend)

    def _synthesize_attributes(self) -> dict[str, Any]:
        return self.node.values

    def __given(self) -> dict[str, Data]:
        given = data.snapshot(self._synthesize_attributes())
        return {key: value for key, value in given.items() if value is not None}

    def __effective(self) -> tuple[str, dict[str, Data]]:
        """The type and settings once this backend's and the stack's overrides have been applied."""
        name, settings = self.__name, merging.merge(self.__given(), self.node.overrides)
        for kind, changes in self.__set_by_stack().items():
            if type(changes) is dict:
                name, settings = kind, merging.merge(settings if kind == name else {}, changes)
        return name, settings

    def __set_by_stack(self) -> dict[str, Any]:
        terraform = merging.table_at(self.node.region.overrides, "terraform")
        cloud = {"cloud": terraform["cloud"]} if "cloud" in terraform else {}
        return merging.table_at(terraform, "backend") | cloud

    def get_remote_state_data_source(
        self, scope: Construct, name: str, from_stack: str
    ) -> TerraformRemoteState:
        """A data source in `scope` that reads the state that this backend keeps."""
        from terraloom.elements.backends.remote_state import state_reader

        kind, settings = self.__effective()
        is_named = "name" in settings.get("workspaces", {})
        # What only a run of the producer can work out, such as a variable, the commands give to the reader.
        settings = {key: value for key, value in settings.items() if not _holds_reference(value)}
        if kind == "local":
            if os.environ.get("TF_WORKSPACE", "") not in ("", "default"):
                settings.setdefault("workspace_dir", "terraform.tfstate.d")
            # The engine runs in each stack's own folder, and the folders are siblings.
            for key in settings.keys() & {"path", "workspace_dir"}:
                if not os.path.isabs(path := settings[key]):
                    settings[key] = posixpath.normpath(f"../{self.node.region.id}/{path}")
        if kind == "cloud":
            if not is_named:
                raise SynthesisError(
                    f"{from_stack} chooses its workspace by tags, so no other stack can find its state.",
                    "Use a NamedCloudWorkspace.",
                )
            if "workspaces" in settings:
                settings["workspaces"] = {"name": settings["workspaces"]["name"]}
        # A reader follows its own workspace, unless the backend has none or its settings name one.
        follows = kind != "http" and not is_named
        return state_reader(scope, name, "remote" if kind == "cloud" else kind, settings, follows)

    def to_metadata(self) -> dict[str, Any]:
        """The backend's type, as CDKTF reports it."""
        return {"backend": self.__name}

    def __emit__(self, out: Emitter) -> None:
        if self.node.flag(_IMPLICIT) and self.__set_by_stack().keys() - {"local"}:
            return
        out.targets.require(f"the {self.__name} backend")
        given = self.__given()
        if given.get("use_lockfile") is True:
            out.targets.require("use_lockfile")
        body = out.overridden(self.node, _lower_settings(out, given))
        if self.__name == "cloud":
            out.section("terraform")["cloud"] = body
        else:
            out.section("terraform", "backend")[self.__name] = body


def _holds_reference(value: Data) -> bool:
    """Whether a setting names a variable or another element. A lazy value or `literal(...)` does not."""
    if type(value) is dict or type(value) is list:
        return any(map(_holds_reference, value.values() if type(value) is dict else value))
    if not isinstance(value, str | Ref):
        return False
    texts, nodes = ([], [value.__node__]) if isinstance(value, Ref) else markers.split(value)
    for node in nodes:
        if isinstance(node, Text):
            if _holds_reference(node.text) if node.is_template else markers.has_marker(node.text):
                return True
        elif not isinstance(node, Constant | Deferred):
            return True
    return any(re.search(r"(?<!\$)\$\{\s*(?:var|local)\.", text) for text in texts)


def _lower_settings(out: Emitter, given: dict[str, Data]) -> dict[str, Any]:
    """OpenTofu reads these as templates and Terraform as plain text, which matters only for `${`."""
    as_template = out.expressions(given)
    for key, value in as_template.items():
        if "${" not in (written := repr(value)) and "%{" not in written:
            continue
        try:
            plain = out.literals({key: given[key]}).get(key)
        except SynthesisError:
            out.targets.require("references in backend settings")
            continue
        if plain != value and list(out.targets.oldest) != ["opentofu"]:
            if list(out.targets.oldest) != ["terraform"]:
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
        default = os.path.join(folder, default_state_file(self.node.region.id))
        self.node.values = {"path": default}
        if settings:
            from terraloom.elements.backends.settings import LocalSettings

            self.node.values |= self.node.checked(shape_of(LocalSettings).check, settings)


def backend_of(stack: StackNode) -> TerraformBackend:
    """The stack's backend; a local one is added if it has none."""
    for node in stack.backends:
        if node.is_below(stack.host):
            return node.host  # type: ignore[no-any-return]
    taken = stack.try_find_child("backend") is not None
    backend = LocalBackend(Construct(stack.host, "default-backend") if taken else stack.host)
    backend.node.settings = {_IMPLICIT: True}
    return backend
