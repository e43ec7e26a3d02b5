"""Meta-arguments, values, overrides and the blocks that change state."""

import json

import pytest
import support
from programs import (
    CertRequest,
    Password,
    Pet,
    PrivateKey,
    RandomProvider,
    TlsProvider,
    config,
    deploy,
    folder_of,
    local,
    random,
    refused,
    variable,
    written,
)

from terraloom import (
    App,
    DataResource,
    Fn,
    LocalExecProvisioner,
    Op,
    Precondition,
    StateEncryption,
    TerraformCheck,
    TerraformCount,
    TerraformImport,
    TerraformIterator,
    TerraformLocal,
    TerraformMoved,
    TerraformOutput,
    TerraformRemoved,
    TerraformResource,
    TerraformSelf,
    TerraformStack,
    TerraformVariable,
    TerraloomError,
    Token,
    VariableType,
)


def block(stack, name):
    return config(stack)["resource"]["terraform_data"][name]


def test_random_local_and_tls_are_applied(engine, stack, tmp_path):
    RandomProvider(stack, "random"), TlsProvider(stack, "tls"), local.provider.LocalProvider(stack, "local")
    pet = Pet(stack, "pet", length=2, prefix="x")
    key = PrivateKey(stack, "key", algorithm="ED25519")
    request = CertRequest(
        stack, "csr", private_key_pem=key.private_key_pem, subject=[{"common_name": pet.id}]
    )
    note = tmp_path / "note é.txt"
    local.file.File(stack, "note", filename=note, content=f"echo ${{HOME}} {request.subject[0].common_name}")
    TerraformOutput(stack, "name", value=pet.id)
    TerraformOutput(stack, "more", value=pet.length + 1)
    outputs = deploy(engine, stack)
    assert outputs["more"] == 3
    assert note.read_text() == "echo ${HOME} " + outputs["name"]
    assert (tmp_path / "terraform.main.tfstate").exists()


def test_addresses_are_bare_wherever_the_engine_wants_them_so(stack):
    first = DataResource(stack, "first", count=2)
    second = DataResource(stack, "second", lifecycle={"replace_triggered_by": [first, first.id, first[0].id]})
    second.depends_on = [first.fqn]
    DataResource(stack, "third").add_override("depends_on", [second.fqn])
    TerraformOutput(stack, "o", value=1, depends_on=[second])
    assert block(stack, "second") == {
        "depends_on": ["terraform_data.first"],
        "lifecycle": {
            "replace_triggered_by": [
                "terraform_data.first",
                "terraform_data.first.id",
                "terraform_data.first[0].id",
            ]
        },
    }
    assert block(stack, "third") == {"depends_on": ["terraform_data.second"]}
    assert config(stack)["output"]["o"]["depends_on"] == ["terraform_data.second"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"lifecycle": {"prevent_destory": True}}, ["lifecycle", "prevent_destroy"]),
        ({"lifecycle": {"ignore_changes": "input"}}, ["lifecycle.ignore_changes", "[...]"]),
        ({"depends_no": []}, ['Did you mean "depends_on"']),
        ({"count": 1.5}, ["count", "whole number"]),
        ({"for_each": ["a"]}, ["TerraformIterator"]),
        ({"provisioners": [{"type": "local_exec"}]}, ["provisioners[0]", "local-exec"]),
        ({"input": {"a": [float("nan")]}}, ["input.a[0]", "nan"]),
        ({"input": b"x"}, ["input", "base64"]),
    ],
)
def test_bad_arguments_name_their_field(stack, arguments, words):
    with refused("main/d", *words):
        DataResource(stack, "d", **arguments)
    assert stack.node.children == []


def test_instances_of_repeated_resources(engine, stack):
    zone, copies = TerraformIterator.from_list(["b", "a"]), TerraformCount.of(3)
    keyed = DataResource(stack, "keyed", for_each=zone, input=f"zone-{zone.value}")
    counted = DataResource(stack, "counted", count=copies, input=copies.index * 2)
    values = [
        keyed.input,
        keyed["b"].input,
        Fn.lookup_nested(keyed, ["a", "input"]),
        counted.input[1],
        counted[-1].input,
    ]
    TerraformOutput(stack, "o", value=values)
    assert deploy(engine, stack) == {"o": [["zone-a", "zone-b"], "zone-b", "zone-a", 2, 4]}


def test_an_inner_loop_never_shadows_an_outer_one(engine, stack):
    TlsProvider(stack, "tls")
    key = PrivateKey(stack, "key", algorithm="ED25519").private_key_pem
    company, host = TerraformIterator.from_list(["Acme"]), TerraformIterator.from_list(["api"])
    subject = host.dynamic({"organization": company.value, "commonName": host.value})
    request = CertRequest(stack, "csr", for_each=company, private_key_pem=key, subject=subject)
    names = request["Acme"].subject[0]
    by_hand = company.to_list(host.for_expression_for_list(f'"${{val}}@{company.value}"'))
    TerraformOutput(stack, "o", value=[names.organization, names.common_name, by_hand])
    assert deploy(engine, stack) == {"o": ["Acme", "api", [["api@Acme"]]]}


def test_an_iterator_outside_its_loop_is_refused(stack):
    one, other = TerraformIterator.from_list(["a"]), TerraformIterator.from_list(["b"])
    DataResource(stack, "d", for_each=one, input=other.value)
    with refused("main/d", "input", "outside its loop"):
        config(stack)


def test_variables_keep_their_keys_and_take_no_references(stack):
    default = {"us-east-1": "${a}", "CostCenter": None}
    TerraformVariable(
        stack, "v", default=default, type=VariableType.tuple(VariableType.SET, VariableType.LIST)
    )
    TerraformVariable(stack, "null", default=Token.null_value())
    assert config(stack)["variable"] == {
        "v": {"default": default, "type": "tuple([set(any), list(any)])"},
        "null": {"default": None},
    }
    TerraformVariable(stack, "w", default=[TerraformLocal(stack, "l", 1).expression])
    with refused("main/w", "default", "fixed value"):
        config(stack)


def test_an_output_keeps_its_precondition(stack):
    rule = Precondition(condition=variable(stack, "n").number_value > 0, error_message="Too small.")
    TerraformOutput(stack, "o", value=None, precondition=rule)
    assert config(stack)["output"]["o"] == {
        "value": None,
        "precondition": [{"condition": "${(var.n > 0)}", "error_message": "Too small."}],
    }


def test_a_misspelt_setter_of_an_output_is_refused(stack):
    output = TerraformOutput(stack, "o", value=1)
    with refused("main/o", '"sensitive"'):
        output.sensitve = True


@pytest.mark.parametrize(
    ("overrides", "result"),
    [
        ({r"input.example\.com/a": 1}, {"list": [1, 2], "map": {"k": 1}, "example.com/a": 1}),
        ({"input.list": [3], "input.map.k": None}, {"list": [1, 2, 3]}),
        ({"input.list.1": "${var.raw}", "input.map": {}}, {"list": [1, "${var.raw}"], "map": {"k": 1}}),
        ({"input.list.0": None, "input.map.k": Token.null_value()}, {"list": [2], "map": {"k": None}}),
        (
            {"input.new": [{"a": 1}], "input.new.0.b": 2, "input.list": None, "input.map": None},
            {"new": [{"a": 1, "b": 2}]},
        ),
    ],
)
def test_overrides(stack, overrides, result):
    data = DataResource(stack, "d", input={"list": [1, 2], "map": {"k": 1}})
    for path, value in overrides.items():
        data.add_override(path, value)
    assert block(stack, "d") == block(stack, "d") == {"input": result}


@pytest.mark.parametrize("path", ["input.list.name", "input.list.9", "input.reference.key"])
def test_an_override_that_would_lose_a_value_is_refused(stack, path):
    DataResource(stack, "d", input={"list": [1], "reference": variable(stack, "v").value}).add_override(
        path, 1
    )
    with refused("main/d", "override"):
        config(stack)


@pytest.mark.newest_engines
def test_moves_imports_and_removals_keep_the_objects(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stack = TerraformStack(App(), "main")
    TerraformOutput(
        stack, "ids", value=[DataResource(stack, name).id for name in ("a", "b", "c", "kept")][:3]
    )
    before = deploy(engine, stack)

    stack = TerraformStack(App(), "main")
    RandomProvider(stack, "random")
    many = DataResource(stack, "many", count=1)
    many.add_move_target("many")
    DataResource(stack, "a").move_to("many", 0)
    (b := DataResource(stack, "b2")).move_from_id("terraform_data.b")
    TerraformMoved(stack, "move", from_="terraform_data.c", to=(c := DataResource(stack, "c2")))
    TerraformRemoved(stack, "forget", from_="terraform_data.kept", destroy=False)
    port = TerraformIterator.from_map({"web": "80,1,99"})
    ports = random.integer.Integer(stack, "ports", for_each=port, min=1, max=99)
    TerraformImport(stack, "adopt", to=ports[port.key], import_id=port.value, for_each=port)
    TerraformOutput(stack, "ids", value=[many[0].id, b.id, c.id])
    TerraformOutput(stack, "port", value=ports["web"].result)
    assert deploy(engine, stack) == before | {"port": 80}
    assert config(stack)["removed"] == [{"from": "terraform_data.kept", "lifecycle": {"destroy": False}}]


def test_a_move_to_nowhere_is_refused(stack):
    DataResource(stack, "arriving"), DataResource(stack, "leaving").move_to_id("terraform_data.ariving")
    with refused("main/leaving", '"terraform_data.arriving"'):
        config(stack)


@pytest.mark.parametrize("hcl", [False, True], ids=["json", "hcl"])
@pytest.mark.newest_engines
def test_checks_provisioners_ephemerals_and_provider_functions_run(engine, hcl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stack = TerraformStack(App(hcl_output=hcl), "main")
    RandomProvider(stack, "random")
    files = local.provider.LocalProvider(stack, "local")
    check = TerraformCheck(stack, "readable")
    check.add_assertion(
        condition=Op.neq(local.data_local_file.DataLocalFile(check, "f", filename="absent").content, ""),
        error_message="It is empty.",
    )
    secret = random.ephemeral_random_password.EphemeralRandomPassword(
        stack, "secret", length=9, special=False
    )
    suffix = TerraformVariable(stack, "suffix", default="!", ephemeral=True)
    command = LocalExecProvisioner(
        type="local-exec",
        command=f'printf "%s {TerraformSelf.get_string("input")}" "${{WORD}}" > out.txt',
        environment={"WORD": secret.result + suffix.string_value},
    )
    DataResource(stack, "d", input="done", provisioners=[command])
    TerraformOutput(stack, "o", value=files.functions.direxists(str(tmp_path)))
    assert deploy(engine, stack) == {"o": True}
    word, rest = (folder_of(stack) / "out.txt").read_text().split()
    assert (len(word), rest) == (10, "done")
    assert word[:9] not in (tmp_path / "terraform.main.tfstate").read_text()


@pytest.mark.parametrize("hcl", [False, True], ids=["json", "hcl"])
def test_encrypted_state_is_unreadable_and_crosses_stacks(hcl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def program(encrypted, migrating):
        app = App(hcl_output=hcl)
        stacks = [TerraformStack(app, name) for name in ("base", "top")]
        for stack in stacks if encrypted else ():
            phrase = TerraformVariable(stack, "phrase", default="a long enough passphrase", sensitive=True)
            settings = {"passphrase": phrase.string_value, "iterations": 200_000}
            StateEncryption(
                stack, key_provider="pbkdf2", settings=settings, migrate_from_unencrypted=migrating
            )
        TerraformOutput(stacks[1], "o", value=DataResource(stacks[0], "d", input=f"hidden-{encrypted}").input)
        return stacks

    if not hcl:
        deploy("tofu", *program(False, False))
    assert deploy("tofu", *program(True, migrating=not hcl)) == {"o": "hidden-True"}
    assert "encrypted_data" in json.loads((tmp_path / "terraform.base.tfstate").read_text())


@pytest.mark.parametrize(
    ("targets", "use", "words"),
    [
        (
            {"terraform": ">=1.5"},
            lambda s: written(s, Fn.urldecode("a")),
            ["Terraform does not have", "urldecode"],
        ),
        (
            {"opentofu": "~> 1.10"},
            lambda s: TerraformVariable(s, "v", ephemeral=True),
            ["ephemeral variables", "1.11"],
        ),
        (
            {"opentofu": ">=1.6, <2"},
            lambda s: TerraformRemoved(s, "r", from_="a.b", destroy=True),
            ["removed blocks"],
        ),
        (
            {"terraform": "1.15.0"},
            lambda s: StateEncryption(s, key_provider="pbkdf2", settings={}),
            ["encryption"],
        ),
    ],
)
def test_a_feature_that_a_target_lacks_is_refused_by_name(app, targets, use, words):
    stack = TerraformStack(app, "main")
    stack.node.set_context("targetVersions", targets)
    with pytest.raises(TerraloomError, match=".*".join(words)):
        use(stack), config(stack)


def test_the_named_engine_is_the_target_when_no_versions_are_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERRAFORM_BINARY_NAME", "/opt/bin/tofu")
    stack = TerraformStack(App(), "main")
    TerraformOutput(stack, "o", value=Fn.convert(1, "string"))
    with refused("OpenTofu does not have the function convert"):
        config(stack)


def test_untyped_resources_stay_json_beside_hcl(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stack = TerraformStack(App(hcl_output=True), "main")
    RandomProvider(stack, "random")
    TerraformResource(stack, "raw", terraform_resource_type="random_pet").add_override("keepers.a", "b")
    Password(stack, "typed", length=8)
    App.of(stack).synth()
    assert {path.name for path in folder_of(stack).iterdir()} == {
        "cdk.tf",
        "untyped.tf.json",
        "metadata.json",
    }
    support.validate(engine, folder_of(stack))
