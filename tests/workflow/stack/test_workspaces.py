import json
import shutil

import pytest
from cli_support import Sandbox, instances

LINKED = """
    base, web = stack("base"), stack("web")
    TerraformOutput(web, "stage", value=DataResource(base, "stage", input=Terraform.workspace).output)
"""


def test_a_selection_and_its_states_outlive_the_output(either_box):
    box = either_box.write(LINKED)
    box.run("exec", "base", "--", "workspace", "new", "uat")
    assert 'reads stack "base", which is in "uat"' in box.deploy("*", code=1)
    box.run("exec", "web", "--", "workspace", "new", "uat")
    box.deploy("*")
    shutil.rmtree(box.root / "cdktf.out")
    # A workspace that is new, beside two that are not. It leaves the selection alone.
    box.deploy("base", env={"TF_WORKSPACE": "third"})
    assert box.stdout("output", "web", "--name", "stage").strip() == "uat"
    box.run("plan", "base", "--detailed-exitcode")
    assert sorted(file.parent.name for file in box.root.glob("terraform.base.tfstate.d/*/*.tfstate")) == [
        "third",
        "uat",
    ]


@pytest.mark.slow
def test_a_team_that_commits_only_what_synth_writes_is_guarded_in_each_workspace(
    each_box, database, tmp_path
):
    def program(schema, name="main"):
        backend = f"PgBackend(main, conn_str={database!r}, schema_name={schema!r})"
        return f"main = stack({name!r}); DataResource(main, 'a'); {backend}"

    def in_ci(*arguments, workspace, code=0):
        shutil.rmtree(tmp_path / "ci", ignore_errors=True)
        ci = Sandbox(tmp_path / "ci", each_box.engine)
        shutil.copy(each_box.root / "main.py", ci.root)
        shutil.copytree(each_box.root / "terraloom-locks", ci.root / "terraloom-locks")
        return ci.run(*arguments, code=code, env={"TF_WORKSPACE": workspace})

    deploy = ("deploy", "--auto-approve")
    each_box.write(program("first")).run("synth")
    in_ci(*deploy, workspace="prod")
    in_ci(*deploy, workspace="uat")
    each_box.write(program("second")).run("synth")
    assert "--migrate-state" in in_ci(*deploy, workspace="prod", code=1)
    assert "unchanged" in in_ci(*deploy, "--migrate-state", workspace="prod")
    in_ci(*deploy, "--replace", "main/a", workspace="prod")
    assert "unchanged" in in_ci(*deploy, workspace="prod")

    each_box.run("plan")  # In the default workspace, which is empty in both places.
    assert "--migrate-state" in in_ci(*deploy, workspace="uat", code=1)
    each_box.write(program("other", name="other")).run("synth")
    in_ci(*deploy, workspace="default")
    assert 'stack "main" in workspace "prod" has left' in in_ci(*deploy, workspace="prod", code=1)


def test_protection_is_remembered_until_no_workspace_has_the_resource(box):
    def protected():
        return json.loads((box.root / "terraloom-locks/main/stack.json").read_text()).get("protected")

    box.write('protect(DataResource(stack("main"), "a"))').run("synth")
    assert protected() == {"terraform_data.a": "main/a"}
    for workspace in ("default", "prod"):
        box.deploy(env={"TF_WORKSPACE": workspace})
    box.write('stack("main")').deploy("--allow-disruption", "main/a")
    assert protected()
    box.deploy("--allow-disruption", "main/a", env={"TF_WORKSPACE": "prod"})
    assert not protected()
    assert not instances(
        json.loads((box.root / "terraform.main.tfstate.d/prod/terraform.tfstate").read_text())
    )
