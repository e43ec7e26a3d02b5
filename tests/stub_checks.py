"""What a generated stub promises, read from its text and held against the module that runs."""

import ast
import importlib
import pkgutil
from pathlib import Path

from terraloom.bindings import ObjectView, Struct


def modules_of(package):
    return [
        f"{package}.{entry.name}" for entry in pkgutil.iter_modules(importlib.import_module(package).__path__)
    ]


def declarations(module):
    """Each public class of the stub, with aliases resolved, also those into another module's stub."""
    source = Path(module.__file__)
    if source.with_suffix(".pyi").exists():
        body, borrowed = ast.parse(source.with_suffix(".pyi").read_bytes()).body, {}
    else:
        origin, *body = next(
            node for node in ast.parse(source.read_bytes()).body if isinstance(node, ast.If)
        ).body
        twin = f"..{origin.module}.{origin.names[0].name}".removesuffix(".*")
        borrowed = declarations(importlib.import_module(twin, module.__package__))
        if not body:
            return borrowed
    classes = {}
    for node in body:
        match node:
            case ast.ClassDef(name=name):
                assert name not in classes
                classes[name] = node
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Name(id=other)):
                classes[name] = classes[other]
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Attribute(attr=other)):
                classes[name] = borrowed[other]
    return {name: node for name, node in classes.items() if name[0] != "_"}


def members(node):
    found = {item.target.id: item for item in node.body if isinstance(item, ast.AnnAssign)}
    return found | {item.name: item for item in node.body if isinstance(item, ast.FunctionDef)}


def public(cls):
    return {name for name in vars(cls) if name[0] != "_"}


def check_module(name):
    module = importlib.import_module(name)
    classes = declarations(module)
    for class_name, node in classes.items():
        real, declared, where = getattr(module, class_name), members(node), f"{name}.{class_name}"
        if real is dict:
            required = {key: "_t.Required[" in ast.unparse(item.annotation) for key, item in declared.items()}
            assert required == own_fields(getattr(module, class_name.removesuffix("Dict")), node), where
        elif issubclass(real, Struct):
            assert {key: item.value is None for key, item in declared.items()} == own_fields(real, node), (
                where
            )
        elif constructor := declared.pop("__init__", None):
            given = zip(constructor.args.kwonlyargs, constructor.args.kw_defaults, strict=True)
            assert {keyword.arg: default is None for keyword, default in given} == settable(real), where
            extra = public(real) - declared.keys()
            assert all(hasattr(real.__base__, key) or key in CLASS_SETTINGS for key in extra), where
            assert declared.keys() <= public(real), where
            assert not {key for key in declared if hasattr(real.__base__, key)}, where
        else:
            assert declared.keys() == public(real), where
            assert not (
                issubclass(real, ObjectView) and {key for key in declared if hasattr(ObjectView, key)}
            ), where
    # The runtime also serves a List and a Map of every struct, which stubs give only where one is used.
    assert {key for key in module.__all__ if issubclass(getattr(module, key), Struct)} <= classes.keys(), name


CLASS_SETTINGS = {"TF_RESOURCE_TYPE", "terraform_resource_type"}


def settable(cls):
    return {field.python_name: field.required for field in cls.__shape__.fields.values() if field.settable}


def own_fields(struct, node):
    """A Config inherits the meta-arguments, so its stub does not list them."""
    inherited = ast.unparse(node.bases[0]) not in ("_t.Struct", "_t.TypedDict")
    fields = struct.__shape__.fields.values()
    return {
        field.python_name: field.required
        for field in fields
        if field.settable and not (inherited and callable(field.type))
    }
