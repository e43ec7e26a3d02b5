"""Editing cdktf.json in place: whatever is not changed keeps its bytes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from terraloom.migrate.providers import Provider
from terraloom.project import Settings
from terraloom.workflow.get.schemas import exact_version

_BETWEEN = re.compile(r"[\s,:]*")


def updated_settings(
    content: bytes, settings: Settings, providers: Sequence[Provider], context: Mapping[str, str]
) -> bytes:
    """The file with its providers pinned, the folder of the bindings, and more context."""
    text = content.decode()
    table = json.loads(content)
    written = table.get("terraformProviders") or []
    before = dict(zip(settings.providers, written, strict=True))
    entries = [_entry(each, each.listed and before[each.listed]) for each in providers if not each.bundled]
    if entries != written:
        text = set_member(text, ["terraformProviders"], entries)
    if entries and table.get("codeMakerOutput", ".gen") != settings.imports:
        text = set_member(text, ["codeMakerOutput"], settings.imports)
    for key, value in context.items():
        text = set_member(text, ["context", key], value)
    return text.encode()


def _entry(provider: Provider, written: Any) -> Any:
    if provider.listed and exact_version(provider.listed.version) == provider.version:
        return written
    if provider.version is None:
        return provider.source
    if isinstance(written, dict):
        return written | {"version": provider.version}
    if provider.name != provider.source.rpartition("/")[2]:
        return {"name": provider.name, "source": provider.source, "version": provider.version}
    return f"{provider.listed.source if provider.listed else provider.source}@{provider.version}"


def set_member(text: str, keys: Sequence[str], value: object, start: int | None = None) -> str:
    """Set a member of the object at `start`, or of one nested in it, in the layout of its neighbours."""
    start = text.index("{") if start is None else start
    members = list(_members(text, start))
    found = [(begin, end) for key, begin, end in members if key == keys[0]]
    if found and keys[1:] and text[found[-1][0]] == "{" and any(_members(text, found[-1][0])):
        return set_member(text, keys[1:], value, found[-1][0])
    for key in reversed(keys[1:]):
        value = {key: value}
    gap = _gap(text, start)
    if found:
        begin, end = found[-1]
        was_one_line = "\n" not in text[begin:end] and isinstance(value, list)
        return text[:begin] + _dumped(value, text, "" if was_one_line else gap) + text[end:]
    end = members[-1][2] if members else start + 1
    member = f"{json.dumps(keys[0])}: {_dumped(value, text, gap)}"
    return f"{text[:end]}{',' + (gap or ' ') if members else ''}{member}{text[end:]}"


def _members(text: str, start: int) -> Iterator[tuple[str, int, int]]:
    """Each key, and where its value starts and ends."""
    decode, end = json.JSONDecoder().raw_decode, start + 1
    while text[position := _skip(text, end)] != "}":
        key, position = decode(text, position)
        _, end = decode(text, begin := _skip(text, position))
        yield key, begin, end


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def _gap(text: str, start: int) -> str:
    """The line end and indent before an object's members; empty if they are on its own line."""
    found = re.search(r"\r?\n[ \t]*\Z", text[start + 1 : _skip(text, start + 1)])
    return found[0] if found else ""


def _dumped(value: object, text: str, gap: str) -> str:
    indent = _gap(text, text.index("{")).strip("\r\n") if gap else None
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", gap)
