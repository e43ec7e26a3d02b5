"""Runs as `sitecustomize` in the app's own interpreter during a trial, so it imports nothing of ours on top.

It lets that interpreter find this terraloom and only the copy of the project, and reports how the app failed.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import TracebackType
from typing import Any

VARIABLE = "TERRALOOM_TRIAL"
# Stands in a string that the text rule refuses, so that one trial finds them all.
REFUSED = "<needs template mode>"


class _Finder:
    def __init__(self, trial: dict[str, Any]) -> None:
        self._trial = trial

    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        # Otherwise code that was not rewritten could have the old tool write the output, and prove nothing.
        if name in ("cdktf", "cdktn", "jsii"):
            raise ModuleNotFoundError(f"{name} is still imported", name=name)
        if name == "terraloom":
            if sys.version_info < (3, 11):  # noqa: UP036
                raise ImportError(f"terraloom needs Python 3.11 or later, and {sys.executable} is older.")
            return PathFinder.find_spec(name, [self._trial["library"]])
        return None


def _install(trial: dict[str, Any]) -> None:
    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        import traceback

        failure = {
            "kind": kind.__name__,
            "message": getattr(error, "message", None) or str(error),
            "frames": [(frame.filename, frame.lineno) for frame in traceback.extract_tb(trace)],
            **{
                key: getattr(error, key, "")
                for key in ("hint", "where", "construct_path", "field_path", "name")
            },
        }
        with open(trial["failure"], "w", encoding="utf-8") as file:
            json.dump(failure, file, default=str)

    def mark(_: Exception) -> str:
        open(trial["refused"], "wb").close()
        return REFUSED

    def note(error: Any) -> None:
        with open(trial["refusals"], "a", encoding="utf-8") as file:
            file.write(json.dumps([error.where, error.message, error.hint]) + "\n")

    sys.excepthook = report
    sys.meta_path.insert(0, _Finder(trial))
    # An editable install, or PYTHONPATH, leads to the project's real folder.
    for place, entry in enumerate(sys.path):
        if os.path.isabs(entry) and os.path.join(entry, "").startswith(os.path.join(trial["root"], "")):
            sys.path[place] = trial["copy"] + entry[len(trial["root"]) :]
    with suppress(ImportError):  # The app's own import then fails, and is reported.
        from terraloom.document import large_locals
        from terraloom.expr import text, unknowns

        text.on_ambiguous, unknowns.on_refusal = mark, note
        large_locals.most_in_json = float("inf")  # The proof reads JSON only.


if __name__ == "sitecustomize":
    _install(json.loads(os.environ[VARIABLE]))
