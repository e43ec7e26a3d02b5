"""The runtime behind generated classes. A generated module holds only a record, and calls `define`."""

from terraloom.bindings.elements import DataSource, EphemeralResource, Provider, ProviderFunctions, Resource
from terraloom.bindings.fields import Attr
from terraloom.bindings.namespace import define
from terraloom.bindings.views import ListView, MapView, ObjectView
from terraloom.core.meta_arguments import EphemeralMetaArguments, MetaArguments
from terraloom.shapes import Struct

DataMetaArguments = MetaArguments

__all__ = [
    "Attr",
    "DataMetaArguments",
    "DataSource",
    "EphemeralMetaArguments",
    "EphemeralResource",
    "ListView",
    "MapView",
    "MetaArguments",
    "ObjectView",
    "Provider",
    "ProviderFunctions",
    "Resource",
    "Struct",
    "define",
]
