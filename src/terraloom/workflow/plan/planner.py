"""Plan many stacks as one: each consumer sees what its producers are about to do."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from terraloom.errors import GuardError, Interrupted, PolicyError, TerraloomError
from terraloom.errors.wording import counted
from terraloom.plans.diff import drift_changes, output_changes, resource_changes
from terraloom.plans.engine_text import masked_rendering
from terraloom.plans.gate import Reviewer
from terraloom.project.file_names import CROSS_STACK_PREFIX
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.model.results import (
    Diagnostic,
    PlanStatus,
    StackFailure,
    StackPlan,
    diagnostics_of,
)
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.model.stacks import upstream
from terraloom.workflow.plan.plan_files import PlanFile, make_plan_file
from terraloom.workflow.plan.previews import UNKNOWN, PlannedOutputs, expression
from terraloom.workflow.plan.retention import outputs_to_retain
from terraloom.workflow.plan.reviews import Reviews
from terraloom.workflow.plan.validation import validate_stack
from terraloom.workflow.stack.arguments import resolve_addresses
from terraloom.workflow.stack.producers import producers_of
from terraloom.workflow.stack.session import Session
from terraloom.workflow.stack.state_reading import read_state

_NOT_KNOWN_YET = re.compile(
    r"until apply|only after apply|\(known after apply\)|unknown value", re.IGNORECASE
)
# How the Kubernetes and Helm providers say that a cluster lacks a custom resource definition.
_NO_SUCH_KIND = re.compile(r"no matches for (kind|group)|CRD may not be installed|ensure CRDs are installed")


class Planned(NamedTuple):
    plan: StackPlan
    plan_file: PlanFile | None = None  # None if the stack could not be planned.


class Planner:
    """Plans the `chosen` stacks. Only they get --target and --replace.

    `only_shown` is for `plan`, whose plans are not applied in the same run.
    """

    def __init__(
        self,
        session: Session,
        chosen: Sequence[str],
        reviewers: Sequence[Reviewer],
        *,
        only_shown: bool = False,
    ) -> None:
        self.session = session
        self._reviews = Reviews(session, reviewers)
        self._only_shown = only_shown
        self.always_partial = False  # For saved plans, whose targets are no longer known.
        stacks = [session.workdir(name).stack for name in chosen]
        self._targets = resolve_addresses(stacks, session.options.targets, "--target")
        self._replace = resolve_addresses(stacks, session.options.replace, "--replace")
        self.chosen = [name for name in chosen if name in self._targets or not self._targets]

    def is_partial(self, name: str) -> bool:
        return self.always_partial or name in self._targets or self.session.options.refresh_only

    def plan_all(self, names: Sequence[str], broken: Mapping[str, TerraloomError]) -> dict[str, Planned]:
        """Plan stacks, given producers first, touching nothing. `broken` ones could not be initialised."""
        done = {name: threading.Event() for name in names}
        results: dict[str, Planned] = {}

        def work(name: str, _: object) -> Planned:
            try:
                if name in broken:
                    results[name] = _failed(name, broken[name])
                else:
                    above = upstream(self.session.stacks, [name])
                    results[name] = self._plan_one(name, {n: done[n] for n in names if n in above}, results)
                return results[name]
            finally:
                done[name].set()

        planned = run_in_order(dict.fromkeys(names, ()), work, self.session.options.parallelism)
        return self.with_moves(planned)

    def with_moves(self, planned: dict[str, Planned]) -> dict[str, Planned]:
        """Add what shows only when all plans are there: objects that go from one stack to another."""
        for name in self._reviews.needing_another_look(planned):
            plan, plan_file = planned[name]
            if plan_file:
                planned[name] = Planned(self._reviews.of(plan_file, plan), plan_file)
        return planned

    def _plan_one(
        self, name: str, above: Mapping[str, threading.Event], results: Mapping[str, Planned]
    ) -> Planned:
        def pending() -> list[str]:
            return [each for each in above if each in results and results[each].plan.status != "unchanged"]

        # Most producers have no change pending, so a plan that is only shown does not wait to find out.
        is_early = self._only_shown and not pending() and not all(event.is_set() for event in above.values())
        early = self._try(name, None) if is_early else None
        for event in above.values():
            event.wait()
        self.session.stop.check()
        waits_for = tuple(pending())
        if failed := [each for each in waits_for if results[each].plan.status == "failed"]:
            return Planned(
                StackPlan(name, "deferred", waits_for=tuple(failed), notes=("Their plans failed.",))
            )
        planned_outputs = self._planned_outputs(name, {each: results[each] for each in waits_for})
        outcome = (
            early if isinstance(early, PlanFile) and not planned_outputs else self._try(name, planned_outputs)
        )
        if not isinstance(outcome, PlanFile) or outcome.has_changes or outcome.has_drift:
            # What a producer knows to be secret may arrive here unmarked.
            for producer in producers_of(self.session.stacks, [name]):
                if producer in results and (plan_file := results[producer].plan_file):
                    plan_file.document()
        if isinstance(outcome, PlanFile):
            return self._finish(outcome, planned_outputs, waits_for)
        hide = self.session.secrets.hide
        outcome = StackFailure(
            [
                item._replace(summary=hide(item.summary), detail=hide(item.detail))
                for item in outcome.diagnostics
            ]
        )
        errors = [item for item in outcome.diagnostics if item.severity == "error"]
        if waits_for and self._may_pass_later(name, errors, planned_outputs):
            reasons = tuple(str(item._replace(detail=item.detail.partition("\n")[0])) for item in errors)
            return Planned(StackPlan(name, "deferred", waits_for=waits_for, notes=reasons))
        return Planned(_failed(name, outcome).plan._replace(waits_for=waits_for))

    def _may_pass_later(
        self, name: str, errors: Sequence[Diagnostic], planned_outputs: PlannedOutputs
    ) -> bool:
        """Whether these errors may only be for want of what the stacks above have yet to create."""
        workdir = self.session.workdir(name)
        has_unknowns = any(
            UNKNOWN in value for values in planned_outputs.values() for value in values.values()
        )
        is_unconnected = has_unknowns and workdir.configuration.providers_read_stacks

        def is_explained(error: Diagnostic) -> bool:
            if (has_unknowns and _NOT_KNOWN_YET.search(str(error))) or _NO_SUCH_KIND.search(str(error)):
                return True
            # A data source looks for something that is not there yet, or a provider has nowhere to connect.
            is_resource = "." in error.address and not error.address.startswith(("var.", "local.", "output."))
            return error.address.startswith("data.") or (is_unconnected and is_resource)

        if not all(map(is_explained, errors)):
            return False
        with workdir.busy:
            return not any(item.severity == "error" for item in validate_stack(workdir))

    def plan_now(self, name: str) -> Planned:
        """A plan against what is deployed at this moment, which can be applied."""
        outcome = self._try(name, None)
        return self._finish(outcome, None, ()) if isinstance(outcome, PlanFile) else _failed(name, outcome)

    def plan_destroy(self, name: str) -> Planned:
        try:
            plan_file = make_plan_file(self.session.workdir(name), ["-destroy", *self._flags(name)])
        except StackFailure as failure:
            return _failed(name, failure)
        return Planned(self.describe(plan_file, is_destroy=True), plan_file)

    def _flags(self, name: str) -> list[str]:
        flags = [f"-target={address}" for address in self._targets.get(name, ())]
        flags += [f"-replace={address}" for address in self._replace.get(name, ())]
        return [*flags, "-refresh-only"] if self.session.options.refresh_only else flags

    def _try(
        self, name: str, planned_outputs: PlannedOutputs | None, retained: Mapping[str, str] | None = None
    ) -> PlanFile | StackFailure:
        workdir = self.session.workdir(name)
        try:
            return make_plan_file(
                workdir,
                self._flags(name),
                planned_outputs=planned_outputs,
                retained=retained,
                generate=self._only_shown,
            )
        except StackFailure as failure:
            return failure

    def _planned_outputs(self, name: str, pending: Mapping[str, Planned]) -> PlannedOutputs:
        """The outputs that a stack reads, for each producer that is about to change any of them."""
        planned_outputs = {}
        for producer, read in self.session.stacks[name].metadata["reads"].items():
            if producer not in pending:
                continue
            plan_file = pending[producer].plan_file
            if plan_file is None:
                planned_outputs[read["dataSource"]] = dict.fromkeys(read["outputs"], UNKNOWN)
                continue
            changes = plan_file.document().outputs if plan_file.has_changes else {}
            if any(changes[output].action != "no-op" for output in read["outputs"] if output in changes):
                planned_outputs[read["dataSource"]] = {
                    each: self._value(plan_file, each) for each in read["outputs"]
                }
        return planned_outputs

    def _value(self, plan_file: PlanFile, name: str) -> str:
        if change := plan_file.document().outputs.get(name):
            return expression(change.after, change.type)
        # A targeted plan leaves out the outputs that it does not reach.
        output = read_state(plan_file.workdir).outputs.get(name)
        return expression(output.value, output.type) if output else UNKNOWN

    def _finish(
        self, plan_file: PlanFile, planned_outputs: PlannedOutputs | None, waits_for: tuple[str, ...]
    ) -> Planned:
        name = plan_file.workdir.stack.name
        try:
            values, readers = outputs_to_retain(plan_file, self.session)
            if values:
                if isinstance(again := self._try(name, planned_outputs, values), StackFailure):
                    raise again
                plan_file = again
                plan_file.retained = readers
            return Planned(self.describe(plan_file)._replace(waits_for=waits_for), plan_file)
        except (GuardError, Interrupted, PolicyError):
            raise
        except TerraloomError as error:
            return _failed(name, error)

    def describe(self, plan_file: PlanFile, *, is_destroy: bool = False) -> StackPlan:
        """The plan as it may be shown."""
        stack, options = plan_file.workdir.stack, self.session.options
        status: PlanStatus = (
            "preview" if plan_file.is_preview else "changes" if plan_file.has_changes else "unchanged"
        )
        plan = StackPlan(
            stack.name, status, diagnostics=tuple(plan_file.warnings), notes=tuple(_notes(plan_file))
        )
        if not plan_file.has_changes:
            if plan_file.has_drift and self._only_shown:
                return plan._replace(drift=tuple(drift_changes(plan_file.document(), ())))
            return plan
        document = plan_file.document()
        outputs = list(output_changes(document))
        own = [change for change in outputs if not change.address.startswith(f"output.{CROSS_STACK_PREFIX}")]
        # Beside each value that may be null stands a witness, which is no value of its own.
        others = {each.address for each in outputs} - {each.address for each in own}
        if shared := len({address.removesuffix("_is_null") for address in others}):
            note = f"{counted(shared, 'value')} for other stacks will change."
            plan = plan._replace(notes=(*plan.notes, note))
        changes = resource_changes(document)
        plan = plan._replace(
            changes=tuple(changes),
            outputs=tuple(own),
            drift=tuple(drift_changes(document, None if options.refresh_only else changes)),
            engine_output=masked_rendering(plan_file.rendering(), document) if options.engine_output else "",
        )
        return self._reviews.of(plan_file, plan, is_destroy=is_destroy)


def _notes(plan_file: PlanFile) -> list[str]:
    notes = [
        f"The output {name} is kept for now: the deployed {', '.join(readers)} may still read it."
        for name, readers in sorted(plan_file.retained.items())
    ]
    if plan_file.has_changes:
        notes += plan_file.document().invocations
    if plan_file.has_changes and plan_file.workdir.context.options.refresh_only:
        notes.append("Only the state is brought in line with changes made elsewhere. No object is touched.")
    if plan_file.generated:
        file = shown_path(plan_file.generated)
        notes.append(
            f"Configuration for the imports is in {file}. `terraloom convert < {file}` gives it as Python."
        )
    return notes


def _failed(name: str, error: TerraloomError) -> Planned:
    diagnostics: tuple[Diagnostic, ...] = diagnostics_of(error)
    return Planned(StackPlan(name, "failed", diagnostics=diagnostics))
