"""Provider schemas from the real engine, cached by provider and version."""

from __future__ import annotations

import gzip
import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from terraloom._support.aside import write_file
from terraloom._support.collector import collector_paused
from terraloom.engine import Engine, find_engine
from terraloom.engine.home import user_cache
from terraloom.engine.lockfiles import WORKING_LOCK, lock_entries, locked_version, read_lock
from terraloom.errors import EngineError, SchemaError
from terraloom.project import Settings
from terraloom.schema import (
    ProviderSchema,
    parse_provider,
    provider_bodies,
    provider_source,
    read_document,
)

# An engine that inherited this would fetch into the user's own working data.
PRIVATE_DATA = {"TF_DATA_DIR": ".terraform", "TF_WORKSPACE": "default"}


def exact_version(constraint: str | None) -> str | None:
    """The one version that a constraint allows, if it names one in full."""
    found = re.fullmatch(r"\s*=?\s*v?(\d+\.\d+\.\d+(?:-[\w.-]+)?)\s*", constraint or "", re.ASCII)
    return found[1] if found else None


@collector_paused()
def provider_schema(
    source: str, constraint: str | None = None, *, name: str | None = None, settings: Settings | None = None
) -> ProviderSchema:
    """The schema of the newest release that fits. One that is named exactly and cached needs no engine.

    `source` is like "google" or "hashicorp/google", and `constraint` like "~> 7.0". `name` is the provider's
    local name, if that is not the source's last part, and `settings` choose the engine. Raises `EngineError`
    if the provider cannot be installed, and `SchemaError` for a source or a schema that cannot be read.
    """
    source = provider_source(source)
    return parse_provider(source, *fetch_schema(source, constraint, settings), name)


def fetch_schema(
    source: str, constraint: str | None, settings: Settings | None = None, *, use_cache: bool = True
) -> tuple[str, object]:
    """A provider's version, and its part of the engine's schema document."""
    version = exact_version(constraint)
    if use_cache and version and (body := _cached(source, version)):
        return version, body
    engine = find_engine(settings)
    requirement = {"source": source, **({"version": constraint} if constraint else {})}
    with stub_configuration({"terraform": {"required_providers": {"wanted": requirement}}}) as folder:
        version = _install(engine, folder, source, constraint)
        if use_cache and (body := _cached(source, version)):
            return version, body
        dump = engine.run(folder, "providers", "schema", "-json", env=PRIVATE_DATA)
    try:
        _, body = provider_bodies(json.loads(dump))[source]
    except (ValueError, KeyError):
        raise EngineError(f"{engine.title} gave no schema for {source}.", dump[:500]) from None
    with suppress(OSError):  # A cache that cannot be written costs only time.
        write_file(_cache_file(source, version), gzip.compress(dump.encode(), compresslevel=1))
    return version, body


@contextmanager
def stub_configuration(configuration: object) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="terraloom-get-", ignore_cleanup_errors=True) as folder:
        Path(folder, "main.tf.json").write_text(json.dumps(configuration), encoding="utf-8")
        yield Path(folder)


def _install(engine: Engine, folder: Path, source: str, constraint: str | None) -> str:
    engine.check_version()
    try:
        engine.init(folder, "-backend=false", env=PRIVATE_DATA)
    except EngineError as error:
        wanted = f"{source} {constraint}" if constraint else source
        raise EngineError(f"{engine.title} could not install the provider {wanted}.", error.hint) from None
    for entry in lock_entries(read_lock(folder / WORKING_LOCK)).values():
        if version := locked_version(entry):
            return version
    raise EngineError(
        f"{engine.title} chose no version of {source}, as happens with a development override.",
        "Save its schema with `providers schema -json`, and run `terraloom get --schema FILE`.",
    )


def _cache_file(source: str, version: str) -> Path:
    return user_cache() / "schemas" / f"{source.replace('/', '+').replace(':', '+')}@{version}.json.gz"


def _cached(source: str, version: str) -> object:
    """None where the cache has nothing usable, so that a damaged entry is fetched again."""
    with suppress(SchemaError, KeyError):
        return provider_bodies(read_document(_cache_file(source, version)))[source][1]
    return None
