"""What a plan (`show -json`) changes, resource by resource, with nothing sensitive left in it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from terraloom.plans.addresses import block_address
from terraloom.plans.comparing import AttributeChange as AttributeChange, Comparer, Side
from terraloom.plans.matching import is_blank
from terraloom.plans.model import ResourceChange
from terraloom.plans.reading import Plan
from terraloom.plans.values import UNKNOWN, Steps, block, blocks, holds, part

_OTHER_NAMES = ("bucket", "identifier", "cluster_identifier", "display_name")
# References that would tell a reader nothing. The last is what a preview puts in place of another stack.
_UNTELLING = re.compile(r"(each|count|path|terraform|self)\.|local\.cross-stack-")
_NUMBER = re.compile(r"(\d{1,18})")


class Change(NamedTuple):
    """What happens to one resource or output. A value that cannot be shown is a `Hidden`.

    Attributes:
        address: The engine's address.
        action: create, update, replace, delete, forget, read, move or import.
        attributes: What differs, causes of a replacement first. For a delete, all that the object had.
        reason: Why, as the words after "because", where no attribute is the cause.
        moved_from: Its address until now, if that changes.
        imported: Whether the object is being adopted.
        creates_first: Whether a replacement makes the new object before it deletes the old.
        construct_path: The construct, if the program still has it.
        source: The program's `file:line`.
        identity: The name and id of the object that exists now, by attribute.
        affects: Of a change made elsewhere, the attributes that this plan writes or reads.
    """

    address: str
    action: str
    attributes: tuple[AttributeChange, ...] = ()
    reason: str = ""
    moved_from: str | None = None
    imported: bool = False
    creates_first: bool = False
    construct_path: str = ""
    source: str = ""
    identity: tuple[tuple[str, Any], ...] = ()
    affects: tuple[str, ...] = ()

    @property
    def destroys(self) -> bool:
        """Whether an object is deleted, with or without a successor."""
        return self.action in ("replace", "delete")


def resource_changes(plan: Plan) -> list[Change]:
    """By construct, so that what belongs together stands together. What left the program comes last."""
    comparer = Comparer(plan.secrets)
    changing = (each for each in plan.changes if each.action != "no-op" or each.imported or each.moved_from)
    return sorted((_change(plan, comparer, each) for each in changing), key=_order)


def drift_changes(plan: Plan, planned: Sequence[Change] | None) -> list[Change]:
    """What was changed elsewhere. `planned` is None for a refresh, which records every attribute."""
    used: dict[str, set[object]] = {}
    for change in planned or () if plan.drift else ():
        if change.action != "delete":
            used[change.address] = {each.path[0] for each in change.attributes if not each.computed}
    for entry in blocks(plan, "relevant_attributes"):
        steps = entry.get("attribute")
        used.setdefault(str(entry.get("resource")), set()).add(part(steps, 0))
    comparer, found = Comparer(plan.secrets), []
    for drifted in plan.drift:
        change = _change(plan, comparer, drifted)
        # After a first apply, providers read back null as {} or [], which nobody changed.
        real = tuple(each for each in change.attributes if not (_is_void(each) or each.value_stays))
        if real or change.action == "delete":
            names = dict.fromkeys(str(each.path[0]) for each in real)
            wanted = used.get(change.address, set())
            affects = tuple(name for name in names if planned is None or wanted & {name, None})
            found.append(change._replace(attributes=real, affects=affects, moved_from=None))
    return sorted(found, key=_order)


def output_changes(plan: Plan) -> Iterator[Change]:
    comparer = Comparer(plan.secrets)
    for name, (action, before, after, (was, now), _) in plan.outputs.items():
        if action != "no-op":
            old = Side() if action == "create" else Side(before, was)
            new = Side() if action == "delete" else Side(after, now)
            attribute = comparer.whole(name, old, new)
            if action == "update":
                attribute = attribute._replace(value_stays=repr(before) == repr(after))
                # The engine marks both sides if either is sensitive. Its refreshed state has the new mark.
                refreshed = block(block(block(block(plan, "prior_state"), "values"), "outputs"), name)
                if was is now is True and refreshed.get("sensitive") is False:
                    attribute = attribute._replace(sensitivity="lost")
                elif was is now is True and attribute.value_stays:
                    attribute = attribute._replace(sensitivity="gained")
            path, source = plan.origin(address := f"output.{name}")
            yield Change(address, action, (attribute,), construct_path=path, source=source)


def _change(plan: Plan, comparer: Comparer, change: ResourceChange) -> Change:
    was, now = change.sensitive or (None, None)
    old, new = Side(change.before, was), Side(change.after, now)
    action: str = change.action
    attributes = []
    if action == "no-op":
        action = "import" if change.imported else "move"
    elif action in ("create", "read"):
        attributes = [AttributeChange(n, None, v, False, path, "add") for n, path, v in comparer.leaves(new)]
    elif action == "delete":
        attributes = [
            AttributeChange(n, v, None, False, path, "remove") for n, path, v in comparer.leaves(old)
        ]
    elif action != "forget":
        attributes = _causes_first(comparer.attributes(old, new), change.replace_paths)
    path, source = plan.origin(change.address)
    return Change(
        change.address + (f" (deposed {change.deposed})" if change.deposed else ""),
        action,
        tuple(_with_origins(attributes, plan, change.address)),
        *(change.reason, change.moved_from, change.imported, change.creates_first, path, source),
        identity=() if action == "create" else _identity(comparer, change.type, Side(change.masked().before)),
    )


def _causes_first(attributes: list[AttributeChange], paths: Sequence[Any]) -> list[AttributeChange]:
    if not paths:
        return attributes
    causes = {tuple(path) for path in paths}
    around = {cause[:end] for cause in causes for end in range(len(cause))}

    def forces(path: Steps) -> bool:
        return path in around or any(path[: end + 1] in causes for end in range(len(path)))

    marked = [each._replace(forces_replacement=True) if forces(each.path) else each for each in attributes]
    # The engine counts items by position, and we do not. Failing a match, the whole attribute is the cause.
    missed = {cause[:1] for cause in causes} - {each.path[:1] for each in marked if each.forces_replacement}
    marked = [each._replace(forces_replacement=True) if each.path[:1] in missed else each for each in marked]
    return sorted(marked, key=lambda each: not each.forces_replacement)


def _with_origins(attributes: list[AttributeChange], plan: Plan, address: str) -> Iterator[AttributeChange]:
    """Tell the unknown values that the program asked for from those that the provider adds."""
    written = plan.expressions(address)
    for each in attributes:
        if each.after is UNKNOWN or (type(each.after) in (dict, list) and holds(each.after, UNKNOWN)):
            references = _references(written, each.path)
            if references is not None:
                each = each._replace(refers_to=_named(references, plan, address))
            elif each.after is UNKNOWN:
                each = each._replace(computed=True)
        yield each


def _references(written: Any, path: Steps) -> list[str] | None:
    """What the configuration refers to at a path, in any block of a list. None if it writes nothing there."""
    if type(written) is list:
        found = [each for item in written if (each := _references(item, path)) is not None]
        return [reference for each in found for reference in each] if found else None
    if type(written) is not dict:
        return None
    if type(references := written.get("references")) is list:
        return references
    if "constant_value" in written:  # In JSON syntax, that is also the text of any expression.
        return None if written["constant_value"] is None else []
    keys = tuple(step for step in path if type(step) is str)
    if keys:
        return _references(written.get(keys[0]), keys[1:])
    return [reference for item in written.values() for reference in _references(item, ()) or ()]


def _named(references: Sequence[str], plan: Plan, address: str) -> tuple[str, ...]:
    names = []
    # The engine follows each reference with the shorter ones that it contains.
    for previous, reference in zip(["", *references], references, strict=False):
        if not previous.startswith((f"{reference}.", f"{reference}[")) and not _UNTELLING.match(reference):
            path = "" if address.startswith("module.") else plan.origin(reference)[0]
            name = path + reference.removeprefix(block_address(reference)) if path else reference
            names.append(plan.secrets.hide(name))
    return tuple(dict.fromkeys(names))


def _identity(comparer: Comparer, kind: str, old: Side) -> tuple[tuple[str, Any], ...]:
    """The first of the attributes that hold a name, and the id if that adds anything."""
    keys = ["name", f"{kind.rpartition('_')[2]}_name", *["key"] * ("bucket" in old.value), *_OTHER_NAMES]
    candidates = [(key, old.child(key)) for key in keys]
    if type(old.value.get("tags")) is dict:
        candidates.append(("tags.Name", old.child("tags").child("Name")))
    found: dict[Any, str] = {}
    for choices in (candidates, [("id", old.child("id"))]):
        for key, side in choices:
            if type(value := comparer.shown(*side)) in (str, int) and value != "":
                found.setdefault(value, key)
                break
    return tuple((key, value) for value, key in found.items())


def _is_void(attribute: AttributeChange) -> bool:
    values, (*outer, step) = (attribute.before, attribute.after), attribute.path
    is_entry = type(step) is int or (outer and attribute.kind != "change" and "" in values)
    return all(map(is_blank, values)) and not is_entry


def _order(change: Change) -> tuple[Any, ...]:
    steps = [_natural(step) for step in change.construct_path.split("/")]
    return not change.construct_path, steps, _natural(change.address)


def _natural(text: str) -> list[Any]:
    """So that 2 comes before 10."""
    pieces: list[Any] = _NUMBER.split(text)
    pieces[1::2] = map(int, pieces[1::2])
    return pieces
