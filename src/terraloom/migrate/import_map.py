"""Where each of the old tool's modules and names lives here."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import terraloom
from terraloom.errors import ProjectError
from terraloom.migrate.notices import Place
from terraloom.project import Dependency
from terraloom.schema import module_names, package_name
from terraloom.schema.naming import class_name

CORE = frozenset(["cdktf", "cdktn", "constructs"])
BUNDLED = "terraloom.providers"
_PREBUILT = re.compile(r"(?:cdktf_cdktf|cdktn|cdktf)_provider_(\w+)")
_LEFT_OUT = "The migration page of the manual lists what to use instead."


class Use(NamedTuple):
    """A dotted name that a program imports."""

    name: str
    place: Place
    # False for `import a.b`, whose later uses spell the whole name out.
    is_movable: bool


class Bindings(NamedTuple):
    """A dotted name inside bindings: `imports`, `aws` and `["s3_bucket"]`. Prebuilt ones have no head."""

    head: str | None
    package: str
    rest: list[str]


def split_bindings(name: str, folder: str) -> Bindings | None:
    """`folder` is the last part of the path of the generated bindings."""
    parts = name.split(".")
    if prebuilt := _PREBUILT.fullmatch(parts[0]):
        return Bindings(None, prebuilt[1], parts[1:])
    if folder not in parts:
        return None
    end = parts.index(folder) + 1
    return Bindings(".".join(parts[:end]), "".join(parts[end : end + 1]), parts[end + 1 :])


class ProviderPackage(NamedTuple):
    folder: Path
    is_bundled: bool


class ImportMap:
    """`prefix` is how programs import the generated folder. What has no home is a ProjectError."""

    def __init__(
        self, prefix: str, providers: Mapping[str, ProviderPackage], modules: Sequence[Dependency]
    ) -> None:
        self._prefix = prefix
        self._providers = providers
        self._modules = [(*module_names(each.source, each.name), each.source) for each in modules]
        self._listings: dict[str, frozenset[str]] = {}

    def _split(self, name: str) -> Bindings | None:
        return split_bindings(name, self._prefix.rpartition(".")[2])

    def _provider(self, name: str) -> Bindings | None:
        found = self._split(name)
        return found if found and found.package in self._providers else None

    def _package(self, found: Bindings) -> str:
        head = BUNDLED if self._providers[found.package].is_bundled else found.head or self._prefix
        return f"{head}.{found.package}"

    def _submodules(self, package: str) -> frozenset[str]:
        if package not in self._listings:
            names = os.listdir(self._providers[package].folder)
            self._listings[package] = frozenset(name[:-3] for name in names if name.endswith(".py"))
        return self._listings[package]

    def renamed(self, name: str) -> str:
        """A dotted name with its package replaced, and nothing checked."""
        top, dot, rest = name.partition(".")
        if top in CORE:
            return f"terraloom{dot}{rest}"
        found = self._provider(name)
        return ".".join([self._package(found), *found.rest]) if found else name

    def module(self, name: str) -> str:
        top, _, rest = name.partition(".")
        if top in CORE and rest:
            raise ProjectError(f"terraloom has no counterpart of {name}.", _LEFT_OUT)
        if found := self._provider(name):
            if found.rest and ".".join(found.rest) not in self._submodules(found.package):
                raise self._not_in_provider(found.package, ".".join(found.rest))
        elif (found := self._split(name)) and found.head and found.package:
            parts = [found.package, *found.rest]
            if home := self._terraform_module(parts, "*"):
                return f"{found.head}.{home[0]}"
        return self.renamed(name)

    def name(self, module: str, name: str) -> tuple[str, str]:
        """The new module and name for `from module import name`."""
        if module in CORE:
            self.check_attribute(module, name)
        elif found := self._provider(module):
            return self._in_provider(found, name)
        elif (found := self._split(module)) and found.head:
            return self._in_generated(found, name) or (module, name)
        return self.module(module), name

    def check_attribute(self, module: str, name: str) -> None:
        """For `module.name`, after the module has been imported as a whole."""
        if name.startswith(("__", "*")):
            return
        if module in CORE and not hasattr(terraloom, name):
            raise ProjectError(f"terraloom has no {name}.", _LEFT_OUT)
        found = self._provider(module)
        if found and not found.rest and name not in self._submodules(found.package):
            raise self._not_in_provider(found.package, name)

    def _in_provider(self, found: Bindings, name: str) -> tuple[str, str]:
        package, submodules = self._package(found), self._submodules(found.package)
        if not found.rest and (name in submodules or name == "*"):
            return package, name
        inner = ".".join(found.rest)
        if inner in submodules and (name == "*" or self._defines(found.package, inner, name)):
            return f"{package}.{inner}", name
        # Until 2022 a provider's classes were in one flat module, or in one for each service.
        squeezed = name.lower()
        likely = [each for each in submodules if squeezed.startswith(each.replace("_", ""))]
        for candidate in [*sorted(likely, key=len, reverse=True), "provider"] if name[0].isupper() else []:
            if self._defines(found.package, candidate, name):
                return f"{package}.{candidate}", name
        if inner in submodules:
            return f"{package}.{inner}", name
        raise self._not_in_provider(found.package, ".".join([*found.rest, name]))

    def _defines(self, package: str, module: str, name: str) -> bool:
        files = (self._providers[package].folder / f"{module}{suffix}" for suffix in (".py", ".pyi"))
        word = re.compile(rf"\b{re.escape(name)}\b".encode())
        return any(file.is_file() and word.search(file.read_bytes()) for file in files)

    def _not_in_provider(self, package: str, name: str) -> ProjectError:
        return ProjectError(
            f"the bindings of {package} have no module for {name}. Until 2022 the layout was another.",
            "Import each class by its name, as in `from ...aws import S3Bucket`, and its module will be "
            "found. If the provider has dropped the type, remove the import.",
        )

    def _in_generated(self, found: Bindings, name: str) -> tuple[str, str] | None:
        if not found.package and name in self._providers:
            return self._package(found._replace(package=name)).rpartition(".")[0], name
        parts = [found.package, *found.rest] if found.package else []
        if name[0].isupper() or name == "*":
            home = self._terraform_module(parts, name)
            return home and (f"{found.head}.{home[0]}", name if name == "*" else home[1])
        home = self._terraform_module([*parts, name], "*")
        return home and (str(found.head), home[0])

    def _terraform_module(self, parts: list[str], name: str) -> tuple[str, str] | None:
        """The package and class of the module that an import means. `name` is its class, or "*" for any.

        Earlier releases of the old tool nested the package by its source, and gave the class a long name.
        """
        path = {package_name(part) for part in parts}
        for package, class_, source in sorted(self._modules, key=lambda each: each[0] not in path):
            words = {package, *map(package_name, source.split("/"))}
            if (
                path
                and path <= words
                and (package in path if name == "*" else name in (class_, class_name(source)))
            ):
                return package, class_
        return None
