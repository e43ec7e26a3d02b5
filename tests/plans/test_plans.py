import json

import pytest
from hypothesis import given, strategies as st

from terraloom.plans.diff import drift_changes, output_changes, resource_changes
from terraloom.plans.reading import Plan
from terraloom.plans.values import Hidden

LEAVES = st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["", "a", "b"])
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=12,
)


def shown(*entries):
    plan = Plan({"resource_changes": list(entries)})
    return resource_changes(plan)


def changed(before, after, actions=("update",), kind="thing", **marks):
    entry = {
        "address": f"{kind}.a",
        "type": kind,
        "change": {"actions": list(actions), "before": before, "after": after, **marks},
    }
    (change,) = shown(entry)
    return change


def edits(before, after, **marks):
    """The innermost differences of one attribute."""

    def innermost(attributes):
        return [found for each in attributes for found in (innermost(each.parts) or [each])]

    found = innermost(changed({"v": before}, {"v": after}, **marks).attributes)
    return [(each.kind, each.name, each.before, each.after) for each in found]


def test_only_what_differs_is_listed_and_what_forces_replacement_is_marked():
    before = {"name": "a", "disk": [{"size": 1, "kind": "ssd"}], "labels": {"a/b": "x"}, "on": 1}
    after = {"name": "a", "disk": [{"size": 2, "kind": "ssd"}], "labels": {"a/b": "y"}, "on": True}
    change = changed(
        before, after, ("create", "delete"), replace_paths=[["disk"]], after_unknown={"id": True}
    )
    assert (change.action, change.creates_first) == ("replace", True)
    assert [each[:4] for each in change.attributes] == [
        ("disk[0].size", 1, 2, True),
        ("id", None, Hidden.UNKNOWN, False),
        ('labels["a/b"]', "x", "y", False),
        ("on", 1, True, False),
    ]


def test_a_block_that_is_inserted_does_not_change_those_after_it():
    rules = [{"port": 1}, {"port": 2}]
    assert edits(rules, [{"port": 0}, *rules]) == [("add", "v[0]", None, {"port": 0})]


def test_blocks_that_swap_places_while_one_is_added_are_not_shown_as_staying():
    before, after = [{"port": 1}, {"port": 2}], [{"port": 2}, {"port": 1}, {"port": 3}]
    assert len(changed({"rule": before}, {"rule": after}).attributes) > 1


def test_a_move_and_an_import_are_changes():
    entries = [
        {"address": "t.a", "type": "t", "previous_address": "t.old", "change": {"actions": ["no-op"]}},
        {"address": "t.b", "type": "t", "change": {"actions": ["no-op"], "importing": {"id": "x"}}},
        {"address": "t.c", "type": "t", "change": {"actions": ["no-op"]}},
    ]
    assert [each.action for each in shown(*entries)] == [
        "move",
        "import",
    ]


def test_a_value_that_is_secret_on_one_side_is_hidden_on_both():
    assert (
        changed({"k": "x"}, {"k": "y"}, after_sensitive={"k": True}).attributes[0][1:3]
        == (Hidden.SENSITIVE,) * 2
    )
    output = {"actions": ["update"], "before": "x", "after": "y", "before_sensitive": True}
    (change,) = output_changes(Plan({"planned_values": {}, "output_changes": {"o": output}}))
    assert change.attributes[0].after is Hidden.SENSITIVE


def test_terraform_data_does_not_repeat_a_short_secret():
    before, marks = {"input": "pin", "output": "pin"}, {"input": True}
    change = changed(
        before,
        {"input": "new"},
        kind="terraform_data",
        before_sensitive=marks,
        after_unknown={"output": True},
    )
    assert "pin" not in repr(change)


def with_secrets(value):
    """The value with each "b" turned into a secret, and its marks."""
    if isinstance(value, dict):
        pairs = {key: with_secrets(item) for key, item in value.items()}
        return {key: pair[0] for key, pair in pairs.items()}, {key: pair[1] for key, pair in pairs.items()}
    if isinstance(value, list):
        pairs = list(map(with_secrets, value))
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return ("hush", True) if value == "b" else (value, False)


@given(VALUES, VALUES)
def test_a_marked_value_never_shows(old, new):
    (before, was), (after, now) = with_secrets({"v": old}), with_secrets({"v": new})
    assert "hush" not in repr(changed(before, after, before_sensitive=was, after_sensitive=now))


@given(VALUES, VALUES)
def test_an_update_shows_something_exactly_when_a_value_differs(old, new):
    differs = json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True)
    assert bool(changed({"v": old}, {"v": new}).attributes) == differs


def port(number, **more):
    return {"from_port": number, "to_port": number, "protocol": "tcp", "cidr_blocks": ["0.0.0.0/0"], **more}


def test_a_member_that_goes_does_not_turn_into_one_that_comes():
    assert edits([port(80), port(443)], [port(80), port(25)]) == [
        ("remove", "v[1]", port(443), None),
        ("add", "v[1]", None, port(25)),
    ]
    alike = dict.fromkeys("abcdefgh", "same")
    assert [
        each[0] for each in edits([{"name": n, **alike} for n in "xy"], [{"name": n, **alike} for n in "xz"])
    ] == [
        "remove",
        "add",
    ]


def test_an_edited_member_is_found_by_its_name_or_its_content_wherever_it_sorts():
    before = [{"name": "a", "value": 1}, {"name": "b", "value": 2}]
    assert edits(before, [{"name": "0", "value": 1}, {"name": "a", "value": 3}, before[1]]) == [
        ("add", "v[0]", None, {"name": "0", "value": 1}),
        ("change", "v[1].value", 1, 3),
    ]
    wider = port(22, cidr_blocks=["0.0.0.0/0", "10.0.0.0/8"])
    assert edits([port(22), port(80)], [port(25), wider, port(80)])[1:] == [
        ("add", "v[1].cidr_blocks[1]", None, "10.0.0.0/8")
    ]


def test_a_change_of_order_is_a_move():
    assert edits(list("abcd"), list("dabc")) == [("move", "v[0]", "d", "d")]


def test_text_inside_json_inside_a_list_is_compared_by_line():
    before, after = ([json.dumps({"script": f"a\n{middle}\nc"})] for middle in "bx")
    assert edits(before, after) == [
        ("remove", "v[0].script[1]", "b", None),
        ("add", "v[0].script[1]", None, "x"),
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"a": 1, "a": 2}', '{"a": 3, "a": 2}'),
        ("[0.1]", "[0.10000000000000000001]"),
        ("[1e999]", "[2e999]"),
        ("[NaN, 1]", "[NaN, 2]"),
        ("[" * 5000 + "]" * 5000, "[" * 5000 + "1" + "]" * 5000),
        ("[" * 300 + "]" * 300, "[" * 300 + "1" + "]" * 300),
    ],
    ids=range(6),
)
def test_json_that_cannot_be_read_exactly_is_compared_as_text(before, after):
    assert edits(before, after) == [("change", "v", before, after)]


def test_two_edits_in_a_long_list_of_few_values_stay_two():
    before = [0, 1, 2] * 5000
    assert len(edits(before, [*before[:10], *before[11:14000], 7, *before[14000:]])) == 2


@pytest.mark.parametrize("secret", ['{"key": "inner-words", "n": 1}', "first-line\nsecond", "a<b&c-é-words"])
@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"copy": text}).replace("<", "\\u003c")])
def test_an_unmarked_copy_of_a_secret_is_not_taken_apart(secret, wrap):
    newer = secret.replace("s", "z")
    sides = ({"own": each, "copy": wrap(each)} for each in (secret, newer))
    change = changed(*sides, before_sensitive={"own": True}, after_sensitive={"own": True})
    assert [each.name for each in change.attributes] == ["copy", "own"]
    assert not any(word in repr(change) for word in ("word", "line", "econd"))


def test_a_change_of_sensitivity_is_a_difference_and_shows_no_value():
    (gained,) = changed({"k": "pin"}, {"k": "pin"}, after_sensitive={"k": True}).attributes
    assert (gained.sensitivity, gained.value_stays) == ("gained", True)
    shifted = changed({"k": ["pin", "b"]}, {"k": ["a", "pin", "b"]}, before_sensitive={"k": [True, False]})
    assert [each.sensitivity for each in shifted.attributes[0].parts] == ["", "lost"]
    assert "pin" not in repr((gained, shifted))


def test_a_name_that_becomes_sensitive_does_not_identify_its_object():
    change = changed(
        {"name": "pin", "id": "i-1"}, {"name": "pin", "id": "i-1"}, after_sensitive={"name": True}
    )
    assert change.identity == (("id", "i-1"),)


def test_an_empty_block_of_a_new_resource_is_kept():
    change = changed(None, {"action": [{"allow": [{"headers": []}], "block": []}]}, ("create",))
    assert [each[:3] for each in change.attributes] == [("action[0].allow[0]", None, {})]


def test_changes_are_ordered_by_construct_and_what_left_the_program_comes_last():
    addresses = ["a.gone", "b.db[10]", "b.db[2]", "c.api", "z.net"]
    constructs = {"b.db": ("s/db/x", ""), "c.api": ("s/db-api", ""), "z.net": ("s/db/a", "")}
    entries = [{"address": each, "type": "t", "change": {"actions": ["delete"]}} for each in addresses]
    changes = resource_changes(Plan({"resource_changes": entries}, constructs=constructs))
    assert [each.address for each in changes] == ["z.net", "b.db[2]", "b.db[10]", "c.api", "a.gone"]


def test_drift_says_which_attributes_the_plan_writes_or_reads():
    def update(address, before, after):
        return {
            "address": address,
            "type": "t",
            "change": {"actions": ["update"], "before": before, "after": after},
        }

    edited = {"size": 2, "etag": "b", "ip": "y"}
    plan = Plan(
        {
            "resource_drift": [
                update("t.a", {"size": 1, "etag": "a", "ip": "x"}, edited),
                update("t.b", {"tags": None}, {"tags": {}}),
            ],
            "resource_changes": [update("t.a", edited, edited | {"size": 1})],
            "relevant_attributes": [{"resource": "t.a", "attribute": ["ip"]}],
        }
    )
    (drifted,) = drift_changes(plan, resource_changes(plan))
    assert (len(drifted.attributes), drifted.affects) == (3, ("ip", "size"))
    assert drift_changes(plan, None)[0].affects == ("etag", "ip", "size")
