"""mypy and pyright, with no cache, on a program that uses the GKE cluster and node pool.

The floor is the same checker on an empty program. The peer takes a minute and gigabytes, so it needs --all.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import PEER_PYTHON, Cost, Row, best_run, growth, main

HEAD = """
from {core} import App, TerraformStack
from {google}.container_cluster import ContainerCluster
from {google}.container_node_pool import ContainerNodePool

stack = TerraformStack(App(), "fleet")
cluster = ContainerCluster(stack, "cluster", name="main", location="europe-west1", initial_node_count=1)
"""
POOL = """
ContainerNodePool(
    stack, "pool-{index}", cluster=cluster.id, location=cluster.location,
    autoscaling={{"min_node_count": 0, "max_node_count": {index}}},
    node_config={{
        "machine_type": "n2-standard-8",
        "labels": {{"cluster": cluster.name}},
        "taint": [{{"key": "team", "value": "{index}", "effect": "NO_SCHEDULE"}}],
        "shielded_instance_config": {{"enable_secure_boot": True}},
    }},
)
"""
CHECKERS = {"mypy": ["mypy", "--strict", f"--cache-dir={os.devnull}"], "pyright": ["pyright"]}


def program(pools: int, core: str = "terraloom", google: str = "terraloom.providers.google") -> str:
    return HEAD.format(core=core, google=google) + "".join(POOL.format(index=index) for index in range(pools))


def check(command: list[str], text: str, runs: int = 2) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.py").write_text(text)
        return best_run([*command, "main.py"], folder, runs=runs)


def rows() -> Iterator[Row]:
    for name, command in CHECKERS.items():
        ours = check(command, program(20))
        yield Row(f"{name}, 20 node pools", ours.seconds, check(command, "").seconds, "empty program", 5)
        yield growth(f"{name}, 200 node pools", check(command, program(200), 1).seconds, ours.seconds)
        if name == "mypy" and PEER_PYTHON.exists() and "--all" in sys.argv:
            theirs = program(20, "cdktn", "cdktn_provider_google")
            peer = check([*command, "--python-executable", str(PEER_PYTHON)], theirs, 1)
            yield Row("mypy, 20 node pools", ours.seconds, peer.seconds, "on cdktn", 1 / 5)
            yield Row("mypy, 20 node pools, memory", ours.mib, peer.mib, "on cdktn", 1 / 5, "MiB")


if __name__ == "__main__":
    main(rows)
