"""What a reviewer says about a plan, and what sets that aside."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from terraloom.plans.addresses import enclosing

# A stack's notes from its program: by address, then by type.
Notes: TypeAlias = Mapping[str, Mapping[str, list[Any]]]
WAIVER_NOTE = "terraloom:waiver"


class Finding(NamedTuple):
    """Something about one address that can stop a deploy.

    A "rule" stops it until it is waived, and a "disruption" until it is allowed. A "warning" and a "note"
    never do. A reviewer gives the first fields; the gate fills in the last three.
    """

    address: str
    rule: str
    message: str
    kind: Literal["rule", "disruption", "warning", "note"] = "rule"
    why: str = ""
    fix: str = ""  # A line of Python, or a command, that removes the cause.
    subject: str = ""  # What it concerns below the address, such as a workload. A waiver can name that.
    source: str = ""  # The program's `file:line`.
    construct_path: str = ""
    lifted: bool = False  # Waived, or allowed.

    @property
    def stops(self) -> bool:
        """Whether it stops a deploy that nobody attends."""
        return self.kind in ("rule", "disruption") and not self.lifted

    def __str__(self) -> str:
        return " ".join(
            filter(None, (self.subject and f"{self.subject}:", self.message, self.why, f"[{self.rule}]"))
        )


class Waivers:
    """A waiver covers its address and whatever lies under it: a resource's instances, a module's content."""

    def __init__(self, notes: Notes, more: Iterable[tuple[str, str]] = ()) -> None:
        self._addresses: dict[str, set[str]] = {}
        noted = (
            (".".join(filter(None, [address, entry.get("address")])), entry["rule"])
            for address, entries in notes.items()
            for entry in entries.get(WAIVER_NOTE, ())
        )
        for address, rule in (*noted, *more):
            self._addresses.setdefault(rule, set()).add(address)

    def cover(self, finding: Finding) -> bool:
        addresses = self._addresses.get(finding.rule, set())
        around = enclosing(finding.address) if addresses else ()
        return any(addresses & {each, f"{each}.{finding.subject}"} for each in around)
