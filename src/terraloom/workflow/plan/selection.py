"""Which stacks a run is about, and which others it must plan to know what those will read."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from terraloom.errors import TerraloomError
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.model.stacks import select, upstream
from terraloom.workflow.stack import guards
from terraloom.workflow.stack.session import Session

_MOST_REASONS = 20


class Selection:
    """The stacks that match `patterns`. With `Options.changed`, only those that differ from that revision.

    Raises `ProjectError` if a pattern matches nothing, or the revision cannot be found or run.
    """

    def __init__(self, session: Session, patterns: Sequence[str]) -> None:
        self._session = session
        self.reasons: dict[str, str] | None = None  # For every stack that differs, chosen or not.
        if (revision := session.options.changed) is None:
            self.names = select(session.stacks, patterns)
            return
        from terraloom.workflow.plan.changes import changes_since

        matching = select(session.stacks, patterns) if patterns else session.stacks
        self.reasons, session.gone = changes_since(session, revision)
        self.names = [name for name in matching if name in self.reasons]
        session.named = self.names  # --reconfigure is for these alone.
        self._report(revision, self.reasons)

    def _report(self, revision: str, reasons: Mapping[str, str]) -> None:
        observer = self._session.observer
        for name in self.names[:_MOST_REASONS]:
            observer.notice(name, f"chosen, because {reasons[name]}.")
        if more := len(self.names[_MOST_REASONS:]):
            observer.notice("", f"{more} more are chosen.")
        for name in self._session.gone:
            observer.warning(name, f"it is in {revision}, and has left the app since.")
        if not self.names:
            observer.notice("", f"No stack{' of these' * bool(reasons)} differs from {revision}.")

    def producers_to_plan(self, names: Collection[str]) -> list[str]:
        """Those that these depend on, except what is deployed and has not changed since the revision."""
        session = self._session
        if session.options.ignore_missing_stack_dependencies:
            return []
        above = upstream(session.stacks, names) - set(names)
        if self.reasons is not None:
            planned = above & self.reasons.keys()
            readers = [session.stacks[name] for name in (*names, *planned)]
            direct = sorted({each for reader in readers for each in reader.dependencies} & (above - planned))
            is_ready = run_in_order(
                dict.fromkeys(direct, ()),
                lambda name, _: self._is_deployed(name, [each.name for each in readers]),
                session.options.parallelism,
            )
            lacking = {name for name in direct if not is_ready[name]}
            above &= planned | lacking | upstream(session.stacks, lacking)
        return [name for name in session.stacks if name in above]

    def _is_deployed(self, name: str, readers: Sequence[str]) -> bool:
        """False in doubt. Planning it will then say what is wrong."""
        session = self._session
        try:
            state = session.producer_state(name)
        except TerraloomError:
            session.stop.check()
            return False
        reads = (session.stacks[reader].metadata["reads"].get(name) for reader in readers)
        wanted = {output for read in reads if read for output in read["outputs"]}
        is_whole = not guards.shortfall(state, guards.recorded_for(session.workdir(name), state))
        # A null output is not stored, but a witness in its place.
        stored = {output.removesuffix("_is_null") for output in state.outputs}
        has_all = all(output.removesuffix("_is_null") in stored for output in wanted)
        return is_whole and has_all and bool(state.resources or state.outputs)
