import json
import shutil
import subprocess
import sys

import pytest
from cli_support import Sandbox, finish, instances

ONE = 'main = stack("main"); DataResource(main, "thing")'
PRODUCER = """
    producer, consumer = stack("producer"), stack("consumer")
    old, new = DataResource(producer, "old"), DataResource(producer, "new")
"""


def exported(box):
    return sorted(
        name.removeprefix("cross-stack-output-terraform_data") for name in box.state("producer")["outputs"]
    )


def test_an_output_stays_for_as_long_as_a_deployed_stack_reads_it(each_box):
    box = each_box.write(PRODUCER, 'DataResource(consumer, "copy", input=old.id)')
    box.deploy("*")
    before = box.state("producer")["outputs"]
    box.write(PRODUCER, 'DataResource(consumer, "copy", input=new.id)')
    assert "the deployed consumer may still read it" in box.deploy("producer")
    assert exported(box) == ["newid", "oldid"]
    assert before.items() <= box.state("producer")["outputs"].items()

    # As on separate CI runners, which know only what is in the state.
    shutil.rmtree(box.root / ".terraloom")
    box.run("plan", "producer", "--detailed-exitcode")
    box.deploy("consumer", "--ignore-missing-stack-dependencies")
    shutil.rmtree(box.root / ".terraloom")
    box.deploy("producer")
    assert exported(box) == ["newid"]


def test_the_last_reader_goes_before_what_it_read(box):
    box.write(PRODUCER, 'DataResource(consumer, "copy", input=old.id)').deploy("*")
    shown = box.write('stack("producer"); DataResource(stack("consumer"), "copy", input="own")').deploy("*")
    assert shown.index("consumer: applying") < shown.index("producer: applying")
    assert (exported(box), box.resources("producer")) == ([], {})


def test_a_changed_backend_stops_until_the_state_is_moved(each_box):
    box = each_box.write(ONE)
    box.deploy()
    deployed = box.resources("main")
    box.write(ONE, 'LocalBackend(main, path=os.path.abspath("moved.tfstate"))')
    assert 'the backend of stack "main" changed' in box.run("plan", code=1)
    # A fresh checkout has only the committed record.
    for folder in ("cdktf.out", ".terraloom"):
        shutil.rmtree(box.root / folder)
    assert "--migrate-state" in box.deploy(code=1)
    assert "unchanged" in box.deploy("--migrate-state")
    assert instances(json.loads((box.root / "moved.tfstate").read_text())) == deployed
    assert (box.root / "terraform.main.tfstate.migrated").exists()

    box.write(ONE, 'LocalBackend(main, path=os.path.abspath("third.tfstate"))')
    box.run("plan", code=1)
    box.run("plan", "--reconfigure", "--detailed-exitcode", code=2)


def test_migrating_never_overwrites_another_state(box):
    other = 'other = stack("other"); DataResource(other, "theirs")'
    box.write(ONE, other).deploy("*")
    shutil.copy(box.root / "terraform.other.tfstate", box.root / "taken.tfstate")
    box.write(ONE, other, 'LocalBackend(main, path=os.path.abspath("taken.tfstate"))')
    assert "holds another state" in box.deploy("main", "--migrate-state", code=1)
    assert instances(json.loads((box.root / "taken.tfstate").read_text())).keys() == {"theirs"}


def test_two_stacks_cannot_share_a_state(box):
    box.write('for name in "ab": LocalBackend(stack(name), path="../../../copied.tfstate")')
    assert 'stacks "a" and "b" keep their state in one place' in box.deploy("a", code=1)


def test_a_state_that_has_vanished_is_not_created_again(either_box):
    box = either_box.write(ONE)
    box.deploy()
    (box.root / "terraform.main.tfstate").rename(box.root / "terraform.tfstate")
    assert "no stack uses it" in box.deploy(code=1)
    (box.root / "terraform.tfstate").unlink()
    assert "no longer in its backend" in box.deploy(code=1)
    assert not box.resources("main")


def test_a_project_can_move_and_a_stack_can_be_renamed_with_its_state(box, tmp_path):
    box.write(ONE).deploy()
    moved = Sandbox(box.root.rename(tmp_path / "elsewhere"))
    moved.run("plan", "--detailed-exitcode")
    moved.write(
        ONE.replace('"main"', '"renamed"'),
        'LocalBackend(main, path=os.path.abspath("terraform.main.tfstate"))',
    )
    assert "unchanged" in moved.deploy()


def test_a_removed_stack_is_destroyed_where_the_project_now_is(box, tmp_path):
    box.write(ONE, 'DataResource(stack("gone"), "x")').deploy("gone")
    moved = Sandbox(box.root.rename(tmp_path / "elsewhere")).write(ONE)
    moved.run("destroy", "gone", "--auto-approve")
    assert not moved.resources("gone")


def test_a_removed_stack_is_noticed_with_nothing_but_its_committed_record(box):
    box.write(
        ONE,
        'gone = stack("gone"); DataResource(gone, "x"); LocalBackend(gone, path=os.path.abspath("x.state"))',
    )
    box.deploy("*")
    box.write(ONE)
    for folder in ("cdktf.out", ".terraloom"):
        shutil.rmtree(box.root / folder)
    assert 'stack "gone" has left the app' in box.deploy(code=1)
    assert "Check out a commit" in box.run("destroy", "gone", "--auto-approve", code=1)
    box.deploy("--ignore-removed-stack", "go*")
    box.run("forget", "gone")
    box.deploy()
    assert instances(json.loads((box.root / "x.state").read_text()))


def test_a_stack_that_cdktf_left_behind_can_be_destroyed(box):
    box.write(ONE, 'DataResource(stack("gone"), "x")').deploy("gone")
    for folder in ("terraloom-locks", ".terraloom"):
        shutil.rmtree(box.root / folder)
    (box.root / "cdktf.out/stacks/gone/metadata.json").unlink()
    assert 'stack "gone" has left the app' in box.write(ONE).deploy(code=1)
    box.run("destroy", "gone", "--auto-approve")
    assert not box.resources("gone")


def test_stale_output_is_never_deployed(box):
    box.write(ONE).run("synth")
    program = box.root / "main.py"
    program.write_text(program.read_text().replace("app.synth()", ""))
    assert "app.synth()" in box.deploy(code=1)
    box.write(ONE, 'Annotations.of(main).add_error("not like this")')
    assert "main: not like this" in box.deploy(code=1)
    assert "main: not like this" in box.deploy("--skip-synth", code=1)
    assert not box.resources("main")


def test_two_runs_in_one_project_take_turns(either_box):
    box = either_box
    box.write(ONE, f"DataResource(main, 'slow', {box.gate('slow')})")
    first = box.start("deploy", "--auto-approve")
    box.wait_at("slow")
    second = box.start("deploy", "--auto-approve")
    assert "Waiting for another terraloom run" in second.stdout.readline()
    assert "still using this project" in box.run("plan", "--lock-timeout", "0", code=1)
    box.open("slow")
    finish(first)
    assert "unchanged" in finish(second)
    assert box.resources("main").keys() == {"thing", "slow"}


def test_output_that_is_rewritten_during_a_run_is_not_applied(box):
    box.write(f"""
        slow = DataResource(stack("first"), "slow", {box.gate("slow")})
        DataResource(stack("second"), "copy", input=[slow.id, os.environ.get("EXTRA")])
    """)
    deploy = box.start("deploy", "*", "--auto-approve")
    box.wait_at("slow")
    subprocess.run([sys.executable, "main.py"], cwd=box.root, env=box.env | {"EXTRA": "x"}, check=True)
    box.open("slow")
    assert 'rewrote the output of stack "second"' in finish(deploy, 1)
    assert not box.resources("second")


def test_a_project_stays_with_its_engine(box, tmp_path):
    box.write(ONE).deploy(env={"TERRAFORM_BINARY_NAME": "terraform"})
    del box.env["TERRAFORM_BINARY_NAME"]
    assert box.json("debug")["engine"].startswith("Terraform")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/tofu").symlink_to(shutil.which("tofu"))
    assert "initialised with Terraform" in box.run("plan", code=1, env={"PATH": str(tmp_path / "bin")})


def deploy_encrypted_and_change_the_backend(box):
    encryption = {
        "key_provider": {"pbkdf2": {"k": {"passphrase": "${var.passphrase}", "iterations": 200000}}},
        "method": {"aes_gcm": {"m": {"keys": "${key_provider.pbkdf2.k}"}}},
        "state": {"method": "method.aes_gcm.m", "enforced": True},
        "plan": {"method": "method.aes_gcm.m"},
    }
    box.write(
        ONE,
        'TerraformVariable(main, "passphrase", sensitive=True); TerraformOutput(main, "o", value="plain")',
        f'main.add_override("terraform.encryption", {encryption!r})',
    )
    (box.root / "terraform.tfvars").write_text('passphrase = "correct horse battery staple"\n')
    assert 'o = "plain"' in box.deploy().partition("outputs:")[2]
    assert "encrypted_data" in box.state("main")
    moved = (
        (box.root / "main.py")
        .read_text()
        .replace("app.synth()", 'LocalBackend(main, path="new"); app.synth()')
    )
    (box.root / "main.py").write_text(moved)


@pytest.mark.parametrize("hcl", ["false", "true"])
def test_encrypted_state_is_read_with_the_projects_variables(box, hcl):
    box.env["SYNTH_HCL_OUTPUT"] = hcl
    deploy_encrypted_and_change_the_backend(box)
    assert "The old state has 1 resource," in box.run("plan", code=1)


@pytest.mark.slow
def test_encrypted_state_is_moved_and_an_encrypted_plan_applies_once(box):
    deploy_encrypted_and_change_the_backend(box)
    box.run("plan", "--migrate-state", "--replace", "main/thing", "--out", "saved")
    assert "encrypted_data" in (box.root / "terraform.main.tfstate.d/new").read_text()
    assert "1 replaced" in box.deploy("--plan", "saved")
    assert "stale" in box.deploy("--plan", "saved", code=1)


def test_a_checkout_that_missed_a_move_does_not_migrate_its_old_copy(box, tmp_path):
    box.write(ONE).deploy()
    behind = Sandbox(shutil.copytree(box.root, tmp_path / "behind"))
    moved = (ONE, 'DataResource(main, "more"); LocalBackend(main, path=os.path.abspath("moved.tfstate"))')
    box.write(*moved).deploy("--migrate-state")
    shutil.copytree(box.root / "terraloom-locks", behind.root / "terraloom-locks", dirs_exist_ok=True)
    assert "no longer in its backend" in behind.write(*moved).deploy("--migrate-state", code=1)
    assert not (behind.root / "moved.tfstate").exists()
