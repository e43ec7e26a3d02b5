"""Applies whose state does not get saved."""

import json
import shutil
from types import SimpleNamespace

import pytest

from terraloom.workflow.deploy import applying
from terraloom.workflow.model.state_files import StateFiles

KILLED = """
    main = stack("main")
    first = DataResource(main, "first", for_each=TerraformIterator.from_list(["é"]))
    kill = dict(type="local-exec", command='[ -z "$KILL" ] || { sleep 0.2; kill -9 $PPID; }')
    DataResource(main, "last", depends_on=[first], provisioners=[kill])
"""


def test_what_a_killed_engine_created_stops_every_checkout_until_it_is_imported(box):
    said = box.write(KILLED).deploy(code=1, env={"KILL": "1"})
    assert "killed while it was creating terraform_data.last" in said
    id = json.loads((box.root / ".terraloom/stacks/main/unsaved.jsonl").read_text())["id"]
    assert f'terraform_data.first["é"] (id {id})' in said
    assert id not in (box.root / "terraloom-locks/main/unsaved.jsonl").read_text()

    shutil.rmtree(box.root / ".terraloom")
    assert 'terraform_data.first["é"]' in box.deploy(code=1)
    assert "the state lacks" in box.run("exec", "main", "--", "apply", "-auto-approve", code=1)
    box.write(KILLED, f"""TerraformImport(main, "found", to='terraform_data.first["é"]', import_id={id!r})""")
    box.deploy()
    assert box.resources("main")["first"]["attributes"]["id"] == id
    assert not list(box.root.glob("*/**/unsaved.jsonl"))


@pytest.mark.parametrize("failures", [0, 1, 99])
def test_an_emergency_dump_goes_to_the_first_place_that_takes_it(tmp_path, monkeypatch, failures):
    def write(file, text, private):
        tried.append(file)
        if len(tried) <= failures:
            raise OSError(28, "No space left on device")
        file.write_text(text)

    tried, stack = [], SimpleNamespace(name="main")
    files = StateFiles(tmp_path, tmp_path / "out/stacks/main")
    monkeypatch.setattr(applying, "write_file", write)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    error = applying._keep_dump(
        SimpleNamespace(files=files, workspace="prod", title="it", stack=stack), {"serial": 7}
    )
    text = error.hint.partition("\n")[2] if failures == 99 else tried[failures].read_text()
    assert json.loads(text) == {"serial": 7}
    assert failures == 99 or tried[failures].name in error.where
