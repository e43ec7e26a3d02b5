"""Where a backend keeps its state, said in a way that can be compared, shown and committed."""

from __future__ import annotations

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, TypeGuard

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
_ADDRESSES = ("address", "endpoint", "host", "hostname", "storage_custom_endpoint")
_PASSWORD_SETTING = re.compile(r"[&\s]?\b(?:ssl)?password\s*=\s*('(?:[^'\\]|\\.)*'|(?:\\.|\S)*)")


def default_backend(root: Path, stack: str) -> BackendEntry:
    return {"type": "local", "config": {"path": str(root / default_state_file(stack))}}


def is_backend(value: object) -> TypeGuard[BackendEntry]:
    match value:
        case {"type": str(), "config": dict(config)}:
            return all(isinstance(config.get(key, ""), str) for key in ("path", "workspace_dir"))
    return False


def public(backend: BackendEntry) -> BackendEntry:
    """Only the settings that say where the state is, with the secrets taken out of them."""
    config = {key: _public(key, value) for key, value in backend["config"].items() if key in _LOCATING}
    return {"type": backend["type"], "config": {key: value for key, value in config.items() if value}}


def location(backend: BackendEntry, root: Path, folder: Path) -> BackendEntry:
    """The public settings, with a local path made relative to the project if it is in it."""
    place = public(backend)
    if backend["type"] == "local" and not (given := place["config"].get("path", "")).startswith("${"):
        path = Path(os.path.normpath(folder / (given or "terraform.tfstate")))
        path = Path(os.path.realpath(path)) if not path.is_relative_to(folder.parent) else path
        place["config"]["path"] = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    return place


def place_id(backend: BackendEntry) -> str:
    """Stands for a location where that may not be shown."""
    return hashlib.sha256(json.dumps(public(backend), sort_keys=True).encode()).hexdigest()[:16]


def has_workspaces(backend: BackendEntry) -> bool:
    return backend["type"] != "http" and "name" not in (backend["config"].get("workspaces") or ())


def selecting(workspace: str) -> dict[str, str | None]:
    """The environment that selects a workspace. Not every backend lets the default one be named."""
    return {"TF_WORKSPACE": None if workspace == "default" else workspace}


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
        if not (path := config.get("path", "")).startswith("${"):
            config["path"] = str(root / path)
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
    if isinstance(value, dict):
        return {
            name: _public("address" if key == "endpoints" else name, item)
            for name, item in value.items()
            if item is not None
        }
    if not isinstance(value, str) or (key != "conn_str" and "://" not in value and key not in _ADDRESSES):
        return value
    if key == "conn_str" and not re.match(r"\s*\w+://", value):
        return _PASSWORD_SETTING.sub("", value).strip()
    # People leave `@`, `/`, `?` and `&` in passwords unescaped, so everything up to the last `@` is one.
    scheme, rest = re.fullmatch(r"(?s)(.*?://)?(.*)", value).groups("")  # type: ignore[union-attr]
    if key != "conn_str":
        # In a web address even the user's name or the query may be a token.
        is_query_first = re.match(r"[\w.-]+(:\d+)?(/[^@?]*)?\?", rest)
        return scheme + (rest if is_query_first else rest.rpartition("@")[2]).partition("?")[0]
    rest = re.sub(r"(?s)(?<=[?&])(ssl)?password=.*?(&(?=\w+=)|$)", "", rest).rstrip("?&")
    return scheme + re.sub(r"(?s)^(?![\w.@-]+:\d+/[\w-]*\?)([^:]*):.*@", r"\1@", rest)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return value
