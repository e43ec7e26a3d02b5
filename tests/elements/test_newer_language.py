"""What only one engine has, or only its newer versions."""

import json
from pathlib import Path

import pytest
from programs import Integer, RandomProvider, config, deploy, folder_of, local, refused

from terraloom import (
    App,
    DataResource,
    Fn,
    Op,
    TerraformAction,
    TerraformHclModule,
    TerraformIterator,
    TerraformOutput,
    TerraformStack,
    TerraformVariable,
)
from terraloom.errors import SynthesisError
from terraloom.project.features import refuse_missing_features


def opentofus(stack):
    Path("part").mkdir(exist_ok=True)
    Path("part/main.tf").write_text("terraform {\n  required_providers {\n    random = {}\n  }\n}\n")
    on = TerraformVariable(stack, "on", type="bool", default=False).value
    zones = TerraformVariable(stack, "zones", type="list(string)", default=["a", "b"]).value
    randoms = RandomProvider(stack, "random", alias="by_zone", for_each=TerraformIterator.from_list(zones))
    zone = TerraformIterator.from_list(["a", "b"])
    numbers = Integer(stack, "n", for_each=zone, provider=randoms[zone.key], min=4, max=4)
    off = DataResource(stack, "off", lifecycle={"enabled": on})
    part = TerraformHclModule(
        stack, "part", source="./part", providers=[randoms["a"]], lifecycle={"enabled": on}
    )
    TerraformOutput(stack, "seen", value=[numbers.result, Op.eq(off, None), Op.eq(part, None)])
    return {"seen": [[4, 4], True, True]}


def terraforms(stack):
    local.provider.LocalProvider(stack, "local")
    word = TerraformVariable(stack, "word", type="string", default="ran", const=True).value
    arguments = {"command": "touch", "arguments": [word]}
    touch = TerraformAction(stack, "touch", action_type="local_command", config=arguments)
    trigger = {"events": ["after_create"], "actions": [touch], "condition": word.startswith("r")}
    DataResource(stack, "thing", lifecycle={"action_trigger": [trigger]})
    TerraformOutput(stack, "seen", value=[1], type="list(string)")
    return {"seen": ["1"]}


@pytest.mark.newest_engines
@pytest.mark.parametrize("hcl", [False, True])
@pytest.mark.parametrize(("engine", "program"), [("tofu", opentofus), ("terraform", terraforms)])
def test_each_engine_runs_its_own_features(app, engine, program, hcl):
    stack = TerraformStack(App(hcl_output=hcl), "main")
    wanted = program(stack)
    assert deploy(engine, stack) == wanted
    assert (folder_of(stack) / "ran").exists() == (program is terraforms)


@pytest.mark.parametrize(
    ("program", "lacking", "features"),
    [
        (opentofus, "terraform", {"lifecycle.enabled", "providers with for_each"}),
        (terraforms, "opentofu", {"actions", "const variables", "output types"}),
    ],
)
def test_the_other_engine_refuses_each_by_name(app, stack, program, lacking, features):
    program(stack)
    app.synth()
    used = json.loads((folder_of(stack) / "metadata.json").read_text())["features"]
    assert used.keys() == features
    for feature, where in used.items():
        with refused(f"1.11.5 does not have {feature}", "main/"):
            refuse_missing_features({feature: where}, lacking, (1, 11, 5))
    refuse_missing_features(used, "terraform" if lacking == "opentofu" else "opentofu", (1, 15, 0))
    program(targeted := TerraformStack(App(context={"targetVersions": {lacking: ">=1.11"}}), "main"))
    with pytest.raises(SynthesisError, match="|".join(features)):
        config(targeted)


def looped(stack, **more):
    return RandomProvider(stack, "random", for_each=TerraformIterator.from_list(["a"]), **more)


MISTAKES = {
    "needs an alias": looped,
    "provider[key]": lambda stack: Integer(stack, "n", min=1, max=1, provider=looped(stack, alias="a")),
    "only a provider with for_each": lambda stack: RandomProvider(stack, "random")["a"],
    "enabled and count": lambda stack: DataResource(stack, "a", count=1, lifecycle={"enabled": True}),
    "TerraformActions": lambda stack: DataResource(
        stack, "a", lifecycle={"action_trigger": [{"events": ["after_create"], "actions": ["random_pet.a"]}]}
    ),
    "a list with an id": lambda stack: DataResource(stack, "a", count=2).import_from("x"),
    "3 ids": lambda stack: DataResource(stack, "a", count=2).import_from(["x", "y", "z"]),
    'Did you mean "web"': lambda stack: DataResource(
        stack, "a", for_each=TerraformIterator.from_list(["web"])
    ).import_from({"wep": "x"}),
    "Pass one id": lambda stack: DataResource(stack, "a").import_from({"a": "x"}),
    "TerraformImport": lambda stack: DataResource(
        stack, "a", for_each=TerraformIterator.from_list(["a"])
    ).import_from("x"),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_mistakes_are_refused(stack, words):
    with refused(words):
        MISTAKES[words](stack), config(stack)


def test_every_instance_can_be_imported(engine, stack):
    RandomProvider(stack, "random")
    ids = TerraformVariable(stack, "ids", type="map(string)", default={"a": "7,1,9999"}).value
    port = TerraformIterator.from_map({"web": 80, "a.b c": 81})
    cases = [
        ({"count": 1}, "1,1,9999"),
        ({"count": 2}, ["2,1,9999", "3,1,9999"]),
        ({"for_each": port}, {"web": "4,1,9999", "a.b c": "5,1,9999"}),
        ({"for_each": port}, f"{port.value},1,9999"),
        ({"for_each": TerraformIterator.from_map(ids)}, ids),
        ({"count": 1}, Fn.values(ids)),
    ]
    for place, (repeat, id) in enumerate(cases):
        number = Integer(stack, f"n{place}", min=1, max=9999, **repeat)
        number.import_from(id)
        TerraformOutput(stack, f"o{place}", value=number.result)
    assert list(deploy(engine, stack).values()) == [[1], [2, 3], [5, 4], [81, 80], [7], [7]]
