"""Keep an API token where the engine looks for it."""

from __future__ import annotations

import json
from pathlib import Path

from terraloom._support.aside import write_file
from terraloom.engine.home import config_folder
from terraloom.errors import ProjectError


def save_token(hostname: str, token: str, *, opentofu: bool) -> Path:
    """Add or replace one host's token, and return the file that holds it."""
    if len(token.split()) != 1:
        raise ProjectError("a token is one word.", "Pipe it in, or run `terraloom login` at a terminal.")
    file = config_folder(opentofu=opentofu) / "credentials.tfrc.json"
    try:
        content = json.loads(file.read_bytes()) if file.exists() else {}
        content.setdefault("credentials", {})[hostname.lower()] = {"token": token.strip()}
    except (ValueError, AttributeError, TypeError):
        raise ProjectError("the file is damaged, so it was left as it is.", where=str(file)) from None
    write_file(file, json.dumps(content, indent=2) + "\n", private=True)
    return file
