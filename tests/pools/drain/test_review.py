"""The drain check as a reviewer: which cluster is asked about which pool, and the way through the gate."""

import pytest
from kubernetes_objects import GKE, Objects

from terraloom.cli.display import findings
from terraloom.errors import ClusterError
from terraloom.plans.findings import WAIVER_NOTE
from terraloom.plans.gate import judge
from terraloom.plans.reading import Plan
from terraloom.pools.drain import review
from terraloom.pools.drain.change import NodeChange, PlannedPool
from terraloom.pools.drain.source import Cluster


def live(project="acme", pool="work", singles=("web",)):
    objects = Objects()
    for name in objects.pool(pool, "ab"):
        objects.nodes[name]["spec"]["providerID"] = f"gce://{project}/zone/{name}"
    objects.daemon("agent", budget={"minAvailable": 1})
    for name in singles:
        objects.app(name, f"{pool}-1", volumes=[{"name": "scratch", "emptyDir": {}}])
    return Cluster(objects.document(), f"{project}.json", is_whole=True)


def planned(cluster="main", project="acme", action="roll", **more):
    change = NodeChange(pool_label=GKE, pool="work", action=action)
    known = {"change": change, "nodes": 2, "provider_ids": (f"GCE://{project}/",)} | more
    return PlannedPool(f"pool.{cluster}", cluster, f"{project}/{cluster}", **known)


def judged(pools, given, contexts=None, notes=None, **gate):
    reviewer = review.DrainReviewer(lambda plan: pools, given, contexts or {})
    return judge(Plan({"resource_changes": []}), [reviewer], notes=notes or {}, **gate).findings


def rules(*arguments):
    return {(each.address, each.rule) for each in judged(*arguments) if each.rule != "drain-local-data"}


@pytest.fixture
def contacted(monkeypatch):
    contexts = []
    monkeypatch.setattr(review, "fetch_cluster", lambda context: contexts.append(context) or live())
    return contexts


def test_certain_harm_stops_until_it_is_waived_for_the_workload_or_the_pool():
    def stopping(**gate):
        return [each.subject for each in judged([planned()], {"": live(singles="ab")}, **gate) if each.stops]

    both = ["Deployment/shop/a", "Deployment/shop/b"]
    assert stopping() == stopping(allowed=["pool.main"]) == both
    assert stopping(waivers=[("pool.main", "drain-outage")]) == []
    assert stopping(waivers=[("pool.main.Deployment/shop/a", "drain-outage")]) == both[1:]
    note = {"rule": "drain-outage", "address": both[1]}
    assert stopping(notes={"pool.main": {WAIVER_NOTE: [note]}}) == both[:1]


def test_the_display_offers_the_narrow_waiver_and_cuts_notes_short():
    found = judged([planned()], {"": live(singles="abcdefg")})
    shown = findings.text(found)
    assert "--waive pool.main.Deployment/shop/a=drain-outage" in shown
    assert shown.count("✗ Deployment") == 7
    assert "and 2 more [drain-local-data]" in shown
    assert max(len(text) for style, text in findings.lines(found, 50) if style != "bold") <= 50


def test_only_a_whole_check_gives_an_all_clear():
    assert rules([planned()], {"": live(singles=())}) == {("pool.main", "drain-clear")}
    unchecked = {("pool.main", "drain-unchecked")}
    assert rules([planned(nodes=20)], {"": live(singles=())}) == unchecked
    assert rules([planned(change=None)], {"": live()}) == unchecked
    assert rules([planned()], {}) == unchecked


def test_a_wrong_cluster_is_an_error():
    with pytest.raises(ClusterError, match=r"pool\.main is not in this cluster"):
        judged([planned()], {"": live(pool="other")})
    with pytest.raises(ClusterError, match="other machines, such as gce://staging/"):
        judged([planned()], {"": live("staging")})
    cluster, endpoint = live(), "https://A1.eks.amazonaws.com"
    for cluster.server in ("https://a1.eks.amazonaws.com:443", "https://proxy.example.org"):
        assert judged([planned(endpoint=endpoint)], {"": cluster})
    cluster.server = "https://b2.eks.amazonaws.com"
    with pytest.raises(ClusterError, match="its API server is b2"):
        judged([planned(endpoint=endpoint)], {"": cluster})
    cluster.name = "arn:aws:eks:eu-west-1:123456789012:cluster/staging"
    with pytest.raises(ClusterError, match="cluster/staging"):
        judged([planned()], {"": cluster})


def test_a_name_that_is_none_of_the_plans_clusters_is_an_error():
    with pytest.raises(ClusterError, match="not mian"):
        judged([planned()], {"mian": live()})


def test_of_several_clusters_the_one_that_fits_is_checked():
    pools = [planned("staging", "test"), planned()]
    assert rules(pools, {"": live()}) == {("pool.main", "drain-outage"), ("pool.staging", "drain-unchecked")}
    with pytest.raises(ClusterError, match="is none of"):
        judged(pools, {"": live("third")})
    with pytest.raises(ClusterError, match="could be any of acme/twin, acme/main"):
        judged([planned("twin"), planned()], {"": live()})


def test_a_context_is_contacted_only_for_a_change_to_its_nodes(contacted):
    setting = {"main": "by-name", "acme/main": "by-id", "elsewhere": "unrelated"}
    judged([planned(action="create")], {}, setting)
    judged([planned(nodes=0)], {"": "given"})
    judged([planned()], {"": live()}, setting)
    assert contacted == []
    judged([planned()], {}, setting)
    judged([planned()], {"": "given"}, setting)
    judged([planned()], {"main": "named"}, setting)
    assert contacted == ["by-id", "given", "named"]


@pytest.mark.parametrize(("cluster_id", "is_clear"), [("acme/main", False), ("", False), ("acme/far", True)])
def test_no_all_clear_beside_nodes_that_go_unchecked(cluster_id, is_clear):
    pools = [planned(), PlannedPool("group", "", cluster_id, None)]
    assert (("pool.main", "drain-clear") in rules(pools, {"": live(singles=())})) == is_clear


@pytest.mark.parametrize(
    "fields",
    [
        {"action": "keep", "unknown": ["taints"]},
        {"action": "keep", "unknown": ["taints"], "autoscaled": True},
        {"action": "rotate", "temporary_name": "work"},
    ],
)
def test_no_all_clear_for_hidden_taints_or_a_temporary_name_in_use(fields):
    change = NodeChange(pool_label=GKE, pool="work", **fields)
    assert rules([planned(change=change)], {"": live(singles=())}) == {("pool.main", "drain-unchecked")}


@pytest.mark.parametrize(("budget", "blocked"), [({"maxUnavailable": 0}, 2), (None, 0)])
def test_a_workload_on_two_pools_clears_neither(budget, blocked):
    objects = Objects()
    objects.app("web", objects.pool("a", "a") + objects.pool("b", "b"), budget=budget)
    changes = [NodeChange(pool_label=GKE, pool=name) for name in "ab"]
    pools = [PlannedPool(change.pool, "main", "main", change) for change in changes]
    found = rules(pools, {"": Cluster(objects.document(), is_whole=True)})
    assert sorted(rule for _, rule in found) == ["drain-blocked"] * blocked + ["drain-outage"]


def test_a_label_can_tell_a_namesake_in_another_cluster():
    assert judged([planned(labels={"absent": "a", "kubernetes.io/arch": "amd64"})], {"": live()})
    with pytest.raises(ClusterError, match="arch=amd64"):
        judged([planned(labels={"kubernetes.io/arch": "arm64"})], {"": live()})
