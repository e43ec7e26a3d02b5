"""Typed module bindings, in programs that the real engines apply."""

import importlib
import json
from pathlib import Path

import pytest
from support import apply

from terraloom import App, TerraformIterator, TerraformOutput, TerraformStack
from terraloom.errors import FieldError
from terraloom.workflow.get import ensure_bindings

MODULE = """
variable "name" { type = string }
variable "pools" {
  type    = list(object({ maxSize = number, spot = optional(bool, true), labels = optional(map(string)) }))
  default = []
}
variable "greeting" { default = "hello" }
variable "node" { default = null }
variable "scope" { default = null }
variable "id" { default = null }
variable "class" { default = null }
variable "my-name" { default = null }

output "text" { value = "${var.greeting} ${var.name}" }
output "pools" { value = var.pools }
output "clashes" { value = [var.node, var.scope, var.id, var.class, var.my-name] }
output "key" {
  value     = "secret-${var.name}"
  sensitive = true
}
"""


@pytest.fixture
def fleet(importable):
    Path("modules/fleet").mkdir(parents=True)
    Path("modules/fleet/main.tf").write_text(MODULE)
    ensure_bindings(importable, [], [("./modules/fleet", None)])
    return importlib.import_module("made.fleet")


def test_inputs_and_outputs_through_the_engine(fleet, engine):
    app = App(outdir="out")
    stack = TerraformStack(app, "s")
    pools = [
        {"maxSize": 1},
        fleet.FleetPools(max_size=2, spot=False, labels={"snake_key": "a", "camelKey": "b"}),
    ]
    one = fleet.Fleet(stack, "one", name="before", greeting="hi", pools=pools)
    one.name, one.greeting = "echo ${HOME}", None
    clashing = fleet.Fleet(
        scope_=stack, id_="clashing", name="n", node_attribute=1, scope=2, id=3, class_=4, my_name=5
    )
    names = TerraformIterator.from_list(["a", "b"])
    many = fleet.Fleet(stack, "many", for_each=names, name=names.value, depends_on=[one])
    values = [
        one.text_output,
        one.pools_output,
        clashing.clashes_output,
        many["b"].text_output,
        many.text_output,
    ]
    TerraformOutput(stack, "values", value=values)
    app.synth()
    assert (one.name, one.greeting, one.pools[1].max_size) == ("echo ${HOME}", None, 2)
    assert apply(engine, "out/stacks/s")["values"] == [
        "hello echo ${HOME}",
        [
            {"maxSize": 1, "spot": True, "labels": None},
            {"maxSize": 2, "spot": False, "labels": {"snake_key": "a", "camelKey": "b"}},
        ],
        [1, 2, 3, 4, 5],
        "hello b",
        ["hello a", "hello b"],
    ]


def test_only_a_sensitive_output_is_sensitive_in_another_stack(fleet):
    app = App(outdir="out")
    module = fleet.Fleet(TerraformStack(app, "producer"), "m", name="n")
    fleet.Fleet(TerraformStack(app, "consumer"), "m", name=module.key_output, greeting=module.text_output)
    app.synth()
    call = json.loads(Path("out/stacks/consumer/cdk.tf.json").read_text())["module"]["m"]
    assert call["name"].startswith("${sensitive(")
    assert "data.terraform_remote_state." in call["greeting"]
    assert "sensitive(" not in call["greeting"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, 's/m: the required field "name" is missing'),
        ({"name": "n", "greting": "x"}, 'Did you mean "greeting"'),
        ({"name": "n", "provider": []}, 'Did you mean "providers"'),
        ({"name": "n", "pools": [{"maxSize": 1, "spt": True}]}, r'pools\[0\]: there is no field "spt"'),
        ({"name": "n", "pools": [{"maxSize": "1"}]}, r"pools\[0\].maxSize: expected a number"),
    ],
)
def test_a_mistake_is_raised_at_the_callers_line(fleet, arguments, words):
    with pytest.raises(FieldError, match=words) as refusal:
        fleet.Fleet(TerraformStack(App(), "s"), "m", **arguments)
    assert "test_modules.py:" in refusal.value.where


def test_an_output_or_a_misspelt_variable_cannot_be_set(fleet):
    module = fleet.Fleet(TerraformStack(App(), "s"), "m", name="n")
    for name in ("text_output", "nme"):
        with pytest.raises(FieldError):
            setattr(module, name, "x")
