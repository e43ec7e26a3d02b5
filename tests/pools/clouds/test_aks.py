import pytest
from pool_plans import AKS_ID, aks, configured, entry, fields, only, plan, shape, update, verdicts

from terraloom.pools import review_plan

CLUSTER = "azurerm_kubernetes_cluster.main"
SYSTEM = {name: value for name, value in aks("system").items() if name != "kubernetes_cluster_id"}
MAIN = {"id": AKS_ID.upper(), "name": "main", "kubernetes_version": "1.33.1", "default_node_pool": [SYSTEM]}


def pool(name, temporary=None, **changes):
    before = aks(name, temporary_name_for_rotation=temporary)
    return update(f"azurerm_kubernetes_cluster_node_pool.{name}", before, **changes)


def test_a_rotation_is_a_disruption_that_doubles_the_pool():
    review = review_plan(plan(pool("a", "tmp", vm_size="m", orchestrator_version="1.34.1")))
    assert (review[0].effect, fields(review[0]), *map(shape, review[0].rollouts)) == (
        "rotate",
        ["vm_size"],
        (2, 10, 20),
    )
    assert (review.stops(), review.stops([review[0].address])) == (True, False)


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        (None, (10, 10, 11)),
        ({"max_surge": "25%"}, (4, 10, 13)),
        ({"max_surge": "", "max_unavailable": "4"}, (3, 6, 10)),
    ],
)
def test_a_roll_uses_the_new_settings(settings, wanted):
    found = only(pool("a", orchestrator_version="1.34.1", upgrade_settings=settings and [settings]))
    assert list(map(shape, found.rollouts)) == [wanted]


@pytest.mark.parametrize(
    ("pools", "wanted"),
    [
        ([pool("a", zones=["1"])], {"a": ("rotate", "aks-rotation-needs-name")}),
        ([pool("a", "a", zones=["1"])], {"a": ("rotate", "aks-rotation-own-name")}),
        (
            [pool("a", "b", zones=["1"]), pool("b")],
            {"a": ("rotate", "aks-rotation-name-taken"), "b": ("delete",)},
        ),
        (
            [pool("a", "system", zones=["1"]), update(CLUSTER, MAIN)],
            {"a": ("rotate", "aks-rotation-name-taken"), "main (default pool)": ("delete",)},
        ),
        (
            [pool(name, "t", zones=["1"]) for name in "ab"],
            dict.fromkeys("ab", ("rotate", "aks-rotation-name-shared")),
        ),
        ([pool("a", "t", zones=["1"]), pool("b", "t")], {"a": ("rotate",)}),
        ([pool("a", "b", node_count=11), pool("b")], {"a": ("keep", "aks-temporary-name")}),
    ],
)
def test_the_traps_of_a_rotation(pools, wanted):
    assert verdicts(*pools) == wanted


def test_a_namesake_in_another_cluster_is_safe():
    other = aks("b", kubernetes_cluster_id=AKS_ID.replace("/g/", "/other/"))
    assert verdicts(pool("a", "b", zones=["1"]), update("azurerm_kubernetes_cluster_node_pool.b", other)) == {
        "a": ("rotate",)
    }


def test_a_sensitive_temporary_name_still_deletes_the_sibling():
    rotating = pool("a", "sibling", zones=["1"])
    rotating["change"]["after_sensitive"] = {"temporary_name_for_rotation": True}
    review = review_plan(plan(rotating, pool("sibling")))
    assert [each.effect for each in review] == ["rotate", "delete"]
    assert "sibling" not in repr(review[0].problems)


@pytest.mark.parametrize(("system", "effect"), [("AzureLinux3", "roll"), ("Windows2022", "rotate")])
def test_a_default_pools_system(system, effect):
    changed = SYSTEM | {"os_sku": system, "temporary_name_for_rotation": "tmp"}
    assert verdicts(update(CLUSTER, MAIN, default_node_pool=[changed])) == {"main (default pool)": (effect,)}


def test_an_autoscaled_default_pool_keeps_its_count():
    scaled = SYSTEM | {"auto_scaling_enabled": True, "min_count": 2, "max_count": 20}
    cluster = update(
        CLUSTER, MAIN | {"default_node_pool": [scaled]}, default_node_pool=[scaled | {"node_count": 3}]
    )
    assert verdicts(cluster) == {"main (default pool)": ("keep", "aks-autoscaling")}


@pytest.mark.parametrize(
    ("before", "after", "reimages"),
    [
        ({}, {"http_proxy_config": [{"http_proxy": "a"}]}, True),
        ({}, {"network_profile": [{"network_policy": "calico"}]}, True),
        ({}, {"node_os_upgrade_channel": "Unmanaged"}, True),
        ({}, {"api_server_access_profile": [{"virtual_network_integration_enabled": True}]}, True),
        ({}, {"api_server_access_profile": [{"authorized_ip_ranges": ["a"]}]}, False),
        ({"node_os_upgrade_channel": "None"}, {"node_os_upgrade_channel": "NodeImage"}, False),
        ({}, {"kubernetes_version": "1.34.1"}, False),
    ],
)
def test_what_reimages_every_pool(before, after, reimages):
    cluster = update(CLUSTER, MAIN | before, **after)
    # The provider always marks a cluster's credentials.
    cluster["change"]["after_sensitive"] = {"kube_config": True, "http_proxy_config": [{"trusted_ca": True}]}
    assert verdicts(cluster, pool("a")) == dict.fromkeys(["main (default pool)", "a"] * reimages, ("roll",))


def test_pools_that_their_cluster_reimages_count_as_going_together():
    cluster = update(CLUSTER, MAIN, node_os_upgrade_channel="Unmanaged")
    configuration = configured((CLUSTER, {}), (pool("a")["address"], {"depends_on": [CLUSTER]}))
    (totals,) = review_plan(plan(cluster, pool("a"), configuration=configuration)).clusters
    assert (len(totals.steps), totals.nodes, totals.peak_nodes) == (1, 20, 22)


def test_a_control_plane_that_leaves_a_pool_behind():
    cluster = update(CLUSTER, MAIN | {"kubernetes_version": "1.36.1"}, kubernetes_version="1.37.1")
    assert verdicts(cluster) == {"main (default pool)": ("keep", "aks-version-skew")}


def test_a_new_pool_finds_its_new_cluster_by_reference():
    cluster = entry(None, MAIN, "create", CLUSTER, after_unknown={"id": True})
    address, unknown = "azurerm_kubernetes_cluster_node_pool.a", {"kubernetes_cluster_id": True}
    new = entry(None, aks(orchestrator_version="1.34"), "create", address, after_unknown=unknown)
    written = {"expressions": {"kubernetes_cluster_id": {"references": [f"{CLUSTER}.id", CLUSTER]}}}
    found = verdicts(cluster, new, configuration=configured((address, written)))
    assert found == {"main": ("create",), "a": ("create", "version-above-control-plane")}


@pytest.mark.parametrize(("secret", "wanted"), [("old", {}), ("new", {"main": ("keep", "not-reviewed")})])
def test_a_clusters_credentials_count_only_if_they_change(secret, wanted):
    before = MAIN | {"service_principal": [{"client_secret": "old"}]}
    cluster = update(CLUSTER, before, tags={"a": "b"}, service_principal=[{"client_secret": secret}])
    cluster["change"]["after_sensitive"] = {"service_principal": [{"client_secret": True}]}
    assert verdicts(cluster, pool("a")) == wanted
