"""The text and the number that stand for an expression while it travels through ordinary Python."""

from __future__ import annotations

import os
import re
from _thread import allocate_lock
from binascii import b2a_base64

from terraloom.errors import TextError
from terraloom.expr.nodes import Node

# Random for each process, so text from outside cannot name a reference. Mixed case shows up a change of case.
_NONCE = "".join(chr((65, 97)[place % 2] + byte % 26) for place, byte in enumerate(os.urandom(10)))
_DIGITS = f"{int.from_bytes(os.urandom(3)) % 100_000:05}"

# The punctuation makes shell and URL quoting act on a marker as they would on an unknown value.
_PREFIX, _SUFFIX = f"${{Ref[{_NONCE}.", f".{_NONCE}]}}"
MARKER_LENGTH = len(_PREFIX) + 8 + len(_SUFFIX)
# A number marker has 15 digits, which a float keeps exactly; `json.dumps` writes it into text.
_MARKER = re.compile(rf"{re.escape(_PREFIX)}(\d{{8}}){re.escape(_SUFFIX)}|-7\.{_DIGITS}(\d{{8}})1e\+289")
# No real setting comes near this size, so a larger number is what arithmetic left of a marker.
LARGEST_NUMBER = 1e200


def _encodings() -> list[str]:
    """The nonce in hexadecimal, and in base64 at each of its three alignments."""
    nonce = _NONCE.encode()
    shifted = (b2a_base64(nonce[skip:]).decode()[: (10 - skip) // 3 * 4] for skip in range(3))
    return [nonce.hex(), *(re.escape(fragment) for fragment in shifted)]


_DAMAGE = "|".join(
    [rf"\$\{{Ref\[|(?i:{_NONCE})|-7\.?\d*[eE]\+289|7{_DIGITS}\d{{280}}", "[\ud800-\udfff]", *_encodings()]
)
# A string that this does not match is the same text in Python and in a template.
needs_attention = re.compile(rf"[$%]\{{|[\r\ufeff]|{_DAMAGE}").search

_nodes: list[Node] = []
_lock = allocate_lock()


def marker_of(node: Node) -> str:
    if node.marker is None:
        with _lock:
            if node.marker is None:
                _nodes.append(node)
                node.marker = f"{_PREFIX}{len(_nodes) - 1:08}{_SUFFIX}"
    return node.marker


def number_marker_of(node: Node) -> float:
    return float(f"-7.{_DIGITS}{marker_of(node)[len(_PREFIX) : -len(_SUFFIX)]}1e289")


def has_marker(text: str) -> bool:
    return _MARKER.search(text) is not None


def readable(text: str) -> str:
    """Text for a person, and the same in every run."""
    return _MARKER.sub("<reference>", text)


def node_of(text: str) -> Node | None:
    """The expression of a text that is exactly one marker."""
    found = _MARKER.fullmatch(text)
    return _node(found[1] or found[2]) if found else None


def split(text: str) -> tuple[list[str], list[Node]]:
    """The texts around the markers, and the markers' expressions; there is always one text more."""
    parts = _MARKER.split(text)
    texts = parts[::3]
    nodes = [_node(parts[place] or parts[place + 1]) for place in range(1, len(parts), 3)]
    for plain in texts:
        if plain and needs_attention(plain) and (damage := re.search(_DAMAGE, plain)):
            raise _damaged(damage[0])
    return texts, nodes


def _node(index: str) -> Node:
    if int(index) >= len(_nodes):
        raise _damaged(index)
    return _nodes[int(index)]


def _damaged(fragment: str) -> TextError:
    if len(fragment) == 1:
        return TextError(
            f"the text holds the lone surrogate U+{ord(fragment):04X}, which the engine would replace.",
            "Decode the text as UTF-8, or pass bytes in base64.",
        )
    return TextError(
        "the text holds a damaged reference: it was cut, encoded or changed in Python, or it is a list or "
        "an object that was printed.",
        "A reference has no value until the engine runs. Use Fn.substr, Fn.lower, Fn.base64encode, "
        "Fn.urlencode, Fn.format or Fn.jsonencode on it.",
    )


def damaged_form(kind: str) -> str:
    """A `repr` that synthesis refuses, for values that have no text form."""
    return f"<{kind} reference {_NONCE}>"
