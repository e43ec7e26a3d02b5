"""Every rule's name, force and reason. Waivers hold these names, so a name never changes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias


class Rule(NamedTuple):
    """A rule refuses only what the cloud or its provider is known to refuse; every other one warns."""

    refuses: bool
    why: str


# What a check yields: the name of a broken rule, and a sentence about the values that break it.
Findings: TypeAlias = Iterator[tuple[str, str]]

_REFUSALS = {
    "size-min-above-max": "An autoscaler's minimum cannot be above its maximum.",
    "name-syntax": "A name starts with a lowercase letter, ends with a letter or digit, and holds only "
    "those and hyphens.",
    "name-length": "A name has at most 40 characters on GKE and 63 elsewhere; an instance group's "
    "base_instance_name has at most 58.",
    "label-syntax": "A Kubernetes key is an optional DNS prefix and /, then up to 63 letters, digits, -, _ "
    "and ., with a letter or digit at each end. A value is empty or has that same form.",
    "taint-syntax": "A taint's key and value have the form of a Kubernetes label's.",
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
    "group-percent-needs-ten": "Compute takes a percentage only for a group of 10 or more instances.",
    "group-limit-below-zones": "A regional group's fixed limit is 0, or at least its number of zones.",
    "group-recreate-limits": "RECREATE keeps each instance's name, so it cannot surge, and must be allowed "
    "to take an instance down.",
    "group-no-progress": "With no surge and nothing unavailable, no instance could be updated. The provider "
    "sends an omitted limit as 0.",
    "group-action-order": "minimal_action cannot be more disruptive than most_disruptive_allowed_action. "
    "The order is NONE, REFRESH, RESTART, REPLACE.",
    "group-action-too-weak": "Compute does not perform an update that needs more than "
    "most_disruptive_allowed_action.",
    "group-redistribution": "Redistribution deletes instances to even out the zones, so a stateful group, "
    "and the shapes BALANCED and ANY_SINGLE_ZONE, need NONE.",
    "group-stateful-method": "A stateful instance must keep its name, so the group needs RECREATE.",
    "group-stateful-autoscaler": "Compute cannot autoscale a stateful group.",
    "group-versions": "A group runs at most two versions.",
    "group-min-ready": "min_ready_sec is from 0 to 3600.",
    "aws-surge-limit": "GKE on AWS updates at most 20 nodes at once.",
    "aws-spot-instance-type": "spot_config lists the instance types, so instance_type must be left out.",
    "aws-taint-effect": "The effects are NO_SCHEDULE, PREFER_NO_SCHEDULE and NO_EXECUTE; the provider does "
    "not check them.",
    "aws-architecture": "An update cannot move a pool between x86 and Arm. Make a new pool.",
    "edge-control-plane-size": "A local control plane has 1 or 3 nodes.",
    "edge-cidr": "Pods and services each take exactly one private (RFC 1918) IPv4 block.",
    "edge-exclusions": "A cluster has at most three maintenance exclusions, each with its own id.",
    "edge-window": "A window's ends are RFC 3339 times, and it ends after it starts.",
    "edge-recurrence": 'The recurrence is an RFC 5545 rule, such as "FREQ=WEEKLY;BYDAY=SA".',
}

_WARNINGS = {
    "size-fights-autoscaler": "Each apply undoes the autoscaler's work. Leave the size out, or put it in "
    "ignore_changes.",
    "gke-name-at-limit": "GKE's error text asks for fewer than 40 characters, while the provider allows 40.",
    "gke-surge-limit": "GKE upgrades at most 100 nodes at once, and may refuse larger limits.",
    "gke-no-progress": "With no surge and nothing unavailable, GKE has no way to replace a node.",
    "gke-two-batch-sizes": "The API has room for one batch size, a count or a percentage.",
    "gke-no-drain": "With a batch size of 0, GKE deletes the old nodes without draining them in batches.",
    "gke-long-soak": "GKE ends the soak after 7 days.",
    "gke-google-label": "GKE manages many labels under cloud.google.com/, and refuses those.",
    "gke-pod-range-headroom": "Nodes that the autoscaler or a rollout adds need pod addresses too.",
    "gke-version-drift": "Once GKE runs another version than this text, every plan shows a change.",
    "group-omitted-limit": "The provider sends an omitted limit as 0, not as the API's default of one "
    "instance for each zone.",
    "aws-end-of-service": "GKE on AWS shuts down on 17 March 2027. Plan a move.",
    "aws-size-range": "The API text asks for 1 to 50 nodes, while the guides allow 0 and more.",
    "edge-own-project": "A cluster with a local control plane needs a project with no other kind of "
    "cluster in it, or data can be lost.",
    "edge-cidr-overlap": "An address in both blocks could be given to a pod and to a service.",
    "edge-admin-not-sent": "The provider plans this update but leaves it out of its request.",
    "digitalocean-min-zero": "DigitalOcean has refused a minimum of 0 outside a preview.",
    "digitalocean-zero-not-sent": "The provider never sends an update to 0 nodes, so the nodes stay.",
}

RULES = {name: Rule(True, why) for name, why in _REFUSALS.items()} | {
    name: Rule(False, why) for name, why in _WARNINGS.items()
}
