"""Emitters that turn schemas into Python packages."""

from terraloom.codegen.packages import current_origin, read_stamp, recover, remove_package
from terraloom.codegen.providers import generate_from_file, generate_provider

__all__ = [
    "current_origin",
    "generate_from_file",
    "generate_provider",
    "read_stamp",
    "recover",
    "remove_package",
]
