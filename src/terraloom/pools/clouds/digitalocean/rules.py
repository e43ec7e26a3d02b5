"""The rules for a DigitalOcean node pool, on its own or inside a cluster."""

from terraloom.plans.values import ABSENT, Block, blocks
from terraloom.pools.rules.common import Breaches, check_labels, check_range, check_taints
from terraloom.pools.values import sent, whole

WARNINGS = {
    "digitalocean-min-zero": "DigitalOcean has refused a minimum of 0 outside a preview.",
    "digitalocean-zero-not-sent": "The provider never sends an update to 0 nodes, so the nodes stay.",
}


def check_pool(pool: Block, before: Block) -> Breaches:
    """The rules that a pool breaks, given its values before the change."""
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


CHECKS = {"digitalocean_kubernetes_node_pool": check_pool}
