"""The `.pyi` half of a binding: what the runtime will make of a record, spelt out for type checkers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from terraloom.codegen.annotations import Annotations
from terraloom.codegen.docstrings import arguments_section, docstring, paragraphs
from terraloom.schema import Element, Field, Function, ProviderSchema, Shape, Type, innermost

HEADER = "from terraloom.bindings import hints as _t\n"

# kind: the base class, the base of the Config struct, and the TypedDict of meta-arguments.
_BASES = {
    "resource": ("Resource", "Config", "Meta"),
    "data": ("DataSource", "Config", "DataMeta"),
    "ephemeral": ("EphemeralResource", "EphemeralConfig", "EphemeralMeta"),
    "provider": ("Provider", "ProviderConfig", "ProviderMeta"),
}
_DOC_FOLDERS = {"resource": "resources", "data": "data-sources", "ephemeral": "ephemeral-resources"}
_NOTES = {"d": "Deprecated.", "w": "Write-only: it is never stored, and cannot be read."}
INDENT = "    "


def element_stub(provider: ProviderSchema, element: Element) -> str:
    base, config, meta = _BASES[element.kind]
    root = element.shapes[0]
    is_provider = element.kind == "provider"
    functions = f"{element.name}Functions" if is_provider and provider.functions else ""
    hints = Annotations(element.shapes, [element.name, functions, *element.aliases])
    about = paragraphs("Deprecated." * element.deprecated, element.description, _link(provider, element))
    parts = [
        HEADER,
        f"\nclass {element.name}(_t.{base}):\n",
        docstring(about, INDENT),
        constructor(root.fields, hints, meta),
        *(_values(root.fields, hints) if is_provider else _references(root.fields, hints)),
    ]
    if functions:
        parts.append(f"    functions: _t.ReadOnly[{functions}]\n\nclass {functions}(_t.ProviderFunctions):\n")
        parts += [_function(function, hints) for function in provider.functions]
    parts.append(struct(root, hints, config))
    parts += _nested_classes(element, hints)
    return "".join(parts)


def class_names(element: Element) -> Iterator[str]:
    """Every class in the stub of a resource, a data source or an ephemeral resource."""
    hints = Annotations(element.shapes, [element.name, *element.aliases])
    companions = hints.companions()
    yield element.name
    for name, index in ({shape.name: i for i, shape in enumerate(element.shapes)} | element.aliases).items():
        yield name
        yield from (hints.derived(name, suffix) for suffix in companions[index])


def constructor(fields: Sequence[Field], hints: Annotations, meta: str) -> str:
    fields = [field for field in fields if field.settable]
    names = {field.python for field in fields}
    scope, id_ = (f"{name}_" if name in names else name for name in ("scope", "id"))
    keywords = "".join([f", {_declaration(field, hints)}" for field in fields])
    rest = "_meta" if "meta" in names else "meta"
    signature = (
        f"    def __init__(self, {scope}: _t.Construct, {id_}: {hints.text}"
        f"{', *' if fields else ''}{keywords}, **{rest}: _t.Unpack[_t.{meta}]) -> None:"
    )
    return signature + _body(arguments_section([(field.python, _about(field)) for field in fields]))


def struct(shape: Shape, hints: Annotations, base: str = "Struct") -> str:
    lines = [value_member(field, hints, " = ...") for field in shape.fields if field.settable]
    return _class(shape.name, f"_t.{base}", lines)


def typed_dict(shape: Shape, hints: Annotations) -> str:
    lines = [documented(f"{f.python}: {dict_value(f, hints)}", f) for f in shape.fields if f.settable]
    return _class(hints.derived(shape.name, "Dict"), "_t.TypedDict, total=False", lines)


def dict_value(field: Field, hints: Annotations) -> str:
    taken = hints.taken(field.given_type)
    return f"_t.Required[{taken}]" if field.required else _optional(taken)


def value_member(field: Field, hints: Annotations, default: str = "") -> str:
    """A field that reads as what it was set to."""
    kept, taken = hints.kept(field.given_type), hints.taken(field.given_type)
    if not field.required:
        kept, taken = _optional(kept), _optional(taken)
    return documented(f"{field.python}: {_attribute(kept, taken)}{default * (not field.required)}", field)


def alias(name: str, shape: Shape, suffixes: Sequence[str], hints: Annotations) -> str:
    lines = [f"{hints.derived(name, suffix)} = {hints.derived(shape.name, suffix)}\n" for suffix in suffixes]
    return f"\n{name} = {shape.name}\n{''.join(lines)}"


def documented(declaration: str, field: Field) -> str:
    return f"    {declaration}\n{docstring(about, INDENT) if (about := _about(field)) else ''}"


def _optional(hint: str) -> str:
    return hint if hint == "_t.Any" else f"{hint} | None"


def _attribute(read: str, written: str) -> str:
    return read if read == written else f"_t.Attr[{read}, {written}]"


def _nested_classes(element: Element, hints: Annotations) -> Iterator[str]:
    companions = hints.companions()
    if element.kind == "provider":  # Nothing can refer into a provider block.
        companions = [{"Dict": each["Dict"]} if "Dict" in each else {} for each in companions]
    for shape, suffixes in zip(element.shapes[1:], companions[1:], strict=True):
        yield struct(shape, hints)
        for suffix, type_ in suffixes.items():
            if suffix == "Dict":
                yield typed_dict(shape, hints)
            elif suffix == "OutputReference":
                yield _class(hints.read(type_), "_t.ObjectView", list(_references(shape.fields, hints)))
            else:
                yield _class(hints.read(type_), hints.collection(type_), [])
    for name, index in element.aliases.items():
        yield alias(name, element.shapes[index], list(companions[index]), hints)


def _references(fields: Sequence[Field], hints: Annotations) -> Iterator[str]:
    """The members of an object whose fields read as references."""
    names = {field.python for field in fields}
    for field in fields:
        type_ = field.given_type
        if not field.settable:
            yield documented(f"{field.python}: _t.ReadOnly[{hints.read(type_)}]", field)
            continue
        taken = hints.taken(type_)
        hint = f"_t.WriteOnly[{taken}]" if field.write_only else _attribute(hints.read(type_), taken)
        yield documented(f"{field.python}: {hint}", field)
        yield _derived_members(field, names, hints)


def _values(fields: Sequence[Field], hints: Annotations) -> Iterator[str]:
    """The members of a provider, whose fields read as what they were set to."""
    names = {field.python for field in fields}
    for field in fields:
        if field.settable:
            yield value_member(field, hints)
            yield _derived_members(field, names, hints)


def _derived_members(field: Field, names: set[str], hints: Annotations) -> str:
    stem, lines = field.python.rstrip("_"), ""
    if _claim(f"{stem}_input", names):
        lines = f"    {stem}_input: _t.ReadOnly[{_optional(hints.kept(field.given_type))}]\n"
    if not field.required and _claim(f"reset_{stem}", names):
        lines += f"    def reset_{stem}(self) -> None: ...\n"
    if (given := _put(field.given_type, hints)) and _claim(f"put_{stem}", names):
        lines += f"    def put_{stem}(self, {given}) -> None: ...\n"
    return lines


def _claim(name: str, names: set[str]) -> bool:
    """A member that derives from a field gives way to a field of the same name."""
    is_free = name not in names
    names.add(name)
    return is_free


def _put(type_: Type, hints: Annotations) -> str:
    """The parameters of `put_<field>`, which only objects and collections of them have."""
    if isinstance(type_, int):
        return f"**fields: _t.Unpack[{hints.derived(hints.shapes[type_].name, 'Dict')}]"
    return f"value: {hints.taken(type_)}" if isinstance(innermost(type_), int) else ""


def _function(function: Function, hints: Annotations) -> str:
    parameters = list(function.parameters)
    if function.variadic:
        parameters.append(function.variadic._replace(type=("list", function.variadic.type), nullable=False))
    declared = "".join(f", {p.python}: {hints.taken(p.type)}{' | None' * p.nullable}" for p in parameters)
    about = paragraphs(function.description, arguments_section((p.python, p.description) for p in parameters))
    return f"    def {function.python}(self{declared}) -> {hints.read(function.result)}:{_body(about)}"


def _declaration(field: Field, hints: Annotations) -> str:
    declared = f"{field.python}: {hints.taken(field.given_type)}"
    return declared if field.required else f"{declared} | None = None"


def _class(name: str, bases: str, members: Sequence[str]) -> str:
    return f"\nclass {name}({bases}):\n{''.join(members)}" if members else f"\nclass {name}({bases}): ...\n"


def _body(about: str) -> str:
    text = docstring(about, INDENT * 2)
    return f"\n{text}" if text else " ...\n"


def _about(field: Field) -> str:
    if "d" in field.flags or field.write_only:
        return paragraphs(*(note for flag, note in _NOTES.items() if flag in field.flags), field.description)
    return field.description


def _link(provider: ProviderSchema, element: Element) -> str:
    if provider.source.count("/") != 1:
        return ""  # A private registry lays out its pages as it likes.
    docs = f"https://registry.terraform.io/providers/{provider.source}/{provider.version or 'latest'}/docs"
    if element.kind == "provider":
        return docs
    return f"{docs}/{_DOC_FOLDERS[element.kind]}/{element.type.partition('_')[2] or element.type}"
