"""Suspected renames, each with the line of Python or the command that keeps the object."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from keyword import iskeyword

from terraloom.plans.addresses import block_address
from terraloom.plans.findings import Finding, Notes
from terraloom.plans.reading import Plan
from terraloom.plans.twins import Object, Twins, find_twins
from terraloom.project.logical_ids import logical_id
from terraloom.workflow.model.results import Rename
from terraloom.workflow.model.stacks import Stack

_MOST_CANDIDATES = 10
_IF_MOVED = "If it was moved, `terraloom move` keeps it."
_Ids = tuple[str, ...]


def find_renames(plan: Plan, others: Iterable[Plan], stacks: Mapping[str, Stack]) -> list[Rename]:
    """For what `plan` deletes: twins in its own stack, or else in the plans of `others`."""
    deleted = [
        Object(plan.stack, change.address, change.type, change.before)
        for change in plan.changes
        if change.action == "delete" and not change.deposed
    ]
    if not deleted:
        return []
    found = find_twins(deleted, _created([plan]))
    matched = {twins.old.address for twins in found}
    if rest := [each for each in deleted if each.address not in matched]:
        found += find_twins(rest, _created(others))
    advice = _Advice(stacks, plan.former_paths)
    return sorted(advice.rename(twins) for twins in found)


def former_paths(plan: Plan, deployed: Callable[[], Mapping[str, Sequence[str]]]) -> dict[str, str]:
    """The construct paths of blocks that have left the app: as last `deployed`, or from their names."""
    gone = {
        block_address(each.address) for each in plan.changes if each.action == "delete"
    } - plan.constructs.keys()
    known = deployed() if gone else {}
    paths = {address: known[address][0] for address in gone if address in known}
    for address in gone - paths.keys():
        if ids := _old_path(address.rpartition(".")[2], ()):
            paths[address] = "/".join((plan.stack, *ids))
    return paths


def review_renames(plan: Plan, /, *, notes: Notes) -> list[Finding]:
    """For a plan that comes with no program."""
    return [finding(each, plan.stack) for each in find_renames(plan, (), {})]


def early_twins(plan: Plan, left_behind: Iterable[Plan], stacks: Mapping[str, Stack]) -> Iterator[Finding]:
    """For what `plan` creates while a stack that this run leaves alone has yet to delete its twin."""
    created = {change.address for change in plan.changes if change.action == "create"}
    for other in left_behind:
        for rename in find_renames(other, [plan], stacks):
            if rename.new in created:
                message = f"It would be created, while stack {other.stack} still has its twin {rename.old}."
                yield Finding(rename.new, "rename", message, "disruption", _IF_MOVED, rename.fix)


def finding(rename: Rename, stack: str) -> Finding:
    if not rename.new:
        among = f" ({', '.join(rename.candidates)})" if rename.candidates else ""
        message = f"It would be deleted while its twins are created{among}, and they cannot be told apart."
        why = "If it was renamed, say which one it became, with moved_from() or a moved block."
    elif rename.stack != stack:
        message = f"It would be deleted, and created again in stack {rename.stack} as {rename.new}."
        why = _IF_MOVED
    else:
        message = f"It would be deleted, and created again as {rename.new}."
        why = f"If it was renamed, one line after {rename.source} keeps it." if rename.source else ""
    return Finding(rename.old, "rename", message, "disruption", why, rename.fix)


def _created(plans: Iterable[Plan]) -> Iterator[Object]:
    for plan in plans:
        for change in plan.changes:
            if change.arrives:
                yield Object(
                    plan.stack, change.address, change.type, change.after, plan.expressions(change.address)
                )


class _Advice:
    def __init__(self, stacks: Mapping[str, Stack], former_paths: Mapping[str, str]) -> None:
        self._stacks, self._former_paths = stacks, former_paths
        self._trees: dict[str, dict[_Ids, set[_Ids]]] = {}
        self._moves_whole: dict[object, bool] = {}

    def rename(self, twins: Twins) -> Rename:
        old, new = twins.old, twins.new[0]
        if not twins.is_certain:
            few = twins.new if len(twins.new) <= _MOST_CANDIDATES else ()
            names = (
                each.address if each.stack == old.stack else f"{each.stack}:{each.address}" for each in few
            )
            return Rename(old.address, "", candidates=tuple(names))
        stack = self._stacks.get(new.stack)
        path, source = stack.origin(new.address) if stack else ("", "")
        old_block, new_block = block_address(old.address), block_address(new.address)
        # If only the block's own name differs, one move covers every instance.
        is_whole = old.address.removeprefix(old_block) == new.address.removeprefix(new_block)
        first, second = (old_block, new_block) if is_whole else (old.address, new.address)
        ids = stack.ids(path) if stack else ()
        was, name = None, old_block.rpartition(".")[2]
        if is_whole and ids:
            former = self._stacks[old.stack].ids(self._former_paths.get(old_block, ""))
            # A name that the program chose itself does not follow from a path.
            was = former if former and logical_id("/".join(former)) == name else _old_path(name, ids)
        if stack and was:
            depth = len(ids)
            was, ids = self._outermost(old.stack, was, new.stack, ids)
            scopes: dict[str, str] = stack.metadata.get("scopes", {})
            source = scopes.get(path.rsplit("/", depth - len(ids))[0], source)
        if stack is None:
            fix = f"moved {{\n  from = {first}\n  to   = {second}\n}}"
        elif old.stack != new.stack:
            places = [f"{old.stack}:{first}", f"{new.stack}:{second}"]
            places = ["/".join((old.stack, *was)), "/".join((new.stack, *ids))] if was is not None else places
            fix = shlex.join(["terraloom", "move", *places])
        elif was is not None:
            fix = f"moved_from({_variable(ids)}, {_quoted(_relative(was, ids[:-1]))})"
        elif is_whole and not second.startswith("module."):
            fix = f"{_variable(ids)}.move_from_id({_quoted(first)})"
        else:
            fix = f"TerraformMoved(stack, {_quoted(first)}, from_={_quoted(first)}, to={_quoted(second)})"
        return Rename(old.address, new.address, path, source, fix, new.stack)

    def _outermost(self, source: str, old: _Ids, target: str, new: _Ids) -> tuple[_Ids, _Ids]:
        """The constructs around two paths, for as long as one line can move all that the new one holds."""
        while old and len(new) > 1 and old[-1] == new[-1]:
            if (key := (source, old[:-1], target, new[:-1])) not in self._moves_whole:
                before, inside = self._below(source).get(old[:-1], set()), self._below(target)[new[:-1]]
                # A scope that stays is named only to spare several lines.
                is_gone = len(old) > 1 and not before
                self._moves_whole[key] = is_gone or (len(inside) > 1 and before.isdisjoint(inside))
            if not self._moves_whole[key]:
                break
            old, new = old[:-1], new[:-1]
        return old, new

    def _below(self, name: str) -> dict[_Ids, set[_Ids]]:
        """For each construct of a stack, the paths from it to its blocks."""
        if name not in self._trees:
            tree, stack = self._trees.setdefault(name, {}), self._stacks[name]
            for path, _ in stack.metadata["constructs"].values():
                ids = stack.ids(path)
                for end in range(len(ids)):
                    tree.setdefault(ids[:end], set()).add(ids[end:])
        return self._trees[name]


def _old_path(name: str, new: _Ids) -> _Ids | None:
    """The ids that gave a name. Most likely they end as the new ones do, and the name's hash tells."""
    words = re.sub(r"_[0-9A-F]{8}$", "", name).split("_")
    for kept in range(len(new) + 1):
        ending = new[kept:]
        for count in range(len(words) + 1):
            # The rest of the name must come from the ending, which may also have lost some ids.
            if "_".join(words[count:]) not in re.sub(r"[^\w-]", "", "_".join(ending)):
                continue
            for joints in islice(product("/_", repeat=max(count - 1, 0)), 256):
                start = "".join(
                    joint + word for joint, word in zip(("", *joints), words[:count], strict=False)
                )
                if (ids := (*filter(None, start.split("/")), *ending)) and logical_id("/".join(ids)) == name:
                    return ids
    return None


def _relative(path: Sequence[str], scope: Sequence[str]) -> str:
    shared = 0
    while shared < min(len(path), len(scope)) and path[shared] == scope[shared]:
        shared += 1
    return "/".join([*[".."] * (len(scope) - shared), *path[shared:]]) or "."


def _variable(ids: Sequence[str]) -> str:
    name = re.sub(r"\W", "_", "".join(ids[-1:]))
    return name if name.isidentifier() and not iskeyword(name) else "construct"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
