"""What the first release left in a project still opens. `make.sh` made the project with that release."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from terraloom.engine import find_engine

PROD = {"TF_WORKSPACE": "prod"}


@pytest.fixture
def old(box):
    with zipfile.ZipFile(Path(__file__).with_name("project.zip")) as archive:
        archive.extractall(box.root)
    for file in box.root.glob("**/*"):
        if file.is_file() and file.suffix != ".tfplan":
            file.write_bytes(file.read_bytes().replace(b"/ROOT", bytes(box.root)))
    return box


def test_states_in_the_output_move_out_and_stay_guarded(old):
    inside = (old.root / "cdktf.out/stacks/inside/inside.tfstate").read_bytes()
    old.run("synth")
    shutil.rmtree(old.root / "cdktf.out")
    assert (old.root / "terraform.inside.tfstate.d/inside.tfstate").read_bytes() == inside
    old.run("plan", "inside", "--detailed-exitcode")
    old.run("plan", "web", "--detailed-exitcode", env=PROD)
    shutil.rmtree(old.root / "terraform.base.tfstate.d")
    assert "no longer in its backend" in old.run("plan", "base", code=1, env=PROD)


def test_a_stack_that_had_left_the_app_is_still_guarded_and_can_be_destroyed(old):
    assert 'stack "gone" has left the app, but still has 1 resource' in old.deploy("base", code=1)
    old.run("destroy", "gone", "--auto-approve")
    assert not old.resources("gone")
    assert not (old.root / "terraloom-locks/gone").exists()


def test_a_saved_plan_applies_once(old):
    with zipfile.ZipFile(old.root / "large.tfplan") as archive:
        made_by = json.loads(archive.read("terraloom-plan.json"))["engine"]
    if made_by != f"OpenTofu {find_engine(name='tofu').version}":
        pytest.skip(f"only {made_by} reads its own plans")
    command = ("--plan", "large.tfplan", "--ignore-removed-stack", "gone")
    assert '"size"' in old.deploy(*command, "--var", "size=small", code=1)
    old.deploy(*command)
    assert '"large"' in (old.root / "saved.tfstate").read_text()
    assert "stale" in old.deploy(*command, code=1)
