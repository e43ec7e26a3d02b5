"""Three stacks from their first plan to their end, on both engines."""

import json
import shutil

from cli_support import attributes

UNKNOWN = "(known after apply)"
PLATFORM = """
    from imports.random.provider import RandomProvider
    from imports.random.pet import Pet
    network, cluster = stack("network"), stack("cluster")
    RandomProvider(network, "random")
    name = Pet(network, "name", prefix=PREFIX)
    nodes = DataResource(SCOPE, "nodes", input={"prefix": name.prefix, "name": name.id})
"""
WEB = """
    web = stack("web")
    DataResource(web, "site", input=nodes.id)
    TerraformOutput(Construct(web, "front"), "url", value=f"https://{name.id}")
"""


def platform(prefix="one", scope="cluster"):
    return PLATFORM.replace("PREFIX", repr(prefix)).replace("SCOPE", scope)


def test_plan_deploy_change_rename_remove_and_destroy(each_box):
    box = each_box.write(platform(), WEB)
    box.run("provider", "add", "random", env={"TERRALOOM_CACHE_DIR": str(box.root.parent / "cache")})

    plans = box.plans("*", "--detailed-exitcode", code=2)
    assert [plan["status"] for plan in plans.values()] == ["changes", "preview", "preview"]
    assert attributes(plans["cluster"]).items() >= {"input.prefix": "one", "input.name": UNKNOWN}.items()
    assert not any(box.resources(name) for name in plans)

    shown = box.deploy("*", "--outputs-file", "outputs.json")
    assert shown.index("network/name (random_pet.name): created") < shown.index("cluster: applying")
    name = box.resources("network")["name"]["attributes"]["id"]
    assert json.loads((box.root / "outputs.json").read_text())["web"] == {"front": {"url": f"https://{name}"}}

    # Lock files survive the output folder, and the next init is held to them.
    kind = {"tofu": "opentofu"}.get(box.engine, box.engine)
    lock = (box.root / "terraloom-locks" / "network" / f"{kind}.lock.hcl").read_text()
    assert "hashicorp/random" in lock
    shutil.rmtree(box.root / "cdktf.out")
    assert "initialising" in box.run("plan", "*", "--detailed-exitcode")
    assert (box.root / "cdktf.out/stacks/network/.terraform.lock.hcl").read_text() == lock

    box.write(platform("two"), WEB)
    shown = box.run("plan", "cluster")
    assert 'input.prefix = "one" -> "two"' in shown
    assert "preview" in shown
    assert "initialising" not in shown
    box.deploy("*")
    nodes = box.resources("cluster")["nodes"]["attributes"]
    assert nodes["input"]["value"]["name"].startswith("two-")

    moved = platform("two", "Construct(cluster, 'pool')")
    fix = box.write(moved, WEB).plans("cluster")["cluster"]["renames"][0]["fix"]
    assert fix == 'moved_from(nodes, "../nodes")'
    box.write(moved, fix, WEB).deploy("*")
    assert [each["attributes"]["id"] for each in box.resources("cluster").values()] == [nodes["id"]]
    assert not any("datanodesid" in output for output in box.state("cluster")["outputs"])

    box.write(moved, fix)
    shutil.rmtree(box.root / "cdktf.out")
    assert 'stack "web" has left the app, but still has 1 resource' in box.deploy("*", code=1)
    assert 'stack "web" depends on' in box.run("destroy", "network", "cluster", "--auto-approve", code=1)
    box.run("destroy", "web", "--auto-approve")
    assert not box.resources("web")
    assert not (box.root / "terraloom-locks" / "web").exists()

    shown = box.run("destroy", "*", "--auto-approve")
    assert shown.index("cluster: applying") < shown.index("network: applying")
    assert not any(box.resources(name) for name in plans)


def test_a_failure_stops_dependants_while_siblings_finish(either_box):
    box = either_box
    failing = (
        f"until [ -e '{box.root}/slow.begun' ]; do sleep 0.05; done; touch '{box.root}/slow.open'; exit 7"
    )
    box.write(f"""
        bad = stack("bad")
        DataResource(stack("sibling"), "slow", {box.gate("slow")})
        broken = DataResource(bad, "broken", provisioners=[dict(type="local-exec", command={failing!r})])
        DataResource(stack("after"), "never", input=broken.id)
    """)
    shown = box.deploy("*", code=1)
    assert "Error: main.py:4: bad/broken: " in shown
    summary = [line.split()[:2] for line in shown.splitlines()[-3:]]
    assert summary == [["bad", "failed"], ["sibling", "deployed"], ["after", "skipped:"]]
    assert box.resources("sibling").keys() == {"slow"}
    assert box.resources("bad")["broken"]["status"] == "tainted"
    assert not box.resources("after")
