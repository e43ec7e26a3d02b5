"""The proof: the rewritten app writes what the old tool wrote, with only those old habits that it needs."""

from __future__ import annotations

import filecmp
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from terraloom.migrate.compare import Difference, archives_in_use, compare
from terraloom.migrate.explain import Explainer, only_marks_secrets
from terraloom.migrate.expressions import read_template
from terraloom.migrate.notices import Notice
from terraloom.migrate.output import Output
from terraloom.migrate.places import Places
from terraloom.migrate.probe import REFUSED
from terraloom.migrate.scratch import Scratch
from terraloom.migrate.secrecy import Secrecy
from terraloom.migrate.trial import synthesize
from terraloom.project import Settings
from terraloom.project.file_names import default_state_file
from terraloom.synth.linking import without_null_witnesses

TEMPLATE_MODE = ("terraloom:strings", "template")
CDKTF_FILES = ("terraloom:files", "cdktf")
UNMARKED_SECRETS = ("terraloom:cross-stack-secrets", "unmarked")


class Verdict(NamedTuple):
    """Lines are those of the rewritten files."""

    failure: Notice | None
    differences: list[Notice]
    # Each context value that the proof needs, with the lines that need it.
    needs: dict[tuple[str, str], list[Notice]]
    notes: list[Notice]
    edits: list[Notice]


class _Attempt(NamedTuple):
    new: Output
    differences: list[Difference]
    notes: list[Notice]
    refused_text: bool
    edits: list[Notice]


class Proof:
    def __init__(
        self, scratch: Scratch, settings: Settings, old: Output, packages: Mapping[str, Path], places: Places
    ) -> None:
        self._scratch = scratch
        self._settings = settings
        self._old = old
        self._packages = packages
        self._places = places

    def run(self) -> Verdict:
        needs: dict[tuple[str, str], list[Notice]] = {}
        best = self._attempt({})
        for habit in (TEMPLATE_MODE, CDKTF_FILES, UNMARKED_SECRETS):
            if not (isinstance(best, Notice) or best.differences or best.refused_text):
                break
            tried = self._attempt(dict([*needs, habit]))
            if isinstance(best, Notice):
                # An error that has nothing to do with the habit comes again.
                if isinstance(tried, Notice) and tried.headline == best.headline:
                    continue
                needs[habit] = [best._replace(message="", fix="")]
            else:
                cured = [] if isinstance(tried, Notice) else _cured(best.differences, tried.differences)
                if not (cured or best.refused_text):
                    continue
                needs[habit] = list(map(self._explainer(best).need, cured))
            best = tried
        if isinstance(best, Notice):
            return Verdict(best, [], {}, [], [])
        return Verdict(
            None, list(map(self._explainer(best).explain, best.differences)), needs, best.notes, best.edits
        )

    def _explainer(self, attempt: _Attempt) -> Explainer:
        return Explainer(attempt.new, self._places, Secrecy(attempt.new, self._packages))

    def _attempt(self, context: Mapping[str, str]) -> _Attempt | Notice:
        trial = synthesize(self._scratch, self._settings, context)
        if isinstance(trial, Notice):
            return trial
        new = {
            name: each._replace(config=without_null_witnesses(each.config))
            for name, each in trial.output.items()
        }
        old, notes = _as_if_written_here(self._old, new, self._scratch.real)
        secrecy = Secrecy(new, self._packages)
        differences = [
            each
            for each in compare(old, new)
            if not (_marks_secret(each) and secrecy.is_sensitive_anyway(each))
        ]
        return _Attempt(
            new, differences, [*notes, *_unchecked_archives(old, new)], trial.refused_text, trial.edits
        )


def _cured(before: list[Difference], after: list[Difference]) -> list[Difference]:
    """Those that are gone, or now have a value that only a later attempt can put right."""
    left = {each[:4]: each for each in after}
    return [each for each in before if each[:4] not in left or _is_reread(each, left[each[:4]])]


def _is_reread(before: Difference, after: Difference) -> bool:
    return (
        before.kind == "value"
        and before.new != after.new
        and (REFUSED in str(before.new) or _marks_secret(after))
    )


def _marks_secret(difference: Difference) -> bool:
    if not (
        isinstance(difference.old, str) and isinstance(difference.new, str) and "sensitive" in difference.new
    ):
        return False
    old, new = read_template(difference.old), read_template(difference.new)
    return bool(old and new and only_marks_secrets(old, new))


def _as_if_written_here(old: Output, new: Output, root: Path) -> tuple[Output, list[Notice]]:
    """Output from another checkout has that folder in its default state paths. Here it would be this one."""
    folders = set()
    for name in old.keys() & new.keys():
        was, now = (_state_path(side[name].config) for side in (old, new))
        file = default_state_file(name)
        if was != now == str(root / file) and re.fullmatch(rf"(?:/|\w:)(?:.*[/\\])?{re.escape(file)}", was):
            if os.path.isfile(was) and not (os.path.isfile(now) and filecmp.cmp(was, now, shallow=False)):
                return old, []  # The state is there and not here, so the path is a real difference.
            folders.add(was.removesuffix(file))
    if len(folders) != 1:
        return old, []
    (home,) = folders
    there, here = (json.dumps(each)[1:-1] for each in (home, os.path.join(root, "")))
    moved = {
        name: stack._replace(config=json.loads(json.dumps(stack.config).replace(there, here)))
        for name, stack in old.items()
    }
    note = Notice(
        f"the old output was written in {home}, and local state lies in the project's folder.",
        "Make sure that the terraform.*.tfstate files are here before you plan.",
    )
    return moved, [note]


def _state_path(config: dict[str, object]) -> str:
    match config:
        case {"terraform": {"backend": {"local": {"path": str(path)}}}}:
            return path
    return ""


def _unchecked_archives(old: Output, new: Output) -> list[Notice]:
    return [
        Notice(
            f"the old output lacks {name}, so its bytes could not be compared.",
            "Whatever hashes the archive may change once.",
            construct=stack,
        )
        for stack in sorted(old.keys() & new.keys())
        for name in archives_in_use(new[stack])
        if name not in old[stack].assets
    ]
