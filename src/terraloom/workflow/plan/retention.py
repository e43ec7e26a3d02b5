"""Keep an output that the app has dropped for as long as a deployed stack still reads it."""

from __future__ import annotations

from terraloom.errors import Interrupted, TerraloomError
from terraloom.project.file_names import CROSS_STACK_PREFIX
from terraloom.workflow.plan.plan_files import PlanFile, make_plan_file
from terraloom.workflow.plan.previews import expression
from terraloom.workflow.stack.removed import is_empty
from terraloom.workflow.stack.session import Session
from terraloom.workflow.stack.state_reading import read_state


def outputs_to_retain(plan_file: PlanFile, session: Session) -> tuple[dict[str, str], dict[str, list[str]]]:
    """For each output that the plan would take from under a reader: its present value, and its readers."""
    producer = plan_file.workdir.stack.name
    changes = plan_file.document().outputs if plan_file.has_changes else {}
    dropped = {
        name
        for name, change in changes.items()
        if name.startswith(CROSS_STACK_PREFIX) and change.action == "delete"
    }
    readers: dict[str, list[str]] = {}
    for other in [*session.stacks, *session.removed] if dropped else ():
        for name in _still_read(session, other, producer, dropped) if other != producer else ():
            readers.setdefault(name, []).append(other)
    if not readers:
        return {}, {}
    outputs = read_state(plan_file.workdir).outputs
    return {name: expression(outputs[name].value, outputs[name].type) for name in readers}, readers


def _still_read(session: Session, consumer: str, producer: str, outputs: set[str]) -> set[str]:
    """Those of the outputs that a stack, as it is deployed, may read. In doubt, it does."""
    workdir = session.workdir(consumer)
    try:
        if consumer not in session.stacks and is_empty(workdir):
            return set()
        state = read_state(session.open(consumer))
        # The state lists all that its data sources saw, whether the configuration used it or not.
        seen = outputs & {name for names in state.remote_outputs.values() for name in names}
        if not seen:
            return seen
        for deployed in workdir.records.deployments.of(workdir.workspace):
            if deployed.reads is not None and (deployed.lineage, deployed.serial) == (
                state.lineage,
                state.serial,
            ):
                return seen.intersection(deployed.reads.get(producer, ()))
        # Deployed from elsewhere. If it matches the app, which no longer reads them, then neither does it.
        return seen if consumer not in session.stacks or make_plan_file(workdir, ()).has_changes else set()
    except Interrupted:
        raise
    except TerraloomError:
        return outputs
