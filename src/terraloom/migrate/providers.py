"""Which release of each provider the project is on. It stays on that one, unless another is chosen."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from terraloom.engine import lock_path
from terraloom.engine.lockfiles import WORKING_LOCK, lock_engines, lock_entries, locked_version, read_lock
from terraloom.errors import ProjectError
from terraloom.migrate.import_map import Use, split_bindings
from terraloom.migrate.installed import Environment
from terraloom.migrate.notices import Notice, Place
from terraloom.migrate.output import Output
from terraloom.project import Dependency, Settings
from terraloom.project.file_names import STACKS_FOLDER
from terraloom.project.settings import CDKTF_JSON
from terraloom.schema import package_name, provider_source
from terraloom.workflow.get import bundled_bindings
from terraloom.workflow.get.schemas import exact_version

GENERATED_VERSIONS = "versions.json"


class Provider(NamedTuple):
    """`name` is the provider's in the configuration. Only one that no stack uses can lack a version."""

    name: str
    source: str
    version: str | None
    bundled: Path | None = None
    listed: Dependency | None = None
    # Whether its user chose the release, in place of the one that the project is on.
    is_chosen: bool = False

    @property
    def package(self) -> str:
        return package_name(self.name)


def local_name(entry: Dependency) -> str:
    return entry.name or provider_source(entry.source).rpartition("/")[2]


def requirements_of(config: dict[str, Any]) -> dict[str, dict[str, str]]:
    required = config.get("terraform", {}).get("required_providers", {})
    return {name: each for name, each in required.items() if isinstance(each, dict)}


def working_locks(settings: Settings, old: Output) -> dict[str, Path]:
    """Each stack's lock file: the project's own, or else the one in the output that is compared with."""
    locks = {}
    for name, stack in old.items():
        folders = [Path(settings.root, settings.output, STACKS_FOLDER, name), stack.folder]
        if found := [each / WORKING_LOCK for each in folders if each and (each / WORKING_LOCK).is_file()]:
            locks[name] = found[0]
    return locks


def carried_locks(settings: Settings, old: Output) -> dict[Path, bytes]:
    """The lock files, under the paths where terraloom keeps them."""
    carried = {}
    for stack, lock in working_locks(settings, old).items():
        for kind in lock_engines(read_lock(lock)):
            if not (target := lock_path(settings.root, stack, kind)).exists():
                carried[target] = lock.read_bytes()
    return carried


class Releases:
    """Everything in a project that says which release of a provider it is on."""

    def __init__(
        self, settings: Settings, old: Output, environment: Environment, chosen: Sequence[str]
    ) -> None:
        """`chosen` holds `SOURCE@VERSION` for each provider that is to change its release."""
        self._chosen: dict[str, str] = {}
        for each in chosen:
            source, _, version = each.partition("@")
            if not (exact := exact_version(version)):
                raise ProjectError(f'"{each}" names no release.', f"Write it as {source}@1.2.3.")
            self._chosen[provider_source(source)] = exact
        self._settings = settings
        self._environment = environment
        self._required: dict[str, list[tuple[str, str, dict[str, str]]]] = {}
        for stack_name, stack in old.items():
            for name, requirement in requirements_of(stack.config).items():
                self._required.setdefault(package_name(name), []).append((stack_name, name, requirement))
        self._locked = {
            (stack, provider_source(address)): locked_version(entry)
            for stack, lock in working_locks(settings, old).items()
            for address, entry in lock_entries(read_lock(lock)).items()
        }
        self._generated: dict[str, str] = {}
        with suppress(OSError, ValueError, AttributeError):
            versions = json.loads(Path(settings.root, settings.imports, GENERATED_VERSIONS).read_bytes())
            self._generated = {provider_source(key): str(value) for key, value in versions.items()}

    def choose(self, uses: Sequence[Use]) -> tuple[list[Provider], list[Notice]]:
        """The providers that are listed or imported, and those whose release cannot be told."""
        listed = {package_name(local_name(entry)): entry for entry in self._settings.providers}
        imports: dict[str, list[Use]] = {package: [] for package in listed}
        prebuilt: dict[str, Use] = {}
        stays: set[str] = set()
        for use in uses:
            if found := split_bindings(use.name, Path(self._settings.imports).name):
                if found.head is None:
                    prebuilt.setdefault(found.package, use)
                elif not use.is_movable or found.package == "*":
                    stays |= {found.package} if found.package.strip("*") else listed.keys()
                if found.head is None or found.package in self._required or found.package in listed:
                    imports.setdefault(found.package, []).append(use)
        providers, blockers = [], []
        for package, importers in imports.items():
            provider = self._provider(package, listed.get(package), prebuilt.get(package))
            place = importers[0].place if importers else Place(CDKTF_JSON)
            if problem := self._problem(provider):
                blockers.append(problem._replace(place=place))
            bundled = bundled_bindings(provider.source)
            movable = bundled and importers and package not in stays and package == bundled.package.name
            is_free = provider.version is None and not provider.listed
            if bundled and movable and (is_free or bundled.version == provider.version):
                provider = provider._replace(bundled=bundled.package)
            providers.append(provider)
        sources = [provider.source for provider in providers]
        if strange := self._chosen.keys() - set(sources):
            raise ProjectError(
                f"the project does not use {min(strange)}.", f"It uses: {', '.join(sources) or 'none'}."
            )
        return providers, blockers

    def _provider(self, package: str, entry: Dependency | None, prebuilt: Use | None) -> Provider:
        installed = prebuilt and self._environment.prebuilt_release(prebuilt.name.partition(".")[0])
        name, source = package.replace("_", "-"), installed and installed[0]
        if required := self._required.get(package):
            _, name, requirement = required[0]
            source = requirement.get("source")
        elif entry:
            name, source = local_name(entry), entry.source
        source = provider_source(source or name)
        if source in self._chosen:
            return Provider(name, source, self._chosen[source], listed=entry, is_chosen=True)
        candidates = [
            *(version for _, version in self._used(package, source)),
            *(version for (_, locked), version in self._locked.items() if locked == source),
            entry and exact_version(entry.version),
            self._generated.get(source),
            installed and installed[1],
        ]
        return Provider(name, source, next((each for each in candidates if each), None), listed=entry)

    def _used(self, package: str, source: str) -> Iterator[tuple[str, str]]:
        """Stacks and their releases. A pin beats a lock, which the old tool would have renewed."""
        for stack, _, requirement in self._required.get(package, []):
            if version := exact_version(requirement.get("version")) or self._locked.get((stack, source)):
                yield stack, version

    def _problem(self, provider: Provider) -> Notice | None:
        stacks = {version: stack for stack, version in self._used(provider.package, provider.source)}
        if len(stacks) > 1 and not provider.is_chosen:
            each = ", ".join(f"{version} in {stack}" for version, stack in stacks.items())
            return Notice(
                f"the stacks are on different releases of {provider.source}: {each}.",
                "One set of bindings serves one release. Bring the stacks to the same one with the old tool, "
                f"or choose it with --provider {provider.source}@VERSION.",
            )
        if provider.version is None and provider.package in self._required:
            return Notice(
                f"nothing says which release of {provider.source} the project is on.",
                f'Name it in "terraformProviders" of {CDKTF_JSON}, as "{provider.source}@1.2.3".',
            )
        return None


def without_release(providers: Sequence[Provider]) -> str:
    """The ways on when the bindings of a provider's old release cannot be made."""
    examples = [
        f"--provider {each.source}@{bundled.version}, which is bundled"
        for each in providers
        if not each.bundled and (bundled := bundled_bindings(each.source))
    ]
    return (
        "If a provider's release cannot be had from its registry, serve it from a mirror that "
        "TF_CLI_CONFIG_FILE names, or move to another release as you migrate: "
        f"{(examples or ['--provider SOURCE@VERSION'])[0]}."
    )


def unpinned_notes(providers: Sequence[Provider]) -> list[Notice]:
    return [
        Notice(
            f"no stack uses {provider.source}, and nothing says which release the project was on.",
            f'If other settings give a stack that does, pin it in "terraformProviders" of {CDKTF_JSON}.',
        )
        for provider in providers
        if provider.version is None
    ]


def pinned(old: Output, providers: Sequence[Provider]) -> Output:
    """The old output with each constraint narrowed to the release that it had led to."""
    by_name = {provider.name: provider for provider in providers}
    output = {}
    for stack_name, stack in old.items():
        required = {
            name: {**requirement, "source": by_name[name].source, "version": by_name[name].version}
            for name, requirement in requirements_of(stack.config).items()
            if name in by_name
        }
        config = dict(stack.config)
        if required:
            everything = config["terraform"]["required_providers"] | required
            config["terraform"] = config["terraform"] | {"required_providers": everything}
        output[stack_name] = stack._replace(config=config)
    return output
