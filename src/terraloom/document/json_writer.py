"""JSON with sorted keys and a two-space indent, as CDKTF writes it.

`json.dumps` gives the same text, but before Python 3.13 an indent takes it off its C encoder.
"""

from __future__ import annotations

from json.encoder import encode_basestring as quote
from typing import Any


def write_json(config: dict[str, Any]) -> str:
    return _object(config, "\n") + "\n"


def _object(values: dict[str, Any], margin: str) -> str:
    if not values:
        return "{}"
    inner = margin + "  "
    lines = []
    for key in sorted(values):
        value = values[key]
        kind = type(value)
        if kind is str:
            lines.append(f"{quote(key)}: {quote(value)}")
        elif kind is dict:
            lines.append(f"{quote(key)}: {_object(value, inner)}")
        elif kind is int:
            lines.append(f"{quote(key)}: {value}")
        else:
            lines.append(f"{quote(key)}: {_value(value, inner)}")
    return f"{{{inner}{(',' + inner).join(lines)}{margin}}}"


def _value(value: Any, margin: str) -> str:
    if value is True:
        return "true"
    if value is False:
        return "false"
    if isinstance(value, str):
        return quote(value)
    if type(value) is dict:
        return _object(value, margin)
    if type(value) is list:
        inner = margin + "  "
        items = ("," + inner).join([_value(item, inner) for item in value])
        return f"[{inner}{items}{margin}]" if value else "[]"
    return "null" if value is None else repr(value)
