"""Replacing the old tool's packages with terraloom in requirements files, Pipfile and pyproject.toml."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, MutableMapping
from pathlib import Path
from typing import Any

from terraloom.migrate.notices import Notice, Place
from terraloom.workflow.setup.origin import UNKNOWN_ORIGIN, Origin

# Stands for the value of a key that is to be renamed.
_RENAMED = "<terraloom>"
_TOOL = re.compile(r"cdktf|cdktn|(?:cdktf-cdktf|cdktn|cdktf)-provider-.+")
# These go only where the tool itself is listed: the AWS CDK needs them too.
_ITS_OWN = frozenset(["constructs", "jsii", "publication"])
_LOCKS = {
    "Pipfile.lock": "pipenv lock",
    "poetry.lock": "poetry lock",
    "uv.lock": "uv lock",
    "pdm.lock": "pdm lock",
}
_MENTION = re.compile(rb"""(?im)(?:^|["'])\s*cdkt[fn]\b""")


def updated_requirements(
    root: Path, files: Iterable[Path], origin: Origin | None
) -> tuple[dict[Path, bytes], list[Notice]]:
    """The files that change, and what is left for their owner to do. terraloom is required from `origin`."""
    changes, notes = {}, []
    for path in files:
        place = Place(path.relative_to(root).as_posix())
        is_list = re.search(r"requirements[^/]*(?:/[^/]+)?\.(?:txt|in)$", place.file, re.I)
        if is_list or path.name in ("Pipfile", "pyproject.toml"):
            content = path.read_bytes()
            # PowerShell's `pip freeze >` writes UTF-16, and pip reads it.
            encoding = json.detect_encoding(content)
            try:
                text = content.decode(encoding, "surrogateescape")
                updated = (
                    _in_list(text, origin) if is_list else _in_toml(text, origin, path.name != "Pipfile")
                )
            except ValueError as error:
                notes.append(
                    Notice(f"cannot read the file: {error}.", "List terraloom in it yourself.", place)
                )
                continue
            if updated != text and "--hash" in text and is_list:
                notes.append(
                    Notice("this file pins hashes, so it is left as it is.", "Compile it again.", place)
                )
            elif updated != text:
                changes[path] = updated.encode(encoding, "surrogateescape")
                if not origin and "terraloom" not in updated:
                    notes.append(Notice("the old tool is taken out.", UNKNOWN_ORIGIN, place))
        elif path.name in (*_LOCKS, "setup.py", "setup.cfg") and _MENTION.search(path.read_bytes()):
            fix = f"Run `{_LOCKS[path.name]}`." if path.name in _LOCKS else "List terraloom in its place."
            notes.append(Notice("this file still names the old tool.", fix, place))
    if not changes and not notes:
        fix = f"Add {origin.requirement} to the project's packages." if origin else UNKNOWN_ORIGIN
        notes.append(Notice("no requirements file names the old tool.", fix))
    return changes, notes


def _name(requirement: object) -> str:
    found = re.match(r"\s*([\w.-]*)", requirement) if isinstance(requirement, str) else None
    return re.sub(r"[_.-]+", "-", found[1]).lower() if found else ""


def _sort_out(requirements: Iterable[object], origin: Origin | None) -> tuple[int | None, list[int]]:
    """The place that terraloom takes, unless it has one already, and the places of the others that go."""
    names = [_name(each) for each in requirements]
    tools = [place for place, name in enumerate(names) if _TOOL.fullmatch(name)]
    if not tools:
        return None, []
    taken = (
        min(tools, key=lambda place: "provider" in names[place])
        if origin and "terraloom" not in names
        else None
    )
    gone = [place for place, name in enumerate(names) if place in tools or name in _ITS_OWN]
    return taken, [place for place in gone if place != taken]


def _in_list(text: str, origin: Origin | None) -> str:
    lines = text.splitlines(keepends=True)
    taken, gone = _sort_out(lines, origin)
    if origin and taken is not None:
        lines[taken] = re.sub(r"\S.*?(?=\s+#|\s*$)", lambda _: origin.requirement, lines[taken], count=1)
    return "".join(line for place, line in enumerate(lines) if place not in gone)


def _in_toml(text: str, origin: Origin | None, for_poetry: bool) -> str:
    if not re.search("(?i)cdkt[fn]", text):
        return text
    import tomlkit

    document = tomlkit.parse(text)
    renamed = []
    for listing in _listings(document):
        entries = list(listing)
        taken, gone = _sort_out(entries, origin)
        is_table = isinstance(listing, MutableMapping)
        if taken is not None and is_table:
            # tomlkit cannot rename a key where it stands, so that is done in the text.
            listing[entries[taken]] = _RENAMED
            renamed.append(re.escape(entries[taken]))
        elif origin and taken is not None:
            listing[taken] = origin.requirement
        for place in reversed(gone):
            del listing[entries[place] if is_table else place]
    updated = tomlkit.dumps(document)
    source = tomlkit.inline_table()
    source.update(origin.table(for_poetry=for_poetry) if origin else {})
    for key in renamed:
        pattern = rf"""["']?{key}["']?(\s*=\s*)["']{_RENAMED}["']"""
        updated = re.sub(pattern, lambda found: f"terraloom{found[1]}{source.as_string()}", updated)
    return updated


def _listings(document: Any) -> Iterator[Any]:
    """Every list of requirements, and every table whose keys are packages."""
    for path in (
        *("packages", "dev-packages", "project.dependencies", "project.optional-dependencies.*"),
        *("dependency-groups.*", "tool.poetry.dependencies", "tool.poetry.dev-dependencies"),
        *("tool.poetry.group.*.dependencies", "tool.uv.dev-dependencies", "tool.pdm.dev-dependencies.*"),
        "tool.hatch.envs.*.dependencies",
    ):
        found = [document]
        for key in path.split("."):
            tables = [each for each in found if isinstance(each, MutableMapping)]
            found = [table[name] for table in tables for name in table if key in ("*", name)]
        yield from (each for each in found if isinstance(each, list | MutableMapping))
