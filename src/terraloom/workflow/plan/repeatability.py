"""Find what one synthesis cannot: output that depends on chance."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, zip_longest
from pathlib import Path
from typing import Any

from terraloom.workflow.app.program import run_app
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.results import Diagnostic
from terraloom.workflow.stack.diagnostics import Locator
from terraloom.workflow.stack.session import Session

_Files = dict[Path, bytes]
_UNSTABLE = {
    "summary": "this differs each time the app runs, so every plan would change it.",
    "detail": "The app may use the time, random numbers or the order of a set.",
}


def check_repeatable(session: Session, names: list[str]) -> dict[str, list[Diagnostic]]:
    """Run the app again, and report each line of these stacks that then differs."""

    def output(name: str) -> _Files:
        return {file: file.read_bytes() for file in configuration_files(session.stacks[name].folder)}

    first = {name: output(name) for name in names}
    run_app(session.settings)
    found = {}
    for name in names:
        old, stack = first[name], session.stacks[name]
        reports = [each for f, new in output(name).items() for each in _differences(f, new, old.get(f, b""))]
        found[name] = Locator(stack, stack.folder, session.secrets).from_json(reports) if reports else []
    return found


def _differences(file: Path, content: bytes, other: bytes) -> Iterator[dict[str, Any]]:
    if content == other:
        return
    lines, other_lines = content.split(b"\n"), other.split(b"\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    for start, (line, other_line) in zip(
        starts, zip_longest(lines, other_lines, fillvalue=b""), strict=False
    ):
        if line != other_line:
            yield {**_UNSTABLE, "range": {"filename": file.name, "start": {"byte": start}}}
            if len(lines) != len(other_lines):
                return  # Every line from here on is shifted.
