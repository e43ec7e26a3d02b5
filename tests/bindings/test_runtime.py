import pickle

import pytest
import support
from programs import (
    CertRequest,
    PrivateKey,
    TlsProvider,
    config,
    deploy,
    folder_of,
    refused,
    template_stack,
    tls,
    variable,
    written,
)

from terraloom import App, Lazy, TerraformIterator, TerraformOutput, TerraformStack, TerraloomError
from terraloom.bindings import define
from terraloom.providers.digitalocean.kubernetes_node_pool import KubernetesNodePool
from terraloom.providers.digitalocean.provider import DigitaloceanProvider
from terraloom.providers.google import container_node_pool as pools
from terraloom.providers.google.container_node_pool import ContainerNodePool
from terraloom.providers.google.provider import GoogleProvider
from terraloom.providers.google.secret_manager_secret_version import SecretManagerSecretVersion
from terraloom.providers.google.storage_bucket import StorageBucket
from terraloom.providers.google_beta.google_container_node_pool import GoogleContainerNodePool
from terraloom.providers.google_beta.provider import GoogleBetaProvider

TAINT = {"key": "k", "value": "v", "effect": "NO_SCHEDULE"}


@pytest.fixture
def google(stack):
    return GoogleProvider(stack, "google", project="p")


def body(stack, kind="google_container_node_pool"):
    (only,) = config(stack)["resource"][kind].values()
    return only


def test_structs_and_dicts_in_either_spelling_give_one_block(stack, google):
    forms = [
        pools.ContainerNodePoolNodeConfig(
            disk_size_gb=8.0, taint=[pools.ContainerNodePoolNodeConfigTaint(**TAINT)]
        ),
        {"disk_size_gb": 8, "taint": (TAINT,), "spot": None},
        {"diskSizeGb": 8, "taint": [TAINT]},
    ]
    forms.append(pickle.loads(pickle.dumps(forms[0])))
    for place, form in enumerate(forms):
        ContainerNodePool(stack, f"p{place}", cluster="c", node_config=form)
    blocks = config(stack)["resource"]["google_container_node_pool"].values()
    assert [repr(block["node_config"]) for block in blocks] == [
        repr({"disk_size_gb": 8, "taint": [TAINT]})
    ] * 4


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"node_cuont": 1}, ['no field "node_cuont"', 'Did you mean "node_count"?']),
        ({"machine_type": "x"}, ["inside node_config"]),
        ({"node_config": {"taint": [TAINT | {"efect": "x"}]}}, ["node_config.taint[0]", '"effect"']),
        ({"node_count": "3"}, ["node_count", "expected a number, but got a string"]),
        ({"node_count": True}, ["node_count", "a bool"]),
        ({"node_count": float("nan")}, ["node_count", "nan"]),
        ({"node_locations": "europe"}, ["node_locations", "[...]"]),
        ({"node_config": {"labels": {"a": 1}}}, ["node_config.labels.a", "str(...)"]),
        ({"node_config": {"taint": [{"key": "k"}]}}, ["node_config.taint[0]", "required field"]),
        ({"cluster": None}, ['"cluster" is missing']),
        ({"management": [{}, {}]}, ["management", "at most 1"]),
        ({"node_config": {"disk_size_gb": 1, "diskSizeGb": 2}}, ["same field"]),
        ({"operation": "x"}, ["can only be read"]),
    ],
)
def test_a_mistake_names_its_line_construct_and_field(stack, arguments, words):
    with refused("main/pool", *words):
        ContainerNodePool(stack, "pool", **{"cluster": "c"} | arguments)


def test_a_whole_resource_is_not_taken_for_one_of_its_attributes(stack, google):
    first = ContainerNodePool(stack, "first", cluster=variable(stack, "cluster"))
    with refused("main/second", "cluster", ".id"):
        ContainerNodePool(stack, "second", cluster=first)
    ContainerNodePool(stack, "third", cluster=f"clusters/{first}")
    with refused("main/third", "cluster", ".id"):
        config(stack)


def test_an_error_never_shows_the_value(stack):
    with pytest.raises(TerraloomError) as caught:
        ContainerNodePool(stack, "pool", cluster="c", node_count="hunter2")
    assert "hunter2" not in str(caught.value)


def test_setters_puts_and_resets(stack, google):
    pool = ContainerNodePool(stack, "pool", cluster="c", node_count=1, management=[{"auto_repair": True}])
    pool.reset_node_count()
    pool.management.reset_auto_repair()
    pool.node_config.kubelet_config.pod_pids_limit = 9
    pool.node_config.put_taint([TAINT])
    pool.node_config.taint.get(0).value = "changed"
    pool.put_autoscaling(max_node_count=2)
    pool.node_config.taint_input.append("only a copy")
    assert body(stack) == {
        "cluster": "c",
        "autoscaling": {"max_node_count": 2},
        "node_config": {"kubelet_config": {"pod_pids_limit": 9}, "taint": [TAINT | {"value": "changed"}]},
    }
    assert (pool.node_count_input, pool.autoscaling_input.max_node_count, google.project) == (None, 2, "p")


def test_a_setter_cannot_fail_silently(stack, google):
    pool = ContainerNodePool(stack, "pool", cluster="c")
    with refused("main/pool", '"node_count"'):
        pool.node_cuont = 3
    with refused("node_config", '"machine_type"'):
        pool.node_config.machine = "x"
    with refused("node_config.taint[2]", "nothing here"):
        pool.node_config.taint.get(2).value = "x"
    pool.node_config.reservation_affinity.key = "k"
    with refused("node_config.reservation_affinity", "consume_reservation_type"):
        config(stack)


def test_a_subclass_may_keep_private_attributes_of_the_usual_names(stack, google):
    class Pool(ContainerNodePool):
        def __init__(self, scope, id):
            super().__init__(scope, id, cluster="c", count=1)
            for name in ["settings", "values", "config", "name", "overrides", "address", "group", "instance"]:
                setattr(self, f"_{name}", object())

    Pool(stack, "pool")
    assert body(stack) == {"cluster": "c", "count": 1}


def test_reads_into_blocks_sets_and_maps(stack):
    DigitaloceanProvider(stack, "do")
    pool = KubernetesNodePool(stack, "p", cluster_id="c", name="n", size="s")
    key, address = variable(stack, "key").string_value, "digitalocean_kubernetes_node_pool.p"
    assert written(
        stack,
        [pool.nodes[0].id, pool.taint.get(0).key, pool.tags, pool.labels.lookup(key), pool.timeouts.create],
    ) == [
        f"${{{address}.nodes[0].id}}",
        f"${{tolist({address}.taint).0.key}}",
        f"${{tolist({address}.tags)}}",
        f"${{{address}.labels[var.key]}}",
        f"${{{address}.timeouts.create}}",
    ]
    with refused("name", "a list reference"):
        pool.name = pool.tags


def test_map_keys_in_provider_settings_are_kept(stack):
    GoogleProvider(stack, "google", default_labels={"cost-center": "ops"})
    assert config(stack)["provider"]["google"] == [{"default_labels": {"cost-center": "ops"}}]


def test_a_beta_resource_uses_the_beta_provider_unless_state_from_cdktf_says_otherwise(app, stack):
    for each in (stack, legacy := template_stack(app)):
        GoogleBetaProvider(each, "beta"), GoogleContainerNodePool(each, "pool", cluster="c")
    assert (body(stack).get("provider"), body(legacy).get("provider")) == ("google-beta", None)


def test_dynamic_blocks_nest_and_mix_with_fixed_ones(stack, google):
    rule = TerraformIterator.from_map(variable(stack, "rules", "map(any)", {}).value)
    action = TerraformIterator.over(rule.get_list("actions"))
    content = {
        "condition": {"age": rule.get_number("age")},
        "action": action.dynamic({"type": f"{rule.key}{action.value}"}),
    }
    fixed = {"action": {"type": "Delete"}, "condition": {"age": 1}}
    StorageBucket(stack, "b", name="bucket", location="EU", lifecycle_rule=[fixed, rule.dynamic(content)])
    first, second = body(stack, "google_storage_bucket")["dynamic"]["lifecycle_rule"]
    assert (first["for_each"], first["content"]) == ([0], fixed)
    assert second["content"]["dynamic"]["action"] == {
        "for_each": "${each.value.actions}",
        "iterator": "each_1",
        "content": {"type": "${each.key}${each_1.value}"},
    }
    App.of(stack).synth()
    support.validate("tofu", folder_of(stack))


def test_a_block_takes_a_reference_or_a_lazy_value(engine, stack):
    TlsProvider(stack, "tls")
    key = PrivateKey(stack, "key", algorithm="ED25519").private_key_pem
    subjects = {
        "variable": variable(stack, "v", default={"common_name": "a"}).value,
        "lazy": Lazy.any_value(lambda: [tls.cert_request.CertRequestSubject(common_name="b")]),
    }
    requests = [
        CertRequest(stack, name, private_key_pem=key, subject=value) for name, value in subjects.items()
    ]
    requests.append(CertRequest(stack, "copy", private_key_pem=key, subject=requests[0].subject))
    TerraformOutput(stack, "o", value=[request.subject[0].common_name for request in requests])
    assert deploy(engine, stack) == {"o": ["a", "b", "a"]}


def test_write_only_arguments_cannot_be_read_and_need_a_new_engine(app):
    stack = TerraformStack(app, "main")
    stack.node.set_context("targetVersions", {"terraform": ">=1.10"})
    GoogleProvider(stack, "google")
    version = SecretManagerSecretVersion(stack, "v", secret="s", secret_data_wo="x")
    with refused("secret_data_wo", "write-only"):
        _ = version.secret_data_wo
    with refused("write-only arguments", "1.11"):
        config(stack)


def module_of(*shapes, format=1):
    namespace = {"__name__": "made", "__file__": "made.py"}
    define(
        namespace,
        format,
        kind="resource",
        type="x_thing",
        name="Thing",
        provider=("x", "a/x", None),
        shapes=shapes,
    )
    namespace["Thing"].terraform_generator_metadata = None
    return namespace["Thing"]


def test_object_attributes_are_padded_and_maps_of_them_are_read_by_key(stack):
    pair = ("ThingPair", (("a", "", "string", "o", 0, 0), ("b", "", "string", "o", 0, 0)))
    fields = (
        ("one", "", 1, "op", 0, 0),
        ("by_name", "", ("map", 1), "op", 0, 0),
        ("nested", "", ("list", 1), "o", 0, 0),
    )
    thing = module_of(("ThingConfig", fields), pair)(
        stack, "t", by_name={"en GB": {"b": "1"}}, nested=[{"a": "1"}]
    )
    thing.one.a = "1"
    assert body(stack, "x_thing") == {
        "one": {"a": "1", "b": None},
        "by_name": {"en GB": {"b": "1", "a": None}},
        "nested": [{"a": "1"}],
    }
    assert written(stack, thing.by_name.get("en GB").b) == '${x_thing.t.by_name["en GB"].b}'


def test_stale_bindings_say_how_to_renew_them():
    with pytest.raises(TerraloomError, match=r"(?s)made\.py: .*format 0.*terraloom get"):
        module_of(format=0)
