"""10,000 pools through terraloom.pools against raw bindings, and their review against parsing the plan."""

import copy
import json
import sys
import tempfile
from pathlib import Path

from harness import ROOT, TERRALOOM, Row, best_run, growth, main

sys.path.insert(0, str(ROOT / "tests"))

from fake_google import real_plans

from terraloom.pools import GkePool, Pool, Surge, Taint

POOLS = 10_000

PROGRAM = """
import sys
from terraloom import App, TerraformStack
from terraloom.providers.google.provider import GoogleProvider
{imports}
app = App(outdir=sys.argv[1])
stack = TerraformStack(app, "prod")
GoogleProvider(stack, "google", project="acme")
for i in range(int(sys.argv[2])):
    name, machine = f"pool-{{i}}", f"n2-standard-{{2 << i % 4}}"
    labels = {{"team": f"team-{{i}}", "tier": "batch"}}
    {pool}
app.synth()
"""
LAYERED = PROGRAM.format(
    imports="from terraloom.pools import Autoscale, Disk, GkePool, Pool, Surge, Taint",
    pool="""GkePool(stack, name, Pool(
        machine=machine, size=Autoscale(3, 10 + i % 90), disk=Disk(100 + i % 50), labels=labels,
        taints=[Taint("team", name)], spot=True, rollout=Surge(max_surge=1 + i % 3),
    ), cluster="main", location="europe-west1")""",
)
RAW = PROGRAM.format(
    imports="from terraloom.providers.google.container_node_pool import ContainerNodePool",
    pool="""ContainerNodePool(
        stack, name, name=name, cluster="main", location="europe-west1", initial_node_count=1,
        autoscaling={"total_min_node_count": 3, "total_max_node_count": 10 + i % 90},
        upgrade_settings={"strategy": "SURGE", "max_surge": 1 + i % 3, "max_unavailable": 0},
        node_config={"machine_type": machine, "disk_size_gb": 100 + i % 50, "labels": labels, "spot": True,
                     "taint": [{"key": "team", "value": name, "effect": "NO_SCHEDULE"}]},
        lifecycle={"ignore_changes": ["initial_node_count"]},
    )""",
)
POLICY = """
@policy("google_*")
def rule_{0}(change):
    if change.after.get("name") == "forbidden-{0}" or change.after["node_config"][0].get("spot") == {0} + 2:
        yield "it breaks rule {0}"
"""
# Without the collector, as in the review, since that makes parsing several times faster.
PARSE = "import gc, json, sys; gc.disable(); json.loads(open(sys.argv[1], 'rb').read())"


def one_pool(machine):
    pool = Pool(machine=machine, size=30, labels={"team": "a"}, taints=[Taint("team", "a")], rollout=Surge())
    zones = [f"europe-west1-{letter}" for letter in "bcd"]
    return lambda stack: GkePool(stack, "batch", pool, cluster="main", location="europe-west1", zones=zones)


def multiplied(plan, count):
    """A real plan of one pool, with that pool in each part of it many times over, in many sizes."""
    plan = copy.deepcopy(plan)
    lists = [plan["resource_changes"], plan["configuration"]["root_module"]["resources"]]
    for values in (plan["planned_values"], plan.get("prior_state", {}).get("values")):
        lists += [values["root_module"]["resources"]] if values else []
    for entries in lists:
        text = json.dumps(entries.pop())
        for i in range(count):
            varied = text.replace("batch", f"pool-{i}").replace('"a"', f'"team-{i}"')
            varied = varied.replace('"node_count": 10', f'"node_count": {1 + i % 997}')
            entries.append(json.loads(varied.replace('"max_surge": 1', f'"max_surge": {1 + i % 7}')))
    return json.dumps(plan, separators=(",", ":"))


def rows():
    with tempfile.TemporaryDirectory() as folder:

        def synthesis(program, count):
            return best_run([sys.executable, "-c", program, folder, count]).seconds

        ours = synthesis(LAYERED, POOLS)
        yield Row(f"{POOLS:,} GkePool constructs", ours, synthesis(RAW, POOLS), "raw bindings", 2)
        yield growth(f"{POOLS:,} GkePool constructs", ours, synthesis(LAYERED, POOLS // 10))

        file = Path(folder, "plan.json")
        plans = real_plans(one_pool("n2-standard-4"), one_pool("n2-standard-8"))
        for kind, plan in zip(["new", "rolling"], plans, strict=True):
            file.write_text(multiplied(plan, POOLS), encoding="utf-8")
            parse = best_run([sys.executable, "-c", PARSE, file]).seconds
            for flags in (["--json"], []):
                name = " ".join(["review", *flags, f"of {POOLS:,} {kind} pools"])
                ours = best_run([TERRALOOM, "review", file, *flags]).seconds
                yield Row(name, ours, parse, "parsing the JSON", 3)
        rules = "from terraloom.policy import policy\n" + "".join(map(POLICY.format, range(20)))
        Path(folder, "rules.py").write_text(rules, encoding="utf-8")
        judged = best_run([TERRALOOM, "review", file, "--policy", "rules"], cwd=folder).seconds
        yield Row(f"what 20 policies add to {POOLS:,} changes", judged - ours, parse, "parsing the JSON", 3)
        file.write_text(multiplied(plans[-1], POOLS // 10), encoding="utf-8")
        yield growth(name, ours, best_run([TERRALOOM, "review", file]).seconds)


if __name__ == "__main__":
    main(rows)
