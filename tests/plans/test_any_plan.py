"""The reader and the display, on generated plans."""

import json

from hypothesis import given, settings, strategies as st

from terraloom.cli.display import reports
from terraloom.plans.diff import output_changes, resource_changes
from terraloom.plans.reading import Plan
from terraloom.workflow import StackPlan
from terraloom.workflow.plan.previews import expression

SECRET, UNKNOWN = "hush-hush", object()
WORDS = st.sampled_from(["", "a", "0", "a.b", "x\ny\n", "\x1b[2J", "```", "${a}", "é", '{"a": [1]}'])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS | st.sampled_from([SECRET, UNKNOWN]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=10,
)
BODIES = st.dictionaries(st.sampled_from("xyz"), VALUES)
ACTIONS = st.sampled_from(["create", "update", "delete", "delete create", "create forget", "forget", "read"])


def mirrored(value, leaf):
    if isinstance(value, dict):
        return {key: mirrored(item, leaf) for key, item in value.items()}
    return [mirrored(item, leaf) for item in value] if isinstance(value, list) else leaf(value)


def change(actions, before, after):
    """As the engine writes one: an unknown value is null, and marks mirror the values."""
    before, after = (None if actions == "create" else before), (None if actions == "delete" else after)
    return {
        "actions": actions.split(),
        "before": mirrored(before, lambda leaf: None if leaf is UNKNOWN else leaf),
        "after": mirrored(after, lambda leaf: None if leaf is UNKNOWN else leaf),
        "after_unknown": mirrored(after, lambda leaf: leaf is UNKNOWN),
        "before_sensitive": mirrored(before, lambda leaf: leaf == SECRET),
        "after_sensitive": mirrored(after, lambda leaf: leaf == SECRET),
    }


@settings(max_examples=200)
@given(st.lists(st.tuples(ACTIONS, BODIES, BODIES), max_size=3), VALUES, VALUES)
def test_any_plan_is_shown_with_no_secret_and_no_control_character(changes, old, new):
    entries = [{"address": f"t.r{n}", "type": "t", "change": change(*each)} for n, each in enumerate(changes)]
    document = {"resource_changes": entries, "output_changes": {"o": change("update", old, new)}}
    read = Plan(document)
    plan = StackPlan("main", "changes", tuple(resource_changes(read)), tuple(output_changes(read)))
    markdown = reports.plans_markdown([plan])
    assert len(plan.changes) == len(changes)
    assert SECRET not in markdown + json.dumps(reports.plans_json([plan]))
    assert "\x1b" not in markdown
    assert "${" not in expression(read.outputs["o"].after)
