"""Turn the entries of a block into keyword arguments or a dict."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from terraloom.convert import repeated
from terraloom.convert.code import Code
from terraloom.convert.expressions import Expressions
from terraloom.convert.python import Entries, quote
from terraloom.document.hcl.syntax import (
    Attribute,
    Block,
    Call,
    Comments,
    Expression,
    Item,
    Keyword,
    Name,
    Operation,
    Path,
    Tuple,
    plain_text,
    text,
    walk,
)
from terraloom.errors import HclError, did_you_mean
from terraloom.shapes import Field, Shape
from terraloom.shapes.declared import shape_of

Entry = Attribute | Block
Key = Callable[[str], str]

# Arguments of the language's own blocks that hold code with no `${}` around it.
_BARE = frozenset(
    {"actions", "depends_on", "events", "experiments", "ignore_changes", "method", "on_failure", "provider"}
) | {"replace_triggered_by", "when"}
# Blocks whose arguments someone else defines.
_FOREIGN = frozenset({"config", "key_provider", "provider_meta"})


def keyword(name: str) -> str:
    return f"{name}="


def dict_key(name: str) -> str:
    return f"{quote(name)}: "


def declared(keys: type) -> Shape:
    """The shape of one of the core's TypedDicts, whose bools take no reference as far as checkers know."""
    return _with_flags(shape_of(keys))


@cache
def _with_flags(shape: Shape) -> Shape:
    def type_of(type_: Any) -> Any:
        if isinstance(type_, tuple):
            return type_[0], type_of(type_[1])
        if isinstance(type_, Shape):
            return _with_flags(type_)
        return "any" if callable(type_) else "flag" if type_ == "bool" else type_

    fields = shape.fields.values()
    return Shape(shape.name, lambda: [Field(f.name, f.python_name, type_of(f.type), f.flags) for f in fields])


def field_name(entry: Entry) -> str:
    is_dynamic = isinstance(entry, Block) and entry.name == "dynamic" and len(entry.labels) == 1
    return entry.labels[0] if is_dynamic and isinstance(entry, Block) else entry.name


def fits_shape(entries: Iterable[Entry], shape: Shape) -> bool:
    """Whether a class with this shape can take the entries, so that they need no override."""
    given = {entry.name: entry for entry in entries}
    fields = shape.fields
    if not {name for name in fields if fields[name].required} <= given.keys() <= fields.keys():
        return False
    blocks = [(entry, fields[name].shape) for name, entry in given.items() if isinstance(entry, Block)]
    return all(inner and fits_shape(block.entries, inner) for block, inner in blocks)


def address(source: Attribute | Item) -> Code:
    """An address, keyword or type as the string that the core takes for it."""
    written = plain_text(source.value) or source.source
    first, _, rest = written.partition("\n")
    if (
        not rest
        or not written.replace("\n", "").isprintable()
        or "\\" in written
        or written.endswith('"')
        or '"""' in written
    ):
        return Code(quote(written), "string", is_reference=False)
    return Code(
        f'"""{first}\n{textwrap.indent(textwrap.dedent(rest), " " * 12)}"""', "string", is_reference=False
    )


class Bodies:
    """Translates bodies under one set of loop variables."""

    def __init__(self, expressions: Expressions) -> None:
        self.expressions = expressions
        self.writer = expressions.writer

    def value(self, attribute: Attribute, wanted: Any = "any") -> Code:
        self.writer.start_argument(attribute)
        code = self.expressions.typed(attribute.value, wanted)
        return self.writer.as_any(code) if code.kind == "null" else code

    def fill(self, out: Entries, block: Block, shape: Shape, key: Key, skip: Collection[str] = ()) -> Entries:
        """Add each entry of the block that is not in `skip`, checked against the shape."""
        groups: dict[str, list[Entry]] = {}
        for entry in block.entries:
            if entry.name not in skip:
                groups.setdefault(field_name(entry), []).append(entry)
        for name, field in shape.fields.items():
            if field.required and name not in groups and name not in skip:
                raise HclError(
                    block.place, f'"{name}" is required in {" ".join([block.name, *block.labels])}.'
                )
        for name, (first, *others) in groups.items():
            field = _field(first, name, shape)
            if not field.settable:
                # The engine takes it only while it is null.
                out.remark([*first.comments.lines(), f" {name} is left out: only the provider can set it."])
                self.writer.catalog.notes.append(
                    f"{first.place}: {name} is left out. It can only be null here."
                )
                continue
            blocks = [entry for entry in (first, *others) if isinstance(entry, Block)]
            if isinstance(first, Attribute) and not others and not field.is_block:
                out.add(key(field.python_name) + self.value(first, field.type).text, first.comments)
            elif len(blocks) > len(others) and field.shape:
                code, comments = self._blocks(blocks, field, field.shape)
                out.add(key(field.python_name) + code, comments)
            else:
                form = (
                    f"a block: write {name} {{ ... }}"
                    if field.is_block
                    else f"an argument: write {name} = ..."
                )
                raise HclError(first.place, f'"{name}" is {form}.')
        out.remark(block.closing)
        return out

    def dict_of(self, block: Block, shape: Shape) -> str:
        return self.fill(Entries(), block, shape, dict_key).within("{", "}", spread=True)

    def _blocks(self, blocks: list[Block], field: Field, shape: Shape) -> tuple[str, Comments]:
        dynamic = [block.name == "dynamic" != field.name for block in blocks]
        if field.is_single and dynamic.count(False) > 1:
            raise HclError(blocks[-1].place, f'there can be only one "{field.name}" block.')
        if any(dynamic) and not field.is_block:
            return self._objects(blocks, shape), Comments()
        codes = [
            self._dynamic(block, shape, Bodies.dict_of) if repeats else self.dict_of(block, shape)
            for block, repeats in zip(blocks, dynamic, strict=True)
        ]
        if len(codes) == 1 and (field.is_single or dynamic[0]):
            return codes[0], blocks[0].comments
        listed = Entries()
        for block, code in zip(blocks, codes, strict=True):
            listed.add(code, block.comments)
        source = listed.within("[", "]")
        return self.writer.as_any(Code(source, "data")).text if field.is_single else source, Comments()

    def _dynamic(self, block: Block, shape: Shape, render: Callable[[Bodies, Block, Shape], str]) -> str:
        contents, collection = block.blocks("content"), block.attributes.get("for_each")
        if len(contents) != 1 or not collection or len(block.entries) != 2 + ("iterator" in block.attributes):
            raise HclError(block.place, "a dynamic block takes for_each, iterator and one content block.")
        for entry in block.entries:
            block.comments.above += entry.comments.lines()
        block.comments.above += block.closing
        self.writer.start_argument(collection)
        return repeated.dynamic(
            self.expressions, block, lambda inner: render(Bodies(inner), contents[0], shape)
        )

    def _objects(self, blocks: list[Block], shape: Shape) -> str:
        """Dynamic blocks for what is really a list of objects.

        No blocks leave such an attribute alone, while an empty list would remove its items.
        """
        parts = Entries()
        for block in blocks:
            if block.name == "dynamic":
                source = self._dynamic(block, shape, Bodies._whole_object)
            else:
                source = f"[{self._whole_object(block, shape)}]"
            parts.add(source, block.comments)
        self.writer.subject = field_name(blocks[0])
        whole = self.writer.call("Fn.concat", Code(parts.within("[", "]"))) if blocks[1:] else Code(source)
        self.writer.remark([] if blocks[1:] else blocks[0].comments.lines())
        items = self.writer.named(whole).text
        return f"Fn.conditional(Fn.length_of({items}) > 0, {items}, None)"

    def _whole_object(self, block: Block, shape: Shape) -> str:
        """Outside a block the engine wants every member, by its own name."""
        members = self.fill(Entries(), block, _spelt_as_terraform(shape), dict_key)
        for name in sorted(shape.fields.keys() - set(map(field_name, block.entries))):
            members.add(f"{dict_key(name)}None")
        return members.within("{", "}", spread=True)

    # What no class has a place for, in the form that `add_override` takes.

    def override(self, owner: str, path: str, entries: list[Entry], *, is_natural: bool = False) -> None:
        """Write one argument, or the blocks of one name."""
        value = self._raw(entries, is_language=True)
        if not is_natural:
            self.writer.start_argument(entries[0])
            self.writer.fall_back(f"{path}, as an override")
        if isinstance(entries[0], Attribute):
            self.writer.remark(entries[0].comments.lines())
        self.writer.statements.append(f"{owner}.add_override({quote(path)}, {value})")

    def _raw(self, entries: list[Entry], *, is_language: bool) -> str:
        if isinstance(first := entries[0], Attribute):
            is_bare = first.name == "iterator" or (is_language and first.name in _BARE)
            return (self.addresses(first) if is_bare else self.value(first)).text
        listed = Entries()
        for block in entries:
            if not isinstance(block, Block):
                raise HclError(block.place, f'"{block.name}" is both a block and an argument.')
            members = Entries()
            for name, group in grouped(block.entries).items():
                value = self._raw(group, is_language=is_language and block.name not in _FOREIGN)
                members.add(
                    dict_key(name) + value, group[0].comments if isinstance(group[0], Attribute) else None
                )
            members.remark(block.closing)
            source = members.within("{", "}", spread=True)
            for label in reversed(block.labels):
                source = f"{{{dict_key(label)}{source}}}"
            if len(entries) == 1 and block.name != "provisioner" and not block.comments.lines():
                return source
            listed.add(source, block.comments)
        return listed.within("[", "]")

    def addresses(self, attribute: Attribute, each: Callable[[Item], Code] = address) -> Code:
        if not isinstance(attribute.value, Tuple):
            return address(attribute)
        listed = Entries()
        for item in attribute.value.items:
            listed.add(each(item).text, item.comments)
        return Code(listed.within("[", "]"), "data", is_reference=False)


def grouped(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.name, []).append(entry)
    return groups


def mentions(block: Block, name: str) -> bool:
    values = (entry.value for entry in block.descendants() if isinstance(entry, Attribute))
    return any(node == Name(name) for value in values for node in walk(value))


def with_argument(block: Block, name: str, value: Expression | str) -> Block:
    """The block with this argument first, unless it has one of that name."""
    if name in block.attributes:
        return block
    added = Attribute(name, text(value) if isinstance(value, str) else value, place=block.place)
    return replace(block, entries=[added, *block.entries])


@cache
def _spelt_as_terraform(shape: Shape) -> Shape:
    """Its members take any value, since the core does not check what is inside an expression."""

    def member(field: Field) -> Field:
        return Field(field.name, field.name, field.type if field.shape else "any", field.flags)

    return Shape(shape.name, lambda: map(member, shape.fields.values()))


def _field(entry: Entry, name: str, shape: Shape) -> Field:
    field = shape.fields.get(name)
    if field is None:
        hint = did_you_mean(name, [known for known, field in shape.fields.items() if field.settable])
        raise HclError(entry.place, f'there is no argument or block "{name}" here.', hint)
    value = entry.value if isinstance(entry, Attribute) else text("")
    may_be_null = value == Keyword(None) or isinstance(value, Name | Path | Call | Operation)
    if not field.settable and not may_be_null:
        raise HclError(entry.place, f'"{name}" is set by the provider, and can only be read.')
    return field
