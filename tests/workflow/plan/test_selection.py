"""Which stacks a run plans, and how often it starts the engine."""

import re
import shutil
import subprocess
from pathlib import Path

CHAIN = """
    base = DataResource(stack("base"), "a", input={base!r})
    DataResource(stack("leaf"), "a", input=[base.id, {leaf!r}])
"""
DEBUG = {"CDKTF_LOG_LEVEL": "debug"}


def commit(box):
    (box.root / ".gitignore").write_text("cdktf.out/\n*.tfstate*\n")
    who = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false"
    subprocess.run(
        f"git init -q && git add -A && git {who} commit -qm step", shell=True, cwd=box.root, check=True
    )


def runs(said):
    """Each engine command of a debug log, as "stack command"."""
    found = re.findall(r"(?m)^\S.*/stacks/(.+?): (\w+)", said)
    return sorted(f"{Path(folder).name} {command}" for folder, command in found)


def test_a_dependency_need_not_be_named_once_it_is_up_to_date(box):
    box.write(CHAIN.format(base=1, leaf=1))
    assert "depend on base, which is not deployed" in box.deploy("leaf", code=1)
    box.deploy("base")
    assert [each["name"] for each in box.json("deploy", "leaf", "--auto-approve")["stacks"]] == ["leaf"]
    box.write(CHAIN.format(base=2, leaf=2))
    assert "depend on base" in box.deploy("leaf", code=1)
    assert box.resources("leaf")["a"]["attributes"]["input"]["value"][1] == 1


def test_an_unchanged_producer_is_read_and_not_planned(box):
    commit(box.write(CHAIN.format(base=1, leaf=1)))
    assert "No stack" in box.run("plan", "--changed", "HEAD", "--markdown", "--out", "none.zip")
    box.deploy("--plan", "none.zip")
    box.write(CHAIN.format(base=1, leaf=2))
    assert box.plans("--changed", "HEAD")["leaf"]["status"] == "preview"
    assert "depend on base" in box.deploy("--changed", "HEAD", code=1)
    box.deploy("base")
    assert runs(box.deploy("--changed", "HEAD", env=DEBUG)) == ["leaf apply", "leaf plan", "leaf show"]


def test_a_stack_that_has_gone_is_guarded_without_any_record(box):
    keep = "DataResource(stack('kept'), 'a')"
    box.write(
        keep,
        "old = stack('old'); LocalBackend(old, path=os.path.abspath('old.json')); DataResource(old, 'a')",
    )
    box.deploy("old")
    for folder in ("terraloom-locks", ".terraloom", "cdktf.out"):
        shutil.rmtree(box.root / folder)
    commit(box)
    box.write(keep)
    assert "old: it is in HEAD, and has left the app" in box.run("list", "--changed", "HEAD")
    assert "still has 1 resource" in box.deploy("--changed", "HEAD", code=1)
    box.deploy("--changed", "HEAD", "--ignore-removed-stack", "old")


def test_a_plan_is_applied_only_if_that_would_change_the_state(each_box):
    program = "main = stack('main'); a = DataResource(main, 'a'); DataResource(main, 'b'{})"
    each_box.write(program.format("")).deploy()
    assert runs(each_box.deploy(env=DEBUG)) == ["main plan"]
    each_box.write(program.format(", depends_on=[a]"))
    assert runs(each_box.deploy(env=DEBUG)) == ["main apply", "main plan"]
    assert each_box.resources("main")["b"]["dependencies"] == ["terraform_data.a"]


def test_stacks_with_the_same_providers_install_them_once(each_box):
    program = """
        for name in "abc":
            main = stack(name)
            main.add_override("terraform.required_providers.null.source", "hashicorp/null")
            main.add_override("resource.null_resource.a", {"triggers": {"name": name}})
        main.add_override("resource.random_pet.implied", {"length": 1})
    """
    each_box.write(program).deploy("*")
    locks = {name: next(each_box.root.glob(f"terraloom-locks/{name}/*.hcl")).read_text() for name in "abc"}
    assert locks["a"] == locks["b"]
    assert ("hashicorp/null" in locks["a"], "random" in locks["a"], "random" in locks["c"]) == (
        True,
        False,
        True,
    )
    assert "b init" not in runs(each_box.run("plan", "*", "--detailed-exitcode", env=DEBUG))
