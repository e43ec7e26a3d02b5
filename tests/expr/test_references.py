import copy
import json
import os
import pickle
import subprocess
import sys

import pytest
from programs import config, refused, variable, written

from terraloom import (
    Construct,
    Fn,
    Lazy,
    Op,
    TerraformLocal,
    TerraformOutput,
    TerraloomError,
    Token,
    Tokenization,
    template,
)


class Values:
    def __init__(self, stack):
        self.s = variable(stack, "s").string_value
        self.n = variable(stack, "n").number_value
        self.b = variable(stack, "b").boolean_value
        self.l = variable(stack, "l", "list(string)").list_value
        self.m = variable(stack, "m", "map(string)").value
        self.a = variable(stack, "a").value


@pytest.mark.parametrize(
    ("build", "code"),
    [
        (lambda v: v.n + 1, "(var.n + 1)"),
        (lambda v: sum([v.n, 2]), "((0 + var.n) + 2)"),
        (lambda v: 2**v.n, "pow(2, var.n)"),
        (lambda v: v.s.replace("-", "_"), 'replace(var.s, "-", "_")'),
        (lambda v: v.s[:63], "substr(var.s, 0, 63)"),
        (lambda v: v.l[0].upper(), "upper(var.l[0])"),
        (lambda v: ["a"] + v.l, 'concat(["a"], var.l)'),  # noqa: RUF005
        (lambda v: {"a": "b"} | v.m, 'merge({"a" = "b"}, var.m)'),
        (lambda v: v.m[v.s], "var.m[var.s]"),
        (lambda v: v.m.get("k", ""), 'lookup(var.m, "k", "")'),
        (lambda v: v.a["k"][0] + 1, '(var.a["k"][0] + 1)'),
        (lambda v: v.s or "default", "var.s"),
        (lambda v: Op.mul(Fn.conditional(v.b, 1, 2), 10), "((var.b ? 1 : 2) * 10)"),
        (lambda v: Fn.conditional(Fn.conditional(v.b, False, True), 1, 2), "(var.b ? false : true) ? 1 : 2"),
        (lambda v: Fn.lookup(Fn.conditional(v.b, v.m, v.a), "k"), "(var.b ? var.m : var.a).k"),
        (lambda v: Op.mul(template("${1 + 2}"), 3), "((1 + 2) * 3)"),
        (lambda v: Fn.lookup_nested(v.a, ["*", "id"])[0], "(var.a[*].id)[0]"),
        (lambda v: Fn.lookup_nested(v.a, [0, 1, "007"]), 'var.a.0[1]["007"]'),
        (lambda v: Fn.lookup(v.m, "k", 0), 'lookup(var.m, "k", 0)'),
        (lambda v: Fn.try_([v.s, None]), "try(var.s, null)"),
        (lambda v: Fn.max(Token.as_number_list(v.a)), "max(var.a...)"),
        (lambda v: Fn.merge([{v.s: 1, f"x/{v.s}": None}]), 'merge({(var.s) = 1, "x/${var.s}" = null})'),
        (lambda v: Fn.jsondecode('{"a": "\\d"}'), r'jsondecode("{\"a\": \"\\d\"}")'),
        (lambda v: Fn.upper(Lazy.string_value(lambda: "late")), 'upper("late")'),
        (lambda v: Token.as_boolean_map(Token.as_string_map(v.a)), "var.a"),
        (lambda v: pickle.loads(pickle.dumps(copy.deepcopy(v.n))) + 1, "(var.n + 1)"),
    ],
)
def test_an_operation_builds_its_expression(stack, build, code):
    assert written(stack, build(Values(stack))) == f"${{{code}}}"


@pytest.mark.parametrize(
    ("misuse", "way_out"),
    [
        (lambda v: bool(v.b), "Fn.conditional"),
        (lambda v: bool(v.n), "Fn.conditional"),
        (lambda v: v.a or 1, "Fn.conditional"),
        (lambda v: max(v.n, 1), "Fn.max"),
        (lambda v: v.s == "x", "Op.eq"),
        (lambda v: v.n != 0, "Op.neq"),
        (lambda v: len(v.l), "Fn.length_of"),
        (lambda v: len(v.s), "Fn.length_of"),
        (lambda v: list(v.l), "TerraformIterator"),
        (lambda v: ",".join(v.l), "Fn.join"),
        (lambda v: {**v.m}, "TerraformIterator"),
        (lambda v: "a" in v.l, "Fn.contains"),
        (lambda v: v.l.append("a"), "+"),
        (lambda v: range(v.n), "count="),
        (lambda v: int(v.n), "math.floor"),
        (lambda v: f"{v.n:03}", "Fn.format"),
        (lambda v: f"{v.l}", "Fn.jsonencode"),
        (lambda v: v.s.encode(), "Fn.base64encode"),
        (lambda v: v.s.zfill(3), "Fn"),
        (lambda v: v.s < "m", "Fn.sort"),
        (lambda v: os.path.join("a", v.s), "Fn.conditional"),
        (lambda v: v.a + v.a, "Op.add"),
        (lambda v: Fn.format("%s", "abc"), "[...]"),
    ],
)
def test_what_python_cannot_know_is_refused_with_a_way_out(stack, misuse, way_out):
    with refused(way_out, line=misuse.__code__.co_firstlineno):
        misuse(Values(stack))


def test_references_pass_the_isinstance_tests_that_programs_make(stack):
    v = Values(stack)
    kinds = [
        [kind for kind in (str, float, list, dict) if isinstance(value, kind)]
        for value in (v.s, v.n, v.l, v.m)
    ]
    assert kinds == [[str], [float], [list], [dict]]
    for indent in (None, 2):
        with pytest.raises((TypeError, TerraloomError), match=r"Fn\.jsonencode"):
            json.dumps({"a": v.l, "b": v.m}, indent=indent)


def test_lazy_values_are_produced_at_synthesis(stack):
    names = []
    local = {"n": Lazy.number_value(lambda: len(names)), "gone": Lazy.string_value(lambda: None)}
    TerraformLocal(stack, "late", local)
    names.append("a")
    assert config(stack)["locals"] == {"late": {"n": 1}}


def test_a_lazy_value_cannot_add_constructs(app, stack):
    TerraformOutput(stack, "o", value=Lazy.string_value(lambda: Construct(stack, "late").node.id))
    with refused("locked"):
        app.synth()


def test_arguments_are_copied_on_entry(stack):
    labels = {"zones": ["a"]}
    encoded = Fn.jsonencode(labels)
    labels["zones"].append("b")
    assert written(stack, encoded) == '${jsonencode({"zones" = ["a"]})}'


def test_tokenization_resolves_a_value(stack):
    assert Tokenization.resolve({"a": variable(stack, "v").value}, scope=stack) == {"a": "${var.v}"}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: Token.as_number(x) + 1,
        Fn.lower,
        lambda x: Fn.lower(f"{x}-"),
        lambda x: Fn.merge([{"a": [x]}]),
    ],
)
def test_depth_works_to_the_limit_and_is_refused_past_it(app, stack, wrap):
    value = variable(stack, "v").value
    for _ in range(1_000):
        value = wrap(value)
    output = TerraformOutput(stack, "o", value=value)
    app.synth()
    for _ in range(5_000):
        value = wrap(value)
    output.value = value
    with refused("nested over 2,500"):
        app.synth()


@pytest.mark.parametrize(
    "double",
    [
        lambda x: Op.add(x, x),
        lambda x: Fn.lower(f"{x}{x}"),
        lambda x: template(f"{x}{x}"),
        lambda x: Lazy.any_value(lambda: [x, x]),
    ],
)
def test_exponential_reuse_is_refused(stack, double):
    value = variable(stack, "v").value
    for _ in range(200):
        value = double(value)
    TerraformOutput(stack, "o", value=value)
    with refused("too large", "TerraformLocal"):
        config(stack)


def test_data_that_is_endless_is_refused(stack):
    loop, doubled = [], ["x"]
    loop.append(loop)
    for _ in range(60):
        doubled = [doubled] * 50
    for place, value in enumerate([loop, doubled, iter(int, 1)]):
        with pytest.raises(TerraloomError, match=r"nested over|over 1,000,000 items"):
            TerraformLocal(stack, f"l{place}", value)


def test_output_is_the_same_in_every_run(tmp_path):
    program = """
from terraloom import *
app = App()
stack = TerraformStack(app, "main")
a, b = (TerraformVariable(stack, name).string_value for name in "ab")
TerraformOutput(stack, "o", value={"set": {"x", "y", "z", a, b}, b: 1, a: 2})
Annotations.of(stack).add_info(f"about {a}")
app.synth()
"""
    runs = set()
    for seed in "123":
        subprocess.run(
            [sys.executable, "-c", program],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": seed},
            check=True,
        )
        runs.add(tuple(path.read_bytes() for path in sorted(tmp_path.rglob("*.json"))))
    assert len(runs) == 1


def test_a_lazy_function_runs_once_in_each_synthesis(stack):
    calls = []

    def count():
        calls.append(None)
        return [str(len(calls))]

    late = Lazy.list_value(count)
    TerraformOutput(stack, "a", value=[late, Fn.join("-", late), Fn.concat([late, late])])
    TerraformOutput(stack, "b", value=late)
    assert config(stack)["output"]["b"]["value"] == ["1"]
    assert config(stack)["output"]["b"]["value"] == ["2"]


def test_functions_take_arguments_by_name_and_refuse_the_wrong_number(stack):
    assert written(stack, Fn.substr("abc", length=1, offset=2)) == '${substr("abc", 2, 1)}'
    with pytest.raises(TypeError, match=r"substr.. missing 1 required positional argument: 'length'"):
        Fn.substr("abc", 1)
