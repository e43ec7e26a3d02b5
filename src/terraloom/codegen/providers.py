"""A provider's bindings: one package, with a module for each of its elements."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from terraloom._support.collector import collector_paused
from terraloom.codegen.packages import LAZY_PACKAGE, Origin, write_package
from terraloom.codegen.records import element_source, heading
from terraloom.codegen.stubs import element_stub
from terraloom.codegen.twins import Twins
from terraloom.errors import SchemaError
from terraloom.schema import ProviderSchema, package_name, read_schemas


@collector_paused()
def generate_from_file(schema_file: str | os.PathLike[str], output: str | os.PathLike[str]) -> list[Path]:
    """Write a package under `output` for each provider in a `providers schema -json` document."""
    packages: dict[Path, ProviderSchema] = {}
    for provider in read_schemas(schema_file):
        package = Path(output, package_name(provider.name))
        if (other := packages.setdefault(package, provider)) is not provider:
            raise SchemaError(
                f"{other.source} and {provider.source} would both become the package {package.name}.",
                "Save each provider's schema in a file of its own, and give each its own output folder.",
                where=os.fspath(schema_file),
            )
    return [generate_provider(provider, output) for provider in packages.values()]


def generate_provider(
    provider: ProviderSchema,
    output: str | os.PathLike[str],
    origin: Origin | None = None,
    *,
    beside: ProviderSchema | None = None,
    name: str | None = None,
) -> Path:
    """Write one provider's package under `output`.

    `origin` adds to what its stamp records. `beside` is a provider in the same folder to share types with.
    `name` is the package's, if that is not the provider's.
    """
    package = Path(output, name or package_name(provider.name))
    made_from = {"kind": "provider", "source": provider.source, "version": provider.version, **(origin or {})}
    write_package(package, _files(provider, beside and Twins(beside)), made_from)
    return package


def _files(provider: ProviderSchema, twins: Twins | None) -> Iterator[tuple[str, str]]:
    release = " ".join(filter(None, [provider.source, provider.version]))
    yield "__init__.py", LAZY_PACKAGE.format(title=f"Bindings for {release}.")
    for element in provider.elements:
        if borrowed := twins and twins.source(element):
            yield f"{element.module}.py", borrowed
        else:
            yield f"{element.module}.py", element_source(provider, element)
            yield f"{element.module}.pyi", element_stub(provider, element)
    if provider.functions:
        name = f"{provider.elements[-1].name}Functions"
        yield (
            "provider_functions.py",
            f'{heading(name)}from .provider import {name}\n\n__all__ = ["{name}"]\n',
        )
