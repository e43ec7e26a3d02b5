import json
import os
import stat

import pytest

SECRET = "Zq7-hunter-93xK"


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_state_is_for_its_owner_alone_but_what_resources_make_is_not(each_box, usual_umask):
    box = each_box.write("""
        made = dict(type="local-exec", command=f"touch '{os.getcwd()}/made'")
        DataResource(stack("main"), "x", input=os.environ["VALUE"], provisioners=[made])
    """)
    for value, command in enumerate(
        [("deploy", "--auto-approve")] * 2 + [("exec", "main", "--", "state", "rm", "terraform_data.x")]
    ):
        assert box.start(*command, env={"VALUE": str(value)}).wait(60) == 0
    modes = [stat.S_IMODE(file.stat().st_mode) for file in box.root.glob("terraform.main.tfstate*")]
    assert len(modes) > 1
    assert set(modes) == {0o600}
    assert stat.S_IMODE((box.root / "made").stat().st_mode) == 0o644
    assert stat.S_IMODE((box.root / "cdktf.out/stacks/main").stat().st_mode) == 0o700


def test_an_unmarked_secret_stays_hidden_however_far_it_is_passed_on(box):
    box.env |= {
        "TF_VAR_secret": SECRET,
        "CDKTF_CONTEXT_JSON": '{"terraloom:cross-stack-secrets": "unmarked"}',
    }
    box.write("""
        vault, middle, reader = stack("vault"), stack("middle"), stack("reader")
        store = DataResource(vault, "store", input=TerraformVariable(vault, "secret", sensitive=True).value)
        passed = DataResource(middle, "passed", input=store.output)
        DataResource(reader, "copy", input=passed.output)
        # This one leaves no mark in any state.
        direct = TerraformVariable(vault, "direct", sensitive=True, default="hunter-83-Kx7q").value
        DataResource(reader, "direct", input=direct)
        TerraformOutput(reader, "url", value=f"https://{passed.output}@db")
    """)
    box.deploy("vault", "middle")
    del box.env["TF_VAR_secret"]
    shown = [
        box.run("plan", "reader", env={"TF_VAR_secret": SECRET}),
        box.deploy("reader", "--ignore-missing-stack-dependencies"),
        box.run("output", "reader"),
        box.run("output", "*", "--json"),
    ]
    for text in shown:
        assert "hunter" not in text
        assert "(sensitive)" in text
    assert box.resources("reader")["copy"]["attributes"]["input"]["value"] == SECRET


@pytest.mark.parametrize("hcl", ["false", "true"])
def test_no_plain_output_is_dropped_from_the_file(box, hcl):
    box.env |= {"TF_VAR_secret": SECRET, "SYNTH_HCL_OUTPUT": hcl}
    box.write("""
        main = stack("main")
        secret = TerraformVariable(main, "secret", sensitive=True).value
        store = DataResource(main, "store", input=Fn.sensitive(dict(env="production", db=secret)))
        TerraformOutput(main, "env", value="production")
        TerraformOutput(main, "copy", value=dict(port=5432, login=store.output["db"]))
        TerraformOutput(main, "meant", value=Fn.nonsensitive(secret))
    """)
    assert "main/copy repeats a secret" in box.deploy("--outputs-file", "outputs.json")
    assert json.loads((box.root / "outputs.json").read_text())["main"] == {
        "env": "production",
        "copy": {"port": 5432, "login": "(sensitive)"},
        "meant": SECRET,
    }
