"""One resource's change as lines of text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, filterfalse, groupby, takewhile
from typing import Any

from terraloom.cli.display.value_text import clipped, contrasted, filled, laid_out, listed, shown
from terraloom.plans.addresses import block_address
from terraloom.plans.comparing import AttributeChange, Member
from terraloom.plans.diff import Change
from terraloom.plans.matching import is_blank
from terraloom.plans.values import SENSITIVE, UNKNOWN

# A style, and one line of text.
Line = tuple[str, str]
# The lines that say one thing, and so can stand apart from the rest.
Entry = tuple[Line, ...]

ACTIONS = {
    "create": ("+", "green"),
    "update": ("~", "yellow"),
    "replace": ("-/+", "red"),
    "delete": ("-", "red"),
    "forget": (".", "magenta"),
    "move": (">", "cyan"),
    "import": ("<", "cyan"),
    "read": ("<=", "cyan"),
}
INDENT = " " * 6
# For output that has no width of its own, such as a log or a comment.
USUAL_WIDTH = 110
# Providers repeat what the program set in these, together with their own defaults.
_MIRRORS = {"tags_all", "effective_labels", "terraform_labels", "effective_annotations"}
_CONTEXT_LINES = 2
# What is only named.
_UNSET, _LEFT_OUT, _LATER = (
    "from empty to null: ",
    "empty lists left out of the JSON: ",
    "(known after apply): ",
)


def named(construct_path: str, address: str) -> str:
    return f"{construct_path} ({address})".replace("\n", "\\n") if construct_path else address


def short_name(construct_path: str, address: str) -> str:
    """The construct path, with only what the address adds to it: a key, or a resource inside a module."""
    path = construct_path.replace("\n", "\\n")
    return path + address.removeprefix(block_address(address)) if path else address


def headline(change: Change, width: int, remark: str = "") -> Line:
    """On a terminal that is too narrow, the address gives way to its type. `width` is 0 elsewhere."""
    sign, style = ACTIONS.get(change.action, ("!", ""))
    start, end = f"  {'+/-' if change.creates_first else sign} ", remark and f"  # {remark}"
    name = named(change.construct_path, change.address)
    if change.construct_path and 0 < width < len(start + name + end):
        kind = block_address(change.address).rpartition(".")[0]
        name = short_name(change.construct_path, change.address) + ("" if kind == "module" else f" ({kind})")
    return style, start + name + end


def one_line(change: Change, width: int = 0) -> Line:
    """The headline, with the gist."""
    changed = [each for each in _unrepeated(change.attributes) if not each.computed]
    causes = [each for each in changed if each.forces_replacement]
    names = listed(list(dict.fromkeys(str(each.path[0]) for each in causes or changed if each.path)), 60)
    remarks = (
        change.action == "replace" and (f"because of {names}" if causes else _why(change)),
        change.action == "update" and names,
        change.action not in ("create", "update", "move") and identity(change, 1),
        *_remarks(change),
    )
    return headline(change, width, "; ".join(each for each in remarks if each))


def identity(change: Change, most: int = 2) -> str:
    return ", ".join(f"{key} = {clipped(shown(value), 200)}" for key, value in change.identity[:most])


def entries(change: Change, width: int) -> list[Entry]:
    """All that stands under the headline: the cause first, and last what is known only after apply."""
    if change.action == "delete":
        return [tuple(_deletion(change, width))]
    attributes, folded = _sorted_out(change)
    found = [_note(_why(change), "bold red")] if change.action == "replace" and change.reason else []
    found += (_new if change.action in ("create", "read") else _differences)(attributes, width)
    found += map(_note, _remarks(change))
    if change.action == "replace":
        order = "creates the new object, then deletes" if change.creates_first else "first deletes"
        found.append(_note(f"{order} {identity(change) or 'the old object'}", "red"))
    # Of an object that exists, more is at stake than of a new one.
    most = 1 if change.action in ("create", "read") else 3
    return found + [
        tuple(_few_lines(INDENT + label, names, width, most)) for label, names in folded.items() if names
    ]


def _sorted_out(change: Change) -> tuple[list[AttributeChange], dict[str, list[str]]]:
    """What is shown in full, and what is only named."""

    def label(each: AttributeChange) -> str:
        if each.computed:
            # That an address or a version of something that stays will change is news.
            is_news = change.action == "update" and each.before and len(shown(each.before)) <= 60
            return "" if is_news else _LATER
        # Providers keep a zero in state for what was never set, and a successor starts without it.
        was_empty = not each.before if change.action == "replace" else is_blank(each.before)
        return _UNSET if each.kind == "change" and each.after is None and was_empty else ""

    labelled = [(each, label(each)) for each in _unrepeated(change.attributes)]
    explained = {each.path[:1] for each, fold in labelled if each.forces_replacement and not fold}
    attributes = []
    folded: dict[str, list[str]] = {_UNSET: [], _LEFT_OUT: [], _LATER: []}
    for each, fold in labelled:
        if each.form == "json" and not all(map(_is_padding, each.parts)):
            folded[_LEFT_OUT] += (
                part.name.removeprefix(each.name) for part in filter(_is_padding, each.parts)
            )
            attributes.append(each._replace(parts=tuple(filterfalse(_is_padding, each.parts))))
        elif fold and (not each.forces_replacement or each.path[:1] in explained):
            folded[fold].append(each.name)
        else:
            attributes.append(each)
    return attributes, folded


def _differences(attributes: Iterable[AttributeChange], width: int) -> Iterator[Entry]:
    """An entry for each attribute, or for each edited block with all its attributes."""
    for _, group in groupby(attributes, lambda each: each.within[0].name if each.within else id(each)):
        yield tuple(_edits(group, width))


def output_lines(change: Change, width: int) -> Iterator[Line]:
    (attribute,) = change.attributes
    sign, style = ACTIONS[change.action]
    if attribute.parts and attribute.form != "lines":
        yield style, f"  {sign} output {attribute.name}"
        yield from _edits([attribute], width)
    else:
        (_, first), *rest = _edit(attribute, f"output {attribute.name}", "    ", width)
        yield from [(style, f"  {sign} {first.lstrip(' +-')}"), *rest]


def drift_lines(changes: Sequence[Change], width: int, *, is_brief: bool) -> Iterator[Line]:
    """Without the sign of any action, so that nobody takes it for something that the plan will do."""
    alike: dict[object, tuple[Entry, list[Change]]] = {}
    for number, change in enumerate(changes):
        attributes = [each for each in _unrepeated(change.attributes) if each.path[0] in change.affects]
        lines = (
            () if is_brief or change.action == "delete" else tuple(_edits(attributes, width or USUAL_WIDTH))
        )
        alike.setdefault(lines or number, (lines, []))[1].append(change)
    for lines, (first, *others) in alike.values():
        if others:
            names = (short_name(each.construct_path, each.address) for each in (first, *others))
            yield from (("magenta", line) for line in filled("  ! ", names, "    ", width or USUAL_WIDTH))
        else:
            what = "was deleted" if first.action == "delete" else is_brief and listed(first.affects, 60)
            remark = "; ".join(each for each in (what, identity(first, 1)) if each)
            yield "magenta", headline(first._replace(action="drift"), width, remark)[1]
        yield from lines


def _is_padding(part: AttributeChange) -> bool:
    """An empty list that a cloud adds to the JSON that it hands back."""
    return part.kind == "remove" and part.before == [] and type(part.path[-1]) is str


def _note(text: str, style: str = "dim") -> Entry:
    return ((style, INDENT + text),)


def _why(change: Change) -> str:
    return change.reason and f"{change.action}d because {change.reason}"


def _remarks(change: Change) -> list[str]:
    remarks = (
        change.action == "forget" and "left as it is, but no longer managed",
        change.action == "read" and "read during the apply",
        change.moved_from and f"moved from {change.moved_from}",
        change.imported and "imported",
    )
    return [each for each in remarks if each]


def _unrepeated(attributes: Sequence[AttributeChange]) -> Sequence[AttributeChange]:
    def said(each: AttributeChange) -> object:
        return each.path[1:], repr(each.before), repr(each.after)

    if not any(each.path and each.path[0] in _MIRRORS for each in attributes):
        return attributes
    own = ("tags", "labels", "resource_labels", "annotations")
    seen, kept = {said(each) for each in attributes if each.path[0] in own}, []
    for each in attributes:
        if each.path[0] in _MIRRORS and not each.forces_replacement:
            if said(each) in seen:
                continue
            seen.add(said(each))
        kept.append(each)
    return kept


def _deletion(change: Change, width: int) -> Iterator[Line]:
    """Which object it is, why it goes, and as much of what it was as two lines hold."""
    if words := "  # ".join(filter(None, (identity(change), _why(change)))):
        yield "", INDENT + words
    told = [value for _, value in change.identity]
    rest = [each for each in _unrepeated(change.attributes) if each.before and each.before not in told]
    # Short values say most, and ids of other things least.
    rest.sort(key=lambda each: (len(each.path) > 1, each.name.endswith(("arn", "_id", "self_link"))))
    yield from _gist(f"{INDENT}it had ", {each.name: each.before for each in rest}, width)


def _gist(start: str, fields: dict[str, Any], width: int, end: str = "") -> Iterator[Line]:
    words = [f"{key} = {clipped(shown(value), 60)}" for key, value in fields.items()]
    return _few_lines(start, words, width, 2, end)


def _few_lines(start: str, words: Sequence[str], width: int, most: int, end: str = "") -> Iterator[Line]:
    """As many words as `most` lines hold, and how many they do not."""
    indent = " " * (len(start) - len(start.lstrip()) + 4)
    count = max(
        1, sum(1 for _ in takewhile((width * most).__ge__, accumulate(len(word) + 2 for word in words)))
    )
    while words:
        more = [f"and {len(words) - count:,} more"] if count < len(words) else []
        if len(lines := filled(start, [*words[:count], *more], indent, width)) <= most or count == 1:
            yield from (("dim", line) for line in (*lines[:-1], lines[-1] + end))
            return
        count -= 1


def _new(attributes: Sequence[AttributeChange], width: int) -> Iterator[Entry]:
    """What a new resource has. The fields of one nested block stand together."""
    groups: dict[str, list[AttributeChange]] = {}
    for each in attributes:
        is_field = (
            len(each.path) > 2 and type(each.path[-2]) is int and each.name.endswith(f".{each.path[-1]}")
        )
        if not is_field:
            groups[each.name] = [each]
        else:
            groups.setdefault(each.name.rpartition(".")[0], []).append(each)
    for name, group in groups.items():
        group = [each for each in group if each.after != ""] or group
        if len(group) == 1:
            name, value = group[0].name, group[0].after
        else:
            value = {each.path[-1]: each.after for each in group}
        sources = [source for each in group for source in each.refers_to]
        yield tuple(_commented("", laid_out(f"{INDENT}{name} = ", value, width), _from(sources)))


def _edits(attributes: Iterable[AttributeChange], width: int) -> Iterator[Line]:
    opened: tuple[Member, ...] = ()
    for each in _innermost(attributes):
        for depth, member in enumerate(each.within):
            if opened[depth : depth + 1] != (member,):
                name = _inside(member.name, each.within[:depth])
                yield from _gist(f"{INDENT}{'  ' * depth}in {name} with ", member.fields, width, ":")
        opened = each.within
        yield from _edit(each, _inside(each.name, opened), INDENT + "  " * len(opened), width)


def _innermost(attributes: Iterable[AttributeChange]) -> Iterator[AttributeChange]:
    for each in attributes:
        if not each.parts or each.form == "lines":
            yield each
            continue
        for part in _innermost(each.parts):
            yield part._replace(
                forces_replacement=each.forces_replacement,
                refers_to=each.refers_to if part.after is UNKNOWN else (),
            )
        if each.sensitivity:
            yield each._replace(parts=())


def _inside(name: str, members: Sequence[Member]) -> str:
    return name.removeprefix(members[-1].name).removeprefix(".") if members else name


def _edit(each: AttributeChange, name: str, indent: str, width: int) -> Iterator[Line]:
    before, after = each.before, each.after
    remarks = [
        *["forces replacement"] * each.forces_replacement,
        *([_sensitivity(each)] if each.sensitivity else ()),
        *_from(each.refers_to),
    ]
    style, start = "bold red" if each.forces_replacement else "", f"{indent}{name} = "
    if each.kind in ("add", "remove"):
        sign, colour, value = ("+", "green", after) if each.kind == "add" else ("-", "red", before)
        if each.path and type(each.path[-1]) is int and type(value) is dict:
            value = {key: item for key, item in value.items() if item not in (None, "", [])}
        yield from _commented(colour, laid_out(f"{indent}{sign} {name} = ", value, width), remarks)
    elif each.kind == "move":
        line = f"{start}{clipped(shown(after), 60)}"
        yield from _commented(style, [line], [f"moves from [{each.old_index}]", *remarks])
    elif each.value_stays:
        stays = "the value stays" if each.sensitivity else "only its type changes"
        yield from _commented(style, [start + clipped(shown(after), 60)], [*remarks, stays])
    elif each.parts:
        yield from _commented(style, [f"{indent}{name}:"], remarks)
        yield from _changed_lines(each, indent)
    elif each.form:
        words = "" if each.sensitivity else ": the same JSON, written differently"
        yield from _commented(style, [indent + name + words], remarks)
    else:
        yield from _swap(start, before, after, style, remarks, width)


def _sensitivity(each: AttributeChange) -> str:
    if each.sensitivity != "inside":
        return "becomes sensitive" if each.sensitivity == "gained" else "is no longer sensitive"
    return "a sensitive part changes" if each.before == each.after else "a sensitive part may change too"


def _swap(start: str, before: Any, after: Any, style: str, remarks: list[str], width: int) -> Iterator[Line]:
    old, new, name = shown(before), shown(after), start.lstrip()
    indent = start.removesuffix(name)
    if after is UNKNOWN or after is SENSITIVE:
        old = clipped(old, 60)
    elif type(before) is type(after) is str and len(start + old + new) > width:
        old, new = contrasted(before, after)
    if len(line := f"{start}{old} -> {new}") <= width or len(old + new) < 40 or after is UNKNOWN:
        on_it = 1 if len(line) + sum(len(each) + 3 for each in remarks) >= width else len(remarks)
        yield from _commented(style, [line], remarks[:on_it])
        yield from (("dim", f"{indent}    # {each}") for each in remarks[on_it:])
        return
    removed: Iterable[str] = laid_out(f"{indent}- {name}", before, width)
    added: Iterable[str] = laid_out(f"{indent}+ {name}", after, width)
    if type(before) is type(after) is str:
        removed, added = [f"{indent}- {name}{old}"], [f"{indent}+ {name}{new}"]
    yield from _commented("red", removed, remarks)
    yield from (("green", line) for line in added)


def _changed_lines(text: AttributeChange, indent: str) -> Iterator[Line]:
    """Numbered, and with a little of what stands around them."""
    lines = text.after.split("\n")
    digits, shift, shown_to = len(str(len(lines) + len(text.parts))), 0, 0
    end = len(lines) - (lines[-1] == "")

    def context(start: int, stop: int) -> Iterator[Line]:
        return (("dim", f"{indent}  {n + 1:{digits}} | {clipped(lines[n], 200)}") for n in range(start, stop))

    for number, part in enumerate(text.parts):
        index, is_added = int(part.path[-1]), part.kind == "add"
        position = index if is_added else index + shift
        after_last = min(shown_to + _CONTEXT_LINES, position) if number else 0
        yield from context(shown_to, after_last)
        yield from context(max(after_last, position - _CONTEXT_LINES), position)
        line = part.after if is_added else part.before
        # Otherwise a change at the end of a line could not be seen.
        line = (kept := line.rstrip(" \t")) + line[len(kept) :].replace(" ", "·").replace("\t", "→")
        yield ("red", "green")[is_added], f"{indent}{'-+'[is_added]} {index + 1:{digits}} | {line}"
        shift, shown_to = shift + (1 if is_added else -1), position + is_added
    yield from context(shown_to, min(shown_to + _CONTEXT_LINES, end))


def _from(sources: Sequence[str]) -> list[str]:
    return [f"from {listed(list(dict.fromkeys(sources)), 80)}"] if sources else []


def _commented(style: str, lines: Iterable[str], remarks: Sequence[str]) -> Iterator[Line]:
    first, *rest = lines
    yield style, f"{first}  # {'; '.join(remarks)}" if remarks else first
    yield from ((style, line) for line in rest)
