"""The change that a cloud makes to a pool when it upgrades the nodes by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from terraloom.errors import did_you_mean
from terraloom.pools.drain.change import NodeChange
from terraloom.pools.drain.reading import read_nodes
from terraloom.pools.drain.source import Cluster


def upgrade_of(cluster: Cluster, pool: str, upgrades: Sequence[NodeChange]) -> NodeChange:
    """`pool` is a pool's name, or `LABEL=VALUE` for any nodes. `upgrades` has one for each cloud.

    Raises `ClusterError` if no node is in a pool of that name.
    """
    label, _, name = pool.rpartition("=")
    if label:
        usual = next((each for each in upgrades if each.pool_label == label), None)
        return replace(usual, pool=name) if usual else NodeChange(pool_label=label, pool=name)
    pools = {
        node.labels[upgrade.pool_label]: upgrade
        for node in read_nodes(cluster)
        for upgrade in upgrades
        if upgrade.pool_label in node.labels
    }
    if name not in pools:
        hint = did_you_mean(name, pools) or "No node has a cloud's pool label. Pick the nodes as LABEL=VALUE."
        raise cluster.error(f'no node is in a pool named "{name}".', hint)
    return replace(pools[name], pool=name)
