"""A provider's bindings as something to look names and shapes up in, for tools that write programs."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from terraloom import codegen
from terraloom._support.locks import sole_writer
from terraloom.engine.home import user_cache
from terraloom.project import Settings
from terraloom.schema import Element, Kind, package_name, provider_source
from terraloom.workflow.get.schemas import exact_version, provider_schema

_BUNDLED = Path(__file__).parents[2] / "providers"


class ProviderBindings(NamedTuple):
    """A generated package. Programs import it as `terraloom.providers.<package.name>` if it is bundled."""

    source: str
    version: str
    package: Path
    bundled: bool

    def element(self, kind: Kind, type_: str = "") -> Element | None:
        """The module, class and shapes of a type such as ("resource", "random_pet"), or of ("provider")."""
        return _element(self.package, self.source, kind, type_)


_element = lru_cache(maxsize=1024)(codegen.read_element)


def bundled_bindings(source: str) -> ProviderBindings | None:
    """The bindings that ship with terraloom for a source such as "google", or None if there are none."""
    source = provider_source(source)
    package = _BUNDLED / package_name(source.rpartition("/")[2])
    stamp = codegen.read_stamp(package)
    if stamp and stamp.origin.get("source") == source:
        return ProviderBindings(source, str(stamp.origin["version"]), package, bundled=True)
    return None


def provider_bindings(
    source: str, constraint: str | None = None, settings: Settings | None = None
) -> ProviderBindings:
    """The bundled bindings, unless another version is asked for; else cached ones, fetched if need be.

    The arguments and errors are those of `provider_schema`.
    """
    source, version = provider_source(source), exact_version(constraint)
    if (bundled := bundled_bindings(source)) and (not constraint or version == bundled.version):
        return bundled
    schema = None if version else provider_schema(source, constraint, settings=settings)
    version = str(schema.version if schema else version)
    output = user_cache() / "bindings" / f"{package_name(source)}@{version}"
    package = output / package_name(source.rpartition("/")[2])
    with sole_writer(output):
        if (codegen.current_origin(package) or {}).get("source") != source:
            codegen.generate_provider(schema or provider_schema(source, version, settings=settings), output)
    return ProviderBindings(source, version, package, bundled=False)
