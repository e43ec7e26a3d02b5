# The table reads best with one case to a line.
# ruff: noqa: E501
import copy
import re

import pytest
from support import ROOT

from terraloom.plans.values import UNKNOWN
from terraloom.pools import RULES, check
from terraloom.pools.clouds import CLOUDS, part_of
from terraloom.pools.clouds.gke.rules import pod_range_capacity

GKE, AWS = "google_container_node_pool", "google_container_aws_node_pool"
ZONAL, REGIONAL = "google_compute_instance_group_manager", "google_compute_region_instance_group_manager"
EDGE, DO = "google_edgecontainer_cluster", "digitalocean_kubernetes_node_pool"
CHECKS = {kind: run for cloud in CLOUDS for kind, run in part_of(cloud, "rules").CHECKS.items()}


def nodes(**fields):
    return {"node_config": fields}


def scaling(**fields):
    return {"autoscaling": fields}


def upgrade(**fields):
    return {"upgrade_settings": fields}


def blue_green(soak="0s", **policy):
    settings = {"node_pool_soak_duration": soak, "standard_rollout_policy": policy}
    return upgrade(strategy="BLUE_GREEN", blue_green_settings=settings)


def pods(prefix, **fields):
    return {
        "max_pods_per_node": 110,
        "network_config": {"pod_ipv4_cidr_block": f"10.0.0.0/{prefix}"},
        **fields,
    }


def policy(**fields):
    base = {
        "type": "PROACTIVE",
        "minimal_action": "REPLACE",
        "max_surge_fixed": 3,
        "max_unavailable_fixed": 3,
    }
    return {"update_policy": base | fields}


def networking(pod_blocks, services="10.200.0.0/16"):
    return {"networking": {"cluster_ipv4_cidr_blocks": pod_blocks, "services_ipv4_cidr_blocks": [services]}}


def maintenance(*ids, end="2027-01-02T06:00:00Z", recurrence="FREQ=WEEKLY;BYDAY=SA,SU"):
    window = {"start_time": "2027-01-02T02:00:00Z", "end_time": end}
    return {
        "maintenance_policy": {
            "window": {"recurring_window": {"window": window, "recurrence": recurrence}},
            "maintenance_exclusions": [{"id": name} for name in ids],
        }
    }


def admin(name):
    return {"authorization": {"admin_users": {"username": name}}}


def local(count):
    return {"control_plane": {"local": {"node_count": count}}}


def aws_surge(surge):
    return {"update_settings": {"surge_settings": {"max_surge": surge, "max_unavailable": 1}}}


def aws_taint(effect):
    return {"config": {"taints": [{"key": "a", "value": "b", "effect": effect}]}}


def labels_of(size):
    labels = {f"key{index:05}": "v" * 56 for index in range(15)}
    return nodes(labels=labels | {"last-one0": "v" * (size - 15 * 64 - 9)})


STATEFUL = {"stateful_disk": [{"device_name": "data"}]}
SCALED = {"autoscaling_policy": {"min_replicas": 1, "max_replicas": 2}}
RECREATE = {"replacement_method": "RECREATE", "max_surge_fixed": 0}
PERCENT = policy(max_surge_fixed=None, max_surge_percent=20)

# The rule, the resource type, values just inside its limit, values just past it, and those before the change.
CASES = [
    ("size-min-above-max", GKE, scaling(min_node_count=3, max_node_count=3), scaling(min_node_count=4, max_node_count=3)),
    ("size-min-above-max", GKE, scaling(total_min_node_count=1, total_max_node_count=1), scaling(total_min_node_count=1)),
    ("size-min-above-max", AWS, scaling(min_node_count=2, max_node_count=2), scaling(min_node_count=3, max_node_count=2)),
    ("size-min-above-max", DO, {"min_nodes": 3, "max_nodes": 2}, {"auto_scale": True, "min_nodes": 3, "max_nodes": 2}),
    ("size-min-above-max", ZONAL, SCALED, {"autoscaling_policy": {"min_replicas": 3, "max_replicas": 2}}),
    ("size-fights-autoscaler", GKE, {"initial_node_count": 1, **scaling(max_node_count=9)}, {"node_count": 1, **scaling(max_node_count=9)}),
    ("size-fights-autoscaler", GKE, {"node_count": 7, **scaling(max_node_count=9)}, {"node_count": 1, **scaling(max_node_count=9)}, {"node_count": 7}),
    ("size-fights-autoscaler", ZONAL, {"target_size": 2, **SCALED}, {"target_size": 1, **SCALED}, {"target_size": 2}),
    ("size-fights-autoscaler", DO, {"node_count": 2}, {"node_count": 2, "auto_scale": True}),
    ("name-syntax", GKE, {"name": "a-1"}, {"name": "Batch_1"}),
    ("name-syntax", ZONAL, {"name": "a"}, {"name": "a-"}),
    ("name-length", GKE, {"name": "a" * 40}, {"name": "a" * 41}),
    ("name-length", GKE, {"name_prefix": "a" * 31}, {"name_prefix": "a" * 32}),
    ("name-length", AWS, {"name": "a" * 63}, {"name": "a" * 64}),
    ("name-length", REGIONAL, {"name": "a" * 63}, {"name": "a" * 64}),
    ("name-length", ZONAL, {"base_instance_name": "a" * 58}, {"base_instance_name": "a" * 59}),
    ("label-syntax", GKE, nodes(labels={"a" * 63: ""}), nodes(labels={"a" * 64: ""})),
    ("label-syntax", GKE, nodes(labels={"a": "v" * 63}), nodes(labels={"a": "v" * 64})),
    ("label-syntax", GKE, nodes(labels={"a" * 253 + "/b": "c"}), nodes(labels={"a" * 254 + "/b": "c"})),
    ("label-syntax", DO, {"labels": {"acme.com/Team_1": "x.y"}}, {"labels": {"Acme.com/team": "x"}}),
    ("label-syntax", AWS, {"config": {"labels": {"a": "b"}}}, {"config": {"labels": {"a": "b\n"}}}),
    ("label-syntax", "google_edgecontainer_node_pool", nodes(labels={"a": "e"}), nodes(labels={"a": "é"})),
    ("taint-syntax", GKE, nodes(taint=[{"key": "a/b", "value": ""}]), nodes(taint=[{"key": "a=b", "value": ""}])),
    ("gke-name-and-prefix", GKE, {"name_prefix": "a"}, {"name": "a", "name_prefix": "a"}),
    ("gke-name-at-limit", GKE, {"name": "a" * 39}, {"name": "a" * 40}),
    ("gke-name-at-limit", GKE, {"name_prefix": "a" * 13}, {"name_prefix": "a" * 14}),
    ("gke-name-prefix-length", GKE, {"name_prefix": "a" * 14}, {"name_prefix": "a" * 15}),
    ("gke-two-node-counts", GKE, {"node_count": 1, "initial_node_count": 0}, {"node_count": 1, "initial_node_count": 1}),
    ("gke-strategy-mismatch", GKE, upgrade(strategy="BLUE_GREEN", max_surge=0), upgrade(strategy="BLUE_GREEN", max_surge=1)),
    ("gke-strategy-mismatch", GKE, upgrade(strategy="BLUE_GREEN", max_surge=2), upgrade(strategy="BLUE_GREEN", max_surge=3), upgrade(max_surge=2)),
    ("gke-strategy-mismatch", GKE, blue_green(), upgrade(blue_green_settings={"node_pool_soak_duration": "1s"})),
    ("gke-mixed-limits", GKE, scaling(min_node_count=0, total_max_node_count=3), scaling(min_node_count=1, total_max_node_count=3)),
    ("gke-nodes-per-zone", GKE, {"node_count": 1000}, {"node_count": 1001}),
    ("gke-nodes-per-zone", GKE, {"node_locations": ["a", "b"], **scaling(total_max_node_count=2000)}, {"node_locations": ["a", "b"], **scaling(total_max_node_count=2001)}),
    ("gke-surge-limit", GKE, upgrade(max_surge=60, max_unavailable=40), upgrade(max_surge=60, max_unavailable=41)),
    ("gke-no-progress", GKE, upgrade(max_surge=0, max_unavailable=1), upgrade(max_surge=0, max_unavailable=0)),
    ("gke-duration", GKE, blue_green("600.5s"), blue_green("10m")),
    ("gke-two-batch-sizes", GKE, blue_green(batch_node_count=0, batch_percentage=0.5), blue_green(batch_node_count=1, batch_percentage=0.5)),
    ("gke-no-drain", GKE, blue_green(batch_node_count=1), blue_green(batch_node_count=0)),
    ("gke-long-soak", GKE, blue_green("604800s"), blue_green("604800s", batch_soak_duration="1s")),
    ("gke-disk-size", GKE, nodes(disk_size_gb=12), nodes(disk_size_gb=11)),
    ("gke-disk-size", GKE, nodes(boot_disk={"size_gb": 12}), nodes(boot_disk={"size_gb": 11})),
    ("gke-disk-size", GKE, {"version": "1.36.3-gke.1479999", **nodes(disk_size_gb=14)}, {"version": "1.36.3-gke.1480000", **nodes(disk_size_gb=14)}),
    ("gke-disk-size", GKE, {"version": "1.37", **nodes(disk_size_gb=15)}, {"version": "1.37", **nodes(disk_size_gb=14)}),
    ("gke-disk-size", GKE, nodes(disk_size_gb=50, boot_disk={"size_gb": 10}), nodes(disk_size_gb=11, boot_disk={"size_gb": 10}), nodes(disk_size_gb=10, boot_disk={"size_gb": 10})),
    ("gke-labels-size", GKE, labels_of(1024), labels_of(1025)),
    ("gke-reserved-label", GKE, nodes(labels={"acme.io/role": "a"}), nodes(labels={"node-role.kubernetes.io/a": "a"})),
    ("gke-reserved-label", GKE, nodes(labels={"sandbox.gke.io/runtime": "gvisor", "a": "b"}), nodes(labels={"k8s.io/a": "b"}), nodes(labels={"sandbox.gke.io/runtime": "gvisor"})),
    ("gke-google-label", GKE, nodes(labels={"cloud.google.com/compute-class": "a"}), nodes(labels={"cloud.google.com/gke-spot": "a"})),
    ("gke-pods-per-node", GKE, {"max_pods_per_node": 8}, {"max_pods_per_node": 7}),
    ("gke-pods-per-node", GKE, {"max_pods_per_node": 512}, {"max_pods_per_node": 513}),
    ("gke-pod-range-size", GKE, pods(24), pods(25)),
    ("gke-pod-range-size", GKE, pods(21, node_count=8), pods(21, node_count=9)),
    ("gke-pod-range-headroom", GKE, pods(21, node_count=7), pods(21, node_count=8)),
    ("gke-pod-range-headroom", GKE, pods(21, node_count=4, **blue_green()), pods(21, node_count=5, **blue_green())),
    ("gke-version-drift", GKE, {"version": "1.34.1-gke.1"}, {"version": "1.34"}),
    ("gke-version-drift", GKE, {"management": {"auto_upgrade": True}}, {"version": "1.34.1-gke.1", "management": {"auto_upgrade": True}}),
    ("group-percent-needs-ten", ZONAL, {"target_size": 10, **PERCENT}, {"target_size": 9, **PERCENT}),
    ("group-limit-below-zones", REGIONAL, policy(max_surge_fixed=0), policy(max_surge_fixed=2)),
    ("group-limit-below-zones", REGIONAL, {"distribution_policy_zones": list("abc"), **policy()}, {"distribution_policy_zones": list("abcd"), **policy()}),
    ("group-recreate-limits", ZONAL, policy(**RECREATE), policy(replacement_method="RECREATE")),
    ("group-recreate-limits", ZONAL, policy(**RECREATE, max_unavailable_fixed=1), policy(**RECREATE, max_unavailable_fixed=None)),
    ("group-no-progress", ZONAL, policy(max_surge_fixed=0, max_unavailable_fixed=1), policy(max_surge_fixed=0, max_unavailable_fixed=0)),
    ("group-no-progress", ZONAL, PERCENT, policy(max_surge_fixed=None, max_unavailable_fixed=None)),
    ("group-omitted-limit", ZONAL, policy(max_surge_fixed=0), policy(max_surge_fixed=None)),
    ("group-action-order", ZONAL, policy(most_disruptive_allowed_action="REPLACE"), policy(most_disruptive_allowed_action="RESTART")),
    ("group-redistribution", REGIONAL, {**STATEFUL, **policy(instance_redistribution_type="NONE")}, {**STATEFUL, **policy()}),
    ("group-redistribution", REGIONAL, {"distribution_policy_target_shape": "EVEN", **policy()}, {"distribution_policy_target_shape": "BALANCED", **policy()}),
    ("group-stateful-method", ZONAL, {**STATEFUL, **policy(**RECREATE)}, {**STATEFUL, **policy()}),
    ("group-stateful-method", ZONAL, {**STATEFUL, **policy(type="OPPORTUNISTIC")}, {**STATEFUL, **policy()}),
    ("group-stateful-autoscaler", ZONAL, STATEFUL, STATEFUL | SCALED),
    ("group-versions", ZONAL, {"version": [{"name": "a"}] * 2}, {"version": [{"name": "a"}] * 3}),
    ("group-min-ready", ZONAL, policy(min_ready_sec=3600), policy(min_ready_sec=3601)),
    ("aws-surge-limit", AWS, aws_surge(19), aws_surge(20)),
    ("aws-size-range", AWS, scaling(min_node_count=1, max_node_count=50), scaling(min_node_count=1, max_node_count=51)),
    ("aws-size-range", AWS, scaling(min_node_count=1, max_node_count=1), scaling(min_node_count=0, max_node_count=1)),
    ("aws-spot-instance-type", AWS, {"config": {"spot_config": {"instance_types": ["a"]}}}, {"config": {"instance_type": "a", "spot_config": {"instance_types": ["a"]}}}),
    ("aws-taint-effect", AWS, aws_taint("prefer_no_schedule"), aws_taint("NoSchedule")),
    ("aws-architecture", AWS, {"config": {"instance_type": "g5.xlarge"}}, {"config": {"instance_type": "m6gd.large"}}, {"config": {"instance_type": "t3.medium"}}),
    ("edge-control-plane-size", EDGE, local(1), local(2)),
    ("edge-control-plane-size", EDGE, local(3), local(4)),
    ("edge-own-project", EDGE, {"control_plane": {"remote": {}}}, local(3)),
    ("edge-cidr", EDGE, networking(["172.16.0.0/12"]), networking(["172.16.0.0/11"])),
    ("edge-cidr", EDGE, networking(["10.0.0.0/16"]), networking(["10.0.0.0/16", "10.1.0.0/16"])),
    ("edge-cidr", EDGE, networking(["192.168.0.0/16"]), networking(["junk"])),
    ("edge-cidr-overlap", EDGE, networking(["10.0.0.0/9"]), networking(["10.0.0.0/8"])),
    ("edge-exclusions", EDGE, maintenance(*"abc"), maintenance(*"abcd")),
    ("edge-exclusions", EDGE, maintenance(*"ab"), maintenance(*"aa")),
    ("edge-window", EDGE, maintenance(end="2027-01-02T02:00:01Z"), maintenance(end="2027-01-02T03:00:00+01:00")),
    ("edge-window", EDGE, maintenance(), maintenance(end="2027-01-03")),
    ("edge-recurrence", EDGE, maintenance(recurrence="FREQ=DAILY"), maintenance(recurrence="every day")),
    ("edge-admin-not-sent", EDGE, admin("a"), admin("b"), admin("a")),
    ("digitalocean-min-zero", DO, {"auto_scale": True, "min_nodes": 1}, {"auto_scale": True, "min_nodes": 0}),
    ("digitalocean-zero-not-sent", DO, {"node_count": 1}, {"node_count": 0}, {"node_count": 2}),
]  # fmt: skip


def broken(*arguments):
    return {finding.rule for finding in check(*arguments)}


def as_in_a_plan(values):
    """Each nested block in a list of one."""
    return {
        name: [as_in_a_plan(value)] if type(value) is dict and name != "labels" else value
        for name, value in values.items()
    }


@pytest.mark.parametrize("shape", [dict, as_in_a_plan])
@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_each_side_of_the_limit(case, shape):
    rule, kind, inside, outside, *before = case
    before = [shape(values) for values in before]
    assert rule not in broken(kind, shape(inside), *before)
    assert rule in broken(kind, shape(outside), *before)


def test_every_rule_has_a_case_and_is_in_the_manual():
    # The first always holds, and the second needs a plan: see test_review.py.
    assert set(RULES) - {case[0] for case in CASES} == {"aws-end-of-service", "group-action-too-weak"}
    manual = (ROOT / "docs" / "node-pools.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `([a-z-]+)` \| (refuses|warns) \|", manual, re.M))
    assert listed == {name: "refuses" if rule.refuses else "warns" for name, rule in RULES.items()}


@pytest.mark.parametrize("kind", CHECKS)
def test_a_wholly_unknown_resource_breaks_nothing(kind):
    assert {rule for rule, _ in CHECKS[kind](UNKNOWN, {"name": "a"})} <= {"aws-end-of-service"}


def places(value):
    for key, inner in value.items() if type(value) is dict else enumerate(value):
        yield value, key
        if type(inner) in (dict, list):
            yield from places(inner)


@pytest.mark.parametrize("stand_in", [UNKNOWN, "${var.x}", object()])
def test_an_unknown_value_never_adds_a_refusal(stand_in):
    for _, kind, inside, _, *before in CASES:
        values, known = copy.deepcopy(inside), broken(kind, inside, *before)
        for owner, key in list(places(values)):
            kept, owner[key] = owner[key], stand_in
            assert {rule for rule in broken(kind, values, *before) - known if RULES[rule].refuses} == set(), (
                values
            )
            owner[key] = kept


@pytest.mark.parametrize(("pods_per_node", "prefix", "capacity"), [(110, 21, 8), (8, 21, 128), (32, 17, 512)])
def test_googles_pod_range_examples(pods_per_node, prefix, capacity):
    assert pod_range_capacity(prefix, pods_per_node) == capacity
