import json
import stat

import pytest
from cli_support import Sandbox, attributes

PAIR = """
    source = DataResource(stack("producer"), "source", input=os.environ.get("VALUE", "first"))
    consumer = stack("consumer")
    DataResource(consumer, "copy", input=source.input)
"""


def test_a_preview_keeps_the_types_and_the_text_of_what_is_known(either_box):
    text = 'a "${b}" %{c} \\ \r\n é'
    plans = either_box.write(f"""
        producer, consumer = stack("producer"), stack("consumer")
        later = DataResource(producer, "later")
        names = TerraformLocal(producer, "names", Fn.toset(["x", "y"]))
        mixed = TerraformLocal(producer, "mixed", dict(text=literal({text!r}), id=later.id, n=[1.5, None]))
        DataResource(consumer, "a", input=mixed.expression)
        DataResource(consumer, "b").add_override("for_each", names.expression)
    """).plans("consumer")
    assert list(plans) == ["consumer"]
    found = attributes(plans["consumer"])
    assert (found["input.text"], found["input.id"], found["input.n"]) == (
        text,
        "(known after apply)",
        [1.5, None],
    )
    assert [each["address"] for each in plans["consumer"]["changes"][1:]] == [
        'terraform_data.b["x"]',
        'terraform_data.b["y"]',
    ]
    assert {each.name for each in (either_box.root / "cdktf.out/stacks").iterdir()} == {
        "producer",
        "consumer",
    }


def test_a_stack_that_needs_an_unknown_value_is_deferred_and_still_deploys(either_box):
    box = either_box.write("""
        source = DataResource(stack("producer"), "source", input=2)
        DataResource(stack("consumer"), "copies").add_override("count", source.output)
    """)
    assert box.plans("*")["consumer"]["status"] == "deferred"
    box.deploy("*")
    assert len(box.state("consumer")["resources"][-1]["instances"]) == 2


def test_a_stack_whose_data_source_is_not_there_yet_is_deferred(box):
    box.write("""
        producer, consumer = stack("producer"), stack("consumer")
        DataResource(producer, "source")
        consumer.add_dependency(producer)
        DataTerraformRemoteStateLocal(consumer, "by-hand", path=os.path.abspath("terraform.producer.tfstate"))
    """)
    plan = box.plans("consumer")["consumer"]
    assert (plan["status"], plan["notes"][0][:28]) == ("deferred", "main.py:5: consumer/by-hand:")


def test_a_real_mistake_in_a_preview_fails_the_plan(box):
    box.write(PAIR, 'DataResource(consumer, "typo").add_override("inptu", 1)')
    assert "main.py:5: consumer/typo: inptu: " in box.run("plan", "*", code=1)


def test_hcl_output_is_previewed_and_deployed_alike(box):
    box.env["SYNTH_HCL_OUTPUT"] = "true"
    box.write(PAIR, 'DataResource(consumer, "given", input=TerraformVariable(consumer, "v").value)')
    assert attributes(box.plans("*", "--var", "v=1")["consumer"])["input"] == "first"
    box.deploy("*", "--var", "v=1")
    assert box.resources("consumer").keys() == {"copy", "given"}
    assert (box.root / "cdktf.out/stacks/consumer/cdk.tf").exists()


@pytest.mark.parametrize("hcl", ["false", "true"])
def test_an_engine_error_points_at_the_python_line(either_box, hcl):
    either_box.env["SYNTH_HCL_OUTPUT"] = hcl
    shown = either_box.write("""
        main = stack("main")
        DataResource(main, "a", input={"text": "line\\n" * 40 + Fn.file("/no/such/file")})
        DataResource(main, "b", input="innocent")
        TerraformOutput(main, "c", value=Fn.tonumber("x"))
    """).run("plan", code=1)
    assert "Error: main.py:3: main/a: input.text: Invalid function argument" in shown
    assert "Error: main.py:5: main/c: value: " in shown
    assert "cdk.tf" not in shown


def test_errors_of_init_and_of_modules_point_at_python_too(either_box):
    box = either_box
    (box.root / "module").mkdir()
    (box.root / "module/main.tf").write_text('output "x" {\n  value = var.missing\n}\n')
    box.write("""
        TerraformHclModule(stack("inside"), "m", source="./module")
        TerraformHclModule(stack("source"), "m", source="not a source")
    """)
    shown = box.run("plan", "*", code=1)
    assert "Error: main.py:2: inside/m: " in shown
    assert "main.tf:2" in shown
    assert "Error: main.py:3: source/m: source: " in shown


def test_a_saved_plan_is_private_and_applies_once(either_box):
    box = either_box.write(PAIR)
    box.run("plan", "*", "--out", "all.tfplan")
    assert stat.S_IMODE((box.root / "all.tfplan").stat().st_mode) == 0o600
    assert "consumer is only a preview" in box.deploy("--plan", "all.tfplan", code=1)
    assert "has changed since" in box.deploy(
        "producer", "--plan", "all.tfplan", code=1, env={"VALUE": "other"}
    )
    assert not box.resources("producer")
    box.deploy("producer", "--plan", "all.tfplan")
    created = box.resources("producer")
    assert "stale" in box.deploy("producer", "--plan", "all.tfplan", code=1)
    assert box.resources("producer") == created


def test_a_saved_plan_is_refused_once_its_producer_has_moved_on(box):
    box.write(PAIR).deploy("producer")
    box.run("plan", "consumer", "--out", "consumer.tfplan")
    box.deploy("producer", env={"VALUE": "second"})
    assert 'a value that stack "consumer" reads has changed' in box.deploy(
        "--plan", "consumer.tfplan", code=1
    )
    box.deploy("producer")
    box.deploy("--plan", "consumer.tfplan")
    assert box.resources("consumer")["copy"]["attributes"]["input"]["value"] == "first"
    assert "not a whole plan" in box.deploy("--plan", "main.py", code=1)


def test_refresh_only_shows_what_happened_elsewhere_and_creates_nothing(box):
    box.write("""
        main = stack("main")
        main.add_override("resource.local_file.note", {"filename": os.path.abspath("note"), "content": "x"})
    """).deploy()
    (box.root / "note").unlink()
    assert "made elsewhere" in box.deploy("--refresh-only")
    assert not box.resources("main")
    assert not (box.root / "note").exists()


def test_target_and_replace_take_addresses_and_construct_paths(box):
    box.write("""
        main = stack("main")
        group = Construct(main, "group")
        DataResource(group, "a"), DataResource(group, "b"), DataResource(main, "c")
        DataResource(stack("other"), "d")
    """)
    box.deploy("*", "--target", "main/group")
    assert (len(box.resources("main")), box.resources("other")) == (2, {})
    assert box.plans("main", "--replace", "main/group/a")["main"]["counts"] == {"replace": 1, "create": 1}
    assert list(box.plans("*", "--target", "terraform_data.d")) == ["other"]
    assert 'Did you mean "terraform_data.c"' in box.run(
        "plan", "main", "--target", "terraform_data.cc", code=1
    )


@pytest.mark.newest_engines
def test_variables_reach_only_the_stacks_that_declare_them(either_box):
    box = either_box.write("""
        assert "TF_VAR_d" not in os.environ
        main = stack("main")
        DataResource(main, "all", input={name: TerraformVariable(main, name).value for name in "abcd"})
        command = TerraformVariable(main, "e", ephemeral=True).string_value
        DataResource(main, "fleeting", provisioners=[dict(type="local-exec", command=command)])
        DataResource(stack("other"), "none")
    """)
    (box.root / "terraform.tfvars").write_text('a = "tfvars"\nb = "tfvars"\nc = "tfvars"\n')
    (box.root / "x.auto.tfvars.json").write_text('{"a": "auto", "b": "auto"}')
    (box.root / "given.tfvars").write_text('b = "file"\nc = "file"\n')
    shown = box.deploy(
        "*", "--var", "c=flag=1", "--var", "e=true", "--var-file", "given.tfvars", env={"TF_VAR_d": "env"}
    )
    assert "Warning" not in shown
    values = box.resources("main")["all"]["attributes"]["input"]["value"]
    assert values == {"a": "auto", "b": "file", "c": "flag=1", "d": "env"}
    assert 'no stack declares the variable "z"' in box.run("plan", "*", "--var", "z=1", code=1)


def test_no_secret_is_shown_unless_asked_for_by_name(each_box):
    box = each_box.write("""
        producer, consumer = stack("producer"), stack("consumer")
        secret = TerraformVariable(producer, "secret", sensitive=True, type="string")
        store = DataResource(producer, "store", input={"key": secret.value, "plain": "visible"})
        DataResource(consumer, "copy", input=store.output)
        DataResource(producer, "echo", input=store.output)
        TerraformOutput(producer, "token", value=secret.value, sensitive=True)
        TerraformOutput(producer, "open", value="visible")
    """)
    (box.root / "logs").mkdir()
    box.env |= {"CDKTF_LOG_FILE_DIRECTORY": "logs", "CDKTF_LOG_LEVEL": "debug"}
    second = ("*", "--var", "secret=hunter-two")
    shown = [
        box.deploy("*", "--var", "secret=hunter-one"),
        box.run("plan", *second, "--markdown"),
        box.run("plan", *second, "--json"),
        box.deploy(*second, "--json", "--outputs-file", "outputs.json"),
        box.run("output", "*"),
        (box.root / "outputs.json").read_text(),
        (box.root / "logs/cdktf.log").read_text(),
    ]
    for text in shown:
        assert "hunter" not in text
    assert json.loads(shown[-2]) == {"producer": {"open": "visible"}, "consumer": {}}
    assert "-var-file=" in shown[-1]
    asked = ("--name", "token", "--outputs-file", "all.json", "--outputs-file-include-sensitive-outputs")
    assert box.stdout("output", "producer", *asked) == "hunter-two\n"
    assert "hunter-two" in (box.root / "all.json").read_text()
    assert stat.S_IMODE((box.root / "all.json").stat().st_mode) == 0o600


def test_a_secret_is_hidden_in_errors_and_in_provisioner_output(box):
    box.write("""
        main = stack("main")
        secret = TerraformVariable(main, "secret", sensitive=True, type="string")
        store = DataResource(main, "store", input=secret.value)
        leak = dict(type="local-exec", command=f"echo {store.output}; exit 1")
        DataResource(main, "leak", provisioners=[leak])
    """)
    (box.root / "terraform.tfvars").write_text('secret = "hunter-three"\n')
    shown = box.deploy(code=1)
    assert "hunter" not in shown
    assert "(sensitive)" in shown


def test_configuration_is_generated_for_an_import(box):
    box.write("""
        main = stack("main")
        main.add_override("import", [{"to": "random_id.old", "id": "p-9hUg"}])
        main.add_override("terraform.required_providers.random", {"source": "hashicorp/random"})
    """)
    for _ in range(2):
        assert "generated_resources.tf" in box.run("plan")
    assert (
        'resource "random_id" "old"'
        in (box.root / "cdktf.out/stacks/main/generated_resources.tf").read_text()
    )


def test_a_flag_beats_the_environment_through_to_the_apply(either_box):
    either_box.write("""
        main = stack("main"); TerraformVariable(main, "w")
        script = dict(type="local-exec", command="echo script saw $TF_VAR_w")
        DataResource(main, "x", input=TerraformVariable(main, "v").value, provisioners=[script])
    """)
    shown = either_box.deploy("--var", "v=flag", env={"TF_VAR_v": "environment", "TF_VAR_w": "kept"})
    assert either_box.resources("main")["x"]["attributes"]["input"]["value"] == "flag"
    assert "script saw kept" in shown


def test_changes_are_seen_through_a_wrapper_that_hides_exit_code_2(box, tmp_path):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text('#!/bin/sh\ntofu "$@"\n[ $? -ne 1 ]\n')
    wrapper.chmod(0o755)
    box.env["TERRAFORM_BINARY_NAME"] = str(wrapper)
    box.write('DataResource(stack("a"), "x"); TerraformOutput(stack("b"), "o", value=1); stack("c")')
    assert [plan["status"] for plan in box.plans("*").values()] == ["changes", "changes", "unchanged"]


def test_stacks_read_each_other_in_any_workspace(either_box):
    box = either_box.write("""
        source = DataResource(stack("base"), "source", input=Terraform.workspace)
        TerraformOutput(stack("top"), "seen", value=source.output)
    """)
    assert 'seen = "dev"' in box.deploy("*", env={"TF_WORKSPACE": "dev"}).partition("outputs:")[2]
    assert not box.state("base")


def test_every_printed_move_counts(box):
    program = """
        main = stack = stack("main")
        for name in "ab":
            DataResource(main, name, input=name, for_each=TerraformIterator.from_list([{key!r}]))
    """
    box.write(program.format(key="old")).deploy()
    renamed = program.format(key='a "new" key')
    fixes = [rename["fix"] for rename in box.write(renamed).plans()["main"]["renames"]]
    assert box.write(renamed, *fixes).plans()["main"]["counts"] == {"move": 2}


def test_an_action_that_would_run_is_in_the_plan(tmp_path):
    trigger = {"events": ["after_create"], "actions": ["action.local_command.greet"]}
    box = Sandbox(tmp_path / "project", "terraform").write(f"""
        main = stack("main")
        main.add_override("action.local_command.greet.config", dict(command="true"))
        DataResource(main, "thing").add_override("lifecycle.action_trigger", [{trigger!r}])
    """)
    assert "action.local_command.greet will run after create of terraform_data.thing." in box.run("plan")


def test_a_null_crosses_stacks(box):
    box.write('TerraformOutput(stack("top"), "seen", value=[DataResource(stack("base"), "source").input])')
    assert "seen = [null]" in box.deploy("*").partition("outputs:")[2]
