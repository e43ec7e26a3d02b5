"""The secret attributes of well-known resources, for a module, whose providers' schemas are not at hand.

`scripts/list_secret_attributes.py` writes the table.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from terraloom.document.hcl import syntax

# Functions whose result holds their arguments, or their arguments' items, as they are.
_CARRIERS = (
    "coalesce coalescelist concat element flatten jsonencode merge one tolist tomap try values yamlencode"
)


@cache
def _table() -> dict[str, list[tuple[str, ...]]]:
    rows = [line.split() for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()]
    return {kind: [tuple(path.split(".")) for path in paths] for kind, *paths in rows}


def is_secret_attribute(path: tuple[str, ...], or_holds_one: bool = False) -> bool:
    """For a path such as `("random_bytes", "session", "base64")` or `("data", type, name, attribute)`."""
    length = 1 + (path[0] == "data")
    names = path[length + 1 :]
    return any(
        names[: len(secret)] == secret or (or_holds_one and secret[: len(names)] == names)
        for secret in _table().get(".".join(path[:length]), ())
    )


def handed_on(expression: syntax.Expression) -> Iterator[tuple[str, ...]]:
    """The paths whose whole value may be part of the result, and is not only counted or picked from."""
    match expression:
        case syntax.Path(base, steps):
            names = [step for step in steps if isinstance(step, str) and step != syntax.SPLAT]
            yield from ((*start, *names) for start in handed_on(base))
        case syntax.Name(name):
            yield (name,)
        case syntax.Text((part,)) if not isinstance(part, str):
            yield from handed_on(part)
        case syntax.Operation("?", (_, *parts)):
            yield from (path for part in parts for path in handed_on(part))
        case syntax.Call(name, arguments) if name in _CARRIERS.split() or not name:
            yield from (path for argument in arguments for path in handed_on(argument))
        case syntax.Tuple(items) | syntax.Object(items):
            yield from (path for item in items for path in handed_on(item.value))
        case syntax.For(_, variable, collection, _, value):
            for path in handed_on(value):
                starts = handed_on(collection) if path[0] == variable else [path[:1]]
                yield from ((*start, *path[1:]) for start in starts)
