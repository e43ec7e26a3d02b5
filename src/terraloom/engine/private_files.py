"""The engines create state with the umask, which as a rule lets every user of the machine read it.

A stricter umask would also reach the files that resources and provisioners make. But the engines keep
the mode of a state file that is there, and take an empty one for none.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def close_to_others(path: Path) -> None:
    """Leave only the owner's permissions on a file or folder, if it is there and is ours."""
    with suppress(OSError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & ~0o077)


@contextmanager
def private_state(file: Path | None) -> Iterator[None]:
    """Around a command that may write a local state and its backup."""
    files = [file, file.with_name(f"{file.name}.backup")] if file else []
    made = []
    for each in files:
        with suppress(OSError):  # It is there already, or the engine will say what is wrong.
            each.parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(each, os.O_CREAT | os.O_EXCL, 0o600))
            made.append(each)
        close_to_others(each)
    try:
        yield
    finally:
        # Another run that has locked the empty file is about to write to it.
        is_locked = file and file.with_name(f".{file.name}.lock.info").exists()
        for each in files:
            close_to_others(each)
            with suppress(OSError):
                if each in made and not is_locked and not each.stat().st_size:
                    each.unlink()
