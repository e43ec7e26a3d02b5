"""References across stacks, and backends."""

import json
import subprocess

import pytest
import support
from programs import Password, Pet, RandomProvider, Shuffle, config, deploy, folder_of, refused, written

import terraloom
from terraloom import (
    App,
    Construct,
    DataResource,
    Fn,
    GcsBackend,
    LocalBackend,
    TerraformHclModule,
    TerraformIterator,
    TerraformLocal,
    TerraformOutput,
    TerraformStack,
    TerraformVariable,
    template,
)
from terraloom.elements.backends import settings


@pytest.fixture
def base(app):
    stack = TerraformStack(app, "base")
    RandomProvider(stack, "random")
    return stack


def on_disk(stack):
    return json.loads((folder_of(stack) / "cdk.tf.json").read_text())


def test_values_of_any_type_cross_even_to_a_stack_made_earlier(engine, stack, base):
    LocalBackend(base, path="own.tfstate")
    zones = Shuffle(base, "zones", input=["a"], keepers={"k": "v"})
    many = DataResource(base, "many", count=2, input=True)
    TerraformOutput(
        stack, "o", value=[zones.result, zones.keepers, Fn.length_of(zones.result) + 1, many.input]
    )
    assert deploy(engine, base, stack) == {"o": [["a"], {"k": "v"}, 2, [True, True]]}
    manifest = json.loads((folder_of(stack).parents[1] / "manifest.json").read_text())
    assert manifest["stacks"]["main"]["dependencies"] == ["base"]


def test_export_names_are_cdktfs_and_never_collide(app, base, stack):
    first, second = Password(base, "code", length=4), Password(base, "codemin_", length=4)
    reads = written(stack, [Pet(Construct(base, "naming"), "pet").id, first.min_upper, second.upper])
    state = "data.terraform_remote_state.cross-stack-reference-input-base.outputs"
    assert reads[:2] == [
        f"${{{state}.cross-stack-output-random_petnaming_pet_A94CC547id}}",
        f"${{{state}.cross-stack-output-random_passwordcodemin_upper}}",
    ]
    assert reads[1] != reads[2]
    assert len({output["value"] for output in config(base)["output"].values()}) == 3


def secret_sources(base, third):
    password = Password(base, "password", length=8)
    secret = TerraformVariable(base, "secret", sensitive=True)
    chain = secret.string_value
    for step in range(1_200):
        chain = TerraformLocal(base, f"step{step}", chain).as_string
    loop = TerraformIterator.from_map({"a": password.result})
    RandomProvider(third, "random")
    return {
        "schema": password.result,
        "whole": password.fqn,
        "variable": secret.string_value,
        "function": TerraformLocal(base, "marked", Fn.sensitive("x")).expression,
        "local": TerraformLocal(base, "url", {"url": f"db://{password.result}"}).expression,
        "chain": chain,
        "template": TerraformLocal(base, "raw", template('${upper("a${var.secret}")}')).expression,
        "argument": Pet(base, "pet", keepers={"k": secret.string_value}).keepers,
        "output": DataResource(base, "data", input=password.result).output,
        "each": DataResource(base, "each", for_each=loop, input=loop.value).input,
        "instance": Password(base, "many", length=8, count=1)[0].result,
        "third": TerraformLocal(base, "passed", Password(third, "password", length=8).result).expression,
        "remote module": TerraformHclModule(base, "db", source="acme/db/aws").get("anything"),
    }


def test_a_secret_stays_secret_in_the_consumer(app, base, stack):
    reads = written(stack, secret_sources(base, TerraformStack(app, "third")))
    assert [name for name, code in reads.items() if "sensitive(" not in code] == []


def test_what_is_not_secret_is_not_marked(base, stack, tmp_path):
    (tmp_path / "db").mkdir()
    (tmp_path / "db/main.tf").write_text(
        'output "host" {\n  value = "h"\n}\noutput "key" {\n  value = "k"\n  sensitive = true\n}\n'
    )
    module = TerraformHclModule(base, "db", source="./db")
    password = Password(base, "password", length=8)
    plain = [
        password.length,
        Pet(base, "pet", prefix="var.secret", keepers={"k": password.result}).prefix,
        TerraformLocal(base, "opened", Fn.nonsensitive(Fn.sha256(password.result))).expression,
        Password(base, "many", length=8, count=1)[0].length,
        module.get("host"),
    ]
    assert [code for code in written(stack, plain) if "sensitive(" in code] == []
    assert "sensitive(" in written(stack, module.get("key"))


def test_the_engine_does_not_print_a_password_from_another_stack(engine, app, base, stack):
    password = Password(base, "password", length=20, special=False)
    RandomProvider(stack, "random")
    Pet(stack, "user", keepers={"password": password.result})
    TerraformOutput(base, "o", value=password.result, sensitive=True)
    secret = deploy(engine, base)["o"]
    support.run(engine, "init", cwd=folder_of(stack))
    plan = support.run(engine, "plan", "-no-color", cwd=folder_of(stack))
    assert "random_pet.user" in plan
    assert secret not in plan


def test_depends_on_across_stacks_only_orders_them(app, base, stack):
    DataResource(stack, "after", depends_on=[DataResource(base, "before")])
    app.synth()
    assert stack.dependencies == [base]
    assert "depends_on" not in on_disk(stack)["resource"]["terraform_data"]["after"]
    assert "output" not in on_disk(base)


def test_a_cycle_is_reported_as_its_path(app):
    stacks = [TerraformStack(app, name) for name in "abc"]
    data = [DataResource(stack, "d") for stack in stacks]
    for place, each in enumerate(data):
        each.input = data[(place + 1) % 3].id
    with refused("a -> b -> c -> a"):
        app.synth()


def test_what_cannot_cross_is_refused(app, base, stack):
    output = TerraformOutput(stack, "o", value=TerraformVariable(base, "v", ephemeral=True).value)
    with refused("base/v", "ephemeral"):
        config(stack)
    output.value = DataResource(other := TerraformStack(App(), "other"), "d").id
    with refused("another app"):
        config(stack)
    assert other.dependencies == []


def test_the_consumer_reads_the_backend_as_it_was_overridden(app, base, stack):
    base.add_override("terraform.backend.gcs", {"bucket": "b"})
    TerraformOutput(stack, "o", value=Pet(base, "pet").id)
    app.synth()
    assert on_disk(base)["terraform"]["backend"] == {"gcs": {"bucket": "b"}}
    (reader,) = on_disk(stack)["data"]["terraform_remote_state"].values()
    assert (reader["backend"], reader["config"]) == ("gcs", {"bucket": "b"})


def test_backend_mistakes(stack):
    with refused("main/backend", '"prefix"'):
        GcsBackend(stack, bucket="b", prefx="p")
    with refused("swift", "gone"):
        terraloom.SwiftBackend(stack, container="c")
    stack.node.try_remove_child("backend")
    GcsBackend(stack, bucket="b", storeage_custom_endpoint="e")
    assert config(stack)["terraform"]["backend"] == {"gcs": {"bucket": "b", "storage_custom_endpoint": "e"}}
    LocalBackend(Construct(stack, "second"))
    with refused("main/backend", "main/second/backend"):
        config(stack)


BACKENDS = ["Azurerm", "Consul", "Cos", "Gcs", "Http", "Kubernetes", "Oci", "Oss", "Pg", "S3"]


@pytest.mark.parametrize("name", BACKENDS)
@pytest.mark.newest_engines
def test_every_backend_setting_is_known_to_an_engine(name, tmp_path):
    """An unknown setting fails while the block is decoded, so the engine never reaches for the store."""
    keys = set(getattr(settings, f"{name}Settings").__annotations__) - {"storeage_custom_endpoint"}
    body = dict.fromkeys([*keys, "never_known"])
    (tmp_path / "main.tf.json").write_text(json.dumps({"terraform": {"backend": {name.lower(): body}}}))
    unknown = keys | {"never_known"}
    for engine in ["terraform"] if name == "Oci" else ["terraform", "tofu"]:
        said = subprocess.run(
            [engine, "init", "-no-color", "-input=false"], cwd=tmp_path, capture_output=True, text=True
        )
        unknown = {key for key in unknown if f'named "{key}"' in " ".join(said.stderr.split())}
    only_in_older_releases = {"use_microsoft_graph", "use_legacy_workflow"}
    assert unknown - only_in_older_releases == {"never_known"}


@pytest.mark.parametrize(
    ("workspaces", "chosen"),
    [
        (terraloom.PrefixedRemoteWorkspaces("a-"), "${terraform.workspace}"),
        (terraloom.NamedRemoteWorkspace("a"), None),
    ],
)
def test_a_reader_follows_its_workspace_unless_the_backend_names_one(base, stack, workspaces, chosen):
    terraloom.RemoteBackend(base, organization="acme", workspaces=workspaces)
    TerraformOutput(stack, "o", value=Pet(base, "pet").id)
    (reader,) = config(stack)["data"]["terraform_remote_state"].values()
    assert reader.get("workspace") == chosen


@pytest.mark.parametrize("name", ["count", "for_each"])
def test_a_resource_is_single_once_an_override_deletes_its_repetition(stack, name):
    thing = DataResource(
        stack, "thing", **{name: 2 if name == "count" else TerraformIterator.from_list(["a"])}
    )
    thing.add_override(name, None)
    assert written(stack, thing.id) == "${terraform_data.thing.id}"


def test_deleting_a_backend_that_is_not_there_keeps_the_default_state(app, stack):
    stack.add_override("terraform.cloud", None)
    app.synth()
    assert on_disk(stack)["terraform"]["backend"]["local"]["path"].endswith("terraform.main.tfstate")


def test_a_lazy_item_that_gives_nothing_leaves_a_default(stack):
    TerraformVariable(stack, "v", default=[1, terraloom.Lazy.any_value(lambda: None)])
    assert config(stack)["variable"]["v"]["default"] == [1]


def test_a_backend_that_the_engine_lacks_is_refused(stack):
    stack.node.set_context("targetVersions", {"opentofu": ">=1.11"})
    terraloom.OciBackend(stack, bucket="b", namespace="n")
    with refused("OpenTofu does not have the oci backend"):
        config(stack)
