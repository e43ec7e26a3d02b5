"""How each schema type is spelt in a stub. `_t` is `terraloom.bindings.hints`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from terraloom.schema import Shape, Type, innermost

_VIEWS = {"list": "List", "set": "List", "map": "Map"}
_VIEW_SUFFIXES = ("List", "Map", "ListList", "MapList", "ListMap")


class Annotations:
    """The annotations of one module, whose classes and fields may hide any name that is not private."""

    def __init__(self, shapes: Sequence[Shape], other_classes: Iterable[str]) -> None:
        self.shapes = shapes
        self._classes = {*other_classes, *(shape.name for shape in shapes)}
        self._derived: dict[str, tuple[str, str]] = {}
        fields = {field.python for shape in shapes for field in shape.fields}
        hides_builtins = not fields.isdisjoint(("str", "float", "list", "dict", "bool"))
        builtins = "_t.builtins." if hides_builtins else ""
        self.text, number = f"{builtins}str", f"{builtins}float"
        self._list, self._dict = f"{builtins}list", f"{builtins}dict"
        self._taken = {"string": self.text, "number": number, "bool": "_t.Bool", "any": "_t.Any"}
        self._read = {**self._taken, "bool": "_t.BoolRef"}

    def derived(self, name: str, suffix: str) -> str:
        """The name of a struct's dict or view class: a private one, if another class has the natural one."""
        natural = name + suffix
        if natural in self._classes or self._derived.setdefault(natural, (name, suffix)) != (name, suffix):
            return f"_{name}_{suffix}"
        return natural

    def taken(self, type_: Type) -> str:
        """What a program may give."""
        if isinstance(type_, str):
            return self._taken[type_]
        if isinstance(type_, int):
            name = self.shapes[type_].name
            return f"{name} | {self.derived(name, 'Dict')} | _t.Ref"
        kind, item = type_
        if kind == "map":
            collection = f"_t.Mapping[{self.text}, {self.taken(item)}]"
        else:
            collection = "_t.Strings" if item == "string" else f"_t.Sequence[{self.taken(item)}]"
        return collection if item in ("string", "number") else f"{collection} | _t.Ref"

    def kept(self, type_: Type) -> str:
        """What a program reads back of what it gave: from `<field>_input`, a struct or a provider."""
        if isinstance(type_, tuple):
            item = self.kept(type_[1])
            return f"{self._dict}[{self.text}, {item}]" if type_[0] == "map" else f"{self._list}[{item}]"
        return self._taken[type_] if isinstance(type_, str) else self.shapes[type_].name

    def read(self, type_: Type) -> str:
        """The reference that reading a field gives."""
        if isinstance(type_, str):
            return self._read[type_]
        shape, suffix = innermost(type_), _suffix(type_)
        if isinstance(shape, int) and (not suffix or suffix in _VIEW_SUFFIXES):
            return self.derived(self.shapes[shape].name, suffix or "OutputReference")
        return self.collection(type_)

    def collection(self, type_: Type) -> str:
        """The generic class of a reference to a list, set or map."""
        assert isinstance(type_, tuple)
        family = "View" if isinstance(innermost(type_), int) else "Ref"
        return f"_t.{_VIEWS[type_[0]]}{family}[{self.read(type_[1])}]"

    def companions(self) -> list[dict[str, Type]]:
        """For each shape, the suffixes of its other classes, each with the type that the class is for."""
        suffixes: list[dict[str, Type]] = [{"OutputReference": index} for index in range(len(self.shapes))]
        suffixes[0] = {}
        for field in (field for shape in self.shapes for field in shape.fields):
            if isinstance(index := innermost(field.type), int):
                if field.settable:
                    suffixes[index]["Dict"] = index
                type_ = field.given_type
                while isinstance(type_, tuple):
                    if (suffix := _suffix(type_)) in _VIEW_SUFFIXES:
                        suffixes[index][suffix] = type_
                    type_ = type_[1]
        return suffixes


def _suffix(type_: Type) -> str:
    """CDKTF's suffix for the collections around an object: a list of maps is `MapList`."""
    return _suffix(type_[1]) + _VIEWS[type_[0]] if isinstance(type_, tuple) else ""
