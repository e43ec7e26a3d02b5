"""Values as a plan holds them: plain data, in which some parts are unknown or must not be shown."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, Self, TypeAlias

MASK = "(sensitive)"


class Hidden(Enum):
    """Stands for a value that is not known, or must not be shown. Whatever is inside it is the same."""

    UNKNOWN = auto()
    SENSITIVE = auto()
    # For the old side of a change, so that a sensitive value is never taken to stay the same.
    WAS_SENSITIVE = auto()

    @property
    def label(self) -> str:
        return "(known after apply)" if self is Hidden.UNKNOWN else MASK

    def get(self, name: str, default: object = None) -> Self:
        return self


UNKNOWN, SENSITIVE, WAS_SENSITIVE = Hidden

# A resource or one of its nested blocks, under Terraform's names.
Block: TypeAlias = dict[str, Any] | Hidden
ABSENT: dict[str, Any] = {}
Steps: TypeAlias = tuple[str | int, ...]


def part(value: Any, step: object) -> Any:
    """One item of a dict or list, or None if there is no such thing."""
    if type(value) is list:
        return value[step] if type(step) is int and 0 <= step < len(value) else None
    return value.get(step) if type(value) in (dict, Hidden) and type(step) is str else None


def block(values: Block, name: str) -> Block:
    """A block that appears at most once. A plan holds it in a list; arguments hold it bare."""
    value = values.get(name)
    if type(value) is list:
        value = value[0] if value else None
    if type(value) is dict or type(value) is Hidden:
        return value
    return ABSENT if value is None else UNKNOWN


def blocks(values: Block, name: str) -> Sequence[Block]:
    """The blocks that are known to be there."""
    value = values.get(name)
    if type(value) is not list:
        return (value,) if type(value) is dict else ()
    return [item if type(item) is dict else UNKNOWN for item in value]


def marked(value: Any, marks: Any, hidden: object) -> Any:
    """A copy of `value` with `hidden` wherever `marks`, which mirrors it, holds true."""
    if type(marks) is dict and type(value) is dict:
        value = dict(value)
        for name, mark in marks.items():
            if mark is True:
                value[name] = hidden
            elif mark and name in value:
                value[name] = marked(value[name], mark, hidden)
        return value
    if type(marks) is list and type(value) is list:
        items = [marked(item, mark, hidden) for item, mark in zip(value, marks, strict=False)]
        return items + value[len(marks) :]
    return hidden if marks is True else value


def holds(value: Any, leaf: object) -> bool:
    """Whether `leaf` itself, such as a mark's True or UNKNOWN, is anywhere in a value."""
    if type(value) is dict or type(value) is list:
        return any(holds(item, leaf) for item in (value.values() if type(value) is dict else value) if item)
    return value is leaf
