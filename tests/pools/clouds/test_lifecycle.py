"""A GKE pool and both kinds of instance group, through the command line and the real google provider."""

import json

import pytest
from cli_support import Sandbox, Terminal
from fake_google import FakeGoogle

PROGRAM = """
import json, os

from terraloom import App, TerraformStack
from terraloom.pools import *
from terraloom.providers.google.container_node_pool import ContainerNodePool
from terraloom.providers.google.provider import GoogleProvider

wanted = json.loads(os.environ["WANTED"])
app = App()
stack = TerraformStack(app, "prod")
GoogleProvider(stack, "google", project="acme")

zones = ["europe-west1-" + letter for letter in wanted.get("zones", "bcd")]
pool = Pool(machine=wanted.get("machine", "n2-standard-4"), size=6, spot=wanted.get("spot", False))
surge = Surge(max_surge=2, max_unavailable=1)
scaled = pool.replace(size=Autoscale(3, 30))
gke = {"cluster": "main", "location": "europe-west1", "zones": zones}
if "raw" not in wanted:
    fixed = pool.replace(rollout=surge, labels={"a": "b"}, taints=[Taint("a", "b")])
    GkePool(stack, "fixed", fixed, **gke)
    GkePool(stack, "scaled", scaled.replace(rollout=BlueGreen(batch_percentage=0.5), spot=False), **gke)
    image = "projects/debian-cloud/global/images/family/debian-12"
    ZonalInstanceGroup(stack, "zonal", pool, zone=zones[0], image=image)
    RegionalInstanceGroup(stack, "regional", scaled, region="europe-west1", zones=zones, image=image)
elif wanted["raw"] != "gone":
    raw = ContainerNodePool(stack, "raw", name="raw", cluster="main", location=zones[0], node_count=2)
    raw.max_pods_per_node = 4
    if wanted["raw"] == "waived":
        waive(raw, "gke-pods-per-node", reason="The fake takes it.")
app.synth()
"""
FIXED, SCALED = "google_container_node_pool.fixed", "google_container_node_pool.scaled"
ZONAL = "google_compute_instance_group_manager.zonal"
REGIONAL = "google_compute_region_instance_group_manager.regional"


@pytest.fixture
def cloud():
    with FakeGoogle() as cloud:
        yield cloud


@pytest.fixture
def project(tmp_path, cloud, engine):
    project = Sandbox(tmp_path / "project", engine)
    project.env |= cloud.environment
    (project.root / "main.py").write_text(PROGRAM, encoding="utf-8")
    return project


@pytest.fixture
def terraloom(project, cloud):
    def terraloom(*arguments, code=0, **wanted):
        project.env["WANTED"] = json.dumps(wanted)
        cloud.writes.clear()
        if "--json" in arguments:
            return json.loads(project.stdout(*arguments, code=code))["stacks"][0]
        return " ".join(project.run(*arguments, code=code).split())

    return terraloom


def effects(plan):
    return {pool["address"]: pool["effect"] for pool in plan["pools"]}


def deleted(cloud):
    paths = [path for method, path, _ in cloud.writes if method == "DELETE" and "Templates" not in path]
    return sorted(path.rpartition("/")[2] for path in paths if "autoscalers" not in path)


@pytest.mark.parametrize("engine", ["tofu", pytest.param("terraform", marks=pytest.mark.slow)])
def test_create_replan_roll_replace_and_destroy(terraloom, cloud):
    deploy = ["deploy", "--auto-approve"]
    created = terraloom(*deploy, "--json")
    assert effects(created["plan"]) == dict.fromkeys([FIXED, SCALED, ZONAL, REGIONAL], "create")
    assert cloud.named("nodePools")["fixed"]["initialNodeCount"] == 2
    assert cloud.named("instanceGroupManagers")["regional"]["updatePolicy"]["maxSurge"]["fixed"] == 3

    # The autoscalers do their work, and somebody resizes a pool in the console.
    cloud.resize_pool(cloud.named("nodePools")["scaled"], 7)
    cloud.named("instanceGroupManagers")["regional"]["targetSize"] = 21
    terraloom("plan", "--detailed-exitcode")

    shown = terraloom(*deploy, machine="n2-standard-8")
    assert "Node pools: 4 rolled" in shown
    assert "forecast (surge 2, unavailable 1): 3 waves, between 5 and 8 nodes" in shown
    assert "forecast (blue-green, 50% a batch, 1h soak): 3 waves, between 21 and 42 nodes" in shown
    assert "forecast (replace, surge 3, unavailable 0): 7 waves, between 21 and 24 nodes" in shown
    assert 'template.machine_type: "n2-standard-4" → "n2-standard-8"' in shown
    machines = [pool["config"]["machineType"] for pool in cloud.named("nodePools").values()]
    machines += [
        template["properties"]["machineType"] for template in cloud.named("instanceTemplates").values()
    ]
    assert (machines, deleted(cloud)) == (["n2-standard-8"] * 4, [])
    assert not any("autoscalers" in path for _, path, _ in cloud.writes)

    disruptive = {"machine": "n2-standard-8", "spot": True, "zones": "cd"}
    allow = [f"--allow-disruption={address}" for address in (FIXED, ZONAL, REGIONAL)]
    shown = terraloom(*deploy, *allow[1:], code=3, **disruptive)
    assert cloud.writes == []
    assert "node_config.spot: false → true" in shown
    assert f"--allow-disruption {FIXED}" in shown
    assert f"--allow-disruption {ZONAL}" not in shown

    replaced = terraloom(*deploy, *allow, "--json", **disruptive)
    assert effects(replaced["plan"]) == dict.fromkeys([FIXED, ZONAL, REGIONAL], "replace") | {SCALED: "keep"}
    assert deleted(cloud) == ["fixed", "regional", "zonal"]
    assert cloud.named("nodePools")["fixed"]["config"]["spot"] is True
    steps = [(method, "autoscalers" in path) for method, path, _ in cloud.writes if "/regions/" in path]
    assert steps == [("DELETE", True), ("DELETE", False), ("POST", False), ("POST", True)]

    terraloom("destroy", "--auto-approve", **disruptive)
    assert cloud.things == {}


@pytest.mark.parametrize("engine", ["tofu"])
def test_a_saved_plan_needs_its_waiver_and_a_terminal_asks_about_a_deletion(terraloom, project, cloud):
    raw = "google_container_node_pool.raw"
    assert "gke-pods-per-node" in terraloom("plan", "--out", "saved", raw="broken")
    terraloom(
        "deploy", "--plan", "saved", "--auto-approve", f"--allow-disruption={raw}", code=3, raw="broken"
    )
    assert cloud.writes == []
    assert "waived: max_pods_per_node is 4" in terraloom("deploy", "--auto-approve", raw="waived")

    for answer, code, gone in [("n", 3, []), ("y", 0, ["raw"])]:
        cloud.writes.clear()
        terminal = Terminal(project, "deploy", env={"WANTED": '{"raw": "gone"}'})
        terminal.expect("[s]top everything")
        terminal.type("y\n")
        terminal.expect(f"({raw}): The GKE pool would be deleted, and its 2 nodes lost.")
        terminal.type(f"{answer}\n")
        terminal.finish(code)
        assert deleted(cloud) == gone
