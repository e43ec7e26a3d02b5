"""Keep the project on the state, workspace, provider versions and absolute paths that the module has now."""

from __future__ import annotations

import os
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from terraloom.convert.files import PATH_CWD, PATH_ROOT, from_project, is_absolute, reads_file
from terraloom.convert.layout import PATHS
from terraloom.convert.program import Setting
from terraloom.convert.python import quote
from terraloom.document.hcl.syntax import (
    Attribute,
    Block,
    Call,
    Expression,
    Item,
    Keyword,
    Name,
    Number,
    Object,
    Place,
    Text,
    Tuple,
    plain_text,
    rewrite,
    text,
    walk,
)
from terraloom.engine.lockfiles import WORKING_LOCK, lock_engines, lock_entries, locked_version, read_lock
from terraloom.engine.runner import Kind
from terraloom.errors import HclError
from terraloom.schema import provider_source
from terraloom.workflow.model.backends import initialised_backend, private_settings

_DATA = ".terraform"
_DEFAULTS = {"path": "terraform.tfstate", "workspace_dir": "terraform.tfstate.d"}
_STAYS = (
    "# The state stays where the Terraform configuration has it, so that there is only one.\n"
    "# To move it, move the file and change this path."
)


class State:
    def __init__(self, root: Path, target: Path) -> None:
        self._root = root
        self._target = target
        self.lock = read_lock(root / WORKING_LOCK)
        self.notes: list[str] = []
        # Files for the stack's `.terraform` folder.
        self.working_files: dict[str, Path] = {}

    @property
    def engine(self) -> Kind | None:
        """The engine that wrote the lock file."""
        return next(iter(lock_engines(self.lock)), None)

    @property
    def locked(self) -> dict[str, str]:
        versions = {address: locked_version(entry) for address, entry in lock_entries(self.lock).items()}
        return {provider_source(address): version for address, version in versions.items() if version}

    def keep(self, module: Block, setting: Setting) -> None:
        backends = [block for each in module.blocks("terraform") for block in each.blocks("backend", "cloud")]
        selected = self._root / _DATA / "environment"
        if selected.is_file() and (workspace := selected.read_text(errors="replace").strip()) != "default":
            self.working_files[f"{_DATA}/environment"] = selected
            self.notes.append(
                f'The workspace "{workspace}" is selected, as before. Elsewhere, set TF_WORKSPACE.'
            )
        if not backends or backends[0].labels == ("local",):
            self._keep_local(module, backends[0] if backends else None, setting)
        else:
            self._complete(backends[0])
        for entry in module.descendants():
            if isinstance(entry, Attribute):
                self._keep_absolute_paths(entry, setting)
        for reader in module.blocks("data"):
            config = reader.attributes.get("config")
            is_local = (
                reader.labels[:1] == ("terraform_remote_state",)
                and plain_text(reader.value("backend")) == "local"
            )
            if is_local and config and isinstance(config.value, Object):
                config.value = Object(
                    tuple(self._anchored_item(item, setting) for item in config.value.items)
                )

    def _initialised(self, backend: Block) -> dict[str, Any]:
        """The backend's settings at the last `init`, which may have added some."""
        recorded = initialised_backend(self._root)
        if not recorded or recorded["type"] != ("".join(backend.labels) or "cloud"):
            return {}
        return {name: value for name, value in recorded["config"].items() if value not in ([], {})}

    def _complete(self, backend: Block) -> None:
        """Write in what `-backend-config` gave, without which the backend could mean another state."""
        written = {entry.name for entry in backend.entries}
        added: list[str] = []
        secret: list[str] = []
        for name, value in self._initialised(backend).items():
            if name not in written:
                is_secret = bool(private_settings({name: value}))
                (secret if is_secret else added).append(name)
                if not is_secret:
                    backend.entries.append(Attribute(name, _constant(value), place=backend.place))
            elif plain_text(backend.value(name)) not in (None, value) and isinstance(value, str):
                raise HclError(
                    backend.attributes[name].place,
                    f"the backend was last initialised with another {name}, so its state is in doubt.",
                    "Make the two agree: change this line, or run init again.",
                )
        if added:
            self.notes.append(
                f"The backend's {', '.join(added)} came from -backend-config, and is now in the program."
            )
        if secret:
            self.notes.append(
                f"The backend's {', '.join(secret)} came from -backend-config, and may be secret, so the "
                "program lacks it. Give it in the backend's environment variable."
            )

    def _keep_local(self, module: Block, backend: Block | None, setting: Setting) -> None:
        block = backend or Block("backend", ("local",))
        given = {name: plain_text(attribute.value) for name, attribute in block.attributes.items()}
        paths = _DEFAULTS | given | (self._initialised(block) if backend else {})
        if not backend:
            if not any((self._root / path).exists() for path in _DEFAULTS.values()):
                return
            place = next((each.place for each in module.blocks("terraform")), Place("backend.tf", 1))
            module.entries.insert(0, Block("terraform", entries=[block], place=place))
        for name, constant in (("path", "STATE"), ("workspace_dir", "WORKSPACES")):
            attribute, path = block.attributes.get(name), paths[name]
            if attribute and path is None:
                attribute.value = self._anchored(attribute.value, setting)
            elif path and (attribute or name == "path" or (self._root / path).exists()):
                exists = (self._root / path).exists()
                # With `strict`, a state that has gone stops the program. The engine would start a new one.
                value = f"(PROJECT / {quote(from_project(self._root / path, self._target))})"
                value = f"str({value}.resolve({'strict=True' * exists}))"
                _add_project(setting)
                setting.constants[constant] = value, _STAYS if name == "path" else ""
                block.entries = [entry for entry in block.entries if entry is not attribute]
                block.entries.append(
                    replace(attribute or Attribute(name, Text(())), value=Name(f"<{constant}>"))
                )
                if exists:
                    self.notes.append(
                        f"The state stays in {self._root / path}: keep it, or move it and "
                        f"change {constant} in {setting.package}/{PATHS}.py."
                    )

    def _anchored_item(self, item: Item, setting: Setting) -> Item:
        return (
            replace(item, value=self._anchored(item.value, setting))
            if plain_text(item.key) in _DEFAULTS
            else item
        )

    def _anchored(self, path: Expression, setting: Setting) -> Expression:
        """A path from the root module's folder, as one that holds from any folder."""
        parts: list[str | Expression] = list(path.parts) if isinstance(path, Text) else [path]
        if isinstance(first := parts[0] if parts else "/", str):
            if os.path.isabs(first):
                return path
            parts[0] = f"/{first}"
        elif first == Name("<ORIGIN>"):
            return path
        elif getattr(first, "base", None) == Name("path"):
            del parts[0]
        else:
            self.notes.append(
                "A path for abspath() or to a local state is computed. If it is relative, it now starts from "
                "the stack's folder: make it absolute."
            )
            return path
        return Text((self._origin(setting), *parts)) if parts else self._origin(setting)

    def _origin(self, setting: Setting) -> Name:
        _add_project(setting)
        value = f"str((PROJECT / {quote(from_project(self._root, self._target))}).resolve())"
        setting.constants["ORIGIN"] = value, "# The folder in which the Terraform configuration was run."
        return Name("<ORIGIN>")

    def _keep_absolute_paths(self, attribute: Attribute, setting: Setting) -> None:
        """`path.cwd` and `abspath` name the folder that the engine runs in, which is now another."""

        def from_copy(call: Expression) -> Expression:
            if isinstance(call, Call) and reads_file(call):
                path = rewrite(call.arguments[0], lambda node: PATH_ROOT if node == PATH_CWD else node)
                return replace(call, arguments=(path, *call.arguments[1:]))
            return call

        def from_origin(node: Expression) -> Expression:
            if isinstance(node, Call) and node.name == "abspath" and len(node.arguments) == 1:
                return replace(node, arguments=(self._anchored(node.arguments[0], setting),))
            return self._origin(setting) if node == PATH_CWD else node

        if any(map(is_absolute, walk(attribute.value))):
            attribute.value = rewrite(rewrite(attribute.value, from_copy), from_origin)


def _add_project(setting: Setting) -> None:
    setting.constants.setdefault("PROJECT", ("Path(__file__).resolve().parent.parent", ""))


def _constant(value: Any) -> Expression:
    if isinstance(value, dict):
        return Object(tuple(Item(text(key), _constant(item)) for key, item in value.items()))
    if isinstance(value, list):
        return Tuple(tuple(Item(None, _constant(item)) for item in value))
    if isinstance(value, str):
        return text(value)
    return Keyword(value) if value is None or isinstance(value, bool) else Number(Decimal(str(value)))
