"""Removing what a program wrote for jsii, the bridge to the old tool's JavaScript."""

from __future__ import annotations

import ast
import re

from terraloom.migrate.notices import Notice, Place
from terraloom.migrate.sources import Edit, Source

_DECORATORS = frozenset(["jsii.implements", "jsii.member", "jsii.interface", "jsii.enum"])
_METACLASSES = frozenset(["jsii.JSIIMeta", "jsii.JSIIAbstractClass"])
_REPLACEMENTS = {"jsii.Number": "float"}
_BLANK = r"(?:\s|#[^\r\n]*)*"


def remove_bridge(source: Source) -> tuple[list[Edit], list[Notice]]:
    """The edits, and the uses of jsii that have no counterpart."""
    if b"jsii" not in source.data:
        return [], []
    remover = _Remover(source)
    remover.visit(source.tree)
    return remover.edits, remover.blockers


def _is_jsii(module: str | None) -> bool:
    return (module or "").partition(".")[0] == "jsii"


def _imports_only_jsii(node: ast.AST) -> bool:
    if isinstance(node, ast.ImportFrom):
        return not node.level and _is_jsii(node.module)
    return isinstance(node, ast.Import) and all(_is_jsii(alias.name) for alias in node.names)


class _Remover(ast.NodeVisitor):
    def __init__(self, source: Source) -> None:
        self.source = source
        self.edits: list[Edit] = []
        self.blockers: list[Notice] = []
        # What each name of the program stands for.
        self._names: dict[str, str] = {}
        for node in ast.walk(source.tree):
            if isinstance(node, ast.ImportFrom) and _imports_only_jsii(node):
                self._names |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
            elif isinstance(node, ast.Import):
                for each in node.names:
                    if _is_jsii(each.name):
                        self._names[each.asname or "jsii"] = each.name if each.asname else "jsii"
        if self._names.pop("*", None):
            self._names |= {name[5:]: name for name in _DECORATORS | _METACLASSES}

    def _meaning(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Attribute) and (owner := self._meaning(node.value)):
            return f"{owner}.{node.attr}"
        return self._names.get(node.id) if isinstance(node, ast.Name) else None

    def visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.expr) and (meaning := self._meaning(node)):
            if meaning in _REPLACEMENTS:
                self.edits.append(Edit(*self.source.span(node), _REPLACEMENTS[meaning]))
            else:
                message = f"{meaning} belongs to the JavaScript bridge, which terraloom does not have."
                fix = "Use plain Python here. Errors are subclasses of terraloom.TerraloomError."
                self.blockers.append(Notice(message, fix, Place(self.source.name, node.lineno)))
            return
        if isinstance(node, ast.Import):
            for alias in node.names:
                if _is_jsii(alias.name):
                    self._remove_from_list(alias, len(node.names))
            return
        removed = self._strip_definition(node)
        for _, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            for place, child in enumerate(children):
                if _imports_only_jsii(child):
                    is_all = place == 0 and all(map(_imports_only_jsii, children))
                    self._remove_statement(child, keep_block=is_all and not isinstance(node, ast.Module))
                elif isinstance(child, ast.AST) and child not in removed:
                    self.visit(child)

    def _strip_definition(self, node: ast.AST) -> list[ast.AST]:
        removed: list[ast.AST] = []
        for decorator in getattr(node, "decorator_list", []):
            if self._meaning(decorator.func if isinstance(decorator, ast.Call) else decorator) in _DECORATORS:
                self._remove_lines(decorator)
                removed.append(decorator)
        if isinstance(node, ast.ClassDef):
            removed += self._strip_bases(node)
            for keyword in node.keywords:
                if keyword.arg == "metaclass" and self._meaning(keyword.value) in _METACLASSES:
                    self._remove_from_list(keyword, len(node.bases) + len(node.keywords))
                    removed.append(keyword)
        return removed

    def _strip_bases(self, node: ast.ClassDef) -> list[ast.expr]:
        """A metaclass that is built on jsii's is built on `type`, which has to come last."""
        theirs = [base for base in node.bases if self._meaning(base) in _METACLASSES]
        if theirs:
            others = [self.source.text(*self.source.span(base)) for base in node.bases if base not in theirs]
            is_metaclass = any(re.search(r"^type\b|\bABCMeta$", base) for base in others)
            start, end = self.source.span(node.bases[0])[0], self.source.span(node.bases[-1])[1]
            self.edits.append(Edit(start, end, ", ".join(others + ["type"] * (not is_metaclass))))
        return node.bases if theirs else []

    def _remove_lines(self, node: ast.expr | ast.stmt) -> None:
        """A comment at the end stays, on a line of its own."""
        start, end = self.source.whole_lines(node.lineno, node.end_lineno)
        after = self.source.text(self.source.span(node)[1], end).lstrip(" \t;")
        before = self.source.text(start, self.source.span(node)[0])
        is_remark = after.startswith("#") and not re.match(r"#\s*(?:noqa|type:|pyright:|pylint:)", after)
        indent = before[: len(before) - len(before.lstrip())]
        self.edits.append(Edit(start, end, indent + after if is_remark else ""))

    def _remove_statement(self, node: ast.stmt, keep_block: bool) -> None:
        start, end = self.source.span(node)
        first, last = self.source.whole_lines(node.lineno, node.end_lineno)
        rest = self.source.text(first, start) + self.source.text(end, last)
        if keep_block or not re.fullmatch(_BLANK, rest):
            self.edits.append(Edit(start, end, "pass"))
        else:
            self._remove_lines(node)

    def _remove_from_list(self, item: ast.alias | ast.keyword, length: int) -> None:
        data, (start, end) = self.source.data, self.source.span(item)
        first, last = self.source.whole_lines(item.lineno, item.end_lineno)
        comma = re.compile(rb"[ \t]*,[ \t]*").match(data, end)
        if not data[first:start].strip() and data[end:last].strip() in (b"", b","):
            start, end = first, last
        elif length == 1 and data[start - 1 : start] + data[end : end + 1] == b"()":
            start, end = start - 1, end + 1
        elif comma:
            end = comma.end()
        elif (before := data[first:start].rstrip()).endswith(b","):
            start = first + len(before) - 1
        self.edits.append(Edit(start, end))
