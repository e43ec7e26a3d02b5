"""The one rule for secrets: a value is secret if it calls `sensitive`, or reads a value that is secret.

It serves a stack's own configuration and the source of modules alike.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from terraloom.expr import scanner

if TYPE_CHECKING:
    from terraloom.document.hcl.syntax import Expression

Value = TypeVar("Value")

# A path, whose indexes are left to be read again; the start of a call or of parentheses; or their end.
_TOKEN = r"(?<![\w.-])([^\W\d][\w-]*)(?=((?:\)?\[[^\[\]]*\]|\.[\w*-]+)+))|(?<![\w-])([\w-]+)\s*\(|([()])"


class SecretTrace(Generic[Value]):
    """Finds which values draw on a secret. `sources` gives what a value reads, or None if it is one."""

    def __init__(self, sources: Callable[[Value], Iterable[Value] | None]) -> None:
        self._sources = sources
        self._known: dict[Value, bool] = {}

    def is_secret(self, start: Value) -> bool:
        """Search what the value is made from. Chains of locals can be long, so this is a loop."""
        came_from: dict[Value, Value | None] = {start: None}
        pending = [start]
        while pending:
            value = pending.pop()
            if (known := self._known.get(value)) is False:
                continue
            if known or (sources := self._sources(value)) is None:
                step: Value | None = value
                while step is not None:
                    self._known[step], step = True, came_from[step]
                return True
            new = {source: value for source in sources if source not in came_from}
            came_from |= new
            pending += new
        self._known |= dict.fromkeys(came_from, False)
        return False


def reads(expression: Expression) -> list[tuple[str, ...]] | None:
    """The paths that an expression reads outside `nonsensitive`, less indexes; None for `sensitive`."""
    from terraloom.document.hcl import syntax

    paths, pending = [], [expression]
    while pending:
        match part := pending.pop():
            case syntax.Call("sensitive", _):
                return None
            case syntax.Call("nonsensitive", _):
                continue
            case syntax.Path(syntax.Name(base), steps):
                paths.append((base, *[step for step in steps if isinstance(step, str) and step != "*"]))
        pending += syntax.children(part)
    return paths


def mentions(value: Any) -> Expression:
    """Of a value in JSON syntax, as much as `reads` needs: its calls and paths. Parsing is far slower."""
    from terraloom.document.hcl import syntax

    calls: list[tuple[str, list[Expression]]] = [("", [])]
    pending = [value]
    while pending:
        if type(part := pending.pop()) is dict:
            pending += [*part, *(item for key, item in part.items() if key not in ("//", "lifecycle"))]
        elif type(part) is list:
            pending += part
        elif isinstance(part, str) and "{" in part:
            code = " ".join(piece for kind, piece in scanner.Scanner().feed(part) if kind == scanner.CODE)
            code = re.sub(r"(?s)/\*.*?\*/|(?:#|//)[^\n]*", " ", code)
            for base, path, name, bracket in re.findall(_TOKEN, code + ")" * code.count("(")):
                if base:
                    steps = re.findall(r"\.([^\W\d][\w-]*)", re.sub(r"\[.*?\]", "", path))
                    calls[-1][1].append(syntax.Path(syntax.Name(base), tuple(steps)))
                elif bracket != ")":
                    calls.append((name, []))
                elif len(calls) > 1:
                    name, arguments = calls.pop()
                    calls[-1][1].append(syntax.Call(name, tuple(arguments)))
    return syntax.Call("", tuple(calls[0][1]))
