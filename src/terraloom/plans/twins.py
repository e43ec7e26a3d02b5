"""Find objects that plans delete while they create others with the same settings."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from terraloom.plans.addresses import without_keys
from terraloom.plans.values import UNKNOWN, Block, holds, part

# The fields to compare, each with its own shape. None is the whole value.
_Shape: TypeAlias = "tuple[tuple[str, _Shape], ...] | None"
# The field that names an object, by the last word of its type. In other types these fields name a parent.
_NAME_FIELDS = {
    "account": "account_id",
    "bucket": "bucket",
    "cluster": "cluster_identifier",
    "dataset": "dataset_id",
    "function": "function_name",
    "instance": "identifier",
    "secret": "secret_id",
    "table": "table_id",
}
_GRANTS = ("_iam_binding", "_iam_member")  # Their `name` is that of what they give access to.


class Object(NamedTuple):
    """An instance that goes or comes. `written` is what the configuration says of a new one."""

    stack: str
    address: str
    type: str
    values: Block
    written: Block = UNKNOWN


class Twins(NamedTuple):
    """One old object, and the new ones that it may have become. `is_certain` if nothing else may have."""

    old: Object
    new: Sequence[Object]
    is_certain: bool


def find_twins(deleted: Iterable[Object], created: Iterable[Object]) -> list[Twins]:
    """A twin agrees on all that the program sets. What the provider fills in is no evidence either way."""
    old: dict[str, dict[int, Object]] = defaultdict(dict)
    for number, each in enumerate(deleted):
        old[each.type][number] = each
    clear: list[tuple[Object, _Shape]] = []
    vague: list[tuple[Object, _Shape]] = []
    for each in created:
        if each.type in old:
            settings = _settings(each)
            # One whose settings are not all known could be like any other, unless it has a name.
            is_clear = not holds(settings, UNKNOWN) or _name_field(each) is not None
            (clear if is_clear else vague).append((each, _shape([settings], each.written) or ()))
    found = _match(old, clear, by_id_alone=False)
    # Beside a rename, a value is often unknown just because it comes from that one. It then proves little.
    found += _match(old, vague, by_id_alone=not found)

    def still_free() -> list[tuple[Object, str]]:
        taken = {id(twins.new[0]) for twins in found if twins.is_certain}
        return [(each, name) for each, _ in clear if id(each) not in taken and (name := _name_field(each))]

    # What moved may have been edited too, or a provider rewrote its blocks. It still has its name, and either
    # its id or all its other text, which says where the name holds.
    found += _match(old, [(each, ((name, None),)) for each, name in still_free()], by_id_alone=True)
    placed = [(each, shape) for each, _ in still_free() if (shape := _text_fields(each))]
    return found + _match(old, placed, by_id_alone=False)


def _match(
    old: dict[str, dict[int, Object]], created: Iterable[tuple[Object, _Shape]], *, by_id_alone: bool
) -> list[Twins]:
    """Take from `old` those that have twins. New ones of one shape are looked up together."""
    groups: dict[tuple[str, _Shape], dict[Hashable, list[Object]]] = defaultdict(lambda: defaultdict(list))
    for each, shape in created:
        groups[each.type, shape][_essence(each.values, shape)].append(each)
    found: list[Twins] = []
    for (kind, shape), alike in sorted(groups.items(), key=lambda group: -len(repr(group[0][1]))):
        candidates: dict[Hashable, dict[int, Object]] = defaultdict(dict)
        for number, each in old[kind].items():
            if (essence := _essence(each.values, shape)) in alike and (
                shape or _is_bare(each, alike[essence][0])
            ):
                candidates[essence][number] = each
        for essence, olds in candidates.items():
            for number, twins in _pair(olds, alike[essence], by_id_alone):
                del old[kind][number]
                found.append(twins)
    return found


def _pair(olds: dict[int, Object], news: list[Object], by_id_alone: bool) -> Iterator[tuple[int, Twins]]:
    """Among objects that are all alike, two belong together if they alone end in the same ids and key."""
    left, right = dict(olds), dict(enumerate(news))
    for count in (1, 2, 3, 4, 6, 8, *(() if by_id_alone else (0,))):
        endings: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, objects in enumerate((left, right)):
            for number, each in objects.items():
                endings[ending(each.address, count)][side].append(number)
        for first, second in endings.values():
            if len(first) == len(second) == 1:
                yield first[0], Twins(left.pop(first[0]), [right.pop(second[0])], True)
    if right and not by_id_alone:
        rest = list(right.values())
        yield from ((number, Twins(each, rest, len(left) == len(rest) == 1)) for number, each in left.items())


def ending(address: str, count: int) -> Hashable:
    """The last `count` words of an address, without hashes and its type, and its keys."""
    *modules, _, name = without_keys(address).split(".")
    names = (re.sub(r"_[0-9A-F]{8}$", "", each) for each in (*modules[1::2], name))
    words = "_".join(names).split("_")
    return *words[max(len(words) - count, 0) :], *re.findall(r"\[.*?\](?=\.|$)", address)


def _settings(new: Object) -> dict[str, Any]:
    if type(new.values) is not dict:
        return {}
    if type(new.written) is dict:
        return {name: new.values[name] for name in new.written if name in new.values}
    return {name: value for name, value in new.values.items() if value is not UNKNOWN}


def _name_field(new: Object) -> str | None:
    settings = {} if new.type.endswith(_GRANTS) else _settings(new)
    fields = (_NAME_FIELDS.get(new.type.rpartition("_")[2], "name"), "name")
    return next((field for field in fields if type(settings.get(field)) is str and settings[field]), None)


def _text_fields(new: Object) -> _Shape:
    """The fields that are set to text. Nothing if one that may be text is unknown."""
    settings = _settings(new)
    if UNKNOWN in settings.values():
        return None
    return tuple((field, None) for field, value in sorted(settings.items()) if value and type(value) is str)


def _is_bare(old: Object, new: Object) -> bool:
    """Where nothing of the new one is known to be set, the old one must have nothing that it lacks."""
    values = old.values.items() if type(old.values) is dict else ()
    return all(new.values.get(name) or not value for name, value in values if type(value) is not list)


def _shape(samples: list[dict[str, Any]], written: Any) -> _Shape:
    """The fields that are set and known in these blocks. A nested block is `written` as a list."""
    fields: list[tuple[str, _Shape]] = []
    # Providers write false and 0 for what is not set, so those count only where the configuration is at hand.
    unset: tuple[object, ...] = (None, "", [], {}, *(() if type(written) in (dict, list) else (False,)))
    for name in sorted({name for sample in samples for name, value in sample.items() if value not in unset}):
        values = [sample.get(name) for sample in samples]
        if type(written) is list and not any(part(each, name) is not None for each in written):
            continue
        items = [item for value in values for item in (value if type(value) is list else [value]) if item]
        is_block = any(type(value) is list for value in values)
        if all(type(item) is dict for item in items) and (is_block or holds(values, UNKNOWN)):
            inner = [part(each, name) for each in (written if type(written) is list else [written])]
            blocks = [one for each in inner if type(each) is list for one in each]
            if shape := _shape(items, blocks or None):
                fields.append((name, shape))
        elif not holds(values, UNKNOWN):
            fields.append((name, None))
    return tuple(fields)


def _essence(value: Any, shape: _Shape) -> Hashable:
    """A value without what providers change on the way into state: order, case, links and empty parts."""
    if type(value) is list:
        return tuple(sorted((_essence(item, shape) for item in value), key=repr)) or None
    if type(value) is dict:
        fields = shape if shape is not None else [(name, None) for name in sorted(value)]
        return tuple((name, it) for name, inner in fields if (it := _essence(value.get(name), inner))) or None
    if type(value) is not str:
        return str(value).lower() if value else None
    if value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return _essence(json.loads(value), None)
    return re.sub(r"^(?:https://[\w.]+googleapis\.com/.*)?projects/.*/", "", value).lower() or None
