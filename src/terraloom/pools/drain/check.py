"""The drain check, from a cluster's objects and changes to its pools to findings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from terraloom._support.collector import collector_paused
from terraloom.errors import FieldError, did_you_mean
from terraloom.pools.drain.change import NodeChange
from terraloom.pools.drain.findings import DrainFinding, findings_of
from terraloom.pools.drain.model import Node
from terraloom.pools.drain.reading import Inventory
from terraloom.pools.drain.rehearsal import Rehearsal
from terraloom.pools.drain.rules import RULES
from terraloom.pools.drain.source import HOW_TO_LIST, Cluster
from terraloom.pools.drain.waves import Course

_LEVELS = ("stop", "warning", "note")


@collector_paused()
def check_drain(cluster: Any, change: NodeChange, *others: NodeChange) -> list[DrainFinding]:
    """Say which workloads block a change to a pool, go down in it, or are left with nowhere to run.

    `cluster` is the parsed output of `kubectl get nodes,pods,pdb,pvc,pv,deploy,rs,sts,ds,jobs -A -o json`,
    and is left as it is. Several changes are rehearsed together. The gravest findings come first.

    Raises `ClusterError` if the list is damaged, lacks a kind, or has no node of the pool, and `LimitError`
    if it is too large.
    """
    listed = cluster if isinstance(cluster, Cluster) else Cluster(cluster)
    inventory = Inventory(listed)
    changes = [change, *others]
    pools = [(each.pool_label, each.pool) for each in changes if each.action != "create"]
    if len(set(pools)) < len(pools):
        raise FieldError("two of the changes are to the same pool.", "Give one change for each pool.").here()
    courses = [Course(each, nodes_of(listed, inventory.nodes, each), inventory.nodes) for each in changes]
    findings = list(findings_of(Rehearsal(inventory, courses), inventory.workloads.values()))
    for course in courses:
        findings += [unchecked(course.change, doubt) for doubt in course.doubts]
    if not listed.is_whole:
        findings += [unchecked(change, gap, HOW_TO_LIST) for gap in _gaps(listed, inventory)]
    inventory.release()
    return sorted(
        findings, key=lambda each: (_LEVELS.index(each.level), RULES.index(each.rule), each.workload)
    )


def nodes_of(cluster: Cluster, nodes: Sequence[Node], change: NodeChange) -> list[Node]:
    """The live nodes that a change acts on. Raises `ClusterError` if there are none."""
    if change.action == "create":
        return []
    found = [node for node in nodes if node.labels.get(change.pool_label) == change.pool]
    if not found:
        raise cluster.error(
            f"no node has the label {change.pool_label}={change.pool}.",
            f"Check that this is the right cluster. {_other_pools(nodes, change)}".strip(),
        )
    return found


def unchecked(change: NodeChange, cause: str, fix: str = "") -> DrainFinding:
    return DrainFinding("drain-unchecked", "", "warning", cause, "", fix, change)


def _other_pools(nodes: Iterable[Node], change: NodeChange) -> str:
    return did_you_mean(change.pool, filter(None, (node.labels.get(change.pool_label) for node in nodes)))


def _gaps(cluster: Cluster, inventory: Inventory) -> Iterator[str]:
    """A list looks the same whether these were left out of it or do not exist."""
    if not inventory.budgets:
        yield "The list has no PodDisruptionBudget. If the cluster has any, they were left out of the check."
    namespaces = {workload.namespace for workload in inventory.workloads.values()}
    if len(namespaces) == 1:
        yield f"All pods in the list are in the namespace {namespaces.pop()}. Any others were not checked."
