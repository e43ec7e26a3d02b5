"""EksPool and AksPool through the command line and the real aws and azurerm providers, on loopback fakes."""

import gzip
import json
import os
import runpy
import subprocess
import sys

import pytest
from fake_aws import FakeAws
from fake_azure import CLUSTER, SPOT, FakeAzure
from fake_cloud import Loopback
from support import ROOT, TOOLS, run

from terraloom.pools.clouds import part_of

pytestmark = pytest.mark.slow

PRELUDE = """
import json, os

from terraloom import App, TerraformStack, TerraformVariable
from terraloom.pools import *

wanted = json.loads(os.environ["WANTED"])
app = App()
stack = TerraformStack(app, "prod")


def ref(value):
    variable = TerraformVariable(stack, f"v{len(stack.node.children)}", default=value)
    reader = {str: "string_value", int: "number_value", bool: "boolean_value"}
    return getattr(variable, reader.get(type(value), "value"))


pool = Pool(
    machine=wanted["machine"],
    size=6,
    labels=wanted.get("labels", {"a": "b"}),
    taints=[Taint("a", "b")],
    version=wanted["version"],
    rollout=Surge(max_surge=2, max_unavailable=1),
)
referred = Pool(
    machine=ref("other"),
    size=Autoscale(ref(1), ref(4)),
    labels=ref({"a": "b"}),
    taints=ref([{"key": "a", "value": "b", "effect": "NO_EXECUTE"}]),
    spot=ref(True),
    rollout=Surge(max_surge=ref(0), max_unavailable=ref(2)),
)
"""
EKS = """
from imports.aws.provider import AwsProvider

skips = {"skip_credentials_validation": True, "skip_requesting_account_id": True}
AwsProvider(stack, "aws", region="eu-west-1", max_retries=1, skip_metadata_api_check="true", **skips)
place = {"cluster": "main", "node_role_arn": "arn:aws:iam::123456789012:role/nodes", "subnet_ids": ["a", "b"]}
fixed = EksPool(stack, "fixed", pool, **place)
arm = pool.replace(machine="m7g.large", size=Autoscale(0, 9), version=None, disk=Disk(wanted["disk"], "gp3"))
arm = arm.replace(rollout=EksUpdate(max_unavailable="50%", minimal=True))
scaled = EksPool(stack, "scaled", arm, name="scaled", depends_on=[fixed.resource], **place)
scaled.template.tags = wanted["tags"]
EksPool(stack, "referred", referred, **place)
app.synth()
"""
AKS = f"""
from imports.azurerm.provider import AzurermProvider

AzurermProvider(stack, "azurerm", features=[{{}}], resource_provider_registrations="none")
place = {{"cluster": "{CLUSTER}"}}
AksPool(stack, "fixed", pool, zones=["1", "2"], temporary_name=wanted.get("temporary"), **place)
spot = pool.replace(machine="m", size=Autoscale(0, 9), version=None, spot=True, rollout=None)
AksPool(stack, "spot", spot.replace(disk=Disk(64, "Managed")), **place)
AksPool(stack, "referred", referred, name=ref("referred"), **place)
AksPool(stack, "regular", referred.replace(spot=ref(False)), **place)
app.synth()
"""


class Project:
    def __init__(self, root, provider, program, cloud, engine):
        self.root, self.cloud, self.wanted = root, cloud, {}
        mirror = {"TF_CLI_CONFIG_FILE": str(TOOLS / "slow" / "mirror.tfrc"), "TERRAFORM_BINARY_NAME": engine}
        self.env = os.environ | cloud.environment | mirror
        (root / "pyproject.toml").write_text(f'[tool.terraloom]\nproviders = ["hashicorp/{provider}"]\n')
        (root / "main.py").write_text(PRELUDE + program, encoding="utf-8")
        self.run("get")

    def run(self, *arguments, code=0, **changes):
        """The standard output of a command. `changes` to the program last."""
        self.wanted |= changes
        self.cloud.writes.clear()
        command, env = (
            [sys.executable, "-m", "terraloom", *arguments],
            self.env | {"WANTED": json.dumps(self.wanted)},
        )
        done = subprocess.run(
            command, cwd=self.root, env=env, capture_output=True, encoding="utf-8", input=""
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def deploy(self, *flags, **changes):
        """The review of each pool, by its id."""
        (stack,) = json.loads(self.run("deploy", "--auto-approve", "--json", *flags, **changes))["stacks"]
        return {pool["address"].partition(".")[2]: pool for pool in stack["plan"]["pools"]}


def effects(pools):
    return {name: pool["effect"] for name, pool in pools.items()}


def actions(cloud):
    """Each write, without the suffix of a generated name."""
    return [(action, name.partition("-")[0]) for action, name in cloud.writes]


def test_eks(tmp_path, engine):
    with FakeAws() as cloud:
        project = Project(tmp_path, "aws", EKS, cloud, engine)
        created = project.deploy(machine="m7i.large", version="1.33", disk=50, tags={"a": "b"})
        assert effects(created) == dict.fromkeys(["fixed", "scaled", "referred"], "create")
        groups = {name.partition("-")[0]: group for name, group in cloud.groups.items()}
        assert groups["fixed"]["updateConfig"] == {"maxUnavailable": 3, "updateStrategy": "DEFAULT"}
        assert groups["referred"]["updateConfig"] == {"maxUnavailable": 2, "updateStrategy": "MINIMAL"}
        assert (groups["referred"]["capacityType"], groups["scaled"]["amiType"]) == (
            "SPOT",
            "AL2023_ARM_64_STANDARD",
        )
        run(engine, "validate", cwd=tmp_path / "cdktf.out/stacks/prod", env=project.env)

        groups["scaled"]["scalingConfig"]["desiredSize"] = 8  # As an autoscaler does.
        project.run("plan", "--detailed-exitcode")

        assert (effects(project.deploy(tags={"a": "c"})), cloud.writes) == ({"scaled": "keep"}, [])

        rolled = project.deploy(version="1.34", disk=80)
        assert effects(rolled) == {"fixed": "roll", "scaled": "roll"}
        assert actions(cloud) == [("update-version", "fixed"), ("update-version", "scaled")]
        totals = rolled["scaled"]["cluster"]
        assert [totals[name] for name in ("step", "nodes", "least_nodes", "peak_nodes")] == [2, 15, 11, 19]

        assert (effects(project.deploy(machine="m7i.xlarge", code=3)), cloud.writes) == (
            {"fixed": "replace"},
            [],
        )
        project.deploy("--allow-disruption=prod/fixed")
        assert actions(cloud) == [("create", "fixed"), ("delete", "fixed")]

        project.run("destroy", "--auto-approve")
        assert (cloud.groups, cloud.refused) == ({}, [])


def test_aks(tmp_path, engine):
    with Loopback() as proxy, FakeAzure(tmp_path, proxy) as cloud:
        project = Project(tmp_path, "azurerm", AKS, cloud, engine)
        created = project.deploy(machine="Standard_D4s_v5", version="1.33.1")
        assert effects(created) == dict.fromkeys(["fixed", "spot", "referred", "regular"], "create")
        assert cloud.pools["referred"]["nodeTaints"] == ["a=b:NoExecute", f"{SPOT}=spot:NoSchedule"]
        assert [cloud.pools[name]["upgradeSettings"]["maxSurge"] for name in ("fixed", "regular")] == [
            "2",
            "0",
        ]
        run(engine, "validate", cwd=tmp_path / "cdktf.out/stacks/prod", env=project.env)

        cloud.pools["spot"]["count"] = 8  # As the autoscaler does.
        cloud.pools["fixed"]["upgradeSettings"]["drainTimeoutInMinutes"] = (
            60  # As someone in the portal does.
        )
        assert effects(project.deploy()) == {"fixed": "keep"}
        project.run("plan", "--detailed-exitcode")

        assert effects(project.deploy(version="1.34.1", labels=None)) == {"fixed": "roll", "spot": "keep"}
        assert not cloud.pools["fixed"]["nodeLabels"]

        stopped = project.deploy(
            "--allow-disruption=prod/fixed", machine="Standard_D8s_v5", temporary="spot", code=3
        )
        assert (effects(stopped), cloud.writes) == ({"fixed": "rotate", "spot": "delete"}, [])
        project.deploy("--allow-disruption=prod/fixed", temporary=None)
        assert cloud.writes == [
            ("PUT", "fixedtmp"),
            ("DELETE", "fixed"),
            ("PUT", "fixed"),
            ("DELETE", "fixedtmp"),
        ]

        project.run("destroy", "--auto-approve")
        assert (cloud.pools, proxy.refused) == ({}, [])


def test_the_excerpt_and_the_tables_of_fields_are_true_to_the_providers():
    script = runpy.run_path(str(ROOT / "scripts" / "excerpt_schemas.py"))
    document = script["whole_schemas"]()
    assert script["excerpt"](document) == json.loads(gzip.decompress(script["EXCERPT"].read_bytes()))
    kinds = part_of("eks", "review").KINDS | part_of("aks", "review").KINDS
    for provider in document["provider_schemas"].values():
        for name in kinds.keys() & provider["resource_schemas"].keys():
            block = provider["resource_schemas"][name]["block"]
            # The default pool shares a table, and has this one more.
            assert kinds[name].fields - {*block["attributes"], *block["block_types"]} <= {
                "only_critical_addons_enabled"
            }
