import shutil

MODULE = """
variable "name" {}
resource "terraform_data" "job" { input = [var.name, file("${path.module}/../note.txt")] }
"""


def with_module(box):
    (box.root / "mödules/job").mkdir(parents=True)
    (box.root / "mödules/job/main.tf").write_text(MODULE)
    (box.root / "mödules/note.txt").write_text("a note")
    call = 'TerraformHclModule(stack("jobs"), "job", source="./mödules/job", variables={"name": "a"})'
    return box.write("from terraloom import TerraformHclModule", 'stack("main")', call)


def test_a_saved_plan_is_bound_to_its_modules_and_a_removed_stack_keeps_its_own(box):
    with_module(box).run("plan", "jobs", "--out", "saved")
    (box.root / "mödules/job/more.tf").write_text('resource "terraform_data" "more" {}')
    assert "has changed since it was planned" in box.deploy("--plan", "saved", code=1)
    box.deploy("jobs")
    shutil.rmtree(box.root / "mödules")
    shutil.rmtree(box.root / "cdktf.out")
    box.write('stack("main")').run("destroy", "jobs", "--auto-approve")
    assert not box.state("jobs").get("resources")
