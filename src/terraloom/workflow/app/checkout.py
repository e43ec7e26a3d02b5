"""A git revision's files in a folder of their own, made without a change to the repository or its files."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from terraloom._support.aside import write_file
from terraloom.errors import ProjectError

# Git sets these for its hooks. They would lead a checkout to the user's own index.
GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
)
_SUBMODULE_MODE = "160000"


def git(folder: Path, *arguments: str) -> str:
    """What a git command prints. Raises `ProjectError` with git's own words if it fails."""
    try:
        done = subprocess.run(
            ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name not in GIT_PLACES},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except (OSError, ValueError) as error:
        raise ProjectError(f"--changed needs git, which cannot be run: {error}.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise ProjectError(f"--changed needs `git {arguments[0]}`, which failed.", said, where=str(folder))
    return os.fsdecode(done.stdout).removesuffix("\n")


def listed_files(folder: Path, *arguments: str) -> list[Path]:
    """What `git ls-files` gives."""
    return [folder / name for name in git(folder, "ls-files", "-z", *arguments).split("\0") if name]


def find_commit(repository: Path, revision: str) -> str:
    try:
        # In two steps, because a search such as `:/text` would take the suffix for part of the text.
        found = git(repository, "rev-parse", "--verify", "--end-of-options", revision)
        return git(repository, "rev-parse", "--verify", f"{found.replace('^', '?')}^{{commit}}")
    except ProjectError:
        raise ProjectError(
            f'git knows no commit "{revision}".',
            "Name a branch, a tag or a commit. A shallow clone, as CI makes, must fetch it first.",
            where=str(repository),
        ) from None


def check_out(repository: Path, commit: str, target: Path, records: Path) -> list[Path]:
    """Write a commit's files, with its submodules'. Gives the repositories that they came from.

    The result is a work tree of which the repository does not know, with its index in `records`. So the
    repository's filters apply, and an app that asks git for the commit is told this one.
    """
    common = repository / git(repository, "rev-parse", "--git-common-dir")
    write_file(records / "commondir", os.fsencode(common) + b"\n")
    write_file(records / "HEAD", f"{commit}\n")
    write_file(target / ".git", b"gitdir: " + os.fsencode(records) + b"\n")
    git(target, "--work-tree=.", "read-tree", "--reset", "-u", "HEAD")
    repositories = [repository]
    has_submodules = (target / ".gitmodules").exists()
    for number, line in enumerate(git(target, "ls-files", "-z", "--stage").split("\0") * has_submodules):
        if line.startswith(_SUBMODULE_MODE):
            facts, _, name = line.partition("\t")
            if (repository / name / ".git").exists():
                pinned = find_commit(repository / name, facts.split()[1])
                repositories += check_out(repository / name, pinned, target / name, records / str(number))
    return repositories
