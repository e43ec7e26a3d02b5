"""`terraloom get` as a library.

get(settings)                 bring a project's bindings in line with its settings
binding_states(settings)      what `get` would find, without changing anything
ensure_bindings(folder, ...)  bindings for a list of providers and modules, with no project
provider_bindings(source)     one provider's bindings to look things up in: bundled, or from the cache
"""

from terraloom.workflow.get.lookup import ProviderBindings, bundled_bindings, provider_bindings
from terraloom.workflow.get.project import Binding, binding_states, ensure_bindings, get
from terraloom.workflow.get.schemas import provider_schema

__all__ = [
    "Binding",
    "ProviderBindings",
    "binding_states",
    "bundled_bindings",
    "ensure_bindings",
    "get",
    "provider_bindings",
    "provider_schema",
]
