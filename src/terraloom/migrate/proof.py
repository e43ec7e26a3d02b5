"""The proof: the rewritten app writes what the old tool wrote, with only those old habits that it needs."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from terraloom.migrate.compare import Difference, asset_folder, compare, user_of
from terraloom.migrate.explain import Explainer, only_marks_secrets
from terraloom.migrate.expressions import read_template
from terraloom.migrate.findings import Finding
from terraloom.migrate.output import Output
from terraloom.migrate.places import Places
from terraloom.migrate.probe import REFUSED
from terraloom.migrate.scratch import Scratch
from terraloom.migrate.secrecy import Secrecy
from terraloom.migrate.trial import synthesize
from terraloom.project import Settings

TEMPLATE_MODE = ("terraloom:strings", "template")
UNMARKED_SECRETS = ("terraloom:cross-stack-secrets", "unmarked")


class Verdict(NamedTuple):
    """Lines are those of the rewritten files."""

    failure: Finding | None
    differences: list[Finding]
    # Each context value that the proof needs, with the lines that need it.
    needs: dict[tuple[str, str], list[Finding]]
    notes: list[Finding]


class _Attempt(NamedTuple):
    new: Output
    differences: list[Difference]
    notes: list[Finding]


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
        needs: dict[tuple[str, str], list[Finding]] = {}
        best = self._attempt({})
        for habit in (TEMPLATE_MODE, UNMARKED_SECRETS):
            if isinstance(best, _Attempt) and not best.differences:
                break
            if isinstance(best, Finding) and habit != TEMPLATE_MODE:
                break
            tried = self._attempt(dict([*needs, habit]))
            if isinstance(best, Finding):
                needs[habit] = [best._replace(message="", fix="")]
                best = tried
            elif isinstance(tried, _Attempt) and (cured := _cured(best.differences, tried.differences)):
                needs[habit] = list(map(self._explainer(best).locate, cured))
                best = tried
        if isinstance(best, Finding):
            return Verdict(best, [], {}, [])
        return Verdict(None, list(map(self._explainer(best).explain, best.differences)), needs, best.notes)

    def _explainer(self, attempt: _Attempt) -> Explainer:
        return Explainer(attempt.new, self._places, Secrecy(attempt.new, self._packages))

    def _attempt(self, context: Mapping[str, str]) -> _Attempt | Finding:
        new = synthesize(self._scratch, self._settings, context)
        if isinstance(new, Finding):
            return new
        old, notes = _as_if_written_here(self._old, new, self._scratch.real)
        secrecy = Secrecy(new, self._packages)
        differences = [
            each
            for each in compare(old, new)
            if not (_marks_secret(each) and secrecy.is_sensitive_anyway(each))
        ]
        return _Attempt(new, differences, [*notes, *_unchecked_archives(old, new)])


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


def _as_if_written_here(old: Output, new: Output, root: Path) -> tuple[Output, list[Finding]]:
    """Output from another checkout has that folder in its default state paths. Here it would be this one."""
    for name in sorted(old.keys() & new.keys()):
        was, now = (_state_path(side[name].config) for side in (old, new))
        file = f"terraform.{name}.tfstate"
        if was != now and now == str(root / file) and was.endswith(file) and (home := was[: -len(file) - 1]):
            if not (os.path.isabs(home) or home[1:2] == ":"):
                continue
            there, here = (json.dumps(each)[1:-1] for each in (was[: -len(file)], os.path.join(root, "")))
            moved = {
                key: stack._replace(config=json.loads(json.dumps(stack.config).replace(there, here)))
                for key, stack in old.items()
            }
            note = Finding(
                f"the old output was written in {home}, and local state lies in the project's folder.",
                "Make sure that the terraform.*.tfstate files are here before you plan.",
            )
            return moved, [] if (root / file).exists() else [note]
    return old, []


def _state_path(config: dict[str, object]) -> str:
    match config:
        case {"terraform": {"backend": {"local": {"path": str(path)}}}}:
            return path
    return ""


def _unchecked_archives(old: Output, new: Output) -> list[Finding]:
    return [
        Finding(
            f"the old output lacks {asset_folder(name)}, so the bytes of this archive could not be compared.",
            "It holds the same files. Whatever hashes it may change once.",
            construct=stack_name,
        )
        for stack_name in sorted(old.keys() & new.keys())
        for name, file in new[stack_name].assets.items()
        if file.members is not None and name not in old[stack_name].assets and user_of(name, old[stack_name])
    ]
