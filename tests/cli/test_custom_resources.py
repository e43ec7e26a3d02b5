"""A stack whose Kubernetes objects are of a kind that another stack defines, on a real API server."""

from contextlib import ExitStack

import pytest
from kubernetes_server import Server
from support import TOOLS

pytestmark = pytest.mark.slow

PROGRAM = """
    def manifest(name, content):
        own = stack(name)
        own.add_override("terraform.required_providers.kubernetes.source", "hashicorp/kubernetes")
        access = dict(config_path=os.environ["KUBECONFIG"], config_context="admin")
        own.add_override("provider.kubernetes", access)
        resource = TerraformResource(own, "object", terraform_resource_type="kubernetes_manifest")
        resource.add_override("manifest", content)
        return own, resource

    version = dict(name="v1", served=True, storage=True, schema={"openAPIV3Schema": {"type": "object"}})
    names = dict(plural="widgets", kind="Widget")
    base, definition = manifest("base", dict(
        apiVersion="apiextensions.k8s.io/v1",
        kind="CustomResourceDefinition",
        metadata={"name": "widgets.example.com"},
        spec=dict(group="example.com", scope="Cluster", names=names, versions=[version]),
    ))
    definition.add_override("wait.condition", dict(type="Established", status="True"))
    kind = os.environ.get("KIND", "Widget")
    top, _ = manifest("top", dict(apiVersion="example.com/v1", kind=kind, metadata={"name": "one"}))
    top.add_dependency(base)
"""


def test_it_is_deferred_until_the_definition_is_deployed(box, tmp_path):
    with ExitStack() as running:
        box.env |= {
            "KUBECONFIG": Server(tmp_path, running).env["KUBECONFIG"],
            "NO_PROXY": "127.0.0.1",
            "TF_CLI_CONFIG_FILE": str(TOOLS / "slow/mirror.tfrc"),
        }
        plans = box.write(PROGRAM).plans("*")
        assert (plans["top"]["status"], plans["top"]["waits_for"]) == ("deferred", ["base"])
        box.deploy("*")
        assert box.resources("top")
        # With nothing left to wait for, a kind that does not exist is a mistake.
        box.env["KIND"] = "Wigdet"
        assert box.plans("*", code=1)["top"]["status"] == "failed"
