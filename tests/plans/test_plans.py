import json

from hypothesis import given, strategies as st

from terraloom.plans.diff import output_changes, resource_changes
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
    return resource_changes(plan, plan.changes)


def changed(before, after, actions=("update",), kind="thing", **marks):
    entry = {
        "address": f"{kind}.a",
        "type": kind,
        "change": {"actions": list(actions), "before": before, "after": after, **marks},
    }
    (change,) = shown(entry)
    return change


def test_only_what_differs_is_listed_and_what_forces_replacement_is_marked():
    before = {"name": "a", "disk": [{"size": 1, "kind": "ssd"}], "labels": {"a/b": "x"}, "on": 1}
    after = {"name": "a", "disk": [{"size": 2, "kind": "ssd"}], "labels": {"a/b": "y"}, "on": True}
    change = changed(
        before, after, ("create", "delete"), replace_paths=[["disk"]], after_unknown={"id": True}
    )
    assert (change.action, change.creates_first) == ("replace", True)
    assert change.attributes == (
        ("disk[0].size", 1, 2, True),
        ("id", None, Hidden.UNKNOWN, False),
        ('labels["a/b"]', "x", "y", False),
        ("on", 1, True, False),
    )


def test_a_block_that_is_inserted_does_not_change_those_after_it():
    rules = [{"port": 1}, {"port": 2}]
    assert changed({"rule": rules}, {"rule": [{"port": 0}, *rules]}).attributes == (
        ("rule[0].port", None, 0, False),
    )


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
