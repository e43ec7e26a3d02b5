"""Pieces of Python source. Text from the HCL gets in only through `escape`, `comment` or `Names`."""

from __future__ import annotations

import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterable, Sequence

import terraloom
from terraloom.document.hcl.syntax import Comments

_WIDTH = 100
# A comment that starts like this would instruct mypy, ruff or the interpreter.
_PRAGMA = re.compile(r"(?i)((?:^|#)\s*(?:type|mypy|pyright|ruff|flake8|fmt|yapf|isort)):")
_ESCAPES = {"\\": "\\\\", '"': '\\"'}
_OUR_VARIABLES = ("app", "count", "each", "imports", "l", "literal", "scope", "self", "stack", "template")


def escape(text: str) -> str:
    """The inside of a double-quoted literal."""
    return re.sub(r'[\\"]|[^ -~]', lambda found: _ESCAPES.get(found[0]) or repr(found[0])[1:-1], text)


def quote(text: str) -> str:
    return f'"{escape(text)}"'


def comment(line: str) -> str:
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line.expandtabs(4).replace("\xa0", " "))
    return "#" + _PRAGMA.sub(r"\1 :", shown).rstrip()


def comment_lines(lines: Iterable[str]) -> str:
    return "".join(f"{comment(line)}\n" for line in lines)


class Entries:
    """The comma-separated inside of a call, list or dict, with the comments that go with each entry."""

    def __init__(self, *entries: str) -> None:
        self._text = "".join(f"{entry},\n" for entry in entries)
        self._entries = list(entries)
        self._commented = False

    def __bool__(self) -> bool:
        return bool(self._entries)

    def add(self, entry: str, comments: Comments | None = None) -> None:
        comments = comments or Comments()
        self.remark(comments.above)
        beside = "" if comments.beside is None else f"  {comment(comments.beside)}"
        self._commented |= bool(beside)
        self._text += f"{entry},{beside}\n"
        self._entries.append(entry)

    def remark(self, lines: Sequence[str]) -> None:
        self._text += comment_lines(lines)
        self._commented |= bool(lines)

    def within(self, opener: str, closer: str, *, spread: bool = False) -> str:
        """With `spread`, what is too long for a line gets a line for each entry."""
        line = ", ".join(self._entries)
        if self._commented or (spread and len(line) > _WIDTH and len(self._entries) > 1):
            return f"{opener}\n{self._text}{closer}"
        return f"{opener}{line}{closer}"


class Names:
    """Gives out the names of one scope, each once."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._taken = {*keyword.kwlist, *reserved}
        self._numbers: dict[str, int] = {}

    def reserve(self, names: Iterable[str]) -> None:
        self._taken.update(names)

    def release(self, name: str) -> None:
        self._taken.remove(name)
        self._numbers.pop(name.rpartition("_")[0], None)

    def take(self, *wishes: str) -> str:
        """The first wish that is free, or else the last with a number."""
        for name in map(snake, wishes):
            if name not in self._taken:
                break
        stem = name
        while name in self._taken:
            self._numbers[stem] = self._numbers.get(stem, 1) + 1
            name = f"{stem}_{self._numbers[stem]}"
        self._taken.add(name)
        return name


def variable_names() -> Names:
    return Names([*dir(builtins), *_OUR_VARIABLES])


def attribute_names(*reserved: str) -> Names:
    return Names([*dir(terraloom.Construct), "node", *reserved])


def snake(text: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    name = re.sub(r"[^a-z0-9]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", plain).casefold()).strip("_")[:80]
    return name if name[:1].isalpha() else f"item_{name}".rstrip("_")


class Imports:
    """The names that the program imports. A class whose name is taken is imported under another."""

    def __init__(self, *taken: str) -> None:
        self._names: dict[tuple[str, str], str] = {}
        self._taken = {*dir(builtins), *dir(terraloom), "Any", "Path", *taken}

    def core(self, name: str, module: str = "terraloom") -> str:
        return self._names.setdefault((module, name), name)

    def generated(self, module: str, name: str, other: str) -> str:
        if (module, name) not in self._names:
            alias = name
            while alias in self._taken:
                alias = other if alias == name else f"{alias}_"
            self._taken.add(alias)
            self._names[module, name] = alias
        return self._names[module, name]

    def source(self, indent: str = "") -> str:
        return "".join(
            f"{indent}from {module} import {name}{'' if alias == name else f' as {alias}'}\n"
            for (module, name), alias in sorted(self._names.items())
        )
