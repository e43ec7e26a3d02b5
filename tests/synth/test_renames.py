import json
from pathlib import Path

import pytest
from hypothesis import given, strategies as st
from programs import config, deploy, refused

from terraloom import (
    App,
    Construct,
    DataResource,
    TerraformCheck,
    TerraformDataSource,
    TerraformElement,
    TerraformFile,
    TerraformHclModule,
    TerraformIterator,
    TerraformResource,
    TerraformStack,
    TerraformVariable,
    moved_from,
)


def moves(stack):
    return [(move["from"], move["to"]) for move in config(stack).get("moved", [])]


def service(name, inner, kind=TerraformStack):
    stack = kind(App(), "main")
    top = Construct(stack, name)
    storage = Construct(top, inner)
    DataResource(storage, "shard", count=2)
    DataResource(storage, "zone", for_each=TerraformIterator.from_list(["a", "b"]))
    DataResource(top, "fixed").override_logical_id("fixed")
    TerraformHclModule(top, "jobs", source="./queue")
    return stack, top, storage


def test_every_object_survives_renames_at_two_levels(app, engine):
    Path("queue").mkdir()
    Path("queue/main.tf").write_text('resource "terraform_data" "q" {}')

    def ids():
        state = json.loads(Path("terraform.main.tfstate").read_text())
        return sorted(each["attributes"]["id"] for block in state["resources"] for each in block["instances"])

    deploy(engine, service("api", "disks")[0])
    before = ids()
    stack, top, storage = service("backend", "storage")
    moved_from(moved_from(top, "api"), "web")
    moved_from(storage, "disks")
    deploy(engine, stack)
    assert len(before) == 6
    assert ids() == before


def at(stack, path):
    scope = stack
    for id in path[:-1]:
        scope = Construct(scope, id)
    return DataResource(scope, path[-1])


class Flat(TerraformStack):
    def _allocate_logical_id(self, element):
        return "-".join(scope.node.id for scope in element.node.scopes[2:])


PATHS = st.lists(st.sampled_from(["a", "b", "Default", "Resource", "c-d"]), max_size=3)


@given(PATHS, PATHS, st.sampled_from([TerraformStack, Flat]))
def test_any_former_path_gives_the_name_that_it_had(old, new, kind):
    before = at(kind(App(), "main"), [*old, "x"])
    after = at(stack := kind(App(), "main"), [*new, "y"])
    moved_from(after, "/".join([*[".."] * len(new), *old, "x"]))
    assert moves(stack) == [(before.node.address, after.node.address)]


def test_a_new_wrapper_takes_over_what_stood_in_its_place(stack):
    rows = DataResource(moved_from(Construct(stack, "store"), "."), "rows")
    assert moves(stack) == [("terraform_data.rows", rows.node.address)]


def test_the_chain_joins_moves_that_are_written_by_hand(stack):
    new = moved_from(moved_from(DataResource(stack, "new"), "a"), "b")
    new.move_from_id("terraform_data.b")
    assert sorted(moves(stack)) == [
        ("terraform_data.a", "terraform_data.b"),
        ("terraform_data.b", "terraform_data.new"),
    ]


class ByHand(TerraformElement):
    def to_terraform(self):
        return {"resource": {"random_pet": {self.friendly_unique_id: {}, "fixed": {}}}}


def test_blocks_that_are_written_by_hand_or_moved_away_follow_too(stack):
    moved_from(ByHand(stack, "pet"), "old_pet")
    DataResource(stack, "heir")
    moved_from(DataResource(stack, "gone"), "old").move_to_id("terraform_data.heir")
    assert sorted(moves(stack)) == [
        ("random_pet.old_pet", "random_pet.pet"),
        ("terraform_data.gone", "terraform_data.heir"),
        ("terraform_data.old", "terraform_data.gone"),
    ]


def test_an_address_cannot_have_two_owners(stack):
    moved_from(DataResource(stack, "new"), "old")
    DataResource(stack, "old")
    with refused("main/new", "terraform_data.old", "main/old"):
        config(stack)
    stack.node.try_remove_child("old")
    moved_from(DataResource(stack, "rival"), "old")
    with refused("main/rival", "main/new"):
        config(stack)


@pytest.mark.parametrize(
    ("path", "words"),
    [("../other/a", "terraloom move"), ("", "fixed"), ("/a", "fixed"), ("terraform_data.b", "an address")],
)
def test_a_path_that_leads_nowhere_is_refused(stack, path, words):
    with refused(words):
        moved_from(DataResource(stack, "a"), path)
    with refused("terraloom move"):
        moved_from(stack, "old")


def test_blocks_in_a_file_have_their_ids_as_names(stack):
    file = TerraformFile(Construct(stack, "deep"), "network")
    name = TerraformVariable(file, "this")
    DataResource(file, "this", input=name.value)
    TerraformResource(file, "this", terraform_resource_type="random_pet")
    check = TerraformCheck(file, "this", assertions=[{"condition": True, "error_message": "no"}])
    TerraformDataSource(check, "this", terraform_resource_type="http")
    nested = DataResource(Construct(file, "group"), "this")
    written = config(stack)
    assert written["resource"]["terraform_data"]["this"] == {"input": "${var.this}"}
    assert (
        written["resource"]["random_pet"].keys()
        == written["check"]["this"]["data"]["http"].keys()
        == {"this"}
    )
    assert nested.friendly_unique_id.startswith("deep_network_group_this_")
    DataResource(TerraformFile(stack, "second"), "this")
    with refused("both terraform_data.this"):
        config(stack)


def test_a_block_is_renamed_in_its_file_or_moved_into_one(stack):
    file = TerraformFile(stack, "network")
    moved_from(DataResource(file, "new"), "old")
    moved_from(DataResource(file, "same"), "../same")
    assert moves(stack) == [("terraform_data.old", "terraform_data.new")]
