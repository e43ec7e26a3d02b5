# The table reads best with one case to a line.
# ruff: noqa: E501
import base64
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
EKS, ASG, AKS = "aws_eks_node_group", "aws_autoscaling_group", "azurerm_kubernetes_cluster_node_pool"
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


def sizes(least, desired, most):
    return {"scaling_config": {"min_size": least, "desired_size": desired, "max_size": most}}


def templated(group=(), **data):
    return {"launch_template": {"version": "1"}, "template": {"name": "a", **data}, **dict(group)}


def healthy(least, most):
    return {
        "instance_refresh": {"preferences": {"min_healthy_percentage": least, "max_healthy_percentage": most}}
    }


def encoded(words):
    return base64.b64encode(words.encode()).decode()


def gpu(machine, model):
    return nodes(machine_type=machine, guest_accelerator=[{"type": model, "count": 1}])


SYSTEM, SCALES = {"mode": "System"}, {"auto_scaling_enabled": True}
SPOT_LABEL = {"node_labels": {"kubernetes.azure.com/scalesetpriority": "spot"}}
STATEFUL = {"stateful_disk": [{"device_name": "data"}]}
SCALED = {"autoscaling_policy": {"min_replicas": 1, "max_replicas": 2}}
RECREATE = {"replacement_method": "RECREATE", "max_surge_fixed": 0}
PERCENT = policy(max_surge_fixed=None, max_surge_percent=20)

# The rule, the resource type, values just inside its limit, values just past it, and those before the change.
CASES = [
    ("size-min-above-max", EKS, sizes(3, 3, 3), sizes(4, 3, 3)),
    ("eks-desired-size", EKS, sizes(3, 3, 9), sizes(4, 3, 9), sizes(1, 3, 9)),
    ("eks-desired-size", ASG, {"min_size": 1, "max_size": 2, "desired_capacity": 4}, {"min_size": 1, "max_size": 2, "desired_capacity": 3}, {"desired_capacity": 4}),
    ("eks-label", EKS, {"labels": {"a": "b"}}, {"labels": {"a": ""}}),
    ("eks-label", EKS, {"labels": {"a.b/" + "c" * 59: "b"}}, {"labels": {"a.b/" + "c" * 60: "b"}}),
    ("eks-reserved-label", EKS, {"labels": {"node.kubernetes.io/lifecycle": "a"}}, {"labels": {"k8s.io/a": "a"}}),
    ("eks-architecture", EKS, {"instance_types": ["g5.xlarge"]}, {"instance_types": ["m5.large", "c6gn.large"]}),
    ("eks-architecture", EKS, templated(instance_type="t4g.large", image_id="ami-1"), templated(instance_type="t4g.large")),
    ("eks-release-version", EKS, {"version": "1.33", "release_version": "1.42.0-5ed15786"}, {"version": "1.33", "release_version": "1.34.1-20260101"}),
    ("version-downgrade", EKS, {"release_version": "1.33.10-20260101"}, {"release_version": "1.33.9-20251231"}, {"release_version": "1.33.9-20260101"}),
    ("version-downgrade", AKS, {"orchestrator_version": "1.33"}, {"orchestrator_version": "1.33.1"}, {"orchestrator_version": "1.33.2"}),
    ("version-skips-minor", "aws_eks_cluster", {"version": "1.34"}, {"version": "1.35"}, {"version": "1.33"}),
    ("version-skips-minor", "azurerm_kubernetes_cluster", {"kubernetes_version": "1.35", "support_plan": "AKSLongTermSupport"}, {"kubernetes_version": "1.35"}, {"kubernetes_version": "1.33.1"}),
    ("eks-template-conflict", EKS, {"disk_size": 20}, templated({"disk_size": 20})),
    ("eks-template-conflict", EKS, templated(), templated({"remote_access": {"ec2_ssh_key": "a"}})),
    ("eks-template-conflict", EKS, templated(vpc_security_group_ids=["a"]), templated(vpc_security_group_ids=["a"], network_interfaces=[{"security_groups": ["b"]}])),
    ("eks-template-setting", EKS, templated(network_interfaces=[{"subnet_id": ""}]), templated(network_interfaces=[{"subnet_id": "a"}])),
    ("eks-template-setting", EKS, templated(iam_instance_profile={"name": ""}), templated(iam_instance_profile={"name": "a"})),
    ("eks-custom-image", EKS, templated({"ami_type": "CUSTOM"}, image_id="a"), templated({"ami_type": "AL2_x86_64"}, image_id="a")),
    ("eks-user-data", EKS, templated(user_data=encoded("Content-Type: multipart/mixed")), templated(user_data=encoded("#!/bin/sh"))),
    ("eks-user-data", EKS, templated({"ami_type": "BOTTLEROCKET_x86_64"}, user_data=encoded("[a]")), templated(user_data=encoded("[a]"))),
    ("eks-template-alias", EKS, templated(), {"launch_template": {"version": "$Default"}}),
    ("asg-healthy-range", ASG, healthy(50, 150), healthy(49, 150)),
    ("aks-name", AKS, {"name": "a" * 12}, {"name": "a-b"}),
    ("aks-name", AKS, {"name": "a" * 6, "os_type": "Windows"}, {"temporary_name_for_rotation": "a" * 7, "os_type": "Windows"}),
    ("aks-spot-only", AKS, {"spot_max_price": -1}, {"spot_max_price": 0.5}),
    ("aks-spot-only", AKS, {"priority": "Spot", "eviction_policy": "Delete"}, {"eviction_policy": "Delete"}),
    ("aks-autoscaling", AKS, SCALES | {"max_count": 1}, SCALES),
    ("aks-autoscaling", AKS, {"max_count": 0}, {"max_count": 1}),
    ("aks-linux-config", AKS, {"linux_os_config": {"a": 1}}, {"linux_os_config": {"a": 1}, "os_type": "Windows"}),
    ("aks-system-pool", AKS, SYSTEM | {"max_pods": 30}, SYSTEM | {"max_pods": 29}),
    ("aks-system-pool", AKS, SYSTEM | {"node_count": 1}, SYSTEM | {"node_count": 0}),
    ("aks-system-pool", AKS, SYSTEM | upgrade(max_unavailable="0"), SYSTEM | upgrade(max_unavailable="1")),
    ("aks-small-system-pool", AKS, SYSTEM | {"vm_size": "Standard_D4s_v5"}, SYSTEM | {"vm_size": "Standard_B4ms"}),
    ("aks-upgrade-settings", AKS, upgrade(max_surge="1%"), upgrade(max_surge="0%")),
    ("aks-upgrade-settings", AKS, upgrade(drain_timeout_in_minutes=5), upgrade(drain_timeout_in_minutes=4)),
    ("aks-pool-size", AKS, {"node_count": 909} | upgrade(max_surge="10%"), {"node_count": 910} | upgrade(max_surge="10%")),
    ("aks-pool-size", AKS, {"max_pods": 250}, {"max_pods": 251}),
    ("aks-reserved-label", AKS, SPOT_LABEL | {"priority": "Spot"}, SPOT_LABEL),
    ("taint-syntax", AKS, {"node_taints": ["a=b:NoSchedule", "a:NoExecute"]}, {"node_taints": ["a=b:NO_SCHEDULE"]}),
    ("gke-starts-empty", GKE, {"initial_node_count": 1, **scaling(min_node_count=1)}, scaling(min_node_count=1)),
    ("gke-size-outside-limits", GKE, {"node_count": 4, **scaling(max_node_count=4)}, {"node_count": 4, **scaling(max_node_count=3)}, {"node_count": 4}),
    ("gke-disk-type", GKE, nodes(machine_type="c3-standard-4", disk_type="pd-ssd"), nodes(machine_type="n4-standard-4", disk_type="pd-ssd")),
    ("gke-gpu-machine", GKE, gpu("g2-standard-4", "nvidia-l4"), gpu("n1-standard-4", "nvidia-l4")),
    ("gke-disk-size", GKE, {"node_count": 4, **nodes(disk_size_gb=10)}, nodes(disk_size_gb=11), nodes(disk_size_gb=10)),
    ("gke-pods-per-node", GKE, {"max_pods_per_node": 4, "node_count": 2}, {"max_pods_per_node": 5}, {"max_pods_per_node": 4}),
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
        name: [as_in_a_plan(value)]
        if type(value) is dict and name not in ("labels", "node_labels")
        else value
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
    # The others need a whole plan, and are named in the tests of the review.
    tests = "".join(
        file.read_text(encoding="utf-8") for file in (ROOT / "tests" / "pools").rglob("test_*.py")
    )
    assert [rule for rule in RULES if f'"{rule}"' not in tests] == []
    manual = (ROOT / "docs" / "pool-rules.md").read_text(encoding="utf-8")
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
