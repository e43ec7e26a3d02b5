"""Why a program that ran on the old tool stops here, and the edit that keeps what it built there."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from terraloom.errors import is_installed
from terraloom.migrate.notices import Notice, Place

_PLACEHOLDER = "In CDKTF this worked on a placeholder, never on the value"

# The first pattern that the message matches decides.
_WHAT_CDKTF_DID = {
    r"cannot compare it": "In CDKTF a reference never equalled a value: == was always False, and != True. "
    "Write that result in its place.",
    r"cannot tell whether it is true": "In CDKTF a reference was always true, whatever its value. "
    "Keep the branch for True, and remove the test.",
    r"(?:list|any) reference .* cannot take its length": "In CDKTF a list reference always had the length 1. "
    "Write 1 in its place.",
    r"list reference .* cannot loop over it": "In CDKTF the loop ran once, with a placeholder for the "
    "whole list. Pass the list itself, or remove the loop.",
    r"cannot search it": f"{_PLACEHOLDER}, so nothing was found. Write False in its place.",
    r"has no value until the engine runs|damaged reference|number is too large": f"{_PLACEHOLDER}. "
    "Look up in the old output what it wrote there, and write that as a plain value.",
    r"consistent method resolution|metaclass conflict": "In CDKTF constructs had a metaclass, and here they "
    "have none. Leave theirs out of your own metaclass's bases.",
    r"there is no field|can only be read": "CDKTF silently ignored it, so it never reached your "
    "infrastructure. Remove it.",
}


def explain_failure(failure: dict[str, Any], root: Path) -> Notice:
    """`failure` is the probe's report."""
    message, hint = str(failure["message"]), str(failure["hint"])
    frames = [Place(file, line or 0) for file, line in failure["frames"] if not file.startswith("<")]
    own = [frame for frame in frames if _is_own(frame.file, root)]
    place = Place.parse(failure["where"]) if failure["where"] else (own or frames or [Place()])[-1]
    if failure["kind"] == "ModuleNotFoundError":
        message, fix = _missing_module(failure["name"], frames[-2:])
    elif kept := next(
        (text for pattern, text in _WHAT_CDKTF_DID.items() if re.search(pattern, message)), None
    ):
        fix = f"To keep today's infrastructure: {kept}" + (
            f"\nTo get what was meant, afterwards: {hint}" * bool(hint)
        )
    else:
        fix = hint
        message = message if hint or failure["where"] else f"{failure['kind']}: {message}"
    return Notice(message, fix, _in_project(place, root), failure["construct_path"], failure["field_path"])


def explain_refusal(where: str, message: str, hint: str, *, root: Path) -> Notice:
    """A line that gives CDKTF's result only while terraloom is told not to check it."""
    fix = (
        f"To keep today's infrastructure: {_PLACEHOLDER}. Write its result in its place, or put "
        "the line in `with unchecked():`, imported from terraloom.\n"
        f"To get what was meant, afterwards: {hint.partition(' If the value cannot matter')[0]}"
    )
    return Notice(message, fix, _in_project(Place.parse(where), root))


def _in_project(place: Place, root: Path) -> Place:
    file = place.file.removeprefix(os.path.join(root, "")).replace(os.sep, "/").removeprefix("./")
    return place._replace(file=file)


def _is_own(file: str, root: Path) -> bool:
    return (
        (root / file).is_relative_to(root)
        and not is_installed(file)
        and "/terraloom/" not in file.removeprefix(str(root))
    )


def _missing_module(name: str | None, frames: list[Place]) -> tuple[str, str]:
    if name in ("cdktf", "cdktn", "jsii", "constructs"):
        importer = next((each for each in reversed(frames) if "sitecustomize" not in each.file), Place())
        return (
            f"{importer} still imports {name}, and is not among the files that are rewritten.",
            "It is a library, lies outside the project, or computes the name. Copy it into the project, or "
            "import by a fixed name.",
        )
    return (
        f"the app's Python has no module {name}.",
        "Install terraloom in the project's own environment and run it from there, or name that "
        "environment's Python with --app.",
    )
