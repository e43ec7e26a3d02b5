"""The backends of a service that has organizations and workspaces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Required, TypedDict, Unpack

from terraloom.elements.backends.remote_state import ReaderOptions, StateReader
from terraloom.elements.backends.stores import StoreBackend
from terraloom.errors import FieldError
from terraloom.expr import data
from terraloom.shapes.declared import DeclaredStruct
from terraloom.tree.construct import Construct


class CloudWorkspace:
    """Which workspaces of a service hold a stack's state."""

    def to_terraform(self) -> Any:
        """The `workspaces` block."""
        return {key: value for key, value in vars(self).items() if value is not None}

    to_hcl_terraform = to_terraform


class NamedCloudWorkspace(CloudWorkspace):
    """One workspace, for a `CloudBackend`."""

    def __init__(self, name: str, project: str | None = None) -> None:
        self.name = name
        self.project = project


class TaggedCloudWorkspaces(CloudWorkspace):
    """Every workspace that has these tags, for a `CloudBackend`."""

    def __init__(self, tags: Sequence[str] | Mapping[str, str], project: str | None = None) -> None:
        self.tags = tags
        self.project = project


class IRemoteWorkspace(CloudWorkspace):
    """Which workspaces a `RemoteBackend` uses."""


class NamedRemoteWorkspace(IRemoteWorkspace):
    """One workspace, for a `RemoteBackend`."""

    def __init__(self, name: str) -> None:
        self.name = name


class PrefixedRemoteWorkspaces(IRemoteWorkspace):
    """Every workspace whose name starts with `prefix`, for a `RemoteBackend`."""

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
    """The settings of the `cloud` and `remote` backends."""

    organization: Required[str]
    workspaces: Required[Annotated[CloudWorkspace, _workspaces]]
    hostname: str | None
    token: str | None


class ServiceReaderSettings(ServiceSettings, ReaderOptions):
    """What `DataTerraformRemoteState` takes."""


class CloudBackend(StoreBackend):
    """State and runs in HCP Terraform or a service like it: the `cloud` block."""

    def __init__(self, scope: Construct, **settings: Unpack[ServiceSettings]) -> None:
        super().__init__(scope, "cloud", ServiceSettings, settings)


class RemoteBackend(StoreBackend):
    """State and runs in a service, through the `remote` backend."""

    def __init__(self, scope: Construct, **settings: Unpack[ServiceSettings]) -> None:
        super().__init__(scope, "remote", ServiceSettings, settings)


class DataTerraformRemoteState(StateReader):
    """The outputs of a workspace in HCP Terraform or a service like it."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[ServiceReaderSettings]) -> None:
        super().__init__(scope, id, "remote", ServiceReaderSettings, settings)


class CloudBackendConfig(DeclaredStruct, keys=ServiceSettings):
    """The keyword arguments of `CloudBackend`, as one value."""


class RemoteBackendConfig(DeclaredStruct, keys=ServiceSettings):
    """The keyword arguments of `RemoteBackend`, as one value."""


class DataTerraformRemoteStateRemoteConfig(DeclaredStruct, keys=ServiceReaderSettings):
    """The keyword arguments of `DataTerraformRemoteState`, as one value."""
