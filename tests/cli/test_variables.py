"""How values and flags from outside reach the real engines."""

import shutil

import pytest

TYPED = """
    main = stack("main")
    kinds = dict(bare=None, text="string", size="number", names="list(string)", anything="any")
    values = {name: TerraformVariable(main, name, type=kind).value for name, kind in kinds.items()}
    TerraformOutput(main, "seen", value=values, sensitive=True)
    TerraformVariable(main, "token", type="string", ephemeral=True)
"""


def logging_engine(box):
    """Put a wrapper in the engine's place, and return the file in which it notes each command line."""
    wrapper, calls = box.root.parent / "wrapper", box.root.parent / "calls"
    wrapper.write_text(f"#!/bin/sh\necho \"$*\" >> '{calls}'\nexec '{shutil.which(box.engine)}' \"$@\"\n")
    wrapper.chmod(0o755)
    box.env["TERRAFORM_BINARY_NAME"] = str(wrapper)
    return calls


@pytest.mark.newest_engines
def test_a_value_means_what_the_engines_flag_would_and_is_on_no_command_line(each_box):
    box, text = each_box.write(TYPED), 'hunter "${a}" %{b} \\n\n é'
    calls = logging_engine(box)
    given = (
        "bare=[1]",
        f"text={text}",
        "size=3",
        'names=["hunter"] # why',
        "anything={a = 1}",
        "token=hunter",
    )
    flags = [f"--var={each}" for each in given]
    box.deploy(*flags)
    assert box.state("main")["outputs"]["seen"]["value"] == {
        "bare": "[1]",
        "text": text,
        "size": 3,
        "names": ["hunter"],
        "anything": {"a": 1},
    }
    assert "apply" in calls.read_text()
    assert "hunter" not in calls.read_text()
    assert "main.py:4: main/names: " in box.run("plan", *flags, "--var", "names=[oops", code=1)


def test_a_value_that_no_stack_takes_is_never_dropped_silently(box):
    box.write("""
        main = stack("main")
        TerraformVariable(main, "region", default="a")
        TerraformVariable(Construct(main, "web"), "copies", default=1)
        TerraformVariable(stack("other"), "elsewhere", default=1)
        main.add_files("own.tf")
    """)
    (box.root / "own.tf").write_text('variable "by_hand" {\n  type = list(string)\n}\n')
    for content, meant in (('regoin = "b"', '"region"'), ("copies = 2", '"web_copies_')):
        (box.root / "x.auto.tfvars").write_text(content)
        assert f"Did you mean {meant}" in box.run("plan", "main", code=1).partition("x.auto.tfvars: ")[2]
    (box.root / "x.auto.tfvars").write_text('elsewhere = 2\nold = 1\nby_hand = ["a"]\n')
    shown = box.deploy("main", env={"TF_VAR_unrelated": "hunter"})
    assert [line for line in shown.splitlines() if "Warning" in line] == [
        "Warning: the environment sets TF_VAR_unrelated, which no stack declares.",
        "Warning: x.auto.tfvars sets old, which no stack declares.",
    ]


def test_flags_in_the_environment_reach_the_command_that_they_name(either_box):
    box = either_box.write("""
        main = stack("main")
        value = TerraformVariable(main, "v").value
        DataResource(main, "cache", input=value), DataResource(main, "database", input=value)
    """)
    (box.root / "prod.tfvars").write_text('v = "from the file"\n')
    box.env |= {
        "TF_CLI_ARGS": "-var-file=../../../prod.tfvars",
        "TF_CLI_ARGS_plan": "-target=terraform_data.database",
        "TF_CLI_ARGS_destroy": "-target=terraform_data.cache",
        "TF_CLI_ARGS_show": "-no-such-flag",
    }
    assert box.plans()["main"]["counts"] == {"create": 1}
    box.deploy()
    assert box.resources("main")["cache"]["attributes"]["input"]["value"] == "from the file"
    box.run("destroy", "--auto-approve")
    assert box.resources("main").keys() == {"database"}


@pytest.mark.newest_engines
def test_a_variable_that_chooses_a_module_reaches_every_command(each_box):
    box = each_box.write(f"""
        main = stack("main"); main.add_files("modules")
        kind = TerraformVariable(main, "kind", type="string")
        {'kind.add_override("const", True)' * (each_box.engine == "terraform")}
        chosen = TerraformHclModule(main, "m", source="./a", skip_asset_creation_from_local_modules=True)
        chosen.add_override("source", "./modules/${{var.kind}}")
        TerraformOutput(main, "name", value=chosen.get_string("name"))
    """)
    for name in "ab":
        (box.root / "modules" / name).mkdir(parents=True)
        (box.root / "modules" / name / "main.tf").write_text(f'output "name" {{ value = "{name}" }}\n')
    for name in "ba":
        box.deploy("--var", f"kind={name}")
        assert box.state("main")["outputs"]["name"]["value"] == name
    box.run("validate", "--var", "kind=a")
    assert '"lineage"' in box.stdout("exec", "main", "--var", "kind=a", "--", "state", "pull")
