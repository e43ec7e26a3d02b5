from datetime import timedelta

import pytest
from hypothesis import given, strategies as st
from pool_plans import aks, configured, entry, plan, update

from terraloom.cli.display import pool_review
from terraloom.pools import review_plan

KIND = "azurerm_kubernetes_cluster_node_pool"


def rolling(name, module="", nodes=10, **settings):
    before = aks(name, node_count=nodes, upgrade_settings=[settings or {"max_surge": "5"}])
    return update(f"{module}{KIND}.{name}", before, orchestrator_version="1.34.1")


def totals(*entries, **more):
    (cluster,) = review_plan(plan(*entries, **more), time_per_node=timedelta(minutes=1)).clusters
    steps = ["".join(name[-1] for name in step) for step in cluster.steps]
    return steps, cluster.least_nodes, cluster.peak_nodes, cluster.duration.seconds // 60


def refers(*names):
    return {"references": list(names)}


THREE = rolling("a"), rolling("b", max_unavailable="2"), rolling("c"), update(f"{KIND}.d", aks("d"))


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ({}, (["abc"], 38, 50, 5)),
        ({"c": {"depends_on": [f"{KIND}.a"]}}, (["ab", "c"], 38, 45, 5)),
        (
            {"b": {"depends_on": [f"{KIND}.a"]}, "c": {"depends_on": [f"{KIND}.b"]}},
            (["a", "b", "c"], 38, 45, 9),
        ),
        (
            {"c": {"expressions": {"tags": refers(f"{KIND}.d.id")}}, "d": {"depends_on": [f"{KIND}.b"]}},
            (["ab", "c"], 38, 45, 7),
        ),
        ({"a": {"depends_on": [f"{KIND}.b"]}, "b": {"depends_on": [f"{KIND}.a"]}}, (["abc"], 38, 50, 5)),
    ],
)
def test_dependencies_order_the_pools_and_the_totals_follow(written, wanted):
    configuration = configured(*((f"{KIND}.{name}", written.get(name, {})) for name in "abcd"))
    assert totals(*THREE, configuration=configuration) == wanted


@pytest.mark.parametrize(
    ("call", "steps"),
    [
        ({"depends_on": ["module.one"]}, ["a", "b"]),
        ({"expressions": {"x": refers("module.one.pool", "module.one")}}, ["a", "b"]),
        ({"expressions": {"x": refers("module.one.plain", "module.one")}}, ["ab"]),
        ({"expressions": {"unused": refers("module.one.pool", "module.one")}}, ["ab"]),
    ],
)
def test_the_order_passes_through_modules(call, steps):
    outputs = {"pool": {"expression": refers(f"{KIND}.a.id")}, "plain": {"expression": {"constant_value": 1}}}
    one = configured((f"{KIND}.a", {}), outputs=outputs)["root_module"]
    two = configured((f"{KIND}.b", {"expressions": {"tags": refers("var.x")}}))["root_module"]
    configuration = configured(module_calls={"one": {"module": one}, "two": {"module": two, **call}})
    assert (
        totals(rolling("a", "module.one."), rolling("b", 'module.two["k"].'), configuration=configuration)[0]
        == steps
    )


def test_the_engine_changes_ten_at_a_time():
    assert totals(*(rolling(f"p{number}") for number in range(11)))[1:] == (110, 160, 4)


def test_replacements_and_deletions_count():
    replaced = entry(aks("a"), aks("a", node_count=4), "delete create", f"{KIND}.a")
    assert totals(replaced, entry(aks("b"), None, "delete", f"{KIND}.b"), rolling("c"))[1:3] == (10, 35)


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 9), st.booleans()), min_size=1, max_size=8))
def test_a_chain_takes_the_sum_of_the_times_and_the_worst_of_the_bounds(pools):
    entries = [
        rolling(f"p{number}", nodes=nodes, **{"max_surge" if surges else "max_unavailable": str(limit)})
        for number, (nodes, limit, surges) in enumerate(pools)
    ]
    chain = configured(*((f"{KIND}.p{n}", {"depends_on": [f"{KIND}.p{n - 1}"]}) for n in range(len(pools))))
    size, waves = sum(pool[0] for pool in pools), [-(-nodes // limit) for nodes, limit, _ in pools]
    downs, ups = ([min(n, limit) * (surges == side) for n, limit, surges in pools] for side in (False, True))
    assert totals(*entries)[1:] == (size - sum(downs), size + sum(ups), max(waves))
    assert totals(*entries, configuration=chain)[1:] == (size - max(downs), size + max(ups), sum(waves))


def test_the_display():
    configuration = configured((f"{KIND}.a", {}), (f"{KIND}.c", {"depends_on": [f"{KIND}.a"]}))
    review = review_plan(
        plan(*THREE, update(f"{KIND}.e", aks("e", node_count=None)), configuration=configuration)
    )
    assert pool_review.terminal(review, color=False, width=200).splitlines()[-4:] == [
        "Cluster main: 40 nodes, between 38 and 45 meanwhile, about 25m at an assumed 5m a node",
        f"    first, at the same time: {KIND}.a, {KIND}.b",
        f"    then: {KIND}.c",
        f"    not counted, for lack of a size or a forecast: {KIND}.e",
    ]
    assert [pool["cluster"]["step"] for pool in pool_review.as_json(review, ())] == [1, 1, 2]
    assert "Cluster" not in pool_review.terminal(review_plan(plan(THREE[0])))
