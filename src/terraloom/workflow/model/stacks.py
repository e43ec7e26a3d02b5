"""The stacks of an app, from its output folder alone: choosing them and ordering them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from terraloom.errors import ProjectError, did_you_mean
from terraloom.plans.addresses import block_address
from terraloom.project.file_names import STACKS_FOLDER
from terraloom.project.manifest import AnnotationEntry, ManifestFile, StackMetadata, read_stack_metadata


class Stack:
    """One synthesized stack, as `Project.synth` returns it.

    Attributes:
        name: Its id in the app, by which commands choose it.
        folder: Where its configuration is, and where the engine runs.
        dependencies: The names of the stacks that must be deployed first.
        annotations: The infos, warnings and errors that the app attached to its constructs.
    """

    def __init__(
        self,
        name: str,
        outdir: Path,
        dependencies: Sequence[str] = (),
        annotations: Sequence[AnnotationEntry] = (),
    ) -> None:
        self.name = name
        self.folder = outdir / STACKS_FOLDER / name
        self.dependencies = tuple(dependencies)
        self.annotations = tuple(annotations)

    def __repr__(self) -> str:
        return f"Stack({self.name!r})"

    @cached_property
    def metadata(self) -> StackMetadata:
        """Its backend, outputs and constructs. Raises `ProjectError` if the output cannot be read."""
        return read_stack_metadata(self.folder)

    def ids(self, path: str) -> tuple[str, ...]:
        """The ids in a construct path that lie below this stack."""
        return tuple(filter(None, f"/{path}".partition(f"/{self.name}/")[2].split("/")))

    def origin(self, address: str) -> tuple[str, str]:
        """The construct path and `file:line` that made an address, or the module call around it."""
        path, source = self.metadata["constructs"].get(block_address(address), ("", ""))
        return path, source


def load_stacks(manifest: ManifestFile, outdir: Path) -> dict[str, Stack]:
    """The manifest's stacks by name, each after those that it depends on."""
    try:
        entries = manifest["stacks"]
        names = {entry["constructPath"]: name for name, entry in entries.items()}
        stacks = {
            name: Stack(name, outdir, [names[path] for path in entry["dependencies"]], entry["annotations"])
            for name, entry in entries.items()
        }
    except (KeyError, TypeError) as error:
        raise ProjectError(
            f"the manifest is damaged at {error}.",
            "Run `terraloom synth` to write it again.",
            where=str(outdir),
        ) from None
    for name in stacks:
        if name in ("", ".", "..") or re.search(r"[/\\]", name):
            raise ProjectError(
                f'the manifest names a stack "{name}", which is no folder name.', where=str(outdir)
            )
    return {name: stacks[name] for stage in stages(stacks.values()) for name in stage}


def stages(stacks: Iterable[Stack]) -> list[list[str]]:
    """The stacks' names in groups, of which each needs only those before it and so can run at once.

    Dependencies that are not among `stacks` are ignored. Raises `ProjectError` for a circle.
    """
    from graphlib import CycleError, TopologicalSorter

    needs = {stack.name: stack.dependencies for stack in stacks}
    sorter = TopologicalSorter({name: needs.keys() & others for name, others in needs.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        raise ProjectError(f"stacks depend on each other: {' -> '.join(error.args[1])}.") from None
    groups = []
    while ready := sorter.get_ready():
        groups.append(sorted(ready))
        sorter.done(*ready)
    return groups


def select(names: Iterable[str], patterns: Sequence[str], removed: Iterable[str] = ()) -> list[str]:
    """The names that match, in their own order. A stack in `removed` can be matched, but is never implied."""
    names = list(names)
    if not patterns:
        if len(names) == 1:
            return names
        if not names:
            raise ProjectError("the app has no stacks.")
        raise ProjectError(
            f"the app has {len(names)} stacks, so say which.",
            f"Give names, or '*' for all. {did_you_mean('', names)}",
        )
    names += removed
    chosen: set[str] = set()
    for pattern in patterns:
        if not (found := [pattern] if pattern in names else [n for n in names if matches(n, pattern)]):
            raise ProjectError(f'no stack matches "{pattern}".', did_you_mean(pattern, names))
        chosen.update(found)
    return [name for name in names if name in chosen]


def matches(name: str, pattern: str) -> bool:
    """A glob with `*`, `?`, `[abc]`, `{a,b}`, and a leading `!` for everything else."""
    if pattern.startswith("!"):
        return not matches(name, pattern[1:])
    return any(fnmatchcase(name, option) for option in _alternatives(pattern))


def _alternatives(pattern: str) -> Iterator[str]:
    if not (group := re.search(r"\{([^{}]*,[^{}]*)\}", pattern)):
        yield pattern
        return
    for choice in group[1].split(","):
        yield from _alternatives(pattern[: group.start()] + choice + pattern[group.end() :])


def reachable(names: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    """Everything one or more steps away from these names."""
    found: set[str] = set()
    waiting = list(names)
    while waiting:
        new = set(neighbours(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def upstream(stacks: Mapping[str, Stack], names: Iterable[str]) -> set[str]:
    return reachable(names, lambda name: stacks[name].dependencies)
