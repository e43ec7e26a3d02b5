"""A subclass's private attributes are its own."""

import terraloom
from terraloom import Construct
from terraloom.providers.google.provider import GoogleProvider
from terraloom.providers.google.storage_bucket import StorageBucket

CDKTF_HOOKS = {
    "_allocate_logical_id",
    "_mark_write_only_attribute",
    "_register_provider_feature_usage",
    "_synthesize_attributes",
}


def private_names(thing):
    """Less dunders, the names that Python keeps apart for each class, and its own."""
    return {name for name in dir(thing) if name.startswith("_") and "__" not in name} - {"_abc_impl"}


def test_no_construct_has_a_private_name_but_cdktfs_hooks(app, stack, tmp_path):
    (tmp_path / "module").mkdir()
    GoogleProvider(stack, "google", alias="a")
    bucket = StorageBucket(stack, "bucket", name="b", location="EU", depends_on=[])
    bucket.put_versioning(enabled=True)
    bucket.import_from("b")
    bucket.move_from_id("google_storage_bucket.old")
    terraloom.TerraformHclModule(stack, "module", source="./module", variables={"a": bucket.name})
    terraloom.TerraformAsset(stack, "asset", path="module")
    terraloom.TerraformLocal(stack, "local", terraloom.TerraformVariable(stack, "variable").value)
    terraloom.TerraformRemoved(stack, "removed", from_="random_pet.a", destroy=False)
    terraloom.StateEncryption(stack, key_provider="pbkdf2", settings={})
    terraloom.TerraformOutput(
        stack, "o", value=terraloom.DataResource(terraloom.TerraformStack(app, "b"), "d").id
    )
    app.synth()
    classes = [each for name in terraloom.__all__ if isinstance(each := getattr(terraloom, name), type)]
    things = [*app.node.find_all(), *(each for each in classes if issubclass(each, Construct))]
    assert set().union(*map(private_names, things)) == CDKTF_HOOKS
