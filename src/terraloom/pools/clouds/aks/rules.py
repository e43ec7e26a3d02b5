"""The rules for an AKS pool, on its own or as its cluster's default pool."""

import re
from collections.abc import Iterator
from typing import Any

from terraloom.plans.values import ABSENT, UNKNOWN, Block, block, blocks
from terraloom.pools.rules.common import (
    Breaches,
    check_downgrade,
    check_labels,
    check_minor_step,
    check_range,
    check_taints,
)
from terraloom.pools.values import sent, text, version, whole

POOL, CLUSTER = "azurerm_kubernetes_cluster_node_pool", "azurerm_kubernetes_cluster"
TEMPORARY_NAME = "temporary_name_for_rotation"
SPOT_KEY = "kubernetes.azure.com/scalesetpriority"
_NAME = re.compile(r"[a-z][a-z0-9]{0,11}")
_TAINT = re.compile(r"([^=:]*)(?:=([^:]*))?:(NoSchedule|PreferNoSchedule|NoExecute)")
_MACHINE = re.compile(r"standard_([a-z]+)(\d{1,4})", re.IGNORECASE)
_MOST_NODES = 1000

REFUSALS = {
    "aks-name": "An AKS pool's name is a lowercase letter and up to 11 more letters or digits, and on "
    "Windows at most 6 in all.",
    "aks-spot-only": "The provider refuses this during apply unless priority is Spot, after a replacement "
    "has deleted the old pool.",
    "aks-autoscaling": "During apply the provider takes limits only with auto_scaling_enabled, and then "
    "needs a maximum. A default pool also needs a minimum, and a node_count within them that never changes.",
    "aks-linux-config": "The provider refuses linux_os_config on a Windows pool during apply.",
    "aks-system-pool": "A system pool runs Linux on regular machines, has a node and room for 30 pods on "
    "each, and upgrades by surge.",
    "aks-upgrade-settings": "An upgrade must be able to take a node, and a drain gets from 5 to 1,440 "
    "minutes.",
    "aks-pool-size": "An AKS pool has at most 1,000 nodes, its surge included, and 10 to 250 pods on each.",
    "aks-reserved-label": "AKS refuses node labels that it or Kubernetes owns.",
    "aks-version-skew": "An AKS pool is at most three minor versions behind its control plane.",
    "aks-rotation-needs-name": "The plan passes, and the apply then fails. Set it to a name that no pool "
    "has.",
    "aks-rotation-own-name": "The provider deletes the pool, creates it and deletes it again, so none is "
    "left.",
    "aks-rotation-name-taken": "The provider takes that pool for a leftover, and deletes it at the end.",
    "aks-rotation-name-shared": "Each rotation would use and delete the other's temporary pool.",
}
WARNINGS = {
    "aks-temporary-name": "The next rotation would delete that pool. Choose a name that no pool has.",
    "aks-small-system-pool": "Microsoft asks for two nodes of four vCPUs in a system pool, and no B series.",
}


def check_pool(pool: Block, before: Block) -> Breaches:
    """The rules that a pool breaks, given its values before the change."""
    is_windows, is_spot = pool.get("os_type") == "Windows", pool.get("priority") == "Spot"
    for field in ("name", TEMPORARY_NAME):
        if (name := text(pool.get(field))) and (not _NAME.fullmatch(name) or (is_windows and len(name) > 6)):
            yield "aks-name", f'{field} is "{name}".'
    if text(pool.get("priority"), "Regular") == "Regular":
        if text(pool.get("eviction_policy")):
            yield "aks-spot-only", "eviction_policy is set."
        if type(price := pool.get("spot_max_price")) in (int, float) and price not in (-1, 0):
            yield "aks-spot-only", "spot_max_price is set."
    if is_windows and blocks(pool, "linux_os_config"):
        yield "aks-linux-config", "linux_os_config is set, and os_type is Windows."
    yield from _check_size(pool, before)
    yield from _check_upgrade(pool)
    yield from _check_labels_and_taints(pool, is_spot=is_spot)
    yield from check_downgrade(pool, before, "orchestrator_version")
    if pool.get("mode") == "System":
        yield from _check_system(pool, before)


def check_default_pool(pool: Block, before: Block) -> Breaches:
    """The same, and what the provider asks only of a default pool."""
    yield from (breach for breach in check_pool(pool, before) if breach[0] != "size-fights-autoscaler")
    if pool.get("auto_scaling_enabled") is not True:
        return
    count, least, most = (
        whole(sent(pool, before, "node_count")),
        whole(pool.get("min_count")),
        whole(pool.get("max_count")),
    )
    if count is not None and before is not ABSENT:
        yield "aks-autoscaling", "node_count changes in an autoscaled default pool."
    elif count and least and most and least <= most and not least <= count <= most:
        yield "aks-autoscaling", f"node_count is {count}, and the limits are {least} and {most}."


def check_cluster(cluster: Block, before: Block) -> Breaches:
    """The rules that a cluster's control plane breaks. Under long-term support it may skip versions."""
    if text(cluster.get("support_plan"), "KubernetesOfficial") == "KubernetesOfficial":
        running = text(before.get("current_kubernetes_version")) or before.get("kubernetes_version")
        yield from check_minor_step(cluster, before, "kubernetes_version", running)


def check_skew(nodes: object, control_plane: object) -> Breaches:
    """A pool is not too far behind its control plane."""
    mine, theirs = version(nodes), version(control_plane)
    if mine and theirs and mine[0] == theirs[0] and theirs[1] - mine[1] > 3:
        yield "aks-version-skew", f"the pool has {nodes}, and the control plane {control_plane}."


def taints_of(pool: Block) -> Iterator[Block]:
    """Each of a pool's taints with its key, value and effect; UNKNOWN for one that cannot be read."""
    written = pool.get("node_taints")
    for taint in written if type(written) is list else ():
        found = _TAINT.fullmatch(text(taint) or "")
        yield {"key": found[1], "value": found[2] or "", "effect": found[3]} if found else UNKNOWN


def read_limit(written: object) -> tuple[int, bool] | None:
    """A limit such as "3" or "33%", as its number and whether that is a percentage."""
    found = re.fullmatch(r"(\d{1,9})(%?)", text(written) or "", re.ASCII)
    return (int(found[1]), bool(found[2])) if found else None


def _check_size(pool: Block, before: Block) -> Breaches:
    scales, most = pool.get("auto_scaling_enabled"), whole(pool.get("max_count"), 0)
    if scales is True:
        if most == 0:
            yield "aks-autoscaling", "auto_scaling_enabled is true, and there is no max_count."
        else:
            yield from check_range(pool, "min_count", "max_count")
        if before is not ABSENT and (count := whole(sent(pool, before, "node_count"))) is not None:
            yield "size-fights-autoscaler", f"node_count sets an autoscaled pool to {count}."
    elif (scales is None or scales is False) and (most or whole(pool.get("min_count"))):
        yield "aks-autoscaling", "min_count or max_count is set, and auto_scaling_enabled is not."
    if (pods := whole(pool.get("max_pods"))) and not 10 <= pods <= 250:
        yield "aks-pool-size", f"max_pods is {pods}."


def _check_upgrade(pool: Block) -> Breaches:
    settings = block(pool, "upgrade_settings")
    surge, unavailable = (read_limit(settings.get(name) or "0") for name in ("max_surge", "max_unavailable"))
    is_set = settings.get("max_surge") or settings.get("max_unavailable")
    if is_set and surge and unavailable and not surge[0] + unavailable[0]:
        yield "aks-upgrade-settings", "neither max_surge nor max_unavailable is above 0."
    if (minutes := whole(settings.get("drain_timeout_in_minutes"))) and not 5 <= minutes <= 1440:
        yield "aks-upgrade-settings", f"drain_timeout_in_minutes is {minutes}."
    nodes = whole(pool.get("node_count")) or 0
    extra = 0 if surge is None else -(-nodes * surge[0] // 100) if surge[1] else min(surge[0], nodes)
    if nodes + extra > _MOST_NODES:
        yield "aks-pool-size", f"the pool has {nodes:,} nodes, and a surge of {extra:,}."


def _check_labels_and_taints(pool: Block, *, is_spot: bool) -> Breaches:
    labels: Any = pool.get("node_labels")
    yield from check_labels(labels)
    for key in filter(text, labels) if type(labels) is dict else ():
        # A spot pool has to repeat the label that AKS gives it, or every plan would take it away.
        is_own = key == SPOT_KEY and (is_spot or text(pool.get("priority"), "") is None)
        if key.startswith(("kubernetes.azure.com/", "kubernetes.io/")) and not is_own:
            yield "aks-reserved-label", f'a node label has the key "{key}".'
    written = pool.get("node_taints")
    for words, taint in zip(written if type(written) is list else (), taints_of(pool), strict=True):
        if taint is not UNKNOWN:
            yield from check_taints([taint])
        elif text(words):
            yield "taint-syntax", f'"{words}" is not written as key=value:NoSchedule.'


def _check_system(pool: Block, before: Block) -> Breaches:
    scales = pool.get("auto_scaling_enabled")
    least = (
        whole(pool.get("min_count"), 0)
        if scales is True
        else None
        if scales
        else whole(pool.get("node_count"))
    )
    faults = {
        "os_type is Windows": pool.get("os_type") == "Windows",
        "priority is Spot": pool.get("priority") == "Spot",
        "max_pods is below 30": 0 < (whole(pool.get("max_pods")) or 0) < 30,
        "max_unavailable is set": (read_limit(block(pool, "upgrade_settings").get("max_unavailable")) or [0])[
            0
        ],
        "it can have no node": least == 0,
    }
    yield from (
        ("aks-system-pool", f"the mode is System, and {fault}.") for fault, is_so in faults.items() if is_so
    )
    machine = _MACHINE.match(text(sent(pool, before, "vm_size")) or "")
    # In the older D series the number is not that of the vCPUs.
    if machine and (machine[1].upper() == "B" or (int(machine[2]) < 4 and "_v2" not in machine.string)):
        yield "aks-small-system-pool", f"vm_size is {machine.string}."
    if least == 1 and (before is ABSENT or sent(pool, before, "min_count" if scales else "node_count")):
        yield "aks-small-system-pool", "the pool can have only one node."


CHECKS = {POOL: check_pool, CLUSTER: check_cluster}
