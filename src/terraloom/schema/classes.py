"""Class names. In CDKTF they depend on every name given before, across the whole provider."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator, Sequence

from terraloom.schema.model import Field, Shape, Type, innermost
from terraloom.schema.naming import pascal_case, unused

# CDKTF leaves these huge blocks untyped, so nothing in them takes a name away from a later class.
_UNTYPED_IN_CDKTF = frozenset(
    [
        ("DataAwsQuicksightAnalysis", "definition"),
        ("QuicksightAnalysis", "definition"),
        ("QuicksightDashboard", "definition"),
        ("QuicksightTemplate", "definition"),
        ("Wafv2RuleGroupRule", "statement"),
        ("Wafv2WebAclRule", "statement"),
    ]
)
_PARTLY_UNTYPED = frozenset(
    """DataAwsQuicksightAnalysis QuicksightAnalysis QuicksightDashboard QuicksightTemplate Wafv2RuleGroup
    Wafv2WebAcl""".split()  # noqa: SIM905
)


class ModuleNames:
    """Names the classes of one module. `given` holds the names of the provider's modules so far."""

    def __init__(self, stem: str, shapes: Sequence[tuple[Field, ...]], given: set[str]) -> None:
        self._given = given
        self._fields = shapes
        self._untyped = _UNTYPED_IN_CDKTF if stem in _PARTLY_UNTYPED else frozenset()
        self._outlines: dict[int, Hashable] = {}
        self._indexes: dict[str, int] = {}
        self.element = self._claim(stem, -1)
        self._claim(f"{self.element}Config", 0)
        self._claim_below(0, stem, ())
        self._name_the_rest(stem)
        del self._indexes[self.element]

    def shapes_and_aliases(self) -> tuple[tuple[Shape, ...], dict[str, int]]:
        """Each shape under its shortest name, and all the other names."""
        names = {self._indexes[name]: name for name in sorted(self._indexes, key=len)[::-1]}
        shapes = tuple(Shape(names[index], fields) for index, fields in enumerate(self._fields))
        return shapes, {name: index for name, index in self._indexes.items() if names[index] != name}

    def _claim(self, name: str, index: int) -> str:
        # CDKTF adds a single A, however often the name recurs. Only within a module must it be more.
        name = unused(f"{name}A" if name in self._given else name, self._indexes, "A")
        self._given.add(name)
        self._indexes[name] = index
        return name

    def _claim_below(self, index: int, path: str, ancestors: tuple[Hashable, ...]) -> None:
        for field, child in self._children(index):
            # A block that looks like one of its ancestors gets no classes of its own in CDKTF.
            likeness = (field.name, self._outline(child))
            if likeness not in ancestors and (path, field.name) not in self._untyped:
                below = path + pascal_case(field.name)
                self._claim_below(child, below, (*ancestors, likeness))
                self._claim(_struct_name(below), child)

    def _name_the_rest(self, stem: str) -> None:
        """Name the shapes that CDKTF has no class for, each after its shallowest path."""
        named = set(self._indexes.values())
        seen, waiting = {0}, deque([(0, stem)])
        while waiting and len(named) <= len(self._fields):
            index, path = waiting.popleft()
            for field, child in self._children(index):
                if child not in seen:
                    seen.add(child)
                    waiting.append((child, below := path + pascal_case(field.name)))
                    if child not in named:
                        named.add(child)
                        self._indexes[unused(_struct_name(below), self._indexes, "A")] = child

    def _children(self, index: int) -> Iterator[tuple[Field, int]]:
        for field in self._fields[index]:
            if isinstance(child := innermost(field.type), int):
                yield field, child

    def _outline(self, index: int) -> Hashable:
        """As much of a shape as CDKTF compares: its fields, their types, and the names one level down."""
        if index not in self._outlines:
            fields = self._fields[index]
            self._outlines[index] = frozenset((field.name, self._blur(field.type)) for field in fields)
        return self._outlines[index]

    def _blur(self, type_: Type) -> Hashable:
        if isinstance(type_, int):
            return frozenset(field.name for field in self._fields[type_])
        return type_ if isinstance(type_, str) else (type_[0], self._blur(type_[1]))


def _struct_name(path: str) -> str:
    return f"{path}Struct" if path[-4:].lower() == "list" else path
