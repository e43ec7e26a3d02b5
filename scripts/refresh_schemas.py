"""Refresh the schemas from which the bundled bindings are built.

    python scripts/refresh_schemas.py                       the newest release of each, through the engine
    python scripts/refresh_schemas.py google@7.33.0         one provider, at one version
    python scripts/refresh_schemas.py google@7.33.0 --from dump.json

Only structure is kept. Descriptions are the providers' own text, and `terraloom get` fetches them.
"""

from __future__ import annotations

import argparse
import gzip
import json
import sys
from pathlib import Path
from typing import Any

from terraloom.errors import TerraloomError
from terraloom.schema import parse_provider, provider_bodies, read_document
from terraloom.workflow.get.schemas import fetch_schema

SCHEMAS = Path(__file__).resolve().parent.parent / "schemas"
BUNDLED = {
    "google": "hashicorp/google",
    "google-beta": "hashicorp/google-beta",
    "digitalocean": "digitalocean/digitalocean",
}

# The members of these are named by the provider, so a key there may well be "description".
_NAMED = (
    "attributes",
    "block_types",
    "data_source_schemas",
    "ephemeral_resource_schemas",
    "functions",
    "resource_schemas",
)
_DROPPED = (
    "action_schemas",
    "deprecation_message",
    "description",
    "description_kind",
    "list_resource_schemas",
    "resource_identity_schemas",
    "summary",
    "version",
)


def structure(node: Any) -> Any:
    if isinstance(node, list):
        return [structure(item) for item in node]
    if not isinstance(node, dict):
        return node
    kept = {}
    for key, value in node.items():
        if key in _NAMED:
            kept[key] = {name: structure(item) for name, item in value.items()}
        elif key not in _DROPPED:
            kept[key] = value if key in ("type", "return_type") else structure(value)
    return kept


def saved_schema(dump: Path, source: str, version: str | None) -> tuple[str, object]:
    recorded, body = provider_bodies(read_document(dump)).get(source, (None, None))
    if body is None:
        raise TerraloomError(f"it has no schema of {source}.", where=str(dump))
    if not (version := version or recorded):
        raise TerraloomError(
            "it does not say which version it is of.", "Write NAME@VERSION.", where=str(dump)
        )
    return version, body


def refresh(name: str, wanted: str | None, dump: Path | None, folder: Path) -> str:
    source = BUNDLED[name]
    version, body = saved_schema(dump, source, wanted) if dump else fetch_schema(source, wanted)
    parse_provider(source, version, body)
    document = {
        "format_version": "1.0",
        "provider_schemas": {source: structure(body)},
        "provider_versions": {source: version},
    }
    text = json.dumps(document, separators=(",", ":"), sort_keys=True)
    (folder / f"{name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    return version


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("providers", nargs="*", metavar="NAME[@VERSION]", default=list(BUNDLED))
    parser.add_argument("--from", dest="dump", type=Path, help="a saved `providers schema -json` document")
    parser.add_argument("--output", type=Path, default=SCHEMAS, help="the folder to write to")
    arguments = parser.parse_args()
    for wanted in arguments.providers:
        name, _, version = wanted.partition("@")
        if name not in BUNDLED:
            parser.error(f"{name} is not one of {', '.join(BUNDLED)}")
        try:
            print(name, refresh(name, version or None, arguments.dump, arguments.output))
        except TerraloomError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
