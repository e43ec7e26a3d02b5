"""Keep an API token where both engines look for it."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from terraloom.errors import ProjectError
from terraloom.workflow.files import write_file


def save_token(hostname: str, token: str) -> Path:
    """Add or replace one host's token, and return the file that holds it."""
    if len(token.split()) != 1:
        raise ProjectError("a token is one word.", "Pipe it in, or run `terraloom login` at a terminal.")
    folder = (
        Path(os.environ["APPDATA"], "terraform.d")
        if sys.platform == "win32"
        else Path.home() / ".terraform.d"
    )
    file = folder / "credentials.tfrc.json"
    try:
        content = json.loads(file.read_bytes()) if file.exists() else {}
        content.setdefault("credentials", {})[hostname.lower()] = {"token": token.strip()}
    except (ValueError, AttributeError, TypeError):
        raise ProjectError("the file is damaged, so it was left as it is.", where=str(file)) from None
    write_file(file, json.dumps(content, indent=2) + "\n", private=True)
    return file
