"""Applying what a plan shows to the old value gives the new one, so nothing is hidden or invented."""

import json
import random
import re

import pytest

from terraloom.cli.display import plan_text, reports
from terraloom.plans.diff import output_changes, resource_changes
from terraloom.plans.reading import Plan
from terraloom.workflow import StackPlan

KEYS = ["name", "Sid", "a", "b", "c.d", "0", ""]
LEAVES = [None, True, False, 0, 1, 2, 1.5, "", "x", "y", "1", "null", "é"]
LINES = ["", "}", "one", "two", "three", "- x", "+ 1 | y", "  deep"]


class Document(list):
    """Holds one value, which the plan has as JSON text."""


class Text(list):
    """Lines, which the plan has as one text."""


def some_value(rng, depth):
    kind = rng.choice("ldbjt..") if depth else "."
    size = rng.randrange(6)
    if kind == "l":
        return [some_value(rng, depth - 1) for _ in range(size)]
    if kind in "dbj":
        tables = [{key: some_value(rng, depth - 1) for key in rng.sample(KEYS, size)} for _ in range(3)]
        return {"d": tables[0], "b": tables[: rng.randint(1, 3)], "j": Document(tables[:1])}[kind]
    return Text(rng.choices(LINES, k=size * 3)) if kind == "t" else rng.choice(LEAVES)


def edited(rng, value):
    """Mostly the same, as the two sides of a real change are."""
    if rng.random() < 0.08:
        return some_value(rng, 2)
    if type(value) is dict:
        table = {key: edited(rng, item) for key, item in value.items() if rng.random() > 0.08}
        return table | ({rng.choice(KEYS): some_value(rng, 1)} if rng.random() < 0.2 else {})
    if type(value) is Document:
        return Document([edited(rng, value[0])])
    if not isinstance(value, list):
        return value
    items = [item if type(value) is Text or rng.random() < 0.5 else edited(rng, item) for item in value]
    for _ in range(rng.randrange(3)):
        new = rng.choice(LINES) if type(value) is Text else rng.choice([*items, some_value(rng, 1)])
        taken = items.pop(rng.randrange(len(items))) if items and rng.random() < 0.6 else new
        if rng.random() < 0.7:
            items.insert(rng.randint(0, len(items)), taken)
    return type(value)(items)


def written(value):
    if type(value) is Document:
        return json.dumps(written(value[0]))
    if type(value) is Text:
        return "\n".join(value)
    if type(value) is dict:
        return {key: written(item) for key, item in value.items()}
    return list(map(written, value)) if type(value) is list else value


def exact(value):
    """A form in which True is not 1, and JSON text is what it spells."""
    if type(value) is str and value.startswith(("{", "[")):
        return "json", exact(json.loads(value))
    if type(value) is dict:
        return {key: exact(item) for key, item in value.items()}
    return list(map(exact, value)) if type(value) is list else repr(value)


def applied(value, differences, depth=0):
    """Uses only the innermost differences, and checks that each starts from what is there."""
    if own := [each for each in differences if len(each["path"]) == depth]:
        (each,) = differences
        assert exact(each["before"]) == exact(value)
        if each.get("form") == "json":
            return json.dumps(applied(json.loads(value), each.get("parts", []), depth))
        if each.get("form") == "lines":
            return "\n".join(applied(value.split("\n"), each["parts"], depth))
        return applied(value, each["parts"], depth) if "parts" in each else own[0]["after"]
    if not differences:
        return value
    here = [each for each in differences if len(each["path"]) == depth + 1 and each["kind"] != "change"]
    value = rearranged(value, here) if type(value) is list else with_keys(value or {}, here)
    below = {}
    for each in differences:
        if each not in here:
            below.setdefault(each["path"][depth], []).append(each)
    for step, inside in below.items():
        value[step] = applied(value[step] if type(step) is int else value.get(step), inside, depth + 1)
    return value


def with_keys(table, differences):
    table = dict(table)
    for each in differences:
        assert exact(table.pop(each["path"][-1], None)) == exact(each["before"])
        if each["kind"] == "add":
            table[each["path"][-1]] = each["after"]
    return table


def rearranged(items, differences):
    staying = dict(enumerate(items))
    for each in differences:
        if each["kind"] != "add":
            assert exact(staying.pop(each.get("old_index", each["path"][-1]))) == exact(each["before"])
    items = list(staying.values())
    for each in sorted(differences, key=lambda each: each["path"][-1]):
        if each["kind"] != "remove":
            items.insert(each["path"][-1], each["after"])
    return items


def planned(old, new):
    change = {"actions": ["update"], "before": {"v": [old]}, "after": {"v": [new]}}
    output = {"actions": ["update"], "before": old, "after": new}
    read = Plan(
        {
            "resource_changes": [{"address": "t.a", "type": "t", "change": change}],
            "output_changes": {"o": output},
        }
    )
    return StackPlan("main", "changes", tuple(resource_changes(read)), tuple(output_changes(read)))


def innermost(differences):
    return [found for each in differences for found in (innermost(each.get("parts", ())) or [each])]


@pytest.mark.parametrize("seed", range(4))
def test_the_differences_turn_the_old_value_into_the_new(seed):
    rng, kinds = random.Random(seed), set()
    for _ in range(150):
        value = some_value(rng, 3)
        old, new = written(value), written(edited(rng, value))
        plan = planned(old, new)
        (stack,) = json.loads(json.dumps(reports.plans_json([plan])))["stacks"]
        attributes = stack["changes"][0]["attributes"]
        assert exact(applied({"v": [old]}, attributes)) == exact({"v": [new]})
        assert exact(applied(old, stack["outputs"][0]["attributes"])) == exact(new)
        if json.dumps(old) == json.dumps(new):
            assert not attributes
        # The text has a line of its own for each of them.
        lines = [text for style, text in plan_text.body(plan._replace(outputs=())) if style != "dim"]
        assert len(lines) > len(innermost(attributes))
        kinds |= {each["kind"] for each in innermost(attributes)}
    assert kinds == {"change", "add", "remove", "move"}


@pytest.mark.parametrize("seed", range(2))
def test_the_numbered_lines_on_the_screen_turn_the_old_text_into_the_new(seed):
    rng = random.Random(seed)
    for _ in range(150):
        old = ["start", *rng.choices(LINES, k=rng.randrange(30)), "end"]
        new = ["start", *edited_lines(rng, old[1:-1]), "end"]
        plan = planned("\n".join(old), "\n".join(new))._replace(outputs=())
        screen = "\n".join(text for _, text in plan_text.body(plan))
        rows = [
            (sign, int(n) - 1, line) for sign, n, line in re.findall(r"(?m)^ {6}(.) +(\d+) \| (.*)", screen)
        ]
        removed = {index: line for sign, index, line in rows if sign == "-"}
        assert all(old[index] == line for index, line in removed.items())
        result = [line for index, line in enumerate(old) if index not in removed]
        for sign, index, line in rows:
            if sign == "+":
                result.insert(index, line)
        assert result == new
        assert all(new[index] == line for sign, index, line in rows if sign == " ")
        numbers = [index for sign, index, _ in rows if sign != "-"]
        assert numbers == sorted(set(numbers))


def edited_lines(rng, lines):
    return [
        each for line in lines for each in rng.choices([[line], [], [line, rng.choice(LINES)]], [8, 1, 1])[0]
    ]
