"""A copy of a stack's local modules as they were deployed, for when the stack and they have left the app."""

from __future__ import annotations

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from terraloom._support.aside import remove_tree, write_file
from terraloom.project.file_names import LOCAL_MODULES, NOT_IN_MODULES
from terraloom.workflow.model.configuration import configuration_files, local_modules

_KEPT = "local-modules"


def keep_modules(folder: Path, kept: Path) -> None:
    """Real copies, since an editor may change a file in place."""
    remove_tree(kept / _KEPT)
    unwanted = shutil.ignore_patterns(*NOT_IN_MODULES, folder.parent.parent.name)
    modules = local_modules(folder)
    for place, name in modules["copies"].items():
        source, target = Path(os.path.normpath(folder.resolve() / place)), kept / _KEPT / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # What cannot be read is of no use to the engine either.
            if source.is_dir():
                shutil.copytree(source, target, ignore=unwanted)
            else:
                shutil.copy(source, target)
    write_file(kept / LOCAL_MODULES, json.dumps(modules))


def restore_modules(kept: Path, folder: Path) -> None:
    """Put the copies in a stack's folder, and have its configuration call those."""
    (folder / LOCAL_MODULES).unlink(missing_ok=True)
    if not (copies := local_modules(kept)["copies"]):
        return
    shutil.copytree(kept / _KEPT, folder, dirs_exist_ok=True)
    for file in configuration_files(folder):
        text = file.read_text("utf-8")
        for place, name in copies.items():
            for as_ascii in (True, False):
                old, new = (json.dumps(path, ensure_ascii=as_ascii)[:-1] for path in (place, f"./{name}"))
                text = text.replace(f'{old}"', f'{new}"').replace(f"{old}/", f"{new}/")
        write_file(file, text, private=True)
