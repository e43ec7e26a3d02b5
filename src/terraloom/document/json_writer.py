"""JSON with sorted keys and a two-space indent, as CDKTF writes it.

`json.dumps` gives the same text, but before Python 3.13 an indent takes it off its C encoder.
"""

from __future__ import annotations

from json.encoder import encode_basestring as quote
from typing import Any

# What follows from an object's keys and depth: each sorted key with the text before its value, the margin
# inside it, and its end. Blocks repeat their keys, so these are kept, for small objects and up to a number.
_Form = tuple[list[tuple[str, str]], str, str]
_forms: dict[tuple[str, ...], _Form] = {}
_MOST_FORMS, _MOST_KEYS = 10_000, 40


def write_json(config: dict[str, Any]) -> str:
    """The text of a configuration, which holds only JSON's types."""
    out: list[str] = []
    _object(config, "\n", out)
    out.append("\n")
    return "".join(out)


def _object(values: dict[str, Any], margin: str, out: list[str]) -> None:
    signature = (margin, *values)
    entries, inner, end = _forms.get(signature) or _form(signature)
    for key, start in entries:
        out.append(start)
        value = values[key]
        kind = type(value)
        if kind is str:
            out.append(quote(value))
        elif kind is dict:
            _object(value, inner, out)
        elif kind is int:
            out.append(repr(value))
        elif kind is bool:
            out.append("true" if value else "false")
        else:
            _value(value, inner, out)
    out.append(end)


def _form(signature: tuple[str, ...]) -> _Form:
    margin, *keys = signature
    inner = margin + "  "
    entries = [
        (key, f"{',' if place else '{'}{inner}{quote(key)}: ") for place, key in enumerate(sorted(keys))
    ]
    form = entries, inner, margin + "}" if keys else "{}"
    if len(keys) <= _MOST_KEYS and len(_forms) < _MOST_FORMS:
        _forms[signature] = form
    return form


def _value(value: Any, margin: str, out: list[str]) -> None:
    if type(value) is list:
        inner, start = margin + "  ", "["
        for item in value:
            out.append(start + inner)
            _value(item, inner, out)
            start = ","
        out.append(margin + "]" if value else "[]")
    elif type(value) is dict:
        _object(value, margin, out)
    elif isinstance(value, str):
        out.append(quote(value))
    elif type(value) is bool:
        out.append("true" if value else "false")
    else:
        out.append("null" if value is None else repr(value))
