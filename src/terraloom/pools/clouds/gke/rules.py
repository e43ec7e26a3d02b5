"""The rules for a GKE node pool, on its own or inside a cluster."""

import re
from typing import Any

from terraloom.plans.values import ABSENT, Block, block, blocks
from terraloom.pools.forecasts import GKE_LONGEST_SOAK, GKE_MOST_AT_ONCE
from terraloom.pools.rules.common import Breaches, check_labels, check_name, check_range, check_taints
from terraloom.pools.values import length, sent, text, version, whole

POOL, DEFAULT_NAME = "google_container_node_pool", "default-pool"
_LONGEST_NAME = 40
_NAME_SUFFIX = 26
_MOST_PER_ZONE = 1000
_LARGER_DISK_FROM = (1, 36, 3, 1480000)
_RESERVED_LABELS = ("kubernetes.io/", "k8s.io/", "node-role.kubernetes.io/")
_GPU_SERIES = dict.fromkeys(["k80", "p4", "p100", "t4", "v100"], "n1")
_GPU_SERIES |= {"l4": "g2", "a100": "a2", "h100": "a3", "h200": "a3", "b200": "a4", "6000": "g4"}
# For a machine series, how the names of the boot disks that it cannot have begin.
_NO_DISK = dict.fromkeys(
    ["a4", "a4x", "c4", "c4a", "c4d", "g4", "h4d", "m4", "n4", "n4a", "n4d", "x4"], "pd-"
)
_NO_DISK |= dict.fromkeys(["a3", "c3", "c3d", "g2", "h3", "m3", "z3"], "pd-standard")
_NO_DISK |= dict.fromkeys(["e2", "n1"], "hyperdisk")
_API_DURATION = re.compile(r"\d+(\.\d{1,9})?s")

REFUSALS = {
    "gke-name-and-prefix": "The provider refuses the pair during apply, after a replacement has deleted "
    "the old pool.",
    "gke-name-prefix-length": "Provider 7 adds 26 characters to the prefix, and GKE takes at most 40. "
    "Provider 8 takes a prefix of up to 31.",
    "gke-two-node-counts": "The provider refuses node_count with initial_node_count during apply, after a "
    "replacement has deleted the old pool.",
    "gke-strategy-mismatch": "During apply the provider takes surge limits only with SURGE, and "
    "blue_green_settings only with BLUE_GREEN.",
    "gke-mixed-limits": "GKE takes limits for each zone or for the whole pool, never both.",
    "gke-nodes-per-zone": "A GKE pool has at most 1,000 nodes in a zone.",
    "gke-duration": 'GKE takes a duration as seconds, such as "600s".',
    "gke-disk-size": "GKE's smallest boot disk is 12 GB, and 15 GB from version 1.36.3-gke.1480000.",
    "gke-labels-size": "GKE takes at most 1,024 characters of node labels.",
    "gke-reserved-label": "GKE refuses node labels that Kubernetes or its sandbox owns.",
    "gke-pods-per-node": "A GKE node holds from 8 to 512 pods.",
    "gke-pod-range-size": "A pool's pod range is /24 or larger, and each node takes a block of twice its "
    "pods, rounded up to a power of two.",
    "gke-node-version-on-create": "The provider refuses the pair during apply unless both name the same "
    "version.",
    "gke-default-pool-removed": "The provider deletes the pool named default-pool at once, and fails if "
    "there is none. Use inline pools or remove_default_node_pool, not both.",
    "gke-no-default-pool": "A cluster's node_version and node_config go to the pool named default-pool, so "
    "the apply fails. Set them on each pool.",
}
WARNINGS = {
    "gke-starts-empty": "The autoscaler adds nodes only for pods that wait. Set initial_node_count.",
    "gke-size-outside-limits": "The apply does not resize the pool, and the autoscaler may leave it so for "
    "long.",
    "gke-channel-auto-upgrade": "GKE has refused a pool without auto-upgrade in a cluster on a release "
    "channel.",
    "gke-disk-type": "Each machine series takes only some disk types. The newest take only Hyperdisk.",
    "gke-gpu-machine": "Each GPU model comes in one machine series, and the default machine takes none.",
    "gke-inline-not-sent": "The provider plans an inline pool's new machine or disk and never sends it. Use "
    "a google_container_node_pool.",
    "gke-name-at-limit": "GKE's error text asks for fewer than 40 characters, while the provider allows 40.",
    "gke-surge-limit": "GKE upgrades at most 100 nodes at once, and may refuse larger limits.",
    "gke-no-progress": "With no surge and nothing unavailable, GKE has no way to replace a node.",
    "gke-two-batch-sizes": "The API has room for one batch size, a count or a percentage.",
    "gke-no-drain": "With a batch size of 0, GKE deletes the old nodes without draining them in batches.",
    "gke-long-soak": "GKE ends the soak after 7 days.",
    "gke-google-label": "GKE manages many labels under cloud.google.com/, and refuses those.",
    "gke-pod-range-headroom": "Nodes that the autoscaler or a rollout adds need pod addresses too.",
    "gke-version-drift": "Once GKE runs another version than this text, every plan shows a change.",
}


def check_pool(pool: Block, before: Block) -> Breaches:
    """The rules that a pool breaks, given its values before the change."""
    if before is ABSENT:
        yield from _check_name(pool)
    yield from _check_size(pool, before)
    if (settings := block(pool, "upgrade_settings")) is not ABSENT:
        yield from _check_upgrade(pool, settings, block(before, "upgrade_settings"))
    yield from _check_nodes(pool, before)
    yield from _check_pods(pool)
    if pinned := text(sent(pool, before, "version")):
        if block(pool, "management").get("auto_upgrade") is True:
            yield "gke-version-drift", "version is pinned while auto_upgrade is on."
        elif "-gke." not in pinned:
            yield "gke-version-drift", f'version "{pinned}" is not a full GKE version.'


def pod_range_capacity(prefix_length: int, pods_per_node: int) -> int:
    """How many nodes a pod range holds."""
    node_prefix = 31 - (pods_per_node - 1).bit_length()
    return 1 << node_prefix - prefix_length if node_prefix >= prefix_length else 0


def _check_name(pool: Block) -> Breaches:
    name, prefix = text(pool.get("name")), text(pool.get("name_prefix"))
    if name and prefix:
        yield "gke-name-and-prefix", "name and name_prefix are both set."
    yield from check_name(name, _LONGEST_NAME)
    size = len(name) if name else len(prefix) + _NAME_SUFFIX if prefix else 0
    if size == _LONGEST_NAME:
        yield "gke-name-at-limit", "the pool's name will have 40 characters."
    elif prefix and not name and size > _LONGEST_NAME:
        rule = "gke-name-prefix-length" if len(prefix) <= 31 else "name-length"
        yield rule, f"name_prefix has {len(prefix)} characters, which makes a name of {size}."


def _check_size(pool: Block, before: Block) -> Breaches:
    count = whole(sent(pool, before, "node_count"))
    initial = whole(sent(pool, before, "initial_node_count"))
    if count and initial:
        yield "gke-two-node-counts", "node_count and initial_node_count are both set."
    most = count or initial or 0
    scaling = block(pool, "autoscaling")
    if type(scaling) is dict and scaling is not ABSENT:
        zone_most = whole(scaling.get("max_node_count"))
        total_most = whole(scaling.get("total_max_node_count"))
        by_zone = zone_most or whole(scaling.get("min_node_count"))
        in_total = total_most or whole(scaling.get("total_min_node_count"))
        if by_zone and in_total:
            yield "gke-mixed-limits", "autoscaling has both per-zone and total_ limits."
        elif by_zone:
            yield from check_range(scaling, "min_node_count", "max_node_count")
        elif in_total:
            yield from check_range(scaling, "total_min_node_count", "total_max_node_count")
        if count is not None:
            yield "size-fights-autoscaler", f"node_count sets an autoscaled pool to {count} in each zone."
        if before is ABSENT:
            yield from check_start(pool)
        elif count is None and sent(pool, before, "autoscaling"):
            yield from _check_running_size(pool, scaling)
        zones = length(pool.get("node_locations"))
        most = max(most, zone_most or 0, -(-total_most // zones) if total_most and zones else 0)
    if most > _MOST_PER_ZONE:
        yield "gke-nodes-per-zone", f"the pool asks for up to {most:,} nodes in a zone."


def _check_running_size(pool: Block, scaling: Block) -> Breaches:
    per_zone, zones = whole(pool.get("node_count")), length(pool.get("node_locations"))
    for prefix, running in (("", per_zone), ("total_", per_zone and zones and per_zone * zones)):
        least, most = (whole(scaling.get(f"{prefix}{end}_node_count")) for end in ("min", "max"))
        if running is not None and most and not (least or 0) <= running <= most:
            runs = f"{running:,} nodes{' in each zone' * (not prefix)}"
            yield (
                "gke-size-outside-limits",
                f"the pool runs {runs}, and its new limits are {least or 0} and {most}.",
            )


def _check_upgrade(pool: Block, settings: Block, before: Block) -> Breaches:
    strategy = text(settings.get("strategy"), "SURGE")
    if strategy == "SURGE":
        if blocks(settings, "blue_green_settings") and sent(settings, before, "blue_green_settings"):
            yield "gke-strategy-mismatch", "blue_green_settings is set, but the strategy is SURGE."
        surge, unavailable = whole(settings.get("max_surge")), whole(settings.get("max_unavailable"))
        if (at_once := (surge or 0) + (unavailable or 0)) > GKE_MOST_AT_ONCE:
            yield "gke-surge-limit", f"max_surge and max_unavailable add up to {at_once}."
        elif surge == 0 and unavailable == 0:
            yield "gke-no-progress", "max_surge and max_unavailable are both 0."
    elif strategy == "BLUE_GREEN":
        for name in ("max_surge", "max_unavailable"):
            value, old = whole(settings.get(name)), whole(before.get(name), 0)
            if value is not None and old is not None and value != old:
                yield "gke-strategy-mismatch", f"{name} is set, but the strategy is BLUE_GREEN."
        yield from _check_blue_green(pool, block(settings, "blue_green_settings"))


def _check_blue_green(pool: Block, settings: Block) -> Breaches:
    policy = block(settings, "standard_rollout_policy")
    count, share = whole(policy.get("batch_node_count")), policy.get("batch_percentage")
    has_share = type(share) in (int, float) and share != 0
    if count and has_share:
        yield "gke-two-batch-sizes", "batch_node_count and batch_percentage are both set."
    elif count == 0 and whole(share, 0) == 0:
        yield "gke-no-drain", "the batch size is 0."
    nodes = (whole(pool.get("node_count")) or 1) * (length(pool.get("node_locations")) or 1)
    batches = -(-nodes // count) if count and count > 0 else 1
    soak = 0.0
    soaks = (policy, "batch_soak_duration", batches), (settings, "node_pool_soak_duration", 1)
    for owner, name, times in soaks:
        if duration := text(owner.get(name)):
            if _API_DURATION.fullmatch(duration):
                soak += float(duration[:-1]) * times
            else:
                yield "gke-duration", f'{name} is "{duration}".'
    if soak > GKE_LONGEST_SOAK.total_seconds():
        yield "gke-long-soak", f"the soak adds up to {soak / 86400:.1f} days."


def _check_nodes(pool: Block, before: Block) -> Breaches:
    nodes, old_nodes = block(pool, "node_config"), block(before, "node_config")
    for disk in (whole(nodes.get("disk_size_gb")), whole(block(nodes, "boot_disk").get("size_gb"))):
        if (
            disk
            and disk < 15
            and disk < (least := 15 if version(pool.get("version")) >= _LARGER_DISK_FROM else 12)
        ):
            # It runs with that size, or this is the copy in state that lags behind the configured one.
            if before is not ABSENT and disk in _disk_sizes(old_nodes):
                continue
            yield "gke-disk-size", f"the boot disk has {disk} GB, and the least is {least}."
            break
    if (
        nodes.get("machine_type") != old_nodes.get("machine_type")
        or before is ABSENT
        or sent(nodes, old_nodes, "disk_type")
    ):
        yield from _check_disk_type(nodes)
        if nodes.get("guest_accelerator"):
            yield from check_gpus(nodes)
    yield from check_taints(blocks(nodes, "taint"))
    labels = sent(nodes, old_nodes, "labels")
    if type(labels) is dict:
        yield from check_labels(labels)
        yield from _check_label_keys(labels, block(old_nodes, "labels"))


def _disk_sizes(nodes: Block) -> set[int | None]:
    return {whole(nodes.get("disk_size_gb")), whole(block(nodes, "boot_disk").get("size_gb"))}


def check_start(pool: Block) -> Breaches:
    """A new autoscaled pool with a minimum has a size to start from."""
    scaling = block(pool, "autoscaling")
    least = whole(scaling.get("min_node_count")) or whole(scaling.get("total_min_node_count"))
    if least and whole(pool.get("node_count"), 0) == whole(pool.get("initial_node_count"), 0) == 0:
        yield "gke-starts-empty", f"the pool has a minimum of {least}, and is created with no nodes."


def check_gpus(nodes: Block) -> Breaches:
    """The machine is of the series that its GPUs come in."""
    machine = text(nodes.get("machine_type"), "e2-medium")
    for gpu in blocks(nodes, "guest_accelerator") if machine else ():
        model = text(gpu.get("type")) or ""
        series = next((series for word, series in _GPU_SERIES.items() if word in model.split("-")), None)
        if series and whole(gpu.get("count")) != 0 and machine and _series(machine) != series:
            yield (
                "gke-gpu-machine",
                f"the GPU {model} needs an {series.upper()} machine, and the pool has {machine}.",
            )


def _check_disk_type(nodes: Block) -> Breaches:
    disk = text(nodes.get("disk_type")) or text(block(nodes, "boot_disk").get("disk_type"))
    if (
        disk
        and (machine := text(nodes.get("machine_type")))
        and disk.startswith(_NO_DISK.get(_series(machine), " "))
    ):
        yield "gke-disk-type", f"a {machine} does not boot from {disk}."


def _series(machine: str) -> str:
    return "n1" if machine.startswith("custom-") else machine.partition("-")[0]


def _check_label_keys(labels: dict[str, Any], before: Block) -> Breaches:
    size = 0
    for key, value in labels.items():
        if text(key) is None:
            continue
        size += len(key) + len(text(value) or "")
        # GKE adds labels of its own, which state then holds.
        if "/" not in key or before.get(key) is not None:
            continue
        if key.startswith(_RESERVED_LABELS) or key == "sandbox.gke.io/runtime":
            yield "gke-reserved-label", f'a node label has the key "{key}".'
        elif key.startswith("cloud.google.com/") and key != "cloud.google.com/compute-class":
            yield "gke-google-label", f'a node label has the key "{key}".'
    if size > 1024:
        yield "gke-labels-size", f"the node labels have {size:,} characters."


def _check_pods(pool: Block) -> Breaches:
    pods = whole(pool.get("max_pods_per_node"))
    if pods and not 8 <= pods <= 512:
        yield "gke-pods-per-node", f"max_pods_per_node is {pods}."
        return
    cidr = text(block(pool, "network_config").get("pod_ipv4_cidr_block"))
    found = re.search(r"/(\d\d?)$", cidr, re.ASCII) if cidr else None
    if not found:
        return
    if (prefix := int(found[1])) > 24:
        yield "gke-pod-range-size", f"the pod range is a /{prefix}."
    elif pods:
        capacity = pod_range_capacity(prefix, pods)
        least, peak = _node_bounds(pool)
        holds = f"a /{prefix} holds {capacity:,} nodes of {pods} pods"
        if least > capacity:
            yield "gke-pod-range-size", f"{holds}, and the pool has {least:,}."
        elif peak > capacity:
            yield "gke-pod-range-headroom", f"{holds}, and the pool can reach {peak:,}."


def _node_bounds(pool: Block) -> tuple[int, int]:
    """Nodes that the pool surely needs, and that it can reach in a rollout. Unknown values count as none."""
    scaling, settings = block(pool, "autoscaling"), block(pool, "upgrade_settings")
    zones = length(pool.get("node_locations")) or 1
    least = zones * (whole(pool.get("node_count")) or whole(pool.get("initial_node_count")) or 0)
    by_zone, in_total = (whole(scaling.get(name)) or 0 for name in ("max_node_count", "total_max_node_count"))
    most = max(least, zones * by_zone, in_total)
    if text(settings.get("strategy")) == "BLUE_GREEN":
        return least, 2 * most
    return least, most + min(whole(settings.get("max_surge"), 1) or 0, most)


CHECKS = {POOL: check_pool}
