"""Keep every state file out of the output folder, which people delete without a thought.

What the engine would put in a stack's folder goes to `terraform.<stack>.tfstate.d/` in the project instead.
A link stays behind, for an engine that is run by hand.
"""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from terraloom._support.aside import remove_tree, write_file
from terraloom.engine.private_files import close_to_others
from terraloom.errors import GuardError
from terraloom.project.file_names import STACKS_FOLDER, default_state_file
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model.files import shown_path

ERRORED_STATE = "errored.tfstate"
WORKSPACES = "terraform.tfstate.d"
_DEFAULTS = {"path": "terraform.tfstate", "workspace_dir": WORKSPACES}


class StateFiles:
    """For the stack whose engine runs in `folder`."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root, self._folder = root, folder
        self.home = self._home_of(folder.name)

    def _home_of(self, stack: str) -> Path:
        return self._root / f"{default_state_file(stack)}.d"

    def moves(self, backend: BackendEntry) -> dict[str, tuple[Path, Path]]:
        """For each setting of a local backend that points into the output: there, and its place outside."""
        outdir, found = Path(os.path.normpath(self._folder.parent.parent)), {}
        for setting, default in _DEFAULTS.items() if backend["type"] == "local" else ():
            given = str(backend["config"].get(setting) or default)
            path = Path(os.path.normpath(self._folder / given))
            if "${" not in given and outdir in path.parents and not self._root.is_relative_to(outdir):
                parts = path.relative_to(outdir).parts
                stack, *rest = parts[1:] if parts[0] == STACKS_FOLDER and parts[2:] else ("output", *parts)
                name = "/".join(rest[1:]) if rest[0] == WORKSPACES else "+".join(rest)
                found[setting] = path, self._home_of(stack) / (name if setting == "path" else "")
        return found

    def outside(self, backend: BackendEntry) -> BackendEntry:
        """The backend with absolute paths, of which none is in the output."""
        if backend["type"] != "local":
            return backend
        paths = {key: self._folder / (backend["config"].get(key) or _DEFAULTS[key]) for key in _DEFAULTS}
        paths |= {key: home for key, (_, home) in self.moves(backend).items()}
        return {"type": "local", "config": {key: os.path.realpath(path) for key, path in paths.items()}}

    def in_workspace(self, backend: BackendEntry, workspace: str) -> BackendEntry:
        """A local backend as the one file that a workspace uses. Any other is left as it is."""
        if backend["type"] != "local":
            return backend
        paths = self.outside(backend)["config"]
        other = os.path.join(paths["workspace_dir"], workspace, _DEFAULTS["path"])
        return {"type": "local", "config": {"path": paths["path"] if workspace == "default" else other}}

    def move_out(self, backend: BackendEntry, *, link: bool = False) -> None:
        """Move what a backend has in the output to its place outside."""
        for setting, (inside, home) in self.moves(backend).items():
            if inside.exists() and not _is_link(inside):
                for file in list(inside.glob("**/*")) if setting == "workspace_dir" else [inside]:
                    if file.is_file() and file.stat().st_size and not file.name.startswith("."):
                        self._move(file, home / file.relative_to(inside))
                remove_tree(inside) if inside.is_dir() else inside.unlink(missing_ok=True)
            if link and home.exists() and os.path.realpath(inside) != os.path.realpath(home):
                with suppress(OSError):  # terraloom itself never goes through the link.
                    unlink(inside)
                    _link(inside, home)

    def make_home(self, home: Path | None = None) -> None:
        if not ((home := home or self.home) / ".gitignore").exists():
            home.mkdir(mode=0o700, exist_ok=True)
            write_file(home / ".gitignore", "*\n")

    def _move(self, file: Path, place: Path) -> None:
        content = file.read_bytes()
        if place.exists() and place.read_bytes() not in (content, b"") and not place.name.endswith(".backup"):
            raise GuardError(
                f"this state and {shown_path(place)} are for the same stack and workspace, but differ.",
                "Put the right one in the second place, and move the other out of the project.",
                where=shown_path(file),
            )
        self.make_home(self._root / place.relative_to(self._root).parts[0])
        place.parent.mkdir(parents=True, exist_ok=True)
        try:
            close_to_others(file.replace(place))  # An engine that has it open goes on writing to it.
        except OSError:  # The output is on another disk.
            write_file(place, content, private=True)
            file.unlink()

    def errored(self, workspace: str | None) -> Path:
        """Where a state that the backend did not take is kept. None is for a workspace that is not known."""
        return self.home / (f"errored.{workspace}.tfstate" if workspace else ERRORED_STATE)

    def rescue(self) -> None:
        """Take out what an engine has left in the folder since the last run, whatever the backend."""
        self.keep_errored()
        self.move_out({"type": "local", "config": {"path": os.devnull}})

    def keep_errored(self, workspace: str | None = None) -> None:
        if (file := self._folder / ERRORED_STATE).exists():
            if file.stat().st_size:
                self.set_aside(self.errored(workspace), "earlier")
                self._move(file, self.errored(workspace))
            file.unlink(missing_ok=True)

    def set_aside(self, file: Path, word: str) -> None:
        """Keep a state under a name that stops nothing."""
        if file.exists():
            file.rename(self.home / f"{word}-{time.time_ns()}.tfstate")


def unlink(path: Path) -> None:
    """Remove a link, and nothing else."""
    if _is_link(path):
        path.unlink() if path.is_symlink() else path.rmdir()


def _is_link(path: Path) -> bool:
    """A symbolic one, or on Windows a junction."""
    return os.path.realpath(path) != os.path.join(os.path.realpath(path.parent), path.name)


def _link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32" and target.is_dir():
        import _winapi

        _winapi.CreateJunction(str(target), str(path))
    else:
        # Relative, so that a copy of the project does not lead back to the original.
        path.symlink_to(os.path.relpath(target, os.path.realpath(path.parent)))
