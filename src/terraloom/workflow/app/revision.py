"""The app as it was at a git revision, run in a checkout with today's Python and bindings."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import Path

from terraloom.checks import SWITCH
from terraloom.errors import ProjectError, TerraloomError
from terraloom.project import Settings, load_settings
from terraloom.project.file_names import KEPT_ARCHIVES, LOCKS_FOLDER, NOT_IN_MODULES
from terraloom.workflow.app.checkout import GIT_PLACES, check_out, find_commit, git, listed_files
from terraloom.workflow.app.program import run_app
from terraloom.workflow.model.stacks import Stack, load_stacks

_STARTUP = str(Path(__file__).with_name("startup"))
# What marks a folder of installed or generated code.
_INSTALLED = ("pyvenv.cfg", "conda-meta", "__init__.py", ".package-lock.json")
# An ignored folder that is larger, and that no stack takes files from, is left out of the checkout.
_MOST_BYTES, _BYTES_FOR_A_FILE = 20_000_000, 10_000
_WAYS_ON = "Choose another revision, or name the stacks without --changed."


class Revision:
    """A checkout, `copy`, of the repository at `tree`. `root` is the project's folder in it."""

    def __init__(self, settings: Settings, name: str, scratch: Path) -> None:
        self.name, self._today, self._scratch = name, settings, scratch
        self._project = Path(os.path.realpath(settings.root))
        self._outdir = Path(os.path.realpath(self._project / settings.output))
        self.tree = Path(os.path.realpath(git(self._project, "rev-parse", "--show-toplevel")))
        self.copy = scratch / "checkout" / self.tree.name
        self.root = self.then(self._project)
        commit = find_commit(self.tree, name)
        self._ignored = {
            path
            for each in check_out(self.tree, commit, self.copy, scratch / "git")
            for path in listed_files(each, "--others", "--ignored", "--exclude-standard", "--directory")
        }
        if not self.root.is_dir():
            raise ProjectError(f'the project\'s folder is not in "{name}".', _WAYS_ON)
        self._compared: dict[Path, bool] = {}
        self.settings = settings
        self.stacks: dict[str, Stack] = {}
        # What its app read in the working tree after all. None if that could not be watched.
        self.strayed_to: list[Path] | None = None

    def then(self, path: Path) -> Path:
        """Where a path of the working tree is in the checkout."""
        return self.copy / path.relative_to(self.tree) if path.is_relative_to(self.tree) else path

    def differs(self, path: Path) -> bool:
        """Whether a file or a folder of the working tree was otherwise, in what a module would see of it."""
        if path not in self._compared:
            self._compared[path] = path != self._outdir and self._differs(path, self.then(path))
        return self._compared[path]

    def _differs(self, now: Path, then: Path) -> bool:
        if now == then or any(fnmatchcase(now.name, each) for each in (*NOT_IN_MODULES, LOCKS_FOLDER)):
            return False
        if not (now.is_dir() and then.is_dir()):
            return not is_same_file(now, then)
        if now.samefile(then) or (now.is_symlink() and now.parent.resolve().is_relative_to(now.resolve())):
            return False
        names = {*os.listdir(now), *os.listdir(then)}
        return any(self.differs(now / name) for name in names if now / name not in self._ignored)

    def is_unknown(self, source: Path) -> bool:
        """Whether git cannot tell what a file or a folder held, and the app has not built it again either."""
        if not source.is_relative_to(self.tree):
            return True
        if self._ignored.isdisjoint((source, *source.parents)):
            return False
        files = [then] if (then := self.then(source)).is_file() else list(_files(then))
        return not any(each.lstat().st_mtime_ns >= self._started for each in files)

    def lend(self, sources: Collection[Path]) -> None:
        """Add what git does not keep. Only code is linked, since the app may write to anything else."""
        project = self._project
        for folder in (project / self._today.imports, project / KEPT_ARCHIVES):
            self._bring(Path(os.path.normpath(folder)), link=True)
        for file in listed_files(project, "--others", "--", LOCKS_FOLDER):
            self._bring(file)
        for folder in filter(Path.is_dir, sources):
            for each in (Path(path) for path, *inside in os.walk(folder) if not any(inside)):
                self._bring(each)  # Git keeps no empty folder.
        sources = set(sources)
        for path in sorted(self._ignored):
            if not sources.isdisjoint(path.parents):
                self._bring(path)
            elif path == self._outdir or not self.then(path.parent).is_dir():
                continue
            elif any(os.path.exists(path / mark) for mark in _INSTALLED) and sources.isdisjoint([path]):
                self._bring(path, link=True)
            elif not any(fnmatchcase(path.name, each) for each in NOT_IN_MODULES) and _is_small(path):
                self._bring(path)
        for source in sources:
            if not self._ignored.isdisjoint((source, *source.parents)):
                self._bring(source)

    def _bring(self, path: Path, *, link: bool = False) -> None:
        if os.path.lexists(target := self.then(path)) or not os.path.lexists(path):
            return
        with suppress(OSError):  # Without it the app fails, or its output differs.
            target.parent.mkdir(parents=True, exist_ok=True)
            if link:
                with suppress(OSError):  # Windows allows links only to some users.
                    target.symlink_to(path, target_is_directory=True)
                    return
            if path.is_dir():
                shutil.copytree(path, target, symlinks=True)
            else:
                shutil.copy2(path, target, follow_symlinks=False)

    def run(self) -> None:
        """Synthesize its stacks."""
        self.settings = load_settings(self.root) or Settings(str(self.root))
        written = load_settings(self._project) or Settings("")
        app = self._today.app if self._today.app != written.app else self.settings.app  # --app is for both.
        if app:
            app = app.replace(f"{self.tree}{os.sep}", f"{self.copy}{os.sep}")
            app = re.sub(
                r"\bPYTHONPATH=", lambda found: f"{found[0]}{shlex.quote(_STARTUP)}{os.pathsep}", app
            )
        if not (outdir := self.then(self._outdir)).resolve().is_relative_to(self.copy):
            outdir = self._scratch / "output"
        (stamp := self._scratch / "started").touch()
        self._started, log = stamp.stat().st_mtime_ns, self._scratch / "read"
        env = {
            **dict.fromkeys(GIT_PLACES),
            "PWD": str(self.root),
            "PYTHONPATH": os.pathsep.join(filter(None, [_STARTUP, os.environ.get("PYTHONPATH")])),
            "TERRALOOM_REVISION": json.dumps(list(map(str, (self.tree, self.copy, log)))),
            SWITCH: "off",  # Checks only refuse, and nothing of this output is run.
            # These two would write to what is linked.
            "PYTHONDONTWRITEBYTECODE": "1",
            "UV_NO_SYNC": "1",
        }
        is_as_today = outdir == self.root / self._today.output and not os.path.isabs(self._today.output)
        run = run_app(self.settings._replace(app=app), self._today.output if is_as_today else outdir, env=env)
        self.stacks = load_stacks(run.manifest, outdir)
        if log.exists():
            self.strayed_to = sorted(
                {Path(os.fsdecode(each)) for each in log.read_bytes().split(b"\0") if each}
            )


@contextmanager
def app_at(settings: Settings, name: str, sources: Collection[Path]) -> Iterator[Revision]:
    """A revision whose app has been run. `sources` are the files and folders that today's stacks take.

    Raises `ProjectError` if it cannot be found or run.
    """
    # Outside the project, where a search upwards for settings cannot find today's.
    with tempfile.TemporaryDirectory(prefix="terraloom-", ignore_cleanup_errors=True) as scratch:
        revision = Revision(settings, name, Path(os.path.realpath(scratch)))
        revision.lend(sources)
        try:
            revision.run()
        except TerraloomError as error:
            said = str(error).replace(f"{revision.copy}{os.sep}", f"{name}:")
            raise ProjectError(
                f'the app of "{name}" cannot be run, so what has changed since is not known.',
                f"{said}\n{_WAYS_ON}",
            ) from None
        yield revision


def is_same_file(one: Path, other: Path) -> bool:
    """In content and in being executable. Two that are missing are the same too."""
    if not (one.is_file() and other.is_file()):
        return not one.exists() and not other.exists()
    import filecmp

    return not (one.stat().st_mode ^ other.stat().st_mode) & 0o100 and filecmp.cmp(one, other, shallow=False)


def _files(folder: Path) -> Iterator[Path]:
    return (Path(path, name) for path, _, names in os.walk(folder) for name in names)


def _is_small(path: Path) -> bool:
    if os.path.exists(path / "CACHEDIR.TAG"):
        return False
    files = _files(path) if path.is_dir() else [path]
    with suppress(OSError):
        sizes = accumulate(each.lstat().st_size + _BYTES_FOR_A_FILE for each in files)
        return all(total <= _MOST_BYTES for total in sizes)
    return False
