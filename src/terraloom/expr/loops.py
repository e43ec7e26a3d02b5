"""Names for loop variables, chosen so that an inner loop never hides an outer one that it uses."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from terraloom.errors import SynthesisError
from terraloom.expr.nodes import Loop, LoopVariable
from terraloom.expr.refs import Ref

Result = TypeVar("Result")


class _Frame:
    def __init__(self, loop: Loop, owner: object, name: str, is_block: bool) -> None:
        self.loop = loop
        self.owner = owner
        self.name = name
        self.is_block = is_block
        self.variables = (f"{name}.value", f"{name}.key") if is_block else (f"val{name}", f"key{name}")


class _Shadowing(BaseException):
    """Unwinds to the loop that must start again under another name."""

    def __init__(self, frame: _Frame) -> None:
        self.frame = frame


class LoopScopes:
    """The loops that are open while one element is rendered."""

    def __init__(self) -> None:
        self._frames: list[_Frame] = []
        self._renamed: set[object] = set()
        # Set where an override may have written the for_each by hand.
        self.assume_each = False

    def start_element(self, for_each: Loop | None, assume_each: bool) -> None:
        """Close all loops, and open the element's own `for_each`, if it has one."""
        self.assume_each = assume_each
        self._frames = [_Frame(for_each, None, "each", is_block=True)] if for_each else []

    def run(self, loop: Loop, owner: object, is_block: bool, render: Callable[[_Frame], Result]) -> Result:
        """Render a loop's body under CDKTF's names (`each`, or `key, val`), or else under its own."""
        depth = len(self._frames)
        nested_block = is_block and any(frame.is_block and frame.owner for frame in self._frames)
        while True:
            suffix = f"_{depth}" if nested_block or owner in self._renamed else ""
            frame = _Frame(loop, owner, f"each{suffix}" if is_block else suffix, is_block)
            self._frames.append(frame)
            try:
                return render(frame)
            except _Shadowing as shadowing:
                if shadowing.frame is not frame:
                    raise
                self._renamed.add(owner)
            finally:
                del self._frames[depth:]

    def name_of(self, variable: LoopVariable) -> str:
        """A variable's code. Raises `SynthesisError` if its loop is not open."""
        frames = self._frames[::-1]
        found = [frame for frame in frames if frame.loop is variable.loop] or [
            frame for frame in frames if _same_collection(frame.loop, variable.loop)
        ]
        if not found:
            if self.assume_each:
                return "each.key" if variable.is_key else "each.value"
            raise SynthesisError(
                "an iterator's key or value is used outside its loop.",
                "Pass that iterator as for_each=, or use the value inside its dynamic(...) or to_list(...).",
            )
        for inner in frames[: frames.index(found[0])]:
            if inner.variables == found[0].variables:
                raise _Shadowing(inner)
        return found[0].variables[variable.is_key]

    def rename_in(self, code: str) -> str:
        """Point `key` and `val` in hand-written code at the innermost for expression, whatever its names."""
        frame = self._frames[-1] if self._frames else None
        if frame is None or frame.is_block or not frame.name:
            return code
        return re.sub(r"(?<![\w.-])(?:key|val)(?![\w-]|\s*=(?![=>]))", rf"\g<0>{frame.name}", code)


def _same_collection(one: Loop, other: Loop) -> bool:
    first, second = one.collection, other.collection
    return isinstance(first, Ref) and isinstance(second, Ref) and first.__node__ is second.__node__
