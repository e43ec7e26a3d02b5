"""Modules whose fields are exactly those of another provider's module, and which borrow its record."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from terraloom.bindings.namespace import check_format, define


def define_twin(namespace: dict[str, Any], format: int, /, *, of: str, prefix: str) -> None:
    """`of` names the other module, relative to this one. Every class name gains the prefix."""
    check_format(namespace, format)
    record = import_module(of, namespace["__package__"])._record
    own = {
        "name": prefix + record["name"],
        "provider": import_module(".provider", namespace["__package__"])._record["provider"],
        "shapes": tuple((prefix + name, fields) for name, fields in record["shapes"]),
        "aliases": " ".join(prefix + alias for alias in record.get("aliases", "").split()),
    }
    define(namespace, format, **(record | own))
