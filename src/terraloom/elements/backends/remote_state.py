"""Reading the outputs of a state that another configuration keeps."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.nodes import BlockType
from terraloom.expr import build
from terraloom.expr.nodes import Data, Source, is_valid_name
from terraloom.expr.refs import AnyRef, BoolRef, Kind, ListRef, NumberRef, StringRef
from terraloom.shapes.declared import shape_of
from terraloom.tree.construct import Construct


class ReaderOptions(TypedDict, total=False):
    """What every remote state takes: values for outputs that are missing, and the workspace to read."""

    defaults: Mapping[str, object] | None
    workspace: str | None


class TerraformRemoteState(TerraformElement):
    """A data source for the outputs of another configuration's state, kept by the named `backend`."""

    TF_RESOURCE_TYPE = "terraform_remote_state"
    __block__ = BlockType("data", is_object=True).of_type(TF_RESOURCE_TYPE)

    def __init__(
        self,
        scope: Construct,
        id: str,
        backend: str,
        *,
        defaults: Mapping[str, object] | None = None,
        workspace: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        options = {"defaults": defaults, "workspace": workspace}
        self.node.values = {"backend": backend, "config": {}} | self.node.checked(
            shape_of(ReaderOptions).check, options
        )

    def __output(self, name: str, kind: Kind) -> Any:
        if type(name) is str and is_valid_name(name.partition(".")[0].partition("[")[0]):
            return self.node.reference(f"outputs.{name}", kind)
        return kind(build.index(AnyRef(self.node.attribute(".outputs")), name))

    def get(self, output: str) -> Any:
        """A reference to an output, of whatever type."""
        return self.__output(output, AnyRef)

    def get_string(self, output: str) -> str:
        """A reference to an output, as a string."""
        return self.__output(output, StringRef)  # type: ignore[no-any-return]

    def get_number(self, output: str) -> float:
        """A reference to an output, as a number."""
        return self.__output(output, NumberRef)  # type: ignore[no-any-return]

    def get_boolean(self, output: str) -> BoolRef:
        """A reference to an output, as a bool."""
        return self.__output(output, BoolRef)  # type: ignore[no-any-return]

    def get_list(self, output: str) -> ListRef[Any]:
        """A reference to an output, as a list."""
        return self.__output(output, ListRef)  # type: ignore[no-any-return]

    def __emit__(self, out: Emitter) -> None:
        body = out.overridden(self.node, out.expressions(self.node.values))
        out.section("data", self.TF_RESOURCE_TYPE)[self.friendly_unique_id] = body


class StateReader(TerraformRemoteState):
    """The base of the data source of each backend. `keys` is the TypedDict of its settings."""

    def __init__(self, scope: Construct, id: str, backend: str, keys: type, settings: Any) -> None:
        super().__init__(scope, id, backend)
        config = self.node.checked(shape_of(keys).check, respelt(settings))
        options = {key: config.pop(key) for key in ReaderOptions.__annotations__ if key in config}
        self.node.values |= {"config": config, **options}


def respelt(settings: Mapping[str, Any]) -> dict[str, Any]:
    """CDKTF misspells one of the gcs backend's settings, and programs follow it."""
    return {key.replace("storeage_", "storage_"): value for key, value in settings.items()}


def state_reader(
    scope: Construct, id: str, backend: str, settings: dict[str, Data], follows_workspace: bool
) -> TerraformRemoteState:
    """The data source through which one stack reads another's state."""
    workspace = StringRef(Source("terraform.workspace")) if follows_workspace else None
    state = TerraformRemoteState(scope, id, backend, workspace=workspace)
    state.node.values["config"] = settings
    return state
