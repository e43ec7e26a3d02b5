"""Reading schema documents from disk."""

from __future__ import annotations

import gzip
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from terraloom.errors import SchemaError
from terraloom.schema.checks import HOW_TO_DUMP
from terraloom.schema.model import ProviderSchema
from terraloom.schema.providers import parse_provider, provider_bodies

MAX_BYTES = 256 << 20  # aws, the largest real schema, has 19 MB.


def read_schemas(path: str | os.PathLike[str], name: str | None = None) -> list[ProviderSchema]:
    """Every provider in a `providers schema -json` document, which may be gzipped (`.gz`).

    `name` sets the local name, and is for documents of one provider.
    """
    with _blaming(path):
        bodies = provider_bodies(read_document(path))
        return [parse_provider(source, version, body, name) for source, (version, body) in bodies.items()]


def read_document(path: str | os.PathLike[str]) -> object:
    """The JSON in a schema file."""
    with _blaming(path):
        try:
            with gzip.open(path) if Path(path).suffix == ".gz" else open(path, "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise SchemaError(f"cannot read the schema: {cause}.") from None
        if len(data) > MAX_BYTES:
            raise SchemaError(f"the schema is larger than {MAX_BYTES >> 20} MB, which is the limit.")
        if not data.strip():
            raise SchemaError("the file is empty.", HOW_TO_DUMP)
        try:
            return json.loads(data)
        except UnicodeDecodeError:
            raise SchemaError(
                "the file is not JSON text.", f"Unpack it if it is an archive. {HOW_TO_DUMP}"
            ) from None
        except ValueError as error:
            cause = (
                "the JSON is cut short"
                if not data.rstrip().endswith(b"}") and data.startswith(b"{")
                else "not valid JSON"
            )
            raise SchemaError(f"{cause}: {error}.", HOW_TO_DUMP) from None
        except RecursionError:
            raise SchemaError("the JSON nests too deeply to be a schema.", HOW_TO_DUMP) from None


@contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except SchemaError as error:
        error.where = os.fspath(path)
        raise
