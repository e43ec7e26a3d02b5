"""The real providers plan the constructs' output and plain HCL, and the review reads those plans."""

import gzip
import importlib
import json
import os
import sys

import pytest
from fake_google import FakeGoogle, real_plans
from support import ROOT, TOOLS, run, validate

from terraloom import App, TerraformStack, TerraformVariable
from terraloom.cli.display import pool_review
from terraloom.pools import (
    Autoscale,
    BlueGreen,
    DigitalOceanPool,
    Disk,
    EdgeCluster,
    EdgePool,
    Exclusion,
    GkeOnAwsPool,
    GkePool,
    Gpu,
    LocalControlPlane,
    Maintenance,
    Pool,
    RegionalInstanceGroup,
    RemoteControlPlane,
    Surge,
    Taint,
    UpdatePolicy,
    ZonalInstanceGroup,
    review_plan,
)
from terraloom.providers.digitalocean.kubernetes_cluster import KubernetesCluster
from terraloom.providers.digitalocean.provider import DigitaloceanProvider
from terraloom.providers.google.container_cluster import ContainerCluster
from terraloom.providers.google.provider import GoogleProvider
from terraloom.providers.google_beta.provider import GoogleBetaProvider

ZONES = ["europe-west1-b", "europe-west1-c", "europe-west1-d"]
IMAGE = "projects/debian-cloud/global/images/family/debian-12"
AWS = {"cluster": "c", "location": "l", "subnet_id": "s", "iam_instance_profile": "p", "kms_key_arn": "k"}
EDGE = {
    "location": "l",
    "fleet_project": "projects/1",
    "pod_cidr": "10.0.0.0/16",
    "service_cidr": "10.1.0.0/16",
}
TIMES = ("2027-01-03T01:00:00Z", "2027-01-03T07:00:00Z")


@pytest.fixture(scope="module")
def environment():
    with FakeGoogle() as cloud:
        yield os.environ | cloud.environment
        assert cloud.writes == []


@pytest.fixture
def plan(tmp_path, environment):
    def plan(build=None, engine="tofu"):
        """Plan the stack that `build` fills, over whatever state is in the folder."""
        folder = synthesize(tmp_path, build) if build else tmp_path
        if not (folder / ".terraform").exists():
            run(engine, "init", "-input=false", cwd=folder)
        run(engine, "plan", "-input=false", "-refresh=false", "-out=plan.bin", cwd=folder, env=environment)
        return json.loads(run(engine, "show", "-json", "plan.bin", cwd=folder, env=environment))

    return plan


def synthesize(root, build):
    stack = TerraformStack(App(outdir=str(root)), "prod")
    stack.add_override("terraform.backend.local.path", str(root / "state.json"))
    build(stack)
    stack.node.root.synth()
    return root / "stacks" / "prod"


def every_google_target(stack, given=lambda value: value):
    """`given` turns each value into what the program passes."""
    GoogleProvider(stack, "google", project="acme")

    def parts(kind, *items):
        whole = given(list(items))
        return [kind(**item) for item in items] if type(whole) is list else whole

    machine, disk = given("n2-standard-4"), Disk(given(50), given("pd-ssd"))
    scaled = Autoscale(given(12), given(30))
    gpus = parts(Gpu, {"type": "nvidia-l4", "count": 2})
    taints = parts(Taint, {"key": "a", "value": "b", "effect": "NO_EXECUTE"})
    nodes = Pool(
        machine=machine,
        size=given(6),
        disk=disk,
        labels=given({"a": "b"}),
        taints=taints,
        version=given("1.34.1-gke.1"),
    )
    surge = Surge(max_surge=given(2), max_unavailable=given(1))
    soaking = BlueGreen(
        batch_percentage=given(0.25), batch_soak_duration=given(60), node_pool_soak_duration=given("600s")
    )
    gke = {"cluster": given("main"), "location": given("europe-west1"), "zones": given(ZONES)}
    GkePool(stack, "fixed", nodes.replace(rollout=surge, spot=given(True), gpus=gpus), **gke)
    one_taint = [Taint(given("a"), given("b"), given("NO_SCHEDULE"))]
    GkePool(
        stack,
        "scaled",
        nodes.replace(size=scaled, rollout=soaking, taints=one_taint),
        service_account=given("a@b"),
        **gke,
    )
    GkeOnAwsPool(stack, "aws", nodes.replace(rollout=surge, disk=Disk(given(50), given("GP3"))), **AWS)

    machines = Pool(machine=machine, size=given(12), disk=disk)
    policy = UpdatePolicy(
        type=given("PROACTIVE"),
        instance_redistribution_type=given("NONE"),
        minimal_action=given("RESTART"),
        most_disruptive_allowed_action=given("REPLACE"),
        max_surge=given("20%"),
        max_unavailable=given("3"),
    )
    regional = {"region": given("europe-west1"), "zones": given(ZONES), "image": given(IMAGE)}
    RegionalInstanceGroup(
        stack, "regional", machines.replace(size=scaled, rollout=policy, spot=given(True)), **regional
    )
    RegionalInstanceGroup(
        stack, "spread", machines.replace(per_zone=True, gpus=gpus, spot=given(False)), **regional
    )
    recreate = UpdatePolicy(replacement_method=given("RECREATE"), max_unavailable=given(2))
    zonal = {
        "zone": f"{given('europe-west1')}-b",
        "image": IMAGE,
        "subnetwork": "nodes",
        "name": f"a-{given('zonal')}",
    }
    ZonalInstanceGroup(
        stack, "zonal", machines.replace(size=scaled, rollout=recreate), cpu_target=given(0.5), **zonal
    )

    exclusions = parts(Exclusion, {"id": "sale", "start": TIMES[0], "end": TIMES[1]})
    store = EdgeCluster(
        stack,
        "store",
        admin_user=given("admin"),
        control_plane=LocalControlPlane(given("site"), node_count=given(3)),
        maintenance=Maintenance(*map(given, TIMES), given("FREQ=DAILY"), exclusions),
        **EDGE,
    )
    EdgePool(
        stack, "tills", Pool(machine=given("name=a"), size=given(2), labels=given({"a": "b"})), cluster=store
    )
    EdgeCluster(stack, "kiosk", admin_user="admin", control_plane=RemoteControlPlane("site"), **EDGE)


def with_references(stack):
    def given(value):
        variable = TerraformVariable(stack, f"v{len(stack.node.children)}", default=value)
        reader = {str: "string_value", int: "number_value", float: "number_value", bool: "boolean_value"}
        return getattr(variable, reader.get(type(value), "value"))

    every_google_target(stack, given)


def planned(document):
    return {change["address"]: change["change"]["after"] for change in document["resource_changes"]}


def test_any_field_may_be_a_reference(plan, tmp_path):
    literal, referenced = plan(every_google_target), plan(with_references)
    # OpenTofu validated both as it planned.
    validate("terraform", synthesize(tmp_path / "terraform", with_references))
    assert planned(referenced) == planned(literal)
    review = review_plan(referenced)
    assert (len(review), {pool.effect for pool in review}, review.stops()) == (9, {"create"}, False)


def test_google_beta_gets_the_same_pool_and_a_spot_reference_on_aws():
    def resources(provider_class, target, spot, **place):
        stack = TerraformStack(App(), "prod")
        pool = Pool(
            machine="m", size=0, version="1", spot=spot or TerraformVariable(stack, "spot").boolean_value
        )
        resource = target(stack, "batch", pool, provider=provider_class(stack, "provider"), **place).resource
        return stack.to_terraform()["resource"][resource.TF_RESOURCE_TYPE]["batch"]

    stable, beta = (
        resources(kind, GkePool, True, cluster="c") for kind in (GoogleProvider, GoogleBetaProvider)
    )
    assert beta == stable | {"provider": "google-beta"}
    config = resources(GoogleBetaProvider, GkeOnAwsPool, None, **AWS)["config"]
    assert config["instance_type"] == '${var.spot ? null : "m"}'
    assert "var.spot ? [0] : []" in json.dumps(config["dynamic"]["spot_config"])


def test_a_projects_own_bindings_stand_in_for_the_bundled_ones(tmp_path, monkeypatch):
    schema = json.loads(gzip.decompress((ROOT / "schemas" / "google.json.gz").read_bytes()))
    (provider,) = schema["provider_schemas"].values()
    pool_schema = provider["resource_schemas"]["google_container_node_pool"]
    pool_schema["block"]["attributes"]["brand_new"] = {"type": "string", "optional": True}
    kept = {"provider": provider["provider"], "resource_schemas": {"google_container_node_pool": pool_schema}}
    schema["provider_schemas"] = dict.fromkeys(schema["provider_schemas"], kept)
    (tmp_path / "schema.json").write_text(json.dumps(schema), encoding="utf-8")
    run(
        sys.executable,
        "-m",
        "terraloom",
        "get",
        "--schema",
        "schema.json",
        "--output",
        "own_bindings",
        cwd=tmp_path,
    )
    monkeypatch.syspath_prepend(tmp_path)
    google = importlib.import_module("own_bindings.google")

    stack = TerraformStack(App(), "prod")
    own = google.provider.GoogleProvider(stack, "google")
    for name, choice in {"a": {"bindings": google}, "b": {"provider": own}}.items():
        GkePool(stack, name, Pool(size=0), cluster="c", **choice).resource.brand_new = "yes"
    pools = stack.to_terraform()["resource"]["google_container_node_pool"]
    assert [pool["brand_new"] for pool in pools.values()] == ["yes", "yes"]


def test_what_an_update_of_a_real_cluster_does_to_its_pools():
    def cluster(**settings):
        place = {"name": "main", "location": "europe-west1", "initial_node_count": 2}
        return lambda stack: ContainerCluster(stack, "main", **place, **settings)

    rolling = {
        "remove_default_node_pool": True,
        "enable_intranode_visibility": True,
        "network_policy": {"enabled": True},
        "addons_config": {"dns_cache_config": {"enabled": True}},
        "node_locations": ZONES[:2],
    }
    _, removal, later = real_plans(cluster(), cluster(remove_default_node_pool=True), cluster(**rolling))
    # The engine calls it an update, and yet the pool is gone afterwards.
    assert removal["resource_changes"][0]["change"]["actions"] == ["update"]
    assert later["resource_changes"][0]["change"]["before"]["node_pool"] == []
    assert [(pool.effect, pool.nodes) for pool in review_plan(removal).disruptions()] == [("delete", 6)]
    (pool,) = review_plan(later)
    assert (pool.rolls, pool.notes[-1]) == (3, "Every pool loses its nodes in europe-west1-d.")


def prepare_state(root, creation, **computed):
    """Write the state that applying a plan of new resources would leave, with these computed values."""
    changes = {change["address"]: change["change"] for change in creation["resource_changes"]}
    resources = []
    for one in creation["planned_values"]["root_module"]["resources"]:
        unknown = {
            name: value
            for name, value in computed.items()
            if changes[one["address"]]["after_unknown"].get(name)
        }
        attributes = one["values"] | unknown | {"id": one["name"]}
        resources.append(
            {key: one[key] for key in ("mode", "type", "name")}
            | {"provider": f'provider["{one["provider_name"]}"]'}
            | {"instances": [{"schema_version": one["schema_version"], "attributes": attributes}]}
        )
    state = {
        "version": 4,
        "terraform_version": "1.5.0",
        "serial": 1,
        "lineage": "prepared",
        "resources": resources,
    }
    (root / "state.json").write_text(json.dumps(state), encoding="utf-8")


def outcomes(document):
    return {
        pool.address.partition(".")[2]: (
            pool.effect,
            [cause.field for cause in pool.causes],
            [problem.rule for problem in pool.problems],
        )
        for pool in review_plan(document)
    }


def test_the_review_of_edge_and_gke_on_aws_over_prepared_state(plan, tmp_path):
    engine = "terraform"

    def build(stack, changed=False):
        GoogleProvider(stack, "google", project="acme")
        pool = Pool(
            machine="m5.large", size=5, version="1.33.1-gke.1", rollout=Surge(max_surge=2, max_unavailable=1)
        )
        for name, change in {
            "same": {},
            "upgraded": {"version": "1.34.1-gke.1", "rollout": Surge(max_surge=5)},
            "grown": {"size": 8},
            "tainted": {"taints": [Taint("a", "b")]},
            "armed": {"machine": "m6g.large"},
        }.items():
            GkeOnAwsPool(stack, name, pool.replace(**change) if changed else pool, **AWS)
        cluster = EDGE | {"admin_user": "a", "version": "1.7.0", "control_plane": RemoteControlPlane("site")}
        for name, change in {
            "versioned": {"version": "1.8.0"},
            "renumbered": {"pod_cidr": "10.2.0.0/16"},
            "maintained": {"maintenance": Maintenance(*TIMES, "FREQ=DAILY")},
        }.items():
            EdgeCluster(stack, name, **cluster | (change if changed else {}))
        place = {"cluster": "c", "location": "l", "node_location": "site"}
        EdgePool(stack, "shrunk", Pool(size=1 if changed else 3), **place)
        EdgePool(stack, "moved", Pool(size=3), **place | ({"node_location": "other"} if changed else {}))
        if not changed:
            EdgePool(stack, "removed", Pool(size=3), **place)

    empty = [
        "kubelet_config",
        "management",
        "node_config",
        "local_disk_encryption",
        "control_plane_encryption",
    ]
    empty += [
        "system_addons_config",
        "maintenance_events",
        "maintenance_policy",
        "external_load_balancer_ipv4_address_pools",
    ]
    maps = ["effective_labels", "terraform_labels", "effective_annotations"]
    prepare_state(tmp_path, plan(build, engine), **dict.fromkeys(empty, ()), **{name: {} for name in maps})
    document = plan(lambda stack: build(stack, changed=True), engine)
    assert outcomes(document) == {
        "upgraded": ("roll", ["version"], []),
        "grown": ("keep", ["autoscaling"], []),
        "tainted": ("replace", ["config.taints"], []),
        "armed": ("roll", ["config.instance_type"], ["aws-architecture"]),
        "versioned": ("roll", ["target_version"], []),
        "renumbered": ("replace", ["networking.cluster_ipv4_cidr_blocks"], []),
        "maintained": ("keep", ["maintenance_policy"], []),
        "shrunk": ("keep", ["node_count"], []),
        "moved": ("replace", ["node_location"], []),
        "removed": ("delete", [], []),
    }
    assert "forecast (surge 2, unavailable 1): 2 waves, between 4 and 7 nodes" in pool_review.terminal(
        review_plan(document)
    )


@pytest.mark.skipif(
    not (TOOLS / "digitalocean").exists(), reason="conda-forge has no build for this platform"
)
def test_digitalocean_with_the_provider_that_conda_forge_has(plan, tmp_path):
    def build(stack, changed=False):
        DigitaloceanProvider(stack, "digitalocean")
        stack.add_override("terraform.required_providers.digitalocean.version", "1.20.0")
        pool = Pool(machine="s-2vcpu-4gb", size=3, labels={"a": "b"})
        for name, change in {
            "same": {},
            "resized": {"machine": "s-4vcpu-8gb"},
            "scaled": {"size": Autoscale(1, 5)},
            "labelled": {"labels": {"a": "c"}},
        }.items():
            DigitalOceanPool(
                stack,
                name,
                pool.replace(**change) if changed else pool,
                cluster="other" if change else "upgraded",
                tags=["a"],
            )
        for name, change in {"upgraded": ("1.34.1-do.0", "s"), "rebuilt": ("1.33.1-do.0", "m")}.items():
            version, size = change if changed else ("1.33.1-do.0", "s")
            inline = {"name": "system", "size": size, "node_count": 2}
            KubernetesCluster(stack, name, name=name, region="ams3", version=version, node_pool=inline)

    prepare_state(tmp_path, plan(build), nodes=[], kube_config=[], actual_node_count=3)
    assert outcomes(plan(lambda stack: build(stack, changed=True))) == {
        "resized": ("replace", ["size"], []),
        "scaled": ("keep", ["auto_scale", "min_nodes", "max_nodes"], []),
        "labelled": ("keep", ["labels"], []),
        "same": ("roll", ["cluster.version"], []),
        "upgraded": ("roll", ["cluster.version"], []),
        "rebuilt": ("replace", ["node_pool.size"], []),
    }


def hcl_pool(name, body):
    return f"""resource "google_container_node_pool" "{name}" {{
        cluster = "c"
        location = "europe-west1"
        {body}
    }}\n"""


def hcl_group(name, policy, body="target_size = 12"):
    return f"""resource "google_compute_region_instance_group_manager" "{name}" {{
        name = "web"
        base_instance_name = "web"
        region = "europe-west1"
        version {{ instance_template = "projects/acme/global/instanceTemplates/web" }}
        update_policy {{\ntype = "PROACTIVE"\nminimal_action = "REPLACE"\n{policy}\n}}
        {body}
    }}\n"""


# Each is named for the one rule that it breaks, and each passes the provider's own plan.
BAD_POOLS = {
    "gke-name-and-prefix": 'name = "a"\nname_prefix = "a"',
    "gke-two-node-counts": "node_count = 1\ninitial_node_count = 1",
    "gke-strategy-mismatch": 'upgrade_settings {\nstrategy = "BLUE_GREEN"\nmax_surge = 1\n}',
    "size-min-above-max": "autoscaling {\nmin_node_count = 5\nmax_node_count = 2\n}",
    "gke-mixed-limits": "autoscaling {\nmax_node_count = 5\ntotal_max_node_count = 9\n}",
    "name-length": f'name = "{"a" * 45}"',
    "gke-name-prefix-length": f'name_prefix = "{"a" * 20}"',
    "gke-disk-size": "node_config { disk_size_gb = 10 }",
    "gke-reserved-label": 'node_config { labels = { "kubernetes.io/role" = "a" } }',
    "label-syntax": "node_config { labels = { token = var.secret } }",
    "gke-pods-per-node": "max_pods_per_node = 4",
    "gke-pod-range-size": 'network_config { pod_ipv4_cidr_block = "/26" }',
}
BAD_GROUPS = {
    "group-no-progress": [""],
    "group-limit-below-zones": ["max_surge_fixed = 1"],
    "group-percent-needs-ten": ["max_surge_percent = 20", "target_size = 3"],
    "group-recreate-limits": ['replacement_method = "RECREATE"\nmax_surge_fixed = 0'],
    "group-action-order": ['max_surge_fixed = 3\nmost_disruptive_allowed_action = "RESTART"'],
    "group-redistribution": ["max_surge_fixed = 3", 'distribution_policy_target_shape = "BALANCED"'],
    "group-stateful-autoscaler": [
        'replacement_method = "RECREATE"\nmax_unavailable_fixed = 3\ninstance_redistribution_type = "NONE"',
        'count = 2\nstateful_disk { device_name = "data" }',
    ],
}
MODULE = """
variable "secret" { sensitive = true }
resource "terraform_data" "later" { input = 1 }
resource "google_compute_region_autoscaler" "scaler" {
  count  = 2
  name   = "web"
  region = "europe-west1"
  target = google_compute_region_instance_group_manager.group-stateful-autoscaler[count.index].id
  autoscaling_policy {
    min_replicas = 1
    max_replicas = 2
  }
}
"""


def test_bad_pools_in_a_module_of_plain_hcl(plan, tmp_path, engine):
    later = "terraform_data.later.output"
    resources = [hcl_pool(*case) for case in BAD_POOLS.items()]
    resources += [hcl_group(name, *parts) for name, parts in BAD_GROUPS.items()]
    resources += [
        hcl_pool("fine", f"autoscaling {{\nmin_node_count = 5\nmax_node_count = {later}\n}}"),
        hcl_group("fine", f"max_surge_fixed = {later}"),
        hcl_group("fine-zones", "max_surge_fixed = 1", f'distribution_policy_zones = split(",", {later})'),
    ]
    (tmp_path / "pools").mkdir()
    (tmp_path / "pools" / "main.tf").write_text(MODULE + "".join(resources), encoding="utf-8")
    root = 'provider "google" { project = "acme" }\n'
    root += 'module "m" {\nsource = "./pools"\nfor_each = toset(["a.b"])\nsecret = "hunter2!"\n}\n'
    (tmp_path / "main.tf").write_text(root, encoding="utf-8")

    document = plan(engine=engine)
    review = review_plan(document)
    assert len(review) == len(resources) + 1
    for pool in review:
        name = pool.address.rpartition(".")[2].partition("[")[0]
        assert [problem.rule for problem in pool.problems] == ([] if name.startswith("fine") else [name])
    assert "hunter2" in json.dumps(document)
    assert "hunter2" not in pool_review.terminal(review) + json.dumps(pool_review.as_json(review, ()))
