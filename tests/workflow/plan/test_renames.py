from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from terraloom.plans.addresses import block_address
from terraloom.plans.findings import Finding
from terraloom.plans.gate import judge
from terraloom.plans.reading import Plan
from terraloom.plans.twins import Object, find_twins
from terraloom.project.logical_ids import logical_id
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.plan.renames import find_renames, former_paths

LATER = object()


def address(path):
    """`a/b[0]` is an instance of the construct at that path. Anything with a dot is an address already."""
    path, bracket, key = path.partition("[")
    return (path if "." in path else f"t.{logical_id(path)}") + bracket + key


def without_later(value, unknown):
    if isinstance(value, dict):
        return {key: without_later(item, unknown) for key, item in value.items()}
    if isinstance(value, list):
        return [without_later(item, unknown) for item in value]
    return value is LATER if unknown else None if value is LATER else value


def written(body):
    return {
        name: list(map(written, value)) if name == "rule" else {"references": []}
        for name, value in body.items()
    }


def plan(deleted, created, stack="main", filled=None):
    """`filled` is what the provider adds to each new resource."""
    changes = {
        address(path): {"actions": ["delete"], "before": {"id": "1", **body}}
        for path, body in deleted.items()
    }
    for path, body in created.items():
        after = {"id": LATER, **(filled or {}), **body}
        changes[address(path)] = {
            "actions": ["create"],
            "after": without_later(after, False),
            "after_unknown": without_later(after, True),
        }
    resources = [
        {"address": block_address(address(path)), "expressions": written(body)}
        for path, body in created.items()
    ]
    document = {
        "resource_changes": [
            {"address": name, "type": "t", "change": each} for name, each in changes.items()
        ],
        "configuration": {"root_module": {"resources": resources}},
    }
    return Plan(document, None, stack)


def stacks(**paths):
    found = {name: Stack(name, Path()) for name in paths}
    for name, stack in found.items():
        constructs = {
            block_address(address(path)): (f"{name}/{path.partition('[')[0]}", "main.py:1")
            for path in paths[name]
            if "." not in path
        }
        stack.metadata = {"constructs": constructs}
    return found


def renames(deleted, created, kept=(), **options):
    return find_renames(plan(deleted, created, **options), (), stacks(main=[*created, *kept]))


def fixes(*arguments, **options):
    return sorted({each.fix for each in renames(*arguments, **options)})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"size": 1, "tags": []}, {"size": 1, "tags": None}),
        ({"size": 1, "class": "COLD"}, {"size": 1}),
        ({"location": "EU"}, {"location": "eu"}),
        ({"net": "https://www.googleapis.com/compute/v1/projects/p/global/networks/n"}, {"net": "n"}),
        ({"policy": '{"b": 1, "a": [2]}'}, {"policy": '{"a":[2],"b":1}'}),
        ({"zones": ["b", "a"]}, {"zones": ["a", "b"]}),
        ({"rule": [{"port": 2, "id": "y"}, {"port": 1, "id": "x"}]}, {"rule": [{"port": 1}, {"port": 2}]}),
        ({"name": "n", "parent": "p-1"}, {"name": "n", "parent": LATER}),
        ({"labels": {"a": "1", "b": "2"}, "name": "n"}, {"labels": {"a": "1", "b": LATER}, "name": "n"}),
        ({"class": "STANDARD"}, {}),
        ({"name": "n", "size": 1}, {"name": "n", "size": 2}),
        ({"name": "n", "rule": [{"image": "os-12-v3"}]}, {"name": "n", "rule": [{"image": "os-12"}]}),
    ],
)
def test_twins_agree_on_what_the_program_sets(old, new):
    assert fixes({"a": old}, {"b": new}, filled={"class": "STANDARD"}) == ['moved_from(b, "a")']


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"size": 1}, {"size": 2}),
        ({"size": 1}, {"size": None}),
        ({"size": 1}, {"size": 0}),
        ({"size": 1, "on": True}, {"size": 1, "on": False}),
        ({"labels": {"a": "1", "b": "2"}}, {"labels": {"a": "1"}}),
        ({"rule": [{"port": 1}]}, {"rule": [{"port": 1}, {"port": 2}]}),
        ({"role": "viewer", "member": "gone"}, {"role": "viewer", "member": LATER}),
        ({"name": "n", "project": "a"}, {"name": "n", "project": "b"}),
    ],
)
def test_other_things_are_no_twins(old, new):
    assert renames({"a": old}, {"b": new}) == []


def test_a_moved_construct_is_found_although_it_was_edited_or_rests_on_new_values():
    assert fixes({"db": {"name": "n", "tier": 1}}, {"data/db": {"name": "n", "tier": 2}}) == [
        'moved_from(db, "../db")'
    ]
    assert fixes({"a/link": {"to": "1"}}, {"b/link": {"to": LATER}}) == ['moved_from(b, "a")']


def test_twins_that_cannot_be_told_apart_are_never_paired():
    found = renames({"orders": {}, "users": {}}, {"shop/pw": {}, "auth/pw": {}})
    assert [(each.new, each.fix, len(each.candidates)) for each in found] == [("", "", 2)] * 2
    assert [each.new for each in renames({"a[0]": {}, "a[1]": {}}, {'a["x"]': {}, 'a["y"]': {}})] == ["", ""]


def test_one_line_moves_a_whole_construct():
    below = ["config", "storage/shard[0]", "storage/shard[1]", "storage/read_copy/shard[0]"]
    old, new = ({f"{top}/{path}": {} for path in below} for top in ("web/old_api", "web/backend"))
    assert fixes(old, new) == ['moved_from(backend, "old_api")']


def test_one_line_moves_what_a_new_construct_has_gathered():
    old, new = {"a": {"n": 1}, "b": {"n": 2}}, {"data/a": {"n": 1}, "data/b": {"n": 2}}
    assert fixes(old, new) == ['moved_from(data, ".")']
    assert fixes(old, new | {"data/c": {}}, kept=["c"]) == ['moved_from(a, "../a")', 'moved_from(b, "../b")']


def test_a_construct_that_stays_is_not_moved():
    assert fixes({"api/disk": {}}, {"backend/disk": {}}, kept=["api/other"]) == [
        'moved_from(disk, "../api/disk")'
    ]


def test_without_construct_paths_the_addresses_are_moved():
    moved = 'TerraformMoved(stack, "module.a", from_="module.a", to="module.b")'
    assert fixes({"module.a.t.x": {}}, {"module.b.t.x": {}}) == [moved]
    (rename,) = find_renames(plan({"a": {}}, {"b": {}}), (), {})
    assert rename.fix == "moved {\n  from = t.a\n  to   = t.b\n}"


def test_a_twin_in_another_stack_is_moved_by_a_command():
    body = {"name": "n"}
    core = plan({}, {"data/db/server": body}, "core")
    (rename,) = find_renames(plan({"db/server": body}, {}), [core], stacks(main=[], core=["data/db/server"]))
    assert (rename.stack, rename.fix) == ("core", "terraloom move main/db core/data/db")


@given(st.lists(st.integers(1, 4), min_size=1, max_size=6), st.randoms())
def test_every_deleted_twin_is_reported_and_none_is_paired_wrongly(sizes, random):
    names = [f"n{number}" for number in random.sample(range(100), len(sizes))]
    deleted = {f"old{index}": {"size": size} for index, size in enumerate(sizes)}
    found = renames(deleted, {name: {"size": size} for name, size in zip(names, sizes, strict=True)})
    assert {each.old: each.new for each in found} == {
        f"t.old{index}": f"t.{names[index]}" if sizes.count(size) == 1 else ""
        for index, size in enumerate(sizes)
    }


def test_what_has_left_the_app_keeps_its_construct_path():
    gone = plan({"my api/disk": {}, "data/read_copy/db": {}, "my web/db": {}}, {"backend/disk": {}})
    gone.former_paths = former_paths(gone, lambda: {address("my api/disk"): ("main/my api/disk", "")})
    assert sorted(gone.former_paths.values()) == ["main/data/read_copy/db", "main/my api/disk"]
    (rename,) = find_renames(gone, (), stacks(main=["backend/disk"]))
    assert rename.fix == 'moved_from(backend, "my api")'
    found = [Finding(address("data/read_copy/db"), "loss", "", "disruption")]
    assert judge(gone, [lambda plan, notes: found], notes={}, allowed=["main/data"]).findings[0].lifted


@pytest.mark.parametrize(
    ("kind", "field", "is_twin"),
    [
        ("aws_s3_bucket", "bucket", True),
        ("google_bigquery_table", "table_id", True),
        ("google_bigquery_table", "dataset_id", False),
        ("aws_s3_object", "bucket", False),
        ("aws_lambda_permission", "function_name", False),
        ("google_cloud_run_v2_service_iam_member", "name", False),
    ],
)
def test_the_name_of_a_parent_makes_no_twins(kind, field, is_twin):
    old, new = (Object("main", f"{kind}.{who}_grant", kind, {field: "n", "who": who}) for who in ("a", "b"))
    assert bool(find_twins([old], [new])) == is_twin


def test_what_is_imported_while_its_old_address_is_deleted_is_a_twin():
    document = dict(plan({"a": {"size": 1}}, {"b": {"size": 1}}))
    document["resource_changes"][1]["change"] |= {"actions": ["no-op"], "importing": {"id": "1"}}
    (rename,) = find_renames(Plan(document, None, "main"), (), stacks(main=["b"]))
    assert rename.fix == 'moved_from(b, "a")'
