"""What a run reports, as it goes and at its end. Nothing here holds a sensitive value unless it says so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from terraloom.errors import TerraloomError

if TYPE_CHECKING:
    from pathlib import Path

    from terraloom.plans.diff import Change
    from terraloom.plans.findings import Finding


class Diagnostic(NamedTuple):
    """An error or warning, placed in the user's program where that is known."""

    severity: str
    summary: str
    detail: str = ""
    source: str = ""
    construct_path: str = ""
    field: str = ""
    address: str = ""

    def __str__(self) -> str:
        headline = ": ".join(filter(None, (self.source, self.construct_path, self.field, self.summary)))
        return f"{headline}\n{self.detail}" if self.detail else headline


class Rename(NamedTuple):
    """A resource that would be destroyed and made again, only because its address changed."""

    old: str
    new: str  # Empty if its twins cannot be told apart. Up to ten of them are then the `candidates`.
    construct_path: str = ""
    source: str = ""
    fix: str = ""  # The line of Python, or the command, that keeps it.
    stack: str = ""  # That of the new one.
    candidates: tuple[str, ...] = ()


class Move(NamedTuple):
    """One object that goes from one state to another. `old` and `new` are `STACK:ADDRESS`."""

    old: str
    new: str
    construct_path: str


class MoveResult(NamedTuple):
    """What was moved, the folder with both earlier states, and the plans that were made afterwards."""

    moves: tuple[Move, ...]
    backups: Path | None  # None if an earlier run had moved everything.
    plans: tuple[StackPlan, ...]


# "preview" rests on what other stacks' plans promise, and "deferred" cannot be made until they are deployed.
PlanStatus = Literal["unchanged", "changes", "preview", "deferred", "failed"]


class StackPlan(NamedTuple):
    """What a deploy would do to one stack, and what the reviewers found in that."""

    stack: str
    status: PlanStatus
    changes: tuple[Change, ...] = ()
    outputs: tuple[Change, ...] = ()
    renames: tuple[Rename, ...] = ()
    findings: tuple[Finding, ...] = ()
    reviews: tuple[object, ...] = ()  # What each reviewer returned.
    diagnostics: tuple[Diagnostic, ...] = ()
    waits_for: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    drift: tuple[Change, ...] = ()  # What was changed elsewhere since the state was written.
    engine_output: str = ""  # The engine's own rendering, if `Options.engine_output` asked for it.

    @property
    def has_changes(self) -> bool:
        return self.status in ("changes", "deferred") or bool(self.changes or self.outputs)

    @property
    def broken(self) -> Sequence[Finding]:
        """The broken rules that are not waived."""
        return [each for each in self.findings if each.stops and each.kind == "rule"]

    @property
    def disruptions(self) -> Sequence[Finding]:
        """The disruptions that have not been allowed."""
        return [each for each in self.findings if each.stops and each.kind == "disruption"]

    @property
    def counts(self) -> dict[str, int]:
        """How many resources each action touches."""
        return dict(Counter(change.action for change in self.changes))


class StackOutput(NamedTuple):
    """An output of a deployed stack. `value` is the real one, sensitive or not."""

    path: tuple[str, ...]  # Construct ids, from the stack down.
    name: str
    value: Any
    sensitive: bool
    masked: Any = None  # For one that is sensitive only because it repeats a secret: the value without that.

    def __repr__(self) -> str:
        return f"StackOutput({'/'.join(self.path)}={'(sensitive)' if self.sensitive else repr(self.value)})"


ResultStatus = Literal[
    "deployed", "destroyed", "unchanged", "dismissed", "skipped", "blocked", "failed", "interrupted"
]


class StackResult(NamedTuple):
    """How a deploy or destroy ended for one stack. `reason` says why it was skipped or blocked."""

    stack: str
    status: ResultStatus
    plan: StackPlan | None = None
    reason: str = ""
    diagnostics: tuple[Diagnostic, ...] = ()
    outputs: tuple[StackOutput, ...] = ()
    seconds: float = 0.0
    progress: tuple[Progress, ...] = ()  # How each step of the apply ended, in order: "done" or "failed".

    @property
    def succeeded(self) -> bool:
        return self.status in ("deployed", "destroyed", "unchanged")


class Decision(Enum):
    """An approver's answer to one plan."""

    APPROVE = "approve"
    DISMISS = "dismiss"  # Skip this stack, and those that wait for it.
    STOP = "stop"  # Start nothing more.


class Approver(Protocol):
    """Asked about one plan at a time."""

    def approve(self, plan: StackPlan) -> Decision:
        """Whether to apply this very plan. Not asked if it has no changes."""

    def allow_disruption(self, plan: StackPlan, finding: Finding) -> bool:
        """Asked after `approve`, for each disruption that was not allowed beforehand."""


class Progress(NamedTuple):
    """One step of one resource during an apply. `text` is a provisioner's output."""

    stack: str
    address: str
    construct_path: str
    action: str
    state: Literal["started", "running", "output", "done", "failed"]
    seconds: int = 0
    text: str = ""


class Observer:
    """Override what you want to hear of. Methods are called from several threads."""

    def app_printed(self, text: str) -> None:
        """The app has run, and printed this."""

    def notice(self, stack: str, text: str) -> None:
        """Something worth knowing. `stack` is empty if it concerns the whole run."""

    def warning(self, stack: str, text: str) -> None:
        """Something that may be a mistake, but stops nothing."""

    def command(self, folder: str, arguments: Sequence[str]) -> None:
        """An engine command starts. Variables' values are left out."""

    def phase(self, stack: str, name: str) -> None:
        """A stack starts "initialising", "planning" or "applying"; "" when it is idle again."""

    def all_planned(self, plans: Sequence[StackPlan]) -> None:
        """A deploy has planned all its stacks, and touched none yet."""

    def planned(self, plan: StackPlan) -> None:
        """This very plan is up for approval next."""

    def progress(self, event: Progress) -> None:
        """An apply has started, advanced or ended its work on a resource."""

    def finished(self, result: StackResult) -> None:
        """A stack's part in a deploy or destroy is over."""


class StackFailure(TerraloomError):
    """The engine refused one stack."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        errors = "\n".join(str(item) for item in diagnostics if item.severity == "error")
        super().__init__(*errors.split("\n", 1))
        self.diagnostics = tuple(diagnostics)


def diagnostics_of(error: TerraloomError) -> tuple[Diagnostic, ...]:
    if isinstance(error, StackFailure):
        return error.diagnostics
    return (Diagnostic("error", error.message, error.hint, error.where),)
