"""Put each stack's plan before the run's reviewers, and before those that every run has."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from terraloom.errors import Interrupted, TerraloomError
from terraloom.plans.addresses import block_address
from terraloom.plans.gate import Reviewer, judge
from terraloom.plans.protection import protected_moves, review_protection
from terraloom.plans.reading import Plan
from terraloom.plans.state_moves import MOVING, deletion_of, unfinished_move
from terraloom.plans.stateful import review_data_loss
from terraloom.plans.twins import ending
from terraloom.workflow.model.results import StackPlan
from terraloom.workflow.plan import renames
from terraloom.workflow.plan.plan_files import PlanFile, make_plan_file
from terraloom.workflow.stack.session import Session


class Reviews:
    """A destroy is meant to delete, so only protection holds it."""

    def __init__(self, session: Session, reviewers: Sequence[Reviewer]) -> None:
        self._session = session
        self._reviewers = reviewers
        # Each stack's first plan of the run. A twin still counts once its stack has been deployed.
        self._plans: dict[str, Plan] = {}
        # What stacks that were not chosen will delete, once they are deployed.
        self._left_behind: list[Plan] = []

    def of(self, plan_file: PlanFile, shown: StackPlan, *, is_destroy: bool = False) -> StackPlan:
        """`shown`, with what the reviewers find."""
        plan, records = plan_file.document(), plan_file.workdir.records
        if command := plan.prior_outputs.get(MOVING):
            raise unfinished_move(shown.stack, command)
        plan.is_preview = plan_file.is_preview
        plan.former_paths = renames.former_paths(plan, records.deployed_constructs)
        notes = plan_file.workdir.stack.metadata["notes"]
        records.protect(protected_moves(records.protected, plan, notes))
        reviewers: list[Reviewer] = [partial(review_protection, records.protected)]
        if not is_destroy:
            self._plans.setdefault(shown.stack, plan)
            others = [each for name, each in list(self._plans.items()) if name != shown.stack]
            found = renames.find_renames(plan, others, self._session.stacks)
            shown = shown._replace(renames=tuple(found))
            suspected = [renames.finding(each, shown.stack) for each in found]
            suspected += renames.early_twins(plan, self._left_behind, self._session.stacks)
            reviewers += [lambda plan, *, notes: suspected, review_data_loss, *self._reviewers]
        options = self._session.options
        verdict = judge(
            plan, reviewers, notes=notes, allowed=options.allow_disruption, waivers=options.waivers
        )
        return shown._replace(findings=verdict.findings, reviews=verdict.reviews)

    def needing_another_look(self, planned: Collection[str]) -> list[str]:
        """Once all are planned: the stacks that may delete or create a twin of another stack's object."""
        self._left_behind = list(self._deletes_elsewhere(planned))
        left = {change.type for plan in self._left_behind for change in plan.changes}
        for plan in list(self._twins_elsewhere(planned)):
            self._plans[plan.stack] = plan
        creators: dict[str, set[str]] = {}
        for name, plan in self._plans.items():
            for change in plan.changes:
                if change.arrives:
                    creators.setdefault(change.type, set()).add(name)
        return [
            name
            for name, plan in self._plans.items()
            if name in planned
            and any(
                (each.action == "delete" and creators.get(each.type, set()) - {name})
                or (each.action == "create" and each.type in left)
                for each in plan.changes
            )
        ]

    def _deletes_elsewhere(self, planned: Collection[str]) -> Iterator[Plan]:
        """Stacks that were not chosen may have lost blocks since this machine deployed them.

        Their states say what those are. Their plans may fail, for want of what they now read from these.
        """
        session = self._session
        created = {
            _kind(change.address)
            for plan in self._plans.values()
            for change in plan.changes
            if change.action == "create"
        }
        for name in sorted(session.stacks.keys() - planned) if created else ():
            was = session.workdir(name).records.deployed_constructs()
            now = session.stacks[name].metadata["constructs"]
            # A kind that the stack has also gained was more likely renamed within it.
            kinds = created - set(map(_kind, now.keys() - was.keys()))
            if gone := {block for block in was.keys() - now.keys() if _kind(block) in kinds}:
                with self._or_warning(name):
                    plan = Plan(deletion_of(session.state_of(name), gone), session.secrets, name)
                    plan.former_paths = {block: was[block][0] for block in gone}
                    yield plan

    def _twins_elsewhere(self, planned: Collection[str]) -> Iterator[Plan]:
        """The plans of stacks that were not chosen, but have yet to create a namesake of what is deleted."""
        session = self._session
        deleted = {
            _likeness(change.address)
            for plan in self._plans.values()
            for change in plan.changes
            if change.action == "delete"
        }
        for name, stack in session.stacks.items() if deleted else ():
            if name in planned:
                continue
            if namesakes := {each for each in stack.metadata["constructs"] if _likeness(each) in deleted}:
                with self._or_warning(name):
                    if namesakes - set(map(block_address, session.state_of(name).resources)):
                        yield make_plan_file(session.open(name), ()).document()

    @contextmanager
    def _or_warning(self, name: str) -> Iterator[None]:
        try:
            yield
        except Interrupted:
            raise
        except TerraloomError:
            self._session.observer.warning(name, "it cannot be read, so moves to or from it are not noticed.")


def _kind(address: str) -> str:
    """A resource's type, or "module"."""
    return address.partition(".")[0]


def _likeness(address: str) -> object:
    return _kind(address), ending(block_address(address), 1)
