"""The drain check as a reviewer of plans: which cluster each pool is in, and findings for the gate."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from terraloom.errors import ClusterError
from terraloom.errors.wording import counted
from terraloom.plans.findings import Finding, Notes
from terraloom.plans.reading import Plan
from terraloom.pools.drain.change import NodeChange, PlannedPool
from terraloom.pools.drain.check import check_drain, nodes_of
from terraloom.pools.drain.findings import DrainFinding
from terraloom.pools.drain.reading import read_nodes
from terraloom.pools.drain.source import Cluster, fetch_cluster

_KINDS: dict[str, Literal["rule", "warning", "note"]] = {"stop": "rule", "warning": "warning", "note": "note"}
_HOW_TO_NAME = (
    "Name it with --kube-context CLUSTER=CONTEXT, --cluster CLUSTER=FILE, or the setting kube-contexts."
)

# The names that the clouds' own tools give a cluster in a kubeconfig.
_NAMED_BY_THE_CLOUD = re.compile(r"arn:aws[^/]*:cluster/(.+)|gke_[^_]+_[^_]+_(.+)|([^.]+)\.[^.]+\.eksctl\.io")


class DrainReviewer:
    """Check a plan's pools against their live clusters.

    `pools_in` finds a plan's pools. `given` has, for each cluster's name or id, its objects or its kubectl
    context. The name "" stands for whichever cluster the plan changes. `contexts` is the project's setting,
    which counts for less. A context is contacted only for a plan that changes its cluster's nodes.

    A call raises `ClusterError` for a cluster that cannot be read, or is the wrong one.
    """

    def __init__(
        self,
        pools_in: Callable[[Plan], Iterable[PlannedPool]],
        given: Mapping[str, Cluster | str],
        contexts: Mapping[str, str],
    ) -> None:
        self._pools_in, self._given, self._contexts = pools_in, given, contexts

    def __call__(self, plan: Plan, /, *, notes: Notes) -> list[Finding]:
        grouped: dict[str, list[PlannedPool]] = {}
        findings, in_doubt = [], set()
        for pool in self._pools_in(plan):
            if pool.change is None:
                findings.append(_unchecked(pool, pool.why_not))
                in_doubt.add(pool.cluster_id)
            else:
                grouped.setdefault(pool.cluster_id, []).append(pool)
        clusters = [pools for pools in grouped.values() if any(map(_disturbs, pools))]
        sources = [self._source(pools[0], clusters) for pools in clusters]
        unnamed = [pools for pools, source in zip(clusters, sources, strict=True) if source is None]
        if unnamed and "" in self._given:
            cluster = load(self._given[""])
            sources[clusters.index(_the_one_in(cluster, unnamed))] = cluster
        elif unnamed and self._given and not self._given.keys() & _names(grouped.values()):
            raise ClusterError(
                f"the plan changes the cluster {unnamed[0][0].cluster_id}, not {', '.join(self._given)}.",
                _HOW_TO_NAME,
            )
        for pools, source in zip(clusters, sources, strict=True):
            if source is None:
                reason = f"Nothing was given for the cluster {pools[0].cluster_id}."
                findings += [_unchecked(pool, reason, _HOW_TO_NAME) for pool in pools if _disturbs(pool)]
            else:
                found = _review(load(source), pools)
                # The rehearsal may have moved pods to nodes that go too.
                if in_doubt.isdisjoint(("", pools[0].cluster_id)):
                    found += all_clear([pool.address for pool in pools if _disturbs(pool)], found)
                findings += found
        return findings

    def _source(self, pool: PlannedPool, clusters: Sequence[object]) -> Cluster | str | None:
        tables = [self._given] if "" in self._given and len(clusters) == 1 else [self._given, self._contexts]
        names = [name for name in (pool.cluster_id, pool.cluster) if name]
        return next((table[name] for table in tables for name in names if name in table), None)


def for_gate(address: str, found: DrainFinding) -> Finding:
    message = " ".join(filter(None, (found.cause, found.outcome)))
    return Finding(address, found.rule, message, _KINDS[found.level], why=found.fix, subject=found.workload)


def load(source: Cluster | str) -> Cluster:
    return fetch_cluster(source) if isinstance(source, str) else source


def _names(clusters: Iterable[list[PlannedPool]]) -> set[str]:
    return {name for pools in clusters for name in (pools[0].cluster_id, pools[0].cluster)}


def _disturbs(pool: PlannedPool) -> bool:
    return pool.change is not None and pool.change.action != "create" and pool.nodes != 0


def _unchecked(pool: PlannedPool, reason: str, fix: str = "") -> Finding:
    return Finding(
        pool.address, "drain-unchecked", f"Its pods were not checked. {reason}", "warning", why=fix
    )


def _the_one_in(cluster: Cluster, candidates: list[list[PlannedPool]]) -> list[PlannedPool]:
    if len(candidates) == 1:
        return candidates[0]
    fitting = [pools for pools in candidates if _succeeds(partial(_confirmed, cluster, pools))]
    if len(fitting) != 1:
        names = ", ".join(pools[0].cluster_id for pools in fitting or candidates)
        raise cluster.error(f"this {'could be any' if fitting else 'is none'} of {names}.", _HOW_TO_NAME)
    return fitting[0]


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except ClusterError:
        return False
    return True


def _review(cluster: Cluster, pools: list[PlannedPool]) -> list[Finding]:
    changes, addresses, doubts = [], {}, []
    for pool, change, live in _confirmed(cluster, pools):
        changes.append(change)
        addresses[id(change)] = pool.address
        if live and pool.nodes not in (None, live) and not change.autoscaled:
            message = (
                f"The plan has {counted(pool.nodes or 0, 'node')} in this pool, and the cluster {live:,}."
            )
            hint = "Check that this is the right cluster, and that the list is recent."
            doubts.append(Finding(pool.address, "drain-unchecked", message, "warning", why=hint))
    # A gap in the list is reported on the first change, so that should be one that moves pods.
    changes.sort(key=lambda change: change.action == "create")
    return [for_gate(addresses[id(each.change)], each) for each in check_drain(cluster, *changes)] + doubts


def all_clear(addresses: Iterable[str], found: Sequence[Finding]) -> list[Finding]:
    """A note for each pool of a cluster, or for none: harm that several pools do is reported on only one."""
    if any(each.kind != "note" for each in found):
        return []
    message = "No workload blocks the drain, goes down or loses its place."
    return [Finding(address, "drain-clear", message, "note") for address in addresses]


def _confirmed(cluster: Cluster, pools: Iterable[PlannedPool]) -> list[tuple[PlannedPool, NodeChange, int]]:
    """Each pool's change and number of live nodes. Raises `ClusterError` for another cluster."""
    nodes, found = read_nodes(cluster), []
    for pool in pools:
        change = pool.change
        assert change is not None
        if pool.nodes == 0 and not any(node.labels.get(change.pool_label) == change.pool for node in nodes):
            if change.action != "delete":
                found.append((pool, replace(change, action="create"), 0))
            continue
        try:
            own = nodes_of(cluster, nodes, change)
        except ClusterError as error:
            error.message = f"{error.message.removesuffix('.')}, so {pool.address} is not in this cluster."
            raise
        marks = [mark.lower() for mark in pool.provider_ids]
        known = [node.provider_id for node in own if node.provider_id]
        if marks and known and not any(mark in each.lower() for each in known for mark in marks):
            raise _elsewhere(cluster, pool, f"its pool {change.pool} has other machines, such as {known[0]}")
        for key, value in pool.labels.items():
            if own and all(node.labels.get(key, value) != value for node in own):
                raise _elsewhere(cluster, pool, f"its pool {change.pool} has {key}={own[0].labels[key]}")
        # A proxy in front of the API server has a host of its own, so only the cloud's hosts are compared.
        planned, live = _host(pool.endpoint), _host(cluster.server)
        if planned and planned != live and planned.split(".")[-2:] == live.split(".")[-2:]:
            raise _elsewhere(cluster, pool, f"its API server is {live}")
        named = _NAMED_BY_THE_CLOUD.fullmatch(cluster.name)
        if named and pool.cluster and pool.cluster not in named.groups():
            raise _elsewhere(cluster, pool, f"it is {cluster.name}")
        found.append((pool, change, len(own)))
    return found


def _elsewhere(cluster: Cluster, pool: PlannedPool, evidence: str) -> ClusterError:
    return cluster.error(f"this is not the cluster of {pool.address}: {evidence}.", _HOW_TO_NAME)


def _host(url: str) -> str:
    return re.split("[:/]", url.rpartition("//")[2].rpartition("@")[2])[0].lower()
