import shutil

import pytest

PROGRAM = """
    for name in ("api", "web"):
        each = stack(name)
        size = TerraformVariable(each, "size", type="number", default=1)
        tags = TerraformVariable(each, "tags", type="map(string)", default={})
        DataResource(each, "machine", input=[size.value, tags.value])
"""


def test_a_saved_plan_applies_only_as_it_was_made(either_box):
    box, saved = either_box.write(PROGRAM), ("--plan", "saved")
    values = box.root / "terraform.tfvars"
    values.write_text('size = 2\ntags = { team = "a" }\n')
    box.run("plan", "*", "--out", "saved", "--var", "size=3")
    assert "workspace" in box.deploy(*saved, code=1, env={"TF_WORKSPACE": "prod"})
    assert '--var gives "size"' in box.deploy(*saved, "--var", "size=2", code=1)
    values.write_text('size = 2\ntags = { team = "b" }\n')
    assert 'terraform.tfvars gives "tags"' in box.deploy(*saved, code=1)

    # What had lost to --var may stay, and a value may come again in another form.
    values.write_text("size = 2\n")
    box.deploy("web", *saved, "--var", 'tags={"team": "a"}')
    assert '"web" is stale' in box.deploy(*saved, code=1)
    assert not box.resources("api")


@pytest.mark.slow
@pytest.mark.parametrize("workspace", ["default", "prod"])
def test_a_plan_for_a_remote_state_applies_in_a_fresh_checkout_and_only_once(each_box, database, workspace):
    box = each_box.write(PROGRAM, f"PgBackend(each, conn_str={database!r})")
    box.env["TF_WORKSPACE"] = workspace
    for size in (1, 2):
        box.run("plan", "web", "--out", "saved", "--var", f"size={size}")
        for folder in ("cdktf.out", ".terraloom"):
            shutil.rmtree(box.root / folder)
        box.deploy("--plan", "saved")
        assert "stale" in box.deploy("--plan", "saved", code=1)
