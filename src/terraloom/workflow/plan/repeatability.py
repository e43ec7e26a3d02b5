"""Find what one synthesis cannot: output that depends on a reference's marker, or on chance.

The app runs again with markers that are new and longer. Most apps then write the very same files.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, zip_longest
from pathlib import Path
from typing import Any

from terraloom.errors import SynthesisError, TextError
from terraloom.workflow.app.program import run_app
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.results import Diagnostic
from terraloom.workflow.stack.diagnostics import Locator
from terraloom.workflow.stack.session import Session

_Files = dict[Path, bytes]
_UNSTABLE = {
    "summary": "this differs each time the app runs, so every plan would change it.",
    "detail": "Either Python hashed or encoded a string with a reference in it, which only the engine can do "
    "(with Fn.sha256 and the like), or the app uses the time, random numbers or the order of a set.",
}
_HOW = "Only the engine knows how long the value is. Use Fn.length_of and Fn.substr on the text."
_MEASURED = {"summary": "this depends on the length of text that holds a reference.", "detail": _HOW}


def check_repeatable(session: Session, names: list[str]) -> dict[str, list[Diagnostic]]:
    def output() -> dict[str, _Files]:
        folders = {name: session.stacks[name].folder for name in names}
        return {name: {f: f.read_bytes() for f in configuration_files(folders[name])} for name in names}

    found: dict[str, list[Diagnostic]] = {name: [] for name in names}
    first = output()
    try:
        run_app(session.settings, env={"TERRALOOM_LONG_MARKERS": "1", "TERRALOOM_BRIEF_ERRORS": ""})
    except SynthesisError as error:
        found[names[0]].append(_stopped(error))
    longer = output()
    if longer == first and not any(found.values()):
        return found
    # This tells the two causes apart, and leaves the usual output in place.
    run_app(session.settings)
    for name, files in output().items():
        reports = [
            report
            for file, content in files.items()
            for report in list(_differences(file, content, first[name], _UNSTABLE, bytes))
            or _differences(file, content, longer[name], _MEASURED, _unfolded)
        ]
        stack = session.stacks[name]
        found[name] += Locator(stack, stack.folder, session.secrets).from_json(reports)
    return found


def _stopped(error: SynthesisError) -> Diagnostic:
    """A cut that spared the usual marker never reaches the value. A check of its length is merely idle."""
    # Nothing else about text depends on the markers' length. Python's own report names the class.
    if refused := re.search(rf"^[\w.]+\.{TextError.__name__}: (.+?:\d+(: \S+)*): ", error.hint, re.MULTILINE):
        summary = "Python slices text that holds a reference, which leaves the value whole."
        return Diagnostic("error", summary, _HOW, refused[1])
    summary = "the app checks the length of text that holds a reference, or fails now and then."
    last_words = error.hint.splitlines()[-4:]
    return Diagnostic("warning", summary, "\n".join([_HOW, *(w for w in last_words if "Traceback" not in w)]))


def _differences(
    file: Path, content: bytes, others: _Files, complaint: dict[str, str], essence: Callable[[bytes], bytes]
) -> Iterator[dict[str, Any]]:
    other = others.get(file, b"")
    if essence(content) == essence(other):
        return
    lines, other_lines = content.split(b"\n"), other.split(b"\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    for start, (line, other_line) in zip(
        starts, zip_longest(lines, other_lines, fillvalue=b""), strict=False
    ):
        if essence(line) != essence(other_line):
            yield {**complaint, "range": {"filename": file.name, "start": {"byte": start}}}
            if len(lines) != len(other_lines):
                return  # Every line from here on is shifted.


def _unfolded(content: bytes) -> bytes:
    """YAML breaks lines, and marks keys, by their length, with no change of meaning."""
    return re.sub(rb"\\+n|[\s\\?]", b"", content)
