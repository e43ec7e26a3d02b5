"""The Python API, in this process."""

import shutil
from types import SimpleNamespace

import pytest
from cli_support import Sandbox

from terraloom.errors import EngineError, ProjectError
from terraloom.workflow import Decision, Observer, Options, PlanError, Project, ReviewError, RunError

CHAIN = """
    first = DataResource(stack("first"), "a")
    DataResource(stack("second"), "precious", input=first.id)
"""
NULL = """
    main = stack("main")
    main.add_override("terraform.required_providers.null", {{"source": "hashicorp/null", "version": "{}"}})
    main.add_override("resource.null_resource.a", {{"triggers": {{"a": "b"}}}})
"""


@pytest.fixture
def box(tmp_path, monkeypatch):
    monkeypatch.setenv("TF_PLUGIN_CACHE_DIR", str(tmp_path / "cache"))
    return Sandbox(tmp_path / "project")


def reviewer(plan, *, notes):
    found = [
        SimpleNamespace(address=each["address"])
        for each in plan["resource_changes"]
        if each["name"] == "precious"
    ]
    return SimpleNamespace(
        broken=(), disruptions=lambda allowed: [each for each in found if each.address not in allowed]
    )


class Commands(Observer):
    def __init__(self):
        self.seen = []

    def command(self, folder, arguments):
        self.seen.append(arguments[0])


def test_a_disruption_in_a_later_stack_stops_the_deploy_before_the_first(box):
    project = Project(box.write(CHAIN).root)
    with pytest.raises(ReviewError, match=r"terraform_data\.precious"):
        project.deploy("*", approve=True, reviewer=reviewer)
    assert not box.resources("first")
    allowed = Options(allow_disruption=["second:terraform_data.precious"])
    assert [r.status for r in project.deploy("*", approve=True, reviewer=reviewer, options=allowed)] == [
        "deployed"
    ] * 2


def test_a_disruption_needs_its_own_consent(box):
    approver = SimpleNamespace(
        approve=lambda plan: Decision.APPROVE, allow_disruption=lambda plan, finding: False
    )
    with pytest.raises(RunError) as raised:
        Project(box.write(CHAIN).root).deploy("*", approve=approver, reviewer=reviewer)
    assert [result.status for result in raised.value.results] == ["deployed", "blocked"]
    assert not box.resources("second")


def test_a_saved_plan_is_reviewed_too(box):
    project = Project(box.write('DataResource(stack("main"), "precious")').root)
    project.plan(out=box.root / "saved")
    with pytest.raises(ReviewError):
        project.deploy(approve=True, reviewer=reviewer, plan=box.root / "saved")
    with pytest.raises(ProjectError, match="must be True"):
        project.deploy(approve=False, reviewer=None)


def test_a_plan_without_changes_costs_one_engine_call_a_stack(box):
    Project(box.write(CHAIN).root).deploy("*", approve=True, reviewer=None)
    commands = Commands()
    assert not any(plan.has_changes for plan in Project(box.root, observer=commands).plan("*"))
    assert commands.seen == ["plan", "plan"]


def test_init_runs_again_when_it_must(box, engine, monkeypatch):
    monkeypatch.setenv("TERRAFORM_BINARY_NAME", engine)
    project = Project(box.write(NULL.format(">= 3")).root)
    project.plan()
    shutil.rmtree(box.root / "cdktf.out/stacks/main/.terraform/providers")
    assert project.plan()[0].counts == {"create": 1}

    # A lock holds while the constraint allows its version, and gives way once it does not.
    (lock,) = box.root.glob("terraloom-locks/main/*.lock.hcl")
    lock.write_text(lock.read_text().replace('"3.3.0"', '"3.1.0"'))
    with pytest.raises(PlanError, match=r"3\.1\.0"):
        project.plan()
    box.write(NULL.format(">= 3.2"))
    project.plan()
    assert '"3.3.0"' in lock.read_text()


def test_the_engine_can_be_held_to_the_target_versions(box):
    settings = '[tool.terraloom]\nvalidate-installed-binary = true\ntarget-versions = {opentofu = ">=99"}\n'
    (box.root / "pyproject.toml").write_text(settings)
    with pytest.raises(EngineError, match="not among the project's target versions"):
        Project(box.write(CHAIN).root).plan("*")
