"""`terraloom get` as a library.

get(settings)                 bring a project's bindings in line with its settings
binding_states(settings)      what `get` would find, without changing anything
ensure_bindings(folder, ...)  bindings for a list of providers and modules, with no project
provider_bindings(source)     one provider's bindings to look things up in: bundled, or from the cache
provider_schema(source)       its whole schema, with descriptions
module_interface(module, ...) a module's variables and outputs
"""

from terraloom.workflow.get.lookup import ProviderBindings, bundled_bindings, provider_bindings
from terraloom.workflow.get.modules import module_interface
from terraloom.workflow.get.project import Binding, binding_states, ensure_bindings, get
from terraloom.workflow.get.schemas import provider_schema

__all__ = [
    "Binding",
    "ProviderBindings",
    "binding_states",
    "bundled_bindings",
    "ensure_bindings",
    "get",
    "module_interface",
    "provider_bindings",
    "provider_schema",
]
