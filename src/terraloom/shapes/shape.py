from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

from terraloom.errors import FieldError, TerraloomError, did_you_mean
from terraloom.expr.data import snapshot
from terraloom.expr.nodes import Data
from terraloom.shapes import checks

# As in `record.TypeRecord`, with a Shape for each index. A function is a check of its own.
FieldType: TypeAlias = "str | Shape | tuple[str, FieldType] | checks.Check"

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

    @cached_property
    def shape(self) -> Shape | None:
        """The shape of the objects that the field holds, however deep in lists and maps."""
        inner = self.type
        while isinstance(inner, tuple):
            inner = inner[1]
        return inner if isinstance(inner, Shape) else None

    @property
    def is_single(self) -> bool:
        """Whether the field is given as one object, even where the engine keeps it in a list."""
        return isinstance(self.type, Shape) or (self.is_block and self.most == 1)

    @cached_property
    def check(self) -> checks.Check:
        return checks.for_field(self)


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
                checks.plain_type(field.type),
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
                values[key] = snapshot(value)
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
        if any(
            key in (field.name, field.python_name) for field in self.fields.values() if not field.settable
        ):
            return FieldError(
                f'the field "{key}" is set by the provider, and can only be read.', "Remove it."
            )
        return FieldError(f'there is no field "{key}".', self.suggest(str(key)))

    def suggest(self, name: str, also: Iterable[str] = ()) -> str:
        for field in self.fields.values():
            if field.settable and field.shape and name in field.shape.spellings:
                return f'Did you mean "{name}" inside {field.python_name}?'
        return did_you_mean(name, [*self._make_plan(), *also])

    def nested_block(self, name: str) -> Shape | None:
        field = self.fields.get(name)
        return field.shape if field and field.is_block else None

    def has_flag(self, flag: str) -> bool:
        """Whether any field, at any depth, has this flag."""
        return flag in self._all_flags

    @cached_property
    def _all_flags(self) -> frozenset[str]:
        flags: set[str] = set()
        for field in self.fields.values():
            flags.update(field.flags, field.shape._all_flags if field.shape else ())
        return frozenset(flags)


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)
