"""Values known to be sensitive, so that they can be hidden where the engine's own marks have gaps.

A copy is known only by its text. So how far a secret is pursued depends on how likely that text is to turn up
by chance: hiding "postgres" in "postgres:17" would garble a plan, and give the secret away too.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any

from terraloom.plans.values import MASK
from terraloom.project.secret_names import may_name_secret, names_secret

# Anything shorter turns up in ordinary text by chance, wherever it stands.
SHORTEST = 6
_SHORTEST_LINE = 16
_LONGEST_NAME = 20
_LONGEST_ADDRESS = 100
# Within these, searching a text for each secret is quicker than looking at each of its characters.
_LONG_TEXT, _FEW_SECRETS = 1000, 50
_URL_PASSWORD = re.compile(r'(://[^/\s:@"]*:)[^/\s"]+(?=@)')
_SECRET_KEY = re.compile(
    r"(?<![a-z])(?:pwd?|pass|pin|keys?|auth|salt|seed|phrase|value)(?![a-z])", re.IGNORECASE
)
_AS_JSONENCODE = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&\u2028\u2029"}
_PIECE = re.compile(r"(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})\d{0,2}|\d{1,2}[a-z]{0,6}")
_NUMBERS = re.compile(r"\d{1,8}|\d{1,4}(?:[-./:]\d{1,5})+")
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{6}", re.IGNORECASE)
_BEFORE_WORD = re.compile(r"(?<![^\s\"'`=,;:&(\[{<>])")
_AFTER_WORD = re.compile(r"[\s\"'`,;&@)\]}<>\\]|[.:!?]?(?:\s|\Z)")


class _Reach(Enum):
    """Where a secret's text is taken for a copy of it."""

    ANYWHERE = auto()  # Such as "x7Kq-93hT".
    BETWEEN_SIGNS = auto()  # Such as "eu-west-1": not in "eu-west-1a".
    ALONE = auto()  # Such as "postgres": in "user=postgres", but not in "postgres:17".


class Secrets:
    def __init__(self) -> None:
        # By their first characters, so that hiding costs the same however many there are.
        self._by_start: dict[str, dict[str, _Reach]] = {}
        self._texts: set[str] = set()  # A run meets each secret in many plans and states.

    def __bool__(self) -> bool:
        return bool(self._by_start)

    def add(self, value: object, name: str = "") -> None:
        """Remember a sensitive value, also as it looks when quoted or printed line by line.

        One secret makes a whole map sensitive, with the regions and user names beside it. So an ordinary word
        in a map counts only if its key, or the `name` of the map, speaks of secrets, or if the map holds
        nothing that looks more like one.
        """
        self._remember(list(_secret_texts(value, name, words_count=True)) or list(_texts(value)))

    def add_marked(self, value: Any, marks: Any, name: str = "") -> None:
        """Remember the parts of a value where `marks`, which mirrors it, holds true."""
        if marks is True:
            self.add(value, name)
        elif isinstance(marks, dict) and isinstance(value, dict):
            for key, mark in marks.items():
                self.add_marked(value.get(key), mark, key)
        elif isinstance(marks, list) and isinstance(value, list):
            for item, mark in zip(value, marks, strict=False):
                self.add_marked(item, mark, name)

    def hide(self, text: str) -> str:
        return self._hidden(_URL_PASSWORD.sub(rf"\1{MASK}", text) if "@" in text else text)

    def found_in(self, value: object) -> list[str]:
        """The secrets that a value holds copies of."""
        return [text[start:end] for text in _texts(value) for start, end in self._spans(text)]

    def masked(self, value: Any) -> Any:
        """A value without its copies of secrets. All else keeps its type."""
        if isinstance(value, dict):
            return {self._hidden(key): self.masked(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.masked, value))
        return self._hidden(str(value)) if self.found_in(value) else value

    def _remember(self, texts: list[str]) -> None:
        for text in (each for each in texts if each not in self._texts):
            # Of a whole file, a line such as "environment: production" is no secret.
            lines = (line.strip() for line in text.splitlines() if len(line) >= _SHORTEST_LINE)
            quoted = json.dumps(text, ensure_ascii=False)[1:-1]
            forms = {text, text.strip(), quoted, quoted.translate(_AS_JSONENCODE), json.dumps(text)[1:-1]}
            for form in (*forms, *(line for line in lines if _is_secret_line(line))):
                if len(form) >= SHORTEST:
                    self._by_start.setdefault(form[:SHORTEST], {})[form] = _reach(form)
            self._texts.add(text)

    def _hidden(self, text: str) -> str:
        pieces, shown_from = [], 0
        for start, end in self._spans(text):
            if start >= shown_from:
                pieces += [text[shown_from:start], MASK]
            shown_from = max(shown_from, end)
        return "".join(pieces) + text[shown_from:]

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        if not self._by_start:
            return
        places: Iterable[int] = range(len(text) - SHORTEST + 1)
        if len(text) > _LONG_TEXT and len(self._by_start) <= _FEW_SECRETS:
            places = sorted(place for each in tuple(self._by_start) for place in _places_of(each, text))
        for start in places:
            if alike := self._by_start.get(text[start : start + SHORTEST]):
                # A copy, because another stack's thread may be adding to it.
                for secret, reach in tuple(alike.items()):
                    if text.startswith(secret, start) and _is_copy(text, start, start + len(secret), reach):
                        yield start, start + len(secret)


def _places_of(piece: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(piece, place + 1)) >= 0:
        yield place


def _secret_texts(value: object, name: str, *, words_count: bool) -> Iterator[str]:
    if isinstance(value, dict):
        # "passwords" holds nothing else, but "credentials" has user names too.
        is_all_secret = name.endswith("s") and names_secret(name[:-1])
        for key, item in value.items():
            yield from _secret_texts(item, str(key), words_count=is_all_secret or _is_secret_key(str(key)))
    elif isinstance(value, list):
        for item in value:
            yield from _secret_texts(item, name, words_count=words_count)
    else:
        yield from (text for text in _texts(value) if words_count or _looks_secret(text))


def _looks_secret(text: str) -> bool:
    is_weak_password = re.fullmatch(r"[A-Za-z]{4,}\d+", text) or may_name_secret(text)
    return bool(is_weak_password) or not _is_ordinary(text)


def _is_secret_key(key: str) -> bool:
    return may_name_secret(key) or bool(_SECRET_KEY.search(key))


def _pieces(text: str) -> list[str]:
    return re.findall(r"[^-_./: ]+", text)


def _is_ordinary(text: str) -> bool:
    """Whether it is a word, a name, an address or a small number, as configuration is full of."""
    if len(text) > (_LONGEST_ADDRESS if "." in text else _LONGEST_NAME):
        return False
    pieces = _pieces(re.sub(r":\d{1,5}(?=/|$)", "", text))
    is_words = all(_PIECE.fullmatch(piece) and not _UNPRONOUNCEABLE.search(piece) for piece in pieces)
    return is_words or bool(_NUMBERS.fullmatch(text))


def _is_secret_line(line: str) -> bool:
    words = re.findall(r"[^\W_]+", line)
    return may_name_secret(line) or not all(map(_is_ordinary, words)) or not re.search("[:=]|^-----", line)


def _reach(secret: str) -> _Reach:
    if not _is_ordinary(secret):
        return _Reach.ANYWHERE
    return _Reach.BETWEEN_SIGNS if len(_pieces(secret)) > 1 else _Reach.ALONE


def _is_copy(text: str, start: int, end: int, reach: _Reach) -> bool:
    if reach is _Reach.BETWEEN_SIGNS:
        return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
    return reach is _Reach.ANYWHERE or bool(_BEFORE_WORD.match(text, start) and _AFTER_WORD.match(text, end))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)
