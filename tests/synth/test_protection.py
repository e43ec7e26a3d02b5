import json

import pytest
from programs import folder_of, refused

from terraloom import (
    Construct,
    DataResource,
    TerraformElement,
    TerraformHclModule,
    TerraformOutput,
    TerraformStack,
    protect,
    unprotect,
)
from terraloom.plans.protection import PROTECTED, UNPROTECTED


def metadata(stack):
    stack.node.root.synth()
    return json.loads((folder_of(stack) / "metadata.json").read_text())


def reasons(stack, kind=PROTECTED):
    """By construct path."""
    found = metadata(stack)
    notes = {address: each[kind] for address, each in found["notes"].items() if kind in each}
    return {found["constructs"][address][0]: [note["by"] for note in each] for address, each in notes.items()}


class ByHand(TerraformElement):
    def to_terraform(self):
        return {"resource": {"terraform_data": {"by_hand": {}}}}


def test_all_that_has_state_below_a_construct_is_protected(stack):
    store = protect(Construct(stack, "store"))
    DataResource(Construct(store, "disk"), "rows", count=2)
    TerraformHclModule(store, "db", source="acme/db/aws")
    ByHand(store, "raw")
    TerraformOutput(store, "name", value="a")
    DataResource(stack, "outside")
    assert reasons(stack) == {f"main/store/{path}": ["protect"] for path in ("disk/rows", "db", "raw")}


def test_the_nearest_and_then_the_last_call_decides(app, stack):
    protect(app)
    DataResource(stack, "kept")
    caches = unprotect(Construct(stack, "caches"))
    DataResource(caches, "pages")
    protect(unprotect(DataResource(caches, "sessions")))
    DataResource(other := TerraformStack(app, "other"), "also")
    assert reasons(stack) == {"main/kept": ["protect"], "main/caches/sessions": ["protect"]}
    assert reasons(stack, UNPROTECTED) == {"main/caches/pages": ["unprotect"]}
    assert reasons(other) == {"other/also": ["protect"]}


def test_prevent_destroy_is_noted_as_it_is_written(stack):
    DataResource(stack, "plain", lifecycle={"prevent_destroy": True})
    DataResource(stack, "off", lifecycle={"prevent_destroy": False})
    DataResource(stack, "override").add_override("lifecycle.prevent_destroy", True)
    DataResource(stack, "undone", lifecycle={"prevent_destroy": True}).add_override("lifecycle", None)
    stack.add_override("resource.terraform_data.raw.lifecycle", [{"prevent_destroy": True}])
    assert reasons(stack) == {path: ["prevent_destroy"] for path in ("main/plain", "main/override", "main")}


@pytest.mark.parametrize("mark", [protect, unprotect])
def test_what_has_no_state_is_refused(stack, mark):
    with refused("main/o", "no object"):
        mark(TerraformOutput(stack, "o", value=1))
    with refused("expected a construct"):
        mark(DataResource(stack, "a").id)


def test_the_line_of_a_construct_is_the_users_own(stack, tmp_path):
    library = {"Construct": Construct, "DataResource": DataResource}
    source = "def make(scope): DataResource(Construct(scope, 'db'), 'rows')"
    exec(compile(source, str(tmp_path / "site-packages/acme.py"), "exec"), library)
    library["make"](stack)
    found = metadata(stack)
    (line,) = {
        found["scopes"]["main/db"],
        *(at for path, at in found["constructs"].values() if "rows" in path),
    }
    assert "test_protection.py:" in line
