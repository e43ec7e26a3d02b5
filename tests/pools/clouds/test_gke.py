import pytest
from pool_plans import (
    CLUSTER,
    POOL,
    ROLL,
    entry,
    fields,
    gke,
    only,
    plan,
    shape,
)

from terraloom.cli.display import findings
from terraloom.pools import review_plan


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
        "20 nodes of 30 will be removed.",
        "A new NO_EXECUTE taint evicts the pods that do not tolerate it.",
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
    assert (rolled.effect, fields(rolled)) == ("roll", ["node_pool[0].node_config.image_type"])
    before = {"node_pool": [gke() | {"name": "default-pool"}], "node_version": "1.34.1-gke.1"}
    upgraded = only(entry(before, before | {"node_version": "1.35.1-gke.1"}, address=address))
    assert list(map(shape, upgraded.rollouts)) == [(12, 29, 32)]
    assert review_plan(plan(entry(before, before | {"description": "a"}, address=address))) == ()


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
        {"node_pool_defaults": [{"node_config_defaults": [{"gcfs_config": [{"enabled": True}]}]}]},
    ],
)
def test_a_setting_of_the_cluster_rolls_every_pool(setting):
    before = {"node_pool": [gke(), gke() | {"node_count": 1}]}
    pool = only(entry(before, before | setting, address=CLUSTER))
    assert (pool.effect, pool.nodes) == ("roll", 33)
    assert list(map(shape, pool.rollouts)) == [(12, 29, 32), (3, 2, 4)]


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
