"""Take objects out of one state's document, and put them into another's."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from terraloom.errors import GuardError
from terraloom.plans.addresses import INSTANCE_KEY, block_address, enclosing
from terraloom.plans.state import State

# An output that a state has while objects leave it. Its value is the command that finishes the move.
MOVING = "terraloom-unfinished-move"
_KEY = INSTANCE_KEY.pattern
_ADDRESS = re.compile(rf"((?:module\.[^.[]+(?:{_KEY})?\.)*)(data\.)?([^.[]+)\.([^.[]+)({_KEY})?")


def unfinished_move(stack: str, command: str) -> GuardError:
    return GuardError(
        f'a move out of stack "{stack}" was cut off, and its objects may be in two states.',
        f"Nothing is lost. Finish it with:\n  {command}",
    )


class Stored(NamedTuple):
    """One instance: its provider, and its object with any that it has deposed."""

    provider: str
    objects: list[dict[str, Any]]

    def is_same(self, other: Stored) -> bool:
        first, second = (each.objects[0].get("attributes") or {} for each in (self, other))
        # Providers that have no id to give write "none".
        return bool(
            first == second or (first.get("id") not in (None, "", "none") and first["id"] == second.get("id"))
        )


def instances(state: Mapping[str, Any]) -> dict[str, Stored]:
    found: dict[str, Stored] = {}
    for resource in state.get("resources") or ():
        mode = "data" if resource["mode"] == "data" else ""
        name = ".".join(filter(None, (resource.get("module"), mode, resource["type"], resource["name"])))
        for each in resource["instances"]:
            key = f"[{json.dumps(each['index_key'], ensure_ascii=False)}]" if "index_key" in each else ""
            found.setdefault(name + key, Stored(resource.get("provider", ""), [])).objects.append(each)
    return found


def deletion_of(state: State, blocks: Collection[str]) -> dict[str, Any]:
    """The document of a plan that deletes these blocks' objects."""
    stored = instances({"resources": state.content[0] if state.content else ()})
    changes = []
    for address, (_, objects) in stored.items():
        if block_address(address) in blocks:
            before = {
                # An attribute of any type is stored beside its type.
                name: value["value"] if type(value) is dict and value.keys() == {"value", "type"} else value
                for name, value in objects[0].get("attributes", {}).items()
            }
            change = {"actions": ["delete"], "before": before}
            changes.append({"address": address, "type": type_at(address), "change": change})
    return {"resource_changes": changes}


def moved_address(address: str, moves: Mapping[str, str]) -> str | None:
    """Where an address goes, if it or something around it is among the old ones."""
    old = next((each for each in enclosing(address) & moves.keys() if address.startswith(each)), None)
    return old and moves[old] + address.removeprefix(old)


def type_at(address: str) -> str | None:
    """The type of the instance at an address. None if no instance can be there."""
    parts = _ADDRESS.fullmatch(address)
    return parts and parts[3]


def relocated(stored: Stored, moves: Mapping[str, str]) -> Stored:
    """It keeps its order among what moves with it. What stays behind is no longer in its state."""
    objects = [
        each
        | {
            "dependencies": [
                new for old in each.get("dependencies", ()) if (new := moved_address(old, moves))
            ]
        }
        for each in stored.objects
    ]
    module, bracket, rest = stored.provider.partition(".provider[")
    return Stored(((bracket and moved_address(module, moves)) or module) + bracket + rest, objects)


def with_instances(state: Mapping[str, Any], stored: Mapping[str, Stored]) -> dict[str, Any]:
    """The next serial of a state, holding just these."""
    resources: dict[tuple[str, ...], dict[str, Any]] = {}
    for address, (provider, objects) in stored.items():
        parts = _ADDRESS.fullmatch(address)
        assert parts, address
        module, data, kind, name, key = parts.groups()
        header = {"module": module[:-1], "mode": "data" if data else "managed", "type": kind, "name": name}
        resource = resources.setdefault(
            tuple(header.values()),
            {field: value for field, value in (header | {"provider": provider}).items() if value}
            | {"instances": []},
        )
        index = {"index_key": json.loads(key[1:-1])} if key else {}
        resource["instances"] += [
            {k: v for k, v in each.items() if k != "index_key"} | index for each in objects
        ]
    return {
        **state,
        "serial": state["serial"] + 1,
        "resources": list(resources.values()),
        "check_results": None,
    }
