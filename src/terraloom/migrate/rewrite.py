"""Rewriting one file's imports, in whatever style they are written."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from terraloom.errors import ProjectError
from terraloom.migrate.bridge import remove_bridge
from terraloom.migrate.import_map import ImportMap, Use
from terraloom.migrate.notices import Notice, Place
from terraloom.migrate.sources import Edit, Source

# Their first argument is the name of a module, or of something in one.
_TAKES_MODULE_NAME = frozenset(["import_module", "importorskip", "patch", "find_spec"])
_GAP = r"(?:\s|\\)*"


class _Named(NamedTuple):
    """A module that a string names, and where the name stands in the file."""

    module: str
    start: int
    line: int


class Rewriter:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._imports: list[ast.Import | ast.ImportFrom] = []
        self._strings: list[_Named] = []
        self._attributes: list[tuple[str, str, int]] = []
        for node in ast.walk(source.tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._imports.append(node)
            elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                self._attributes.append((node.value.id, node.attr, node.lineno))
            elif isinstance(node, ast.Call) and node.args:
                self._note_string(node)

    def _note_string(self, call: ast.Call) -> None:
        if getattr(call.func, "attr", getattr(call.func, "id", None)) in _TAKES_MODULE_NAME:
            start, end = self.source.span(call.args[0])
            if found := re.match(rb"""(?i)[fr]*["'](\w+(?:\.\w+)*)\.?["'{]""", self.source.data[start:end]):
                name = _Named(found[1].decode(), start + found.start(1), call.lineno)
                self._strings.append(name)

    def uses(self) -> Iterator[Use]:
        for node in self._imports:
            place = Place(self.source.name, node.lineno)
            for alias in node.names:
                if isinstance(node, ast.ImportFrom):
                    yield Use(f"{_module_of(node)}.{alias.name}", place, is_movable=True)
                else:
                    yield Use(alias.name, place, is_movable=bool(alias.asname))
        for named in self._strings:
            yield Use(named.module, Place(self.source.name, named.line), is_movable=True)

    def edits(self, import_map: ImportMap) -> tuple[list[Edit], list[Notice]]:
        """The edits, and what has no new home."""
        edits, blockers = remove_bridge(self.source)
        modules: dict[str, str] = {}

        def block(error: ProjectError, line: int) -> None:
            blockers.append(Notice(error.message, error.hint, Place(self.source.name, line)))

        for node in self._imports:
            try:
                if isinstance(node, ast.ImportFrom):
                    edits += self._from_import(node, import_map)
                    continue
                for alias in node.names:
                    edits += self._plain_import(alias, import_map)
                    top = alias.name.partition(".")[0]
                    modules[alias.asname or top] = alias.name if alias.asname else top
            except ProjectError as error:
                block(error, node.lineno)
        for owner, name, line in self._attributes:
            try:
                if owner in modules:
                    import_map.check_attribute(modules[owner], name)
            except ProjectError as error:
                block(error, line)
        for named in self._strings:
            if (module := import_map.renamed(named.module)) != named.module:
                edits.append(Edit(named.start, named.start + len(named.module), module))
        return edits, blockers

    def _plain_import(self, alias: ast.alias, import_map: ImportMap) -> list[Edit]:
        """The name that the statement binds stays the same, so no other line needs to change."""
        module = import_map.module(alias.name)
        if module == alias.name:
            return []
        top = alias.name.partition(".")[0]
        if not alias.asname and module.partition(".")[0] == top:
            raise ProjectError(
                f"the bindings of {alias.name} are {module} here.",
                f"Import the class with `from {alias.name} import ...`, which can be moved.",
            )
        # Bindings load a submodule when it is first named, so the package stands for all of them.
        text = f"{module} as {alias.asname}" if alias.asname else f"{import_map.module(top)} as {top}"
        return [Edit(*self.source.span(alias), text)]

    def _from_import(self, node: ast.ImportFrom, import_map: ImportMap) -> list[Edit]:
        module = _module_of(node)
        moved = [(*import_map.name(module, alias.name), alias) for alias in node.names]
        start, end = self.source.span(node)
        if len({home for home, _, _ in moved}) > 1:
            return [Edit(start, end, self._split(node, moved))]
        edits = [
            Edit(*self.source.span(each), _alias(name, each)) for _, name, each in moved if name != each.name
        ]
        if moved[0][0] != module:
            head = self.source.text(start, self.source.span(node.names[0])[0])
            written = re.match(rf"(from{_GAP})([\w.\s\\]+?){_GAP}(?<![\w.])import\b", head)
            assert written, head
            offset = start + len(written[1])
            edits.append(Edit(offset, offset + len(written[2].encode()), moved[0][0]))
        return edits

    def _split(self, node: ast.ImportFrom, moved: list[tuple[str, str, ast.alias]]) -> str:
        """One statement for each new module. Comments from between the names go above them."""
        statements = [
            f"from {home} import {', '.join(_alias(name, alias) for _, name, alias in names)}"
            for home, names in groupby(sorted(moved, key=lambda each: each[0]), key=lambda each: each[0])
        ]
        start, end = self.source.span(node)
        before = self.source.text(self.source.whole_lines(node.lineno, None)[0], start)
        if before.strip():
            return "; ".join(statements)
        comments = re.findall(r"#[^\r\n]*", self.source.text(start, end))
        return (self.source.line_end(node.lineno) + before).join([*comments, *statements])


def _module_of(node: ast.ImportFrom) -> str:
    return "." * node.level + (node.module or "")


def _alias(name: str, alias: ast.alias) -> str:
    bound = alias.asname or alias.name
    return name if name == bound and not alias.asname else f"{name} as {bound}"
