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
