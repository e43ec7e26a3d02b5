"""`--kube-context` against the real kubectl, kube-apiserver and etcd, all on loopback."""

import json
from contextlib import ExitStack

import pytest
from cli_support import Sandbox
from kubernetes_objects import ZONE, Objects, container
from kubernetes_server import Server

pytestmark = pytest.mark.slow

SECRET = "hunter2-do-not-show"
KINDS = "nodes,pods,pdb,pvc,pv,deploy,rs,sts,ds,jobs"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    objects = Objects()
    objects.pool("work", "ab")
    main = container(env=[{"name": "PASSWORD", "value": SECRET}])
    objects.app("strict", "work-1 work-2", containers=[main], budget={"maxUnavailable": 0})
    objects.app("web", "work-1 work-2", budget={"maxUnavailable": 1})
    objects.database("db", "work-1 work-2", ZONE, budget={"maxUnavailable": 1})
    objects.app("debug", "work-1", "Pod")
    with ExitStack() as stack:
        server = Server(tmp_path_factory.mktemp("kubernetes"), stack)
        server.load(objects)
        for user, kinds in (("reader", KINDS), ("half-blind", KINDS.replace("pdb,", ""))):
            server.kubectl("create", "clusterrole", user, "--verb=list", f"--resource={kinds}")
            server.kubectl("create", "clusterrolebinding", user, f"--clusterrole={user}", f"--user={user}")
        yield server


@pytest.fixture
def sandbox(server, tmp_path):
    sandbox = Sandbox(tmp_path)
    sandbox.env |= server.env
    return sandbox


def test_the_right_to_list_is_enough_and_nothing_else_is_asked(server, sandbox):
    found = sandbox.json("drain", "work", "--kube-context", "reader", code=3)
    assert [(each["rule"], each["subject"]) for each in found] == [
        ("drain-blocked", "Deployment/shop/strict"),
        ("drain-lost", "Pod/shop/debug"),
    ]
    requests = map(json.loads, (server.home / "audit.log").read_text().splitlines())
    assert {each["verb"] for each in requests if "objectRef" in each} == {"list"}

    saved = server.kubectl("get", KINDS, "-A", "-o", "json")
    assert SECRET in saved
    assert SECRET not in json.dumps(found)
    (sandbox.root / "cluster.json").write_text(saved)
    assert sandbox.json("drain", "work", "--cluster", "cluster.json", code=3)[:2] == found


@pytest.mark.parametrize(
    ("pool", "context", "words"),
    [
        ("work", "half-blind", ["lacks a right", "poddisruptionbudgets.policy is forbidden"]),
        ("work", "absent", ["could not list", "absent"]),
        ("work", "down", ["could not list", "refused"]),
        ("wrok", "reader", ['Did you mean "work"']),
    ],
)
def test_a_cluster_that_cannot_be_checked_is_an_error(sandbox, pool, context, words):
    shown = sandbox.run("drain", pool, "--kube-context", context, code=1)
    assert all(each in shown for each in words), shown
    assert SECRET not in shown
