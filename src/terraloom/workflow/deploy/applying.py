"""Apply one saved plan, and remember what it left."""

from __future__ import annotations

import os
import time

from terraloom.engine import Engine, Stop
from terraloom.engine.runner import Event
from terraloom.errors import GuardError, TerraloomError
from terraloom.plans.state import State
from terraloom.workflow.model.records import Deployment
from terraloom.workflow.model.results import (
    Diagnostic,
    Progress,
    ResultStatus,
    StackPlan,
    StackResult,
    diagnostics_of,
)
from terraloom.workflow.plan.plan_files import PlanFile
from terraloom.workflow.stack.arguments import apply_variable_flags, common_flags
from terraloom.workflow.stack.commands import stream
from terraloom.workflow.stack.guards import check_errored_state
from terraloom.workflow.stack.outputs import stack_outputs
from terraloom.workflow.stack.state_reading import read_state
from terraloom.workflow.stack.workdir import Workdir

_STATES = {
    "apply_start": "started",
    "apply_progress": "running",
    "apply_complete": "done",
    "apply_errored": "failed",
    "provision_progress": "output",
}


def apply_plan_file(
    plan_file: PlanFile, plan: StackPlan, success: ResultStatus, *, partial: bool
) -> StackResult:
    workdir, started = plan_file.workdir, time.monotonic()
    context, stack = workdir.context, workdir.stack
    if plan_file.is_preview:
        raise GuardError(f'the plan of stack "{stack.name}" is a preview, which cannot be applied.')

    ended: list[Progress] = []

    def report(event: Event) -> None:
        if state := _STATES.get(event.get("type", "")):
            hook = event["hook"]
            address, text = hook["resource"]["addr"], context.secrets.hide(hook.get("output", ""))
            action, seconds = hook.get("action", ""), int(hook.get("elapsed_seconds", 0))
            progress = Progress(stack.name, address, stack.origin(address)[0], action, state, seconds, text)  # type: ignore[arg-type]
            context.observer.progress(progress)
            if state in ("done", "failed"):
                ended.append(progress)

    with workdir.busy, workdir.phase("applying" if plan_file.has_changes else "checking"):
        workdir.check_unchanged()
        if success != "destroyed":
            workdir.records.keep_configuration(workdir.folder)
        flags = [*common_flags(context.options), *apply_variable_flags(workdir)]
        command = ["apply", *flags, str(plan_file.file)]
        code, read_diagnostics = stream(
            workdir, command, workdir.folder, report, _overruled_variables(plan_file)
        )
        state: State | None = None
        problems: list[Diagnostic] = []
        try:
            check_errored_state(workdir)
            # Also after an interrupt: the state tells which values the errors must not show.
            state = read_state(workdir, Engine(context.engine.path, Stop()))
        except TerraloomError as error:
            problems += diagnostics_of(error)
        if state is not None:
            _remember(workdir, state, is_whole=code == 0 and not partial)
    diagnostics = (*(item for item in read_diagnostics() if item not in plan.diagnostics), *problems)
    result = StackResult(
        stack.name, "failed", plan, "", diagnostics, (), time.monotonic() - started, (*ended,)
    )
    if code == 0 and state is not None:
        return result._replace(status=success, outputs=stack_outputs(stack, state))
    if context.stop.requested and not problems:
        # The engine reports being stopped as an error of each resource that was in flight.
        return result._replace(status="interrupted", reason="its state is saved")
    return result


def _overruled_variables(plan_file: PlanFile) -> dict[str, None]:
    """OpenTofu refuses to apply a plan while a TF_VAR_ variable disagrees with it, even one that had lost."""
    given = [name for name in plan_file.workdir.configuration.variables if f"TF_VAR_{name}" in os.environ]
    planned = plan_file.document().get("variables", {}) if given else {}
    return {
        f"TF_VAR_{name}": None
        for name in given
        if name in planned
        and not plan_file.workdir.configuration.variables[name].ephemeral
        and planned[name].get("value") != os.environ[f"TF_VAR_{name}"]
    }


def _remember(workdir: Workdir, state: State, *, is_whole: bool) -> None:
    reads = {producer: read["outputs"] for producer, read in workdir.stack.metadata["reads"].items()}
    deployment = Deployment(
        lineage=state.lineage,
        serial=state.serial,
        resources=len(state.resources),
        reads=reads if is_whole else None,
    )
    is_in_app = workdir.stack.name in workdir.context.stacks
    needs = workdir.stack.dependencies if is_whole and is_in_app else workdir.needs
    deployments = {**workdir.records.private.get("deployments", {}), workdir.workspace: deployment}
    workdir.records.update_private({"deployments": deployments, "dependencies": sorted(needs)})
