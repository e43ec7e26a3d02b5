"""Edit a project's list of providers, and keep its bindings and lock files in step."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from terraloom._support.aside import write_file
from terraloom.engine.lockfiles import lock_entries, read_lock
from terraloom.errors import ProjectError, did_you_mean
from terraloom.project import Dependency, Settings
from terraloom.project.file_names import LOCKS_FOLDER
from terraloom.project.settings import PYPROJECT
from terraloom.schema import provider_source
from terraloom.workflow.get import Binding, get
from terraloom.workflow.get.schemas import fetch_schema

Report = Callable[[Binding], None]


def parse_provider(text: str) -> Dependency:
    """Read `[namespace/]name[@constraint]`."""
    source, _, version = (part.strip() for part in text.partition("@"))
    return Dependency(provider_source(source), None if version in ("", "*") else version)


def add_providers(settings: Settings, wanted: Sequence[Dependency], report: Report) -> None:
    """List providers and generate their bindings. One with a `package` is pinned to its newest release."""
    _change(
        settings, [pinned(each, settings) if each.package else each for each in wanted], report, upgrade=False
    )


def pinned(entry: Dependency, settings: Settings) -> Dependency:
    """The same, at exactly the newest release that its constraint allows."""
    return entry._replace(version=fetch_schema(entry.source, entry.version, settings)[0])


def upgrade_providers(settings: Settings, wanted: Sequence[Dependency], report: Report) -> None:
    """Move to the newest release that the constraint allows: the one given, or else the one listed."""
    listed = [provider_source(each.source) for each in settings.providers if not each.package]
    for each in wanted:
        if each.source not in listed:
            hint = f"{did_you_mean(each.source, listed)} `terraloom provider add` adds one.".strip()
            raise ProjectError(f'the project does not list the provider "{each.source}".', hint)
    _change(settings, wanted, report, upgrade=True)
    sources = {each.source for each in wanted}
    for file in Path(settings.root).glob(f"{LOCKS_FOLDER}/*/*.lock.hcl"):
        entries = lock_entries(read_lock(file))
        kept = [entry for address, entry in entries.items() if provider_source(address) not in sources]
        if len(kept) < len(entries):
            # Never left empty, or the lock in the output folder would be taken up again.
            write_file(file, "\n".join(["# Completed by the next plan.\n", *kept]))


def _change(settings: Settings, wanted: Sequence[Dependency], report: Report, *, upgrade: bool) -> None:
    if settings.file is None:
        raise ProjectError("there is no project here.", "Run `terraloom init` first.", where=settings.root)
    providers = list(settings.providers)
    for new in wanted:
        places = [
            index
            for index, old in enumerate(providers)
            if (provider_source(old.source), old.package) == (new.source, new.package)
        ]
        for index in places:
            providers[index] = providers[index]._replace(version=new.version or providers[index].version)
        if not places:
            providers.append(new)
    # The settings are written last, so that a provider that does not exist leaves them as they were.
    newest = [each.source for each in wanted if upgrade]
    get(settings._replace(providers=tuple(providers)), upgrade=newest, prune=False, report=report)
    _write(Path(settings.file), settings.providers, providers)


def _write(file: Path, before: Sequence[Dependency], after: Sequence[Dependency]) -> None:
    import tomlkit

    text = file.read_bytes().decode("utf-8-sig")
    is_toml = file.name == PYPROJECT
    document: Any = tomlkit.parse(text) if is_toml else json.loads(text)
    table, key = (document["tool"]["terraloom"], "providers") if is_toml else (document, "terraformProviders")
    if table.get(key) is None:
        table[key] = []
    for index, each in enumerate(after):
        if index >= len(before) and each.package:
            entry: Any = tomlkit.inline_table() if is_toml else {}
            entry.update(source=each.source, version=each.version, package=each.package)
            table[key].append(entry)
        elif index >= len(before):
            table[key].append(spelled(each))
        elif each != before[index] and isinstance(table[key][index], str):
            table[key][index] = spelled(each)
        elif each != before[index]:
            table[key][index]["version"] = each.version
    write_file(
        file,
        tomlkit.dumps(document) if is_toml else json.dumps(document, indent=2, ensure_ascii=False) + "\n",
    )


def spelled(dependency: Dependency) -> str:
    return "@".join(filter(None, (dependency.source, dependency.version)))
