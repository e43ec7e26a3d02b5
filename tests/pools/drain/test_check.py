"""The drain check on small clusters. Each expectation follows a rule of the scheduler or the eviction API."""

import copy
import random

import pytest
from kubernetes_objects import (
    GKE,
    HOST,
    MACHINE,
    REQUIRED,
    ZONE,
    Objects,
    apart,
    container,
    requiring,
    spread,
    term,
)

from terraloom.errors import FieldError
from terraloom.pools import NodeChange, WhenBlocked, check_drain

ONE = {"maxUnavailable": 1}
BOTH, THREE = "work-1 work-2", "work-1 work-2 work-3"
DEDICATED = {"key": "dedicated", "value": "batch", "effect": "NoSchedule"}


def change(action="roll", pool="work", **more):
    return NodeChange(pool_label=GKE, pool=pool, action=action, **more)


def cluster(work="abc", other="", **more):
    objects = Objects()
    objects.pool("work", work, **more)
    objects.pool("other", other)
    return objects


def verdicts(objects, *changes, rules=None):
    """`{"web blocked": "stop"}` and so on."""
    return {
        f"{each.workload.rpartition('/')[2]} {each.rule.removeprefix('drain-')}": each.level
        for each in check_drain(objects.document(), *changes or [change()])
        if each.workload and (rules is None or each.rule.removeprefix("drain-") in rules.split())
    }


def said(objects, rule, *changes):
    found = check_drain(objects.document(), *changes or [change()])
    return " ".join(str(each) for each in found if each.rule == f"drain-{rule}")


def test_a_sound_cluster_has_no_finding():
    objects = cluster()
    objects.app("web", "work-1 work-1 work-2", budget=ONE)
    objects.database("db", THREE, ZONE, budget={"minAvailable": 2})
    objects.daemon("agent", budget={"minAvailable": 3}, volumes=[{"name": "logs", "hostPath": {}}])
    objects.app("report", "work-1", "Job", controller={"backoffLimit": 0})[0]["status"]["phase"] = "Succeeded"
    objects.app("proxy", "work-1", "Pod")[0]["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "1"}
    objects.app("ending", "work-1", "Pod")[0]["metadata"]["deletionTimestamp"] = "2026-01-05T09:00:00Z"
    before = copy.deepcopy(objects.document())
    assert check_drain(objects.document(), change()) == []
    assert objects.document() == before


@pytest.mark.parametrize(
    ("budget", "unready", "is_blocked"),
    [
        ({"minAvailable": 2}, "", False),
        ({"minAvailable": 3}, "", True),
        ({"minAvailable": "3"}, "", True),
        ({"minAvailable": "66%"}, "", False),
        ({"minAvailable": "67%"}, "", True),
        ({"maxUnavailable": "1%"}, "", False),
        ({"maxUnavailable": 0}, "", True),
        ({"maxUnavailable": "0%"}, "", True),
        ({}, "", True),
        (ONE, "other-1", True),
        (ONE, "work-1", False),
        (ONE, f"{BOTH} other-1", True),
        (ONE | {"unhealthyPodEvictionPolicy": "AlwaysAllow"}, f"{BOTH} other-1", False),
    ],
)
def test_budget_arithmetic(budget, unready, is_blocked):
    objects = cluster("ab", "a")
    objects.app("web", f"{BOTH} other-1", budget=budget, unready=unready.split())
    assert verdicts(objects, rules="blocked") == ({"web blocked": "stop"} if is_blocked else {})


def test_a_block_that_another_order_avoids_only_warns():
    objects = cluster("ab")
    objects.app("web", BOTH, budget={"minAvailable": 1}, unready=["work-2"])
    assert verdicts(objects, rules="blocked") == {"web blocked": "warning"}


def test_two_budgets_block_and_a_missing_selector_takes_nothing():
    objects = cluster()
    objects.app("twice", BOTH, budget=ONE)
    objects.app("once", BOTH)
    objects.budget("everything", {}, maxUnavailable=2)
    objects.budget("nothing", None, maxUnavailable=0)
    objects.app("elsewhere", BOTH, namespace="blog", budget=ONE)
    assert verdicts(objects) == {"twice blocked": "stop"}
    assert "twice and everything" in said(objects, "blocked")


def test_a_budget_over_a_job_blocks_its_other_pods_too():
    objects = cluster("ab", "a")
    objects.app("web", BOTH)
    objects.app("migrate", "other-1", "Job")[0]["status"]["phase"] = "Succeeded"
    objects.budget("everything", {}, maxUnavailable=1)
    assert verdicts(objects) == {"web blocked": "stop"}
    assert "Job/shop/migrate" in said(objects, "blocked")


@pytest.mark.parametrize(("expected", "is_blocked"), [(2, False), (3, True)])
def test_a_custom_controllers_scale_comes_from_the_budget(expected, is_blocked):
    objects, owner = cluster(), {"apiVersion": "example.org/v1", "kind": "StatefulSet"}
    owner["metadata"] = {"name": "kafka", "uid": "1"}
    for node in BOTH.split():
        objects.pod(f"kafka-{node}", node, {"containers": [container()]}, owner=owner)
    objects.budget("kafka", {}, status={"expectedPods": expected}, maxUnavailable=1)
    assert verdicts(objects) == ({"kafka blocked": "stop"} if is_blocked else {})


def test_a_cloud_that_gives_up_causes_no_outage():
    objects = cluster()
    objects.app("web", "work-1", budget={"minAvailable": 1})
    fails = change(when_blocked=WhenBlocked(False, "It fails."))
    assert verdicts(objects) == {"web blocked": "stop", "web outage": "stop"}
    assert verdicts(objects, fails) == {"web blocked": "stop"}
    assert "It fails." in said(objects, "blocked", fails)


def affinity(*rule):
    return {"affinity": {"nodeAffinity": {REQUIRED: requiring(*rule)}}}


@pytest.mark.parametrize(
    ("spec", "new", "obstacle"),
    [
        ({"nodeSelector": {"disk": "ssd"}}, {"labels": {"disk": None}}, "the label disk=ssd"),
        (affinity("disk", "NotIn", "hdd"), {"labels": {"disk": None}}, None),
        (affinity("disk", "NotIn", "hdd"), {"labels": {"disk": "hdd"}}, "disk!=hdd"),
        (affinity("generation", "Gt", "2"), {"labels": {"generation": "10"}}, None),
        (affinity("generation", "Gt", "2"), {"labels": {"generation": "2"}}, "generation>2"),
        (affinity("spot", "DoesNotExist"), {"labels": {"spot": ""}}, "!spot"),
        (affinity(HOST, "In", *BOTH.split()), {}, "work-1|work-2"),
        ({}, {"taints": [DEDICATED]}, "dedicated=batch:NoSchedule"),
        ({}, {"taints": [DEDICATED | {"effect": "PreferNoSchedule"}]}, None),
        ({}, {"taints": [DEDICATED], "previous_taints": [DEDICATED]}, None),
        ({"tolerations": [{"key": "dedicated", "operator": "Exists"}]}, {"taints": [DEDICATED]}, None),
        ({"tolerations": [DEDICATED | {"effect": "NoExecute"}]}, {"taints": [DEDICATED]}, "taint"),
        ({"cpu": "1500m"}, {"allocatable": {"cpu": "2"}}, None),
        ({"cpu": "1501m"}, {"allocatable": {"cpu": "2"}}, "1.501 cpu"),
        ({"cpu": "1", "overhead": {"cpu": "600m"}}, {"allocatable": {"cpu": "2"}}, "1.6 cpu"),
        ({"resources": {"requests": {"cpu": "1.6"}}}, {"allocatable": {"cpu": "2"}}, "1.6 cpu"),
        ({"cpu": "1", "initContainers": [container("1")]}, {"allocatable": {"cpu": "2"}}, None),
        (
            {"initContainers": [container("1", restartPolicy="Always"), container("600m")]},
            {"allocatable": {"cpu": "2"}},
            "1.6 cpu",
        ),
        ({"memory": "2Gi"}, {"allocatable": {"memory": "2.1e9"}}, "2Gi of memory"),
        ({"controller": {"template": {"spec": {"nodeName": "work-1"}}}}, {}, "named work-1"),
    ],
)
def test_filters(spec, new, obstacle):
    objects = cluster("ab", labels={"disk": "ssd", "generation": "3"})
    objects.daemon("agent", cpu="500m", tolerations=[DEDICATED])
    objects.app("web", BOTH, **spec)
    found = verdicts(objects, change(**new), rules="unplaceable")
    assert found == ({"web unplaceable": "stop"} if obstacle else {})
    assert (obstacle or "") in said(objects, "unplaceable", change(**new))


def test_a_replacement_with_no_node_blocks_later():
    objects = cluster()
    objects.database("db", THREE, HOST, budget=ONE)
    assert verdicts(objects) == {
        "db blocked": "stop",
        "db unplaceable": "stop",
        "db outage": "stop",
        "db local-data": "note",
    }


def test_a_dropped_zone_strands_its_disk():
    objects = cluster()
    objects.database("db", THREE, ZONE, budget=ONE)
    zones = ["zone-b", "zone-a"]
    for dropped in (change(zones=zones), change("keep", zones=zones, size=2)):
        assert verdicts(objects, dropped) == {"db unplaceable": "stop"}
        assert "data-db-2" in said(objects, "unplaceable", dropped)


def test_a_volumes_zone_label_binds_too():
    objects = cluster("ab")
    objects.database("db", BOTH, ZONE, budget=ONE)
    for item in objects.items:
        if item["kind"] == "PersistentVolume":
            del item["spec"]["nodeAffinity"]
            item["metadata"]["labels"] = {"failure-domain.beta.kubernetes.io/zone": "zone-b__zone-d"}
    assert verdicts(objects, change(zones=["zone-d"]), rules="unplaceable") == {}
    assert verdicts(objects, change(zones=["zone-a"]), rules="unplaceable") == {"db unplaceable": "stop"}


def test_packing_and_ports_only_warn():
    objects = cluster("a", "aa")
    objects.app("web", "work-1 other-1 other-2", cpu="2100m")
    for name, address in (("any", ""), ("one", "10.0.0.1")):
        port = {"hostPort": 80 + len(address), "hostIP": address}
        objects.app(name, "work-1 other-1 other-2", containers=[container(ports=[port])])
    objects.app("another", "work-1", containers=[container(ports=[{"hostPort": 88, "hostIP": "10.0.0.2"}])])
    assert verdicts(objects, change("delete"), rules="unplaceable") == dict.fromkeys(
        ["web unplaceable", "any unplaceable", "one unplaceable"], "warning"
    )


def test_anti_affinity_needs_surge():
    objects = cluster()
    objects.app("queue", THREE, affinity=apart("queue"), budget=ONE)
    assert verdicts(objects, change(surge=0, at_once=2)) == {"queue blocked": "warning"}
    assert verdicts(objects, change(surge=1)) == {}


@pytest.mark.parametrize(("reach", "is_repelled"), [({}, False), ({"namespaceSelector": {}}, True)])
def test_anti_affinity_works_both_ways_in_the_namespaces_that_it_names(reach, is_repelled):
    objects = cluster("a", "a")
    objects.app("web", "work-1")
    objects.app("shy", "other-1", namespace="blog", affinity=apart("web", **reach))
    assert bool(verdicts(objects, change("delete"), rules="unplaceable")) == is_repelled


def test_affinity_waits_for_its_partner_and_the_first_of_a_kind_goes_anywhere():
    objects = cluster("a", "b", labels={"disk": "ssd"})
    near_cache = {"podAffinity": {REQUIRED: [term("cache", HOST)]}}
    objects.app("app", "work-1", affinity=near_cache)
    objects.app("cache", "work-1 work-1", affinity=near_cache, nodeSelector={"disk": "ssd"})
    assert verdicts(objects, rules="unplaceable") == {}
    assert verdicts(objects, change("delete"), rules="unplaceable") == {
        "app unplaceable": "warning",
        "cache unplaceable": "stop",
    }


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ({}, {"web blocked": "warning"}),
        ({"nodeTaintsPolicy": "Honor"}, {}),
        ({"maxSkew": 3}, {}),
        ({"whenUnsatisfiable": "ScheduleAnyway"}, {}),
        ({"minDomains": 3}, {"web blocked": "warning", "web unplaceable": "warning"}),
    ],
)
def test_a_cordoned_zone_still_counts_for_spread(constraint, expected):
    objects = cluster("c", "ab")
    on = "work-1 work-1 other-1 other-1 other-2 other-2"
    objects.app("web", on, topologySpreadConstraints=[spread("web", **constraint)], budget=ONE)
    assert verdicts(objects, change("delete")) == expected


def test_outages_are_certain_only_in_every_order():
    objects = cluster("aaaa")
    objects.app("single", "work-3")
    objects.app("dns", "work-3", namespace="kube-system")
    objects.app("together", "work-1 work-1")
    objects.app("near", BOTH)
    objects.app("far", "work-1 work-4")
    objects.app("wide", THREE)
    objects.app("guarded", "work-1 work-1", budget=ONE)
    assert verdicts(objects, change(surge=2, at_once=2)) == {
        **dict.fromkeys(["single outage", "together outage"], "stop"),
        **dict.fromkeys(["dns outage", "near outage", "far outage"], "warning"),
    }


def test_budgets_stop_neither_a_plain_deletion_nor_a_taint():
    objects, taint = cluster("ab", "a"), DEDICATED | {"effect": "NoExecute"}
    objects.app("web", BOTH, budget={"maxUnavailable": 0})
    assert verdicts(objects, change("delete", evict=False)) == {"web outage": "stop"}
    objects.app("batch", BOTH, tolerations=[taint])
    objects.app("brief", BOTH, tolerations=[taint | {"tolerationSeconds": 60}])
    assert verdicts(objects, change("keep", taints=[taint])) == {"web outage": "stop", "brief outage": "stop"}


def test_a_label_that_goes_in_place_strands_the_next_pod():
    objects = cluster(labels={"disk": "ssd"})
    objects.app("web", BOTH, nodeSelector={"disk": "ssd"})
    assert verdicts(objects, change("keep", labels={"disk": None})) == {"web stranded": "warning"}


def policy(action):
    return {
        "podFailurePolicy": {"rules": [{"action": action, "onPodConditions": [{"type": "DisruptionTarget"}]}]}
    }


@pytest.mark.parametrize(
    ("job", "is_lost"),
    [
        ({"backoffLimit": 2}, False),
        ({"backoffLimit": 1}, True),
        ({"backoffLimit": 0} | policy("Ignore"), False),
        (policy("FailJob"), True),
    ],
)
def test_bare_pods_and_jobs_out_of_retries_are_lost(job, is_lost):
    objects = cluster()
    objects.app("debug", "work-1", "Pod")
    objects.app("train", BOTH, "Job", controller=job)
    assert verdicts(objects) == {"debug lost": "stop"} | ({"train lost": "stop"} if is_lost else {})


@pytest.mark.parametrize(
    ("order", "expected"), [("OrderedReady", {"db stranded": "warning"}), ("Parallel", {})]
)
def test_an_ordered_statefulset_waits_for_its_first_pod(order, expected):
    objects = cluster("a", "aa")
    on, controller = "other-1 work-1 other-2", {"podManagementPolicy": order}
    objects.app("db", on, "StatefulSet", unready=["other-1"], controller=controller)
    assert verdicts(objects) == expected


def test_preemption_spares_the_pod_with_a_budget():
    objects = cluster("a", "a")
    objects.app("payments", "work-1", cpu="1500m", priority=1000)
    objects.app("polite", "work-1", cpu="1500m", priority=1000, preemptionPolicy="Never")
    objects.app("guarded", "other-1", cpu="1500m", budget={"minAvailable": 1})
    objects.app("bystander", "other-1", cpu="1500m")
    assert verdicts(objects, change("delete"), rules="unplaceable preempts") == {
        "payments preempts": "note",
        "bystander unplaceable": "warning",
        "polite unplaceable": "warning",
    }


def test_a_pod_that_tolerates_the_cordon_returns():
    objects = cluster()
    objects.app("stubborn", THREE, tolerations=[{"operator": "Exists"}])
    assert verdicts(objects, rules="returns") == {"stubborn returns": "note"}


def test_a_pod_that_is_pending_already_stops_nothing():
    objects = cluster()
    objects.app("huge", "-", cpu="64")
    assert verdicts(objects) == {"huge unplaceable": "note"}
    assert verdicts(objects, change(allocatable={"cpu": "96"})) == {}


def test_a_daemonset_too_large_for_the_new_nodes():
    objects = cluster()
    objects.daemon("agent", cpu="3")
    assert verdicts(objects, change(allocatable={"cpu": "2"})) == {"agent unplaceable": "stop"}


def test_a_rotation_leaves_no_node_with_the_pools_name():
    objects = cluster("ab")
    objects.app("by-name", BOTH, nodeSelector={GKE: "work"}, budget=ONE)
    objects.app("free", BOTH, budget=ONE)
    assert verdicts(objects, change("rotate")) == {"by-name blocked": "stop", "by-name outage": "stop"}


def test_old_nodes_take_pods_where_the_cloud_cordons_one_at_a_time():
    objects = cluster()
    objects.app("web", "work-1 work-1 work-2", budget=ONE)
    assert verdicts(objects, change(surge=0)) == {"web blocked": "warning"}
    assert verdicts(objects, change(surge=0, cordon_all=False)) == {}


def test_pools_are_rehearsed_together():
    objects = cluster("a", "a", labels={"role": "web"})
    objects.app("web", "work-1 work-1", budget=ONE, nodeSelector={"role": "web"})
    objects.app("free", "work-1 other-1", budget=ONE)
    gone, also_gone = change("delete"), change("delete", "other")
    assert verdicts(objects, gone, rules="unplaceable") == {"web unplaceable": "stop"}
    assert len(verdicts(objects, gone, also_gone, rules="unplaceable")) == 2
    assert verdicts(objects, gone, change("create", "next", size=1, labels={"role": "web"})) == {}
    late = change("create", "next", size=1, labels={"role": "web"}, step=1)
    assert verdicts(objects, gone, late) == {"web blocked": "stop", "web outage": "stop"}


def test_an_autoscaler_or_an_unknown_value_turns_a_verdict_into_a_warning():
    objects = cluster("ab", "a", labels={"role": "web"})
    objects.app("web", BOTH, nodeSelector={"role": "web"})
    empty = change("create", "spare", size=0, autoscaled=True, labels={"role": "web"})
    warned = {"web unplaceable": "warning"}
    assert verdicts(objects, change("delete"), empty, rules="unplaceable") == warned
    assert verdicts(objects, change(labels={"role": None}, unknown=["taints"]), rules="unplaceable") == warned
    objects.nodes["other-1"]["metadata"]["labels"]["karpenter.sh/nodepool"] = "default"
    assert verdicts(objects, change("delete"), rules="unplaceable") == warned


def test_a_new_machine_type_takes_its_size_from_a_live_node():
    objects = cluster("ab")
    small = {MACHINE: "small", "kubernetes.io/arch": "arm64"}
    objects.pool("system", "a", cpu="2", labels=small, taints=[DEDICATED])
    objects.app("big", BOTH, cpu="3")
    objects.app("x86", BOTH, nodeSelector={"kubernetes.io/arch": "amd64"})
    assert set(verdicts(objects, change(machine="small"), rules="unplaceable")) == {
        "big unplaceable",
        "x86 unplaceable",
    }
    assert verdicts(objects, change(machine="unseen")) == {}
    assert "No live node is unseen" in said(objects, "unchecked", change(machine="unseen"))


def test_what_the_cloud_picks_only_warns():
    objects = cluster("aa")
    objects.app("debug", "work-2", "Pod")
    assert verdicts(objects, change("keep", size=1)) == {"debug lost": "warning"}
    assert "picks which 1 node" in said(objects, "unchecked", change("keep", size=1))
    assert verdicts(objects, change("keep", size=0)) == {"debug lost": "stop"}


def test_a_new_node_does_not_inherit_the_state_of_an_old_one():
    objects = cluster("ab", taints=[{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}])
    objects.nodes["work-1"]["spec"]["unschedulable"] = True
    objects.app("web", BOTH, budget=ONE)
    assert verdicts(objects) == {}


@pytest.mark.parametrize(
    "mistake",
    [
        {"action": "rool"},
        {"at_once": 0},
        {"surge": "1"},
        {"size": 10**6},
        {"zones": "zone-a"},
        {"taints": [DEDICATED | {"effect": "NO_SCHEDULE"}]},
        {"allocatable": {"cpu": "two"}},
    ],
)
def test_a_change_that_cannot_be_is_refused(mistake):
    with pytest.raises(FieldError, match=next(iter(mistake))):
        change(**mistake)


def random_cluster(chance, workloads):
    objects = cluster([chance.choice("abc") for _ in range(6)], "ab", cpu="8", labels={"disk": "ssd"})
    for number in range(workloads):
        name, on = f"app{number}", chance.sample(sorted(objects.nodes), chance.randint(1, 4))
        rules = [{}, {"affinity": apart(name)}, {"topologySpreadConstraints": [spread(name)]}]
        rules += [{"nodeSelector": {"disk": "ssd"}}, {"priority": 10}, {"unready": on[:1]}]
        budget = chance.choice([None, ONE, {"minAvailable": 2}])
        kind = chance.choice(["Deployment", "StatefulSet", "Job"])
        objects.app(name, on, kind, cpu=f"{chance.randint(1, 900)}m", budget=budget, **chance.choice(rules))
    return objects


@pytest.mark.parametrize("seed", range(20))
def test_what_stops_a_deploy_happens_in_every_order_of_the_nodes(seed):
    chance = random.Random(seed)
    objects = random_cluster(chance, chance.choice([8, 8, 40]))
    new = chance.choice([{}, {"labels": {"disk": None}}, {"allocatable": {"cpu": "2"}}])
    roll = change(surge=chance.randint(0, 2), at_once=chance.randint(1, 3), cordon_all=seed % 2 == 0, **new)
    certain = {name for name, level in verdicts(objects, roll).items() if level == "stop"}
    for _ in range(3):
        # Nodes go in the order of their names.
        names = dict(zip(objects.nodes, chance.sample(list(objects.nodes), len(objects.nodes)), strict=True))
        shuffled = copy.deepcopy(objects)
        for item in shuffled.items:
            if item["kind"] in ("Node", "Pod"):
                part, key = ("metadata", "name") if item["kind"] == "Node" else ("spec", "nodeName")
                item[part][key] = names[item[part][key]]
        assert certain <= verdicts(shuffled, roll).keys()
