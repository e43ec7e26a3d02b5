import json
from pathlib import Path

import pytest
from support import apply

from terraloom.errors import ProjectError
from terraloom.workflow.model import backends
from terraloom.workflow.model.records import Records
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.plan.previews import expression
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


@pytest.mark.parametrize(
    ("setting", "value", "public"),
    [
        (
            "conn_str",
            "postgres://me:hu@nt/er@db:5/x?sslmode=disable&password=hunter",
            "postgres://me@db:5/x?sslmode=disable",
        ),
        ("conn_str", "host=db password='hunter \\' two' dbname=x", "host=db dbname=x"),
        ("address", "https://hunter@host/state?token=hunter", "https://host/state"),
        ("secret_key", "hunter", None),
    ],
)
def test_a_location_holds_no_secret(setting, value, public):
    assert (
        backends.location({"type": "any", "config": {setting: value}}, Path(), Path())["config"].get(setting)
        == public
    )


@pytest.mark.parametrize(
    ("kind", "one", "other", "is_same"),
    [
        ("gcs", {"prefix": "a"}, {"prefix": "/a/", "impersonate_service_account": "x"}, True),
        ("gcs", {"prefix": "a"}, {"prefix": "b"}, False),
        ("s3", {"key": "a"}, {"key": "a", "encrypt": True}, True),
        ("s3", {"key": "a"}, {"key": "a", "profile": "another server"}, False),
        ("http", {"address": "http://h/s?id=a"}, {"address": "http://h/s?id=b"}, False),
        ("kubernetes", {"config_path": "a"}, {"config_path": "b"}, False),
    ],
)
def test_backends_that_mean_one_state(kind, one, other, is_same):
    entries = [{"type": kind, "config": config} for config in (one, other)]
    first, second = (backends.identity(each, backends.location(each, Path(), Path())) for each in entries)
    assert (first == second) == is_same


def test_the_secrets_among_a_backends_settings():
    secret = {
        "sse_customer_key": "one",
        "client_key": "two",
        "http_auth": "three",
        "assume_role_with_web_identity": {"web_identity_token": "four", "role_arn": "public"},
        "conn_str": "host=db password=five",
    }
    public = {
        "key": "k",
        "workspace_key_prefix": "p",
        "skip_credentials_validation": True,
        "secret_suffix": "s",
    }
    assert backends.private_settings(secret | public) == [
        "one",
        "two",
        "three",
        "four",
        secret["conn_str"],
        "five",
    ]


def test_a_value_comes_back_from_its_expression(engine, tmp_path):
    value = {"${a}": ["%{b}\r", "\\", 1.5, -2, True, None, {}], "n": 10**30}
    outputs = {
        "same": expression(value),
        "set": f'{expression(["b", "a"], ["set", "string"])} == toset(["a", "b"])',
    }
    (tmp_path / "main.tf.json").write_text(
        json.dumps({"output": {k: {"value": f"${{{v}}}"} for k, v in outputs.items()}})
    )
    assert apply(engine, tmp_path) == {"same": value, "set": True}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<<<<<<< HEAD", "not valid JSON"), ("[]", "not the record"), ('{"format": 2}', "newer")],
)
def test_a_damaged_record_is_refused(tmp_path, text, cause):
    (tmp_path / "terraloom-locks/main").mkdir(parents=True)
    (tmp_path / "terraloom-locks/main/stack.json").write_text(text)
    with pytest.raises(ProjectError, match=cause):
        Records(tmp_path, "main")
