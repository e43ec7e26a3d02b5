"""JSON documents inside text values, such as policies and container definitions."""

import json
from typing import Any

# Deeper documents are compared as text, so that no walk over one runs out of stack.
_DEEPEST = 60


def parsed(value: Any) -> Any:
    """The object or array that a text spells. None for anything else, or if reading would lose a part."""
    if type(value) is not str or not value.lstrip().startswith(("{", "[")):
        return None
    try:
        document = _DECODER.decode(value)
    except (ValueError, ArithmeticError, RecursionError):
        return None
    level = [document]
    for _ in range(_DEEPEST):
        items = (item for each in level for item in (each.values() if type(each) is dict else each))
        if not (level := [item for item in items if type(item) in (dict, list)]):
            return document
    return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(table := dict(pairs)) < len(pairs):
        raise ValueError
    return table


def _exact(text: str) -> float:
    from decimal import Decimal

    if Decimal(text) != Decimal(repr(number := float(text))):
        raise ValueError
    return number


# `int` refuses NaN and Infinity, which are not JSON.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_exact, parse_constant=int)
