"""A module's files as one list of blocks: both syntaxes read, and override files merged in."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from terraloom.document.hcl import ONLY_ATTRIBUTES, Layout, write_hcl
from terraloom.document.hcl.files import decode, read_bounded
from terraloom.document.hcl.masking import Fault, mask
from terraloom.document.hcl.reader import read_hcl
from terraloom.document.hcl.syntax import Attribute, Block, Name, Place, walk
from terraloom.errors import HclError

FindLayout = Callable[[str, str], Layout | None]
_OPENING_COMMENT = re.compile(r"\s*(?:/\*(?s:.*?)\*/|(?:(?:#|//).*\n)++(?=\n))")


class _Layouts(Mapping[tuple[str, str], Layout]):
    def __init__(self, find: FindLayout | None) -> None:
        self._find = find

    def __getitem__(self, key: tuple[str, str]) -> Layout:
        return (self._find and self._find(*key)) or ONLY_ATTRIBUTES

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(())

    def __len__(self) -> int:
        return 0


class Sources:
    """The text of a module's files, by the names that messages give them. Override files come last."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.texts = {name: _text(data, name) for name, data in files.items()}
        self.has_json = any(name.lower().endswith(".json") for name in files)
        # The licence that a file opens with, which stays at the top wherever its first block goes.
        self.headers: dict[str, list[str]] = {}

    @classmethod
    def of_files(cls, paths: list[Path]) -> Sources:
        return cls({str(path): read_bounded(path) for path in paths})

    def read(self, find_layout: FindLayout | None = None) -> Block:
        """The whole module. Without layouts, the nested blocks of JSON files come out as attributes."""
        module = Block("")
        for name, text in self.texts.items():
            file = (
                _read_json(text, name, find_layout)
                if name.lower().endswith(".json")
                else read_hcl(text, name)
            )
            stem = Path(name.removesuffix(".json")).stem
            for entry in file.entries:
                if isinstance(entry, Attribute):
                    raise HclError(entry.place, f'the argument "{entry.name}" is outside any block.')
                if stem == "override" or stem.endswith("_override"):
                    _override(module, entry)
                else:
                    module.entries.append(entry)
            if file.entries:
                file.entries[-1].comments.below += file.closing
                self._take_header(name, file.entries[0].comments.above)
            elif file.closing:
                module.entries.append(Block("locals", place=Place(name, 1), closing=file.closing))
        return module

    def _take_header(self, name: str, comments: list[str]) -> None:
        found = _OPENING_COMMENT.match(self.texts[name])
        if found and re.search("(?i)copyright|licen[cs]e", found[0]):
            self.headers[Path(name).name] = header = read_hcl(found[0], name).closing
            del comments[: len(header)]


def _text(data: bytes, name: str) -> str:
    """With plain line ends, except inside heredocs: there the engines keep CRLF, and state has it."""
    text = decode(data, name)
    if b"\r\n" not in data or "<<" not in text or name.lower().endswith(".json"):
        return text
    try:
        masked = mask(text).text
    except Fault:
        return text  # The reader says what is wrong.
    saved, lines = data.split(b"\n"), text.split("\n")
    line = position = 0
    for opener in re.finditer("<<", text):
        if string := re.compile('"x*"').match(masked, opener.start()):
            line += text.count("\n", position, position := string.start())
            for inside in range(line + 1, line + text.count("\n", *string.span())):
                lines[inside] += "\r" * saved[inside].endswith(b"\r")
    return "\n".join(lines)


def _read_json(text: str, name: str, find_layout: FindLayout | None) -> Block:
    """Read JSON syntax by way of our own HCL writer, which knows what each position means."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found and key != "//":
                raise HclError(name, f'an object has the key "{key}" twice.', "Merge them, or use a list.")
            found[key] = value
        return found

    try:
        native, remainder = write_hcl(json.loads(text, object_pairs_hook=unique), _Layouts(find_layout))
    except json.JSONDecodeError as error:
        raise HclError(Place(name, error.lineno), f"invalid JSON: {error.msg}.") from None
    except (AttributeError, TypeError, IndexError, ValueError, RecursionError):
        raise HclError(name, "this JSON does not have the shape of a configuration.") from None
    for section in remainder:
        place = Place(name, _line_of(text, [section]))
        raise HclError(place, f'cannot tell blocks from arguments in "{section}".', "Write that part as HCL.")
    try:
        file = read_hcl(native, name)
    except HclError as error:
        line = native.split("\n")[int(error.where.rpartition(":")[2]) - 1].strip()
        raise HclError(name, error.message, f"It is in: {line[:200]}") from None
    for block in file.entries:
        if isinstance(block, Block):
            _move(block, Place(name, _line_of(text, [block.name, *block.labels])))
    return file


def _line_of(text: str, keys: list[str]) -> int:
    position = 0
    for key in keys:
        position = max(position, text.find(json.dumps(key, ensure_ascii=False), position))
    return text.count("\n", 0, position) + 1


def _move(block: Block, place: Place) -> None:
    """Point at the block's line in the JSON, since the lines of its HCL form are not the user's."""
    for entry in [block, *block.descendants()]:
        entry.place = place
        for node in walk(entry.value) if isinstance(entry, Attribute) else ():
            if isinstance(node, Name):
                node.place = place


def _override(module: Block, patch: Block) -> None:
    if patch.name == "locals":
        for name, attribute in patch.attributes.items():
            holder = next((block for block in module.blocks("locals") if name in block.attributes), None)
            if holder is None:
                raise HclError(attribute.place, f"there is no local.{name} to override.")
            _merge(holder, Block("locals", entries=[attribute]))
        return
    same = [
        block
        for block in module.blocks(patch.name)
        if block.labels == patch.labels
        and (patch.name != "provider" or block.value("alias") == patch.value("alias"))
    ]
    if patch.name == "terraform":
        for block in same[1:]:
            same[0].entries += block.entries
            block.entries = []
    if same:
        _merge(same[0], patch)
    elif patch.name == "terraform" or (patch.name == "provider" and "alias" not in patch.attributes):
        module.entries.append(patch)
    else:
        raise HclError(patch.place, f"there is no {' '.join([patch.name, *patch.labels])} to override.")


def _merge(base: Block, patch: Block) -> None:
    """An argument replaces the one of its name, and a nested block all of its type, except that two merge."""

    def slot(entry: Attribute | Block) -> str:
        if isinstance(entry, Block) and entry.name == "dynamic" and entry.labels:
            return entry.labels[0]
        return "backend" if base.name == "terraform" and entry.name == "cloud" else entry.name

    added = []
    for entry in patch.entries:
        if (
            entry.name in ("lifecycle", "required_providers")
            and isinstance(entry, Block)
            and base.blocks(entry.name)
        ):
            _merge(base.blocks(entry.name)[0], entry)
        else:
            added.append(entry)
    replaced = set(map(slot, added))
    base.entries = [entry for entry in base.entries if slot(entry) not in replaced] + added
