"""The rules for a Distributed Cloud Edge cluster and its node pools."""

import re
from datetime import datetime
from ipaddress import IPv4Network

from terraloom.plans.values import ABSENT, Block, block, blocks
from terraloom.pools.rules.common import Breaches, check_labels
from terraloom.pools.values import text, whole

CLUSTER, POOL = "google_edgecontainer_cluster", "google_edgecontainer_node_pool"
_PRIVATE_BLOCKS = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
_FREQUENCY = r"FREQ=(SECONDLY|MINUTELY|HOURLY|DAILY|WEEKLY|MONTHLY|YEARLY)"
_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)"

REFUSALS = {
    "edge-control-plane-size": "A local control plane has 1 or 3 nodes.",
    "edge-cidr": "Pods and services each take exactly one private (RFC 1918) IPv4 block.",
    "edge-exclusions": "A cluster has at most three maintenance exclusions, each with its own id.",
    "edge-window": "A window's ends are RFC 3339 times, and it ends after it starts.",
    "edge-recurrence": 'The recurrence is an RFC 5545 rule, such as "FREQ=WEEKLY;BYDAY=SA".',
}
WARNINGS = {
    "edge-own-project": "A cluster with a local control plane needs a project with no other kind of "
    "cluster in it, or data can be lost.",
    "edge-cidr-overlap": "An address in both blocks could be given to a pod and to a service.",
    "edge-admin-not-sent": "The provider plans this update but leaves it out of its request.",
}


def check_pool(pool: Block, before: Block) -> Breaches:
    """The rules that a pool breaks, given its values before the change."""
    return check_labels(block(pool, "node_config").get("labels"))


def check_cluster(cluster: Block, before: Block) -> Breaches:
    """The rules that a cluster breaks, given its values before the change."""
    for local in blocks(block(cluster, "control_plane"), "local"):
        if (nodes := whole(local.get("node_count"))) not in (None, 0, 1, 3):
            yield "edge-control-plane-size", f"the local control plane has {nodes} nodes."
        if before is ABSENT:
            yield "edge-own-project", "the cluster has a local control plane."
    yield from _check_networking(block(cluster, "networking"))
    yield from _check_maintenance(block(cluster, "maintenance_policy"))
    old, new = (
        text(block(block(side, "authorization"), "admin_users").get("username")) for side in (before, cluster)
    )
    if old and new and old != new:
        yield "edge-admin-not-sent", "the admin user changes."


def _check_networking(networking: Block) -> Breaches:
    found = []
    for name in ("cluster_ipv4_cidr_blocks", "services_ipv4_cidr_blocks"):
        cidrs = networking.get(name)
        if type(cidrs) is not list:
            continue
        if len(cidrs) != 1:
            yield "edge-cidr", f"{name} has {len(cidrs)} blocks."
        elif (cidr := text(cidrs[0], "")) is not None:
            if network := _private_network(cidr):
                found.append(network)
            else:
                yield "edge-cidr", f'{name} has "{cidr}".'
    if len(found) == 2 and found[0].overlaps(found[1]):
        yield "edge-cidr-overlap", f"the pod block {found[0]} and the service block {found[1]} overlap."


def _private_network(cidr: str) -> IPv4Network | None:
    try:
        network = IPv4Network(cidr, strict=False)
    except ValueError:
        return None
    is_private = any(network.subnet_of(IPv4Network(private)) for private in _PRIVATE_BLOCKS)
    return network if is_private and "/" in cidr else None


def _check_maintenance(policy: Block) -> Breaches:
    recurring = block(block(policy, "window"), "recurring_window")
    if recurrence := text(recurring.get("recurrence")):
        parts = recurrence.upper().removeprefix("RRULE:").rstrip(";").split(";")
        well_formed = all(re.fullmatch(r"[A-Z]+=[-+,\w]+", part) for part in parts)
        if not well_formed or not any(re.fullmatch(_FREQUENCY, part) for part in parts):
            yield "edge-recurrence", f'recurrence is "{recurrence}".'
    exclusions = blocks(policy, "maintenance_exclusions")
    ids = [name for exclusion in exclusions if (name := text(exclusion.get("id")))]
    if len(exclusions) > 3:
        yield "edge-exclusions", f"the cluster has {len(exclusions)} exclusions."
    elif len(set(ids)) < len(ids):
        yield "edge-exclusions", "two exclusions have the same id."
    for owner in (recurring, *exclusions):
        yield from _check_window(block(owner, "window"))


def _check_window(window: Block) -> Breaches:
    times = []
    for name in ("start_time", "end_time"):
        if written := text(window.get(name)):
            if time := _time(written):
                times.append(time)
            else:
                yield "edge-window", f'{name} is "{written}".'
    if len(times) == 2 and times[1] <= times[0]:
        yield "edge-window", f"a window runs from {window.get('start_time')} to {window.get('end_time')}."


def _time(written: str) -> datetime | None:
    try:
        return datetime.fromisoformat(written.upper()) if re.fullmatch(_TIME, written, re.I) else None
    except ValueError:
        return None


CHECKS = {CLUSTER: check_cluster, POOL: check_pool}
