"""Laying out the generated Python, which ruff does."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

from terraloom.errors import TerraloomError

LINE_LENGTH = 120


def formatted(files: dict[str, str], package: str) -> dict[str, str]:
    """The same files, with their imports sorted and their lines broken. `package` is the project's own."""
    own = ["imports", *filter(None, [package])]
    sections = f"--config=lint.isort={{known-first-party={own}, known-third-party=['terraloom']}}"
    options = [
        "--isolated",
        "--no-cache",
        "--quiet",
        "--target-version=py311",
        f"--line-length={LINE_LENGTH}",
    ]
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"file{number}.py") for number, name in enumerate(files)}
        for name, path in paths.items():
            path.write_bytes(files[name].encode())
        for command in (["check", "--select=I", "--fix-only", sections], ["format"]):
            done = subprocess.run(
                [find_ruff_bin(), *command, *options, "--no-respect-gitignore"],
                cwd=folder,
                capture_output=True,
            )
            if done.returncode:
                raise TerraloomError(
                    "ruff could not format the program.", done.stderr.decode(errors="replace")
                )
        return {name: path.read_bytes().decode() for name, path in paths.items()}
