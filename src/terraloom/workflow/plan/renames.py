"""Find resources that a plan destroys and creates again, alike, under another address."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from keyword import iskeyword
from typing import Any

from terraloom.plans.addresses import block_address, without_keys
from terraloom.plans.reading import Plan
from terraloom.plans.values import Steps, part
from terraloom.workflow.model.results import Rename
from terraloom.workflow.model.stacks import Stack

_Entry = dict[str, Any]


def find_renames(plan: Plan, stack: Stack) -> list[Rename]:
    deleted: dict[str, list[_Entry]] = defaultdict(list)
    created = []
    for entry in plan.get("resource_changes", ()):
        if entry["change"]["actions"] == ["delete"] and "deposed" not in entry:
            deleted[entry["type"]].append(entry)
        elif entry["change"]["actions"] == ["create"]:
            created.append(entry)

    # A twin agrees on everything that is known of the new resource. New ones that know the same
    # attributes and agree on them form a group, and old ones are looked up by just those attributes.
    groups: dict[tuple[str, tuple[Steps, ...]], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for entry in created:
        if entry["type"] in deleted:
            after = entry["change"]["after"]
            known = tuple(_known_leaves(after, entry["change"].get("after_unknown"), ()))
            groups[entry["type"], known][_fingerprint(after, known)].append(entry["address"])
    pairs: dict[str, str] = {}
    for (kind, known), alike in sorted(groups.items(), key=lambda group: -len(group[0][1])):
        old: dict[str, list[str]] = defaultdict(list)
        for entry in deleted[kind]:
            if entry["address"] not in pairs:
                old[_fingerprint(entry["change"]["before"], known)].append(entry["address"])
        for fingerprint, new in alike.items():
            pairs.update(_pair(old[fingerprint], new))
    return list(dict.fromkeys(_rename(old, new, stack) for old, new in sorted(pairs.items())))


def _known_leaves(value: Any, unknown: Any, steps: Steps) -> Iterator[Steps]:
    if unknown is True:
        return
    if isinstance(value, dict | list) and (value or unknown):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from _known_leaves(value[step], part(unknown, step), (*steps, step))
    else:
        yield steps


def _fingerprint(value: Any, leaves: tuple[Steps, ...]) -> str:
    # State often holds "" or [] where a plan holds null.
    return json.dumps([reduce(part, steps, value) or None for steps in leaves], sort_keys=True)


def _pair(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Among resources that are all alike, those with the same last id belong together, then the same key."""
    for likeness in (_last_id, _key, lambda _: ""):
        waiting: dict[str, list[str]] = defaultdict(list)
        for address in reversed(new):
            waiting[likeness(address)].append(address)
        unmatched = []
        for address in old:
            if twins := waiting[likeness(address)]:
                yield address, twins.pop()
            else:
                unmatched.append(address)
        old, new = unmatched, sorted(address for twins in waiting.values() for address in twins)


def _last_id(address: str) -> str:
    """`pki_key_14E22C1C[0]` and `key[0]` both give `key[0]`."""
    name = re.sub(r"_[0-9A-F]{8}$", "", without_keys(address).rpartition(".")[2])
    return name.rpartition("_")[2] + _key(address)


def _key(address: str) -> str:
    return address[address.index("[") :] if "[" in address else ""


def _rename(old: str, new: str, stack: Stack) -> Rename:
    old_block, new_block = block_address(old), block_address(new)
    if old.removeprefix(old_block) == new.removeprefix(new_block):
        old, new = old_block, new_block  # One move covers every instance.
    path, source = stack.origin(new)
    if new == new_block and not new.startswith("module."):
        name = re.sub(r"\W", "_", path.rpartition("/")[2])
        variable = name if name.isidentifier() and not iskeyword(name) else "resource"
        fix = f"{variable}.move_from_id({json.dumps(old, ensure_ascii=False)})"
    else:
        source_text, target_text = (json.dumps(address, ensure_ascii=False) for address in (old, new))
        fix = f"TerraformMoved(stack, {source_text}, from_={source_text}, to={target_text})"
    return Rename(old, new, path, source, fix)
