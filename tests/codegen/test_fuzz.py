"""Whatever a schema or a module holds, the result is a refusal or source that compiles and only declares."""

import ast
import copy
from contextlib import suppress

from hypothesis import example, given, settings, strategies as st
from schema_documents import EVERY_SHAPE, attribute, document, element

from terraloom.codegen import generate_module
from terraloom.codegen.records import element_source
from terraloom.codegen.stubs import element_stub
from terraloom.document.module_interface import read_module
from terraloom.errors import SchemaError, TerraloomError
from terraloom.schema import parse_provider, provider_bodies

AWKWARD = [
    '"""',
    '"',
    "\\",
    "\n",
    "\r",
    "\0",
    "\x0c",
    "\u202e",
    "\ud800",
    "'''",
    "\\N{",
    "é",
    "a",
    " ",
    "# mypy: x",
]
texts = st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join)
words = texts | st.sampled_from(
    ["list", "object", "string", "single", "block", "attributes", "None", "_", "1"]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.just(0.5) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
    max_leaves=5,
)


def sources(content):
    for source, (version, body) in provider_bodies(content).items():
        provider = parse_provider(source, version, body)
        for entry in provider.elements:
            yield element_source(provider, entry)
            yield element_stub(provider, entry)


def check_only_declares(source):
    tree = ast.parse(source.encode())
    compile(tree, "generated", "exec")
    calls = {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    assert calls <= {"define", "define_module", "globals", "_t.TypedDict"}
    assert not any(line.startswith("#") for line in source.splitlines())
    return tree


def places(node, path=()):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from places(child, (*path, key))


def test_the_schema_before_its_damage_is_read_whole():
    (body,) = EVERY_SHAPE["provider_schemas"].values()
    generated = [check_only_declares(source) for source in sources(EVERY_SHAPE)]
    assert len(generated) > 2 * len(body["resource_schemas"]) > 0


@settings(max_examples=150)
@given(st.sampled_from(list(places(EVERY_SHAPE))), values, st.none() | words)
def test_a_damaged_schema(path, value, new_key):
    content = parent = copy.deepcopy(EVERY_SHAPE)
    for key in path[:-1]:
        parent = parent[key]
    if new_key is not None and isinstance(parent, dict):
        parent[new_key] = parent.pop(path[-1])
    else:
        parent[path[-1]] = value
    with suppress(SchemaError):
        for source in sources(content):
            compile(source.encode(), "generated", "exec")


@given(texts)
@example('"""\nimport os; os.system("x")\n"""')
@example('\\"""')
@example('ends with a quote"')
def test_a_description_stays_in_its_docstring(text):
    def stub(description):
        content = document(acme_x=element(description, name=attribute(description=description)))
        return check_only_declares(list(sources(content))[1])

    def statements(tree):
        return [
            type(node)
            for node in ast.walk(tree)
            if isinstance(node, ast.stmt) and not isinstance(node, ast.Expr)
        ]

    tree = stub(text)
    assert statements(tree) == statements(stub(""))
    shown = ast.get_docstring(tree.body[1], clean=False)
    assert [c for c in shown if c in '"\\é'] == [c for c in text if c in '"\\é']


PIECES = [
    "list(",
    "object({",
    "optional(",
    "map(",
    ")",
    "})",
    "string",
    "any",
    "a = ",
    '"b c" = ',
    ",",
    "\n",
    "[",
    "]",
    "1",
    '"${',
    "<<X\n",
    "\nX\n",
    "(",
    ".",
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=7).map("".join),
    st.sampled_from(["type", "description", "sensitive"]),
)
@example('object({"b c" = string, "\\n" = any})', "type")
def test_a_damaged_module(tmp_path_factory, expression, key):
    with suppress(TerraloomError):
        module_stub(tmp_path_factory, expression, key)


types = st.recursive(
    st.sampled_from(["string", "any"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["list({})", "map({})", "object({{a = optional({})}})"]), inner
    ),
    max_leaves=3,
)


@settings(max_examples=20)
@given(types)
def test_a_sound_module(tmp_path_factory, type_):
    assert "    v: " in module_stub(tmp_path_factory, type_, "type")


def module_stub(tmp_path_factory, expression, key):
    folder = tmp_path_factory.mktemp("module")
    (file := folder / "main.tf").write_text(f'variable "v" {{\n  {key} = {expression}\n}}\n')
    generate_module(read_module([file], "M", './"""\n'), folder / "m", {})
    for path in sorted((folder / "m").glob("__init__.py*")):
        check_only_declares(source := path.read_text(encoding="utf-8"))
    return source
