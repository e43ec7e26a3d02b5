"""Expressions mean the same to the engines as they do to Python."""

import inspect
import json
import math
import operator
from random import Random

import pytest
from programs import deploy, variable
from support import run

from terraloom import App, Fn, Op, TerraformIterator, TerraformOutput, TerraformStack, Token
from terraloom.expr.fn_loops import FnLoops
from terraloom.expr.nodes import Call
from terraloom.project.features import FIRST_VERSIONS


class Expressions:
    """Makes random pairs of a reference and the value that plain Python gives for the same operations."""

    def __init__(self, stack, seed):
        self.dice = Random(seed)
        self.numbers = [
            (variable(stack, f"n{i}", default=n).number_value, n) for i, n in enumerate([-7, 0, 2, 5, 2.5])
        ]
        words = ["", "Ab-c", " x,y ", 'q"\\$', "/a/b/"]
        self.strings = [(variable(stack, f"s{i}", default=s).string_value, s) for i, s in enumerate(words)]
        self.flags = [
            (variable(stack, f"b{i}", default=b).boolean_value, b) for i, b in enumerate([True, False])
        ]
        lists = [[], ["a"], ["c", "a", "b", "a"]]
        self.lists = [
            (variable(stack, f"l{i}", "list(string)", x).list_value, x) for i, x in enumerate(lists)
        ]

    def both(self, operation, *pairs):
        return operation(*[pair[0] for pair in pairs]), operation(*[pair[1] for pair in pairs])

    def pick(self, depth, leaves, *forms):
        return self.dice.choice(leaves) if depth <= 0 else self.dice.choice(forms)()

    def either(self, make, cast, depth):
        flag, first, second = self.flag(depth - 1), make(depth - 1), make(depth - 1)
        return cast(Fn.conditional(flag[0], first[0], second[0])), first[1] if flag[1] else second[1]

    def span(self):
        return slice(*[self.dice.choice([None, -9, -2, -1, 0, 1, 3, 9]) for _ in range(2)])

    def number(self, depth):
        choice, below = self.dice.choice, depth - 1
        divisor = choice([-4, 2, 8])
        return self.pick(
            depth,
            self.numbers,
            lambda: self.both(
                choice([operator.add, operator.sub, operator.mul]), self.number(below), self.number(below)
            ),
            lambda: self.both(choice([operator.neg, abs, math.floor, math.ceil]), self.number(below)),
            lambda: self.both(
                choice([lambda n: n / divisor, lambda n: n // divisor, lambda n: 3 - n]), self.number(below)
            ),
            lambda: self.both(lambda n: math.floor(n) % divisor, self.number(below)),
            lambda: self.either(self.number, Token.as_number, depth),
            lambda: (Fn.length_of((items := self.list(below))[0]), len(items[1])),
        )

    def flag(self, depth):
        choice, below = self.dice.choice, depth - 1
        edge = choice(["A", "", " ", ("q", "/")])
        return self.pick(
            depth,
            self.flags,
            lambda: self.both(choice([operator.lt, operator.ge]), self.number(below), self.number(below)),
            lambda: self.both(choice([operator.and_, operator.or_]), self.flag(below), self.flag(below)),
            lambda: (~(inner := self.flag(below))[0], not inner[1]),
            lambda: (Op.eq((a := self.string(below))[0], (b := self.string(below))[0]), a[1] == b[1]),
            lambda: self.both(
                choice([lambda s: s.startswith(edge), lambda s: s.endswith(edge)]), self.string(below)
            ),
            lambda: self.either(self.flag, Token.as_boolean, depth),
        )

    def string(self, depth):
        choice, below = self.dice.choice, depth - 1
        span, old = self.span(), choice(["a", "/a/", "$", "\\", '"'])
        methods = [
            ("upper",),
            ("lower",),
            ("strip",),
            ("strip", "/ "),
            ("removeprefix", "A"),
            ("replace", old, "$1"),
        ]
        return self.pick(
            depth,
            self.strings,
            lambda: self.both(operator.methodcaller(*choice(methods)), self.string(below)),
            lambda: self.both(lambda s: s[span], self.string(below)),
            lambda: (
                Fn.tostring(f'{(a := self.string(below))[0]}$"{(b := self.string(below))[0]}'),
                f'{a[1]}$"{b[1]}',
            ),
            lambda: (Fn.join("|", (items := self.list(below))[0]), "|".join(items[1])),
            lambda: self.both(lambda items: (items + ["z"])[choice([0]) - 1], self.list(below)),  # noqa: RUF005
            lambda: self.either(self.string, Token.as_string, depth),
        )

    def list(self, depth):
        below, span = depth - 1, self.span()
        return self.pick(
            depth,
            self.lists,
            lambda: self.both(operator.add, self.list(below), self.list(below)),
            lambda: self.both(lambda items: items[span], self.list(below)),
            lambda: self.both(lambda s: s.split(","), self.string(below)),
            lambda: self.nested_loops(self.list(below), self.list(below)),
        )

    def nested_loops(self, left, right):
        outer, inner = TerraformIterator.over(left[0]), TerraformIterator.over(right[0])
        pairs = inner.to_list(f"{outer.value}{inner.value}", where=Op.neq(outer.value, inner.value))
        flat = Fn.concat([self.lists[0][0], Fn.flatten(outer.to_list(pairs))])
        return Token.as_list(flat), [a + b for a in left[1] for b in right[1] if a != b]


@pytest.mark.parametrize("hcl", [False, True], ids=["json", "hcl"])
def test_random_expressions_have_the_value_that_python_gives(engine, hcl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stack = TerraformStack(App(hcl_output=hcl), "main")
    make = Expressions(stack, seed=11)
    pairs = [
        kind(depth) for kind in (make.number, make.flag, make.string, make.list) for depth in [1, 2, 3] * 30
    ]
    for place, (reference, _) in enumerate(pairs):
        TerraformOutput(stack, f"e{place}", value=reference)
    assert deploy(engine, stack) == {f"e{place}": value for place, (_, value) in enumerate(pairs)}


def signatures(engine):
    listed = json.loads(run(engine, "metadata", "functions", "-json"))["function_signatures"]
    return {name: signature for name, signature in listed.items() if "::" not in name}


@pytest.mark.newest_engines
def test_fn_has_exactly_the_engines_functions():
    terraform, opentofu = signatures("terraform"), signatures("tofu")
    known = terraform | opentofu
    ours = {}
    for name in set(dir(Fn)) - set(dir(FnLoops)) - {"conditional", "lookup_nested", "raw_string"}:
        if not name.startswith("_"):
            parameters = inspect.signature(getattr(Fn, name)).parameters.values()
            result = getattr(Fn, name)(
                *[["x"] if "Sequence" in each.annotation else "x" for each in parameters]
            )
            assert isinstance(result.__node__, Call)
            ours[result.__node__.name] = result
    assert ours.keys() == known.keys()
    for name, result in ours.items():
        signature = known[name]
        assert len(result.__node__.arguments) - len(signature.get("parameters", [])) in (
            (0, 1, 3) if "variadic_parameter" in signature else (0,)
        ), name
        returned = signature["return_type"]
        kind = returned if isinstance(returned, str) else returned[0]
        assert kind in ("dynamic", "set") or result.__kind__ == kind, name
        first = FIRST_VERSIONS.get(f"the function {name}", ("any", "any"))
        assert (first[0] is not None, first[1] is not None) == (name in terraform, name in opentofu), name
