"""The drain check of a large cluster against parsing its JSON, its growth, and the refusal past its limit."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, TERRALOOM, Row, main

sys.path.insert(0, str(ROOT / "tests"))

from kubernetes_objects import GKE, HOST, ZONE, Objects, apart, spread

from terraloom.pools.drain.source import LARGEST_LIST

PODS_PER_NODE = 30
# Without the collector, as in the check, since that makes parsing several times faster.
PARSE = "import gc, json, sys; gc.disable(); data = json.loads(open(sys.argv[1], 'rb').read())"
SMALLER = f"""{PARSE}
from terraloom.pools import NodeChange, check_drain
assert check_drain(data, NodeChange(pool_label="{GKE}", pool="work", allocatable={{"cpu": "8"}}))
"""


def cluster(nodes):
    """Every node is in the pool, so every pod moves. Workloads have 1 to 300 pods, and most have rules."""
    chance, objects = random.Random(nodes), Objects()
    names = objects.pool("work", "abc" * (nodes // 3) + "a" * (nodes % 3), cpu="16", memory="64Gi")
    for daemon in ("logs", "metrics", "network"):
        objects.daemon(daemon)
    slots, number = [name for _ in range(PODS_PER_NODE - 3) for name in names], 0
    while slots:
        number += 1
        size = 300 if number % 200 == 0 else chance.choice([1, 2, 2, 3, 3, 3, 5, 8, 12, 20, 40])
        on, name = [slots.pop() for _ in range(min(size, len(slots)))], f"app-{number}"
        common = {"namespace": f"team-{number // 25}", "cpu": f"{chance.randrange(1, 15) * 50}m"}
        common["budget"] = chance.choice([None, {"maxUnavailable": 1}, {"minAvailable": "50%"}])
        if number % 10 == 0:
            objects.database(name, on, ZONE, **common)
            continue
        rules = [{"affinity": apart(name, HOST)}, {"topologySpreadConstraints": [spread(name, ZONE)]}]
        rules += [{"nodeSelector": {GKE: "work"}}, {}, {}]
        objects.app(name, on, memory=f"{chance.randrange(1, 9) * 256}Mi", **common, **chance.choice(rules))
    return objects.document()


def seconds(*command, code=0, runs=3):
    """The least processor time of several runs."""
    times = []
    for _ in range(runs):
        start = sum(os.times()[2:4])
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        times.append(sum(os.times()[2:4]) - start)
        assert done.returncode == code, done.stderr
    return min(times)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        file, earlier = Path(folder, "cluster.json"), {}
        for nodes in (1_000, 5_000):
            file.write_text(json.dumps(cluster(nodes), indent=4), encoding="utf-8")
            parse = seconds(sys.executable, "-c", PARSE, file)
            size = f"{nodes:,} nodes, {nodes * PODS_PER_NODE:,} pods"
            times = {
                "drain": seconds(TERRALOOM, "drain", "work", "--cluster", file, code=3),
                "too little room": seconds(sys.executable, "-c", SMALLER, file),
            }
            for name, ours in times.items():
                yield Row(f"{name}, {size}", ours, parse, "parsing the JSON", 3)
                if earlier:
                    yield Row(f"{name}, {size}", ours, earlier[name], "a fifth the size", 6)
            earlier = times
        with file.open("wb") as sparse:
            sparse.truncate(LARGEST_LIST + 1)
        refusal = seconds(TERRALOOM, "drain", "work", "--cluster", file, code=1)
        usage = seconds(TERRALOOM, "drain", "--help")
        yield Row(f"refusing a list over {LARGEST_LIST // 2**30} GiB", refusal, usage, "drain --help", 1.5)


if __name__ == "__main__":
    main(rows)
