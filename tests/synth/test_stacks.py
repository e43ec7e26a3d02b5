"""References across stacks, and backends."""

import json
import subprocess
from pathlib import Path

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
from terraloom.synth.linking import without_null_witnesses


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
    assert reads[0] == f"${{{state}.cross-stack-output-random_petnaming_pet_A94CC547id}}"
    assert reads[1].startswith(f"${{try({state}.cross-stack-output-random_passwordcodemin_upper, ")
    assert reads[1] != reads[2]
    values = {each["value"] for name, each in config(base)["output"].items() if not name.endswith("_is_null")}
    assert len(values) == 3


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


def test_a_null_crosses_stacks_and_a_missing_producer_is_still_an_error(engine, app, base, stack):
    unset, given = DataResource(base, "unset"), TerraformVariable(base, "given", default="a")
    TerraformOutput(stack, "seen", value=[unset.input, given.value])
    app.synth()
    Path("terraform.base.tfstate").write_text('{"version": 4, "serial": 1, "lineage": "a", "outputs": {}}')
    support.run(engine, "init", cwd=folder_of(stack))
    plan = subprocess.run([engine, "plan", "-no-color"], cwd=folder_of(stack), capture_output=True, text=True)
    assert "does not have an attribute named" in " ".join(plan.stderr.split())
    assert deploy(engine, base, stack) == {"seen": [None, "a"]}
    assert len(json.loads(Path("terraform.base.tfstate").read_text())["outputs"]) == 2


def test_another_stack_loops_over_resources_that_hold_a_secret(engine, base, stack):
    logins = Password(base, "logins", for_each=TerraformIterator.from_list(["api", "cron"]), length=12)
    login = TerraformIterator.from_resources(logins)
    public = DataResource(stack, "grants", for_each=login, input=[login.key, login.get_number("length")])
    TerraformOutput(stack, "public", value=public.input)
    TerraformOutput(
        stack, "marks", value=login.to_list(Fn.nonsensitive(Fn.issensitive(login.get_string("result"))))
    )
    assert deploy(engine, base, stack) == {"public": [["api", 12], ["cron", 12]], "marks": [True, True]}


MODULE_OUTPUTS = {
    "tls_private_key.a": True,
    "random_bytes.a.base64": True,
    "one(aws_db_instance.a)": True,
    "local.cluster": True,
    "local.cluster.master_auth[0]": True,
    "var.on ? { all = [for each in random_bytes.many : each] } : null": True,
    "{ for key, each in random_bytes.many : key => each.hex }": True,
    "data.aws_ssm_parameter.a.value": True,
    "tls_private_key.a.public_key_pem": False,
    "local.cluster.master_auth[0].cluster_ca_certificate": False,
    "length(aws_db_instance.a) > 0 ? one(aws_db_instance.a).address : null": False,
    "{ for key, each in aws_db_instance.a : key => each.address }": False,
    "google_compute_network.a": False,
}


def test_a_secret_that_a_module_makes_stays_secret(base, stack, tmp_path):
    (tmp_path / "keys").mkdir()
    outputs = [f'output "o{place}" {{ value = {code} }}' for place, code in enumerate(MODULE_OUTPUTS)]
    lines = ["locals { cluster = google_container_cluster.a }", *outputs, ""]
    (tmp_path / "keys/main.tf").write_text("\n".join(lines))
    module = TerraformHclModule(base, "keys", source="./keys")
    reads = written(stack, [module.get(f"o{place}") for place in range(len(outputs))])
    assert {
        code: "sensitive(" in read for code, read in zip(MODULE_OUTPUTS, reads, strict=True)
    } == MODULE_OUTPUTS


def test_a_reader_leaves_out_backend_settings_that_only_a_run_knows(app, base, stack):
    GcsBackend(base, bucket=f"state-{TerraformVariable(base, 'env').value}", prefix="base")
    TerraformOutput(stack, "o", value=DataResource(base, "d").id)
    app.synth()
    (reader,) = on_disk(stack)["data"]["terraform_remote_state"].values()
    assert reader["config"] == {"prefix": "base"}


def test_what_carries_a_null_can_be_taken_out_again(app):
    def configurations(context):
        app = App(context=context)
        producer, reader = TerraformStack(app, "a"), TerraformStack(app, "b")
        TerraformOutput(reader, "o", value=f"-{TerraformVariable(producer, 'v', sensitive=True).value}")
        return [config(reader), config(producer)]

    ours, cdktfs = (
        configurations({}),
        configurations({"terraloom:strings": "template", "terraloom:files": "cdktf"}),
    )
    assert ours != cdktfs
    assert list(map(without_null_witnesses, ours)) == cdktfs


def test_secrets_that_are_read_unmarked_are_listed(app, base, stack):
    stack.node.set_context("terraloom:cross-stack-secrets", "unmarked")
    values = [TerraformVariable(base, name, sensitive=name == "key").value for name in ("key", "zone")]
    TerraformOutput(stack, "o", value=values)
    app.synth()
    assert "sensitive(" not in str(on_disk(stack))
    reads = json.loads((folder_of(stack) / "metadata.json").read_text())["reads"]
    assert reads["base"]["secrets"] == ["cross-stack-output-varkey"]


def test_large_locals_have_a_file_of_their_own_for_as_long_as_they_are_large(app, stack):
    table = TerraformLocal(stack, "table", {f"key{number}": f"v{number}" for number in range(2_000)})
    TerraformOutput(stack, "last", value=table.expression["key1999"])
    assert deploy("tofu", stack) == {"last": "v1999"}
    assert "locals" not in on_disk(stack)
    table.expression = {"key1999": "small"}
    app.synth()
    assert not (folder_of(stack) / "locals.cdk.tf").exists()
