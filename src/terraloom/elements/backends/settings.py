"""The settings of each remote backend, as the engines name them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Required, TypedDict, Unpack

from terraloom.shapes.declared import DeclaredStruct


class CosAssumeRoleDict(TypedDict, total=False):
    """The `assume_role` of the `cos` backend."""

    role_arn: Required[str]
    session_duration: Required[float]
    session_name: Required[str]
    policy: str | None


class CosBackendAssumeRole(DeclaredStruct, keys=CosAssumeRoleDict):
    """The `assume_role` of the `cos` backend."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[CosAssumeRoleDict]) -> None: ...


class OssAssumeRoleDict(TypedDict, total=False):
    """The `assume_role` of the `oss` backend."""

    role_arn: Required[str]
    policy: str | None
    session_expiration: float | None
    session_name: str | None


class OssAssumeRole(DeclaredStruct, keys=OssAssumeRoleDict):
    """The `assume_role` of the `oss` backend."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[OssAssumeRoleDict]) -> None: ...


class S3AssumeRoleDict(TypedDict, total=False):
    """The `assume_role` of the `s3` backend."""

    role_arn: Required[str]
    duration: str | None
    external_id: str | None
    policy: str | None
    policy_arns: Sequence[str] | None
    session_name: str | None
    source_identity: str | None
    tags: Mapping[str, str] | None
    transitive_tag_keys: Sequence[str] | None


class S3BackendAssumeRoleConfig(DeclaredStruct, keys=S3AssumeRoleDict):
    """The `assume_role` of the `s3` backend."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[S3AssumeRoleDict]) -> None: ...


class S3WebIdentityDict(TypedDict, total=False):
    """The `assume_role_with_web_identity` of the `s3` backend."""

    duration: str | None
    policy: str | None
    policy_arns: Sequence[str] | None
    role_arn: str | None
    session_name: str | None
    web_identity_token: str | None
    web_identity_token_file: str | None


class S3BackendAssumeRoleWithWebIdentityConfig(DeclaredStruct, keys=S3WebIdentityDict):
    """The `assume_role_with_web_identity` of the `s3` backend."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[S3WebIdentityDict]) -> None: ...


class S3EndpointsDict(TypedDict, total=False):
    """The `endpoints` of the `s3` backend."""

    dynamodb: str | None
    iam: str | None
    s3: str | None
    sso: str | None
    sts: str | None


class S3BackendEndpointConfig(DeclaredStruct, keys=S3EndpointsDict):
    """The `endpoints` of the `s3` backend."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[S3EndpointsDict]) -> None: ...


class KubernetesExecDict(TypedDict, total=False):
    """The command that gives the `kubernetes` backend its credentials."""

    api_version: Required[str]
    command: Required[str]
    args: Sequence[str] | None
    env: Mapping[str, str] | None


class AzurermSettings(TypedDict, total=False):
    """The settings of the `azurerm` backend."""

    container_name: Required[str]
    key: Required[str]
    storage_account_name: Required[str]
    access_key: str | None
    client_certificate_password: str | None
    client_certificate_path: str | None
    client_id: str | None
    client_secret: str | None
    endpoint: str | None
    environment: str | None
    metadata_host: str | None
    msi_endpoint: str | None
    oidc_request_token: str | None
    oidc_request_url: str | None
    oidc_token: str | None
    oidc_token_file_path: str | None
    resource_group_name: str | None
    sas_token: str | None
    snapshot: bool | None
    subscription_id: str | None
    tenant_id: str | None
    use_azuread_auth: bool | None
    use_microsoft_graph: bool | None
    use_msi: bool | None
    use_oidc: bool | None
    use_cli: bool | None
    use_aks_workload_identity: bool | None
    lookup_blob_endpoint: bool | None
    client_certificate: str | None
    client_id_file_path: str | None
    client_secret_file_path: str | None
    ado_pipeline_service_connection_id: str | None
    timeout_seconds: float | None


class ConsulSettings(TypedDict, total=False):
    """The settings of the `consul` backend."""

    access_token: str | None
    path: Required[str]
    address: str | None
    ca_file: str | None
    cert_file: str | None
    datacenter: str | None
    gzip: bool | None
    http_auth: str | None
    key_file: str | None
    lock: bool | None
    scheme: str | None


class CosSettings(TypedDict, total=False):
    """The settings of the `cos` backend."""

    bucket: Required[str]
    accelerate: bool | None
    acl: str | None
    assume_role: CosAssumeRoleDict | CosBackendAssumeRole | None
    domain: str | None
    encrypt: bool | None
    endpoint: str | None
    key: str | None
    prefix: str | None
    region: str | None
    cam_role_name: str | None
    profile: str | None
    shared_credentials_dir: str | None
    secret_id: str | None
    secret_key: str | None
    security_token: str | None


class GcsSettings(TypedDict, total=False):
    """The settings of the `gcs` backend."""

    bucket: Required[str]
    access_token: str | None
    credentials: str | None
    encryption_key: str | None
    impersonate_service_account: str | None
    impersonate_service_account_delegates: Sequence[str] | None
    kms_encryption_key: str | None
    prefix: str | None
    storage_custom_endpoint: str | None
    universe_domain: str | None
    storeage_custom_endpoint: str | None  # CDKTF's spelling


class HttpSettings(TypedDict, total=False):
    """The settings of the `http` backend."""

    address: Required[str]
    client_ca_certificate_pem: str | None
    client_certificate_pem: str | None
    client_private_key_pem: str | None
    lock_address: str | None
    lock_method: str | None
    password: str | None
    retry_max: float | None
    retry_wait_max: float | None
    retry_wait_min: float | None
    skip_cert_verification: bool | None
    unlock_address: str | None
    unlock_method: str | None
    update_method: str | None
    username: str | None
    headers: Mapping[str, str] | None


class KubernetesSettings(TypedDict, total=False):
    """The settings of the `kubernetes` backend."""

    secret_suffix: Required[str]
    namespace: str | None
    host: str | None
    username: str | None
    password: str | None
    client_certificate: str | None
    client_key: str | None
    cluster_ca_certificate: str | None
    config_path: str | None
    config_context: str | None
    config_context_auth_info: str | None
    config_context_cluster: str | None
    token: str | None
    proxy_url: str | None
    in_cluster_config: bool | None
    load_config_file: bool | None
    insecure: bool | None
    config_paths: Sequence[str] | None
    labels: Mapping[str, str] | None
    exec: KubernetesExecDict | None


class LocalSettings(TypedDict, total=False):
    """The settings of the `local` backend."""

    path: str | None
    workspace_dir: str | None


class OciSettings(TypedDict, total=False):
    """The settings of the `oci` backend."""

    bucket: Required[str]
    namespace: Required[str]
    key: str | None
    region: str | None
    workspace_key_prefix: str | None
    auth: str | None
    config_file_profile: str | None
    tenancy_ocid: str | None
    user_ocid: str | None
    fingerprint: str | None
    private_key: str | None
    private_key_path: str | None
    private_key_password: str | None
    kms_key_id: str | None
    sse_customer_key: str | None
    sse_customer_key_sha256: str | None
    sse_customer_algorithm: str | None


class OssSettings(TypedDict, total=False):
    """The settings of the `oss` backend."""

    bucket: Required[str]
    access_key: str | None
    acl: str | None
    assume_role: OssAssumeRoleDict | OssAssumeRole | None
    assume_role_policy: str | None
    assume_role_role_arn: str | None
    assume_role_session_expiration: float | None
    assume_role_session_name: str | None
    ecs_role_name: str | None
    encrypt: bool | None
    endpoint: str | None
    key: str | None
    prefix: str | None
    profile: str | None
    region: str | None
    secret_key: str | None
    security_token: str | None
    shared_credentials_file: str | None
    sts_endpoint: str | None
    tablestore_endpoint: str | None
    tablestore_instance_name: str | None
    tablestore_table: str | None


class PgSettings(TypedDict, total=False):
    """The settings of the `pg` backend."""

    conn_str: str | None
    schema_name: str | None
    skip_index_creation: bool | None
    skip_schema_creation: bool | None
    skip_table_creation: bool | None
    table_name: str | None
    index_name: str | None


class S3Settings(TypedDict, total=False):
    """The settings of the `s3` backend."""

    bucket: Required[str]
    key: Required[str]
    access_key: str | None
    acl: str | None
    allowed_account_ids: Sequence[str] | None
    assume_role: S3AssumeRoleDict | S3BackendAssumeRoleConfig | None
    assume_role_policy: str | None
    assume_role_policy_arns: Sequence[str] | None
    assume_role_tags: Mapping[str, str] | None
    assume_role_transitive_tag_keys: Sequence[str] | None
    assume_role_with_web_identity: S3WebIdentityDict | S3BackendAssumeRoleWithWebIdentityConfig | None
    custom_ca_bundle: str | None
    dynamodb_endpoint: str | None
    dynamodb_table: str | None
    ec2_metadata_service_endpoint: str | None
    ec2_metadata_service_endpoint_mode: str | None
    encrypt: bool | None
    endpoint: str | None
    endpoints: S3EndpointsDict | S3BackendEndpointConfig | None
    external_id: str | None
    forbidden_account_ids: Sequence[str] | None
    force_path_style: bool | None
    http_proxy: str | None
    https_proxy: str | None
    iam_endpoint: str | None
    insecure: bool | None
    kms_key_id: str | None
    max_retries: float | None
    no_proxy: str | None
    profile: str | None
    region: str | None
    retry_mode: str | None
    role_arn: str | None
    secret_key: str | None
    session_name: str | None
    shared_config_files: Sequence[str] | None
    shared_credentials_file: str | None
    shared_credentials_files: Sequence[str] | None
    skip_credentials_validation: bool | None
    skip_metadata_api_check: bool | None
    skip_region_validation: bool | None
    skip_requesting_account_id: bool | None
    skip_s3_checksum: bool | None
    sse_customer_key: str | None
    sts_endpoint: str | None
    sts_region: str | None
    token: str | None
    use_legacy_workflow: bool | None
    use_lockfile: bool | None
    use_path_style: bool | None
    workspace_key_prefix: str | None
    use_fips_endpoint: bool | None
    use_dualstack_endpoint: bool | None
    assume_role_duration_seconds: float | None
    lock_tags: Mapping[str, str] | None
    state_tags: Mapping[str, str] | None
