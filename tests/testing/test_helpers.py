import json

import pytest
from programs import Pet, RandomProvider, refused

from terraloom import Annotations, DataResource, TerraformOutput, TerraformStack, TerraloomError, Testing
from terraloom.providers.google.container_node_pool import ContainerNodePool
from terraloom.providers.google.provider import GoogleProvider
from terraloom.testing import synth


@pytest.fixture
def fleet():
    stack = TerraformStack(Testing.app(), "fleet")
    GoogleProvider(stack, "google", project="acme")
    cluster = DataResource(stack, "cluster")
    for name, machine, spot in [("web", "e2-small", False), ("batch", "n2-standard-8", True)]:
        ContainerNodePool(
            stack, name, cluster=cluster.id, node_config={"machine_type": machine, "spot": spot}
        )
    TerraformOutput(stack, "cluster_id", value=cluster.id)
    Annotations.of(cluster).add_warning("old")
    return stack


def test_assertions_take_constructor_arguments_and_references(fleet):
    result, cluster = synth(fleet), fleet.node.find_child("cluster")
    assert list(result.find(ContainerNodePool, node_config={"spot": True})) == [
        "google_container_node_pool.batch"
    ]
    result.assert_has(GoogleProvider, project="acme", region=None)
    result.assert_count("google_container_node_pool", 2, cluster=cluster.id)
    result.assert_output("cluster_id", cluster.id)
    assert result.warnings == ["fleet/cluster: old"]


def test_a_failure_shows_the_nearest_match_and_its_difference(fleet):
    with pytest.raises(AssertionError) as caught:
        synth(fleet).assert_has(
            ContainerNodePool, node_config={"machine_type": "n2-standard-4", "spot": True}
        )
    assert str(caught.value).splitlines() == [
        "the nearest that does not match is google_container_node_pool.batch (fleet/batch):",
        '  node_config.machine_type: wanted "n2-standard-4", found "n2-standard-8"',
    ]


def test_assertions_can_fail(fleet):
    result = synth(fleet)
    with pytest.raises(AssertionError, match="wanted 1 of google_container_node_pool, found 2"):
        result.assert_count(ContainerNodePool, 1)
    with pytest.raises(AssertionError, match="has no random_pet"):
        result.assert_has(Pet)
    with pytest.raises(AssertionError, match="cluster_id"):
        result.assert_output("clusterid", 1)
    with refused('"spot"'):
        result.assert_count(ContainerNodePool, 0, node_config={"sopt": True})


def test_cdktfs_helpers(fleet):
    text = Testing.synth(fleet)
    assert "//" not in json.loads(text)
    assert Testing.to_have_resource_with_properties(
        text, "google_container_node_pool", {"node_config": {"spot": True}}
    )
    assert not Testing.to_have_resource_with_properties(
        text, "google_container_node_pool", {"node_config": {"spot": 1}}
    )
    assert Testing.to_have_provider(text, "google")
    assert not Testing.to_have_data_source(text, "google_project")
    assert 'resource "google_container_node_pool" "web" {' in Testing.synth_hcl(fleet)
    assert Testing.to_have_resource(
        Testing.synth_scope(lambda scope: DataResource(scope, "d")), "terraform_data"
    )


def test_cdktfs_helpers_need_no_provider_unless_they_validate():
    stack = TerraformStack(Testing.app(), "main")
    pet = Pet(stack, "pet", length=1)
    assert Testing.to_have_resource(Testing.synth(stack), "random_pet")
    assert pet.to_terraform()["resource"]["random_pet"]["pet"]["length"] == 1
    with refused("RandomProvider"):
        Testing.synth(stack, run_validations=True)


def test_the_engine_judges_a_full_synthesis(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    stack = TerraformStack(Testing.app(), "main")
    RandomProvider(stack, "random")
    pet = Pet(stack, "pet")
    assert Testing.to_be_valid_terraform(Testing.full_synth(stack))
    pet.add_override("no_such_field", 1)
    assert not Testing.to_be_valid_terraform(Testing.full_synth(stack))


def test_synth_scope_hides_no_stack(app):
    def shop(scope, id="shop"):
        return DataResource(TerraformStack(scope, id), "cart")

    assert Testing.to_have_resource(Testing.synth_scope(shop), "terraform_data")
    for both in (
        lambda scope: (shop(scope), shop(scope, "b")),
        lambda scope: (shop(scope), DataResource(scope, "a")),
    ):
        with pytest.raises(TerraloomError, match="fills 2 stacks"):
            Testing.synth_scope(both)
