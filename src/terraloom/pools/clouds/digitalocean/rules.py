"""The rules for a DigitalOcean node pool, on its own or inside a cluster."""

from __future__ import annotations

from terraloom.plans.values import ABSENT, Block, blocks
from terraloom.pools.rules.catalog import Findings
from terraloom.pools.rules.common import check_labels, check_range, check_taints
from terraloom.pools.values import sent, whole


def check_pool(pool: Block, before: Block) -> Findings:
    count = whole(sent(pool, before, "node_count"))
    if pool.get("auto_scale") is True:
        yield from check_range(pool, "min_nodes", "max_nodes")
        if whole(pool.get("min_nodes"), 0) == 0:
            yield "digitalocean-min-zero", "min_nodes is 0."
        if count:
            yield "size-fights-autoscaler", f"node_count sets an autoscaled pool to {count}."
    elif count == 0 and before is not ABSENT and whole(before.get("node_count")):
        yield "digitalocean-zero-not-sent", "node_count changes to 0."
    yield from check_labels(pool.get("labels"))
    yield from check_taints(blocks(pool, "taint"))
