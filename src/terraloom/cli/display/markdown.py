"""Other people's text in Markdown, where it stays text, and comments that fit their limit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from terraloom.cli.display.terminal import printable

# GitHub refuses a comment of more than 65,536 characters. The rest is for a heading of the user's own.
COMMENT_LIMIT = 65_000
_CUT = "... cut here"
_LEAST_USEFUL = 300


class Rank(IntEnum):
    """The further down, the sooner a piece is cut."""

    ERROR = auto()
    DESTRUCTIVE = auto()
    STOPPING = auto()
    WARNING = auto()
    UPDATE = auto()
    OTHER = auto()


class Piece(NamedTuple):
    """Something to say, in full or, where room is short, in `brief`. Only plain text is ever cut midway."""

    rank: Rank
    full: str
    brief: str = ""
    is_markdown: bool = False


class Section(NamedTuple):
    """Pieces that fold away under a title, if there is one."""

    title: str
    pieces: Sequence[Piece]
    is_open: bool = False


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text}\n{fence}"


def inline(words: str) -> str:
    """Words that Markdown and HTML both take for nothing but words."""
    return re.sub(
        r"[^\w ,()-]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"&#{ord(found[0])};", printable(words)
    )


def comment(head: str, sections: Sequence[Section]) -> str:
    """The head and the sections, whole if they fit in a comment. If not, it says that they were cut."""
    sections = [each._replace(pieces=list(map(_safe, each.pieces))) for each in sections if each.pieces]
    whole = _joined(head, *(_written(each, [piece.full for piece in each.pieces]) for each in sections))
    if len(whole) <= COMMENT_LIMIT:
        return whole
    notice = (
        "**This is too long for a comment, so parts are shortened or left out.** The terminal shows it all."
    )
    budget = _Budget(sections, COMMENT_LIMIT - len(head) - len(notice) - 2)
    urgent = [place for place in budget.places if place[0] <= Rank.STOPPING]
    rest = budget.places[len(urgent) :]
    budget.spend(urgent, brief=True, share=1)
    # One huge replacement must not keep all other changes from being named.
    budget.spend(urgent, brief=False, share=0.5)
    budget.spend(rest, brief=True, share=1)
    budget.spend(budget.places, brief=False, share=1)
    return _joined(head, notice, *map(_written, sections, budget.texts))


# A piece's rank, its position in its section, and that section's.
_Place = tuple[Rank, int, int]


class _Budget:
    def __init__(self, sections: Sequence[Section], room: int) -> None:
        self._sections, self._room = sections, room
        self._opened: set[int] = set()
        self.texts = [[""] * len(section.pieces) for section in sections]
        # Within a rank the sections take turns.
        self.places = sorted(
            (piece.rank, position, number)
            for number, section in enumerate(sections)
            for position, piece in enumerate(section.pieces)
        )

    def spend(self, places: Sequence[_Place], *, brief: bool, share: float) -> None:
        """Take each text that fits. Those that do not divide a `share` of what is left, for their starts."""
        left = []
        for _, position, number in places:
            piece = self._sections[number].pieces[position]
            text = (brief and piece.brief) or piece.full
            if brief and not piece.brief and len(text) > _LEAST_USEFUL:
                text = "" if piece.is_markdown else _start(text, _LEAST_USEFUL)
            if not self._take(number, position, text) and not piece.is_markdown:
                left.append((number, position, text))
        floor = self._room * (1 - share)
        for done, (number, position, text) in enumerate(left):
            spare = int(self._room - floor) - self._opening(number)
            if spare >= _LEAST_USEFUL:
                more = max(spare // (len(left) - done), _LEAST_USEFUL) - 2
                self._take(number, position, _start(text, len(self.texts[number][position]) + more))

    def _opening(self, number: int) -> int:
        section = self._sections[number]
        return 0 if number in self._opened else len(inline(section.title)) + 80

    def _take(self, number: int, position: int, text: str) -> bool:
        present = self.texts[number][position]
        gap = 0 if present else 1 + self._sections[number].pieces[position].is_markdown
        cost = len(text) - len(present) + gap + self._opening(number)
        if text and cost <= self._room:
            self._room -= cost
            self._opened.add(number)
            self.texts[number][position] = text
            return True
        return not text


def _safe(piece: Piece) -> Piece:
    """A line closes a fence only if it is indented by less than four spaces."""
    if piece.is_markdown:
        return piece
    full, brief = (re.sub("(?m)^(?= {0,3}```)", "    ", printable(text)) for text in piece[1:3])
    return piece._replace(full=full, brief=brief)


def _start(text: str, room: int) -> str:
    """Whole lines, unless that would waste most of the room."""
    if len(text) <= room:
        return text
    start = text[: room - len(_CUT) - 1]
    lines = start.rpartition("\n")[0]
    return f"{lines if len(lines) > len(start) // 2 else start}\n{_CUT}"


def _written(section: Section, texts: Sequence[str]) -> str:
    kept = [(piece.is_markdown, text) for piece, text in zip(section.pieces, texts, strict=True) if text]
    plain = "\n".join(text for is_markdown, text in kept if not is_markdown).strip("\n")
    block = plain and f"```diff\n{plain}\n```"
    if block and section.title:
        heading = f"<details{' open' * section.is_open}><summary>{inline(section.title)}</summary>"
        block = _joined(heading, block, "</details>")
    return _joined(block, *(text for is_markdown, text in kept if is_markdown))


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
