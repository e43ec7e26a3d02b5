"""The text of a configuration file."""

from __future__ import annotations

from pathlib import Path

from terraloom.document.hcl.syntax import Place
from terraloom.errors import HclError

MOST_BYTES = 4 << 20  # The largest variables.tf of the popular modules has about 100 kB.


def read_bounded(path: Path) -> bytes:
    """Enough of a file for `decode` to take it or refuse it."""
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


def decode(data: bytes, name: str) -> str:
    """Text with plain line ends, so that a file means the same however it was saved."""
    if len(data) > MOST_BYTES:
        raise HclError(name, f"the file is over {MOST_BYTES >> 20} MB.", "Split it into several.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        place = Place(name, data.count(b"\n", 0, error.start) + 1)
        raise HclError(place, "the file is not UTF-8 text.", "Save it as UTF-8.") from None
