"""Write a set of files aside, and move them into the output folder only when all are whole."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from terraloom._support.aside import Aside, recover
from terraloom.errors import ProjectError


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class Staging:
    """The changes to an output folder that one synthesis will make."""

    def __init__(self, aside: Aside) -> None:
        self._aside = aside
        # Path in the output folder to its replacement; None removes it.
        self.moves: dict[str, str | None] = {}

    def path_for(self, target: str) -> str:
        """A free path, whose file or folder will become `target`."""
        self.moves[target] = path = self._aside.path()
        return path

    def write(self, target: str, text: str) -> None:
        """Have `target` become a file with this text. It may hold secrets, so only its owner can read it."""
        with open(self.path_for(target), "wb", buffering=1 << 13, opener=_open_privately) as file:
            file.write(text.encode(errors="backslashreplace"))

    def remove(self, target: str) -> None:
        """Have `target` go, if it is there."""
        self.moves[target] = None


@contextmanager
def staged(outdir: str) -> Iterator[Staging]:
    """Unless the block raises, move everything in, in the order given. Each file changes in one step."""
    try:
        with Aside(outdir) as aside:
            yield (staging := Staging(aside))
            for folder in {os.path.dirname(target) for target in staging.moves}:
                os.makedirs(os.path.join(outdir, folder), exist_ok=True)
            for target, path in staging.moves.items():
                aside.remove(target) if path is None else aside.move_in(path, target)
        recover(outdir)
    except OSError as error:
        if error.filename and outdir not in str(error.filename) and os.path.isdir(outdir):
            raise
        raise ProjectError(
            f"cannot write the output: {error.strerror or error}.",
            "Make room or allow writing there, or choose another output folder.",
            where=os.path.abspath(outdir),
        ) from None
