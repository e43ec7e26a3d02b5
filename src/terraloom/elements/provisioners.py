"""Provisioners and their connections. The `type` key says which of them a dict is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Required, TypeAlias, TypedDict, Unpack

from terraloom.errors import FieldError, did_you_mean
from terraloom.expr import data
from terraloom.expr.protocols import IResolvable
from terraloom.shapes import Struct
from terraloom.shapes.declared import DeclaredStruct
from terraloom.shapes.struct import holding


class _ConnectionDict(TypedDict, total=False):
    host: Required[str]
    user: str | None
    password: str | None
    port: float | None
    timeout: str | None
    script_path: str | None


class SSHConnectionDict(_ConnectionDict, total=False):
    """How provisioners reach a machine over SSH."""

    type: Required[Literal["ssh"]]
    agent: object
    agent_identity: str | None
    bastion_certificate: str | None
    bastion_host: str | None
    bastion_host_key: str | None
    bastion_password: str | None
    bastion_port: float | None
    bastion_private_key: str | None
    bastion_user: str | None
    certificate: str | None
    host_key: str | None
    private_key: str | None
    proxy_host: str | None
    proxy_port: float | None
    proxy_scheme: str | None
    proxy_user_name: str | None
    proxy_user_password: str | None
    target_platform: str | None


class WinrmConnectionDict(_ConnectionDict, total=False):
    """How provisioners reach a machine over WinRM."""

    type: Required[Literal["winrm"]]
    cacert: str | None
    https: bool | IResolvable | None
    insecure: bool | IResolvable | None
    use_ntlm: bool | IResolvable | None


class SSHProvisionerConnection(DeclaredStruct, keys=SSHConnectionDict):
    """How provisioners reach a machine over SSH."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[SSHConnectionDict]) -> None: ...


class WinrmProvisionerConnection(DeclaredStruct, keys=WinrmConnectionDict):
    """How provisioners reach a machine over WinRM."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[WinrmConnectionDict]) -> None: ...


Connection: TypeAlias = (
    SSHConnectionDict | WinrmConnectionDict | SSHProvisionerConnection | WinrmProvisionerConnection
)


def _by_type(value: object, classes: dict[str, type[Struct]]) -> Struct:
    given = data.simplify(value)
    kind = given.get("type") if data.is_mapping(given) else None
    if type(kind) is not str or kind not in classes:
        raise FieldError(f'expected a "type" of {" or ".join(classes)}.', did_you_mean(str(kind), classes))
    return holding(classes[kind], classes[kind].__shape__.check(given))


def check_connection(value: object) -> Struct:
    """The struct for a connection of either type. Raises `FieldError` for anything else."""
    return _by_type(value, {"ssh": SSHProvisionerConnection, "winrm": WinrmProvisionerConnection})


class _ProvisionerDict(TypedDict, total=False):
    connection: Annotated[Connection | None, lambda value: check_connection(value).__values__]
    when: Literal["create", "destroy"] | None
    on_failure: Literal["continue", "fail"] | None


class FileProvisionerDict(_ProvisionerDict, total=False):
    """Copies `source`, or writes `content`, to `destination` on the machine."""

    type: Required[Literal["file"]]
    destination: Required[str]
    content: str | None
    source: str | None


class LocalExecProvisionerDict(_ProvisionerDict, total=False):
    """Runs `command` where the engine runs."""

    type: Required[Literal["local-exec"]]
    command: Required[str]
    environment: Mapping[str, str] | None
    interpreter: Sequence[str] | None
    quiet: bool | None
    working_dir: str | None


class RemoteExecProvisionerDict(_ProvisionerDict, total=False):
    """Runs commands or scripts on the machine."""

    type: Required[Literal["remote-exec"]]
    inline: Sequence[str] | None
    script: str | None
    scripts: Sequence[str] | None


class FileProvisioner(DeclaredStruct, keys=FileProvisionerDict):
    """Copies `source`, or writes `content`, to `destination` on the machine."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[FileProvisionerDict]) -> None: ...


class LocalExecProvisioner(DeclaredStruct, keys=LocalExecProvisionerDict):
    """Runs `command` where the engine runs."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[LocalExecProvisionerDict]) -> None: ...


class RemoteExecProvisioner(DeclaredStruct, keys=RemoteExecProvisionerDict):
    """Runs commands or scripts on the machine."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[RemoteExecProvisionerDict]) -> None: ...


Provisioner: TypeAlias = (
    FileProvisionerDict
    | LocalExecProvisionerDict
    | RemoteExecProvisionerDict
    | FileProvisioner
    | LocalExecProvisioner
    | RemoteExecProvisioner
)


def check_provisioner(value: object) -> Struct:
    """The struct for a provisioner of any type. Raises `FieldError` for anything else."""
    return _by_type(
        value,
        {"file": FileProvisioner, "local-exec": LocalExecProvisioner, "remote-exec": RemoteExecProvisioner},
    )


def provisioner_blocks(provisioners: Sequence[object]) -> list[dict[str, Any]]:
    """A list of one-key objects, which is the form that keeps their order."""
    settings = [dict(check_provisioner(provisioner).__values__) for provisioner in provisioners]
    return [{each.pop("type"): each} for each in settings]
