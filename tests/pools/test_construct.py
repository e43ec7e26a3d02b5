import copy
import json
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest
from support import run

import terraloom.pools
from terraloom import (
    App,
    Aspects,
    Construct,
    TerraformHclModule,
    TerraformResourceLifecycle,
    TerraformStack,
    TerraformVariable,
)
from terraloom.errors import FieldError, SynthesisError, UnknownValueError
from terraloom.plans.findings import WAIVER_NOTE, Finding, Waivers
from terraloom.pools import (
    Autoscale,
    BlueGreen,
    DigitalOceanPool,
    Disk,
    EdgeCluster,
    EdgePool,
    Exclusion,
    FixedOrPercent,
    GkeOnAwsPool,
    GkePool,
    Gpu,
    LocalControlPlane,
    Maintenance,
    Pool,
    RegionalInstanceGroup,
    Surge,
    Taint,
    UpdateAction,
    UpdatePolicy,
    ZonalInstanceGroup,
    forecast,
    waive,
)
from terraloom.providers import google_beta
from terraloom.providers.digitalocean.provider import DigitaloceanProvider
from terraloom.providers.google.provider import GoogleProvider
from terraloom.providers.google_beta.provider import GoogleBetaProvider

SMALL = Pool(machine="m", size=2)
AWS = {"cluster": "c", "location": "l", "subnet_id": "s", "iam_instance_profile": "p", "kms_key_arn": "k"}
PLACES = {
    GkePool: {"cluster": "c", "location": "europe-west1-b"},
    DigitalOceanPool: {"cluster": "c"},
    GkeOnAwsPool: AWS,
    EdgePool: {"cluster": "c", "location": "l", "node_location": "n"},
    ZonalInstanceGroup: {"zone": "europe-west1-b", "image": "i"},
    RegionalInstanceGroup: {"region": "europe-west1", "image": "i"},
}


@pytest.fixture
def stack(tmp_path):
    stack = TerraformStack(App(outdir=str(tmp_path)), "prod")
    GoogleProvider(stack, "google")
    DigitaloceanProvider(stack, "digitalocean")
    return stack


@pytest.fixture
def written(stack, tmp_path):
    def written(file="stacks/prod/cdk.tf.json"):
        stack.node.root.synth()
        return json.loads((tmp_path / file).read_text(encoding="utf-8"))

    return written


@pytest.fixture
def place(stack, written):
    def place(target, pool=SMALL, **more):
        """The main resource as it is written."""
        pool = pool.replace(version=pool.version or "1") if target is GkeOnAwsPool else pool
        resource = target(stack, "batch", pool, **PLACES[target] | more).resource
        return written()["resource"][resource.TF_RESOURCE_TYPE]["batch"]

    return place


def test_descriptions_are_immutable_values():
    labels = {"a": "b"}
    pool = Pool(size=Autoscale(1, 2), labels=labels, taints=[Taint("a", effect="NoExecute")], rollout=Surge())
    labels["c"] = "d"
    assert pool == Pool(
        size=Autoscale(1, 2), labels={"a": "b"}, taints=[Taint("a", "", "NO_EXECUTE")], rollout=Surge()
    )
    assert len({pool, pool.replace(), copy.deepcopy(pool), pool.replace(spot=True)}) == 2
    with pytest.raises(AttributeError, match=r"replace\(size=\.\.\.\)"):
        pool.size = 3
    with pytest.raises(TypeError):
        pool.labels["x"] = "y"


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Pool(size=-1), "size: must be at least 0"),
        (lambda: Pool(size="3"), "size: must be a whole number"),
        (lambda: Pool(size=True), "size: must be a whole number"),
        (lambda: Pool(size=float("nan")), "size: must be a whole number"),
        (lambda: Pool(size=1, labels={"a": 1}), "labels: must be a string"),
        (lambda: Pool(size=1, taints=[{"key": "a"}]), "must hold only Taint"),
        (lambda: Pool(size=1, taints=Taint("a")), "must be a list of Taint"),
        (lambda: Pool(size=1, disk=100), "Disk(size_gb=100)"),
        (lambda: Pool(size=1, spot="yes"), "True or False"),
        (lambda: Taint("a", effect="NO_SCHEDUL"), 'Did you mean "NO_SCHEDULE"?'),
        (lambda: UpdatePolicy(type="proactive"), 'Did you mean "PROACTIVE"?'),
        (lambda: UpdatePolicy(max_surge="101%"), "max_surge: must be from 0 to 100"),
        (lambda: UpdatePolicy(max_surge="2.5%"), "whole percentage"),
        (lambda: UpdatePolicy(max_surge=0.2), "max_surge: must be a whole number"),
        (lambda: UpdatePolicy(max_surge={"fixed": 1, "percent": 1}), "not both"),
        (lambda: UpdatePolicy(max_surge={"precent": 1}), 'Did you mean "percent"?'),
        (lambda: UpdatePolicy(max_surge={"": 1}), 'has no field ""'),
        (lambda: FixedOrPercent(), "either fixed or percent"),
        (lambda: BlueGreen(batch_percentage=25), "0.25"),
        (lambda: BlueGreen(batch_percentage=0.5, batch_node_count=1), "Keep one"),
        (lambda: BlueGreen(batch_soak_duration="soon"), "length of time"),
        (lambda: Exclusion("a", datetime(2027, 1, 1), "b"), "time zone"),
    ],
)
def test_a_bad_description_is_refused_at_its_line(make, words):
    with pytest.raises(FieldError, match=rf"test_construct.py:{make.__code__.co_firstlineno}: ") as error:
        make()
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("forms", "wanted"),
    [
        ([3, 3.0, "3", {"fixed": 3}, {"fixed": 3, "percent": None}], FixedOrPercent(fixed=3)),
        (["20%", {"percent": 20}], FixedOrPercent(percent=20)),
    ],
)
def test_the_forms_of_a_limit(forms, wanted):
    assert [UpdatePolicy(max_surge=form).max_surge for form in forms] == [wanted] * len(forms)


def test_a_reference_cannot_be_forecast(stack):
    with pytest.raises(UnknownValueError, match="max_surge: is a reference"):
        forecast(Surge(max_surge=TerraformVariable(stack, "n").number_value), [3])


def test_all_eight_policy_fields_on_beta(stack, place):
    policy = UpdatePolicy(
        type="PROACTIVE",
        instance_redistribution_type="NONE",
        minimal_action=UpdateAction.RESTART,
        most_disruptive_allowed_action="REPLACE",
        replacement_method="SUBSTITUTE",
        max_surge="20%",
        max_unavailable=FixedOrPercent(fixed=3),
        min_ready_sec=45,
    )
    pool = Pool(machine="m", size=12, rollout=policy)
    with pytest.raises(FieldError, match="Only google-beta has it"):
        place(RegionalInstanceGroup, pool)
    group = place(RegionalInstanceGroup, pool, provider=GoogleBetaProvider(stack, "beta"))
    assert group["provider"] == "google-beta"
    assert group["update_policy"] == {
        "type": "PROACTIVE",
        "instance_redistribution_type": "NONE",
        "minimal_action": "RESTART",
        "most_disruptive_allowed_action": "REPLACE",
        "replacement_method": "SUBSTITUTE",
        "max_surge_percent": 20,
        "max_unavailable_fixed": 3,
        "min_ready_sec": 45,
    }


@pytest.mark.parametrize(
    ("rollout", "zones", "limits"),
    [
        (None, None, (3, 0)),
        (UpdatePolicy(max_unavailable=0), ["a", "b"], (2, 0)),
        (UpdatePolicy(max_surge="0%"), None, (0, 3)),
        (UpdatePolicy(replacement_method="RECREATE"), None, (0, 3)),
        (Surge(max_surge=6), None, (6, 0)),
    ],
)
def test_an_omitted_limit_is_not_sent_as_zero(place, rollout, zones, limits):
    policy = place(RegionalInstanceGroup, SMALL.replace(rollout=rollout), zones=zones)["update_policy"]
    assert (policy["max_surge_fixed"], policy["max_unavailable_fixed"]) == limits


@pytest.mark.parametrize("target", [GkePool, DigitalOceanPool, ZonalInstanceGroup, RegionalInstanceGroup])
def test_an_autoscaled_pool_has_no_size_to_restore(place, target):
    assert not {"node_count", "target_size"} & set(place(target, SMALL.replace(size=Autoscale(1, 9))))


def test_a_percentage_starts_an_autoscaled_group_at_its_minimum(place):
    group = place(
        ZonalInstanceGroup, SMALL.replace(size=Autoscale(10, 20), rollout=UpdatePolicy(max_surge="10%"))
    )
    assert (group["target_size"], group["lifecycle"]) == (10, {"ignore_changes": ["target_size"]})


@pytest.mark.parametrize(
    ("changes", "more", "wanted"),
    [
        ({"size": 6}, {"zones": ["a", "b", "c"]}, {"node_count": 2}),
        (
            {"size": 6},
            {"location": "europe-west1-b"},
            {"node_count": 6, "node_locations": ["europe-west1-b"]},
        ),
        ({"size": 6, "per_zone": True}, {}, {"node_count": 6}),
        (
            {"size": Autoscale(4, 9)},
            {},
            {"initial_node_count": 2, "autoscaling": {"total_min_node_count": 4, "total_max_node_count": 9}},
        ),
        (
            {"size": Autoscale(4, 9), "per_zone": True},
            {},
            {"initial_node_count": 4, "autoscaling": {"min_node_count": 4, "max_node_count": 9}},
        ),
    ],
)
def test_a_size_means_the_whole_pool_on_gke_too(place, changes, more, wanted):
    pool = place(GkePool, SMALL.replace(**changes), **{"location": "europe-west1"} | more)
    assert {name: pool[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    ("zones", "words"),
    [
        (None, "per_zone=True"),
        (["a", "b", "c"], "Use 0 or 3"),
        (["a", "a"], "none twice"),
        ("a", "list of zones"),
    ],
)
def test_a_size_that_gke_would_multiply_is_refused(place, zones, words):
    with pytest.raises(FieldError, match=words):
        place(GkePool, location="europe-west1", zones=zones)


def test_a_regional_group_multiplies_a_size_per_zone(place):
    assert place(RegionalInstanceGroup, SMALL.replace(per_zone=True))["target_size"] == 6


@pytest.mark.parametrize("form", [dict, TerraformResourceLifecycle])
def test_a_lifecycle_adds_to_the_safe_one(place, form):
    pool = place(
        GkePool, name_prefix="batch-", lifecycle=form(ignore_changes=["version"], prevent_destroy=True)
    )
    assert "name" not in pool
    assert pool["lifecycle"] == {
        "create_before_destroy": True,
        "ignore_changes": ["initial_node_count", "version"],
        "prevent_destroy": True,
    }


FIELDS = {
    "size": Autoscale(1, 77),
    "disk": Disk(77, "disk-type"),
    "labels": {"a": "b"},
    "taints": [Taint("a")],
    "spot": True,
    "gpus": [Gpu("gpu")],
    "version": "1.2.3-gke.4",
    "rollout": Surge(max_surge=7),
    "machine": "other",
}
CANNOT = {
    GkePool: set(),
    GkeOnAwsPool: {"gpus"},
    DigitalOceanPool: {"disk", "spot", "gpus", "version", "rollout"},
    EdgePool: {"size", "disk", "taints", "spot", "gpus", "version", "rollout"},
    ZonalInstanceGroup: {"labels", "taints", "version"},
    RegionalInstanceGroup: {"labels", "taints", "version"},
}


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize("target", PLACES)
def test_each_field_is_written_or_refused(target, field):
    def configuration(pool):
        stack = TerraformStack(App(), "prod")
        provider = (DigitaloceanProvider if target is DigitalOceanPool else GoogleBetaProvider)(
            stack, "provider"
        )
        target(stack, "batch", pool, provider=provider, **PLACES[target])
        return stack.to_terraform()

    base = SMALL.replace(version="1") if target is GkeOnAwsPool else SMALL
    if field in CANNOT[target]:
        with pytest.raises(FieldError, match=rf"test_construct.py:\d+: prod/batch: {field}: "):
            configuration(base.replace(**{field: FIELDS[field]}))
    else:
        assert configuration(base.replace(**{field: FIELDS[field]})) != configuration(base)


def test_every_field_of_a_pool_is_tried():
    assert set(vars(SMALL)) == {*FIELDS, "per_zone"}


@pytest.mark.parametrize(
    ("target", "changes", "more", "words"),
    [
        (GkePool, {"rollout": UpdatePolicy()}, {}, "Use Surge or BlueGreen"),
        (GkeOnAwsPool, {"rollout": BlueGreen()}, {}, "Use Surge"),
        (GkeOnAwsPool, {"spot": True}, {}, "Only google-beta has it"),
        (ZonalInstanceGroup, {"rollout": BlueGreen()}, {}, "Use UpdatePolicy or Surge"),
        (
            ZonalInstanceGroup,
            {"rollout": UpdatePolicy(instance_redistribution_type="NONE")},
            {},
            "regional group",
        ),
        (ZonalInstanceGroup, {}, {"cpu_target": 0.5}, "autoscaled pool"),
        (ZonalInstanceGroup, {}, {"image": None}, "boot image"),
        (DigitalOceanPool, {"machine": None}, {}, r"replace\(machine="),
        (DigitalOceanPool, {}, {"bindings": google_beta}, "have no kubernetes_node_pool"),
        (GkePool, {}, {"bindings": "google"}, "package of bindings"),
        (GkePool, {}, {"lifecycle": "x"}, "must be a dict"),
        (GkePool, {}, {"zones": [["a"]]}, "must be a string"),
        (GkePool, {}, {"zone": ["a"]}, 'Did you mean "zones"'),
    ],
)
def test_what_a_target_cannot_take(stack, place, target, changes, more, words):
    with pytest.raises(FieldError, match=words):
        place(target, SMALL.replace(**changes), **more)
    assert stack.node.try_find_child("batch") is None


def test_digitalocean_spells_taints_as_kubernetes_does(place):
    pool = place(DigitalOceanPool, SMALL.replace(taints=[Taint("a", "b", "PREFER_NO_SCHEDULE")]))
    assert pool["taint"] == [{"key": "a", "value": "b", "effect": "PreferNoSchedule"}]


def test_an_edge_pool_follows_its_cluster(stack, written):
    start = datetime(2027, 1, 3, 2, tzinfo=timezone(timedelta(hours=1)))
    cluster = EdgeCluster(
        stack,
        "store",
        location="l",
        fleet_project="projects/1",
        admin_user="a",
        pod_cidr="10.0.0.0/16",
        service_cidr="10.1.0.0/16",
        control_plane=LocalControlPlane("site"),
        maintenance=Maintenance(start, start + timedelta(hours=6), "FREQ=DAILY"),
    )
    EdgePool(stack, "tills", Pool(size=2), cluster=cluster)
    resources = written()["resource"]
    pool = resources["google_edgecontainer_node_pool"]["tills"]
    assert (pool["cluster"], pool["location"], pool["node_location"]) == (
        "${google_edgecontainer_cluster.store.name}",
        "l",
        "site",
    )
    recurring = resources["google_edgecontainer_cluster"]["store"]["maintenance_policy"]["window"][
        "recurring_window"
    ]
    assert recurring["window"] == {"start_time": "2027-01-03T01:00:00Z", "end_time": "2027-01-03T07:00:00Z"}


def test_a_broken_rule_stops_synthesis_until_it_is_waived(stack, written):
    pool = GkePool(stack, "batch", SMALL.replace(disk=Disk(10)), **PLACES[GkePool])
    with pytest.raises(
        SynthesisError, match=r"test_construct.py:\d+: prod/batch: the boot disk has 10 GB.*gke-disk-size"
    ):
        written()
    pool.waive("gke-disk-size", reason="A custom image.")
    notes = written("stacks/prod/metadata.json")["notes"]
    assert Waivers(notes).cover(Finding("google_container_node_pool.batch", "gke-disk-size", ""))


def test_rules_see_what_setters_and_aspects_did(stack, written):
    class Stateful:
        def visit(self, node):
            if isinstance(node, ZonalInstanceGroup):
                node.resource.stateful_disk = [{"device_name": "data"}]

    ZonalInstanceGroup(stack, "web", SMALL.replace(size=Autoscale(1, 2)), **PLACES[ZonalInstanceGroup])
    Aspects.of(stack).add(Stateful())
    with pytest.raises(SynthesisError, match="group-stateful-autoscaler"):
        written()


def test_gke_on_aws_warns_once(place, written):
    place(GkeOnAwsPool)
    (warning,) = written("manifest.json")["stacks"]["prod"]["annotations"]
    assert (warning["level"], "17 March 2027" in warning["message"]) == ("@cdktf/warn", True)


def test_waivers_for_a_module_and_bad_ones(stack, written):
    module = TerraformHclModule(stack, "gke", source="acme/gke/google")
    waive(module, "name-length", reason="Known.", address='google_container_node_pool.pools["a"]')
    notes = written("stacks/prod/metadata.json")["notes"]
    assert [
        Waivers(notes).cover(
            Finding(f'module.gke.google_container_node_pool.pools["{key}"]', "name-length", "")
        )
        for key in "ab"
    ] == [True, False]
    with pytest.raises(FieldError, match="say why"):
        waive(module, "name-length", reason=" ")
    with pytest.raises(FieldError, match="belongs on a pool"):
        waive(Construct(stack, "empty"), "name-length", reason="Known.")


def test_a_waiver_of_no_rule_stops_synthesis(stack, written):
    pool = GkePool(stack, "batch", Pool(size=0), cluster="c")
    pool.resource.node.add_metadata(WAIVER_NOTE, {"rule": "name-lenght", "reason": "Known.", "address": None})
    with pytest.raises(SynthesisError, match='Did you mean "name-length"'):
        written()


@pytest.mark.parametrize("target", PLACES)
def test_a_subclass_meets_no_private_name(target):
    own = {name for kind in target.__mro__ if ".pools." in kind.__module__ for name in vars(kind)}
    stack = TerraformStack(App(), "prod")
    pool = SMALL.replace(version="1") if target is GkeOnAwsPool else SMALL
    own |= vars(target(stack, "batch", pool, **PLACES[target])).keys() - vars(Construct(stack, "a")).keys()
    assert [name for name in own if name.startswith("_") and not name.endswith("__")] == []


def test_a_program_loads_only_its_own_cloud():
    program = """
import sys
from terraloom.pools import GkePool, check, review_plan
check("google_container_node_pool", {"name": "A"})
change = {"actions": ["delete"], "before": {"name": "a"}}
entry = {"address": "a.b", "type": "google_container_node_pool", "change": change}
review_plan({"resource_changes": [entry]})
print(*{name.split(".")[3] for name in sys.modules if ".pools.clouds." in name} - {"google"})
"""
    assert run(sys.executable, "-c", program).split() == ["gke"]


def test_every_public_name_loads_and_a_review_needs_no_tree():
    assert all(getattr(terraloom.pools, name) for name in terraloom.pools.__all__)
    program = "import sys, terraloom.cli.commands.review; sys.exit('terraloom.tree' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
