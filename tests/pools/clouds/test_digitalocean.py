from pool_plans import (
    entry,
    only,
    plan,
    shape,
)

from terraloom.pools import review_plan


def test_a_new_digitalocean_taint_may_evict():
    after = {"taint": [{"key": "a", "value": "", "effect": "NoExecute"}]}
    pool = only(entry({"taint": []}, after, address="digitalocean_kubernetes_node_pool.a"))
    assert pool.notes == ("A new NoExecute taint evicts the pods that do not tolerate it.",)


def test_a_digitalocean_upgrade_rolls_each_pool_in_turn():
    cluster = {"id": "c", "version": "1", "surge_upgrade": True, "node_pool": [{"actual_node_count": 12}]}
    other = {"cluster_id": "c", "actual_node_count": 3}
    document = plan(
        entry(cluster, cluster | {"version": "2"}, address="digitalocean_kubernetes_cluster.a"),
        entry(other, other, "no-op", "digitalocean_kubernetes_node_pool.b"),
    )
    review = review_plan(document)
    assert [(pool.effect, *map(shape, pool.rollouts)) for pool in review] == [
        ("roll", (2, 12, 22)),
        ("roll", (1, 3, 6)),
    ]
    assert [(each.least_nodes, each.peak_nodes, each.duration.seconds) for each in review.clusters] == [
        (15, 25, 900)
    ]
