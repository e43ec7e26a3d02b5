"""Reduce source to the part of HCL that python-hcl2 reads as the engines do, keeping every position.

It rejects non-ASCII names, and line breaks or comments at many places inside brackets, and it misreads
`$${`. So it is shown the structure only; names, text and comments are taken from the source by position.
"""

from __future__ import annotations

import re
from typing import NamedTuple

DEEPEST = 500

_IN_CODE = re.compile(
    r"""(?P<comment>(?:\#|//)[^\n]*|/\*(?:.*?\*/)?)
      | <<-?(?P<heredoc>[^\W\d][\w-]*)[ \t]*\n
      | (?P<name>::|[^\t\n -~])
      | (?P<loop>\{)(?=(?:\s|(?:\#|//)[^\n]*\n|/\*.*?\*/)*+for\s+[^\W\d])
      | [\n"()\[\]{}]""",
    re.S | re.X,
)
_IN_QUOTES = re.compile(r'\\[^\n]|\$\$\{|%%\{|[$%]\{|["\n]')
_CLOSER = {"(": ")", "[": "]", "{": "}", "for": "}", "${": "}", "%{": "}", '"': '"'}


class Fault(Exception):
    """Invalid source at a position, which the reader turns into an `HclError` with its line."""

    def __init__(self, position: int, message: str) -> None:
        self.position = position
        self.message = message


class Masked(NamedTuple):
    """What the parser is shown, and where each comment starts and ends."""

    text: str
    comments: list[tuple[int, int]]


def mask(source: str) -> Masked:
    """Comments and idle line breaks become spaces, text becomes letters, and a heredoc a quoted string."""
    out: list[str] = []
    comments: list[tuple[int, int]] = []
    opened: list[tuple[str, int]] = []
    position = 0
    while True:
        inside = opened[-1][0] if opened else "{"
        found = (_IN_QUOTES if inside == '"' else _IN_CODE).search(source, position)
        if not found:
            break
        start, token = found.start(), found[0]
        out.append("x" * (start - position) if inside == '"' else source[position:start])
        if found.lastgroup == "comment":
            if token == "/*":
                raise Fault(start, "the comment is never closed.")
            comments.append(found.span())
            token = " " * len(token)
        elif found.lastgroup == "heredoc":
            if token[-2] in " \t":
                raise Fault(start, "nothing may follow a heredoc's marker on its line, not even a space.")
            end = re.compile(rf"^[^\S\n]*{found['heredoc']}[^\S\n]*$", re.M).search(source, found.end())
            if not end:
                raise Fault(start, f"the heredoc has no closing line {found['heredoc']}.")
            token = f'"{"x" * (end.end() - start - 2)}"'
        elif found.lastgroup == "name":
            if token != "::" and not f"a{token}".isidentifier():
                raise Fault(start, f"the character {token!a} cannot stand here.")
            token = "_" * len(token)
        elif token == "\n":
            if inside == '"':
                raise Fault(start, "the quoted string is not closed on its line.")
            token = token if inside == "{" else " "
        elif opened and token == _CLOSER[inside]:
            opened.pop()
        elif token in _CLOSER:
            opened.append(("for" if found.lastgroup == "loop" else token, start))
            if len(opened) > DEEPEST:
                raise Fault(start, f"brackets are nested over {DEEPEST} deep.")
        elif inside == '"':
            token = "x" * len(token)
        else:
            raise Fault(start, f'"{token}" matches no open bracket.')
        out.append(token)
        position = start + len(token)
    if opened:
        raise Fault(opened[-1][1], f"this {source[opened[-1][1]]} is never closed.")
    return Masked("".join(out) + source[position:], comments)
