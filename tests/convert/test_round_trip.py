"""A random document, written as HCL, converted to Python and run, gives the same document."""

import json
import os
import random
import re

import pytest
from converted import configuration, program
from hcl_meaning import meaning
from support import run

from terraloom.document.hcl import write_hcl
from terraloom.document.hcl.reader import read_hcl
from terraloom.providers.google.container_node_pool import ContainerNodePool

LAYOUTS = {("resource", "google_container_node_pool"): ContainerNodePool.__shape__}
TEXT = [*"ab {}\"'\\#\n\t~é", "$${", "%%{", "$ ", "% ", "日本", "\x1b"]
WHOLE_RESOURCE = re.compile(r"google_\w+\.\w+(\[[^.]*\])?")
TYPES = ["string", "number", "bool", "list(string)", "map(number)", "set(string)", "any"]


class Documents:
    """Expressions need not make sense, since only their form is compared."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.references = [f"var.v{index}" for index in range(len(TYPES))] + ["path.module"]

    def some(self, make, most=3):
        return [make() for _ in range(self.random.randint(0, most))]

    def text(self):
        return "".join(self.some(lambda: self.pick(TEXT), 5))

    def quoted(self):
        return json.dumps(self.text(), ensure_ascii=False)[1:-1]

    def expression(self, depth, names=()):
        def inner(*more):
            return self.expression(depth - 1, (*names, *more))

        if depth <= 0:
            return self.pick(
                [
                    *names,
                    *names,
                    self.pick(self.references),
                    self.pick(self.references),
                    self.pick(["1", "2.5", "true", "null", f'"{self.quoted()}"']),
                ]
            )
        name = self.pick(["x", "k", "each", "for_", "a-b"][: 2 if "each.key" in names else 5])
        operator = self.pick([*"+-*/%<>", "<=", ">=", "==", "!=", "&&", "||"])
        unary = self.pick(["upper", "length", "keys", "toset", "abs", "range", "can", "novel"])
        binary = self.pick(["try", "merge", "concat", "split", "lookup", "element"])
        known, dots = self.pick(self.references), self.pick(["", "..."])
        return self.pick(
            [
                lambda: f"({inner()} {operator} {inner()})",
                lambda: f"({self.pick('-!')}{inner()})",
                lambda: f"({inner()} ? {inner()} : {inner()})",
                lambda: f"[{', '.join(self.some(inner))}]",
                lambda: f"{{a = {inner()}, ({known}) = {inner()}}}",
                lambda: f'"a{self.quoted()}${{{known}}}{self.quoted()}${{length({inner()})}}"',
                lambda: f"({inner()}){self.pick(['.a', '[0]', '[-1]', '[*].a.b', '.*.c', f'[{inner()}]'])}",
                lambda: f"[for {name} in {inner()} : {inner(name)}{self.pick(['', f' if {inner(name)}'])}]",
                lambda: f"{{for i, {name} in {inner()} : {inner('i')} => {inner('i', name)} {dots}}}",
                lambda: f"{unary}({inner()})",
                lambda: f"{binary}({inner()}, {inner()})",
                lambda: f"{self.pick(['merge', 'max', 'upper'])}({known}...)",
            ]
        )()

    def value(self, names=(), depth=2):
        return self.pick(
            [
                lambda: self.text(),
                lambda: self.pick([0, -7, 0.25, 10**25, True, None]),
                lambda: f"${{{self.expression(3, names)}}}",
                lambda: f"${{{self.expression(2, names)}}}",
                lambda: self.some(lambda: self.value(names, depth - 1)) if depth else [],
                lambda: {self.text(): self.value(names, depth - 1) for _ in range(depth)},
            ]
        )()

    def computed(self, names):
        return f"${{try({self.expression(2, names)})}}"

    def body(self, shape, names, depth):
        body = {}
        for name, field in shape.fields.items():
            if not field.settable or not (field.required or self.random.random() < 0.2):
                continue
            if not field.is_block:
                plain = {"string": f"a{self.text()}", "number": 3, "bool": False}.get(field.type)
                parts = [each for each in self.references if not WHOLE_RESOURCE.fullmatch(each)]
                body[name] = self.pick([plain, self.computed(names), f"${{{self.pick(parts)}}}"])
            elif field.required or self.random.random() < 0.6:
                body[name] = [self.body(field.shape, names, depth + 1) for _ in range(max(field.least, 1))]
            else:
                content = self.body(field.shape, (*names, f"it{depth}.key", f"it{depth}.value"), depth + 1)
                repeated = {"for_each": self.computed(names), "iterator": f"it{depth}", "content": content}
                body.setdefault("dynamic", {})[name] = repeated
        return body

    def document(self):
        variables = {f"v{index}": {"type": type_} for index, type_ in enumerate(TYPES)}
        variables["fixed"] = {"default": {self.text(): [self.text(), None, 1.5]}, "description": self.text()}
        pools, values = {}, {}
        for index in range(6):
            repeat, names, instance = self.pick(
                [
                    ({}, (), ""),
                    ({"count": self.computed(())}, ("count.index",), "[0]"),
                    ({"for_each": self.computed(())}, ("each.key", "each.value"), '["a"]'),
                ]
            )
            pools[f"n{index}"] = self.body(ContainerNodePool.__shape__, names, 0) | repeat
            address = f"google_container_node_pool.n{index}"
            paths = [
                "",
                ".name",
                ".node_count",
                ".node_config",
                ".node_config[0].labels",
                ".node_locations",
                ".node_config[0].taint[1].key",
            ]
            self.references += [address, *(address + instance + path for path in paths)]
            # A constant would become a Python value, and leave the configuration.
            values[f"n{index}"] = [self.value(), "${path.root}"] if index % 2 else self.computed(())
            self.references.append(f"local.n{index}")
        outputs = {f"n{index}": {"value": self.value()} for index in range(40)}
        return {
            "variable": variables,
            "locals": values,
            "resource": {"google_container_node_pool": pools},
            "output": outputs,
        }


def as_hcl(document):
    text, remainder = write_hcl(document, LAYOUTS)
    assert not remainder
    return text


@pytest.mark.parametrize("seed", range(int(os.environ.get("ROUNDS", 6))))
def test_round_trip(seed, tmp_path):
    source = as_hcl(Documents(seed).document())
    before, after = (meaning(read_hcl(text, "f.tf")) for text in (source, as_hcl(configuration(source))))
    assert before.keys() == after.keys()
    for key in before:
        assert before[key] == after[key], key
    if seed % 10 == 0:
        (tmp_path / "main.py").write_text(program(source), encoding="utf-8")
        run("mypy", "--strict", "main.py", cwd=tmp_path)
