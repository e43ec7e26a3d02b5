"""Which fields a change alters, and how to say that."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import SENSITIVE, WAS_SENSITIVE, Block, Hidden, part
from terraloom.pools.review.model import Cause
from terraloom.pools.values import block_at, text

Names: TypeAlias = Iterable[str] | None


def differs(before: Any, after: Any) -> bool:
    """Whether a value changes, or may. Providers write null, "", 0 and an empty list for the same thing."""
    if type(before) is Hidden or type(after) is Hidden:
        return True
    if type(before) is dict and type(after) is dict:
        return any(differs(before.get(name), after.get(name)) for name in before.keys() | after.keys())
    if type(before) is list and type(after) is list:
        return len(before) != len(after) or any(map(differs, before, after))
    return bool(before != after and (before or after))


def changed(before: Block, after: Block, prefix: str = "", names: Names = None) -> list[Cause]:
    """The fields of a block that differ, out of `names` or out of all."""
    if type(before) is not dict or type(after) is not dict:
        if names is None:
            return [Cause(prefix.rstrip("."), _describe(before, after))]
    elif names is None:
        names = [name for name, value in after.items() if value != before.get(name)]
        if before.keys() != after.keys():
            names += [name for name in before if name not in after]
    return [
        Cause(prefix + name, _describe(old, new))
        for name in names
        if (old := before.get(name)) != (new := after.get(name)) and _differs_as(name, old, new)
    ]


def changed_in(path: str, before: Block, after: Block, prefix: str = "", names: Names = None) -> list[Cause]:
    """The same for the block at a dotted path."""
    old, new = (block_at(side, path) for side in (before, after))
    return changed(old, new, f"{prefix}{path}.", names)


def dropped(before: Block, after: Block, name: str) -> list[str]:
    """The items that a list of text is known to lose."""
    old, new = before.get(name), after.get(name)
    if type(old) is not list or type(new) is not list or None in map(text, [*old, *new]):
        return []
    return sorted(set(old) - set(new))


def replacement_causes(change: ResourceChange, prefix: str = "") -> list[Cause]:
    """The fields that the provider names as forcing a replacement."""
    causes = {}
    for path in change.replace_paths:
        before: Any = change.before
        after: Any = change.after
        field = ""
        for step in path if type(path) is list else ():
            # Below a sensitive value even the keys are secret.
            if before is WAS_SENSITIVE or after is SENSITIVE:
                break
            if type(step) is not int:
                field += f".{step}"
            elif max((len(side) for side in (before, after) if type(side) is list), default=0) > 1:
                field += f"[{step}]"
            before, after = part(before, step), part(after, step)
        if field:
            causes[field] = Cause(prefix + field.removeprefix("."), _describe(before, after))
    # The engine lists them in no fixed order, and a new block comes with each of its fields.
    return [causes[field] for field in sorted(causes) if field.rpartition(".")[0] not in causes]


def _differs_as(name: str, before: Any, after: Any) -> bool:
    # In a map of text, a key with an empty value is not the same as no key.
    if name.endswith(("labels", "tags", "metadata")) and type(before) is dict and type(after) is dict:
        return True
    return differs(before, after)


def _describe(before: object, after: object) -> str:
    if before is WAS_SENSITIVE or after is SENSITIVE:
        return SENSITIVE.label
    if not (_is_short(before) and _is_short(after)):
        return after.label if type(after) is Hidden else ""
    return f"{_spell(before)} → {_spell(after)}"


def _is_short(value: object) -> bool:
    if type(value) is list:
        return len(value) <= 4 and not any(type(item) in (list, dict) for item in value)
    return type(value) is not dict


def _spell(value: object) -> str:
    if type(value) is list:
        return f"[{', '.join(map(_spell, value))}]"
    if type(value) is Hidden:
        return value.label
    if type(value) is str:
        return f'"{value}"'
    return "null" if value is None else str(value).lower()
