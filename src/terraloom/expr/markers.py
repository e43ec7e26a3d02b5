"""The text and the number that stand for an expression while it travels through ordinary Python."""

from __future__ import annotations

import os
import re
from _thread import allocate_lock
from binascii import b2a_base64
from collections.abc import Callable

from terraloom.errors import TextError
from terraloom.expr.nodes import Escaped, Node

# Random for each process, so text from outside cannot name a reference. Mixed case shows up a change of case.
_NONCE = "".join(chr((65, 97)[place % 2] + byte % 26) for place, byte in enumerate(os.urandom(10)))
# Under one half, so that rounding never changes the 7 by which a damaged number marker is known.
_DIGITS = f"{int.from_bytes(os.urandom(3)) % 50_000:05}"

# The punctuation makes shell and URL quoting act on a marker as they would on an unknown value. The `\"`
# shows how often the text was escaped for JSON since: each time doubles the backslashes and adds one.
_PREFIX, _SUFFIX = f"${{Ref[{_NONCE}.", f'\\"{_NONCE}]}}'
_KEY_LENGTH = 8 + len(_SUFFIX)
MARKER_LENGTH = len(_PREFIX) + _KEY_LENGTH
# What follows the prefix: the node's number, what has become of the `\"`, and `)` for a value of any type.
_KEY = rf"(\d{{8}})([^$]{{0,200}}?){_NONCE}([\])])\}}"
# By what the `\"` has become, how many escapes are owed. Reading JSON takes the last backslash away.
_DEPTHS = {'"': 0} | {"\\" * (2 ** (depth + 1) - 1) + '"': depth for depth in range(7)}
# A number marker has 15 digits, which a float keeps exactly; `json.dumps` writes it into text.
_NUMBER_MARKER = rf"-7\.{_DIGITS}(\d{{8}})1e\+289"
_ANY_MARKER = rf"{re.escape(_PREFIX)}{_KEY}|{_NUMBER_MARKER}"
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
_excused = 0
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


def untyped_marker_of(node: Node) -> str:
    """The marker of a value that need not be a string. `str` gives the usual one, for its text."""
    return marker_of(node)[:-2] + ")}"


def excuse_quoting() -> None:
    """From now on, each marker that exists already may have been quoted in any way."""
    global _excused
    _excused = len(_nodes)


def has_marker(text: str) -> bool:
    """Whether the text holds a reference."""
    text = str.__str__(text)
    return _PREFIX in text or ("e+289" in text and re.search(_NUMBER_MARKER, text) is not None)


def replaced(text: str, replacement: Callable[[Node, int], str | None]) -> str:
    """The text with what `replacement` gives, unless None, for each marker's node and depth of escapes."""

    def replace(found: re.Match[str]) -> str:
        node = _nodes.get(f"{found[1] or found[4]}{_SUFFIX}")
        new = replacement(node, _DEPTHS.get(found[2], 0)) if node else None
        return found[0] if new is None else new

    return re.sub(_ANY_MARKER, replace, str.__str__(text))


def readable(text: str) -> str:
    """Text for a person, and the same in every run."""
    return replaced(text, lambda *_: "<reference>")


def parts(text: str) -> list[str]:
    """The text cut at its markers: fixed text at the even places, and markers at the odd ones."""
    text = str.__str__(text)
    cuts = [cut for found in re.finditer(_ANY_MARKER, text) for cut in found.span()]
    return [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def node_of(text: str) -> Node | None:
    """The expression of a text that is exactly one marker."""
    if len(text := str.__str__(text)) > MARKER_LENGTH or not has_marker(text):
        return None
    texts, nodes = split(text)
    return nodes[0] if texts == ["", ""] and type(nodes[0]) is not Escaped else None


def split(text: str) -> tuple[list[str], list[Node]]:
    """The texts around the markers, and the markers' expressions; there is always one text more."""
    if "e+289" in (text := str.__str__(text)):
        text = re.sub(_NUMBER_MARKER, lambda found: f"{_PREFIX}{found[1]}{_SUFFIX}", text)
    texts: list[str] = text.split(_PREFIX)
    nodes: list[Node] = []
    for place in range(1, len(texts)):
        node = _nodes.get(texts[place][:_KEY_LENGTH])
        if node is None or "!!int" in texts[place - 1]:
            node, texts[place - 1], texts[place] = _quoted(texts[place - 1], texts[place])
        else:
            texts[place] = texts[place][_KEY_LENGTH:]
        nodes.append(node)
    return texts, nodes


def _quoted(before: str, rest: str) -> tuple[Node, str, str]:
    """Read a marker that has been through JSON, YAML or other quoting: its node, and the texts beside it."""
    key = re.match(_KEY, rest)
    if key is None or (node := _nodes.get(f"{key[1]}{_SUFFIX}")) is None:
        raise _damaged()
    after, depth = rest[key.end() :], _DEPTHS.get(key[2], 0 if int(key[1]) < _excused else None)
    # `refs` has YAML libraries write a reference as an int, in quotes of their choice.
    if tag := re.search(r"""!!int (?:'|(\\*"))\Z""", before[-300:]):
        quote = tag[1] or "'"
        if depth is None or not after.startswith(quote):
            raise _damaged()
        scalar = Escaped(node, depth + (quote == "'"), untyped=True, is_yaml=True)
        return scalar, before[: -len(tag[0])], after[len(quote) :]
    if re.search(r"!!int [|>]\S*(?:\s|\\+n)+\Z", before[-300:]):
        raise _damaged()
    return node if depth == 0 else Escaped(node, depth, untyped=key[3] == ")"), before, after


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
