from pathlib import Path

from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.plan.renames import find_renames


def fixes(deleted, created):
    stack = Stack("main", Path())
    stack.metadata = {"constructs": {}}
    entries = [
        (address, {"actions": ["delete"], "before": {"id": "1", **body}}) for address, body in deleted.items()
    ]
    entries += [
        (a, {"actions": ["create"], "after": body, "after_unknown": {"id": True}})
        for a, body in created.items()
    ]
    plan = {"resource_changes": [{"address": a, "type": "t", "change": change} for a, change in entries]}
    return {rename.new: rename.fix for rename in find_renames(plan, stack)}


def test_only_a_twin_is_a_rename():
    assert fixes({"t.a": {"size": 1, "tags": []}}, {"t.b": {"size": 1, "tags": None}}) == {
        "t.b": 'resource.move_from_id("t.a")'
    }
    assert fixes({"t.a": {"size": 1}}, {"t.b": {"size": 2}}) == {}
    assert fixes({"t.a": {"size": 1}}, {"t.b": {"size": None}}) == {}


def test_resources_that_are_alike_pair_up_by_their_ids():
    found = fixes({"t.blue": {}, "t.green": {}}, {"t.a_green_0123ABCD": {}, "t.z_blue_89ABCDEF": {}})
    assert found["t.z_blue_89ABCDEF"] == 'resource.move_from_id("t.blue")'


def test_one_line_moves_all_instances_or_a_whole_module():
    assert fixes({"t.a[0]": {}, "t.a[1]": {}}, {"t.b[0]": {}, "t.b[1]": {}}) == {
        "t.b": 'resource.move_from_id("t.a")'
    }
    moved = 'TerraformMoved(stack, "module.a", from_="module.a", to="module.b")'
    assert fixes({"module.a.t.x": {}}, {"module.b.t.x": {}}) == {"module.b": moved}
