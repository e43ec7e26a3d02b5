"""Read the JSON of a plan (`show -json`), once for all who look at it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import IO, Any

from terraloom.errors import PlanFileError
from terraloom.plans.addresses import block_address, without_keys
from terraloom.plans.model import Action, OutputChange, ResourceChange
from terraloom.plans.secrets import Secrets
from terraloom.plans.values import ABSENT, UNKNOWN, Block, block, blocks, holds, marked

# About 60,000 changed node pools.
LARGEST_PLAN = 2**30
_HOW_TO_SAVE = "Make one with `tofu plan -out=plan.bin` and `tofu show -json plan.bin > plan.json`."
_ACTIONS: dict[tuple[str, ...], Action] = {
    ("no-op",): "no-op",
    ("read",): "read",
    ("create",): "create",
    ("create", "forget"): "create",
    ("forget", "create"): "create",
    ("update",): "update",
    ("delete", "create"): "replace",
    ("create", "delete"): "replace",
    ("delete",): "delete",
    ("forget",): "forget",
}
_REASONS = {
    "replace_because_tainted": "it is tainted: an earlier apply failed while creating it",
    "replace_by_request": "that was asked for with --replace",
    "replace_by_triggers": "replace_triggered_by forces it",
    "delete_because_count_index": "count no longer reaches its index",
    "delete_because_each_key": "for_each no longer has its key",
    "delete_because_wrong_repetition": "it gained or lost count or for_each",
    "delete_because_enabled_false": "its lifecycle has enabled = false",
    "delete_because_no_move_target": "it is moved to an address that the configuration lacks",
    "delete_because_no_resource_config": "it left the configuration",
    "delete_because_no_module": "its module left the configuration",
}
_DEPOSED = "it is the old copy, left by a replacement that did not finish"


class Plan(dict[str, Any]):
    """The engine's document, secrets included, with what has been read from it.

    `secrets` learns every sensitive value in it. `constructs` gives a block's construct path and `file:line`.
    Raises `PlanFileError` for anything but a plan.
    """

    def __init__(
        self,
        document: Any,
        secrets: Secrets | None = None,
        stack: str = "",
        constructs: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        _require_plan(document)
        super().__init__(document)
        self.stack, self.constructs = stack, constructs or {}
        self.secrets = Secrets() if secrets is None else secrets
        self.is_preview = False  # It rests on what other stacks have only planned.
        self.former_paths: dict[str, str] = {}  # Where known, the construct paths of blocks that have gone.
        self.derived: dict[str, Any] = {}  # What reviewers of one kind work out once, by their module.
        self.changes = list(self._read("resource_changes"))
        self.drift = list(self._read("resource_drift"))
        declared = block(block(block(self, "configuration"), "root_module"), "variables")
        for name in declared if type(declared) is dict else ():
            if block(declared, name).get("sensitive") is True:
                self.secrets.add(block(block(self, "variables"), name).get("value"), name)

    @classmethod
    def of(cls, document: Any) -> Plan:
        return document if isinstance(document, Plan) else cls(document)

    def _read(self, table: str) -> Iterator[ResourceChange]:
        # Resources of one type mostly have the same marks, and comparing is far quicker than searching.
        harmless: dict[str, object] = {}
        for position, entry in enumerate(self.get(table) or ()):
            try:
                if entry.get("mode") == "ephemeral":
                    continue
                marks = entry["change"].get("before_sensitive"), entry["change"].get("after_sensitive")
                if marks == harmless.get(entry["type"]) or not holds(list(marks), True):
                    harmless[entry["type"]] = marks
                    yield _change(entry, None)
                    continue
                if entry["type"] == "terraform_data":  # Its output repeats its input without the marks.
                    marks = _with_output(marks[0]), _with_output(marks[1])
                self.secrets.add_marked(entry["change"].get("before"), marks[0])
                self.secrets.add_marked(entry["change"].get("after"), marks[1])
                yield _change(entry, marks)
            except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
                raise PlanFileError(
                    f"{table}[{position}] is not a change as a plan holds it.", _HOW_TO_SAVE
                ) from None

    @cached_property
    def outputs(self) -> dict[str, OutputChange]:
        planned = block(block(self, "planned_values"), "outputs")
        return {
            name: OutputChange(
                change["actions"][0],
                change.get("before"),
                marked(change.get("after"), change.get("after_unknown"), UNKNOWN),
                (change.get("before_sensitive"), change.get("after_sensitive")),
                block(planned, name).get("type"),
            )
            for name, change in self.get("output_changes", {}).items()
        }

    @property
    def starts_from_something(self) -> bool:
        """Whether the state that was planned against has any resource."""
        root = self._prior_state
        return bool(root.get("child_modules")) or any(
            each.get("mode") == "managed" for each in blocks(root, "resources")
        )

    @property
    def remote_outputs(self) -> dict[str, Any]:
        """The outputs that each `terraform_remote_state` data source saw, by its name."""
        return {
            str(each.get("name")): block(each, "values").get("outputs") or {}
            for each in blocks(self._prior_state, "resources")
            if each.get("type") == "terraform_remote_state"
        }

    @property
    def prior_outputs(self) -> dict[str, Any]:
        """The outputs of the state that was planned against, also those that a targeted plan leaves alone."""
        stored = block(block(block(self, "prior_state"), "values"), "outputs")
        values = (
            {name: output.get("value") for name, output in stored.items()} if type(stored) is dict else {}
        )
        return values | {name: change.before for name, change in self.outputs.items()}

    @property
    def _prior_state(self) -> Block:
        return block(block(block(self, "prior_state"), "values"), "root_module")

    @property
    def invocations(self) -> Iterator[str]:
        """A sentence for each of Terraform's actions, which are side effects that change no resource."""
        for entry in self.get("action_invocations", ()):
            trigger = entry.get("lifecycle_action_trigger", {})
            event = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", trigger.get("action_trigger_event", "")).lower()
            when = f" {event} of {trigger['triggering_resource_address']}" if event else ""
            yield f"{entry['address']} will run{when}."

    def origin(self, address: str) -> Sequence[str]:
        """The construct path and `file:line` that made an address, or the module call around it."""
        return self.constructs.get(block_address(address), ("", "")) if self.constructs else ("", "")

    def expressions(self, address: str) -> Block:
        """What the configuration writes for a resource. Dynamic blocks leave no trace there."""
        return block(self._resources.get(without_keys(address), UNKNOWN), "expressions") or UNKNOWN

    def provider_constraint(self, address: str) -> str:
        """The versions that the configuration allows for a resource's provider; empty if it does not say."""
        key = self._resources.get(without_keys(address), UNKNOWN).get("provider_config_key")
        providers = block(block(self, "configuration"), "provider_config")
        constraint = block(providers, str(key)).get("version_constraint")
        return constraint if type(constraint) is str else ""

    @cached_property
    def _resources(self) -> dict[str, Block]:
        found = {}
        modules = [("", block(block(self, "configuration"), "root_module"))]
        while modules:
            prefix, module = modules.pop()
            found.update({f"{prefix}{one.get('address')}": one for one in blocks(module, "resources")})
            if type(calls := block(module, "module_calls")) is dict:
                modules += [
                    (f"{prefix}module.{name}.", block(block(calls, name), "module")) for name in calls
                ]
        return found


def read_plan_file(file: IO[bytes]) -> Plan:
    """The plan in a user's file. Raises `PlanFileError`, which says what the file is instead."""
    content = bytearray()
    while chunk := file.read(2**24):
        content += chunk
        if len(content) > LARGEST_PLAN:
            raise PlanFileError(
                f"the file is larger than {LARGEST_PLAN // 2**20:,} MiB.", "Plan fewer resources at once."
            )
    if content.startswith(b"PK\x03\x04"):
        raise PlanFileError(
            "this is the engine's own plan file, not JSON.", "Pass it through `tofu show -json`."
        )
    try:
        return Plan(json.loads(content))
    except json.JSONDecodeError as error:
        if b'"@level"' in content[:200]:
            raise PlanFileError("this is the log of `plan -json`, not a plan.", _HOW_TO_SAVE) from None
        raise PlanFileError(f"not a plan, because it is not valid JSON: {error}.", _HOW_TO_SAVE) from None
    except (ValueError, RecursionError):
        raise PlanFileError(
            "not a plan: it is not JSON text, or it nests too deeply.", _HOW_TO_SAVE
        ) from None


def _require_plan(document: Any) -> None:
    if not isinstance(document, dict) or not document.keys() & {"planned_values", "resource_changes"}:
        is_state = isinstance(document, dict) and document.keys() & {"values", "lineage"}
        raise PlanFileError(
            "this is state, not a plan." if is_state else "this is JSON, but not a plan.", _HOW_TO_SAVE
        )
    for table in ("resource_changes", "resource_drift"):
        if type(document.get(table) or []) is not list:
            raise PlanFileError(f"{table} is not a list.", _HOW_TO_SAVE)
    if not str(document.get("format_version", "1.")).startswith(("0.", "1.")):
        raise PlanFileError("the plan's format_version is newer than 1.x.", "Upgrade terraloom.")


def _change(entry: dict[str, Any], sensitive: tuple[Any, Any] | None) -> ResourceChange:
    address, kind, change = entry["address"], entry["type"], entry["change"]
    actions = tuple(change["actions"])
    action, paths = _ACTIONS[actions], change.get("replace_paths") or []
    before, after = change.get("before") or ABSENT, change.get("after") or ABSENT
    if not (
        type(address) is type(kind) is str and type(before) is type(after) is dict and type(paths) is list
    ):
        raise TypeError
    if action != "no-op" and action != "delete":
        after = marked(after, change.get("after_unknown"), UNKNOWN)
    deposed = str(entry.get("deposed") or "")
    reason = _DEPOSED if deposed else _REASONS.get(entry.get("action_reason", ""), "")
    return ResourceChange(
        address, kind, action, before, after, paths, reason, actions == ("create", "delete"),
        sensitive, entry.get("previous_address"), "importing" in change, deposed,
    )  # fmt: skip


def _with_output(marks: Any) -> Any:
    return marks | {"output": True} if type(marks) is dict and holds(marks.get("input"), True) else marks
