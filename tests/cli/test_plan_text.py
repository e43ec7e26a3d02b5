"""How a plan reads, from plans written by hand."""

import time

import pytest

from terraloom.cli.display import console, plan_text
from terraloom.plans.diff import drift_changes, output_changes, resource_changes
from terraloom.plans.reading import Plan
from terraloom.workflow import Progress, StackPlan, StackResult


def entry(name, actions, before, after, **more):
    change = {"actions": actions.split(), "before": before, "after": after, **more}
    return {"address": f"t.{name}", "type": "t", "change": change}


def planned(*entries, constructs=None, **document):
    read = Plan({"resource_changes": list(entries), **document}, constructs=constructs)
    changes = resource_changes(read)
    return StackPlan(
        "main",
        "changes",
        tuple(changes),
        tuple(output_changes(read)),
        drift=tuple(drift_changes(read, changes)),
    )


def text(plan, width=0, **options):
    return [line for _, line in plan_text.body(plan, width, **options)]


def updated(before, after):
    return [line[6:] for line in text(planned(entry("a", "update", {"v": before}, {"v": after})))[1:]]


REPLACED = entry(
    "db",
    "delete create",
    {"arn": "x" * 5000, "id": "db-1", "name": "orders", "public": False, "size": 1, "zone": "a"},
    {"name": "orders", "public": None, "size": 2, "zone": "b"},
    after_unknown={"arn": True, "id": True},
    replace_paths=[["zone"]],
)


def test_a_replacement_starts_with_its_cause_and_names_what_it_deletes():
    assert text(planned(REPLACED)) == [
        "  -/+ t.db",
        '      zone = "a" -> "b"  # forces replacement',
        "      size = 1 -> 2",
        '      first deletes name = "orders", id = "db-1"',
        "      from empty to null: public",
        "      (known after apply): arn, id",
    ]


def test_a_summary_has_one_line_a_resource_and_the_question_repeats_what_is_destroyed():
    plan = planned(
        REPLACED,
        entry("new", "create", None, {"a": 1}),
        entry("old", "delete", {"id": "i-1"}, None),
        entry("web", "update", {"tags": {"a": "1", "b": "1"}}, {"tags": {"a": "2", "b": "2"}}),
    )
    replace, create, delete, update = text(plan, summary=True)
    assert replace == '  -/+ t.db  # because of zone; name = "orders"'
    assert (create, delete, update) == ("  + t.new", '  - t.old  # id = "i-1"', "  ~ t.web  # tags")
    assert [line for _, line in plan_text.destruction(plan)] == ["This deletes 2 objects:", replace, delete]


def test_an_edit_in_a_block_says_which_block():
    before = '{"Statement": [{"Action": ["get"], "Effect": "Deny", "Resource": "*"}]}'
    assert updated(before, before.replace('"get"', '"get", "put"')) == [
        'in v.Statement[0] with Effect = "Deny", Resource = "*":',
        '  + Action[1] = "put"',
    ]


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        ('{"a": 1, "b": 2}', '{"b":2,"a":1}', "v: the same JSON, written differently"),
        ("a\nb\nc", "a\nb \t\nc", "+ 2 | b·→"),
        ("a\nb", "a\nb\n", "+ 3 | "),
        ("x" * 999 + "a" + "y" * 999, "x" * 999 + "b" + "y" * 999, f'- v = ..."{"x" * 24}a{"y" * 24}"...'),
        ("db://u:one@h", "db://u:two@h", "  # a sensitive part changes"),
        (["a", "b", "c"], ["c", "a", "b"], 'v[0] = "c"  # moves from [2]'),
    ],
    ids=range(6),
)
def test_a_change_that_is_hard_to_see_is_made_visible(before, after, line):
    assert any(each.endswith(line) for each in updated(before, after))


def test_an_unknown_value_that_the_program_set_says_where_it_comes_from():
    expressions = {"vpc_id": {"constant_value": "${t.vpc.id}", "references": ["t.vpc.id", "t.vpc"]}}
    plan = planned(
        entry("subnet", "create", None, {}, after_unknown={"vpc_id": True, "arn": True}),
        configuration={"root_module": {"resources": [{"address": "t.subnet", "expressions": expressions}]}},
        constructs={"t.vpc": ("main/network/vpc", "")},
    )
    assert text(plan)[1:] == [
        "      vpc_id = (known after apply)  # from main/network/vpc.id",
        "      (known after apply): arn",
    ]


def test_what_repeats_is_said_once_and_an_exception_stands_out():
    def new(number, **more):
        return entry(f"r{number}", "create", None, {"n": number, "a": 1, "b": 2, "encrypted": True, **more})

    lines = text(planned(*map(new, range(5)), new(5, encrypted=None)))
    assert lines[:7] == [
        "  Every new resource has:",
        "      a = 1",
        "      b = 2",
        "  Each new resource marked [1] has:",
        "      encrypted = true",
        "  + t.r0  # [1]",
        "      n = 0",
    ]
    assert lines[-2:] == ["  + t.r5", "      n = 5"]


def test_a_tag_is_not_repeated_by_the_providers_copy_of_all_tags():
    tags = {"tags": {"a": "1"}, "tags_all": {"a": "1", "team": "x"}}
    assert text(planned(entry("a", "create", None, tags)))[1:] == [
        '      tags.a = "1"',
        '      tags_all.team = "x"',
    ]


def test_a_narrow_terminal_gets_the_type_in_place_of_the_address():
    plan = planned(
        entry('db_1A2B3C4D["eu"]', "create", None, {}), constructs={"t.db_1A2B3C4D": ("main/d\nb", "")}
    )
    assert text(plan, 24) == ['  + main/d\\nb["eu"] (t)']


def test_drift_that_the_plan_undoes_is_shown_and_other_drift_is_named():
    drift = [entry("a", "update", {"size": 1, "etag": "x"}, {"size": 9, "etag": "y"})]
    plan = planned(entry("a", "update", {"size": 9}, {"size": 1}), resource_drift=drift)
    assert plan_text.summary(plan) == "1 to update; 1 changed elsewhere"
    assert text(plan) == [
        "  Changed elsewhere, and left as it is: t.a (etag)",
        "  Changed elsewhere:",
        "  ! t.a",
        "      size = 1 -> 9",
        "  Planned:",
        "  ~ t.a",
        "      size = 9 -> 1",
    ]


def test_the_same_drift_on_many_resources_is_shown_once():
    drift = [entry(name, "update", {"size": 1}, {"size": 9}) for name in "abc"]
    plan = planned(*(entry(name, "update", {"size": 9}, {"size": 1}) for name in "abc"), resource_drift=drift)
    assert text(plan)[1:4] == ["  ! t.a, t.b, t.c", "      size = 1 -> 9", "  Planned:"]


def test_empty_lists_that_a_cloud_added_to_json_are_only_named():
    assert updated('{"image": 1, "mounts": []}', '{"image": 2}') == [
        "v.image = 1 -> 2",
        "empty lists left out of the JSON: .mounts",
    ]
    assert updated('{"mounts": []}', "{}") == ["- v.mounts = []"]


@pytest.mark.parametrize("wrap", [lambda inner: [inner], lambda inner: {"k": inner}])
def test_a_change_far_down_is_still_shown(wrap):
    before, after = "old", "new"
    for _ in range(300):
        before, after = wrap(before), wrap(after)
    plan = planned(
        entry("a", "update", {"v": before}, {"v": after}), entry("b", "create", None, {"v": after})
    )
    assert "".join(text(plan)).count("new") == 2


def test_a_cause_inside_a_block_is_not_buried_under_what_merely_becomes_unknown():
    before, after = {"disk": [{"id": "d-1", "size": 1}]}, {"disk": [{"size": 2}]}
    marks = {"after_unknown": {"disk": [{"id": True}]}, "replace_paths": [["disk"]]}
    lines = text(planned(entry("a", "delete create", before, after, **marks)))
    assert (lines[1], lines[-1]) == (
        "      disk[0].size = 1 -> 2  # forces replacement",
        "      (known after apply): disk[0].id",
    )


def test_an_empty_block_or_table_is_not_lost_from_something_new():
    assert text(planned(entry("a", "create", None, {"filter": [{"prefix": ""}]})))[1:] == [
        '      filter[0].prefix = ""'
    ]
    assert updated([], [{"emptyDir": {}, "path": None}]) == ["+ v[0] = {emptyDir = {}}"]


def test_a_failed_replacement_says_that_the_old_object_is_gone(capsys):
    steps = [Progress("main", "t.db", "", *each) for each in (("delete", "done"), ("create", "failed"))]
    plan = planned(REPLACED, entry("later", "create", None, {}))
    console.Console().show_results([StackResult("main", "failed", plan, progress=tuple(steps))])
    assert capsys.readouterr().out.split("\n")[1:] == [
        "main stopped partway:",
        "  main/t.db: deleted, and its successor is not ready",
        "  main/t.db: failed while creating",
        "  not done: t.later",
        "",
        "main  failed after 1 deleted",
        "",
    ]


def test_a_silent_step_without_a_terminal_says_that_it_is_alive(capsys, monkeypatch):
    monkeypatch.setattr(console, "LONGEST_SILENCE", 0.03)
    said, deadline = "", time.monotonic() + 30
    with console.Console() as screen:
        screen.phase("main", "planning")
        while said.count("main: still planning after") < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
            said += capsys.readouterr().err
        screen.phase("main", "")
        capsys.readouterr()
        time.sleep(0.1)
    assert capsys.readouterr().err == ""
