"""Finish, in the engine, the escaping that `json.dumps` or `yaml.dump` did to a marker.

A value that needs none is written as it is, so the text is the one that plain interpolation would give.
"""

from __future__ import annotations

import json

from terraloom.errors import TextError
from terraloom.expr import markers
from terraloom.expr.nodes import (
    Access,
    Binary,
    Call,
    Conditional,
    Escaped,
    For,
    Loop,
    LoopVariable,
    Node,
    Operand,
    Stringified,
    Text,
)
from terraloom.expr.refs import AnyRef

# Characters that JSON holds unchanged, and then those that it escapes.
RUNS = r'([^"\\[:cntrl:]]*)(["\\[:cntrl:]]*)'


def settle(texts: list[str], nodes: list[Node], escapes: bool, takes_quotes: bool) -> None:
    """Decide, in place, what each `Escaped` node of a split string needs. Some then need nothing.

    Without `escapes` the text is CDKTF's. With `takes_quotes`, a whole string's quotes go to its node.
    """
    for place, node in enumerate(nodes):
        if type(node) is not Escaped:
            continue
        is_string = node.value.marker not in markers.PRINTED and type(node.value) is not Stringified
        if node.depth is None and escapes and is_string:
            raise TextError(
                "the text holds a reference that Python has quoted, as repr(), html.escape or str() of a "
                "list do. Its value would not be quoted.",
                "Use json.dumps or Fn.jsonencode, or write the quotes yourself.",
            )
        quote = "\\" * (2 ** ((node.depth or 1) - 1) - 1) + '"'
        if node.is_yaml:
            if escapes and node.value.marker not in markers.PRINTED:
                node.quote = quote
                continue
            if node.value.marker not in markers.PRINTED:
                texts[place] += quote
                texts[place + 1] = quote + texts[place + 1]
        elif escapes and node.depth:
            before, after = texts[place], texts[place + 1]
            opens = before.endswith(quote) and not before.endswith("\\" + quote)
            is_value = after.startswith(quote) and not after.startswith(":", len(quote))
            if takes_quotes and opens and is_value and (is_string or node.untyped):
                texts[place], texts[place + 1], node.quote = before[: -len(quote)], after[len(quote) :], quote
                continue
            if is_string or node.untyped:
                continue
        nodes[place] = node.value


def fixed(node: Escaped, value: object) -> str:
    """The text for a value that Python knows."""
    text = json.dumps(value, ensure_ascii=False) if node.quote else str(value)
    return escaped(text, (node.depth or 0) - bool(node.quote))


def escaped(text: str, depth: int) -> str:
    """Text as it stands inside a JSON string, `depth` strings deep."""
    for _ in range(depth):
        text = json.dumps(text, ensure_ascii=False)[1:-1]
    return text


def expression(node: Escaped) -> Node:
    """The code for a value that only the engine knows."""
    value = string = AnyRef(node.value)
    if node.quote and node.untyped:
        # `regexall` would make text of a number or bool.
        is_string = AnyRef(Binary("==", value, _call("tostring", value)))
        string = AnyRef(Conditional(is_string, value, None))
    # `jsonencode` gets only the characters that need it, for it would also rewrite <, > and &.
    loop = Loop(_call("regexall", _text(RUNS), string))
    kept, special = (AnyRef(Access(AnyRef(LoopVariable(loop, is_key=False)), ((n,),))) for n in range(2))
    joined = _call("join", "", AnyRef(For(loop, f"{kept}{_escaping(special, node.depth or 0)}")))
    if not node.quote:
        return joined.__node__
    # What is no string, such as null, fails the first and is written without quotes.
    other = _escaping(_call("jsonencode", value), (node.depth or 1) - 1)
    return Call("try", [_text(f"{node.quote}{joined}{node.quote}"), other])


def _escaping(text: AnyRef, depth: int) -> AnyRef:
    for _ in range(depth):
        text = _call("replace", _call("jsonencode", text), _text('/^"|"$/'), "")
    return text


def _call(name: str, *arguments: Operand) -> AnyRef:
    return AnyRef(Call(name, list(arguments)))


def _text(text: str) -> AnyRef:
    return AnyRef(Text(text, is_template=False))
