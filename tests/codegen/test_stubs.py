"""Stubs and the runtime are two readings of one schema. These tests hold them together."""

import ast
import importlib
import sys

import pytest
from stub_checks import check_module, declarations, members, modules_of
from support import run

from terraloom import App, BoolRef, ListRef, MapRef, TerraformStack, bindings
from terraloom.bindings.modules import Module
from terraloom.codegen import generate_provider
from terraloom.errors import EngineError
from terraloom.schema import naming
from terraloom.workflow.get import provider_schema

BUNDLED = [f"terraloom.providers.{name}" for name in ("google", "google_beta", "digitalocean")]


def elements_of(package):
    return [name for name in modules_of(package) if not name.endswith(".provider_functions")]


def test_every_shape_and_awkward_name(acme):
    for name in elements_of("made.acme"):
        check_module(name)


@pytest.mark.parametrize("package", BUNDLED)
def test_a_sample_of_the_bundled_modules(package):
    names = elements_of(package)
    for name in {*names[::40], *(name for name in names if name.endswith(("_node_pool", ".provider")))}:
        check_module(name)


@pytest.mark.slow
@pytest.mark.parametrize("package", BUNDLED)
def test_all_bundled_modules(package):
    for name in elements_of(package):
        check_module(name)


@pytest.mark.slow
@pytest.mark.parametrize("provider", ["google", "aws", "azurerm"])
def test_all_modules_of_a_large_provider(importable, provider):
    try:
        schema = provider_schema(provider)
    except EngineError:
        pytest.skip(f"{provider} is not in the provider mirror")
    generate_provider(schema, importable)
    for name in elements_of(f"made.{provider}"):
        check_module(name)


def test_every_bundled_module_imports():
    script = (
        "import importlib, pkgutil, sys\n"
        "for package in map(importlib.import_module, sys.argv[1:]):\n"
        "    names = [found.name for found in pkgutil.iter_modules(package.__path__)]\n"
        "    print(len([getattr(package, name).__all__ for name in names]))"
    )
    assert run(sys.executable, "-c", script, *BUNDLED).split() == ["1676", "1837", "138"]


def test_a_package_loads_a_module_only_when_it_is_named(acme):
    package = importlib.import_module("made").acme
    assert "made.acme.server" not in sys.modules
    assert (package.bytes.Bytes.TF_RESOURCE_TYPE, package.import_.Import.TF_RESOURCE_TYPE) == (
        "acme_bytes",
        "acme_import",
    )
    assert package.provider_functions.AcmeProviderFunctions is package.provider.AcmeProviderFunctions
    assert not hasattr(package, "absent")


def test_each_read_has_the_type_that_the_stub_gives_it(acme):
    module = importlib.import_module("made.acme.server")
    classes, seen = declarations(module), set()
    plain = {"str": str, "float": float, "_t.Any": object, "_t.BoolRef": BoolRef}
    generic = {
        "_t.ListRef": ListRef,
        "_t.ListView": bindings.ListView,
        "_t.MapRef": MapRef,
        "_t.MapView": bindings.MapView,
    }

    def check(value, hint):
        name = ast.unparse(hint.value if isinstance(hint, ast.Subscript) else hint)
        seen.add(name)
        if name in ("_t.Attr", "_t.ReadOnly"):
            check(value, hint.slice.elts[0] if name == "_t.Attr" else hint.slice)
        elif name in generic:
            assert isinstance(value, generic[name])
            check(value[0 if "List" in name else "key"], hint.slice)
        elif name in plain:
            assert isinstance(value, plain[name])
        elif isinstance(base := classes[name].bases[0], ast.Subscript):
            check(value, base)
        else:
            assert type(value) is getattr(module, name)
            for key, member in members(classes[name]).items():
                is_read = isinstance(member, ast.AnnAssign) and not key.endswith(("_input", "_wo"))
                if is_read:
                    check(getattr(value, key), member.annotation)

    check(module.Server(TerraformStack(App(), "s"), "x", name="n", boot={"image": "i"}), ast.Name("Server"))
    assert {*plain, *generic, "ServerTablesMapList", "ServerQueuesListMap", "ServerGridListList"} <= seen


@pytest.mark.parametrize(
    ("base", "reserved"),
    [
        (bindings.Resource, naming.RESOURCE_MEMBERS),
        (bindings.DataSource, naming.RESOURCE_MEMBERS),
        (bindings.EphemeralResource, naming.RESOURCE_MEMBERS),
        (bindings.Provider, naming.PROVIDER_MEMBERS),
        (bindings.ObjectView, naming.OBJECT_MEMBERS),
        (Module, naming.MODULE_MEMBERS),
    ],
)
def test_no_field_can_hide_a_member_of_its_class(base, reserved):
    names = [name for name in dir(base) if name[0] != "_"]
    assert not set(naming.python_names(names, reserved)) & set(names)
