import os

import pytest

from terraloom.errors import GuardError
from terraloom.workflow import Observer, Project

PROGRAM = """
    stacks = {{name: stack(name) for name in ("old", "new", "reader")}}
    DataResource(stacks["old"], "stays", input="stays")
    db = Construct(stacks[{stack!r}], {id!r})
    server = DataResource(db, "server", input="server")
    keys = TerraformIterator.from_list(["a.b", 'é"'])
    DataResource(Construct(db, "disks"), "disk", input=server.id, for_each=keys)
    DataResource(db, "named", input="named").override_logical_id("my_name")
    TerraformHclModule(db, "jobs", source="./jobs")
    DataResource(stacks["reader"], "client", triggers_replace=server.id)
    DataResource(stacks["old"], "user", triggers_replace=server.id)
"""


def ids(box, *stacks):
    states = (box.state(stack).get("resources", ()) for stack in stacks)
    managed = (each for state in states for each in state if each["mode"] == "managed")
    return sorted(instance["attributes"]["id"] for each in managed for instance in each["instances"])


def deployed_and_edited(box, *more):
    (box.root / "jobs").mkdir()
    (box.root / "jobs/main.tf").write_text('resource "terraform_data" "queue" { count = 2 }')
    box.write("from terraloom import *", PROGRAM.format(stack="old", id="db"), *more).deploy("*")
    return box.write("from terraloom import *", PROGRAM.format(stack="new", id="data"), *more)


def test_a_move_that_the_gate_asks_for_keeps_everything_and_its_readers_follow(either_box):
    box = deployed_and_edited(either_box, "protect(db)")
    before = ids(box, "old", "new", "reader")
    assert "terraloom move old/db new/data" in box.deploy("*", code=3)
    assert "no terminal" in box.run("move", "old/db", "new/data", code=1)
    assert "has nothing that was at" in box.run("move", "old/x", "new/data/disks", "--auto-approve", code=1)
    said = box.run("move", "old/db", "new/data", "--auto-approve")
    assert "Moved 6 objects" in said
    assert "Nothing would be created or deleted" in said
    assert (ids(box, "old", "new", "reader"), len(ids(box, "new"))) == (before, 6)
    box.run("plan", "*", "--detailed-exitcode")
    assert "[protected]" in box.run("destroy", "*", "--auto-approve", code=3)
    (backup,) = box.root.glob(".terraloom/backups/*/old.tfstate")
    assert backup.stat().st_mode & 0o077 == 0
    assert "moved already" in box.run("move", "old/db", "new/data", "--auto-approve")


class CutOff(Observer):
    def __init__(self, writes):
        self.writes = writes

    def command(self, folder, arguments):
        self.writes -= "push" in arguments
        if self.writes < 0:
            raise SystemExit


def test_a_move_that_is_cut_off_loses_nothing_and_can_be_run_again(box, monkeypatch):
    box = deployed_and_edited(box)
    before = ids(box, "old", "new")
    monkeypatch.setattr(os, "environ", box.env)
    for writes in (2, 3):
        with pytest.raises(SystemExit):
            Project(box.root, observer=CutOff(writes)).move("old/db", "new/data", approve=True)
        assert sorted(set(ids(box, "old", "new"))) == before
    assert len(ids(box, "old", "new")) == len(before) + 6
    assert "terraloom move old/db new/data" in box.deploy("*", "--allow-disruption", "*", code=1)
    targeted = ("--target", "old:terraform_data.my_name", "--allow-disruption", "*")
    assert "was cut off" in box.deploy("old", *targeted, code=1)
    assert "was cut off" in box.run("exec", "old", "--", "apply", "-auto-approve", code=1)
    for places in (("old/db/server", "new/data/server"), ("reader/client", "old/stays")):
        with pytest.raises(GuardError, match='out of stack "old" was cut off'):
            Project(box.root).move(*places, approve=True)
    assert Project(box.root).move("old/db", "new/data", approve=lambda moves: False) is None
    assert len(Project(box.root).move("old/db", "new/data", approve=True).moves) == 6
    assert ids(box, "old", "new") == before


def test_a_move_never_overwrites_and_needs_the_code_moved_first(box):
    box.write('DataResource(stack("old"), "a", input=1), DataResource(stack("new"), "a", input=1)').deploy(
        "*"
    )
    assert "the app still has old/a" in box.run("move", "old/a", "new/a", "--auto-approve", code=1)
    box.write('stack("old"), DataResource(stack("new"), "a", input=1)')
    places = ("old:terraform_data.a", "new:terraform_data.a")
    assert "an object of its own" in box.run("move", *places, "--auto-approve", code=1)


def test_a_twin_in_a_stack_that_was_not_chosen_stops_the_deploy(box):
    box.write('DataResource(stack("old"), "a", input=1), stack("new")').deploy("old")
    box.write('stack("old"), DataResource(stack("new"), "a", input=1)')
    for chosen in ("old", "new"):
        assert "terraloom move old/a new/a" in box.deploy(chosen, code=3)
    box.write('stack("old"), DataResource(stack("new"), "a", input=2)').deploy("new")


def test_one_protected_object_moves_out_of_a_module_of_a_stack_that_has_left(box):
    (box.root / "jobs").mkdir()
    (box.root / "jobs/main.tf").write_text('resource "terraform_data" "queue" { count = 1 }')
    box.write('protect(TerraformHclModule(stack("old"), "jobs", source="./jobs"))').deploy()
    before = ids(box, "old")
    box.write('DataResource(stack("new"), "queue")')
    old, new = "old:module.jobs.terraform_data.queue", "new:terraform_data.queue"
    assert "cannot become" in box.run("move", old, f"{new}[0]", "--auto-approve", code=1)
    box.run("move", f"{old}[0]", new, "--auto-approve")
    assert (ids(box, "old"), ids(box, "new")) == ([], before)
    assert "[protected]" in box.run("destroy", "new", "--auto-approve", code=3)
    assert "is protected" in box.run("exec", "new", "--", "destroy", "-auto-approve", code=1)
