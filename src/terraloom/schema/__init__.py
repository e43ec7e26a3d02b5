"""Provider schemas, and the names that CDKTF gives to what is in them."""

from terraloom.schema.files import read_document, read_schemas
from terraloom.schema.memory import collector_paused
from terraloom.schema.model import (
    Element,
    Field,
    Function,
    Kind,
    ModuleSchema,
    Parameter,
    ProviderSchema,
    Shape,
    Type,
    innermost,
)
from terraloom.schema.module_files import configuration_files
from terraloom.schema.modules import is_local, is_registry, module_location, read_module
from terraloom.schema.naming import package_name, python_name
from terraloom.schema.providers import parse_provider, provider_bodies, provider_source

__all__ = [
    "Element",
    "Field",
    "Function",
    "Kind",
    "ModuleSchema",
    "Parameter",
    "ProviderSchema",
    "Shape",
    "Type",
    "collector_paused",
    "configuration_files",
    "innermost",
    "is_local",
    "is_registry",
    "module_location",
    "package_name",
    "parse_provider",
    "provider_bodies",
    "provider_source",
    "python_name",
    "read_document",
    "read_module",
    "read_schemas",
]
