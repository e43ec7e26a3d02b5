"""The files of a new project."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from terraloom._support.aside import write_file
from terraloom.codegen import read_element
from terraloom.errors import ProjectError
from terraloom.project import Dependency, Settings, load_settings
from terraloom.project.settings import PYPROJECT
from terraloom.schema import Element, innermost
from terraloom.workflow.get import Binding, get
from terraloom.workflow.setup.origin import UNKNOWN_ORIGIN, own_origin
from terraloom.workflow.setup.providers import Report, pinned, spelled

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
*.egg-info/
"""

_PROGRAM = '''\
{imports}from terraloom import {names}


class Greeting(TerraformStack):
    """Needs {needs}no cloud account. Replace it with your own resources."""

    def __init__(self, scope: Construct, id: str, *, name: str) -> None:
        super().__init__(scope, id)
{providers}        greeting = DataResource(self, "greeting", input=f"Hello, {{name}}!")
        TerraformOutput(self, "message", value=greeting.output)


if __name__ == "__main__":
    app = App()
    Greeting(app, "dev", name="world")
    app.synth()
'''

_TEST = """\
{imports}from main import Greeting
from terraloom import App, DataResource
from terraloom.testing import synth


def test_greets_by_name() -> None:
    configuration = synth(Greeting(App(), "test", name="Ada"))
    configuration.assert_has(DataResource, input="Hello, Ada!")
{providers}"""


def project_files(name: str, description: str = "", providers: Sequence[Dependency] = ()) -> dict[str, str]:
    """The text of pyproject.toml and .gitignore."""
    origin = own_origin()
    dependencies = tomlkit.item([origin.requirement] if origin else [])
    project = {
        "name": re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-").lower() or "infrastructure",
        "version": "0.1.0",
        **({"description": description} if description else {}),
        "requires-python": ">=3.11",
        "dependencies": dependencies if origin else dependencies.comment(UNKNOWN_ORIGIN),
    }
    tools = {
        "terraloom": {"providers": [spelled(each) for each in providers]},
        # Installing the project installs only what it depends on.
        "setuptools": {"py-modules": []},
        # Bindings are read where they are imported, and not all of them each time.
        "mypy": {"exclude": ["^imports/", "^cdktf.out/"]},
        "pytest": {"ini_options": {"norecursedirs": [".*", "cdktf.out", "imports", "venv"]}},
    }
    document = {"project": project, "dependency-groups": {"dev": ["mypy", "pytest"]}, "tool": tools}
    return {PYPROJECT: tomlkit.dumps(document), ".gitignore": _GITIGNORE}


def create_project(
    folder: Path,
    name: str = "",
    description: str = "",
    providers: Sequence[Dependency] = (),
    report: Report = lambda binding: None,
) -> list[str]:
    """Write a working project and return its files' names. A pyproject.toml or .gitignore is added to.

    Each provider gets bindings of the project's own, and is pinned to its newest allowed release. Raises
    `ProjectError` if a file is in the way, and `EngineError` if a provider cannot be fetched.
    """
    if load_settings(folder):
        raise ProjectError("there is a project here already.", where=str(folder))
    for file in ("main.py", "test_main.py"):
        if (folder / file).exists():
            raise ProjectError(
                "the file exists, and is left as it is.",
                "Start in an empty folder.",
                where=str(folder / file),
            )
    # All that can be refused comes before the first file is written.
    settings = Settings(str(folder.resolve()))
    providers = tuple(pinned(each, settings) for each in {each.source: each for each in providers}.values())
    files = project_files(name or folder.resolve().name, description, providers)
    contents = {file: text.encode() for file, text in files.items()}
    if (folder / PYPROJECT).exists():
        contents[PYPROJECT] = _with_settings(folder / PYPROJECT, providers).encode()
    if (folder / ".gitignore").exists():
        contents[".gitignore"] = (folder / ".gitignore").read_bytes() + b"\n" + contents[".gitignore"]
    bindings = get(settings._replace(providers=providers), prune=False, report=report) if providers else []
    contents |= {file: text.encode() for file, text in _program_files(bindings).items()}
    for file, content in contents.items():
        write_file(folder / file, content)
    return list(contents)


def _program_files(bindings: Sequence[Binding]) -> dict[str, str]:
    imports, calls, checks = [], [], []
    for binding in bindings:
        package = binding.package.name
        if element := read_element(binding.package, binding.dependency.source, "provider", ""):
            arguments = "".join(f", {key}={value}" for key, value in _required(element, 0, package).items())
            imports.append(f"from imports.{package}.provider import {element.name}\n")
            calls.append(f"        # Each resource has a module of its own in imports/{package}/.\n")
            calls.append(f'        {element.name}(self, "{package}"{arguments})\n')
            checks.append(f"    configuration.assert_has({element.name})\n")
    names = "App, Construct, DataResource, TerraformOutput, TerraformStack"
    program = _PROGRAM.format(
        imports="".join(sorted(imports)),
        names=f"{names}, TerraformVariable" if "TerraformVariable(" in "".join(calls) else names,
        needs="" if bindings else "no provider and ",
        providers="".join(calls),
    )
    return {
        "main.py": program,
        "test_main.py": _TEST.format(imports="".join(sorted(imports)), providers="".join(checks)),
    }


def _required(element: Element, shape: int, prefix: str) -> dict[str, str]:
    """Code for each setting that a provider cannot do without. What is no block comes from a variable."""
    code = {}
    for field in element.shapes[shape].fields:
        # azurerm demands its `features` block, though its schema does not.
        if not (field.required or field.least or (element.type, field.name) == ("azurerm", "features")):
            continue
        name, inner = f"{prefix}_{field.name}", innermost(field.type)
        if isinstance(inner, int):
            items = ", ".join(f'"{key}": {value}' for key, value in _required(element, inner, name).items())
            code[field.python] = f"{{{items}}}" if isinstance(field.given_type, int) else f"[{{{items}}}]"
        else:
            code[field.python] = (
                f'TerraformVariable(self, "{name}"{", sensitive=True" * field.sensitive}).value'
            )
    return code


def _with_settings(file: Path, providers: Sequence[Dependency]) -> str:
    try:
        document: Any = tomlkit.parse(file.read_bytes().decode("utf-8-sig"))
        tools = document.setdefault("tool", tomlkit.table(is_super_table=True))
        tools["terraloom"] = {"providers": [spelled(each) for each in providers]}
    except (TOMLKitError, ValueError, TypeError) as error:
        raise ProjectError(f"cannot add [tool.terraloom] to the file: {error}.", where=str(file)) from None
    return tomlkit.dumps(document)
