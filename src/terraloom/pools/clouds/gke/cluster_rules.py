"""The rules that need a GKE cluster's own values. rules.py has their names and reasons."""

from terraloom.plans.values import ABSENT, Block, block, blocks
from terraloom.pools.clouds.gke.rules import DEFAULT_NAME
from terraloom.pools.review.comparison import changed_in
from terraloom.pools.rules.common import Breaches, check_control_plane
from terraloom.pools.values import sent, text

REMOVAL = "remove_default_node_pool"


def check_cluster(cluster: Block, before: Block) -> Breaches:
    """The rules that a cluster breaks, given its values before the change."""
    nodes = text(sent(cluster, before, "node_version"))
    if before is ABSENT:
        master = text(cluster.get("min_master_version"), "")
        if nodes and master is not None and nodes.partition("-")[0] != master.partition("-")[0]:
            yield (
                "gke-node-version-on-create",
                f"node_version is {nodes}, and min_master_version is {master or 'not set'}.",
            )
        if cluster.get(REMOVAL) is True and (pools := blocks(cluster, "node_pool")):
            if any(pool.get("name") == DEFAULT_NAME for pool in pools):
                yield "gke-default-pool-removed", f"{REMOVAL} deletes the pool that the cluster declares."
            elif all(text(pool.get("name")) or text(pool.get("name_prefix")) for pool in pools):
                yield (
                    "gke-default-pool-removed",
                    f"{REMOVAL} is set, and a cluster with inline pools has no default pool.",
                )
        return
    listed = before.get("node_pool")
    if type(listed) is not list or any(
        text(pool.get("name")) in (DEFAULT_NAME, None) for pool in blocks(before, "node_pool")
    ):
        return
    if nodes:
        yield "gke-no-default-pool", "node_version changes, and the provider finds no default pool."
    is_gone = not may_hide_default_pool(before) and before.get("enable_autopilot") is not True
    if is_gone and type(block(cluster, "node_config")) is dict and changed_in("node_config", before, cluster):
        yield "gke-no-default-pool", "node_config changes, and the cluster has no default pool."


def check_in_cluster(pool: Block, before: Block, cluster: Block, control_plane: object) -> Breaches:
    """The rules that a pool breaks against its cluster, whose version is then `control_plane`."""
    yield from check_control_plane("version", sent(pool, before, "version"), control_plane)
    channel = text(block(cluster, "release_channel").get("channel"))
    upgrades = sent(block(pool, "management"), block(before, "management"), "auto_upgrade")
    if upgrades is False and channel not in (None, "UNSPECIFIED"):
        yield (
            "gke-channel-auto-upgrade",
            f"auto_upgrade is off, and the cluster follows the release channel {channel}.",
        )


def may_hide_default_pool(cluster: Block) -> bool:
    """Whether state lists no pools by choice, while the default pool may still be there."""
    has_none = cluster.get(REMOVAL) is True or cluster.get("enable_autopilot") is True
    return cluster.get("skip_node_pool_refresh") is True and not blocks(cluster, "node_pool") and not has_none
