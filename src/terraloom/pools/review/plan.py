"""The parts of a `show -json` plan that the review reads, with unknown and sensitive values marked."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from terraloom.errors import PlanFileError
from terraloom.plans.addresses import without_keys
from terraloom.plans.secrets import Secrets
from terraloom.pools.values import ABSENT, HIDDEN, UNKNOWN, WAS_HIDDEN, Block, Unknown, block, blocks, text
from terraloom.project.versions import oldest

HOW_TO_SAVE = "Make one with `tofu plan -out=plan.bin` and `tofu show -json plan.bin > plan.json`."

_ACTIONS = {
    ("no-op",): "no-op",
    ("create",): "create",
    ("create", "forget"): "create",
    ("forget", "create"): "create",
    ("update",): "update",
    ("delete", "create"): "replace",
    ("create", "delete"): "replace",
    ("delete",): "delete",
    ("forget",): "forget",
}
# A shorter secret would turn up by chance in ordinary words and numbers.
_SHORTEST_SECRET = 4


class Change(NamedTuple):
    """One resource instance. `before` is ABSENT for a new one, and `after` for one that goes."""

    address: str
    type: str
    action: str  # "no-op", "create", "update", "replace", "delete" or "forget"
    before: Block
    after: Block
    replace_paths: list[Any]
    reason: str
    deletes_first: bool

    @property
    def kept(self) -> Block:
        """The values that the change starts from, which a replacement does not."""
        return ABSENT if self.action == "replace" else self.before


class Plan:
    """The changes of some resource types, and what the configuration says about them."""

    def __init__(self, changes: list[Change], configuration: Block) -> None:
        self.changes = changes
        self._configuration = configuration
        self._indexes: dict[object, dict[str, list[Change]]] = {}

    def find(self, keys_of: Callable[[Plan, Change], Iterable[str | None]], key: str | None) -> list[Change]:
        """The changes for which `keys_of` gives `key`."""
        if keys_of not in self._indexes:
            index = self._indexes[keys_of] = {}
            for change in self.changes:
                for found in set(keys_of(self, change)):
                    if found:
                        index.setdefault(found, []).append(change)
        return self._indexes[keys_of].get(key or "", [])

    def expressions(self, change: Change) -> Block:
        """What the configuration writes for a resource. Dynamic blocks leave no trace there."""
        resource = self._resources.get(without_keys(change.address), UNKNOWN)
        return block(resource, "expressions") or UNKNOWN

    def provider_major(self, change: Change) -> int:
        """The least major version that the resource's provider can have, or 0."""
        key = text(self._resources.get(without_keys(change.address), UNKNOWN).get("provider_config_key"))
        provider = block(block(self._configuration, "provider_config"), key or "")
        return oldest(text(provider.get("version_constraint")) or "")[0]

    @cached_property
    def _resources(self) -> dict[str, Block]:
        found = {}
        modules = [("", block(self._configuration, "root_module"))]
        while modules:
            prefix, module = modules.pop()
            found.update({f"{prefix}{one.get('address')}": one for one in blocks(module, "resources")})
            if type(calls := block(module, "module_calls")) is dict:
                modules += [
                    (f"{prefix}module.{name}.", block(block(calls, name), "module")) for name in calls
                ]
        return found


def read_plan(document: Any, types: Collection[str]) -> tuple[Plan, Plan]:
    """The plan with its real values, and as it may be shown. A change with no secret is in both."""
    _require_plan(document)
    real, shown = [], []
    # Resources of one type mostly have the same marks, and comparing is far quicker than searching.
    harmless: dict[str, object] = {}
    for position, entry in enumerate(document.get("resource_changes") or ()):
        try:
            if entry["type"] not in types or entry.get("mode") == "data":
                continue
            change = _read_change(entry)
        except (KeyError, TypeError, ValueError):
            raise PlanFileError(
                f"resource_changes[{position}] is not a change as a plan holds it.", HOW_TO_SAVE
            ) from None
        real.append(change)
        marks = [entry["change"].get("before_sensitive"), entry["change"].get("after_sensitive")]
        if marks == harmless.get(change.type) or "True" not in repr(marks):
            harmless[change.type] = marks
            shown.append(change)
        else:
            shown.append(_hide(change, marks))
    configuration = block(document, "configuration")
    return Plan(real, configuration), Plan(shown, configuration)


def secrets_of(document: dict[str, Any]) -> Secrets:
    """The text in sensitive variables. A value can lose its mark on the way from one to a pool."""
    secrets = Secrets(_SHORTEST_SECRET)
    declared = block(block(block(document, "configuration"), "root_module"), "variables")
    for name in declared if type(declared) is dict else ():
        if block(declared, name).get("sensitive") is True:
            secrets.add(block(block(document, "variables"), name).get("value"))
    return secrets


def _require_plan(document: Any) -> None:
    if type(document) is not dict:
        raise PlanFileError("this is JSON, but not a plan.", HOW_TO_SAVE)
    if "planned_values" not in document and "resource_changes" not in document:
        is_state = "values" in document or "lineage" in document
        raise PlanFileError(
            "this is state, not a plan." if is_state else "this is JSON, but not a plan.", HOW_TO_SAVE
        )
    if type(document.get("resource_changes") or []) is not list:
        raise PlanFileError("resource_changes is not a list.", HOW_TO_SAVE)
    if not str(document.get("format_version", "1.")).startswith(("0.", "1.")):
        raise PlanFileError("the plan's format_version is newer than 1.x.", "Upgrade terraloom.")


def _read_change(entry: dict[str, Any]) -> Change:
    address, change = entry["address"], entry["change"]
    actions = tuple(change["actions"])
    action = _ACTIONS[actions]
    before, after = change.get("before") or ABSENT, change.get("after") or ABSENT
    paths = change.get("replace_paths") or []
    if not (type(address) is str and type(before) is type(after) is dict and type(paths) is list):
        raise TypeError
    if action != "no-op" and action != "delete":
        after = _mark(after, change.get("after_unknown"), UNKNOWN)
    reason = "deposed" if entry.get("deposed") else str(entry.get("action_reason", ""))
    return Change(address, entry["type"], action, before, after, paths, reason, actions[0] == "delete")


def _hide(change: Change, marks: list[Any]) -> Change:
    """A value that is sensitive on one side of the change is hidden on both."""
    before, after = (
        side if side is ABSENT else _mark(_mark(side, marks[0], hidden), marks[1], hidden)
        for side, hidden in ((change.before, WAS_HIDDEN), (change.after, HIDDEN))
    )
    return change._replace(before=before, after=after)


def _mark(value: Any, marks: Any, unknown: Unknown) -> Any:
    """A copy of `value` with `unknown` wherever `marks`, which mirrors it, holds true."""
    if type(marks) is dict and type(value) is dict:
        value = dict(value)
        for name, mark in marks.items():
            if mark is True:
                value[name] = unknown
            elif mark and name in value:
                value[name] = _mark(value[name], mark, unknown)
        return value
    if type(marks) is list and type(value) is list:
        return [_mark(item, mark, unknown) for item, mark in zip(value, marks, strict=False)] + value[
            len(marks) :
        ]
    return unknown if marks is True else value
