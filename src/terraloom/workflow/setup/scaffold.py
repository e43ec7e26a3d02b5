"""The files of a new project."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from terraloom._support.aside import write_file
from terraloom._version import __version__
from terraloom.errors import ProjectError
from terraloom.project import load_settings
from terraloom.project.settings import PYPROJECT

_GITIGNORE = """\
# Generated. Commit terraloom-locks/, though: it pins each stack's providers and backend.
cdktf.out/
imports/
.terraloom/

# These hold secrets.
*.tfstate
*.tfstate.*
*.tfplan

__pycache__/
.venv/
"""

_PROGRAM = '''\
from terraloom import App, Construct, DataResource, TerraformOutput, TerraformStack


class Greeting(TerraformStack):
    """Needs no provider and no cloud account. Replace it with your own resources."""

    def __init__(self, scope: Construct, id: str, *, name: str) -> None:
        super().__init__(scope, id)
        greeting = DataResource(self, "greeting", input=f"Hello, {name}!")
        TerraformOutput(self, "message", value=greeting.output)


if __name__ == "__main__":
    app = App()
    Greeting(app, "dev", name="world")
    app.synth()
'''

_TEST = """\
from main import Greeting
from terraloom import App, DataResource
from terraloom.testing import synth


def test_greets_by_name() -> None:
    configuration = synth(Greeting(App(), "test", name="Ada"))
    configuration.assert_has(DataResource, input="Hello, Ada!")
"""


def project_files(name: str, description: str = "") -> dict[str, str]:
    """The text of pyproject.toml and .gitignore."""
    project = {
        "name": re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-").lower() or "infrastructure",
        "version": "0.1.0",
        **({"description": description} if description else {}),
        "requires-python": ">=3.11",
        "dependencies": [f"terraloom>={__version__}"],
    }
    document = {
        "project": project,
        "dependency-groups": {"dev": ["pytest"]},
        "tool": {"terraloom": {"providers": []}},
    }
    return {PYPROJECT: tomlkit.dumps(document), ".gitignore": _GITIGNORE}


def create_project(folder: Path, name: str = "", description: str = "") -> list[str]:
    """Write a working project and return its files' names. A pyproject.toml or .gitignore is added to."""
    if load_settings(folder):
        raise ProjectError("there is a project here already.", where=str(folder))
    files = {
        **project_files(name or folder.resolve().name, description),
        "main.py": _PROGRAM,
        "test_main.py": _TEST,
    }
    for file in ("main.py", "test_main.py"):
        if (folder / file).exists():
            raise ProjectError(
                "the file exists, and is left as it is.",
                "Start in an empty folder.",
                where=str(folder / file),
            )
    contents = {file: text.encode() for file, text in files.items()}
    if (folder / PYPROJECT).exists():
        contents[PYPROJECT] = _with_settings(folder / PYPROJECT).encode()
    if (folder / ".gitignore").exists():
        contents[".gitignore"] = (folder / ".gitignore").read_bytes() + b"\n" + contents[".gitignore"]
    for file, content in contents.items():
        write_file(folder / file, content)
    return list(files)


def _with_settings(file: Path) -> str:
    try:
        document: Any = tomlkit.parse(file.read_bytes().decode("utf-8-sig"))
        document.setdefault("tool", tomlkit.table(is_super_table=True))["terraloom"] = {"providers": []}
    except (TOMLKitError, ValueError, TypeError) as error:
        raise ProjectError(f"cannot add [tool.terraloom] to the file: {error}.", where=str(file)) from None
    return tomlkit.dumps(document)
