"""A Terraform module's bindings: one package that holds one class."""

from __future__ import annotations

from pathlib import Path

from terraloom.codegen import stubs
from terraloom.codegen.annotations import Annotations
from terraloom.codegen.docstrings import docstring
from terraloom.codegen.packages import Origin, write_package
from terraloom.codegen.records import call, field_record, heading, shape_arguments, table
from terraloom.schema import ModuleSchema, Shape


def generate_module(module: ModuleSchema, package: Path, origin: Origin) -> None:
    """Write a module's bindings as `package`, stamped with `origin`. Raises ProjectError if it cannot."""
    files = [("__init__.py", _source(module)), ("__init__.pyi", _stub(module))]
    write_package(package, files, origin)


def _source(module: ModuleSchema) -> str:
    arguments = [
        f"name={module.name!r}",
        f"source={module.source!a}",
        f"version={module.version!a}",
        *shape_arguments(module.shapes, module.aliases),
        f"outputs={table([field_record(output) for output in module.outputs])}",
    ]
    return heading(module.name) + call("terraloom.bindings.modules", "define_module", arguments)


def _stub(module: ModuleSchema) -> str:
    root, *nested = module.shapes
    hints = Annotations(module.shapes, [module.name, *module.aliases])
    parts = [
        stubs.HEADER,
        f"\nclass {module.name}(_t.Module):\n",
        docstring(" ".join(filter(None, [module.source, module.version])), stubs.INDENT),
        stubs.constructor(root.fields, hints, "ModuleMeta"),
        *[stubs.value_member(field, hints) for field in root.fields],
        *[stubs.documented(f"{o.python}: _t.ReadOnly[{hints.read(o.type)}]", o) for o in module.outputs],
        stubs.struct(root, hints, "ModuleConfig"),
    ]
    for shape in nested:
        parts += [stubs.struct(shape, hints), _object_dict(shape, hints)]
    for alias, index in module.aliases.items():
        parts.append(stubs.alias(alias, module.shapes[index], ["Dict"], hints))
    return "".join(parts)


def _object_dict(shape: Shape, hints: Annotations) -> str:
    """Keyed as the module spells its members, as in CDKTF, though not every such key is a Python name."""
    if all(field.name == field.python for field in shape.fields):
        return stubs.typed_dict(shape, hints)
    name = hints.derived(shape.name, "Dict")
    members = ", ".join(f"{field.name!a}: {stubs.dict_value(field, hints)}" for field in shape.fields)
    return f"\n{name} = _t.TypedDict({name!r}, {{{members}}}, total=False)\n"
