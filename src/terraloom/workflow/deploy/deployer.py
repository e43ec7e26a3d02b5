"""Deploy or destroy many stacks: show each plan, have it approved, and apply that very plan."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Mapping, Sequence

from terraloom.errors import GuardError, Interrupted, ProjectError, ReviewError, TerraloomError
from terraloom.errors.wording import counted
from terraloom.workflow.deploy.applying import apply_plan_file
from terraloom.workflow.model.results import (
    Approver,
    Decision,
    ResultStatus,
    StackPlan,
    StackResult,
    diagnostics_of,
)
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.model.stacks import reachable
from terraloom.workflow.plan.planner import Planned, Planner
from terraloom.workflow.stack.removed import forget_if_unused, is_empty, resources_left
from terraloom.workflow.stack.session import Session
from terraloom.workflow.stack.state_reading import read_state

_Needs = Mapping[str, Collection[str]]


class Deployer:
    """With no `approver`, every plan is approved, but no disruption is."""

    def __init__(self, session: Session, planner: Planner, approver: Approver | None) -> None:
        self.session = session
        self.planner = planner
        self.approver = approver
        self._asking = threading.Lock()
        self._halted = False

    def deploy(self, producers: Sequence[str] = ()) -> list[StackResult]:
        """`producers` were not chosen. They are only planned, and must have nothing pending."""
        check_no_removed_stacks(self.session)
        wanted = {*self.planner.chosen, *producers}
        names = [name for name in self.session.stacks if name in wanted]
        first_plans = self.planner.plan_all(names, self.session.open_all(names)) if names else {}
        _check_up_to_date([first_plans.pop(name).plan for name in producers])
        self._check_reviews([each.plan for each in first_plans.values()])
        return self.deploy_planned(first_plans)

    def deploy_planned(self, first_plans: Mapping[str, Planned]) -> list[StackResult]:
        needs = self._readers_first(first_plans)
        latest = dict(first_plans)

        def deploy_one(name: str, results: Mapping[str, StackResult]) -> StackResult:
            earlier = reachable([name], needs.__getitem__)
            is_outdated = any(results[other].status == "deployed" for other in earlier)
            is_exact = first_plans[name].plan.status not in ("preview", "deferred")
            if is_outdated or not is_exact or earlier & _readers(first_plans[name]):
                self.session.open(name)
                latest[name] = self.planner.plan_now(name)
            return self._approve_and_apply(latest[name], "deployed")

        results = self._run(needs, deploy_one)
        for name, planned in latest.items():
            self._release_outputs(planned, needs[name], results)
        return list(results.values())

    def deploy_saved(self, saved: Mapping[str, Planned]) -> list[StackResult]:
        saved = self.planner.with_moves(dict(saved))
        self._check_reviews([each.plan for each in saved.values()])
        needs = {name: saved.keys() & self._upstream(name) for name in saved}
        return list(
            self._run(needs, lambda name, _: self._approve_and_apply(saved[name], "deployed")).values()
        )

    def destroy(self) -> list[StackResult]:
        session, names = self.session, self.planner.chosen
        everything = [*session.stacks, *session.removed]
        users = {
            name: {other for other in everything if name in session.workdir(other).needs}
            for name in everything
        }
        if not session.options.ignore_missing_stack_dependencies:
            self._check_unused(names, users)
        gone = {name for name in names if name not in session.stacks and is_empty(session.workdir(name))}
        broken = session.open_all([name for name in names if name not in gone])
        # Each is planned when its turn comes. Those that may be held are planned before any is touched.
        guarded = [
            n for n in names if n not in gone and n not in broken and session.workdir(n).records.protected
        ]
        early = run_in_order(
            dict.fromkeys(guarded, ()),
            lambda name, _: self.planner.plan_destroy(name),
            session.options.parallelism,
        )
        self._stop_if_held([each.plan for each in early.values()])

        def destroy_one(name: str, _: object) -> StackResult:
            if name in broken:
                raise broken[name]
            workdir = session.workdir(name)
            if name in gone or not ((state := read_state(workdir)).resources or state.outputs):
                result = StackResult(name, "unchanged", reason="nothing to destroy")
            else:
                result = self._approve_and_apply(
                    early.get(name) or self.planner.plan_destroy(name), "destroyed"
                )
            if name not in session.stacks and result.succeeded and not self.planner.is_partial(name):
                forget_if_unused(workdir, locks=True)
            return result

        # What is deployed and what the app says can point opposite ways; then the app decides.
        needs: dict[str, set[str]] = {name: set() for name in reversed(names)}
        edges = [
            (name, user) for name in names for user in reachable([name], users.__getitem__) if user in needs
        ]
        for name, user in sorted(edges, key=lambda edge: edge[0] not in self._upstream(edge[1])):
            _add_unless_circular(needs, name, user)
        return list(self._run(needs, destroy_one).values())

    def _upstream(self, name: str) -> set[str]:
        return reachable([name], lambda each: self.session.workdir(each).stack.dependencies)

    def _check_unused(self, names: Sequence[str], users: _Needs) -> None:
        session = self.session
        for user in sorted(reachable(names, users.__getitem__) - set(names)):
            workdir = session.workdir(user)
            left = (
                len(read_state(session.open(user)).resources)
                if user in session.stacks
                else resources_left(workdir)
            )
            if left:
                held = counted(left, "resource")
                raise ProjectError(
                    f'stack "{user}" depends on what would be destroyed, and has {held}.',
                    "Name it too, or pass --ignore-missing-stack-dependencies.",
                )

    def _check_reviews(self, plans: Sequence[StackPlan]) -> None:
        self._stop_if_held(plans)
        self.session.observer.all_planned(plans)

    def _stop_if_held(self, plans: Sequence[StackPlan]) -> None:
        if held := [plan for plan in plans if self._objections(plan)]:
            hint = "\n".join(f"{plan.stack}: {self._objections(plan)}" for plan in held)
            raise ReviewError(
                "the review of the plan stopped this run before anything was touched.", hint, held
            )

    def _objections(self, plan: StackPlan) -> str:
        held = (*plan.broken, *(plan.disruptions if self.approver is None else ()))
        return "; ".join(f"{finding.address} is held by {finding.rule}" for finding in held)

    def _readers_first(self, first_plans: Mapping[str, Planned]) -> dict[str, set[str]]:
        """Dependency order, except that a stack that is giving up an output waits for its last readers."""
        needs = {name: first_plans.keys() & self._upstream(name) for name in first_plans}
        for name, planned in first_plans.items():
            for reader in sorted(first_plans.keys() & _readers(planned)):
                _add_unless_circular(needs, name, reader)
        return needs

    def _release_outputs(
        self, planned: Planned, earlier: Collection[str], results: dict[str, StackResult]
    ) -> None:
        """Drop the outputs that were kept for readers that could only be deployed after their producer."""
        name, readers = planned.plan.stack, _readers(planned)
        if readers - set(earlier) and all(
            each in results and results[each].succeeded for each in (name, *readers)
        ):
            again = self._attempt(
                name, lambda: self._approve_and_apply(self.planner.plan_now(name), "deployed")
            )
            is_news = again.status == "deployed" and results[name].status == "unchanged"
            if is_news or again.status in ("failed", "blocked", "interrupted"):
                results[name] = again
                self.session.observer.finished(again)

    def _run(
        self, needs: _Needs, work: Callable[[str, Mapping[str, StackResult]], StackResult]
    ) -> dict[str, StackResult]:
        def run_one(name: str, results: Mapping[str, StackResult]) -> StackResult:
            unfinished = [results[other] for other in sorted(needs[name]) if not results[other].succeeded]
            if unfinished:
                cause = min(unfinished, key=lambda other: other.status == "skipped")
                result = StackResult(name, "skipped", reason=f"it waits for {cause.stack} ({cause.status})")
            else:
                result = self._attempt(name, lambda: work(name, results))
            self.session.observer.finished(result)
            return result

        return run_in_order(needs, run_one, self.session.options.parallelism)

    def _attempt(self, name: str, work: Callable[[], StackResult]) -> StackResult:
        try:
            self.session.stop.check()
            return _stopped(name) if self._halted else work()
        except Interrupted:
            return StackResult(name, "interrupted", reason="nothing was applied")
        except TerraloomError as error:
            return StackResult(name, "failed", diagnostics=diagnostics_of(error))

    def _approve_and_apply(self, planned: Planned, success: ResultStatus) -> StackResult:
        plan, plan_file = planned
        if plan_file is None:
            return StackResult(plan.stack, "failed", plan, diagnostics=plan.diagnostics)
        with self._asking:
            refusal = self._refusal(plan)
        if refusal:
            return refusal
        outcome = success if plan_file.has_changes else "unchanged"
        return apply_plan_file(plan_file, plan, outcome, partial=self.planner.is_partial(plan.stack))

    def _refusal(self, plan: StackPlan) -> StackResult | None:
        self.session.stop.check()
        if self._halted:
            return _stopped(plan.stack)
        self.session.observer.planned(plan)
        if objections := self._objections(plan):
            return StackResult(plan.stack, "blocked", plan, objections)
        if self.approver is None or not plan.has_changes:
            return None
        decision = self.approver.approve(plan)
        self._halted = decision is Decision.STOP
        if decision is not Decision.APPROVE:
            return StackResult(plan.stack, "dismissed", plan)
        asked: set[str] = set()
        for finding in plan.disruptions:
            if finding.address in asked:
                continue
            asked.add(finding.address)
            if not self.approver.allow_disruption(plan, finding):
                return StackResult(
                    plan.stack, "blocked", plan, f"the disruption of {finding.address} was declined"
                )
        return None


def check_no_removed_stacks(session: Session) -> None:
    if found := session.removed_stacks():
        first, *rest = found
        raise GuardError(first.message, "\n".join([first.hint, *map(str, rest)]))


def _check_up_to_date(producers: Sequence[StackPlan]) -> None:
    if behind := [plan for plan in producers if plan.status != "unchanged"]:
        errors = (item for plan in behind for item in plan.diagnostics if item.severity == "error")
        ways_on = "Deploy those too, or pass --ignore-missing-stack-dependencies to read them as they are."
        raise ProjectError(
            f"the chosen stacks depend on {', '.join(plan.stack for plan in behind)}, "
            f"which {'is' if len(behind) == 1 else 'are'} not deployed and up to date.",
            "\n".join([*map(str, errors), ways_on]),
        )


def _stopped(name: str) -> StackResult:
    return StackResult(name, "skipped", reason="the run was stopped")


def _readers(planned: Planned) -> set[str]:
    return (
        {reader for readers in planned.plan_file.retained.values() for reader in readers}
        if planned.plan_file
        else set()
    )


def _add_unless_circular(needs: Mapping[str, set[str]], name: str, first: str) -> None:
    if name != first and name not in reachable([first], needs.__getitem__):
        needs[name].add(first)
