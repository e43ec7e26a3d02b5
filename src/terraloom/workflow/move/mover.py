"""Move objects between two states, in steps of which any may be the last.

The engine writes one state at a time, under its lock, and refuses if another write has come between. So the
old state is marked first, then the new one gains the objects, and then the old one loses both. While the mark
is there no run accepts a plan of the old stack, which would delete the objects.
"""

from __future__ import annotations

import json
import shlex
import time
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from terraloom._support.aside import write_file
from terraloom.errors import GuardError, ProjectError
from terraloom.errors.wording import counted
from terraloom.plans.addresses import block_address, enclosing
from terraloom.plans.findings import Finding
from terraloom.plans.state import parse_state
from terraloom.plans.state_moves import (
    MOVING,
    Stored,
    instances,
    moved_address,
    relocated,
    type_at,
    unfinished_move,
    with_instances,
)
from terraloom.workflow.deploy.deployer import Deployer
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.records import private_folder
from terraloom.workflow.model.results import Decision, Move, MoveResult, StackPlan
from terraloom.workflow.model.stacks import upstream
from terraloom.workflow.move.places import address_moves, read_place
from terraloom.workflow.plan.planner import Planner
from terraloom.workflow.stack.commands import read
from terraloom.workflow.stack.session import Session
from terraloom.workflow.stack.state_reading import read_state
from terraloom.workflow.stack.workdir import Workdir

_Document = dict[str, Any]


def move(
    session: Session, old: str, new: str, approve: Callable[[Sequence[Move]], bool]
) -> MoveResult | None:
    """None if it was not approved."""
    was, now = read_place(old, [*session.stacks, *session.removed]), read_place(new, session.stacks)
    if was.stack == now.stack:
        raise ProjectError(
            "both places are in one stack.", "Within a stack, call moved_from(construct, old_id)."
        )
    source, target = session.workdir(was.stack), session.workdir(now.stack)
    # A stack of the app has files in its folder. One that has left may have, or else a kept copy.
    if not (configuration_files(source.folder) or source.records.deployed_constructs()):
        raise ProjectError(
            f'stack "{was.stack}" has left the app, and its configuration is not on this machine.',
            "Put the stack back with nothing but its backend, until the move is done.",
        )
    session.require_open([was.stack, now.stack])
    leaving, arriving = _pull(source), _pull(target)
    command = shlex.join(["terraloom", "move", old, new])
    if (unfinished := _mark(leaving)) and unfinished != command:
        raise unfinished_move(was.stack, unfinished)
    if other := _mark(arriving):
        raise unfinished_move(now.stack, other)

    stored, there = instances(leaving), instances(arriving)
    blocks = address_moves(was, now, target.stack, stored)
    addresses = {address: to for address in stored if (to := moved_address(address, blocks))}
    new_blocks = set(blocks.values())
    landed = [address for address in there if not enclosing(address).isdisjoint(new_blocks)]
    if not addresses and not landed:
        raise ProjectError(
            f'the state of stack "{was.stack}" has nothing that was at {old}.',
            f"It has no {', '.join(list(blocks)[:3])}. Check the path, or give both as STACK:ADDRESS.",
        )
    in_app = source.stack.metadata["constructs"] if was.stack in session.stacks else {}
    for path, line in (in_app[address] for address in blocks if address in in_app):
        raise ProjectError(
            f"the app still has {path}, so it would be created again.",
            "Take it out of the old stack first.",
            where=line,
        )
    for address, to in addresses.items():
        if type_at(address) != type_at(to):
            raise ProjectError(f"{address} cannot become {to}.", "Name two things of the same type and form.")
        # Objects on two servers may have one id, so an equal id counts only where this move has been before.
        if to in there and not (unfinished and stored[address].is_same(there[to])):
            raise _occupied(was.stack, address, to)
    moves = tuple(
        Move(f"{was.stack}:{address}", f"{now.stack}:{to}", target.stack.origin(to)[0])
        for address, to in addresses.items()
    )
    backups = None
    if moves:
        if not approve(moves):
            return None
        backups = _back_up(session.root, {source: leaving, target: arriving})
        protected = source.records.protected
        heirs = (to for address, to in blocks.items() if block_address(address) in protected)
        target.records.protect({block_address(to): target.stack.origin(to)[0] for to in heirs})

        _push(target, arriving)  # Changes nothing, but waits for its lock before the other state is touched.
        mark = {MOVING: {"value": command, "type": "string"}}
        _push(source, with_instances(leaving | {"outputs": leaving["outputs"] | mark}, stored))
        arrivals = {to: relocated(stored[address], blocks) for address, to in addresses.items()}
        _change(target, expected=there, add=arrivals)
        _change(source, expected=stored, add={}, drop=addresses)
    plans = _prove(session, was.stack, now.stack, {*addresses.values(), *landed})
    return MoveResult(moves, backups, plans)


def _mark(state: _Document) -> str:
    return str(state["outputs"].get(MOVING, {}).get("value", ""))


def _occupied(source: str, address: str, to: str) -> GuardError:
    let_go = shlex.join(["terraloom", "exec", source, "--", "state", "rm", address])
    return GuardError(
        f"the new stack has an object of its own at {to}.",
        f'One of the two would be lost. To keep that one, deploy "{source}". Or remove it with '
        f"`terraloom destroy --target`, and move again.\nIf it is the same object, imported, run `{let_go}`.",
    )


def _pull(workdir: Workdir) -> _Document:
    text = read(workdir, "state pull")
    if not parse_state(text, workdir.context.secrets).lineage:
        return {"version": 4, "serial": 0, "lineage": str(uuid.uuid4()), "outputs": {}, "resources": []}
    document: _Document = json.loads(text)
    return document | {"outputs": document.get("outputs") or {}}


def _push(workdir: Workdir, state: _Document) -> None:
    file = workdir.context.scratch / "moving.tfstate"
    write_file(file, json.dumps(state), private=True)
    with workdir.phase("moving"):
        read(workdir, f"state push -lock-timeout={workdir.context.options.lock_timeout:.3f}s", str(file))
    workdir.remember(workdir.target().holding(read_state(workdir)))


def _change(
    workdir: Workdir, *, expected: Mapping[str, Stored], add: dict[str, Stored], drop: Collection[str] = ()
) -> None:
    """Some backends choose their own serial and lineage, so each write starts from a fresh read."""
    state = _pull(workdir)
    present = instances(state)
    if present.keys() != expected.keys() or not all(
        each.is_same(expected[at]) for at, each in present.items()
    ):
        raise GuardError(
            f'another run changed the state of stack "{workdir.stack.name}" during the move.',
            "Nothing is lost. Run the same command again.",
        )
    outputs = {name: output for name, output in state["outputs"].items() if name != MOVING}
    kept = {address: each for address, each in present.items() if address not in drop}
    _push(workdir, with_instances(state | {"outputs": outputs}, add | kept))


def _back_up(root: Path, states: Mapping[Workdir, _Document]) -> Path:
    folder = private_folder(root) / "backups" / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    for workdir, state in states.items():
        # A local file is copied as it is, so that an encrypted one stays so.
        file = workdir.state_file
        content = file.read_bytes() if file and file.exists() else json.dumps(state, indent=2)
        write_file(folder / f"{workdir.stack.name}.tfstate", content, private=True)
    return folder


class _LinksOnly:
    def approve(self, plan: StackPlan) -> Decision:
        return Decision.DISMISS if plan.changes else Decision.APPROVE

    def allow_disruption(self, plan: StackPlan, finding: Finding) -> bool:
        return False


def _prove(session: Session, source: str, target: str, moved: set[str]) -> tuple[StackPlan, ...]:
    """Plan both stacks and their readers. If only the links between them change, deploy those."""
    readers = {
        name for name, stack in session.stacks.items() if {source, target} & stack.metadata["reads"].keys()
    }
    wanted = {source, target, *readers} & session.stacks.keys()
    wanted |= upstream(session.stacks, wanted)
    names = [name for name in session.stacks if name in wanted]
    planner = Planner(session, names, ())
    planned = planner.plan_all(names, session.open_all(names))
    plans = {name: each.plan for name, each in planned.items()}
    arrived = plans[target]
    lost = [
        each for each in arrived.changes if each.address in moved and each.action in ("delete", "replace")
    ]
    if lost or arrived.status in ("failed", "deferred"):
        reason = (
            f"{counted(len(lost), 'object')} would be lost in the next deploy, such as {lost[0].address}"
            if lost
            else "the new stack cannot be planned yet"
        )
        raise GuardError(
            f"the state has moved, but {reason}.",
            f"See `terraloom plan {shlex.quote(target)}`, and make the program agree with what exists.",
        )
    is_quiet = all(plan.status not in ("failed", "deferred") and not plan.changes for plan in plans.values())
    if is_quiet and any(plan.has_changes for plan in plans.values()):
        results = Deployer(session, planner, _LinksOnly()).deploy_planned(planned)
        return tuple(
            StackPlan(each.stack, "unchanged") if each.succeeded else plans[each.stack] for each in results
        )
    return tuple(plans.values())
