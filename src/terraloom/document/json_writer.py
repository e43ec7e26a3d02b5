"""JSON with sorted keys and a two-space indent, as CDKTF writes it.

`json.dumps` gives the same text, but before Python 3.13 an indent takes it off its C encoder.
"""

from __future__ import annotations

from json.encoder import encode_basestring as quote
from typing import Any

# Objects with the same keys at the same depth share their sorted keys and their text around the values.
_Forms = dict[tuple[str, ...], tuple[list[str], str, str]]


def write_json(config: dict[str, Any]) -> str:
    return _object(config, "\n", {}) + "\n"


def _object(values: dict[str, Any], margin: str, forms: _Forms) -> str:
    signature = (margin, *values)
    keys, form, inner = forms.get(signature) or forms.setdefault(signature, _form(values, margin))
    texts: list[object] = []
    for key in keys:
        value = values[key]
        kind = type(value)
        if kind is str:
            texts.append(quote(value))
        elif kind is int:
            texts.append(value)
        elif kind is dict:
            texts.append(_object(value, inner, forms))
        elif kind is bool:
            texts.append("true" if value else "false")
        else:
            texts.append(_value(value, inner, forms))
    return form % tuple(texts)


def _form(values: dict[str, Any], margin: str) -> tuple[list[str], str, str]:
    keys, inner = sorted(values), margin + "  "
    lines = ",".join([f"{inner}{quote(key).replace('%', '%%')}: %s" for key in keys])
    return keys, f"{{{lines}{margin}}}" if keys else "{}", inner


def _value(value: Any, margin: str, forms: _Forms) -> str:
    if type(value) is list:
        inner = margin + "  "
        items = ("," + inner).join([_value(item, inner, forms) for item in value])
        return f"[{inner}{items}{margin}]" if value else "[]"
    if isinstance(value, str):
        return quote(value)
    if type(value) is dict:
        return _object(value, margin, forms)
    if type(value) is bool:
        return "true" if value else "false"
    return "null" if value is None else repr(value)
