"""Kinds of pool that no cloud's folder describes. The review names them, so that silence never means fine."""

import re
from collections.abc import Iterable, Iterator

from terraloom.plans.model import ResourceChange
from terraloom.pools.review.assessment import Assessment, Kind
from terraloom.pools.review.comparison import changed
from terraloom.pools.review.model import Cause, Effect
from terraloom.pools.review.view import PlanView, current

_POOL = re.compile(
    r"(?!google_compute_node_group|nomad_)\w+_"
    r"(node_?(pool|group)s?|machine_pool|k8s_pool|kubernetes_pool"
    r"|(container|kubernetes|cluster)\w*_worker_pool|ocean_(aws|gke|aks)\w*)(_v\d)?"
    r"|azurerm_((linux|windows|orchestrated)_)?virtual_machine_scale_set"
)
_CLUSTER = re.compile(r"kubernetes|k8s|_[a-z]?k[es]_|container\w*_cluster")
_INNER_POOLS = frozenset(["pool", "pools", "node_pool", "node_pools", "default_node_pool", "node_groups"])


def unknown_kinds(samples: Iterable[ResourceChange]) -> Iterator[tuple[str, Kind]]:
    """A kind for each sample's type that looks like a node pool, or like a cluster with pools inside."""
    for sample in samples:
        if _POOL.fullmatch(sample.type):
            yield sample.type, Kind("pool of an unknown kind", _assess, frozenset())
        elif _CLUSTER.search(sample.type) and any(current(sample).get(name) for name in _INNER_POOLS):
            yield sample.type, Kind("cluster of an unknown kind", _assess, frozenset())


def _assess(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    if change.action == "update":
        # Names only: nothing says which of an unknown kind's values are fit to show.
        result.causes = [Cause(field) for field, _ in changed(change.before, change.after)]
        result.effect = Effect.UNKNOWN
    if change.action not in ("no-op", "forget"):
        result.find([("not-reviewed", f"{change.type} is not reviewed.")])
