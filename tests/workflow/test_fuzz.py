"""Our readers of plans, state, saved plans and records, on generated and on damaged input."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from damage import damaged
from hypothesis import given, settings, strategies as st

from terraloom.cli.display import reports
from terraloom.errors import EngineError, ProjectError
from terraloom.plans.diff import learn_secrets, output_changes, resource_changes
from terraloom.plans.secrets import Secrets
from terraloom.plans.state import parse_state
from terraloom.workflow import Stack, StackPlan
from terraloom.workflow.model import backends
from terraloom.workflow.model.records import Records
from terraloom.workflow.plan import saved
from terraloom.workflow.plan.previews import planned_output
from terraloom.workflow.plan.renames import find_renames

SECRET, UNKNOWN = "hush-hush", object()
WORDS = st.sampled_from(["", "a", "0", "a.b", "x\ny\n", "\x1b[2J", "```", "${a}", "é"])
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
    secrets, stack = Secrets(), Stack("main", Path())
    stack.metadata = {"constructs": {}}
    learn_secrets(document, secrets)
    plan = StackPlan(
        "main",
        "changes",
        tuple(resource_changes(document, secrets)),
        tuple(output_changes(document, secrets)),
        tuple(find_renames(document, stack)),
    )
    markdown = reports.plans_markdown([plan])
    assert len(plan.changes) == len(changes)
    assert SECRET not in markdown + json.dumps(reports.plans_json([plan]))
    assert "\x1b" not in markdown
    assert "${" not in planned_output(document, "o")


STATE = {
    "lineage": "l",
    "serial": 3,
    "outputs": {"o": {"value": "v", "type": "string", "sensitive": True}},
    "resources": [
        {
            "mode": mode,
            "type": kind,
            "name": "a",
            "instances": [
                {
                    "index_key": 0,
                    "attributes": {"id": "i", "input": [SECRET], "outputs": {"value": {"o": 1}}},
                    "sensitive_attributes": [
                        [{"type": "get_attr", "value": "input"}, {"type": "index", "value": {"value": 0}}]
                    ],
                }
            ],
        }
        for mode, kind in (("managed", "terraform_data"), ("data", "terraform_remote_state"))
    ],
}


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_state_is_read_or_refused(data):
    with suppress(EngineError):
        state = parse_state(json.dumps(damaged(data, STATE)), Secrets())
        assert (type(state.serial), type(state.lineage)) == (int, str)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


ENTRY = {"file": "0.tfplan", "changes": True, "configuration": "c", "inputs": "i", "retained": {"o": ["b"]}}
INDEX = {
    "format": 1,
    "engine": "e",
    "partial": False,
    "refresh_only": False,
    "stacks": {"a": ENTRY, "b": None},
}


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_saved_plan_is_whole_or_refused(folder, data):
    is_index_damaged = data.draw(st.booleans())
    with zipfile.ZipFile(file := folder / "plan.zip", "w") as archive:
        archive.writestr("0.tfplan", "plan")
        archive.writestr(
            "terraloom-plan.json", json.dumps(damaged(data, INDEX) if is_index_damaged else INDEX)
        )
    if not is_index_damaged:
        content = bytearray(file.read_bytes())
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
        file.write_bytes(content)
    with suppress(ProjectError):
        index, contents = saved._read(file)
        assert index.keys() == INDEX.keys()
        for entry in filter(None, index["stacks"].values()):
            assert (entry.keys(), contents[entry["file"]]) == (ENTRY.keys(), b"plan")


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_record_is_usable_or_refused(folder, data):
    record = {
        "format": 1,
        "engine": "opentofu",
        "backend": {"type": "local", "config": {"path": "a.tfstate"}},
    }
    (file := folder / "terraloom-locks/main/stack.json").parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(damaged(data, record)))
    with suppress(ProjectError):
        backend = backends.with_credentials(Records(folder, "main").shared["backend"], folder)
        assert backends.describe(backends.location(backend, folder, folder)).startswith(backend["type"])
