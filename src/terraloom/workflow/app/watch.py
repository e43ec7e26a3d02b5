"""Tell when a project's sources change."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from watchfiles import Change, DefaultFilter, watch

from terraloom.engine import LOCKS_FOLDER
from terraloom.project import Settings
from terraloom.project.file_names import PRIVATE_FOLDER
from terraloom.project.settings import CDKTF_JSON, PYPROJECT
from terraloom.workflow.model.stacks import matches

_ALWAYS = (PYPROJECT, CDKTF_JSON, "*.tfvars", "*.tfvars.json")


def changes(settings: Settings) -> Iterator[list[str]]:
    """An empty list as soon as watching has begun, then the changed files each time some have changed."""
    root = Path(os.path.realpath(settings.root))
    # `*` also matches `/` here, so `**/` adds nothing.
    patterns = [
        each.removeprefix("./").replace("**/", "*") for each in (*(settings.watch or ["*.py"]), *_ALWAYS)
    ]
    is_source = DefaultFilter()

    def is_wanted(change: Change, path: str) -> bool:
        file = Path(path)
        if any(file.is_relative_to(root / own) for own in (settings.output, PRIVATE_FOLDER, LOCKS_FOLDER)):
            return False
        name = file.relative_to(root).as_posix()
        return (
            is_source(change, str(Path(name)))
            and ".tfstate" not in name
            and any(matches(name, p) for p in patterns)
        )

    # What changes during a run is held until the next turn of this loop.
    batches = watch(root, watch_filter=is_wanted, yield_on_timeout=True, rust_timeout=100)
    for turn, batch in enumerate(batches):
        if batch or turn == 0:
            yield sorted({os.path.relpath(path, root) for _, path in batch})
