"""What a block accepts. A check, one for each type of field, takes a caller's value and returns our copy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

from terraloom.errors import FieldError, LimitError, TerraloomError, did_you_mean
from terraloom.expr import data
from terraloom.expr.nodes import (
    OMITTED,
    SPLAT,
    Access,
    Attribute,
    Blocks,
    Call,
    Constant,
    Data,
    Deferred,
    For,
    Loop,
    LoopVariable,
    TemplateText,
)
from terraloom.expr.refs import AnyRef, Composite, ListRef, Ref, StringRef

Check: TypeAlias = Callable[[Any], Data]

MOST_COPIED_FIELDS = 2_000
_PLAIN_TYPES: dict[object, type] = {"string": str, "number": int, "bool": bool}

# As in `record.TypeRecord`, with a Shape for each index. A function is a check of its own.
FieldType: TypeAlias = "str | Shape | tuple[str, FieldType] | Check"

# For one Python name: Terraform's name, the type whose values need no further check, the shape of a single
# block, and the field.
_Step: TypeAlias = "tuple[str, type | None, Shape | None, Field]"


class Field:
    """One attribute or nested block. `flags` are those of `record.FieldRecord`."""

    def __init__(
        self, name: str, python_name: str, type: FieldType, flags: str, least: int = 0, most: int = 0
    ) -> None:
        self.name = name
        self.python_name = python_name or name
        self.type = type
        self.flags = flags
        self.least = least
        self.most = most
        self.required = "r" in flags
        self.settable = self.required or "o" in flags
        self.is_block = "b" in flags
        self.sensitive = "s" in flags
        self.write_only = "w" in flags
        self.padded = "p" in flags
        inner = type
        while isinstance(inner, tuple):
            inner = inner[1]
        # The shape of the objects that the field holds, however deep in lists and maps.
        self.shape = inner if isinstance(inner, Shape) else None

    @property
    def is_single(self) -> bool:
        """Whether the field is given as one object, even where the engine keeps it in a list."""
        return isinstance(self.type, Shape) or (self.is_block and self.most == 1)

    @cached_property
    def check(self) -> Check:
        """Takes a caller's value and gives our copy of it. Raises `FieldError` if it does not fit."""
        return _for_field(self)


class Shape:
    """The fields of an element, a block or an object. They are read from their source when first needed."""

    def __init__(self, name: str, source: Callable[[], Iterable[Field]]) -> None:
        self.name = name
        self._source = source
        self._plan: dict[str, _Step] = {}
        self._required: list[str] = []

    @cached_property
    def fields(self) -> dict[str, Field]:
        """By Terraform's name."""
        return {field.name: field for field in self._source()}

    @cached_property
    def spellings(self) -> dict[str, Field]:
        """The settable fields, by each name that a caller may use."""
        settable = [field for field in self.fields.values() if field.settable]
        spellings = {
            _camel_case(name): field for field in settable for name in (field.name, field.python_name)
        }
        return spellings | {field.name: field for field in settable} | {f.python_name: f for f in settable}

    def _make_plan(self) -> dict[str, _Step]:
        self._required = [field.name for field in self.fields.values() if field.required]
        self._plan = {
            field.python_name: (
                field.name,
                _plain_type(field.type),
                field.shape if field.is_block and field.is_single else None,
                field,
            )
            for field in self.fields.values()
            if field.settable
        }
        return self._plan

    def check(self, given: Mapping[str, Any]) -> dict[str, Data]:
        """A checked copy under Terraform's names. Checking the result again changes nothing."""
        plan = self._plan or self._make_plan()
        values: dict[str, Data] = {}
        for key, value in given.items():
            try:
                name, plain, block, field = plan[key]
            except KeyError:
                break
            kind = type(value)
            if kind is plain:
                values[name] = value
            elif value is not None:
                try:
                    values[name] = block.check(value) if block and kind is dict else field.check(value)
                except TerraloomError as error:
                    raise error.inside(key) from None
        else:
            for name in self._required:
                if name not in values:
                    raise self._missing(name)
            return values
        return self._check_respelt(given)

    def _check_respelt(self, given: Mapping[str, Any]) -> dict[str, Data]:
        """The slower way, for camelCase or Terraform's spellings, a hand-written `dynamic`, and mistakes."""
        values: dict[str, Data] = {}
        spelt: dict[str, str] = {}
        for key, value in given.items():
            field = self.spellings.get(key)
            if field is None:
                if key != "dynamic" or type(value) is not dict:
                    raise self.unknown(key)
                values[key] = data.snapshot(value)
                for name in values[key]:
                    if self.nested_block(name) is None:
                        raise self.unknown(name).inside(key)
            elif spelt.setdefault(field.name, key) != key:
                raise FieldError(
                    f'"{spelt[field.name]}" and "{key}" are the same field.', "Keep one of them."
                )
            elif value is not None:
                try:
                    values[field.name] = field.check(value)
                except TerraloomError as error:
                    raise error.inside(key) from None
        for name in self._required:
            if name not in values and name not in values.get("dynamic", ()):
                raise self._missing(name)
        return values

    def _missing(self, name: str) -> FieldError:
        python_name = self.fields[name].python_name
        return FieldError(f'the required field "{python_name}" is missing.', f"Give {python_name} a value.")

    def unknown(self, key: object) -> FieldError:
        """The error for a key that cannot be set."""
        if any(
            key in (field.name, field.python_name) for field in self.fields.values() if not field.settable
        ):
            return FieldError(
                f'the field "{key}" is set by the provider, and can only be read.', "Remove it."
            )
        return FieldError(f'there is no field "{key}".', self.suggest(str(key)))

    def suggest(self, name: str, also: Iterable[str] = ()) -> str:
        """A hint for a misspelt `name`, from the fields and `also`."""
        for field in self.fields.values():
            if field.settable and field.shape and name in field.shape.spellings:
                return f'Did you mean "{name}" inside {field.python_name}?'
        return did_you_mean(name, [*self._make_plan(), *also])

    def nested_block(self, name: str) -> Shape | None:
        """The shape of the block that Terraform knows by this name; None for an attribute."""
        field = self.fields.get(name)
        return field.shape if field and field.is_block else None

    @cached_property
    def has_sensitive(self) -> bool:
        """Whether any field, at any depth, is sensitive."""
        return any(f.sensitive or (f.shape and f.shape.has_sensitive) for f in self.fields.values())

    @cached_property
    def has_write_only(self) -> bool:
        """Whether any field, at any depth, is write-only."""
        return any(f.write_only or (f.shape and f.shape.has_write_only) for f in self.fields.values())


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)


def _plain_type(kind: FieldType) -> type | None:
    return _PLAIN_TYPES.get(kind) if isinstance(kind, str) else None


def _for_field(field: Field) -> Check:
    if field.is_block and field.shape and not (isinstance(field.type, tuple) and field.type[0] == "map"):
        return _blocks(field, field.shape)
    return _for_type(field.type, field.padded)


def _for_type(kind: FieldType, padded: bool) -> Check:
    if kind == "any":
        return data.snapshot
    if isinstance(kind, str):
        return _scalar(kind)
    if isinstance(kind, tuple):
        return (_map if kind[0] == "map" else _list)(kind[1], padded)
    return kind if callable(kind) else _object(kind, padded)


def _wrong_type(wanted: str, value: object) -> FieldError:
    if isinstance(value, Ref):
        hint = "Pick one item or use a function of Fn; if the type is right after all, use Token.as_any."
    elif wanted == "a list":
        hint = "Put it in [...]."
    elif wanted == "a string" and isinstance(value, int | float):
        hint = "Write it in quotes, or use str(...)."
    else:
        hint = f"Pass {wanted}, or a reference to one."
    return FieldError(f"expected {wanted}, but got {data.describe(value)}.", hint)


def _is_expression(value: object) -> bool:
    """Whether a plain string is one `${...}`, which can have any type. The text rule judges it later."""
    return type(value) in (str, TemplateText) and value.startswith("${") and value.endswith("}")  # type: ignore[attr-defined]


def _is_whole_element(value: Ref) -> bool:
    node = value.__node__
    target = node.target() if isinstance(node, Attribute) and not node.path else None
    return target is not None and target.is_object


def _scalar(kind: str) -> Check:
    plain = _PLAIN_TYPES[kind]

    def check(value: Any) -> Data:
        if type(value) is StringRef:
            return value
        if isinstance(value := data.simplify(value), Ref):
            if _is_whole_element(value):
                raise FieldError(
                    f"expected a {kind}, but got a whole resource or module.",
                    "Pass one of its attributes, such as .id or .name.",
                )
            if not isinstance(value, Composite):
                return value
        elif kind == "number" and isinstance(value, int | float) and not isinstance(value, bool):
            return data.number(value)
        elif (isinstance(value, plain) and kind != "number") or _is_expression(value):
            return value
        raise _wrong_type(f"a {kind}", value)

    return check


def _reference(value: Any, wanted: str, kinds: tuple[str, ...], check: Check) -> Data:
    """A value that is not itself a list or a dict, given to a field that takes one."""
    if _is_expression(value):
        return value
    if not isinstance(value, Ref) or value.__kind__ not in (*kinds, "dynamic"):
        raise _wrong_type(wanted, value)
    return _checked_later(value.__node__, check) if isinstance(value.__node__, Deferred) else value


class _CheckedLater(Deferred):
    pass


def _checked_later(late: Deferred, check: Check) -> Ref:
    def produce(context: Any) -> Data:
        value = late.produce(context)
        return value if value is OMITTED else check(value)

    return AnyRef(late if isinstance(late, _CheckedLater) else _CheckedLater(produce))


def _each(items: list[Any], plain: type | None, check: Check) -> list[Data]:
    for place, item in enumerate(items):
        if type(item) is not plain:
            try:
                items[place] = check(item)
            except TerraloomError as error:
                raise error.inside(place) from None
    return items


def _list(item_type: FieldType, padded: bool) -> Check:
    plain, check_item = _plain_type(item_type), _for_type(item_type, padded)

    def check(value: Any) -> Data:
        if type(value) is list:
            return _each(value[:], plain, check_item)
        value = data.simplify(value)
        if not isinstance(value, Ref) and (items := data.as_items(value)) is not None:
            return _each(items, plain, check_item)
        if (loop := _list_expression(value)) and type(loop.value) is dict:
            return ListRef(For(loop.loop, check_item(loop.value), where=loop.where))
        return _reference(value, "a list", ("list",), check)

    return check


def _map(item_type: FieldType, padded: bool) -> Check:
    plain, check_item = _plain_type(item_type), _for_type(item_type, padded)

    def check(value: Any) -> Data:
        if type(value) is not dict and not data.is_mapping(value := data.simplify(value)):
            return _reference(value, "a dict", ("map", "object"), check)
        entries = data.string_keyed(value)
        for key, item in entries.items():
            if type(item) is not plain and item is not None:
                try:
                    entries[key] = check_item(item)
                except TerraloomError as error:
                    raise error.inside(key) from None
        return entries

    return check


def _object(shape: Shape, padded: bool) -> Check:
    def check(value: Any) -> Data:
        if type(value) is not dict and not data.is_mapping(value := data.simplify(value)):
            if (loop := _list_expression(value)) and type(loop.value) is dict:
                # As for a single block, which the same field may be in another release of the provider.
                return AnyRef(Call("one", [ListRef(For(loop.loop, check(loop.value), where=loop.where))]))
            return _reference(value, f"a dict or {shape.name}", ("map", "object"), check)
        values = shape.check(value)
        return values | {name: None for name in shape.fields if name not in values} if padded else values

    return check


def _list_expression(value: object) -> For | None:
    node = value.__node__ if isinstance(value, Ref) else None
    return node if isinstance(node, For) and node.key is None else None


def _blocks(field: Field, shape: Shape) -> Check:
    single = field.is_single
    least, most = max(field.least, int(field.required)), 1 if single else field.most
    wanted = f"a dict or {shape.name}" if single else "a list"

    def check(value: Any) -> Data:
        if type(value) is not list:
            value = data.simplify(value)
            if data.is_mapping(value) and single:
                return shape.check(value)
            if isinstance(value, Ref | Blocks) or _is_expression(value):
                return expression(value)
        items = value[:] if type(value) is list else data.as_items(value)
        if items is None:
            raise _wrong_type(wanted, value)
        if Blocks in map(type, _each(items, None, one)):
            # Fixed and dynamic blocks keep their order only if all are dynamic.
            parts = [item.items if type(item) is Blocks else [(Loop([0]), item)] for item in items]
            return Blocks([part for group in parts for part in group])
        if most and len(items) > most:
            raise FieldError(
                f"at most {most} of this block may be given, not {len(items)}.", "Remove the rest."
            )
        if len(items) < least:
            raise FieldError(f"at least {least} of this block must be given, not {len(items)}.")
        return items

    def one(value: Any) -> Data:
        if type(value) is dict or data.is_mapping(value := data.simplify(value)):
            return shape.check(value)
        if isinstance(value, Ref) and not isinstance(value.__node__, Deferred | Constant):
            return expression(value)
        raise _wrong_type(f"a dict or {shape.name}", value)

    def expression(value: Any) -> Data:
        if type(value) is Blocks:
            return value
        if not isinstance(value, Ref):
            value = AnyRef(Constant(value))
        node = _reference(value, wanted, ("list", "map", "object"), check).__node__
        if isinstance(node, Deferred):
            return AnyRef(node)
        if isinstance(node, Constant) and not isinstance(node.value, str):
            return [] if node.value is None else check(node.value)
        if (loop := _list_expression(value)) and type(loop.value) is dict:
            if loop.where is not None:
                raise FieldError("a dynamic block has no `where`.", "Use Fn.dynamic, which has one.")
            return Blocks([(loop.loop, shape.check(loop.value))])
        return _copied_blocks(AnyRef(Access(value, (SPLAT,))), shape, [MOST_COPIED_FIELDS])

    return check


def _copied_blocks(items: Ref, shape: Shape, budget: list[int]) -> Blocks:
    """The engine takes no expression for a block, so each object of `items` is copied into one by field."""
    loop = Loop(items)
    item = AnyRef(LoopVariable(loop, is_key=False))
    content: dict[str, Data] = {}
    for field in shape.fields.values():
        if not field.settable:
            continue
        budget[0] -= 1
        if budget[0] < 0:
            raise LimitError(
                f"a reference can fill a block of at most {MOST_COPIED_FIELDS:,} fields.",
                "Name the fields that you need, with Fn.dynamic.",
            )
        path = (field.name, SPLAT) if field.is_block else (field.name,)
        value = AnyRef(Access(item, path))
        if not field.required:
            value = AnyRef(Call("try", [value, [] if field.is_block else None]))
        content[field.name] = (
            _copied_blocks(value, field.shape, budget) if field.is_block and field.shape else value
        )
    return Blocks([(loop, content)])
