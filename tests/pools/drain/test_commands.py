"""The drain check through the command line: `drain`, `review` and `deploy`."""

import json
import shutil
import subprocess

import pytest
from cli_support import Sandbox
from fake_google import FakeGoogle
from kubernetes_objects import Objects
from support import ROOT

POOL = "google_container_node_pool.api"
POSTGRES, SEARCH = "StatefulSet/shop/postgres", "Deployment/shop/search"


@pytest.fixture
def example(tmp_path):
    return Sandbox(shutil.copytree(ROOT / "examples" / "drain", tmp_path / "café au lait"))


def stopping(found):
    return [(each["rule"], each["subject"]) for each in found if each["stops"]]


def test_the_example_stops_only_when_its_cluster_is_named(example):
    assert "not checked" in example.run("review", "plan.json")
    (pool,) = example.json("review", "plan.json", "--cluster", "main=cluster.json", code=3)
    assert stopping(pool["findings"]) == [
        ("drain-blocked", POSTGRES),
        ("drain-unplaceable", SEARCH),
        ("drain-outage", SEARCH),
    ]
    assert pool["stops"]
    waivers = [f"--waive={POOL}.{SEARCH}=drain-{rule}" for rule in ("unplaceable", "outage")]
    shown = example.run(
        "review", "plan.json", "--cluster=cluster.json", *waivers, f"--waive={POOL}=drain-blocked"
    )
    assert f"waived: {POSTGRES}" in shown
    assert "not checked" not in shown


def test_drain_needs_no_plan(example):
    saved = (example.root / "cluster.json").read_text("utf-8")
    child = example.start("drain", "api", "--cluster", "-", "--json", stdin=subprocess.PIPE)
    assert stopping(json.loads(child.communicate(saved)[0])) == [("drain-blocked", POSTGRES)]
    assert child.returncode == 3
    given = ["--cluster", "cluster.json", "--waive", "api=drain-blocked"]
    assert "GKE waits" in example.run("drain", "api", *given, "--markdown")
    assert "[drain-clear]" in example.run("drain", "system", *given)
    assert f"✗ {SEARCH} [drain-outage]" in example.run("drain", "api", *given, "--at-once=6", code=3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("drain api", "Give one --cluster"),
        ("drain apy --cluster cluster.json", 'Did you mean "api"'),
        ("drain role=db --cluster cluster.json", "no node has the label role=db"),
        ("drain api --cluster absent.json", "absent.json: cannot be read"),
        ("drain api --cluster cluster.json --waive api=drain-blokced", "drain-blocked"),
        ("review plan.json --cluster plan.json", "not a list of Kubernetes objects"),
        ("review plan.json --cluster cluster.json --kube-context prod", "Give each cluster once"),
    ],
)
def test_mistakes(example, arguments, words):
    assert words in example.run(*arguments.split(), code=1)


PROGRAM = """
from terraloom.policy import waive
from terraloom.pools import GkePool, Pool
from terraloom.providers.google.provider import GoogleProvider
GoogleProvider(prod := stack("prod"), "google", project="acme")
api = GkePool(prod, "api", Pool(machine="{}", size=2), cluster="main", location="europe-west1-b")
"""


@pytest.mark.slow
def test_certain_harm_stops_a_deploy_until_it_is_waived(tmp_path):
    objects, project = Objects(), Sandbox(tmp_path / "project")
    objects.app("admin", objects.pool("api", "bb")[:1])
    (project.root / "cluster.json").write_text(json.dumps(objects.document()))
    with FakeGoogle() as cloud:
        project.env |= cloud.environment
        project.write(PROGRAM.format("n2-standard-4")).deploy("--cluster", "cluster.json")
        before = project.state("prod")
        shown = project.write(PROGRAM.format("n2-standard-8")).deploy("--cluster", "cluster.json", code=3)
        waiver = 'waive(construct, "drain-outage", address="Deployment/shop/admin", reason="...")'
        assert waiver in shown
        assert "main.py:6" in shown
        assert project.state("prod") == before

        (project.root / "pyproject.toml").write_text('[tool.terraloom.kube-contexts]\nmain = ""\n')
        assert "context is empty" in project.deploy(code=1)
        assert project.state("prod") == before

        project.write(PROGRAM.format("n2-standard-8"), waiver.replace("construct", "api"))
        project.deploy("--cluster", "cluster.json")
        assert project.state("prod") != before
