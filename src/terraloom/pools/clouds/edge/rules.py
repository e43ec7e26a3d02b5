"""The rules for a Distributed Cloud Edge cluster and its node pools."""

from __future__ import annotations

import re
from datetime import datetime
from typing import TYPE_CHECKING

from terraloom.plans.values import ABSENT, Block, block, blocks
from terraloom.pools.rules.catalog import Findings
from terraloom.pools.rules.common import check_labels
from terraloom.pools.values import text, whole

if TYPE_CHECKING:
    from ipaddress import IPv4Network

_PRIVATE_BLOCKS = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
_FREQUENCY = r"FREQ=(SECONDLY|MINUTELY|HOURLY|DAILY|WEEKLY|MONTHLY|YEARLY)"
_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)"


def check_pool(pool: Block, before: Block) -> Findings:
    return check_labels(block(pool, "node_config").get("labels"))


def check_cluster(cluster: Block, before: Block) -> Findings:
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


def _check_networking(networking: Block) -> Findings:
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
    from ipaddress import IPv4Network

    try:
        network = IPv4Network(cidr, strict=False)
    except ValueError:
        return None
    is_private = any(network.subnet_of(IPv4Network(private)) for private in _PRIVATE_BLOCKS)
    return network if is_private and "/" in cidr else None


def _check_maintenance(policy: Block) -> Findings:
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


def _check_window(window: Block) -> Findings:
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
