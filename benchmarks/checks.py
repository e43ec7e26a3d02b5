"""`terraloom synth` with checks, against the same command without them."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import TERRALOOM, Row, main, run

START = """
from terraloom import App, TerraformStack
from terraloom.providers.google.container_cluster import ContainerCluster
from terraloom.providers.google.container_node_pool import ContainerNodePool
from terraloom.providers.google.provider import GoogleProvider

SIZES = {"small": "e2-small", "large": "n2-standard-8"}
TEAMS = ["Data Science", "Web", "Batch"]
app = App()
stack = TerraformStack(app, "fleet")
GoogleProvider(stack, "google", project="example")
cluster = ContainerCluster(stack, "cluster", name="main", location="europe-west1", initial_node_count=1)
"""
# Twelve lines, with look-ups, comparisons and string methods, as a team's own code has them.
POOL = """
def pool_NUMBER(number):
    team = TEAMS[number % len(TEAMS)].lower().replace(" ", "-")
    size = SIZES.get("large" if team == "batch" else "small")
    return ContainerNodePool(
        stack,
        f"pool-{number}",
        cluster=cluster.id,
        node_count=3 if team in ("web", "batch") else 1,
        node_config={"machine_type": size, "labels": {"team": team, "of": f"{cluster.name}-{team}"}},
    )
"""
ONE = START + POOL
PROGRAMS = {
    "one pool": ONE + "pool_NUMBER(0)\n",
    "10,000 pools": ONE + "for number in range(10_000):\n    pool_NUMBER(number)\n",
    "5,000 lines": START
    + "".join(f"{POOL}pool_NUMBER(NUMBER)\n".replace("NUMBER", str(n)) for n in range(416)),
}


def rows() -> Iterator[Row]:
    for name, program in PROGRAMS.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "pyproject.toml").write_text("[tool.terraloom]\n")
            times: dict[str, list[float]] = {"edited": [], "on": [], "off": []}
            # In turns, so that other work on the machine slows all three alike.
            for edit in range(9):
                Path(folder, "main.py").write_text(f"{program}app.synth()  # {edit}\n")
                for kind, seconds in times.items():
                    env = {
                        "TERRALOOM_CHECKS": "off" * (kind == "off"),
                        "TERRALOOM_CACHE_DIR": f"{folder}/cache",
                    }
                    seconds.append(run([TERRALOOM, "synth"], folder, env).seconds)
        yield Row(f"synth with checks, {name}", min(times["on"]), min(times["off"]), "without", 1.25)
        yield Row("  first run after an edit", min(times["edited"]), min(times["off"]), "without")


if __name__ == "__main__":
    main(rows)
