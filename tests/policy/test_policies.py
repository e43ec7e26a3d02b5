import copy
import json
import sys
from pathlib import Path

import pytest

from terraloom import Construct, DataResource, pools
from terraloom.cli.main import run
from terraloom.errors import FieldError, PolicyError
from terraloom.plans.gate import judge
from terraloom.plans.reading import Plan
from terraloom.policy import UNKNOWN, policy, waive


def document(after, actions="create", kind="bucket_iam", **more):
    change = {"actions": actions.split(), "after": after, **more}
    return {"resource_changes": [{"address": f"module.m.{kind}.a", "type": kind, "change": change}]}


def findings(rule, *arguments, **more):
    return judge(Plan(document(*arguments, **more)), [rule], notes={}).findings


@policy("bucket_*")
def nothing_public(change):
    if change.after.get("member") == "allUsers":
        yield "it would be public"


def test_a_message_stops_with_the_functions_name_and_line():
    (found,) = findings(nothing_public, {"member": "allUsers"})
    assert (found.rule, found.message, found.stops) == ("nothing_public", "it would be public", True)
    file, line = found.why.strip("()").split(":")
    assert "yield" in Path(file).read_text().split("\n")[int(line) - 1]


def test_a_policy_sees_only_changes_to_its_types_and_with_its_actions():
    public = {"member": "allUsers"}
    assert not findings(nothing_public, public, kind="table_iam")
    assert not findings(nothing_public, public, "no-op")
    assert findings(nothing_public, public, "no-op", importing={})
    no_deletes = policy("*", actions=["delete"], warn=True)(lambda change: "it goes")
    assert not findings(no_deletes, public)
    assert [(each.message, each.stops) for each in findings(no_deletes, None, "delete")] == [
        ("it goes", False)
    ]


VALUES = {
    "one": UNKNOWN,
    "list": ["a", UNKNOWN],
    "map": {"k": UNKNOWN},
    "block": [{"k": UNKNOWN}],
    "known": 1,
}


@pytest.mark.parametrize(
    "reading",
    [
        'after["one"] is None',
        'after.get("one", 1) == 2',
        '"b" in after["list"]',
        '"b" in set(after["list"])',
        'after["list"] == ["a", "b"]',
        '",".join(after["list"]) == "a"',
        'any(isinstance(each, int) for each in after["list"])',
        'any(each.startswith("b") for each in after["list"])',
        'after["map"] == {"k": "v"}',
        '"v" in after["map"].values()',
        'any(value == "v" for _, value in after["map"].items())',
        'dict(after["map"]).get("k") is None',
        'after["block"][0].get("k")',
        '"b" in json.dumps(after)',
        '"x" in str(after)',
        '"x" in f"{after}"',
        'copy.deepcopy(after).get("one") is None',
    ],
)
def test_an_unknown_value_never_passes(reading):
    def check(change):
        try:
            found = eval(reading, {"after": change.after, "json": json, "copy": copy})
        except (KeyError, AttributeError):
            found = False
        return "found" if found else None

    (message,) = policy("t")(check).test("t", after=VALUES)
    assert "is not known until the apply" in message


def test_unknown_values_that_are_not_read_do_not_matter():
    @policy("t")
    def careful(change):
        after = change.after
        if after["known"] and "one" in after and len(after["list"]) == 2 and "a" in after["list"]:
            yield str([change.is_known(*steps) for steps in (["list"], ["list", 0], ["map", "k"], ["none"])])

    assert careful.test("t", after=VALUES) == ["[False, True, False, True]"]


def test_an_undecided_policy_only_warns_if_asked_to_or_in_a_preview():
    later = {"after_unknown": {"member": True}}
    lenient = policy("*", unknown="warn")(lambda change: change.after["member"])
    assert [each.stops for rule in (nothing_public, lenient) for each in findings(rule, {}, **later)] == [
        True,
        False,
    ]
    preview = Plan(document({}, **later))
    preview.is_preview = True
    assert [each.kind for each in nothing_public(preview, notes={})] == ["warning"]


@pytest.mark.parametrize("quote", [str, str.upper, lambda text: text[1:], int, lambda text: {}[text]])
def test_a_secret_is_seen_but_never_shown(quote):
    @policy("*")
    def short(change):
        if len(change.after["key"]) < 5:
            yield "it is short"
            yield f"it is {quote(change.after['key'])}"

    try:
        said = [each.message for each in findings(short, {"key": "xqz"}, after_sensitive={"key": True})]
        assert said[0] == "it is short"
    except PolicyError as error:
        said = str(error)
    assert "qz" not in str(said).lower()


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (
            lambda change: change.before["name"],
            r"test_policies.py:\d+: .*KeyError on t.test(?s:.*)before is empty",
        ),
        (lambda change: [True], "yields text"),
        (lambda change: change.after["a"] == 2, "yields text, not bool"),
        (lambda change: sys.exit(0), "SystemExit"),
        (lambda change: change.after.update(a=2), "cannot change a plan"),
    ],
)
def test_a_policy_that_raises_stops_the_run(check, words):
    with pytest.raises(PolicyError, match=words):
        policy("t")(check).test("t", after={"a": 1})


def test_one_policy_cannot_change_what_the_next_sees():
    plan = Plan(document({"list": [1]}))
    for _ in range(2):
        grow = policy("*")(lambda change: change.after["list"].append(2) or str(change.after["list"]))
        assert [each.message for each in grow(plan, notes={})] == ["[1]"]


def test_wrong_arguments_are_refused():
    with pytest.raises(FieldError, match="needs its resource types"):
        policy(lambda change: ())
    with pytest.raises(FieldError, match='Did you mean "delete"'):
        policy("*", actions=["deleted"])


def test_a_waiver_on_a_construct_reaches_all_below_it(stack):
    inner = DataResource(Construct(outer := Construct(stack, "outer"), "inner"), "a")
    waive(outer, "nothing_public", reason="It is a web site.")
    assert [entry.data["rule"] for entry in inner.node.metadata] == ["nothing_public"]
    assert pools.waive is waive


RULES = 'from terraloom.policy import policy\n\n@policy("*")\ndef never(change):\n    yield "{}"\n'


@pytest.fixture
def review(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.json").write_text(json.dumps(document({})))

    def review(rules, *flags):
        (tmp_path / "rules.py").write_bytes(rules.encode("utf-8-sig").replace(b"\n", b"\r\n"))
        return run(["review", "plan.json", "--policy", "rules", *flags]), "".join(capsys.readouterr())

    return review


def test_review_reads_the_module_afresh_and_leaves_the_process_alone(review):
    path = list(sys.path)
    for message in ("first", "the second"):
        code, said = review(RULES.format(message))
        assert (code, f"{message} (rules.py:5) [never]" in said) == (3, True)
    assert review(RULES, "--waive", "module.m=never")[0] == 0
    assert (sys.path, "rules" in sys.modules) == (path, False)


@pytest.mark.parametrize(
    ("rules", "words"),
    [("x = 1", "has no policy"), ("\nimport nowhere", "rules.py:2"), ("def (", "SyntaxError")],
)
def test_a_module_that_gives_no_policy_is_an_error(review, rules, words):
    code, said = review(rules)
    assert (code, words in said) == (1, True)


def test_what_a_policy_prints_is_masked_and_stays_out_of_the_report(review, tmp_path, capsys):
    plan = document({"key": "correct-horse-9"}, after_sensitive={"key": True})
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    (tmp_path / "rules.py").write_text(RULES + '    print(change.after)\nprint("loaded")\n')
    assert run(["review", "plan.json", "--policy", "rules", "--json"]) == 3
    out, err = capsys.readouterr()
    assert [each["stops"] for each in json.loads(out)] == [True]
    assert err.startswith("loaded\n{'key': '(sensitive)'}\n")


def test_review_applies_the_projects_own_policies_once(review, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.terraloom]\npolicies = ["rules"]\n')
    assert review(RULES)[1].count("[never]") == 1
    assert run(["review", "plan.json"]) == 3


def test_a_comment_is_headed_by_what_stops_the_deploy(review):
    assert review(RULES, "--markdown")[1].startswith("**1 finding would stop a deploy**")


def test_a_path_outside_the_project_names_the_way_on(review):
    assert "PYTHONPATH" in review(RULES, "--policy", "../shared/rules.py")[1]
