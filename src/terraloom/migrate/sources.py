"""The project's own Python files: notice them, and editing them so that every other byte stays."""

from __future__ import annotations

import ast
import io
import os
import tokenize
import warnings
from collections.abc import Collection, Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from terraloom.project.file_names import MANIFEST_FILE, STACKS_FOLDER
from terraloom.project.settings import CDKTF_JSON

_NOT_SOURCE = frozenset(["__pycache__", "node_modules", "site-packages", "dist-packages", "__pypackages__"])


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def is_output(folder: Path) -> bool:
    return os.path.isfile(folder / MANIFEST_FILE) and os.path.isdir(folder / STACKS_FOLDER)


def is_old_bindings(folder: Path) -> bool:
    return os.path.isdir(folder / "_jsii")


def is_foreign(folder: Path) -> bool:
    """An environment, an output folder, a hidden folder or another project."""
    is_known = folder.name.startswith(".") or folder.name in _NOT_SOURCE
    return is_known or is_environment(folder) or is_output(folder) or os.path.isfile(folder / CDKTF_JSON)


def own_files(root: Path, skipped: Collection[Path]) -> Iterator[Path]:
    """Without foreign folders, generated bindings and links."""
    for name, children, files in os.walk(root):
        folder = Path(name)
        paths = sorted(folder / child for child in children)
        children[:] = [
            each.name for each in paths if not (each in skipped or is_foreign(each) or is_old_bindings(each))
        ]
        yield from (
            path for file in sorted(files) if (path := folder / file).is_file() and not path.is_symlink()
        )


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


class Rewritten(NamedTuple):
    content: bytes
    # For each new line, the number that it had before.
    origins: list[int]


class Source:
    """One parsed file. Positions are offsets into `data`, its text as UTF-8, which is how `ast` counts."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content
        self._encoding, _ = tokenize.detect_encoding(iter(content.splitlines(keepends=True)).__next__)
        text = content.decode(self._encoding)
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(io.StringIO(text, newline=None).read())
        self.data = text.encode()
        self._lines = self.data.splitlines(keepends=True)
        self._starts = [0, *accumulate(map(len, self._lines))]

    def span(self, node: ast.stmt | ast.expr | ast.alias | ast.keyword) -> tuple[int, int]:
        last = self._starts[(node.end_lineno or node.lineno) - 1]
        return self._starts[node.lineno - 1] + node.col_offset, last + (node.end_col_offset or 0)

    def whole_lines(self, first: int, last: int | None) -> tuple[int, int]:
        return self._starts[first - 1], self._starts[last or first]

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode()

    def line_end(self, line: int) -> str:
        """That line's own, or the file's first where it has none."""
        ends = (each[len(each.rstrip(b"\r\n")) :] for each in (self._lines[line - 1], self._lines[0]))
        return next(filter(None, ends), b"\n").decode()

    def apply(self, edits: list[Edit]) -> Rewritten:
        pieces: list[bytes] = []
        origins, line, position = [1], 1, 0
        for start, end, text in [*sorted(edits), Edit(len(self.data), len(self.data))]:
            kept, added = self.data[position:start], text.encode()
            origins += range(line + 1, line + 1 + _breaks(kept))
            line += _breaks(kept)
            removed = _breaks(self.data[start:end])
            origins += [line + min(step + 1, removed) for step in range(_breaks(added))]
            line += removed
            if not added:
                origins[-1] = line
            pieces += [kept, added]
            position = end
        return Rewritten(b"".join(pieces).decode().encode(self._encoding), origins)


def _breaks(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
