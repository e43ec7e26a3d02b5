"""`terraloom get` as a library: bindings for a project or a list, and the schemas behind them."""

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
