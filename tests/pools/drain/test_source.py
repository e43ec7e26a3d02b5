"""Reading a cluster: what is refused, and that nothing of a pod's environment gets out."""

import copy
import io
import json
import random

import pytest
from kubernetes_objects import GKE, ZONE, Objects, apart, container, spread

from terraloom.errors import ClusterError, LimitError
from terraloom.pools import NodeChange, check_drain
from terraloom.pools.drain import source

ROLL = NodeChange(pool_label=GKE, pool="work", allocatable={"cpu": "500m"})
SECRET = "hunter2-do-not-show"


@pytest.fixture
def objects():
    objects = Objects()
    objects.pool("work", "ab", taints=[{"key": "soft", "effect": "PreferNoSchedule"}])
    main = container(
        "1", env=[{"name": "PASSWORD", "value": SECRET}], args=[SECRET], ports=[{"hostPort": 80}]
    )
    rules = {"affinity": apart("web"), "topologySpreadConstraints": [spread("web")]}
    objects.app("web", "work-1 work-2", containers=[main], budget={"minAvailable": "50%"}, **rules)
    objects.database("db", "work-1", ZONE, namespace="data")
    objects.app("report", "work-2", "Job")
    objects.daemon("agent")
    for item in objects.items:
        item["metadata"]["annotations"] = {"note": SECRET}
    return objects


def without(objects, kind):
    return {"items": [item for item in objects.items if item["kind"] != kind]}


@pytest.mark.parametrize(
    "kind",
    "Node Pod Deployment ReplicaSet StatefulSet DaemonSet Job PersistentVolumeClaim PersistentVolume".split(),  # noqa: SIM905
)
def test_a_list_that_lacks_a_kind_is_refused(objects, kind):
    with pytest.raises(ClusterError, match=rf"the list has no {kind}\b(?s:.*)kubectl get nodes"):
        check_drain(without(objects, kind), ROLL)


def test_a_gap_that_leaves_no_trace_is_named(objects):
    def doubts(document):
        return " ".join(each.cause for each in check_drain(document, ROLL) if each.rule == "drain-unchecked")

    assert doubts(objects.document()) == ""
    assert "no PodDisruptionBudget" in doubts(without(objects, "PodDisruptionBudget"))
    in_shop = [item for item in objects.items if item["metadata"].get("namespace", "shop") == "shop"]
    assert "the namespace shop" in doubts({"items": in_shop})


def test_no_matching_node_is_refused(objects):
    with pytest.raises(ClusterError, match=r'gke-nodepool=wrok(?s:.*)Did you mean "work"'):
        check_drain(objects.document(), NodeChange(pool_label=GKE, pool="wrok"))


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"\n", "it is empty"),
        (b"apiVersion: v1\nitems: []", "not valid JSON"),
        (b"[" * 10**5, "nests too deeply"),
        (b'{"planned_values": {}}', "not a list of Kubernetes objects"),
        (b'{"items": [], "metadata": {"continue": "x"}}', "first page"),
    ],
    ids=range(5),
)
def test_other_files_are_named_for_what_they_are(content, problem):
    with pytest.raises(ClusterError, match=f"^saved.json: .*{problem}"):
        source.read_cluster(io.BytesIO(content), "saved.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_as_powershell_saves_it(objects, encoding):
    saved = json.dumps(objects.document(), indent=4).replace("\n", "\r\n").encode(encoding)
    assert check_drain(source.read_cluster(io.BytesIO(saved), ""), ROLL) == check_drain(
        objects.document(), ROLL
    )


def test_input_past_the_limits_is_refused(tmp_path):
    with (tmp_path / "huge.json").open("w+b") as file:
        file.truncate(source.LARGEST_LIST + 1)
        with pytest.raises(LimitError, match="larger than 4 GiB"):
            source.read_cluster(file, "huge.json")
    with pytest.raises(LimitError, match="15,000 nodes"):
        check_drain({"items": [{"kind": "Node"}] * 15_001}, ROLL)


def test_kubectl_is_not_run_without_a_name_or_where_it_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ClusterError, match="context is empty"):
        source.fetch_cluster("")
    with pytest.raises(ClusterError, match="kubectl is not on PATH"):
        source.fetch_cluster("prod")


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_damage_gives_findings_or_a_cluster_error_and_never_a_secret(objects):
    chance, text, refused = random.Random(1), json.dumps(objects.document()), 0
    assert SECRET not in repr(check_drain(objects.document(), ROLL))
    for _ in range(400):
        document = json.loads(text)
        holder, key = chance.choice(list(places(document)))
        holder[key] = copy.deepcopy(chance.choice([None, -1, 1e999, True, "", "x", [], [[]], {}, {"a": {}}]))
        try:
            shown = repr(check_drain(document, ROLL))
        except ClusterError as error:
            shown, refused = str(error), refused + 1
        assert SECRET not in shown
    assert 40 < refused < 360
