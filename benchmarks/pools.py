"""10,000 pools through terraloom.pools against raw bindings, and their review against parsing the plan."""

import copy
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from fake_google import real_plans

from terraloom.pools import GkePool, Pool, Surge, Taint

POOLS = 10_000
RUNS = 5

PROGRAM = """
import sys
from terraloom import App, TerraformStack
from terraloom.providers.google.provider import GoogleProvider
{imports}
app = App(outdir=sys.argv[1])
stack = TerraformStack(app, "prod")
GoogleProvider(stack, "google", project="acme")
for i in range({count}):
    name, machine = f"pool-{{i}}", f"n2-standard-{{2 << i % 4}}"
    labels = {{"team": f"team-{{i}}", "tier": "batch"}}
    {pool}
app.synth()
"""
LAYERED = PROGRAM.format(
    count=POOLS,
    imports="from terraloom.pools import Autoscale, Disk, GkePool, Pool, Surge, Taint",
    pool="""GkePool(stack, name, Pool(
        machine=machine, size=Autoscale(3, 10 + i % 90), disk=Disk(100 + i % 50), labels=labels,
        taints=[Taint("team", name)], spot=True, rollout=Surge(max_surge=1 + i % 3),
    ), cluster="main", location="europe-west1")""",
)
RAW = PROGRAM.format(
    count=POOLS,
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
# Without the collector, as in the review, since that makes parsing several times faster.
PARSE = "import gc, json, sys; gc.disable(); json.loads(open(sys.argv[1], 'rb').read())"


def cpu_seconds(*commands):
    """The least processor time of each Python command line, run in turn so that they share any noise."""

    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once(command):
        start = spent()
        subprocess.run([sys.executable, *command], stdout=subprocess.DEVNULL, check=True)
        return spent() - start

    return [
        min(times) for times in zip(*([once(each) for each in commands] for _ in range(RUNS)), strict=True)
    ]


def one_pool(machine):
    pool = Pool(machine=machine, size=30, labels={"team": "a"}, taints=[Taint("team", "a")], rollout=Surge())
    zones = [f"europe-west1-{letter}" for letter in "bcd"]
    return lambda stack: GkePool(stack, "batch", pool, cluster="main", location="europe-west1", zones=zones)


def multiplied(plan):
    """A real plan of one pool, with that pool in each part of it many times over, in many sizes."""
    plan = copy.deepcopy(plan)
    lists = [plan["resource_changes"], plan["configuration"]["root_module"]["resources"]]
    for values in (plan["planned_values"], plan.get("prior_state", {}).get("values")):
        lists += [values["root_module"]["resources"]] if values else []
    for entries in lists:
        text = json.dumps(entries.pop())
        for i in range(POOLS):
            varied = text.replace("batch", f"pool-{i}").replace('"a"', f'"team-{i}"')
            varied = varied.replace('"node_count": 10', f'"node_count": {1 + i % 997}')
            entries.append(json.loads(varied.replace('"max_surge": 1', f'"max_surge": {1 + i % 7}')))
    return json.dumps(plan, separators=(",", ":"))


def rows():
    with tempfile.TemporaryDirectory() as folder:
        ours, raw = cpu_seconds(["-c", LAYERED, f"{folder}/a"], ["-c", RAW, f"{folder}/b"])
        yield f"{POOLS:,} pools, against raw bindings", ours, raw, 2
        plans = real_plans(one_pool("n2-standard-4"), one_pool("n2-standard-8"))
        for name, plan in zip(["new", "rolling"], plans, strict=True):
            file = Path(folder, "plan.json")
            file.write_text(multiplied(plan), encoding="utf-8")
            review = ["-m", "terraloom", "review", file]
            parse, *times = cpu_seconds(["-c", PARSE, file], review, [*review, "--json"])
            for form, ours in zip(["", " --json"], times, strict=True):
                yield f"review{form} of {POOLS:,} {name} pools, against parsing", ours, parse, 3


def main():
    over = False
    for name, ours, baseline, budget in rows():
        over |= ours > budget * baseline
        print(
            f"{name:58} {ours:6.2f} s {baseline:6.2f} s {ours / baseline:5.2f}x  budget {budget}x", flush=True
        )
    return over


if __name__ == "__main__":
    sys.exit(main())
