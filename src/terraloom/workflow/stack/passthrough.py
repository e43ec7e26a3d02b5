"""Run an engine command of the user's own, and take note of what it did to the stack."""

from collections.abc import Sequence
from contextlib import suppress

from terraloom.engine import Engine, Stop
from terraloom.errors import TerraloomError
from terraloom.plans.protection import check_bare_apply
from terraloom.plans.state_moves import MOVING, unfinished_move
from terraloom.workflow.model.state_files import ERRORED_STATE
from terraloom.workflow.stack import guards, initialising, removed
from terraloom.workflow.stack.commands import attach
from terraloom.workflow.stack.session import Session
from terraloom.workflow.stack.state_reading import read_state
from terraloom.workflow.stack.workdir import Workdir, extra_file

_APPLY = ("apply", "destroy", "refresh")
_EDIT_STATE = ("import", "taint", "untaint", "state mv", "state rm", "state push", "state replace-provider")


def pass_through(session: Session, name: str, arguments: Sequence[str]) -> int:
    command = " ".join(arguments[: 2 if arguments[0] in ("state", "providers") else 1])
    if command in ("init", "providers lock"):
        if name not in session.stacks:
            removed.restore(session.workdir(name))
        return _repair(session.workdir(name), arguments)
    # A state that is in doubt can be looked at and mended, but not built on.
    workdir = session.open(name, recovering=command not in _APPLY)
    if command in _APPLY:
        guards.check_state(workdir)
        _check_bare_apply(workdir, arguments)
    if command == "workspace":
        workdir.prepare_home(always=True)
    errored = guards.errored_state(workdir) if command == "state push" else None
    if errored and arguments[-1] == ERRORED_STATE:
        arguments = [*arguments[:-1], str(errored)]
    with extra_file(workdir, "links_override", workdir.links):
        code = attach(workdir, arguments)
    initialising.keep_lock(workdir)
    workdir.files.keep_errored(workdir.workspace)
    is_pushed = command == "state push" and code == 0
    if is_pushed and errored and (workdir.folder / arguments[-1]).resolve() == errored.resolve():
        workdir.files.set_aside(errored, "recovered")
    if command in (*_APPLY, *_EDIT_STATE):
        with suppress(TerraloomError):  # The engine has said what is wrong, and the next run looks again.
            state, target = read_state(workdir, Engine(session.engine.path, Stop())), workdir.target()
            # Editing a state that is in doubt does not make it the right one. Pushing one says that it is.
            if is_pushed or not guards.shortfall(state, guards.recorded_for(workdir, state)):
                workdir.remember(target.holding(state))
    workdir.keep_selection()
    return code


def _check_bare_apply(workdir: Workdir, arguments: Sequence[str]) -> None:
    """No review sees this command's plan, so it may not run where it could delete what must stay."""
    state, metadata = read_state(workdir), workdir.stack.metadata
    if MOVING in state.outputs:
        raise unfinished_move(workdir.stack.name, state.outputs[MOVING].value)
    if arguments[0] != "refresh":
        is_destroy = any(word.lstrip("-") in ("destroy", "destroy=true") for word in arguments)
        staying = () if is_destroy else metadata["constructs"]
        check_bare_apply(workdir.records.protected, metadata["notes"], state.resources, staying)


def _repair(workdir: Workdir, arguments: Sequence[str]) -> int:
    """These are for when our own `init` fails, so it does not come first."""
    with initialising.by_hand(workdir):
        code = attach(workdir, arguments)
    options, others = initialising.split_backend_options(arguments)
    if code == 0 and (options or {"-reconfigure", "-migrate-state"} & set(others)):
        workdir.records.update_private({"backend_options": options})
    return code
