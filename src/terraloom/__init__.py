"""Infrastructure as plain, typed Python, compiled to Terraform configuration.

Each name loads its module on first use, so a program pays only for what it imports. `__init__.pyi` lists the
same names for type checkers, and a test holds the two together.
"""

from os import environ as _environ

from terraloom._support.lazy import export_lazily, load as _load
from terraloom._version import __version__ as __version__

_MODULES = {
    "bindings.terraform_data": "DataConfig DataResource",
    "synth.app": "App",
    "tree.aspects": "AnnotationMetadataEntryType Annotations Aspects",
    "elements.assets.asset": "AssetType TerraformAsset",
    "elements.backends.backend": "LocalBackend TerraformBackend",
    "elements.backends.services": (
        "CloudBackend CloudBackendConfig CloudWorkspace DataTerraformRemoteState "
        "DataTerraformRemoteStateRemoteConfig IRemoteWorkspace NamedCloudWorkspace NamedRemoteWorkspace "
        "PrefixedRemoteWorkspaces RemoteBackend RemoteBackendConfig TaggedCloudWorkspaces"
    ),
    "elements.backends.settings": (
        "CosBackendAssumeRole OssAssumeRole S3BackendAssumeRoleConfig "
        "S3BackendAssumeRoleWithWebIdentityConfig S3BackendEndpointConfig"
    ),
    "elements.backends.stores": (
        "AzurermBackend AzurermBackendConfig ConsulBackend ConsulBackendConfig CosBackend "
        "CosBackendConfig DataTerraformRemoteStateAzurerm DataTerraformRemoteStateAzurermConfig "
        "DataTerraformRemoteStateConfig DataTerraformRemoteStateConsul "
        "DataTerraformRemoteStateConsulConfig DataTerraformRemoteStateCos "
        "DataTerraformRemoteStateCosConfig DataTerraformRemoteStateGcs DataTerraformRemoteStateGcsConfig "
        "DataTerraformRemoteStateHttp DataTerraformRemoteStateHttpConfig "
        "DataTerraformRemoteStateKubernetes DataTerraformRemoteStateLocal "
        "DataTerraformRemoteStateLocalConfig DataTerraformRemoteStateOci DataTerraformRemoteStateOss "
        "DataTerraformRemoteStateOssConfig DataTerraformRemoteStatePg DataTerraformRemoteStatePgConfig "
        "DataTerraformRemoteStateS3 DataTerraformRemoteStateS3Config DataTerraformRemoteStateSwift "
        "GcsBackend GcsBackendConfig HttpBackend HttpBackendConfig KubernetesBackend LocalBackendConfig "
        "OciBackend OssBackend OssBackendConfig PgBackend PgBackendConfig S3Backend S3BackendConfig "
        "SwiftBackend"
    ),
    "elements.checks": "TerraformCheck",
    "compat.config_structs": (
        "AppConfig EncodingOptions LazyAnyValueOptions LazyListValueOptions "
        "LazyStringValueOptions MetadataOptions TerraformAssetConfig TerraformEphemeralMetaArguments "
        "TerraformEphemeralResourceConfig TerraformHclModuleConfig TerraformMetaArguments "
        "TerraformModuleConfig TerraformModuleUserConfig TerraformOutputConfig TerraformProviderConfig "
        "TerraformResourceConfig TerraformVariableConfig"
    ),
    "tree.construct": (
        "Construct ConstructOrder Dependable DependencyGroup IConstruct IDependable Node RootConstruct"
    ),
    "elements.element": "TerraformElement TerraformFile",
    "elements.requirements": "require_provider",
    "elements.marks": "moved_from protect unprotect",
    "elements.encryption": "StateEncryption",
    "project.features": "ProviderFeature",
    "elements.generator_metadata": "TerraformProviderGeneratorMetadata",
    "compat.interfaces": (
        "AnyListList AnyListMap AnyMap AnyMapList AnyMapMap BooleanList BooleanListList BooleanListMap "
        "BooleanMap BooleanMapList BooleanMapMap IInterpolatingParent IResource ITerraformDependable "
        "ITerraformEphemeralResource ITerraformIterator ITerraformResource MapList NumberListList "
        "NumberListMap NumberMap NumberMapList NumberMapMap StringListList StringListMap StringMap "
        "StringMapList StringMapMap"
    ),
    "elements.lifecycle": (
        "ConditionDict EphemeralLifecycleDict LifecycleDict Postcondition Precondition "
        "TerraformCondition TerraformEphemeralResourceLifecycle TerraformResourceLifecycle "
        "TerraformVariableValidationConfig"
    ),
    "synth.manifest": "Manifest StackManifest",
    "synth.annotations": "StackAnnotation",
    "elements.modules": "TerraformHclModule TerraformModule TerraformModuleProvider",
    "elements.moves": "TerraformResourceImport TerraformResourceMoveById TerraformResourceMoveByTarget",
    "tree.protocols": "IAspect IMixin ITerraformAddressable IValidation MetadataEntry",
    "elements.provider": "TerraformProvider",
    "elements.provisioners": (
        "FileProvisioner LocalExecProvisioner RemoteExecProvisioner SSHProvisionerConnection "
        "WinrmProvisionerConnection"
    ),
    "elements.backends.remote_state": "TerraformRemoteState",
    "elements.resources": (
        "TerraformAction TerraformDataSource TerraformEphemeralResource TerraformResource"
    ),
    "elements.stack": "Resource TerraformResourceTargets TerraformStack",
    "elements.state_changes": (
        "IImportableConfig ImportableResource MigrateIds TerraformImport TerraformMoved TerraformRemoved"
    ),
    "compat.tokenization": "DefaultTokenResolver StringConcat Tokenization",
    "elements.values": "TerraformLocal TerraformOutput TerraformVariable VariableType",
    "errors": "TerraloomError",
    "expr.fn": "Fn Terraform TerraformProviderFunction TerraformSelf",
    "expr.fn_table": "FnGenerated",
    "expr.iterators": (
        "DynamicListTerraformIterator ListTerraformIterator MapTerraformIterator "
        "ResourceTerraformIterator TerraformCount TerraformIterator"
    ),
    "expr.op": "Op",
    "expr.protocols": (
        "IAnyProducer IListProducer INumberProducer IPostProcessor IResolvable IResolveContext "
        "IStringProducer"
    ),
    "expr.refs": "AnyRef BoolRef ListRef MapRef NumberRef StringRef",
    "expr.text": "literal template",
    "expr.unknowns": "unchecked",
    "expr.token": "Lazy LazyBase Token",
    "testing.cdktf": "Testing TestingAppConfig",
}
export_lazily(globals(), _MODULES)
# The command line sets this for the app alone; empty keeps tracebacks. A library can fail before App().
if "TERRALOOM_BRIEF_ERRORS" in _environ:
    from terraloom._own_process import take_over as _take_over

    _take_over(brief_errors=bool(_environ["TERRALOOM_BRIEF_ERRORS"]))

if _environ.get("TERRALOOM_CHECKS") == "on":
    _load("checks.loading", "restart_if_unchecked")()
