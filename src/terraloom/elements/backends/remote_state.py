"""Reading the outputs of a state that another configuration keeps."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from terraloom.elements.backends.backend import check_settings
from terraloom.elements.element import TerraformElement
from terraloom.expr import build
from terraloom.expr.nodes import Data, Source, is_valid_name
from terraloom.expr.refs import AnyRef, BoolRef, Kind, ListRef, NumberRef, StringRef
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.synth.lowering import Lowering


class ReaderOptions(TypedDict, total=False):
    defaults: Mapping[str, object] | None
    workspace: str | None


class TerraformRemoteState(TerraformElement):
    TF_RESOURCE_TYPE = "terraform_remote_state"
    _is_object = True
    _address_prefix = "data.terraform_remote_state"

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
        options = check_settings(ReaderOptions, {"defaults": defaults, "workspace": workspace}, self)
        self._values: dict[str, Data] = {"backend": backend, "config": {}, **options}

    def _configure(self, keys: type, given: Mapping[str, object]) -> None:
        values = check_settings(keys, given, self)
        self._values |= {key: values.pop(key) for key in ReaderOptions.__annotations__ if key in values}
        self._values["config"] = values

    def _output(self, name: str, kind: Kind) -> Any:
        if type(name) is str and is_valid_name(name.partition(".")[0].partition("[")[0]):
            return self._reference(f"outputs.{name}", kind)
        return kind(build.index(AnyRef(self._attribute(".outputs")), name))

    def get(self, output: str) -> Any:
        return self._output(output, AnyRef)

    def get_string(self, output: str) -> str:
        return self._output(output, StringRef)  # type: ignore[no-any-return]

    def get_number(self, output: str) -> float:
        return self._output(output, NumberRef)  # type: ignore[no-any-return]

    def get_boolean(self, output: str) -> BoolRef:
        return self._output(output, BoolRef)  # type: ignore[no-any-return]

    def get_list(self, output: str) -> ListRef[Any]:
        return self._output(output, ListRef)  # type: ignore[no-any-return]

    def _emit(self, lowering: Lowering) -> None:
        body = lowering.overridden(self, lowering.mapping(self._values))
        lowering.section("data", self.TF_RESOURCE_TYPE)[self.friendly_unique_id] = body


def state_reader(
    scope: Construct, id: str, backend: str, settings: dict[str, Data], follows_workspace: bool
) -> TerraformRemoteState:
    workspace = StringRef(Source("terraform.workspace")) if follows_workspace else None
    state = TerraformRemoteState(scope, id, backend, workspace=workspace)
    state._values["config"] = settings
    return state
