"""The states that a stack is known to have: where each is, and how far it had come.

Each list is kept twice. The one in `terraloom-locks/<stack>/` is for other checkouts: it holds nothing
secret, changes only when resources do, and has one entry to a line so that git can merge it. The one
in `.terraloom/` is exact.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from terraloom._support.aside import write_file
from terraloom.errors import ProjectError
from terraloom.plans.state import State
from terraloom.project.manifest import BackendEntry
from terraloom.workflow.model import backends

_STATES, _UNSAVED = "states.jsonl", "unsaved.jsonl"


class Deployment(NamedTuple):
    """One state. If variables or `-backend-config` chose its place, `choice` is a digest of that."""

    workspace: str
    backend: BackendEntry  # A local one is the very file, relative to the project.
    choice: str = ""
    lineage: str = ""
    serial: int = 0
    resources: int = 0
    contents: str = ""  # A digest of the resources' addresses and ids.
    reads: dict[str, list[str]] | None = None  # Outputs by producer, after a whole apply on this machine.

    @property
    def place(self) -> str:
        return self.choice or backends.place_id(self.backend)

    def holding(self, state: State) -> Deployment:
        contents = _digest([state.lineage, state.resources], 12)
        return self._replace(
            lineage=state.lineage, serial=state.serial, resources=len(state.resources), contents=contents
        )


class Creation(NamedTuple):
    """A resource that the engine has reported as created, but is not known to have saved."""

    workspace: str
    choice: str
    address: str
    check: str  # Enough of a digest of its id to tell it from the one that it replaced.
    id: str = ""  # Only on this machine.

    @classmethod
    def of(cls, target: Deployment, address: str, id: str) -> Creation:
        return cls(target.workspace, target.choice, address, id and _digest(id, 4), id)

    def is_for(self, target: Deployment) -> bool:
        return (self.workspace, self.choice) == (target.workspace, target.choice)

    def is_in(self, state: State) -> bool:
        # Events quote keys as HCL does, and a state's addresses as JSON does.
        address = re.sub(r"[^\0-\x7f]", lambda found: json.dumps(found[0])[1:-1], self.address)
        address = address.replace("$${", "${").replace("%%{", "%{")
        return address in state.resources and self.check in ("", _digest(state.resources[address], 4))


class Deployments:
    def __init__(self, shared: Path, private: Path) -> None:
        self._shared, self._private = shared, private
        self.shared = _read(shared / _STATES, Deployment)
        self.private = _read(private / _STATES, Deployment)

    def of(self, workspace: str) -> list[Deployment]:
        """This machine's own first."""
        return [each for each in (*self.private, *self.shared) if each.workspace == workspace]

    def record(self, new: Deployment, declared: BackendEntry, *, has_changed: bool = False) -> None:
        """Replace what is known of one state. `declared` is shown to others in place of a chosen backend.

        A refresh moves the serial too, so others are told of that only if a resource `has_changed`.
        """

        def is_same(old: Deployment) -> bool:
            return (old.workspace, old.place) == (new.workspace, new.place) and old.lineage in (
                "",
                new.lineage,
            )

        shared = [each for each in self.shared if not is_same(each)]
        if new.resources:
            public = new._replace(
                backend=declared if new.choice else backends.public(new.backend), reads=None
            )
            still_true = (
                old
                for old in self.shared
                if old._replace(serial=new.serial) == public and old.serial <= new.serial
            )
            shared.append(public if has_changed else next(still_true, public))
        self._keep(shared, [*(each for each in self.private if not is_same(each)), new])

    def drop(self, is_void: Callable[[Deployment], bool]) -> None:
        shared, private = (
            [each for each in part if not is_void(each)] for part in (self.shared, self.private)
        )
        self._keep(shared, private)

    def _keep(self, shared: list[Deployment], private: list[Deployment]) -> None:
        if _lines(private) != _lines(self.private):
            _write(self._private / _STATES, private, private=True)
        if _lines(shared) != _lines(self.shared):
            _write(self._shared / _STATES, shared)
            if not (attributes := self._shared.with_name(".gitattributes")).exists():
                write_file(attributes, "*.jsonl merge=union\n")
        self.shared, self.private = shared, private

    def note(self, creation: Creation) -> None:
        """At once, since whatever kills the engine may kill this process too."""
        for folder, entry in ((self._private, creation), (self._shared, creation._replace(id=""))):
            with suppress(OSError), open(folder / _UNSAVED, "ab") as file:
                file.write("".join(_lines([entry])).encode())

    def unsaved(self, target: Deployment | None = None) -> list[Creation]:
        """Those of one state, or of all."""
        found = (
            each for folder in (self._shared, self._private) for each in _read(folder / _UNSAVED, Creation)
        )
        return list({each[:4]: each for each in found if target is None or each.is_for(target)}.values())

    def settle(self, target: Deployment, still_lacking: Iterable[Creation] = ()) -> None:
        kept = {each[:4] for each in still_lacking}
        for file in (self._shared / _UNSAVED, self._private / _UNSAVED):
            if file.exists():
                _write(
                    file,
                    [each for each in _read(file, Creation) if each[:4] in kept or not each.is_for(target)],
                )


def _digest(value: object, length: int) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def _lines(entries: Iterable[Deployment | Creation]) -> list[str]:
    tables = (
        {key: value for key, value in each._asdict().items() if value != each._field_defaults.get(key, ...)}
        for each in entries
    )
    return sorted({json.dumps(table, sort_keys=True) + "\n" for table in tables})


def _write(file: Path, entries: Iterable[Deployment | Creation], *, private: bool = False) -> None:
    if lines := _lines(entries):
        write_file(file, "".join(lines), private=private)
    else:
        file.unlink(missing_ok=True)


def _read(file: Path, kind: Any) -> list[Any]:
    """Both sides of a merge count, also if git has left its marks between them."""
    text = file.read_text("utf-8-sig", "replace") if file.exists() else ""
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in "<=>|"]
    entries = []
    for number, line in lines:
        try:
            entries.append(_checked(kind(**json.loads(line))))
        except (ValueError, TypeError, RecursionError):
            if kind is Creation and not text.endswith("\n") and number == lines[-1][0]:
                break  # The writer was killed in mid-line.
            raise ProjectError(
                "this line is damaged, or a newer terraloom wrote it.",
                "Restore the file from version control, or upgrade terraloom.",
                where=f"{file}:{number}",
            ) from None
    return entries


def _checked(entry: Deployment | Creation) -> Deployment | Creation:
    match entry:
        case Deployment(str(), backend, str(), str(), int(), int(), str(), dict() | None):
            if backends.is_backend(backend):
                return entry
        case Creation(str(), str(), str(), str(), str()):
            return entry
    raise TypeError
