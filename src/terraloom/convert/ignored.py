"""What git kept out of the old folder stays out of the project."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path


class Ignored:
    """Asks git about some files. It knows rules from every level, and those outside the repository too."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.notes: list[str] = []
        self._ignored: set[Path] = set()
        # These match a rule, but were added all the same.
        self._forced: set[Path] = set()
        repositories: dict[Path, set[Path]] = {}
        for path in {each for file in files for each in _spellings(file)}:
            if top := next((folder for folder in path.parents if os.path.lexists(folder / ".git")), None):
                repositories.setdefault(top, set()).add(path)
        for top, paths in repositories.items():
            try:
                self._ignored |= (ignored := _matching(top, paths))
                self._forced |= _matching(top, paths, "--no-index") - ignored
            except (OSError, subprocess.CalledProcessError):
                self._ignored |= {
                    path for path in paths if not re.search(r"\.(tf|tofu)(\.json)?$", path.name)
                }
                self.notes.append(
                    f"git could not say what it ignores in {top}, so the project's .gitignore lists every "
                    "copied file. Take out those that hold no secret."
                )

    def __contains__(self, file: object) -> bool:
        return isinstance(file, Path) and not self._ignored.isdisjoint(_spellings(file))

    def rules(self, origins: dict[str, Path]) -> list[str]:
        """Lines for a .gitignore, from each file's path in the project and the file that it came from."""
        return [
            "!" * (file not in self) + "/" + re.sub(r"[\\*?[ ]", r"\\\g<0>", name).replace("\n", "?")
            for name, file in sorted(origins.items())
            if file in self or not self._forced.isdisjoint(_spellings(file))
        ]


def _spellings(file: Path) -> set[Path]:
    """A link is copied as its content, so what it points to counts too."""
    return {file.parent.resolve() / file.name, file.resolve()}


def _matching(top: Path, paths: set[Path], *options: str) -> set[Path]:
    names = b"".join(os.fsencode(f"./{path.relative_to(top).as_posix()}\0") for path in paths)
    command = ["git", "-c", "core.fsmonitor=false", "check-ignore", "-z", "--stdin", *options]
    done = subprocess.run(command, cwd=top, input=names, capture_output=True)
    if done.returncode != 1:  # That means none of them.
        done.check_returncode()
    return {top / os.fsdecode(name) for name in done.stdout.split(b"\0") if name}
