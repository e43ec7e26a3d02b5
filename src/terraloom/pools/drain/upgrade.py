"""The change that a cloud makes to a pool when it upgrades the nodes by itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from terraloom.errors import did_you_mean
from terraloom.pools.drain.change import NodeChange
from terraloom.pools.drain.model import Node
from terraloom.pools.drain.reading import read_nodes
from terraloom.pools.drain.source import Cluster


def upgrade_of(
    cluster: Cluster,
    pool: str,
    upgrades: Sequence[NodeChange],
    spot: Mapping[tuple[str, str], Mapping[str, Any]],
) -> NodeChange:
    """`pool` is a pool's name, or `LABEL=VALUE` for any nodes. `upgrades` has one for each cloud.

    `spot` says how they differ for nodes with a label. Raises `ClusterError` if no node is in a pool of that
    name.
    """
    nodes = read_nodes(cluster)
    change = _usual_upgrade(cluster, nodes, pool, upgrades)
    own = [node.labels for node in nodes if node.labels.get(change.pool_label) == change.pool]
    for (key, value), fields in spot.items():
        if all(labels.get(key) == value for labels in own):
            return replace(change, **fields)
    return change


def _usual_upgrade(
    cluster: Cluster, nodes: list[Node], pool: str, upgrades: Sequence[NodeChange]
) -> NodeChange:
    label, _, name = pool.rpartition("=")
    if label:
        usual = next((each for each in upgrades if each.pool_label == label), None)
        return replace(usual, pool=name) if usual else NodeChange(pool_label=label, pool=name)
    pools = {
        node.labels[upgrade.pool_label]: upgrade
        for node in nodes
        for upgrade in upgrades
        if upgrade.pool_label in node.labels
    }
    if name not in pools:
        hint = did_you_mean(name, pools) or "No node has a cloud's pool label. Pick the nodes as LABEL=VALUE."
        raise cluster.error(f'no node is in a pool named "{name}".', hint)
    return replace(pools[name], pool=name)
