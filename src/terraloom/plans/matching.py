"""Which items of an old list are which items of a new one, in about linear time.

A plan does not say whether a list is a set, so an item's position is never taken for its identity.
"""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from terraloom.plans.documents import parsed
from terraloom.plans.values import UNKNOWN

# An old index and a new one.
Pair = tuple[int, int]

# The fields that name a block, in the providers' and in JSON documents' spelling.
NAMING = re.compile(r"(?i)s?id|name|key|(?:file|device_?)name|path(?:_?pattern)?|origin_id|rule_no|priority")
# The share of their content that two nameless items must have in common to be one item, edited.
_ALIKE = 0.7


def is_blank(value: Any) -> bool:
    """Providers write what is not set in any of these ways."""
    return value is None or value in ("", [], {})


def common_run(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Equal items that keep their order. Those that occur once on each side decide, as in patience diff."""
    once_old, once_new = _unique(enumerate(old)), _unique(enumerate(new))
    anchors = _in_order([(index, once_new[key]) for key, index in once_old.items() if key in once_new])
    pairs: list[Pair] = []
    i = j = 0
    for end in (*anchors, (len(old), len(new))):
        if i < end[0] and j < end[1]:
            pairs += ((i + a, j + b) for a, b in _nearest(old[i : end[0]], new[j : end[1]]))
        pairs.append(end)
        i, j = end[0] + 1, end[1] + 1
    return pairs[:-1]


def match_items(old: Sequence[Any], new: Sequence[Any]) -> tuple[list[Pair], list[Pair]]:
    """The items that are in both lists, edited or not: those that keep their order, and those that move."""
    if len(old) == len(new) == 1 and _is_successor(old[0], new[0]):
        return [(0, 0)], []
    was, now = list(map(_fingerprint, old)), list(map(_fingerprint, new))
    kept = common_run(was, now)
    gone, come = dict(enumerate(old)), dict(enumerate(new))
    for i, j in kept:
        del gone[i], come[j]
    others = _take(gone, come, _equal(((i, was[i]) for i in gone), ((j, now[j]) for j in come)))
    if gone and come:
        others += _take(gone, come, _same_name(old, new))
        others += _take(gone, come, _alike(gone, come))
    # An edited item stays in place if it lies between the same unchanged neighbours.
    old_kept, new_kept = [i for i, _ in kept], [j for _, j in kept]
    between = [(i, j) for i, j in sorted(others) if bisect_left(old_kept, i) == bisect_left(new_kept, j)]
    in_place = _in_order(between)
    return kept + in_place, sorted(set(others) - set(in_place))


def _unique(items: Iterable[tuple[int, Hashable]]) -> dict[Hashable, int]:
    """The index of each key that occurs just once."""
    found: dict[Hashable, int] = {}
    for index, key in items:
        found[key] = -1 if key in found else index
    return {key: index for key, index in found.items() if index >= 0}


def _in_order(pairs: Sequence[Pair]) -> list[Pair]:
    """Out of pairs sorted by old index, the most whose new indexes rise too."""
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    run, wanted = [], len(ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            run.append(pair)
            wanted -= 1
    return run[::-1]


def _nearest(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Pair]:
    """Walk both sides, and at each difference skip on the side that catches up sooner."""
    places: dict[tuple[int, Hashable], list[int]] = {}
    for side, keys in enumerate((old, new)):
        for index, key in enumerate(keys):
            places.setdefault((side, key), []).append(index)

    def distance(side: int, key: Hashable, start: int) -> float:
        indexes = places.get((side, key), ())
        at = bisect_left(indexes, start)
        return indexes[at] - start if at < len(indexes) else float("inf")

    i = j = 0
    while i < len(old) and j < len(new):
        if old[i] == new[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif (ahead := distance(1, old[i], j)) == (behind := distance(0, new[j], i)):
            # Either would do, so head for where the two ends line up.
            i, j = (i + 1, j) if len(old) - i > len(new) - j else (i, j + 1)
        else:
            i, j = (i + 1, j) if behind < ahead else (i, j + 1)


def _take(gone: dict[int, Any], come: dict[int, Any], candidates: Iterable[Pair]) -> list[Pair]:
    taken = []
    for i, j in list(candidates):
        if i in gone and j in come:
            del gone[i], come[j]
            taken.append((i, j))
    return taken


def _equal(old: Iterable[tuple[int, Hashable]], new: Iterable[tuple[int, Hashable]]) -> Iterator[Pair]:
    waiting: dict[Hashable, list[int]] = {}
    for j, key in reversed(list(new)):
        waiting.setdefault(key, []).append(j)
    return ((i, waiting[key].pop()) for i, key in old if waiting.get(key))


def _same_name(old: Sequence[Any], new: Sequence[Any]) -> Iterator[Pair]:
    was, now = (_unique(enumerate(map(_name, side))) for side in (old, new))
    return ((i, now[name]) for name, i in was.items() if name and name in now)


def _alike(gone: dict[int, Any], come: dict[int, Any]) -> Iterator[Pair]:
    """Each is compared with one other: that with which it shares most of what no third item has."""
    was, now = ({index: _content(item) for index, item in side.items()} for side in (gone, come))
    yield from _equal(((i, each) for i, each in was.items() if each), now.items())
    only_old, only_new = (
        _unique((index, leaf) for index, content in side.items() for leaf in content) for side in (was, now)
    )
    for i, content in was.items():
        votes = Counter(only_new[leaf] for leaf in content if leaf in only_old and leaf in only_new)
        for j in sorted(votes, key=lambda j: (-votes[j], j))[:1]:
            shared = 2 * len(content & now[j]) / (len(content) + len(now[j]))
            if shared >= _ALIKE and not _are_named_apart(gone[i], come[j]):
                yield i, j


def _is_successor(old: Any, new: Any) -> bool:
    """Whether the only item of a list is still that item. Most such blocks can appear only once."""
    if type(old) is not type(new):
        return False
    if type(old) is dict:
        return not _are_named_apart(old, new) or bool(_content(old) & _content(new))
    return type(old) is list or bool(_content(old) & _content(new))


def _name(item: Any) -> tuple[str, Any] | None:
    """A field that names a block, and its value. An id or a rank does only for want of a real name."""
    fields = item.items() if type(item) is dict else ()
    names = [
        (key, value) for key, value in fields if type(value) in (str, int) and value and NAMING.fullmatch(key)
    ]
    return min(names, key=lambda name: (not name[0].lower().endswith(("name", "sid")), name[0]), default=None)


def _are_named_apart(old: Any, new: Any) -> bool:
    was, now = _name(old), _name(new)
    return bool(was and now and was[0] == now[0] and was != now)


def _fingerprint(value: Any) -> Hashable:
    # In a tuple, so that no text is taken for the value that it spells.
    return value if type(value) is str else (json.dumps(value, sort_keys=True, default=str),)


def _content(item: Any) -> frozenset[Hashable]:
    """What an item with parts is made of: each value that is set, with the keys that lead to it."""
    found: set[Hashable] = set()
    pending: list[tuple[int, Any]] = [(0, item)]
    while pending:
        keys, value = pending.pop()
        value = parsed(value) or value
        if type(value) is dict:
            pending += ((hash((keys, key)), each) for key, each in value.items())
        elif type(value) is list:
            pending += ((keys, each) for each in value)
        elif type(value) is str and "\n" in value:
            found.update((keys, line) for line in value.split("\n") if line)
        elif value and value is not UNKNOWN and value is not item:
            found.add((keys, value))
    return frozenset(found)
