"""EksPool and AksPool, on bindings from the example's excerpt of the two providers' schemas."""

import importlib

import pytest
from support import ROOT

from terraloom import TerraformVariable
from terraloom.cli.main import run
from terraloom.errors import FieldError, SynthesisError, UnknownValueError
from terraloom.pools import (
    AksPool,
    AksUpgrade,
    Autoscale,
    BlueGreen,
    Disk,
    EksPool,
    EksUpdate,
    Gpu,
    Pool,
    Surge,
    Taint,
    forecast,
)

SMALL = Pool(machine="m", size=3)
PLACES = {EksPool: {"cluster": "c", "node_role_arn": "r", "subnet_ids": ["a"]}, AksPool: {"cluster": "c"}}


@pytest.fixture(scope="module")
def bindings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bindings")
    schema = ROOT / "examples" / "three_clouds" / "schema.json.gz"
    assert run(["get", "--schema", str(schema), "--output", str(folder / "excerpt")]) == 0
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield [importlib.import_module(f"excerpt.{name}.provider") for name in ("aws", "azurerm")]


@pytest.fixture
def place(stack, bindings):
    bindings[0].AwsProvider(stack, "aws")
    bindings[1].AzurermProvider(stack, "azurerm", features=[{}])

    def place(target, pool=SMALL, id="batch", **more):
        kind = target(stack, id, pool, **PLACES[target], **more).resource.TF_RESOURCE_TYPE
        return stack.to_terraform()["resource"][kind][id]

    return place


@pytest.mark.parametrize("target", PLACES)
def test_without_a_provider_the_error_says_how_to_get_bindings(stack, target):
    with pytest.raises(
        FieldError, match=r"(?s)test_unbundled_constructs.py:\d+: main/batch: .*terraloom get"
    ):
        target(stack, "batch", SMALL, **PLACES[target])


@pytest.mark.parametrize("target", PLACES)
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"gpus": [Gpu("a")]}, "machine that has GPUs"),
        ({"per_zone": True}, "per_zone=False"),
        ({"rollout": BlueGreen()}, "or Surge"),
    ],
)
def test_what_they_cannot_take(place, target, change, words):
    with pytest.raises(FieldError, match=words):
        place(target, SMALL.replace(**change))


def test_an_eks_group_is_created_first_unless_its_name_is_fixed(place):
    prefixed, fixed = place(EksPool, id="a" * 50), place(EksPool, name="batch")
    assert (prefixed["node_group_name_prefix"], prefixed["lifecycle"]) == (
        "a" * 36 + "-",
        {"create_before_destroy": True},
    )
    assert (fixed["node_group_name"], "lifecycle" in fixed) == ("batch", False)


def test_eks_sizes(place):
    scaled = place(EksPool, SMALL.replace(size=Autoscale(2, 9)))
    assert scaled["lifecycle"]["ignore_changes"] == ["scaling_config[0].desired_size"]
    assert scaled["scaling_config"] == {"min_size": 2, "desired_size": 2, "max_size": 9}
    assert place(EksPool, Pool(size=0), "empty")["scaling_config"] == {
        "min_size": 0,
        "desired_size": 0,
        "max_size": 1,
    }


@pytest.mark.parametrize(
    ("machine", "image"),
    [
        ("m7i.large", None),
        ("g4ad.xlarge", None),
        ("c7gn.large", "AL2023_ARM_64_STANDARD"),
        ("g5.xlarge", "AL2023_x86_64_NVIDIA"),
        ("g5g.xlarge", "AL2023_ARM_64_NVIDIA"),
    ],
)
def test_the_image_follows_the_machine(place, machine, image):
    assert place(EksPool, SMALL.replace(machine=machine)).get("ami_type") == image


@pytest.mark.parametrize(
    ("rollout", "on_eks", "on_aks"),
    [
        (
            Surge(max_surge=2, max_unavailable=1),
            {"max_unavailable": 3, "update_strategy": "DEFAULT"},
            {"max_surge": "2"},
        ),
        (
            Surge(max_surge=0, max_unavailable=2),
            {"max_unavailable": 2, "update_strategy": "MINIMAL"},
            {"max_unavailable": "2"},
        ),
    ],
)
def test_a_surge_never_becomes_a_smaller_pool(place, rollout, on_eks, on_aks):
    pool, always = (
        SMALL.replace(rollout=rollout),
        {"drain_timeout_in_minutes": 30, "node_soak_duration_in_minutes": 0},
    )
    assert place(EksPool, pool)["update_config"] == on_eks
    assert place(AksPool, pool, "azure")["upgrade_settings"] == on_aks | always


def test_the_rules_see_an_eks_pools_template(stack, place):
    pool = EksPool(stack, "batch", SMALL.replace(disk=Disk(50, "gp3")), **PLACES[EksPool])
    stack.node.root.synth()
    pool.template.instance_type = "m7i.large"
    with pytest.raises(SynthesisError, match="eks-template-conflict"):
        stack.node.root.synth()


def test_aks_pools_never_share_a_temporary_name(place):
    names = ["a", "workerpool1", "workerpool2"]
    temporary = {place(AksPool, id=name)["temporary_name_for_rotation"] for name in names}
    assert len(temporary - set(names)) == 3
    assert all(len(name) <= 12 and name.isalnum() for name in temporary)


def test_an_aks_spot_pool_repeats_what_aks_adds(place):
    spot = place(AksPool, SMALL.replace(spot=True, taints=[Taint("a", "b", "NO_EXECUTE")]))
    assert spot["node_taints"] == ["a=b:NoExecute", "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"]
    assert (list(spot["node_labels"].values()), "upgrade_settings" in spot) == (["spot"], False)
    with pytest.raises(FieldError, match="rollout=None"):
        place(AksPool, SMALL.replace(spot=True, rollout=Surge()), "other")


@pytest.mark.parametrize("target", PLACES)
def test_references_go_through(stack, place, target):
    variable = TerraformVariable(stack, "x")
    number, words = variable.number_value, variable.string_value
    rollout = EksUpdate(max_unavailable=words) if target is EksPool else AksUpgrade(max_surge=words)
    pool = Pool(
        machine=words, size=number, labels=variable.value, taints=variable.value, spot=variable.boolean_value
    )
    assert "var.x" in str(place(target, pool.replace(rollout=rollout), name=words))
    assert "var.x > 0" in str(place(target, pool.replace(rollout=Surge(max_surge=number)), "other"))
    stack.node.root.synth()
    with pytest.raises(UnknownValueError):
        forecast(rollout, [3])
