"""Our readers of state, saved plans and records, on generated and on damaged input."""

import json
import zipfile
from contextlib import suppress

import pytest
from damage import damaged
from hypothesis import given, settings, strategies as st

from terraloom.errors import EngineError, ProjectError
from terraloom.plans.secrets import Secrets
from terraloom.plans.state import parse_state
from terraloom.workflow.model import backends
from terraloom.workflow.model.records import Records
from terraloom.workflow.plan import saved

SECRET = "hush-hush"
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
