"""The command line against CDK Terrain's, and against the bare engine."""

from __future__ import annotations

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from harness import PEER_CLI, PEER_PYTHON, TERRALOOM, Row, best, best_run, growth, main, run

ONE_POOL = """
from terraloom import App, TerraformStack
from terraloom.providers.google.container_cluster import ContainerCluster
from terraloom.providers.google.container_node_pool import ContainerNodePool
from terraloom.providers.google.provider import GoogleProvider

app = App()
stack = TerraformStack(app, "fleet")
GoogleProvider(stack, "google", project="example")
cluster = ContainerCluster(stack, "cluster", name="main", location="europe-west1", initial_node_count=1)
ContainerNodePool(stack, "pool", cluster=cluster.id, node_count=3, node_config={"spot": True})
app.synth()
"""

# Each stack but the first reads another, so that they form a tree of five levels.
STACKS = """
from imports.random.pet import Pet
from imports.random.provider import RandomProvider
from terraloom import App, TerraformStack

app, names = App(), []
for number in range(20):
    stack = TerraformStack(app, f"stack-{number}")
    RandomProvider(stack, "random")
    pets = [Pet(stack, f"pet-{n}", prefix=names[(number - 1) // 2] if names else "root") for n in range(10)]
    names.append(pets[0].id)
app.synth()
"""

WIDE = """
import os
from terraloom import App, DataResource, TerraformStack

app = App()
stack = TerraformStack(app, "wide")
for number in range(int(os.environ["RESOURCES"])):
    DataResource(stack, f"thing-{number}", input={"name": f"thing-{number}", "ports": [80, 443]})
app.synth()
"""
LARGE_OUTPUT = """
import os
from terraloom import App, DataResource, Fn, TerraformStack

app = App()
source = DataResource(TerraformStack(app, "producer"), "text", input=Fn.file(os.path.abspath("text")))
DataResource(TerraformStack(app, "reader"), "copy", input=source.output)
app.synth()
"""
PARALLELISM = 4
ROUNDS = 3


def project(folder: Path, program: str, **settings: object) -> Path:
    folder.mkdir()
    (folder / "main.py").write_text(program)
    (folder / "cdktf.json").write_text(
        json.dumps({"language": "python", "codeMakerOutput": "imports", **settings})
    )
    return folder


def synth_rows(scratch: Path) -> Iterator[Row]:
    if not PEER_CLI.exists():
        print(f"synth is not compared: there is no {PEER_CLI}", file=sys.stderr)
        return
    ported = re.sub(r"terraloom\.providers\.", "cdktn_provider_", ONE_POOL).replace("terraloom", "cdktn")
    ours = project(scratch / "ours", ONE_POOL, app=f"{sys.executable} main.py")
    peer = project(
        scratch / "peer", ported, app=f"{PEER_PYTHON} main.py", projectId="benchmark", sendCrashReports=False
    )
    seconds = best_run([TERRALOOM, "synth"], ours, runs=10).seconds
    yield Row(
        "terraloom synth, one pool",
        seconds,
        best_run([PEER_CLI, "synth"], peer, runs=2).seconds,
        "cdktn synth",
        1 / 25,
    )


def many_stacks_row(scratch: Path, engine: str) -> Row:
    folder = project(scratch / engine, STACKS, engine=engine, terraformProviders=["random"])
    run([TERRALOOM, "get"], folder)
    run([TERRALOOM, "deploy", "*", "--auto-approve"], folder)

    def bare() -> None:
        command = [engine, "plan", "-input=false", "-detailed-exitcode"]
        with ThreadPoolExecutor(PARALLELISM) as pool:
            list(pool.map(lambda stack: run(command, stack), (folder / "cdktf.out/stacks").iterdir()))

    # In turns, so that a busy spell on the machine falls on both. The median turn counts.
    ours = [TERRALOOM, "plan", "*", "--detailed-exitcode", "--parallelism", PARALLELISM]
    times = [(run(ours, folder).seconds, best(bare, runs=1)) for _ in range(ROUNDS)]
    seconds, baseline = sorted(times, key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]
    return Row("plan of 20 stacks, no changes", seconds, baseline, f"{engine} plan", 1.2)


def wide_rows(scratch: Path) -> Iterator[Row]:
    folder = project(scratch / "wide", WIDE, engine="tofu")
    usual, tenfold = (
        best_run([TERRALOOM, "plan"], folder, {"RESOURCES": count}, runs=2).seconds
        for count in ("200", "2000")
    )
    bare = best_run(["tofu", "plan", "-input=false"], folder / "cdktf.out/stacks/wide", runs=2).seconds
    yield Row("plan of 2,000 new resources", tenfold, bare, "tofu plan")
    yield growth("plan of 2,000 new resources", tenfold, usual)

    stack, size = folder / "cdktf.out/stacks/wide", {"RESOURCES": "2000"}
    # In another environment each time, so that no verdict is kept.
    ours = min(run([TERRALOOM, "validate"], folder, size | {"TURN": str(n)}).seconds for n in range(3))
    yield Row(
        "validate 2,000 resources", ours, best_run(["tofu", "validate"], stack).seconds, "tofu validate"
    )

    size = {"RESOURCES": "200"}
    ours = sum(
        run([TERRALOOM, verb, "--auto-approve"], folder, size).seconds for verb in ("deploy", "destroy")
    )
    bare = sum(run(["tofu", verb, "-auto-approve"], stack).seconds for verb in ("apply", "destroy"))
    yield Row("deploy and destroy 200 resources", ours, bare, "the same in tofu")


def large_output_row(scratch: Path) -> Row:
    folder = project(scratch / "large", LARGE_OUTPUT, engine="tofu")
    (folder / "text").write_text(Random(1).randbytes(500_000).hex())
    deploy = [TERRALOOM, "deploy", "*", "--auto-approve"]
    run(deploy, folder)
    ours = run([TERRALOOM, "destroy", "*", "--auto-approve"], folder).seconds
    run(deploy, folder)
    stacks = (folder / "cdktf.out/stacks" / name for name in ("reader", "producer"))
    bare = sum(run(["tofu", "destroy", "-auto-approve"], stack).seconds for stack in stacks)
    return Row("destroy two stacks that share 1 MB", ours, bare, "tofu destroy")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from synth_rows(Path(folder))
        for engine in ("tofu", "terraform"):
            yield many_stacks_row(Path(folder), engine)
        yield from wide_rows(Path(folder))
        yield large_output_row(Path(folder))


if __name__ == "__main__":
    main(rows)
