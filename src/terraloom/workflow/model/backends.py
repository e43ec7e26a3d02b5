"""Where a backend keeps its state, said in a way that can be compared, shown and committed."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from terraloom.project.file_names import default_state_file
from terraloom.project.manifest import BackendEntry
from terraloom.project.secret_names import names_backend_secret

BACKEND_STATE = ".terraform/terraform.tfstate"

# Every other setting is about getting in (credentials, roles, retries), and may be secret.
_LOCATING = {
    *("path", "workspace_dir", "bucket", "prefix", "key", "region", "workspace_key_prefix", "endpoint"),
    *("endpoints", "storage_account_name", "container_name", "resource_group_name", "subscription_id"),
    *("conn_str", "schema_name", "table_name", "address", "datacenter", "hostname", "organization"),
    *("workspaces", "secret_suffix", "namespace", "host", "config_context", "container"),
    "storage_custom_endpoint",
}
_PASSWORD_SETTING = re.compile(r"[&\s]?\b(?:ssl)?password\s*=\s*('(?:[^'\\]|\\.)*'|\S*)")


def default_backend(root: Path, stack: str) -> BackendEntry:
    return {"type": "local", "config": {"path": str(root / default_state_file(stack))}}


def location(backend: BackendEntry, root: Path, folder: Path) -> BackendEntry:
    """The backend without its secrets, and with a local path made relative to the project if it is in it."""
    config = {key: _public(key, value) for key, value in backend["config"].items() if key in _LOCATING}
    if backend["type"] == "local":
        path = Path(os.path.realpath(folder / (config.get("path") or "terraform.tfstate")))
        config["path"] = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    return {"type": backend["type"], "config": {key: value for key, value in config.items() if value}}


def identity(backend: BackendEntry, place: BackendEntry) -> object:
    """Equal for two backends that surely mean one state. In most, the way in may also choose the server."""
    config = place["config"]
    if backend["type"] == "gcs":
        return ["gcs", config | {"prefix": str(config.get("prefix", "")).strip("/")}]
    if backend["type"] == "s3":
        return [place, backend["config"].get("profile")]
    return place if backend["type"] in ("local", "azurerm") else backend


def with_credentials(
    place: BackendEntry, root: Path, credentials: BackendEntry | None = None
) -> BackendEntry:
    """A usable backend for a location, borrowing the way in from another backend of its type."""
    config = dict(place["config"])
    if place["type"] == "local":
        config["path"] = str(root / config.get("path", ""))
    elif credentials and credentials["type"] == place["type"]:
        for key, value in credentials["config"].items():
            if key not in _LOCATING or _public(key, value) == config.get(key):
                config[key] = value
    return {"type": place["type"], "config": config}


def describe(place: BackendEntry) -> str:
    settings = (f"{key} {json.dumps(value, ensure_ascii=False)}" for key, value in place["config"].items())
    return f"{place['type']} ({', '.join(settings)})" if place["config"] else place["type"]


def private_settings(config: dict[str, Any]) -> list[Any]:
    """The secrets among a backend's settings."""
    found = []
    for key, value in config.items():
        if names_backend_secret(key) and not isinstance(value, bool):
            found.append(value)
        elif isinstance(value, dict):
            found += private_settings(value)
        elif isinstance(value, str) and _public(key, value) != value:
            found += [value, *(password.strip("'") for password in _PASSWORD_SETTING.findall(value))]
    return found


def backend_document(backend: BackendEntry) -> dict[str, Any]:
    if backend["type"] == "cloud":
        return {"cloud": backend["config"]}
    return {"backend": {backend["type"]: backend["config"]}}


def initialised_backend(folder: Path) -> BackendEntry | None:
    """The backend that the engine last initialised this folder with, whoever ran it."""
    try:
        backend = json.loads((folder / BACKEND_STATE).read_bytes())["backend"]
        return {"type": backend["type"], "config": _without_nulls(backend["config"])}
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _public(key: str, value: Any) -> Any:
    if not isinstance(value, str):
        return _without_nulls(value)
    if key != "conn_str":
        # In a web address even the user's name or the query may be a token.
        return re.sub(r"(?<=://)[^/]*@", "", value).partition("?")[0] if "://" in value else value
    if "://" not in value:
        return _PASSWORD_SETTING.sub("", value).strip()
    address, _, query = re.sub(r"(://[^:/@]*):.*@", r"\1@", value).partition("?")
    kept = "&".join(item for item in query.split("&") if item and "password=" not in item)
    return f"{address}?{kept}" if kept else address


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return value
