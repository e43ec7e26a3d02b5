"""What import-linter's rows do not say."""

import graphlib
import importlib
import inspect

import grimp
import pytest

from terraloom import errors

PUBLIC = [
    "terraloom",
    *(f"terraloom.{name}" for name in ("errors", "policy", "pools", "testing", "workflow")),
]
ALLOWED_CIRCLE = {f"terraloom.expr.{name}" for name in ("refs", "build", "data")}


def test_modules_form_no_circle():
    graph = grimp.build_graph("terraloom", cache_dir=None)

    def node(module):
        return "the references" if module in ALLOWED_CIRCLE else module

    sorter = graphlib.TopologicalSorter()
    for module in graph.modules:
        for other in graph.find_modules_directly_imported_by(module):
            is_to_terraform = module.startswith("terraloom.elements.") and other.startswith(
                "terraloom.synth."
            )
            if node(module) != node(other) and not is_to_terraform:
                sorter.add(node(module), node(other))
    assert len(list(sorter.static_order())) > 200


@pytest.mark.parametrize("package", PUBLIC)
def test_public_classes_and_functions_have_docstrings(package):
    module = importlib.import_module(package)
    public = {name: getattr(module, name) for name in module.__all__}
    assert [
        name
        for name, each in public.items()
        if (inspect.isclass(each) or inspect.isfunction(each))
        and (not each.__doc__ or each.__doc__.startswith(f"{each.__name__}("))
    ] == []


def test_every_public_exception_is_in_errors():
    for package in PUBLIC:
        module = importlib.import_module(package)
        for name in module.__all__:
            if inspect.isclass(each := getattr(module, name)) and issubclass(each, Exception):
                assert getattr(errors, name) is each
