"""States whose place comes from a variable or from -backend-config."""

import json
import shutil

import pytest
from cli_support import instances

LINKED = """
    base, web = stack("base"), stack("web")
    name = DataResource(base, "name", input="hello")
    TerraformOutput(web, "name", value=DataResource(web, "site", input=name.output).output)
"""
BY_VARIABLE = """
    stage = TerraformVariable(base, "stage", type="string", sensitive=True)
    file = TerraformLocal(base, "file", f"{os.getcwd()}/{stage.string_value}.state")
    LocalBackend(base, path=file.as_string)
"""


def committed(box):
    return "".join(file.read_text() for file in box.root.glob("terraloom-locks/*/*"))


@pytest.mark.parametrize("hcl", ["false", pytest.param("true", marks=pytest.mark.slow)])
def test_a_variable_chooses_among_states_that_are_each_guarded(box, hcl):
    box.env["SYNTH_HCL_OUTPUT"] = hcl
    box.write(LINKED, BY_VARIABLE.replace(", sensitive=True", ""))
    assert 'name = "hello"' in box.deploy("*", "--var", "stage=alpha")
    assert "--reconfigure" in box.deploy("base", "--var", "stage=alhpa", code=1)
    box.deploy("base", "--var", "stage=bravo", "--reconfigure")
    assert "alpha" not in committed(box)

    shutil.rmtree(box.root / ".terraloom")
    (box.root / "bravo.state").unlink()
    assert "no longer in its backend" in box.deploy("base", "--var", "stage=bravo", code=1)
    box.run("destroy", "*", "--auto-approve", "--var", "stage=alpha")
    assert not instances(json.loads((box.root / "alpha.state").read_text()))


@pytest.mark.slow
def test_backend_config_completes_a_backend_for_its_readers_too(each_box, database):
    box = each_box.write(LINKED, 'base.add_override("terraform.backend.pg", {"schema_name": "base"})')
    (box.root / "pg.hcl").write_text(f'\ufeffconn_str = "{database}"\r\n', encoding="utf-8")
    box.run("exec", "base", "--", "init", "-backend-config=../../../pg.hcl")
    shutil.rmtree(box.root / "cdktf.out")
    shown = box.deploy("*")
    assert 'name = "hello"' in shown
    assert "hunter" not in shown + committed(box)
    assert "127.0.0.1" not in committed(box)

    elsewhere = {"TF_CLI_ARGS_init": "-backend-config schema_name=moved"}
    assert "--migrate-state" in box.deploy("base", code=1, env=elsewhere)
    assert "unchanged" in box.deploy("base", "--migrate-state", env=elsewhere)
    assert "1 deleted" in box.run(
        "destroy", "base", "--auto-approve", "--ignore-missing-stack-dependencies", env=elsewhere
    )


@pytest.mark.slow
def test_each_stack_may_get_its_own_backend_config(each_box):
    box = each_box.write(LINKED)
    for_base, for_web = ({"TF_CLI_ARGS_init": f"'-backend-config=path={box.root}/{n}.state'"} for n in "ab")
    assert "in one place" in box.deploy("*", code=1, env=for_base)
    box.deploy("base", env=for_base)
    alone = ("web", "--ignore-missing-stack-dependencies")
    assert "in one place" in box.deploy(*alone, code=1, env=for_base)
    assert 'name = "hello"' in box.deploy(*alone, env=for_web)
    assert "--reconfigure" in box.deploy("base", code=1)


def test_a_link_that_was_never_deployed_does_not_hold_up_a_destroy(either_box):
    box = either_box.write('stack("base"); DataResource(stack("web"), "site")')
    box.deploy("web")
    box.write(LINKED).run("destroy", "*", "--auto-approve")
    assert not box.resources("web")
