"""Emitters that turn schemas into Python packages."""

from terraloom.codegen.modules import generate_module
from terraloom.codegen.packages import (
    Origin,
    check_replaceable,
    current_origin,
    generated_packages,
    read_stamp,
    remove_package,
)
from terraloom.codegen.providers import generate_from_file, generate_provider
from terraloom.codegen.reading import read_element

__all__ = [
    "Origin",
    "check_replaceable",
    "current_origin",
    "generate_from_file",
    "generate_module",
    "generate_provider",
    "generated_packages",
    "read_element",
    "read_stamp",
    "remove_package",
]
