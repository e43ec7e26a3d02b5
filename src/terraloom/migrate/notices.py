"""What a migration has to say, as data."""

from __future__ import annotations

from typing import NamedTuple


class Place(NamedTuple):
    """A file, relative to the project where it is inside it, and a line if one is known."""

    file: str = ""
    line: int = 0

    @classmethod
    def parse(cls, where: str) -> Place:
        file, _, line = where.rpartition(":")
        return cls(file.replace("\\", "/"), int(line)) if line.isdecimal() else cls(where)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Notice(NamedTuple):
    """One thing that stops a migration, or that its user should know."""

    message: str
    fix: str = ""
    place: Place = Place()
    construct: str = ""
    field: str = ""
    # The two sides of a difference, as they may be shown: secrets are hidden.
    values: tuple[str, str] | None = None

    @property
    def headline(self) -> str:
        """Where and what, on one line."""
        return ": ".join(filter(None, [str(self.place), self.construct, self.field, self.message]))
