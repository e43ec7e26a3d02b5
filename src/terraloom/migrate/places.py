"""From the line that creates a construct to the line that gives one of its fields."""

from __future__ import annotations

import ast
import re
from functools import cache, cached_property
from pathlib import Path

from terraloom.migrate.compare import Steps
from terraloom.migrate.notices import Place
from terraloom.migrate.sources import Source

_ASPECT_ON_APP = re.compile(r"Aspects\.of\(\s*(?:self\.)?\w*app\w*\s*\)", re.I)


class Places:
    def __init__(self, root: Path, names: list[str]) -> None:
        """`names` are the project's files that use terraloom."""
        self._root = root
        self._names = names
        self._calls = cache(self._read_calls)

    def _read_calls(self, name: str) -> dict[int, list[ast.Call]]:
        try:
            tree = Source(name, (self._root / name).read_bytes()).tree
        except (OSError, SyntaxError, ValueError):
            return {}
        calls: dict[int, list[ast.Call]] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Call):
                calls.setdefault(node.lineno, []).append(node)
        return calls

    def of_field(self, place: Place, steps: Steps) -> Place:
        """As far along the steps as the call spells them out."""
        best, depth = place.line, 0
        for call in self._calls(place.file).get(place.line, []):
            node: ast.expr = call
            for taken, step in enumerate(steps, start=1):
                if (found := _child(node, step)) is None:
                    break
                line, node = found
                if taken > depth:
                    best, depth = line, taken
        return place._replace(line=best)

    @cached_property
    def aspect_on_app(self) -> str | None:
        """The file that adds an aspect to the app itself."""
        for name in self._names:
            if _ASPECT_ON_APP.search((self._root / name).read_text(encoding="utf-8", errors="replace")):
                return name
        return None


def _child(node: ast.expr, step: str | int) -> tuple[int, ast.expr] | None:
    if isinstance(step, int):
        items = node.elts if isinstance(node, ast.List | ast.Tuple) else []
        return (items[step].lineno, items[step]) if step < len(items) else None
    named: list[tuple[object, int, ast.expr]] = []
    if isinstance(node, ast.Call):
        named = [(keyword.arg, keyword.lineno, keyword.value) for keyword in node.keywords]
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        named = [(key.value, key.lineno, value) for key, value in pairs if isinstance(key, ast.Constant)]
    wanted = step.replace("_", "").lower()
    return next(
        ((line, value) for name, line, value in named if str(name).replace("_", "").lower() == wanted), None
    )
