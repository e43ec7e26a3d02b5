"""The names of variables and locals. Each holds the value itself, so that it reads as it did in HCL."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from terraloom.convert.code import Code, constant
from terraloom.convert.graph import Declaration
from terraloom.convert.writer import Writer
from terraloom.document.hcl.syntax import Call, Name, plain_text

_OF_VARIABLES = {"string": "string_value", "number": "number_value", "bool": "boolean_value"}
_OF_LOCALS = {"string": "as_string", "number": "as_number", "bool": "as_boolean"}
_REFERENCES = {"string": "str", "number": "float", "bool": "BoolRef"}
_CONSTANTS = _REFERENCES | {"bool": "bool"}


def define_variable(writer: Writer, declaration: Declaration, construct: str) -> None:
    """`construct` is the Python for its `TerraformVariable`."""
    constraint = declaration.block.value("type")
    word = constraint.name if isinstance(constraint, Name | Call) else plain_text(constraint) or ""
    item = "string" if isinstance(constraint, Call) and constraint.arguments == (Name("string"),) else "any"
    is_known = word in ("list", "map") or (word, item) == ("set", "string")
    code = (
        Code("", word)
        if word in _OF_VARIABLES
        else Code("", (word, item) if is_known else "any", unchecked=True)
    )
    writer.define(
        declaration, f"{construct}.{_OF_VARIABLES.get(word, 'value')}", _REFERENCES.get(word, "Any"), code
    )


def define_local(writer: Writer, declaration: Declaration, construct: str, kind: Any) -> None:
    """`construct` is the Python for its `TerraformLocal`, and `kind` that of its expression."""
    code = Code("", kind if kind in _OF_LOCALS else "any")
    writer.define(
        declaration, f"{construct}.{_OF_LOCALS.get(kind, 'expression')}", _REFERENCES.get(kind, "Any"), code
    )


def define_constant(writer: Writer, declaration: Declaration, written: Code) -> Code:
    """A local as a Python value. Returns what reads it."""
    code = constant("", written.value)
    annotation = _CONSTANTS.get(code.kind[1] if isinstance(code.kind, tuple) else code.kind, "Any")
    if type(code.value) is int:
        annotation = "int"
    elif isinstance(code.value, list | dict):
        annotation = f"list[{annotation}]" if isinstance(code.value, list) else f"dict[str, {annotation}]"
    return replace(code, text=writer.define(declaration, written.text, annotation, code))
