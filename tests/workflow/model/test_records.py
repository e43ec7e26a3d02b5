import json
from contextlib import suppress

import pytest
from damage import damaged
from hypothesis import given, settings, strategies as st

from terraloom.errors import ProjectError
from terraloom.workflow.model import backends
from terraloom.workflow.model.records import Records
from terraloom.workflow.model.stacks import Stack

RECORD = {"format": 1, "engine": "opentofu", "backend": {"type": "local", "config": {"path": "a.tfstate"}}}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


def recorded_place(root, text):
    (file := root / "terraloom-locks/main/stack.json").parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8", newline="")
    backend = backends.with_credentials(Records(root, Stack("main", root)).shared["backend"], root)
    return backends.describe(backends.location(backend, root, root))


@pytest.mark.parametrize(
    "text", [json.dumps(RECORD), "\ufeff" + json.dumps(RECORD, indent=2).replace("\n", "\r\n")]
)
def test_a_whole_record_is_read(root, text):
    assert recorded_place(root, text) == 'local (path "a.tfstate")'


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_record_is_usable_or_refused(root, data):
    record = damaged(data, RECORD)
    with suppress(ProjectError):
        assert recorded_place(root, json.dumps(record)).startswith(record["backend"]["type"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<<<<<<< HEAD", "not valid JSON"), ("[]", "not the record"), ('{"format": 2}', "newer")],
)
def test_a_refusal_names_the_cause(root, text, cause):
    with pytest.raises(ProjectError, match=cause):
        recorded_place(root, text)
