import pytest
from pool_plans import (
    CLUSTER,
    POOL,
    ROLL,
    configured,
    entry,
    fields,
    gke,
    only,
    plan,
    rules,
    shape,
    update,
    verdicts,
)

from terraloom import TerraformVariable
from terraloom.cli.display import findings
from terraloom.pools import Autoscale, Disk, GkePool, Gpu, Pool, review_plan
from terraloom.providers.google.provider import GoogleProvider


def test_a_machine_change_rolls():
    pool = only(ROLL)
    assert (pool.effect, pool.rolls, pool.nodes, pool.problems, pool.warnings) == ("roll", 1, 30, (), ())
    assert pool.causes == (("node_config.machine_type", '"n2-standard-4" → "n2-standard-8"'),)
    assert list(map(shape, pool.rollouts)) == [(12, 29, 32)]


def test_one_apply_rolls_several_times_under_the_old_settings():
    after = gke(
        {"max_surge": 10}, machine_type="m", disk_size_gb=50, resource_labels={"a": "b"}, image_type="U"
    )
    pool = only(entry(gke(), after | {"version": "1.35.1-gke.1"}))
    assert pool.rolls == 4
    assert list(map(shape, pool.rollouts)) == [(12, 29, 32)]
    assert any("sent after the roll" in note for note in pool.notes)


@pytest.mark.parametrize(
    "nodes",
    [{"labels": {"a": ""}}, {"tags": ["a"]}, {"taint": [{"key": "a", "value": "", "effect": "NO_SCHEDULE"}]}],
)
def test_labels_tags_and_taints_keep_the_nodes(nodes):
    pool = only(entry(gke(), gke(**nodes)))
    assert (pool.effect, fields(pool), pool.notes) == ("keep", [f"node_config.{next(iter(nodes))}"], ())


def test_shrinking_and_evicting_are_told():
    after = gke(taint=[{"key": "a", "value": "", "effect": "NO_EXECUTE"}]) | {"node_locations": ["b"]}
    assert only(entry(gke(), after)).notes == (
        "A new NO_EXECUTE taint evicts the pods that do not tolerate it.",
        "20 nodes of 30 will be removed.",
    )


@pytest.mark.parametrize(
    ("change", "peaks"),
    [({"image_type": "U"}, [60]), ({"machine_type": "m"}, [60, 31]), ({"gvnic": [{}]}, [31])],
)
def test_a_blue_green_pool_surges_for_some_changes(change, peaks):
    policy = {"batch_node_count": 0, "batch_percentage": 0.5}
    upgrade = {"strategy": "BLUE_GREEN", "blue_green_settings": [{"standard_rollout_policy": [policy]}]}
    pool = only(entry(gke(upgrade), gke(upgrade, **change)))
    assert [rollout.forecast.peak_nodes for rollout in pool.rollouts] == peaks


def test_pools_inside_a_cluster():
    address = "google_container_cluster.a"
    created = only(entry(None, {"node_pool": [{"name": "ok"}, {"name": "a" * 50}]}, "create", address))
    assert [(each.rule, each.message[:13]) for each in created.problems] == [("name-length", "node_pool[1]:")]
    rolled = only(entry({"node_pool": [gke()]}, {"node_pool": [gke(image_type="U")]}, address=address))
    assert (rolled.effect, fields(rolled)) == ("roll", ["node_config.image_type"])
    assert rolled.name == f"{address} (pool batch)"
    before = {"node_pool": [gke() | {"name": "default-pool"}], "node_version": "1.34.1-gke.1"}
    upgraded = only(entry(before, before | {"node_version": "1.35.1-gke.1"}, address=address))
    assert list(map(shape, upgraded.rollouts)) == [(12, 29, 32)]
    assert review_plan(plan(entry(before, before | {"resource_labels": {"a": "b"}}, address=address))) == ()


@pytest.mark.parametrize(
    ("was", "pool", "marks", "stops"),
    [
        (False, "default-pool", {}, True),
        (None, "default-pool", {}, True),
        (False, "default-pool", {"before_sensitive": {"node_pool": True}}, True),
        (False, "default-pool", {"after_unknown": {"remove_default_node_pool": True}}, True),
        (True, "default-pool", {}, False),
        (False, "batch", {}, False),
    ],
)
def test_removing_the_default_pool_is_a_disruption(was, pool, marks, stops):
    before = {"node_pool": [gke() | {"name": pool}], "remove_default_node_pool": was}
    review = review_plan(
        plan(entry(before, before | {"remove_default_node_pool": True}, "update", CLUSTER, **marks))
    )
    assert review.stops() == stops
    assert not review.stops([CLUSTER])
    assert ("default pool would be deleted" in findings.text(review.findings)) == stops


@pytest.mark.parametrize(
    "setting",
    [
        {"enable_shielded_nodes": True},
        {
            "node_pool_defaults": [
                {"node_config_defaults": [{"containerd_config": [{"registry_hosts": [{}]}]}]}
            ]
        },
        {"node_pool_defaults": [{"node_config_defaults": [{"gcfs_config": [{"enabled": True}]}]}]},
    ],
)
def test_a_setting_of_the_cluster_rolls_every_pool(setting):
    before = {"name": "a", "node_pool": [gke(), gke() | {"name": "small", "node_count": 1}]}
    small = gke() | {"name": "small", "node_count": 1, "cluster": "a"}
    review = review_plan(plan(entry(before, before | setting, address=CLUSTER), entry(small, small, "no-op")))
    assert [(pool.address, pool.effect, *map(shape, pool.rollouts)) for pool in review] == [
        (CLUSTER, "roll", (12, 29, 32)),
        (POOL, "roll", (3, 2, 4)),
    ]
    assert [(len(each.steps), each.least_nodes, each.peak_nodes) for each in review.clusters] == [(2, 32, 35)]


def test_a_setting_that_stays_off_rolls_nothing():
    after = {"network_policy": [{"enabled": False}], "addons_config": [{"http_load_balancing": [{}]}]}
    assert review_plan(plan(entry({"name": "a"}, after, address=CLUSTER))) == ()


def test_a_zone_that_is_swapped_for_another_loses_its_nodes():
    after = gke() | {"node_locations": ["b", "c", "e"]}
    assert only(entry(gke(), after)).notes == ("10 nodes of 30 will be removed.",)


@pytest.mark.parametrize(
    ("constraint", "problems"), [("~> 7.0", 1), (">= 6.0, < 9", 1), ("8.1.0", 0), (">= 8", 0)]
)
def test_provider_8_takes_a_longer_prefix(constraint, problems):
    configuration = {
        "provider_config": {"google": {"version_constraint": constraint}},
        "root_module": {"resources": [{"address": POOL, "provider_config_key": "google"}]},
    }
    document = plan(entry(None, {"name_prefix": "a" * 20}, "create"), configuration=configuration)
    assert len(review_plan(document)[0].problems) == problems


MAIN = {"name": "a", "location": "europe-west1", "master_version": "1.34.1-gke.1", "node_pool": []}
MEMBER = gke() | {"cluster": "a", "location": "europe-west1"}


@pytest.mark.parametrize(
    ("change", "emptied"),
    [
        ({"node_count": 0}, True),
        ({"node_count": 1}, False),
        ({"node_locations": ["e"]}, True),
        ({"node_locations": ["d", "e"]}, False),
    ],
)
def test_losing_every_node_is_a_disruption(change, emptied):
    review = review_plan(plan(update(POOL, gke(), **change)))
    assert (review[0].effect, review.stops(), review.stops([POOL])) == ("keep", emptied, False)


def test_a_cluster_that_leaves_its_zones_empties_an_unchanged_pool():
    cluster = update(CLUSTER, MAIN | {"node_locations": ["b", "c", "d"]}, node_locations=["e"])
    assert [pool.address for pool in review_plan(plan(cluster, update(POOL, MEMBER))).disruptions()] == [POOL]


def test_an_unchanged_pool_goes_with_its_cluster_under_one_allowance():
    elsewhere = update(f"{POOL}2", MEMBER | {"location": "us-east1"})
    cluster = entry(MAIN | {"project": "p"}, None, "delete", CLUSTER)
    review = review_plan(plan(cluster, update(POOL, MEMBER), elsewhere))
    assert [(pool.address, pool.effect) for pool in review] == [(CLUSTER, "delete"), (POOL, "delete")]
    assert (review.stops(), review.stops([CLUSTER])) == (True, False)


def test_an_inline_pools_machine_is_never_sent():
    cluster = update(CLUSTER, MAIN | {"node_pool": [gke()]}, node_pool=[gke(machine_type="m")])
    assert verdicts(cluster) == {"a (pool batch)": ("keep", "gke-inline-not-sent")}


@pytest.mark.parametrize(("autopilot", "found"), [(True, {"a": ("roll",)}), (False, {})])
def test_the_kubelet_port_rolls_autopilot(autopilot, found):
    def port(value):
        return [{"node_kubelet_config": [{"insecure_kubelet_readonly_port_enabled": value}]}]

    cluster = MAIN | {"enable_autopilot": autopilot, "node_pool_auto_config": port("TRUE")}
    assert verdicts(update(CLUSTER, cluster, node_pool_auto_config=port("FALSE"))) == found


def test_what_provider_7_38_brings():
    taints = gke(taint_config=[{"architecture_taint_behavior": "NONE"}])["node_config"]
    assert verdicts(update(POOL, gke(), node_config=taints)) == {"batch": ("keep",)}
    listed = MAIN | {"node_pool": [gke()]}
    assert verdicts(update(CLUSTER, listed, skip_node_pool_refresh=True, node_pool=[])) == {}
    skipping = MAIN | {"skip_node_pool_refresh": True}
    assert verdicts(update(CLUSTER, skipping, remove_default_node_pool=True)) == {
        "a (default pool)": ("delete",)
    }
    rolled = verdicts(update(CLUSTER, skipping, enable_shielded_nodes=True), update(POOL, MEMBER))
    assert rolled == {"a": ("roll",), "batch": ("roll",)}


@pytest.mark.parametrize(
    ("cluster", "broken"),
    [
        ({"node_version": "1.33.5-gke.1", "min_master_version": "1.33.5-gke.2"}, []),
        ({"node_version": "1.33.5-gke.1"}, ["gke-node-version-on-create"]),
        (
            {"remove_default_node_pool": True, "node_pool": [{"name": "default-pool"}]},
            ["gke-default-pool-removed"],
        ),
        ({"remove_default_node_pool": True, "node_pool": [{"name": "own"}]}, ["gke-default-pool-removed"]),
    ],
)
def test_the_rules_of_a_new_cluster(cluster, broken):
    assert rules(only(entry(None, cluster, "create", CLUSTER))) == broken


@pytest.mark.parametrize("change", [{"node_version": "1.34.1-gke.1"}, {"node_config": [{"tags": ["a"]}]}])
def test_a_change_for_a_default_pool_that_is_gone(change):
    assert verdicts(update(CLUSTER, MAIN, **change)) == {"a": ("keep", "gke-no-default-pool")}


def test_the_control_plane_moves_after_inline_pools_and_before_the_others():
    new, inline = "1.35.1-gke.1", gke() | {"name": "inline"}
    listed = MAIN | {"node_pool": [inline]}
    cluster = update(CLUSTER, listed, min_master_version=new, node_pool=[inline | {"version": new}])
    pool = update(POOL, MEMBER, version=new)
    assert verdicts(cluster, pool) == {
        "a (pool inline)": ("roll", "version-above-control-plane"),
        "batch": ("roll",),
    }
    assert verdicts(update(CLUSTER, MAIN), pool) == {"batch": ("roll", "version-above-control-plane")}


def test_the_rules_take_references_for_unknown(stack):
    variable = TerraformVariable(stack, "x")
    GoogleProvider(stack, "google")
    words, number = variable.string_value, variable.number_value
    pool = Pool(machine=words, size=Autoscale(number, number), disk=Disk(number, words), gpus=variable.value)
    GkePool(stack, "a", pool, cluster=words)
    GkePool(stack, "b", pool.replace(machine="c4-standard-4", gpus=[Gpu(words, number)]), cluster=words)
    assert [each.validate() for each in stack.node.children[2:]] == [[], []]


def test_a_release_channel_wants_auto_upgrade():
    cluster = update(CLUSTER, MAIN | {"release_channel": [{"channel": "STABLE"}]})
    pool = update(POOL, MEMBER, management=[{"auto_upgrade": False}])
    assert verdicts(cluster, pool) == {"batch": ("keep", "gke-channel-auto-upgrade")}


@pytest.mark.parametrize(
    ("written", "found"), [({}, ["gke-starts-empty"]), ({"node_count": {"references": []}}, [])]
)
def test_only_the_configuration_tells_an_omitted_size_from_an_unknown_one(written, found):
    unknown = {"node_count": True, "initial_node_count": True}
    pool = entry(
        None, {"autoscaling": [{"min_node_count": 1, "max_node_count": 2}]}, "create", after_unknown=unknown
    )
    configuration = configured((POOL, {"expressions": {"cluster": {}, **written}}))
    assert verdicts(pool, configuration=configuration) == {"batch": ("create", *found)}
