import json
import zipfile
from contextlib import suppress

import pytest
from damage import damaged
from hypothesis import given, settings, strategies as st

from terraloom.errors import ProjectError
from terraloom.workflow.plan import saved

ENTRY = {"file": "0.tfplan", "changes": True, "configuration": "c", "inputs": "i", "retained": {"o": ["b"]}}
INDEX = {
    "format": 1,
    "engine": "e",
    "partial": False,
    "refresh_only": False,
    "stacks": {"a": ENTRY, "b": None},
}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "plan.zip"


def save(file, index):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("0.tfplan", "plan")
        archive.writestr("terraloom-plan.json", json.dumps(index))


def test_a_whole_saved_plan_is_read(file):
    save(file, INDEX)
    assert saved._read(file) == (INDEX, {"0.tfplan": b"plan"})


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_saved_plan_is_whole_or_refused(file, data):
    is_index_damaged = data.draw(st.booleans())
    save(file, damaged(data, INDEX) if is_index_damaged else INDEX)
    if not is_index_damaged:
        content = bytearray(file.read_bytes())
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
        file.write_bytes(content)
    with suppress(ProjectError):
        index, contents = saved._read(file)
        assert index.keys() == INDEX.keys()
        for entry in filter(None, index["stacks"].values()):
            assert (entry.keys(), contents[entry["file"]]) == (ENTRY.keys(), b"plan")
