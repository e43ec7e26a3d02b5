"""Apply one saved plan, and remember what it left."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from terraloom._support.aside import write_file
from terraloom.engine import Engine, Stop
from terraloom.engine.runner import Event
from terraloom.errors import GuardError, TerraloomError
from terraloom.plans.addresses import block_address
from terraloom.plans.state import State
from terraloom.workflow.model.deployments import Creation
from terraloom.workflow.model.results import (
    Diagnostic,
    Progress,
    ResultStatus,
    StackPlan,
    StackResult,
    diagnostics_of,
)
from terraloom.workflow.model.state_files import ERRORED_STATE
from terraloom.workflow.plan.plan_files import PlanFile
from terraloom.workflow.stack import guards
from terraloom.workflow.stack.arguments import common_flags
from terraloom.workflow.stack.commands import stream
from terraloom.workflow.stack.outputs import stack_outputs
from terraloom.workflow.stack.state_reading import read_state, state_at, workspaces_at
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
    problems: list[Diagnostic] = []
    under_way: set[str] = set()
    target = workdir.target()

    def report(event: Event) -> None:
        if "state" in event:
            problems.extend(diagnostics_of(_keep_dump(workdir, event["state"])))
        elif state := _STATES.get(event.get("type", "")):
            hook = event["hook"]
            address, text = hook["resource"]["addr"], context.secrets.hide(hook.get("output", ""))
            action, seconds = hook.get("action", ""), int(hook.get("elapsed_seconds", 0))
            if (state, action) == ("done", "create"):
                id = hook.get("id_value", "") if hook.get("id_key") == "id" else ""
                workdir.records.deployments.note(Creation.of(target, address, id))
            progress = Progress(stack.name, address, stack.origin(address)[0], action, state, seconds, text)  # type: ignore[arg-type]
            context.observer.progress(progress)
            if state in ("done", "failed"):
                ended.append(progress)
            if action == "create" and state in ("started", "done", "failed"):
                (under_way.add if state == "started" else under_way.discard)(address)

    with workdir.busy, workdir.phase("applying" if plan_file.has_changes else "checking"):
        workdir.check_unchanged()
        if success != "destroyed":
            workdir.records.keep_configuration(workdir.folder)
        read_diagnostics: Callable[[], list[Diagnostic]] = list
        code = 0
        state = _state_if_current(plan_file)
        # The cloud backend refuses a plan without changes. Elsewhere, applying one saves what it has found.
        if state is None and (plan_file.has_changes or workdir.backend["type"] != "cloud"):
            command = ["apply", *common_flags(context.options), str(plan_file.file)]
            code, read_diagnostics = stream(workdir, command, workdir.folder, report)
        try:
            if not problems:
                workdir.files.keep_errored(workdir.workspace)
                guards.check_errored_state(workdir)
                # Also after an interrupt: the state tells which values the errors must not show.
                state = state or read_state(workdir, Engine(context.engine.path, Stop()))
                _remember(workdir, state, plan, has_succeeded=code == 0, partial=partial)
        except TerraloomError as error:
            problems += diagnostics_of(error)
    if under_way and code < 0:
        summary = f"the engine was killed while it was creating {', '.join(sorted(under_way))}."
        problems.append(Diagnostic("error", summary, "Look whether that exists before you deploy again."))
    diagnostics = (*(item for item in read_diagnostics() if item not in plan.diagnostics), *problems)
    result = StackResult(
        stack.name, "failed", plan, "", diagnostics, (), time.monotonic() - started, (*ended,)
    )
    if code == 0 and state is not None and not problems:
        return result._replace(status=success, outputs=stack_outputs(stack, state, context.secrets))
    if context.stop.requested and not problems:
        # The engine reports being stopped as an error of each resource that was in flight.
        return result._replace(status="interrupted", reason="its state is saved")
    return result


def _state_if_current(plan_file: PlanFile) -> State | None:
    """The state, if it already is all that applying this plan would write."""
    if plan_file.has_changes or plan_file.has_drift or not (planned := plan_file.state()):
        return None
    state = read_state(plan_file.workdir)
    is_same = (state.lineage, state.serial, state.content) == (
        planned.lineage,
        planned.serial,
        planned.content,
    )
    return state if is_same and state.serial else None


def _keep_dump(workdir: Workdir, dump: object) -> GuardError:
    """The engine could write its state nowhere, as on a full disk, and has sent it here as a last resort."""
    text = dump if isinstance(dump, str) else json.dumps(dump, indent=2)
    with suppress(OSError):
        workdir.files.keep_errored(workdir.workspace)
    with suppress(OSError):
        workdir.files.make_home()
        workdir.files.set_aside(file := workdir.files.errored(workdir.workspace), "earlier")
        write_file(file, text, private=True)
        return guards.errored(workdir, file, ERRORED_STATE)
    for folder in (os.environ.get("TMPDIR"), "/tmp", Path.home(), "/dev/shm"):
        with suppress(OSError):
            if folder and os.path.isdir(folder):
                write_file(
                    file := Path(folder, f"terraloom-{os.urandom(6).hex()}.tfstate"), text, private=True
                )
                return guards.errored(workdir, file, str(file))
    return GuardError(
        f"the state of {workdir.title} could not be written anywhere.",
        f"This is its only copy, secrets included. Save it, and give it to `state push`:\n{text}",
    )


def _remember(workdir: Workdir, state: State, plan: StackPlan, *, has_succeeded: bool, partial: bool) -> None:
    """Record what an apply left. Raises if the state lacks what the engine has reported as created."""
    deployments, target = workdir.records.deployments, workdir.target()
    reads = {producer: read["outputs"] for producer, read in workdir.stack.metadata["reads"].items()}
    is_whole = has_succeeded and not partial
    is_in_app = workdir.stack.name in workdir.context.stacks
    if not guards.shortfall(state, guards.recorded_for(workdir, state)):
        deployment = target.holding(state)._replace(reads=reads if is_whole else None)
        workdir.remember(deployment, has_changed=any(change.action != "read" for change in plan.changes))
    needs = workdir.stack.dependencies if is_whole and is_in_app else workdir.needs
    workdir.records.update_private({"dependencies": sorted(needs)})
    lacking = [each for each in deployments.unsaved(target) if not (has_succeeded or each.is_in(state))]
    deployments.settle(target, lacking)
    if lacking:
        raise guards.not_saved(workdir, lacking)
    if is_whole:
        _forget_protection_of_the_deleted(workdir, state)


def _forget_protection_of_the_deleted(workdir: Workdir, state: State) -> None:
    """Once a block is in neither the app nor any workspace's state, there is nothing left to protect."""
    records = workdir.records
    gone = records.protected.keys() - workdir.stack.metadata["constructs"].keys()
    gone -= set(map(block_address, state.resources))
    if not gone or any(
        each.place != workdir.target().place and each.choice for each in records.deployments.shared
    ):
        return
    with suppress(TerraloomError):  # In doubt it stays protected.
        listed = workspaces_at(workdir, workdir.backend)
        for each in records.deployments.shared:
            if (
                each.place != workdir.target(workdir.backend, each.workspace).place
                or each.workspace not in listed
            ):
                return
        for workspace in set(listed) - {workdir.workspace}:
            other = state_at(workdir, workdir.backend, workspace)
            gone -= set(map(block_address, other.resources))
        records.update_shared(
            {"protected": {a: path for a, path in records.protected.items() if a not in gone}}
        )
