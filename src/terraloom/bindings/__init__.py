"""The runtime behind generated classes. A generated module holds only a record, and calls `define`."""

from terraloom.bindings.elements import DataSource, EphemeralResource, Provider, ProviderFunctions, Resource
from terraloom.bindings.fields import Attr
from terraloom.bindings.namespace import define
from terraloom.bindings.views import ListView, MapView, ObjectView
from terraloom.shapes import Struct

__all__ = [
    "Attr",
    "DataSource",
    "EphemeralResource",
    "ListView",
    "MapView",
    "ObjectView",
    "Provider",
    "ProviderFunctions",
    "Resource",
    "Struct",
    "define",
]
