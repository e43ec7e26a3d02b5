"""The backends that keep state in a store, each with the data source that reads it."""

from __future__ import annotations

from typing import Any, NoReturn, Unpack

from terraloom.elements.backends.backend import TerraformBackend
from terraloom.elements.backends.remote_state import ReaderOptions, StateReader, respelt
from terraloom.elements.backends.settings import (
    AzurermSettings,
    ConsulSettings,
    CosSettings,
    GcsSettings,
    HttpSettings,
    KubernetesSettings,
    LocalSettings,
    OciSettings,
    OssSettings,
    PgSettings,
    S3Settings,
)
from terraloom.errors import ConstructError
from terraloom.shapes.declared import DeclaredStruct, shape_of
from terraloom.tree.construct import Construct


class StoreBackend(TerraformBackend):
    """The base of each backend but the local one. `keys` is the TypedDict of its settings."""

    def __init__(self, scope: Construct, name: str, keys: type, settings: Any) -> None:
        super().__init__(scope, "backend", name)
        self.node.values = self.node.checked(shape_of(keys).check, respelt(settings))


class DataTerraformRemoteStateConfig(DeclaredStruct, keys=ReaderOptions):
    """The keyword arguments that every remote state takes, as one value."""


class LocalReaderSettings(LocalSettings, ReaderOptions):
    """What `DataTerraformRemoteStateLocal` takes."""


class DataTerraformRemoteStateLocal(StateReader):
    """The outputs of a state that is kept in a local file."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[LocalReaderSettings]) -> None:
        super().__init__(scope, id, "local", LocalReaderSettings, settings)


class LocalBackendConfig(DeclaredStruct, keys=LocalSettings):
    """The keyword arguments of `LocalBackend`, as one value."""


class DataTerraformRemoteStateLocalConfig(DeclaredStruct, keys=LocalReaderSettings):
    """The keyword arguments of `DataTerraformRemoteStateLocal`, as one value."""


class AzurermBackend(StoreBackend):
    """Keep the stack's state in an Azure storage container. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[AzurermSettings]) -> None:
        super().__init__(scope, "azurerm", AzurermSettings, settings)


class AzurermReaderSettings(AzurermSettings, ReaderOptions):
    """What `DataTerraformRemoteStateAzurerm` takes."""


class DataTerraformRemoteStateAzurerm(StateReader):
    """The outputs of a state that is kept in an Azure storage container."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[AzurermReaderSettings]) -> None:
        super().__init__(scope, id, "azurerm", AzurermReaderSettings, settings)


class AzurermBackendConfig(DeclaredStruct, keys=AzurermSettings):
    """The keyword arguments of `AzurermBackend`, as one value."""


class DataTerraformRemoteStateAzurermConfig(DeclaredStruct, keys=AzurermReaderSettings):
    """The keyword arguments of `DataTerraformRemoteStateAzurerm`, as one value."""


class ConsulBackend(StoreBackend):
    """Keep the stack's state in Consul's key-value store. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[ConsulSettings]) -> None:
        super().__init__(scope, "consul", ConsulSettings, settings)


class ConsulReaderSettings(ConsulSettings, ReaderOptions):
    """What `DataTerraformRemoteStateConsul` takes."""


class DataTerraformRemoteStateConsul(StateReader):
    """The outputs of a state that is kept in Consul's key-value store."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[ConsulReaderSettings]) -> None:
        super().__init__(scope, id, "consul", ConsulReaderSettings, settings)


class ConsulBackendConfig(DeclaredStruct, keys=ConsulSettings):
    """The keyword arguments of `ConsulBackend`, as one value."""


class DataTerraformRemoteStateConsulConfig(DeclaredStruct, keys=ConsulReaderSettings):
    """The keyword arguments of `DataTerraformRemoteStateConsul`, as one value."""


class CosBackend(StoreBackend):
    """Keep the stack's state in a Tencent COS bucket. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[CosSettings]) -> None:
        super().__init__(scope, "cos", CosSettings, settings)


class CosReaderSettings(CosSettings, ReaderOptions):
    """What `DataTerraformRemoteStateCos` takes."""


class DataTerraformRemoteStateCos(StateReader):
    """The outputs of a state that is kept in a Tencent COS bucket."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[CosReaderSettings]) -> None:
        super().__init__(scope, id, "cos", CosReaderSettings, settings)


class CosBackendConfig(DeclaredStruct, keys=CosSettings):
    """The keyword arguments of `CosBackend`, as one value."""


class DataTerraformRemoteStateCosConfig(DeclaredStruct, keys=CosReaderSettings):
    """The keyword arguments of `DataTerraformRemoteStateCos`, as one value."""


class GcsBackend(StoreBackend):
    """Keep the stack's state in a Google Cloud Storage bucket. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[GcsSettings]) -> None:
        super().__init__(scope, "gcs", GcsSettings, settings)


class GcsReaderSettings(GcsSettings, ReaderOptions):
    """What `DataTerraformRemoteStateGcs` takes."""


class DataTerraformRemoteStateGcs(StateReader):
    """The outputs of a state that is kept in a Google Cloud Storage bucket."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[GcsReaderSettings]) -> None:
        super().__init__(scope, id, "gcs", GcsReaderSettings, settings)


class GcsBackendConfig(DeclaredStruct, keys=GcsSettings):
    """The keyword arguments of `GcsBackend`, as one value."""


class DataTerraformRemoteStateGcsConfig(DeclaredStruct, keys=GcsReaderSettings):
    """The keyword arguments of `DataTerraformRemoteStateGcs`, as one value."""


class HttpBackend(StoreBackend):
    """Keep the stack's state in a REST service. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[HttpSettings]) -> None:
        super().__init__(scope, "http", HttpSettings, settings)


class HttpReaderSettings(HttpSettings, ReaderOptions):
    """What `DataTerraformRemoteStateHttp` takes."""


class DataTerraformRemoteStateHttp(StateReader):
    """The outputs of a state that is kept in a REST service."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[HttpReaderSettings]) -> None:
        super().__init__(scope, id, "http", HttpReaderSettings, settings)


class HttpBackendConfig(DeclaredStruct, keys=HttpSettings):
    """The keyword arguments of `HttpBackend`, as one value."""


class DataTerraformRemoteStateHttpConfig(DeclaredStruct, keys=HttpReaderSettings):
    """The keyword arguments of `DataTerraformRemoteStateHttp`, as one value."""


class KubernetesBackend(StoreBackend):
    """Keep the stack's state in a Kubernetes secret. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[KubernetesSettings]) -> None:
        super().__init__(scope, "kubernetes", KubernetesSettings, settings)


class KubernetesReaderSettings(KubernetesSettings, ReaderOptions):
    """What `DataTerraformRemoteStateKubernetes` takes."""


class DataTerraformRemoteStateKubernetes(StateReader):
    """The outputs of a state that is kept in a Kubernetes secret."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[KubernetesReaderSettings]) -> None:
        super().__init__(scope, id, "kubernetes", KubernetesReaderSettings, settings)


class OciBackend(StoreBackend):
    """Keep the stack's state in an OCI Object Storage bucket. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[OciSettings]) -> None:
        super().__init__(scope, "oci", OciSettings, settings)


class OciReaderSettings(OciSettings, ReaderOptions):
    """What `DataTerraformRemoteStateOci` takes."""


class DataTerraformRemoteStateOci(StateReader):
    """The outputs of a state that is kept in an OCI Object Storage bucket."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[OciReaderSettings]) -> None:
        super().__init__(scope, id, "oci", OciReaderSettings, settings)


class OssBackend(StoreBackend):
    """Keep the stack's state in an Alibaba OSS bucket. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[OssSettings]) -> None:
        super().__init__(scope, "oss", OssSettings, settings)


class OssReaderSettings(OssSettings, ReaderOptions):
    """What `DataTerraformRemoteStateOss` takes."""


class DataTerraformRemoteStateOss(StateReader):
    """The outputs of a state that is kept in an Alibaba OSS bucket."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[OssReaderSettings]) -> None:
        super().__init__(scope, id, "oss", OssReaderSettings, settings)


class OssBackendConfig(DeclaredStruct, keys=OssSettings):
    """The keyword arguments of `OssBackend`, as one value."""


class DataTerraformRemoteStateOssConfig(DeclaredStruct, keys=OssReaderSettings):
    """The keyword arguments of `DataTerraformRemoteStateOss`, as one value."""


class PgBackend(StoreBackend):
    """Keep the stack's state in a PostgreSQL database. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[PgSettings]) -> None:
        super().__init__(scope, "pg", PgSettings, settings)


class PgReaderSettings(PgSettings, ReaderOptions):
    """What `DataTerraformRemoteStatePg` takes."""


class DataTerraformRemoteStatePg(StateReader):
    """The outputs of a state that is kept in a PostgreSQL database."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[PgReaderSettings]) -> None:
        super().__init__(scope, id, "pg", PgReaderSettings, settings)


class PgBackendConfig(DeclaredStruct, keys=PgSettings):
    """The keyword arguments of `PgBackend`, as one value."""


class DataTerraformRemoteStatePgConfig(DeclaredStruct, keys=PgReaderSettings):
    """The keyword arguments of `DataTerraformRemoteStatePg`, as one value."""


class S3Backend(StoreBackend):
    """Keep the stack's state in an S3 bucket. Raises `FieldError` for a wrong setting."""

    def __init__(self, scope: Construct, **settings: Unpack[S3Settings]) -> None:
        super().__init__(scope, "s3", S3Settings, settings)


class S3ReaderSettings(S3Settings, ReaderOptions):
    """What `DataTerraformRemoteStateS3` takes."""


class DataTerraformRemoteStateS3(StateReader):
    """The outputs of a state that is kept in an S3 bucket."""

    def __init__(self, scope: Construct, id: str, **settings: Unpack[S3ReaderSettings]) -> None:
        super().__init__(scope, id, "s3", S3ReaderSettings, settings)


class S3BackendConfig(DeclaredStruct, keys=S3Settings):
    """The keyword arguments of `S3Backend`, as one value."""


class DataTerraformRemoteStateS3Config(DeclaredStruct, keys=S3ReaderSettings):
    """The keyword arguments of `DataTerraformRemoteStateS3`, as one value."""


class SwiftBackend:
    """Always raises `ConstructError`: the engines no longer have this backend."""

    def __new__(cls, *_: object, **__: object) -> NoReturn:
        raise ConstructError(
            "the swift backend is gone: the engines dropped it in 1.3.", "Use S3Backend with Swift's S3 API."
        ).here()


DataTerraformRemoteStateSwift = SwiftBackend
