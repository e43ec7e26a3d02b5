"""Typed reads from a schema document, which is anyone's JSON until proved otherwise."""

from __future__ import annotations

from typing import Any, TypeVar

from terraloom.errors import SchemaError

T = TypeVar("T")

HOW_TO_DUMP = "Write the file with `tofu providers schema -json > schema.json`."

_WORDS: dict[type, str] = {
    dict: "an object",
    list: "a list",
    str: "a string",
    int: "a whole number",
    float: "a fraction",
    bool: "true or false",
    type(None): "null",
}


def expect(value: object, kind: type[T]) -> T:
    if type(value) is not kind:
        raise SchemaError(f"expected {_WORDS[kind]}, found {_WORDS[type(value)]}.", HOW_TO_DUMP)
    return value


def member(parent: dict[str, Any], key: str, kind: type[T]) -> T:
    """A member of an object. The engine leaves out empty ones, so that is what a missing one is."""
    value = parent.get(key)
    if value is None:
        return kind()
    try:
        return expect(value, kind)
    except SchemaError as error:
        raise error.inside(key) from None


def shown(value: object) -> str:
    """A value from the document, short and harmless enough for a terminal."""
    text = ascii(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def step(name: str) -> str:
    """A key from the document, as part of an error's path."""
    return name if name.isprintable() and len(name) <= 200 else shown(name)
