import dataclasses
import json

import pytest
import yaml
from programs import config, deploy, refused, variable

from terraloom import (
    App,
    Fn,
    Lazy,
    TerraformIterator,
    TerraformOutput,
    TerraformStack,
    Token,
    literal,
    template,
)

ODD = 'a "b" \\u0026 & <c>\n\x1b'


def test_json_and_yaml_hold_whatever_the_reference_does(engine, tmp_path):
    stack = TerraformStack(App(outdir=tmp_path, hcl_output=True), "main")
    values = {"number": 3, "bool": False, "list": [1, "a"], "text": ODD, "digits": "3", "null": None}
    given = variable(stack, "given", default=values).value
    untyped = {name: given[name] for name in values}
    items = TerraformIterator.from_list([ODD])
    exact = [
        (json.dumps(untyped["text"]), json.dumps(ODD)),
        (json.dumps([json.dumps({"a": untyped["text"]})]), json.dumps([json.dumps({"a": ODD})])),
        (json.dumps([f"{untyped['number']}", Token.as_string(untyped["null"])]), '["3", null]'),
        (json.dumps({untyped["number"]: 1}), '{"3": 1}'),
        (json.dumps([Lazy.string_value(lambda: ODD), literal("${a.b}\\")]), json.dumps([ODD, "${a.b}\\"])),
        (json.dumps(Fn.format("%s", ["é<"])), '"é<"'),
        (items.to_list(json.dumps([items.value, items.key]))[0], json.dumps([ODD, ODD])),
        (
            template(f"${{length({json.dumps([untyped['digits']])})}} {json.dumps(untyped['text'])}"),
            f"1 {json.dumps(ODD)}",
        ),
    ]
    dumps = [json.dumps(untyped), json.dumps(yaml.dump(untyped)), yaml.safe_dump(untyped, default_style='"')]
    TerraformOutput(stack, "exact", value=[made for made, _ in exact])
    TerraformOutput(stack, "dumps", value=dumps)
    outputs = deploy(engine, stack)
    assert outputs["exact"] == [wanted for _, wanted in exact]
    flat, wrapped, quoted = outputs["dumps"]
    assert json.loads(flat) == yaml.safe_load(json.loads(wrapped)) == yaml.safe_load(quoted) == values


def test_a_fixed_position_is_escaped_in_python(stack):
    variable(stack, "v", default=json.dumps({"a": Lazy.string_value(lambda: ODD)}))
    assert config(stack)["variable"]["v"]["default"] == json.dumps({"a": ODD})


@pytest.mark.parametrize("style", ["|", ">"])
def test_a_yaml_block_that_cannot_be_read_back_is_refused(stack, style):
    TerraformOutput(stack, "o", value=yaml.dump([variable(stack, "v").value], default_style=style))
    with refused("damaged"):
        config(stack)


def test_dataclasses_carry_collections(stack):
    value = variable(stack, "v")
    fields = dataclasses.make_dataclass("Fields", ["a", "b"])(value.list_value, Token.as_map(value.value))
    assert all(new is old for new, old in zip(dataclasses.astuple(fields), (fields.a, fields.b), strict=True))
