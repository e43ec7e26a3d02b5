"""The backends that keep state in a store, each with the data source that reads it."""

from __future__ import annotations

from typing import Any, NoReturn, Unpack

from terraloom.elements.backends.backend import TerraformBackend, check_settings
from terraloom.elements.backends.remote_state import ReaderOptions, TerraformRemoteState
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
from terraloom.shapes.declared import DeclaredStruct
from terraloom.tree.construct import Construct


def _respelt(settings: Any) -> dict[str, Any]:
    return {key.replace("storeage_", "storage_"): value for key, value in settings.items()}


class _Store(TerraformBackend):
    def __init__(self, scope: Construct, name: str, keys: type, settings: Any) -> None:
        super().__init__(scope, "backend", name)
        self._values = check_settings(keys, _respelt(settings), self)


class _Reader(TerraformRemoteState):
    def __init__(self, scope: Construct, id: str, name: str, keys: type, settings: Any) -> None:
        super().__init__(scope, id, name)
        self._configure(keys, _respelt(settings))


class DataTerraformRemoteStateConfig(DeclaredStruct, keys=ReaderOptions): ...


class LocalReaderSettings(LocalSettings, ReaderOptions): ...


class DataTerraformRemoteStateLocal(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[LocalReaderSettings]) -> None:
        super().__init__(scope, id, "local", LocalReaderSettings, settings)


class LocalBackendConfig(DeclaredStruct, keys=LocalSettings): ...


class DataTerraformRemoteStateLocalConfig(DeclaredStruct, keys=LocalReaderSettings): ...


class AzurermBackend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[AzurermSettings]) -> None:
        super().__init__(scope, "azurerm", AzurermSettings, settings)


class AzurermReaderSettings(AzurermSettings, ReaderOptions): ...


class DataTerraformRemoteStateAzurerm(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[AzurermReaderSettings]) -> None:
        super().__init__(scope, id, "azurerm", AzurermReaderSettings, settings)


class AzurermBackendConfig(DeclaredStruct, keys=AzurermSettings): ...


class DataTerraformRemoteStateAzurermConfig(DeclaredStruct, keys=AzurermReaderSettings): ...


class ConsulBackend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[ConsulSettings]) -> None:
        super().__init__(scope, "consul", ConsulSettings, settings)


class ConsulReaderSettings(ConsulSettings, ReaderOptions): ...


class DataTerraformRemoteStateConsul(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[ConsulReaderSettings]) -> None:
        super().__init__(scope, id, "consul", ConsulReaderSettings, settings)


class ConsulBackendConfig(DeclaredStruct, keys=ConsulSettings): ...


class DataTerraformRemoteStateConsulConfig(DeclaredStruct, keys=ConsulReaderSettings): ...


class CosBackend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[CosSettings]) -> None:
        super().__init__(scope, "cos", CosSettings, settings)


class CosReaderSettings(CosSettings, ReaderOptions): ...


class DataTerraformRemoteStateCos(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[CosReaderSettings]) -> None:
        super().__init__(scope, id, "cos", CosReaderSettings, settings)


class CosBackendConfig(DeclaredStruct, keys=CosSettings): ...


class DataTerraformRemoteStateCosConfig(DeclaredStruct, keys=CosReaderSettings): ...


class GcsBackend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[GcsSettings]) -> None:
        super().__init__(scope, "gcs", GcsSettings, settings)


class GcsReaderSettings(GcsSettings, ReaderOptions): ...


class DataTerraformRemoteStateGcs(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[GcsReaderSettings]) -> None:
        super().__init__(scope, id, "gcs", GcsReaderSettings, settings)


class GcsBackendConfig(DeclaredStruct, keys=GcsSettings): ...


class DataTerraformRemoteStateGcsConfig(DeclaredStruct, keys=GcsReaderSettings): ...


class HttpBackend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[HttpSettings]) -> None:
        super().__init__(scope, "http", HttpSettings, settings)


class HttpReaderSettings(HttpSettings, ReaderOptions): ...


class DataTerraformRemoteStateHttp(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[HttpReaderSettings]) -> None:
        super().__init__(scope, id, "http", HttpReaderSettings, settings)


class HttpBackendConfig(DeclaredStruct, keys=HttpSettings): ...


class DataTerraformRemoteStateHttpConfig(DeclaredStruct, keys=HttpReaderSettings): ...


class KubernetesBackend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[KubernetesSettings]) -> None:
        super().__init__(scope, "kubernetes", KubernetesSettings, settings)


class KubernetesReaderSettings(KubernetesSettings, ReaderOptions): ...


class DataTerraformRemoteStateKubernetes(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[KubernetesReaderSettings]) -> None:
        super().__init__(scope, id, "kubernetes", KubernetesReaderSettings, settings)


class OciBackend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[OciSettings]) -> None:
        super().__init__(scope, "oci", OciSettings, settings)


class OciReaderSettings(OciSettings, ReaderOptions): ...


class DataTerraformRemoteStateOci(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[OciReaderSettings]) -> None:
        super().__init__(scope, id, "oci", OciReaderSettings, settings)


class OssBackend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[OssSettings]) -> None:
        super().__init__(scope, "oss", OssSettings, settings)


class OssReaderSettings(OssSettings, ReaderOptions): ...


class DataTerraformRemoteStateOss(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[OssReaderSettings]) -> None:
        super().__init__(scope, id, "oss", OssReaderSettings, settings)


class OssBackendConfig(DeclaredStruct, keys=OssSettings): ...


class DataTerraformRemoteStateOssConfig(DeclaredStruct, keys=OssReaderSettings): ...


class PgBackend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[PgSettings]) -> None:
        super().__init__(scope, "pg", PgSettings, settings)


class PgReaderSettings(PgSettings, ReaderOptions): ...


class DataTerraformRemoteStatePg(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[PgReaderSettings]) -> None:
        super().__init__(scope, id, "pg", PgReaderSettings, settings)


class PgBackendConfig(DeclaredStruct, keys=PgSettings): ...


class DataTerraformRemoteStatePgConfig(DeclaredStruct, keys=PgReaderSettings): ...


class S3Backend(_Store):
    def __init__(self, scope: Construct, **settings: Unpack[S3Settings]) -> None:
        super().__init__(scope, "s3", S3Settings, settings)


class S3ReaderSettings(S3Settings, ReaderOptions): ...


class DataTerraformRemoteStateS3(_Reader):
    def __init__(self, scope: Construct, id: str, **settings: Unpack[S3ReaderSettings]) -> None:
        super().__init__(scope, id, "s3", S3ReaderSettings, settings)


class S3BackendConfig(DeclaredStruct, keys=S3Settings): ...


class DataTerraformRemoteStateS3Config(DeclaredStruct, keys=S3ReaderSettings): ...


class SwiftBackend:
    def __new__(cls, *_: object, **__: object) -> NoReturn:
        raise ConstructError(
            "the swift backend is gone: the engines dropped it in 1.3.", "Use S3Backend with Swift's S3 API."
        ).here()


DataTerraformRemoteStateSwift = SwiftBackend
