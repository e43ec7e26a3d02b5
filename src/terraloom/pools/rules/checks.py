"""Cross-field rules, written once over provider-shaped values. They skip whatever is unknown.

A check takes a resource's values and its values before the change, which are ABSENT for a new resource.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from terraloom.plans.findings import Finding
from terraloom.plans.values import ABSENT, Block
from terraloom.pools.clouds.digitalocean import rules as digitalocean
from terraloom.pools.clouds.edge import rules as edge
from terraloom.pools.clouds.gke import rules as gke
from terraloom.pools.clouds.gke_on_aws import rules as aws
from terraloom.pools.clouds.instance_groups import rules as groups
from terraloom.pools.rules.catalog import RULES, Findings

Check: TypeAlias = Callable[[Block, Block], Findings]

CHECKS: Mapping[str, Check] = {
    "google_container_node_pool": gke.check_pool,
    "google_container_aws_node_pool": aws.check_pool,
    "google_edgecontainer_cluster": edge.check_cluster,
    "google_edgecontainer_node_pool": edge.check_pool,
    "google_compute_instance_group_manager": groups.check_zonal_group,
    "google_compute_region_instance_group_manager": groups.check_regional_group,
    "digitalocean_kubernetes_node_pool": digitalocean.check_pool,
}


def finding(rule: str, message: str, address: str = "") -> Finding:
    refuses, why = RULES[rule]
    return Finding(address, rule, message, "rule" if refuses else "warning", why)


def check(resource_type: str, values: dict[str, Any], before: dict[str, Any] | None = None) -> list[Finding]:
    """The rules that a resource breaks. A type that is not a pool breaks none."""
    if resource_type not in CHECKS:
        return []
    return [finding(*each) for each in CHECKS[resource_type](values, before or ABSENT)]
