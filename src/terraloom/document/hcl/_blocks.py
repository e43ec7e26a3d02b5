"""Write a configuration's blocks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from terraloom.document.hcl import strings
from terraloom.document.hcl._language import (
    BUILT_IN_LAYOUTS,
    ONLY_ATTRIBUTES,
    REQUIRED_PROVIDERS,
    SECTIONS,
    Block,
    Layout,
)
from terraloom.document.hcl._values import BARE, TEMPLATE, Argument, write_arguments

_NESTED = Block(dynamic=True)
_COMMENT = "//"
_SCALARS = frozenset({str, int, float, bool})


def write_hcl(
    config: dict[str, Any], layouts: Mapping[tuple[str, str], Layout]
) -> tuple[str, dict[str, Any]]:
    """A configuration as HCL, and the part of it that must stay JSON.

    `layouts` is keyed by ("resource" | "data" | "ephemeral" | "provider", type). A block stays JSON when it
    has no layout and holds a value that could be either an attribute or a nested block.
    """
    writer = _Writer(layouts)
    remainder = {name: value for name, value in config.items() if name not in SECTIONS and name != _COMMENT}
    for name, kind in SECTIONS.items():
        for labels, body in _bodies(config.get(name), kind.labels):
            start = len(writer.lines)
            try:
                writer.block(name, labels, body, kind, "")
            except _AmbiguousError:
                del writer.lines[start:]
                _keep(remainder, (name, *labels), body)
    return "\n".join([*writer.lines, ""]), remainder


class _AmbiguousError(Exception):
    """Only a schema could tell whether a value is an attribute or a block."""


def _bodies(value: Any, depth: int, labels: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each block's labels and body. A list may stand at any level, and keeps its order."""
    if isinstance(value, list):
        for item in value:
            yield from _bodies(item or {}, depth, labels)
    elif value is not None and not depth:
        yield labels, value
    elif value:
        for label in sorted(value):
            yield from _bodies(value[label], depth - 1, (*labels, label))


def _keep(remainder: dict[str, Any], path: tuple[str, ...], body: Any) -> None:
    *parents, last = path
    for step in parents:
        remainder = remainder.setdefault(step, {})
    if last not in remainder:
        remainder[last] = body
    elif isinstance(remainder[last], list):
        remainder[last].append(body)
    else:
        remainder[last] = [remainder[last], body]


def _could_be_blocks(value: Any) -> bool:
    if isinstance(value, list):
        return all(item is None or isinstance(item, dict) for item in value)
    return value is None or isinstance(value, dict)


def _comment(note: Any) -> list[str]:
    """The lines of a `"//"` entry: its own text, or a construct's path."""
    if isinstance(note, dict) and isinstance(note.get("metadata"), dict):
        note = note["metadata"].get("path")
    if not isinstance(note, str):
        return []
    lines = [line if line.isprintable() else ascii(line) for line in note.splitlines()]
    return [f"# {line}".rstrip() for line in lines]


class _Writer:
    def __init__(self, layouts: Mapping[tuple[str, str], Layout]) -> None:
        self._layouts = layouts
        self.lines: list[str] = []

    def block(self, name: str, labels: tuple[str, ...], body: Any, kind: Block, indent: str) -> None:
        """Append one block of the language's own `kind`."""
        layout = kind.rest
        if kind.schema:
            key = kind.schema, labels[0]
            layout = self._layouts.get(key) or BUILT_IN_LAYOUTS.get(key)
        elif labels and labels[0] in kind.by_label:
            kind = kind.by_label[labels[0]]
            layout = kind.rest
        self._block(" ".join([name, *map(strings.literal, labels)]), body, kind, layout, indent)

    def _block(self, header: str, body: Any, kind: Block, layout: Layout | None, indent: str) -> None:
        lines = self.lines
        self._paragraph()
        if _COMMENT in body:
            lines += [indent + line for line in _comment(body[_COMMENT])]
        lines.append(f"{indent}{header} {{")
        opened = len(lines)
        if kind is REQUIRED_PROVIDERS:
            self._requirements(body, indent + "  ")
        else:
            self._body(body, kind, layout, indent + "  ")
        if len(lines) == opened:
            lines[-1] += "}"
        else:
            lines.append(indent + "}")

    def _paragraph(self) -> None:
        """Leave a blank line, except at the start of the file or of a block."""
        if self.lines and self.lines[-1][-1:] not in ("{", ""):
            self.lines.append("")

    def _body(self, body: Any, kind: Block, layout: Layout | None, indent: str) -> None:
        arguments: list[Argument] = []
        nested: list[tuple[str, Layout | None]] = []
        # Sorted as in the JSON file, where the place of "dynamic" decides the order of a name's blocks.
        for name in sorted(body):
            value = body[name]
            if name == _COMMENT or (kind is not _NESTED and (name in kind.blocks or name in kind.first)):
                continue
            if kind is not _NESTED and name in kind.arguments:
                if name != "depends_on":
                    arguments.append((name, value, kind.arguments[name]))
            elif type(value) in _SCALARS or not _could_be_blocks(value):
                arguments.append((name, value, TEMPLATE))
            elif name == "dynamic" and kind.dynamic:
                nested.append((name, None))
            elif layout is None:
                raise _AmbiguousError
            elif (inner := layout.nested_block(name)) is not None:
                nested.append((name, inner))
            else:
                arguments.append((name, value, TEMPLATE))

        if kind.first:
            first = [
                (name, body[name], kind.arguments.get(name, TEMPLATE)) for name in kind.first if name in body
            ]
            self._arguments(first, indent)
        self._arguments(arguments, indent)
        for name, inner in nested:
            if inner is None:
                self._dynamic(body[name], layout, indent)
            elif type(body[name]) is dict:
                self._block(name, body[name], _NESTED, inner, indent)
            else:
                for _, item in _bodies(body[name], 0):
                    self._block(name, item, _NESTED, inner, indent)
        if kind is _NESTED:
            return
        for name, inner_kind in kind.blocks.items():
            if name in body:
                for labels, item in _bodies(body[name], inner_kind.labels):
                    self.block(name, labels, item, inner_kind, indent)
        if "depends_on" in body and "depends_on" in kind.arguments:
            self._arguments([("depends_on", body["depends_on"], BARE)], indent)

    def _arguments(self, arguments: list[Argument], indent: str) -> None:
        if arguments:
            self._paragraph()
            write_arguments(arguments, indent, self.lines)

    def _dynamic(self, blocks: Any, layout: Layout | None, indent: str) -> None:
        for (name,), body in _bodies(blocks, 1):
            # A list of objects is an attribute, yet may be repeated like a block.
            inner = None if layout is None else layout.nested_block(name) or ONLY_ATTRIBUTES
            content = Block(rest=inner, dynamic=True)
            self.block("dynamic", (name,), body, Block(1, {"iterator": BARE}, {"content": content}), indent)

    def _requirements(self, body: Any, indent: str) -> None:
        """Write `required_providers`, whose entries mix text with bare aliases."""
        entries: list[Argument] = []
        for name in sorted(body.keys() - {_COMMENT}):
            entry = body[name]
            if isinstance(entry, dict) and (aliases := entry.get("configuration_aliases")):
                entry = {**entry, "configuration_aliases": [f"${{{alias}}}" for alias in aliases]}
            entries.append((name, entry, TEMPLATE))
        self._arguments(entries, indent)
