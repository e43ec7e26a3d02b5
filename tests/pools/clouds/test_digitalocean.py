from pool_plans import (
    entry,
    only,
    shape,
)


def test_a_new_digitalocean_taint_may_evict():
    after = {"taint": [{"key": "a", "value": "", "effect": "NoExecute"}]}
    pool = only(entry({"taint": []}, after, address="digitalocean_kubernetes_node_pool.a"))
    assert pool.notes == ("A new NoExecute taint evicts the pods that do not tolerate it.",)


def test_a_digitalocean_upgrade_rolls_each_pool_in_turn():
    cluster = {"id": "c", "version": "1", "surge_upgrade": True, "node_pool": [{"actual_node_count": 12}]}
    other = {"cluster_id": "c", "actual_node_count": 3}
    pool = only(
        entry(cluster, cluster | {"version": "2"}, address="digitalocean_kubernetes_cluster.a"),
        entry(other, other, "no-op", "digitalocean_kubernetes_node_pool.b"),
    )
    assert (pool.effect, list(map(shape, pool.rollouts))) == ("roll", [(3, 15, 25)])
