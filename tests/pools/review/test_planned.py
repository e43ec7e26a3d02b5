import pytest
from kubernetes_objects import Objects
from pool_plans import AKS_ID, CLUSTER, POOL, aks, configured, eks, entry, gke, plan, update

from terraloom.plans.reading import Plan
from terraloom.pools.drain.source import Cluster
from terraloom.pools.drain.upgrade import upgrade_of
from terraloom.pools.review.planned import SPOT_UPGRADES, UPGRADES, planned_pools

EKS, AKS = "aws_eks_node_group.a", "azurerm_kubernetes_cluster_node_pool.a"
GKE = gke(labels={"a": "1", "b": "2"}) | {"cluster": "a"}
TAINT = {"key": "a", "value": "b", "effect": "NoSchedule"}
GPU = {"guest_accelerator": [{"type": "t4", "count": 2}]}
WITH_GPU, ACCELERATOR = gke(**GPU) | {"cluster": "a"}, "cloud.google.com/gke-accelerator"
SUBNETS = entry(eks(), eks(subnet_ids=["c"]), "create delete", EKS, after_unknown={"node_group_name": True})


def nodes(**fields):
    return {"node_config": gke(**fields)["node_config"]}


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        (
            update(POOL, GKE, **nodes(machine_type="m", labels={"a": "3"})),
            {"action": "roll", "surge": 2, "at_once": 3, "machine": "m", "labels": {"a": "3", "b": None}},
        ),
        (
            update(POOL, gke() | {"cluster": "a"}, **nodes(taint=[TAINT | {"effect": "NO_SCHEDULE"}])),
            {"action": "keep", "taints": [TAINT], "previous_taints": []},
        ),
        (update(POOL, GKE, node_locations=["b"]), {"action": "keep", "zones": ["b"], "size": 10}),
        (update(POOL, GKE, {"node_config": [{"labels": True}]}), {"labels": {}, "unknown": ("labels",)}),
        (
            update(POOL, WITH_GPU, **nodes(machine_type="m", **GPU)),
            {"allocatable": {"nvidia.com/gpu": "2"}, "labels": {ACCELERATOR: "t4"}},
        ),
        (
            entry(WITH_GPU, WITH_GPU | nodes(guest_accelerator=[]), "delete create"),
            {"allocatable": {"nvidia.com/gpu": "0"}, "labels": {ACCELERATOR: None}},
        ),
        (update(AKS, aks(max_pods=110), max_pods=30), {"allocatable": {"pods": "30"}}),
        (update(AKS, aks(), {"node_count": True}), {"action": "keep", "unknown": ("number",)}),
        (entry(GKE, None, "delete"), {"action": "delete", "pool": "batch", "evict": False}),
        (update(EKS, eks(), version="1.34"), {"surge": 4, "at_once": 1, "cordon_all": True, "evict": True}),
        (update(EKS, eks(), scaling_config=eks(size=2)["scaling_config"]), {"size": 2, "evict": False}),
        (SUBNETS, {"unknown": ("zones",), "labels": {"eks.amazonaws.com/nodegroup": "(known after apply)"}}),
        (
            update(AKS, aks(), vm_size="m", temporary_name_for_rotation="t"),
            {"action": "rotate", "temporary_name": "t", "machine": "m"},
        ),
        (update(AKS, aks(priority="Spot"), orchestrator_version="1.34"), {"evict": False, "surge": 0}),
        (entry(None, aks(node_taints=["a=b:NoSchedule"]), "create", AKS), {"size": 10, "taints": [TAINT]}),
    ],
)
def test_a_change_in_the_terms_of_kubernetes(change, wanted):
    (pool,) = planned_pools(Plan(plan(change)))
    assert {name: getattr(pool.change, name) for name in wanted} == wanted


@pytest.mark.parametrize(("force", "forces"), [(None, False), (True, True)])
def test_eks_fails_unless_it_is_forced(force, forces):
    (pool,) = planned_pools(Plan(plan(update(EKS, eks(), version="1.34", force_update_version=force))))
    assert (pool.change.when_blocked.forces, pool.provider_ids) == (forces, ("aws:///eu-west-1",))


def test_zones_take_their_clusters_region_and_steps_follow_dependencies():
    cluster = update(
        "azurerm_kubernetes_cluster.a", {"id": AKS_ID, "name": "Main", "location": "West Europe"}
    )
    configuration = configured((AKS, {"depends_on": [f"{AKS}2"]}), (f"{AKS}2", {}))
    entries = cluster, update(AKS, aks(), zones=["2"]), update(f"{AKS}2", aks("b"), node_count=1)
    first, second = planned_pools(Plan(plan(*entries, configuration=configuration)))
    assert (first.cluster, first.change.zones) == ("Main", ["westeurope-2"])
    assert (first.change.step, second.change.step) == (1, 0)


def test_sensitive_values_are_unknown_and_a_sensitive_name_is_not_checked():
    def planned(marks):
        change = update(POOL, GKE, **nodes(machine_type="m", labels={"a": "hunter2"}))
        change["change"]["after_sensitive"] = marks
        return planned_pools(Plan(plan(change)))

    assert "hunter2" not in repr(planned({"node_config": [{"labels": True}]}))
    assert [pool.change for marks in ({"name": True}, True) for pool in planned(marks)] == [None, None]


def test_what_is_left_out_and_what_cannot_be_checked():
    lost = entry({"name": "a"}, None, "delete", CLUSTER), update(POOL, GKE)
    (cluster,) = planned_pools(Plan(plan(*lost, update(EKS, eks(), tags={"a": "b"}))))
    assert (cluster.address, cluster.change, cluster.why_not) == (CLUSTER, None, "The whole cluster goes.")
    scaled = entry({"desired_capacity": 3}, None, "delete", "aws_autoscaling_group.a")
    assert [pool.change for pool in planned_pools(Plan(plan(scaled)))] == [None]


def test_an_empty_autoscaled_pool_offers_room():
    empty = update(f"{EKS}2", eks("spare", 0))
    assert planned_pools(Plan(plan(empty))) == []
    _, spare = planned_pools(Plan(plan(update(EKS, eks(), version="1.34"), empty)))
    assert (spare.change.action, spare.change.size, spare.change.autoscaled) == ("create", 0, True)


def test_each_cloud_has_its_own_label():
    assert len({upgrade.pool_label for upgrade in UPGRADES}) == 4


def test_a_cluster_that_rolls_pools_which_are_not_listed_is_not_checked():
    cluster = update(CLUSTER, {"name": "a"}, enable_shielded_nodes=True)
    assert [(pool.address, pool.change) for pool in planned_pools(Plan(plan(cluster)))] == [(CLUSTER, None)]


def test_an_eks_group_takes_its_machine_from_a_newer_version_of_its_template():
    old, new = ([{"id": "lt-1", "version": version}] for version in "12")
    group = update(EKS, eks(instance_types=["big"], launch_template=old), launch_template=new)
    template = update("aws_launch_template.a", {"id": "lt-1", "latest_version": 2, "instance_type": "small"})
    written = configured((EKS, {"expressions": {"cluster_name": {}}}))
    (pool,) = planned_pools(Plan(plan(group, template, configuration=written)))
    assert (pool.change.machine, list(pool.labels.values())) == ("small", ["lt-1"])
    (pool,) = planned_pools(Plan(plan(group, configuration=written)))
    assert pool.change.unknown == ("machine",)


def test_aks_upgrades_spot_nodes_without_asking_budgets():
    objects = Objects("kubernetes.azure.com/agentpool")
    objects.pool("spot", "ab", labels={"kubernetes.azure.com/scalesetpriority": "spot"})
    objects.app("web", objects.pool("usual", "ab"))
    cluster = Cluster(objects.document())
    changes = [upgrade_of(cluster, name, UPGRADES, SPOT_UPGRADES) for name in ("spot", "usual")]
    assert [(change.evict, change.surge) for change in changes] == [(False, 0), (True, 1)]
