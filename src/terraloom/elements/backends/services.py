"""The backends of a service that has organizations and workspaces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Required, TypedDict, Unpack

from terraloom.elements.backends.backend import TerraformBackend, check_settings
from terraloom.elements.backends.remote_state import ReaderOptions, TerraformRemoteState
from terraloom.errors import FieldError
from terraloom.expr import data
from terraloom.shapes.declared import DeclaredStruct
from terraloom.tree.construct import Construct


class CloudWorkspace:
    def to_terraform(self) -> Any:
        return {key: value for key, value in vars(self).items() if value is not None}

    to_hcl_terraform = to_terraform


class NamedCloudWorkspace(CloudWorkspace):
    def __init__(self, name: str, project: str | None = None) -> None:
        self.name = name
        self.project = project


class TaggedCloudWorkspaces(CloudWorkspace):
    def __init__(self, tags: Sequence[str] | Mapping[str, str], project: str | None = None) -> None:
        self.tags = tags
        self.project = project


class IRemoteWorkspace(CloudWorkspace):
    pass


class NamedRemoteWorkspace(IRemoteWorkspace):
    def __init__(self, name: str) -> None:
        self.name = name


class PrefixedRemoteWorkspaces(IRemoteWorkspace):
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix


def _workspaces(value: object) -> Any:
    if not isinstance(value, CloudWorkspace | dict):
        raise FieldError(
            f"expected a workspace, but got {data.describe(value)}.",
            "Use NamedCloudWorkspace or TaggedCloudWorkspaces, or their Remote counterparts.",
        )
    return data.snapshot(value if isinstance(value, dict) else value.to_terraform())


class ServiceSettings(TypedDict, total=False):
    organization: Required[str]
    workspaces: Required[Annotated[CloudWorkspace, _workspaces]]
    hostname: str | None
    token: str | None


class ServiceReaderSettings(ServiceSettings, ReaderOptions): ...


class CloudBackend(TerraformBackend):
    def __init__(self, scope: Construct, **settings: Unpack[ServiceSettings]) -> None:
        super().__init__(scope, "backend", "cloud")
        self._values = check_settings(ServiceSettings, settings, self)


class RemoteBackend(TerraformBackend):
    def __init__(self, scope: Construct, **settings: Unpack[ServiceSettings]) -> None:
        super().__init__(scope, "backend", "remote")
        self._values = check_settings(ServiceSettings, settings, self)


class DataTerraformRemoteState(TerraformRemoteState):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[ServiceReaderSettings]) -> None:
        super().__init__(scope, id, "remote")
        self._configure(ServiceReaderSettings, settings)


class CloudBackendConfig(DeclaredStruct, keys=ServiceSettings): ...


class RemoteBackendConfig(DeclaredStruct, keys=ServiceSettings): ...


class DataTerraformRemoteStateRemoteConfig(DeclaredStruct, keys=ServiceReaderSettings): ...
