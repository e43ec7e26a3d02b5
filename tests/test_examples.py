import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT, run, validate


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project") / "examples"
    shutil.copytree(ROOT / "examples", folder, ignore=shutil.ignore_patterns("cdktf.out", "imports", ".*"))
    run(sys.executable, "-m", "terraloom", "get", "--schema", "schema.json.gz", cwd=folder / "three_clouds")
    return folder


@pytest.fixture(scope="module")
def fleet(examples):
    run(sys.executable, "main.py", cwd=examples / "fleet")
    return examples / "fleet" / "cdktf.out" / "stacks"


def test_the_fleet_covers_each_kind_of_pool(fleet):
    stacks = [json.loads(file.read_text(encoding="utf-8")) for file in fleet.glob("*/cdk.tf.json")]
    assert {kind for stack in stacks for kind in stack["resource"]} >= {
        "google_edgecontainer_cluster",
        "google_container_node_pool",
        "google_container_aws_node_pool",
        "digitalocean_kubernetes_node_pool",
        "google_compute_region_instance_group_manager",
    }


@pytest.mark.parametrize("stack", ["stores", "warehouse", "web"])
def test_the_real_provider_validates_the_fleet(fleet, stack, engine, tmp_path):
    validate(engine, shutil.copytree(fleet / stack, tmp_path / stack))


def test_three_clouds_prints_a_forecast(examples):
    printed = run(sys.executable, "main.py", cwd=examples / "three_clouds")
    assert "EKS: 10 waves, between 30 and 36 nodes, about 1h" in printed
    assert sorted(os.listdir(examples / "three_clouds" / "cdktf.out" / "stacks")) == [
        "aws",
        "azure",
        "google",
    ]


MISTAKES = """\
from terraloom import App, TerraformStack
from terraloom.pools import GkePool, Pool, UpdatePolicy, ZonalInstanceGroup

stack, pool = TerraformStack(App(), "prod"), Pool(size=3)
GkePool(stack, "a", pool, cluster="c").resource.node_config.machine_type = "fine"
Pool(size="3")
pool.replace(mashine="m")
UpdatePolicy(max_surge={"precent": 20})
GkePool(stack, "b", pool, cluster="c", zone="z")
ZonalInstanceGroup(stack, "c", pool, zone="z")
GkePool(stack, "d", pool, cluster="c").resource.node_config.machine_type = 4
"""


@pytest.mark.parametrize(
    "checker", [["mypy", "--strict"], ["pyright", "--pythonpath", sys.executable]], ids=["mypy", "pyright"]
)
def test_type_checkers_accept_the_examples_and_find_mistakes(examples, checker, tmp_path):
    for example in ("fleet", "three_clouds"):
        shutil.copy(examples / example / "main.py", tmp_path / f"{example}.py")
    shutil.copytree(examples / "three_clouds" / "imports", tmp_path / "imports")
    (tmp_path / "mistakes.py").write_text(MISTAKES, encoding="utf-8")
    report = subprocess.run([*checker, "."], cwd=tmp_path, capture_output=True, encoding="utf-8").stdout
    found = set(re.findall(r"(\w+)\.py:(\d+):.*error", report))
    assert found == {("mistakes", str(line)) for line in range(6, 12)}, report
