"""The Python API: everything that the command line does to a project's stacks."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from terraloom._support.aside import SCRATCH_PREFIX
from terraloom.engine import Stop
from terraloom.errors import PlanError, ProjectError, RunError
from terraloom.plans.gate import Reviewer
from terraloom.project import Settings, find_settings
from terraloom.project.file_names import default_state_file
from terraloom.workflow.app.program import app_command
from terraloom.workflow.app.synthesis import check_bindings, last_output, project_lock, synth, synthesize
from terraloom.workflow.deploy.deployer import Deployer, check_no_removed_stacks
from terraloom.workflow.model.inherited import with_inherited_flags
from terraloom.workflow.model.options import Options
from terraloom.workflow.model.records import private_folder
from terraloom.workflow.model.results import (
    Approver,
    Diagnostic,
    Move,
    MoveResult,
    Observer,
    StackOutput,
    StackPlan,
    StackResult,
)
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.model.stacks import Stack, select
from terraloom.workflow.plan.planner import Planner
from terraloom.workflow.plan.policies import loaded_policies
from terraloom.workflow.plan.selection import Selection
from terraloom.workflow.stack import removed
from terraloom.workflow.stack.outputs import stack_outputs
from terraloom.workflow.stack.passthrough import pass_through
from terraloom.workflow.stack.session import Session
from terraloom.workflow.stack.state_reading import read_state

_DEFAULTS = Options()


class Project:
    """A project in or above `folder`. Each method runs the app afresh, one run per project at a time.

    Stacks are chosen by names or globs, which may be left out if the app has just one.
    """

    def __init__(
        self, folder: str | os.PathLike[str] | Settings = ".", *, observer: Observer | None = None
    ) -> None:
        self.settings = folder if isinstance(folder, Settings) else find_settings(folder)
        self.observer = observer or Observer()
        self.root = Path(os.path.realpath(self.settings.root))
        self.outdir = self.root / self.settings.output
        # `stop.request()`, from any thread, ends the run as Ctrl-C would. It stays set.
        self.stop = Stop()

    def synth(self, *, hcl: bool | None = None) -> list[Stack]:
        """Run the app, and return its stacks, each after those that it depends on."""
        return synth(self.settings, self.observer, hcl=hcl)

    def changed(self, revision: str, *stacks: str, options: Options = _DEFAULTS) -> list[Stack]:
        """The stacks that differ from a git revision, and those that depend on them. Needs no engine.

        Raises `ProjectError` if the revision cannot be found or run.
        """
        with self._session(options._replace(changed=revision), selects=True) as session:
            return [session.stacks[name] for name in Selection(session, stacks).names]

    def validate(
        self, *stacks: str, options: Options = _DEFAULTS, engine: bool = True
    ) -> dict[str, list[Diagnostic]]:
        """Each stack's errors and warnings, for all stacks by default. Needs no backend or credentials."""
        from terraloom.workflow.plan.repeatability import check_repeatable
        from terraloom.workflow.plan.validation import validate_stacks

        options = with_inherited_flags(options, "validate")
        with self._session(options, selects=True) as session:
            if not (names := Selection(session, stacks or ["*"]).names):
                return {}
            session.check_variables(names)
            found = {name: [] for name in names} if options.skip_synth else check_repeatable(session, names)
            if not engine:
                return found
            return {name: found[name] + items for name, items in validate_stacks(session, names).items()}

    def plan(
        self,
        *stacks: str,
        reviewer: Reviewer | Sequence[Reviewer] | None = None,
        options: Options = _DEFAULTS,
        out: str | os.PathLike[str] | None = None,
    ) -> list[StackPlan]:
        """Plan stacks, and save the plans in `out`. Their producers are planned too, but not returned.

        Raises `PlanError` if a stack cannot be planned, and `GuardError` if its state is in doubt.
        """
        options = with_inherited_flags(options, "plan")
        with (
            self._session(options, stacks, only_looks=True, selects=True) as session,
            self._reviewers(reviewer) as reviewers,
        ):
            selection = Selection(session, stacks)
            planner = Planner(session, selection.names, reviewers, only_shown=True)
            wanted = {
                *planner.chosen,
                *(() if options.targets else selection.producers_to_plan(planner.chosen)),
            }
            names = [name for name in session.stacks if name in wanted]
            session.check_variables(names)
            for complaint in session.removed_stacks():
                self.observer.warning("", f"{complaint.message} That will stop a deploy.\n{complaint.hint}")
            planned = planner.plan_all(names, session.open_all(names)) if names else {}
            plans = [
                each.plan
                for name, each in planned.items()
                if name in planner.chosen or each.plan.status == "failed"
            ]
            if failed := [plan for plan in plans if plan.status == "failed"]:
                raise PlanError(f"cannot plan {', '.join(p.stack for p in failed)}.", _errors(failed), plans)
            if out is not None:
                from terraloom.workflow.plan.saved import save_plans

                save_plans(session, {name: planned[name] for name in planner.chosen}, Path(out))
            return plans

    def deploy(
        self,
        *stacks: str,
        approve: Approver | Literal[True],
        reviewer: Reviewer | Sequence[Reviewer] | None,
        options: Options = _DEFAULTS,
        plan: str | os.PathLike[str] | None = None,
    ) -> list[StackResult]:
        """Plan and apply stacks, or apply those of a saved `plan`.

        Stacks that these depend on, and that are not chosen, must be deployed and up to date.
        `approve` is True, or is asked about each plan. `reviewer` is one reviewer or several, and has no
        default, so that nobody goes without by accident: pass `terraloom.pools.review_plan`.
        Renames, loss of data, protection and the project's policies are always reviewed.
        Raises `GuardError` or `ReviewError` before anything is touched, and `RunError` if a stack is left
        unfinished.
        """
        approver = _approver(approve)
        options = with_inherited_flags(options, "apply", approved=approve is True, saved=plan is not None)
        with self._session(options, stacks, selects=True) as session, self._reviewers(reviewer) as reviewers:
            if plan is not None:
                from terraloom.workflow.plan.saved import load_plans

                if options.targets or options.replace or options.refresh_only or options.changed is not None:
                    raise ProjectError(
                        "a saved plan is applied as it is; give targets and the like to `plan`."
                    )
                check_no_removed_stacks(session)
                session.check_variables(())
                planner, saved = load_plans(session, Path(plan), stacks, reviewers)
                return self._outcome(Deployer(session, planner, approver).deploy_saved(saved))
            selection = Selection(session, stacks)
            producers = selection.producers_to_plan(selection.names)
            session.check_variables([*selection.names, *producers])
            planner = Planner(session, selection.names, reviewers)
            return self._outcome(Deployer(session, planner, approver).deploy(producers))

    def destroy(
        self, *stacks: str, approve: Approver | Literal[True], options: Options = _DEFAULTS
    ) -> list[StackResult]:
        """Destroy stacks, dependants first. Names and globs also match stacks that have left the app.

        `approve` and the errors are those of `deploy`.
        """
        approver = _approver(approve)
        options = with_inherited_flags(options, "destroy", approved=approve is True)
        with self._session(options, stacks) as session:
            names = select(session.stacks, stacks, session.removed)
            for name in names:
                if name in session.removed and not removed.is_empty(session.workdir(name)):
                    removed.restore(session.workdir(name))
            session.check_variables(names)
            return self._outcome(Deployer(session, Planner(session, names, ()), approver).destroy())

    def move(
        self,
        old: str,
        new: str,
        *,
        approve: Callable[[Sequence[Move]], bool] | Literal[True],
        options: Options = _DEFAULTS,
    ) -> MoveResult | None:
        """Move state from `old` to `new`, each a `STACK/path` or a `STACK:ADDRESS`, after the code has moved.

        `approve` is True, or is given the moves. The result is None if it declines. Raises `ProjectError` if
        the places do not match the app and the state, and `GuardError` if an object would be lost.
        """
        from terraloom.workflow.move.mover import move

        options = with_inherited_flags(options, "state")
        with self._session(options) as session:
            return move(session, old, new, approve if callable(approve) else lambda _: approve is True)

    def outputs(self, *stacks: str, options: Options = _DEFAULTS) -> dict[str, tuple[StackOutput, ...]]:
        """The outputs in each stack's state, with their real values."""
        options = with_inherited_flags(options, "output")
        with self._session(options, stacks) as session:
            names = select(session.stacks, stacks)
            session.check_variables(names)
            session.require_open(names)
            # All are read first, because a reader may repeat a producer's secret.
            states = run_in_order(
                dict.fromkeys(names, ()),
                lambda name, _: read_state(session.workdir(name)),
                options.parallelism,
            )
            return {
                name: stack_outputs(session.stacks[name], state, session.secrets)
                for name, state in states.items()
            }

    def exec(self, stack: str, arguments: Sequence[str], *, options: Options = _DEFAULTS) -> int:
        """Run any engine command in a stack's folder, on this process's own input and output."""
        with self._session(options, [stack]) as session:
            name, *others = select(session.stacks, [stack], session.removed)
            if others:
                raise ProjectError(f'"{stack}" matches {len(others) + 1} stacks, and exec runs in just one.')
            return pass_through(session, name, arguments)

    def forget(self, stack: str, *, options: Options = _DEFAULTS) -> None:
        """Stop guarding a stack that has left the app. Its state and resources stay as they are."""
        with self._session(options) as session:
            if stack not in session.removed:
                raise ProjectError(f'"{stack}" is not a stack that has left the app.')
            for state in (self.root / default_state_file(stack), session.workdir(stack).files.home):
                if state.exists():
                    self.observer.warning("", f"{state.name} is guarded for as long as it is in the project.")
            removed.forget(session.workdir(stack), locks=True)

    @contextmanager
    def _session(
        self, options: Options, named: Sequence[str] = (), *, only_looks: bool = False, selects: bool = False
    ) -> Iterator[Session]:
        if options.changed is not None and not selects:
            raise ProjectError("`changed` is only for validate, plan and deploy.", "Name the stacks.")
        if not options.skip_synth:
            app_command(self.settings)
        with project_lock(self.root, self.outdir, options.lock_timeout, self.observer):
            if options.skip_synth:
                stacks = last_output(self.root, self.outdir, self.observer)
            else:
                check_bindings(self.settings, self.observer)
                stacks = synthesize(self.settings, self.outdir, self.observer)
            with (
                self.stop.on_signals(),
                tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=private_folder(self.root)) as scratch,
            ):
                session = Session(
                    self.settings,
                    self.root,
                    stacks,
                    options,
                    self.observer,
                    Path(scratch),
                    self.stop,
                    only_looks,
                    named,
                )
                with session.at_end:
                    yield session

    @contextmanager
    def _reviewers(self, given: Reviewer | Sequence[Reviewer] | None) -> Iterator[list[Reviewer]]:
        with loaded_policies(str(self.root), self.settings.policies) as policies:
            yield [*([given] if callable(given) else given or ()), *policies]

    def _outcome(self, results: list[StackResult]) -> list[StackResult]:
        if (
            any(result.status in ("failed", "blocked", "interrupted") for result in results)
            or self.stop.requested
        ):
            unfinished = ", ".join(f"{each.stack} ({each.status})" for each in results if not each.succeeded)
            raise RunError(f"not every stack finished: {unfinished}.", _errors(results), results)
        return results


def _errors(reports: Sequence[StackPlan | StackResult]) -> str:
    return "\n".join(str(item) for each in reports for item in each.diagnostics if item.severity == "error")


def _approver(approve: Approver | Literal[True]) -> Approver | None:
    if approve is not True and not hasattr(approve, "approve"):
        raise ProjectError(f"`approve` must be True or an Approver, not {approve!r}.")
    return None if approve is True else approve
