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
# Under one half, so that rounding never changes the 7 by which a damaged number marker is known.
_DIGITS = f"{int.from_bytes(os.urandom(3)) % 50_000:05}"

# `terraloom validate` asks for longer markers, to find a program that measures or cuts text that holds one.
_PADDING = "_" * 300 if "TERRALOOM_LONG_MARKERS" in os.environ else ""
# The punctuation makes shell and URL quoting act on a marker as they would on an unknown value.
_PREFIX, _SUFFIX = f"${{Ref[{_NONCE}.", f".{_PADDING}{_NONCE}]}}"
_KEY_LENGTH = 8 + len(_SUFFIX)
MARKER_LENGTH = len(_PREFIX) + _KEY_LENGTH
# A number marker has 15 digits, which a float keeps exactly; `json.dumps` writes it into text.
_NUMBER_MARKER = rf"-7\.{_DIGITS}(\d{{8}})1e\+289"
_IN_YAML = rf"!!int ['\"]({re.escape(_PREFIX)}\d+{re.escape(_SUFFIX)})['\"]"
# No real setting comes near this size, so a larger number is what arithmetic left of a marker.
LARGEST_NUMBER = 1e200


def _encodings() -> list[str]:
    """The nonce in hexadecimal, and in base64 at each of its three alignments."""
    nonce = _NONCE.encode()
    shifted = (b2a_base64(nonce[skip:]).decode()[: (10 - skip) // 3 * 4] for skip in range(3))
    return [nonce.hex(), *(re.escape(fragment) for fragment in shifted)]


# Each branch starts with a fixed character, which lets the search skip ahead.
_DAMAGE = "|".join(
    [
        *(f"{first}(?i:{_NONCE[1:]})" for first in (_NONCE[0], _NONCE[0].lower())),
        rf"\$\{{Ref\[|-7\.?\d*[eE]\+289|7{_DIGITS}\d{{280}}",
        *_encodings(),
    ]
)
_SUSPECT = re.compile(rf"\$\{{|%\{{|\r|{_DAMAGE}")


def needs_attention(text: str) -> bool:
    """False if the text is the same in Python and in a template."""
    return _SUSPECT.search(text) is not None or not (text.isascii() or text.isprintable())


# By what follows the prefix in each one's marker.
_nodes: dict[str, Node] = {}
_lock = allocate_lock()
# The markers of number and bool references that were turned into text.
PRINTED: dict[str, Node] = {}


def marker_of(node: Node) -> str:
    """The text that stands for a node, for the life of the process."""
    if node.marker is None:
        with _lock:
            if node.marker is None:
                key = f"{len(_nodes):08}{_SUFFIX}"
                _nodes[key], node.marker = node, _PREFIX + key
    return node.marker


def number_marker_of(node: Node) -> float:
    """The float that stands for a node."""
    return float(f"-7.{_DIGITS}{marker_of(node)[len(_PREFIX) : -len(_SUFFIX)]}1e289")


def has_marker(text: str) -> bool:
    """Whether the text holds a reference."""
    text = str.__str__(text)
    return _PREFIX in text or ("e+289" in text and re.search(_NUMBER_MARKER, text) is not None)


def readable(text: str) -> str:
    """Text for a person, and the same in every run."""
    return re.sub(rf"{re.escape(_PREFIX)}\d+{re.escape(_SUFFIX)}|{_NUMBER_MARKER}", "<reference>", text)


def node_of(text: str) -> Node | None:
    """The expression of a text that is exactly one marker."""
    if len(text := str.__str__(text)) > MARKER_LENGTH or not has_marker(text):
        return None
    texts, nodes = split(text)
    return nodes[0] if texts == ["", ""] else None


def split(text: str) -> tuple[list[str], list[Node]]:
    """The texts around the markers, and the markers' expressions; there is always one text more."""
    if "e+289" in (text := str.__str__(text)):
        text = re.sub(_NUMBER_MARKER, lambda found: f"{_PREFIX}{found[1]}{_SUFFIX}", text)
    if "!!int " in text:
        text = re.sub(_IN_YAML, lambda found: found[1] if found[1] in PRINTED else f'"{found[1]}"', text)
    texts, nodes = text.split(_PREFIX), []
    for place in range(1, len(texts)):
        if (node := _nodes.get(texts[place][:_KEY_LENGTH])) is None:
            raise _damaged()
        nodes.append(node)
        texts[place] = texts[place][_KEY_LENGTH:]
    return texts, nodes


def refuse_damage(texts: list[str]) -> None:
    """Raise `TextError` if one of the texts between markers holds what is left of another."""
    for text in texts:
        if _SUSPECT.search(text) and re.search(_DAMAGE, text):
            raise _damaged()
        if not text.isascii() and (surrogate := re.search("[\ud800-\udfff]", text)):
            raise TextError(
                f"the text holds the lone surrogate U+{ord(surrogate[0]):04X}, which the engine changes.",
                "Decode the text as UTF-8, or pass bytes in base64.",
            )


def _damaged() -> TextError:
    return TextError(
        "the text holds a damaged reference: it was cut, encoded or changed in Python, or a whole list or "
        "resource was printed.",
        "A reference has no value until the engine runs. Use Fn.substr, Fn.lower, Fn.base64encode, "
        "Fn.urlencode, Fn.format or Fn.jsonencode on it; of a resource, use an attribute such as .id.",
    )


def damaged_form(kind: str) -> str:
    """A `repr` that synthesis refuses, for values that have no text form."""
    return f"<{kind} reference {_NONCE}>"
