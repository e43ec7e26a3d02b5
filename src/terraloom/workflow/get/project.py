"""Bringing a folder of bindings in line with a list of providers and modules."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from terraloom import codegen
from terraloom._support.aside import recover
from terraloom._support.collector import collector_paused
from terraloom._support.locks import sole_writer
from terraloom.errors import EngineError, ProjectError, SchemaError
from terraloom.project import Dependency, Settings
from terraloom.schema import (
    is_local,
    module_names,
    package_name,
    parse_provider,
    provider_source,
)
from terraloom.workflow.get.modules import local_files, module_interface
from terraloom.workflow.get.releases import holding_constraint, locked_release, newly_locked
from terraloom.workflow.get.schemas import exact_version, fetch_schema

State = Literal["current", "missing", "stale", "generated", "removed"]

# Marks the packages that a list asked for, which go when it no longer does. Those from `--schema` stay.
_LISTED = "listed"


class Binding(NamedTuple):
    """One generated package.

    Attributes:
        kind: Whether it is for a provider or for a module.
        dependency: The entry in the settings that asks for it.
        package: Its folder.
        version: A provider's generated release, or a module's constraint.
        state: How it was found ("current", "missing", "stale"), or what was done ("generated", "removed").
    """

    kind: Literal["provider", "module"]
    dependency: Dependency
    package: Path
    version: str | None
    state: State


def binding_states(settings: Settings) -> list[Binding]:
    """Each provider and module of a project as "current", "missing" or "stale".

    It fetches and changes nothing. Raises `ProjectError` for a bad source, or for two with one package name.
    """
    output = Path(settings.root, settings.imports)
    bindings: dict[Path, Binding] = {}
    for binding in [
        *(_provider(entry, output, settings) for entry in settings.providers),
        *(_module(entry, output) for entry in settings.modules),
    ]:
        if other := bindings.get(binding.package):
            raise ProjectError(
                f"{other.dependency.source} and {binding.dependency.source} would both become the package "
                f"{binding.package.name}.",
                'List each once, or give one another name: {name = "...", source = "..."}. For a second '
                "version of a provider, use `terraloom provider add NAME@VERSION --package NAME_next`.",
                where=settings.file or "",
            )
        if stamp := codegen.read_stamp(binding.package):
            state: State = "current" if _is_current(binding, settings) else "stale"
            binding = binding._replace(version=stamp.origin.get("version"), state=state)
        bindings[binding.package] = binding
    return list(bindings.values())


def get(
    settings: Settings,
    *,
    force: bool = False,
    upgrade: Collection[str] = (),
    prune: bool = True,
    report: Callable[[Binding], None] = lambda binding: None,
) -> list[Binding]:
    """Generate what is missing or stale, and remove what the settings no longer list.

    A provider keeps its locked or last generated version while its constraint allows, unless its source is in
    `upgrade`. `force` fetches and generates everything again. `report` hears of each package as it is done.
    Without `prune`, nothing is removed.

    Returns a `Binding` for each package. Raises `EngineError` if something cannot be fetched, `SchemaError`
    if it cannot be read, and `ProjectError` if a package cannot be written.
    """
    output = Path(settings.root, settings.imports)
    if not (settings.providers or settings.modules or output.exists()):
        return []
    upgraded = {provider_source(source) for source in upgrade}
    done = []
    with sole_writer(output):
        recover(output)
        for binding in binding_states(settings):
            newest = binding.kind == "provider" and provider_source(binding.dependency.source) in upgraded
            if force or newest or binding.state != "current":
                codegen.check_replaceable(binding.package)
                if binding.kind == "provider":
                    binding = _get_provider(binding, output, settings, newest=newest, use_cache=not force)
                else:
                    binding = _get_module(binding, settings)
            report(binding)
            done.append(binding)
        for binding in _unlisted(output, {binding.package for binding in done}) if prune else ():
            codegen.remove_package(binding.package)
            report(binding)
            done.append(binding)
    return done


def ensure_bindings(
    folder: str | os.PathLike[str],
    providers: Iterable[tuple[str, str | None] | Dependency],
    modules: Iterable[tuple[str, str | None] | Dependency] = (),
    *,
    root: str | os.PathLike[str] = ".",
) -> list[Binding]:
    """Make sure that `folder` has bindings for each (source, version constraint). It removes nothing.

    `root` is the project's folder, from which local modules are found. Returns and raises as `get` does.
    """
    settings = Settings(
        os.path.abspath(root),
        imports=os.path.abspath(folder),
        providers=tuple(Dependency(*entry) for entry in providers),
        modules=tuple(Dependency(*entry) for entry in modules),
    )
    return get(settings, prune=False)


def _provider(entry: Dependency, output: Path, settings: Settings) -> Binding:
    try:
        name = entry.name or provider_source(entry.source).rpartition("/")[2]
    except SchemaError as error:
        raise ProjectError(error.message, error.hint, where=settings.file or "") from None
    if entry.package and not exact_version(entry.version):
        raise ProjectError(
            f'the package "{entry.package}" needs an exact version, to tell its stacks from the others.',
            'Give one such as version = "7.40.0".',
            where=settings.file or "",
        )
    return Binding("provider", entry, output / package_name(entry.package or name), None, "missing")


def _module(entry: Dependency, output: Path) -> Binding:
    return Binding("module", entry, output / module_names(entry.source, entry.name)[0], None, "missing")


def _request(binding: Binding, settings: Settings) -> dict[str, str | None]:
    """All that a package depends on, apart from the generator and the release that was chosen."""
    source, constraint, name, _ = binding.dependency
    request = {"kind": binding.kind, "source": source, "constraint": constraint, "name": name, "by": _LISTED}
    if binding.kind == "provider":
        request["source"] = provider_source(source)
    elif is_local(source):
        contents = b"\0".join(path.read_bytes() for path in local_files(binding.dependency, settings))
        request["files"] = hashlib.sha256(contents).hexdigest()
    return request


def _is_current(binding: Binding, settings: Settings) -> bool:
    origin = codegen.current_origin(binding.package)
    if origin is None or not _request(binding, settings).items() <= origin.items():
        return False
    if binding.kind == "module":
        return True
    return not newly_locked(locked_release(binding.dependency, settings), origin)


@collector_paused()
def _get_provider(
    binding: Binding, output: Path, settings: Settings, *, newest: bool, use_cache: bool
) -> Binding:
    source, constraint = provider_source(binding.dependency.source), binding.dependency.version
    locked, stamp = locked_release(binding.dependency, settings), codegen.read_stamp(binding.package)
    earlier = stamp.origin if stamp and stamp.origin.get("source") == source else {}
    fetched = None
    if not newest and (held := holding_constraint(constraint, locked, earlier)):
        # The engine is the judge of whether that release still fits.
        with suppress(EngineError):
            fetched = fetch_schema(source, held, settings, use_cache=use_cache)
    version, body = fetched or fetch_schema(source, constraint, settings, use_cache=use_cache)
    schema = parse_provider(source, version, body, binding.dependency.name)
    origin = {**_request(binding, settings), "locked": locked}
    codegen.generate_provider(schema, output, origin, name=binding.package.name)
    return binding._replace(version=version, state="generated")


def _get_module(binding: Binding, settings: Settings) -> Binding:
    version = binding.dependency.version
    origin = {**_request(binding, settings), "version": version}
    codegen.generate_module(module_interface(binding.dependency, settings), binding.package, origin)
    return binding._replace(version=version, state="generated")


def _unlisted(output: Path, listed: Collection[Path]) -> list[Binding]:
    bindings = []
    for package, (origin, _, _) in codegen.generated_packages(output).items():
        if origin.get("by") == _LISTED and package not in listed:
            dependency = Dependency(str(origin.get("source")), origin.get("constraint"), origin.get("name"))
            kind: Literal["provider", "module"] = "module" if origin.get("kind") == "module" else "provider"
            bindings.append(Binding(kind, dependency, package, origin.get("version"), "removed"))
    return bindings
