from terraloom._version import __version__ as __version__
from terraloom.bindings.terraform_data import DataConfig as DataConfig, DataResource as DataResource
from terraloom.compat.config_structs import (
    AppConfig as AppConfig,
    EncodingOptions as EncodingOptions,
    LazyAnyValueOptions as LazyAnyValueOptions,
    LazyListValueOptions as LazyListValueOptions,
    LazyStringValueOptions as LazyStringValueOptions,
    MetadataOptions as MetadataOptions,
    TerraformAssetConfig as TerraformAssetConfig,
    TerraformEphemeralMetaArguments as TerraformEphemeralMetaArguments,
    TerraformEphemeralResourceConfig as TerraformEphemeralResourceConfig,
    TerraformHclModuleConfig as TerraformHclModuleConfig,
    TerraformMetaArguments as TerraformMetaArguments,
    TerraformModuleConfig as TerraformModuleConfig,
    TerraformModuleUserConfig as TerraformModuleUserConfig,
    TerraformOutputConfig as TerraformOutputConfig,
    TerraformProviderConfig as TerraformProviderConfig,
    TerraformResourceConfig as TerraformResourceConfig,
    TerraformVariableConfig as TerraformVariableConfig,
)
from terraloom.compat.interfaces import (
    AnyListList as AnyListList,
    AnyListMap as AnyListMap,
    AnyMap as AnyMap,
    AnyMapList as AnyMapList,
    AnyMapMap as AnyMapMap,
    BooleanList as BooleanList,
    BooleanListList as BooleanListList,
    BooleanListMap as BooleanListMap,
    BooleanMap as BooleanMap,
    BooleanMapList as BooleanMapList,
    BooleanMapMap as BooleanMapMap,
    IInterpolatingParent as IInterpolatingParent,
    IResource as IResource,
    ITerraformDependable as ITerraformDependable,
    ITerraformEphemeralResource as ITerraformEphemeralResource,
    ITerraformIterator as ITerraformIterator,
    ITerraformResource as ITerraformResource,
    MapList as MapList,
    NumberListList as NumberListList,
    NumberListMap as NumberListMap,
    NumberMap as NumberMap,
    NumberMapList as NumberMapList,
    NumberMapMap as NumberMapMap,
    StringListList as StringListList,
    StringListMap as StringListMap,
    StringMap as StringMap,
    StringMapList as StringMapList,
    StringMapMap as StringMapMap,
)
from terraloom.compat.tokenization import (
    DefaultTokenResolver as DefaultTokenResolver,
    StringConcat as StringConcat,
    Tokenization as Tokenization,
)
from terraloom.elements.assets.asset import AssetType as AssetType, TerraformAsset as TerraformAsset
from terraloom.elements.backends.backend import (
    LocalBackend as LocalBackend,
    TerraformBackend as TerraformBackend,
)
from terraloom.elements.backends.remote_state import TerraformRemoteState as TerraformRemoteState
from terraloom.elements.backends.services import (
    CloudBackend as CloudBackend,
    CloudBackendConfig as CloudBackendConfig,
    CloudWorkspace as CloudWorkspace,
    DataTerraformRemoteState as DataTerraformRemoteState,
    DataTerraformRemoteStateRemoteConfig as DataTerraformRemoteStateRemoteConfig,
    IRemoteWorkspace as IRemoteWorkspace,
    NamedCloudWorkspace as NamedCloudWorkspace,
    NamedRemoteWorkspace as NamedRemoteWorkspace,
    PrefixedRemoteWorkspaces as PrefixedRemoteWorkspaces,
    RemoteBackend as RemoteBackend,
    RemoteBackendConfig as RemoteBackendConfig,
    TaggedCloudWorkspaces as TaggedCloudWorkspaces,
)
from terraloom.elements.backends.settings import (
    CosBackendAssumeRole as CosBackendAssumeRole,
    OssAssumeRole as OssAssumeRole,
    S3BackendAssumeRoleConfig as S3BackendAssumeRoleConfig,
    S3BackendAssumeRoleWithWebIdentityConfig as S3BackendAssumeRoleWithWebIdentityConfig,
    S3BackendEndpointConfig as S3BackendEndpointConfig,
)
from terraloom.elements.backends.stores import (
    AzurermBackend as AzurermBackend,
    AzurermBackendConfig as AzurermBackendConfig,
    ConsulBackend as ConsulBackend,
    ConsulBackendConfig as ConsulBackendConfig,
    CosBackend as CosBackend,
    CosBackendConfig as CosBackendConfig,
    DataTerraformRemoteStateAzurerm as DataTerraformRemoteStateAzurerm,
    DataTerraformRemoteStateAzurermConfig as DataTerraformRemoteStateAzurermConfig,
    DataTerraformRemoteStateConfig as DataTerraformRemoteStateConfig,
    DataTerraformRemoteStateConsul as DataTerraformRemoteStateConsul,
    DataTerraformRemoteStateConsulConfig as DataTerraformRemoteStateConsulConfig,
    DataTerraformRemoteStateCos as DataTerraformRemoteStateCos,
    DataTerraformRemoteStateCosConfig as DataTerraformRemoteStateCosConfig,
    DataTerraformRemoteStateGcs as DataTerraformRemoteStateGcs,
    DataTerraformRemoteStateGcsConfig as DataTerraformRemoteStateGcsConfig,
    DataTerraformRemoteStateHttp as DataTerraformRemoteStateHttp,
    DataTerraformRemoteStateHttpConfig as DataTerraformRemoteStateHttpConfig,
    DataTerraformRemoteStateKubernetes as DataTerraformRemoteStateKubernetes,
    DataTerraformRemoteStateLocal as DataTerraformRemoteStateLocal,
    DataTerraformRemoteStateLocalConfig as DataTerraformRemoteStateLocalConfig,
    DataTerraformRemoteStateOci as DataTerraformRemoteStateOci,
    DataTerraformRemoteStateOss as DataTerraformRemoteStateOss,
    DataTerraformRemoteStateOssConfig as DataTerraformRemoteStateOssConfig,
    DataTerraformRemoteStatePg as DataTerraformRemoteStatePg,
    DataTerraformRemoteStatePgConfig as DataTerraformRemoteStatePgConfig,
    DataTerraformRemoteStateS3 as DataTerraformRemoteStateS3,
    DataTerraformRemoteStateS3Config as DataTerraformRemoteStateS3Config,
    DataTerraformRemoteStateSwift as DataTerraformRemoteStateSwift,
    GcsBackend as GcsBackend,
    GcsBackendConfig as GcsBackendConfig,
    HttpBackend as HttpBackend,
    HttpBackendConfig as HttpBackendConfig,
    KubernetesBackend as KubernetesBackend,
    LocalBackendConfig as LocalBackendConfig,
    OciBackend as OciBackend,
    OssBackend as OssBackend,
    OssBackendConfig as OssBackendConfig,
    PgBackend as PgBackend,
    PgBackendConfig as PgBackendConfig,
    S3Backend as S3Backend,
    S3BackendConfig as S3BackendConfig,
    SwiftBackend as SwiftBackend,
)
from terraloom.elements.checks import TerraformCheck as TerraformCheck
from terraloom.elements.element import TerraformElement as TerraformElement, TerraformFile as TerraformFile
from terraloom.elements.encryption import StateEncryption as StateEncryption
from terraloom.elements.generator_metadata import (
    TerraformProviderGeneratorMetadata as TerraformProviderGeneratorMetadata,
)
from terraloom.elements.lifecycle import (
    ConditionDict as ConditionDict,
    EphemeralLifecycleDict as EphemeralLifecycleDict,
    LifecycleDict as LifecycleDict,
    Postcondition as Postcondition,
    Precondition as Precondition,
    TerraformCondition as TerraformCondition,
    TerraformEphemeralResourceLifecycle as TerraformEphemeralResourceLifecycle,
    TerraformResourceLifecycle as TerraformResourceLifecycle,
    TerraformVariableValidationConfig as TerraformVariableValidationConfig,
)
from terraloom.elements.marks import moved_from as moved_from, protect as protect, unprotect as unprotect
from terraloom.elements.modules import (
    TerraformHclModule as TerraformHclModule,
    TerraformModule as TerraformModule,
    TerraformModuleProvider as TerraformModuleProvider,
)
from terraloom.elements.moves import (
    TerraformResourceImport as TerraformResourceImport,
    TerraformResourceMoveById as TerraformResourceMoveById,
    TerraformResourceMoveByTarget as TerraformResourceMoveByTarget,
)
from terraloom.elements.provider import TerraformProvider as TerraformProvider
from terraloom.elements.provisioners import (
    FileProvisioner as FileProvisioner,
    LocalExecProvisioner as LocalExecProvisioner,
    RemoteExecProvisioner as RemoteExecProvisioner,
    SSHProvisionerConnection as SSHProvisionerConnection,
    WinrmProvisionerConnection as WinrmProvisionerConnection,
)
from terraloom.elements.requirements import require_provider as require_provider
from terraloom.elements.resources import (
    TerraformAction as TerraformAction,
    TerraformDataSource as TerraformDataSource,
    TerraformEphemeralResource as TerraformEphemeralResource,
    TerraformResource as TerraformResource,
)
from terraloom.elements.stack import (
    Resource as Resource,
    TerraformResourceTargets as TerraformResourceTargets,
    TerraformStack as TerraformStack,
)
from terraloom.elements.state_changes import (
    IImportableConfig as IImportableConfig,
    ImportableResource as ImportableResource,
    MigrateIds as MigrateIds,
    TerraformImport as TerraformImport,
    TerraformMoved as TerraformMoved,
    TerraformRemoved as TerraformRemoved,
)
from terraloom.elements.values import (
    TerraformLocal as TerraformLocal,
    TerraformOutput as TerraformOutput,
    TerraformVariable as TerraformVariable,
    VariableType as VariableType,
)
from terraloom.errors import TerraloomError as TerraloomError
from terraloom.expr.fn import (
    Fn as Fn,
    Terraform as Terraform,
    TerraformProviderFunction as TerraformProviderFunction,
    TerraformSelf as TerraformSelf,
)
from terraloom.expr.fn_table import FnGenerated as FnGenerated
from terraloom.expr.iterators import (
    DynamicListTerraformIterator as DynamicListTerraformIterator,
    ListTerraformIterator as ListTerraformIterator,
    MapTerraformIterator as MapTerraformIterator,
    ResourceTerraformIterator as ResourceTerraformIterator,
    TerraformCount as TerraformCount,
    TerraformIterator as TerraformIterator,
)
from terraloom.expr.op import Op as Op
from terraloom.expr.protocols import (
    IAnyProducer as IAnyProducer,
    IListProducer as IListProducer,
    INumberProducer as INumberProducer,
    IPostProcessor as IPostProcessor,
    IResolvable as IResolvable,
    IResolveContext as IResolveContext,
    IStringProducer as IStringProducer,
)
from terraloom.expr.refs import (
    AnyRef as AnyRef,
    BoolRef as BoolRef,
    ListRef as ListRef,
    MapRef as MapRef,
    NumberRef as NumberRef,
    StringRef as StringRef,
)
from terraloom.expr.text import literal as literal, template as template
from terraloom.expr.token import Lazy as Lazy, LazyBase as LazyBase, Token as Token
from terraloom.expr.unknowns import unchecked as unchecked
from terraloom.project.features import ProviderFeature as ProviderFeature
from terraloom.synth.annotations import StackAnnotation as StackAnnotation
from terraloom.synth.app import App as App
from terraloom.synth.manifest import (
    Manifest as Manifest,
    StackManifest as StackManifest,
)
from terraloom.testing.cdktf import Testing as Testing, TestingAppConfig as TestingAppConfig
from terraloom.tree.aspects import (
    AnnotationMetadataEntryType as AnnotationMetadataEntryType,
    Annotations as Annotations,
    Aspects as Aspects,
)
from terraloom.tree.construct import (
    Construct as Construct,
    ConstructOrder as ConstructOrder,
    Dependable as Dependable,
    DependencyGroup as DependencyGroup,
    IConstruct as IConstruct,
    IDependable as IDependable,
    Node as Node,
    RootConstruct as RootConstruct,
)
from terraloom.tree.protocols import (
    IAspect as IAspect,
    IMixin as IMixin,
    ITerraformAddressable as ITerraformAddressable,
    IValidation as IValidation,
    MetadataEntry as MetadataEntry,
)
