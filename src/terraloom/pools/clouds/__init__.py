"""One folder for each place that a pool can run. Each part of one loads when it is first needed.

`construct.py` has the constructs. `rules.py` has `REFUSALS` and `WARNINGS` (each rule's reason, by its name)
and `CHECKS` (by resource type). `review.py` has `KINDS` (a `Kind` by resource type). `nodes.py`, where
the nodes are known to carry their pool's name, has `DRAINS` for the drain check.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# A folder: the resource types of its pools and clusters, and the names that `terraloom.pools` takes from it.
CLOUDS = {
    "aks": ("azurerm_kubernetes_cluster azurerm_kubernetes_cluster_node_pool", "AksPool AksUpgrade"),
    "digitalocean": ("digitalocean_kubernetes_cluster digitalocean_kubernetes_node_pool", "DigitalOceanPool"),
    "edge": (
        "google_edgecontainer_cluster google_edgecontainer_node_pool",
        "EdgeCluster EdgePool Exclusion LocalControlPlane Maintenance RemoteControlPlane",
    ),
    "eks": ("aws_autoscaling_group aws_eks_cluster aws_eks_node_group", "EksPool EksUpdate"),
    "gke": ("google_container_cluster google_container_node_pool", "GkePool"),
    "gke_on_aws": ("google_container_aws_cluster google_container_aws_node_pool", "GkeOnAwsPool"),
    "instance_groups": (
        "google_compute_instance_group_manager google_compute_region_instance_group_manager",
        "RegionalInstanceGroup ZonalInstanceGroup",
    ),
}
CLOUD_OF = {kind: cloud for cloud, (kinds, _) in CLOUDS.items() for kind in kinds.split()}


@cache
def part_of(cloud: str, part: str) -> ModuleType:
    """A cloud's "rules", "review" or "nodes" module."""
    return import_module(f"{__name__}.{cloud}.{part}")


def has_part(cloud: str, part: str) -> bool:
    """Whether a cloud's folder has a module."""
    return find_spec(f"{__name__}.{cloud}.{part}") is not None
