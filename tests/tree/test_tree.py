import ast
import hashlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, strategies as st
from programs import Pet, RandomProvider, config, refused

import terraloom
from terraloom import (
    Annotations,
    Aspects,
    Construct,
    ConstructOrder,
    DataResource,
    DependencyGroup,
    TerraformElement,
    TerraformOutput,
    TerraformStack,
    TerraformVariable,
)
from terraloom.project.logical_ids import logical_id


def here():
    return sys._getframe(1).f_lineno


@pytest.mark.parametrize(
    ("path", "name"),
    [
        (["a.b c"], "abc"),
        (["zone/eu"], "zone--eu"),
        (["Default", "x"], "x"),
        (["ab", "b", "c"], "ab_c_D93B8C65"),
        (["pki", "key"], "pki_key_14E22C1C"),
        (["shard0", "Resource"], "shard0_BC84DD43"),
        (["日本", "tokyo"], "_tokyo_1B118D6D"),
        (["my group", "node🚀pool"], "mygroup_nodepool_DCC7587B"),
    ],
)
def test_logical_ids_are_those_in_existing_state(stack, path, name):
    scope = stack
    for id in path[:-1]:
        scope = Construct(scope, id)
    assert DataResource(scope, path[-1]).friendly_unique_id == name


IDS = ["a", "ba", "Default", "Resource", "é é", "level12345", "x" * 130, "!" * 80, "MyResource"]


@given(st.lists(st.sampled_from(IDS), min_size=1, max_size=40))
def test_a_long_path_is_named_by_the_same_rule_as_a_short_one(ids):
    path = ["top", *(id for id in ids if id != "Default"), "end"]
    kept = path[:1]
    for id in path:
        kept += [] if kept[-1].endswith(id) else [id]
    readable = "_".join(re.sub(r"\W", "", id, flags=re.A) for id in kept if id != "Resource")
    digest = hashlib.md5("/".join(path).encode()).hexdigest()[:8].upper()
    assert logical_id("/".join(["top", *ids, "end"])) == f"{readable[:240]}_{digest}"


def test_a_reference_follows_a_later_override_of_the_id(stack):
    data = DataResource(stack, "new")
    TerraformOutput(stack, "o", value=data.id)
    data.override_logical_id("old")
    assert config(stack) == {
        "resource": {"terraform_data": {"old": {}}},
        "output": {"o": {"value": "${terraform_data.old.id}"}},
    }


def test_every_bad_id_is_named_at_once(stack):
    for id in ("3rd", "東京", "a.b", "a b"):
        DataResource(stack, id)
    with refused("main/3rd", "main/東京", "main/a.b", "main/a b", "terraform_data.ab", "override_logical_id"):
        config(stack)


def test_a_duplicate_id_blames_the_caller_of_the_constructor(stack):
    class Team(Construct):
        def __init__(self, scope, id):
            super().__init__(scope, id)

    Team(stack, "a")
    with refused("main/a", f"test_tree.py:{here() - 1}", line=here() + 1):
        Team(stack, "a")


def test_misplaced_constructs_are_refused(app, stack):
    with refused("inside a stack"):
        DataResource(app, "lost")
    with refused("scope must be a construct"):
        DataResource("stack", "x")
    with refused("cannot hold a reference"):
        DataResource(Construct(stack, f"pool-{DataResource(stack, 'a').id}"), "below")
    with refused("set after children"):
        stack.node.set_context("late", 1)
    TerraformVariable(stack, "count")
    with refused("main/count", "keeps the name"):
        config(stack)


def test_a_missing_or_doubled_provider_is_refused(stack):
    Pet(stack, "pet")
    with refused("main/pet", "RandomProvider"):
        config(stack)
    RandomProvider(stack, "one"), RandomProvider(stack, "two")
    with refused("main/one", "main/two", "alias"):
        config(stack)


def test_a_reference_to_a_removed_construct_is_refused(stack):
    TerraformOutput(stack, "o", value=(gone := DataResource(stack, "gone")).id)
    stack.node.try_remove_child(gone.node.id)
    with refused("main/gone", "removed"):
        config(stack)


@pytest.mark.parametrize("id", ["..", "a b", "a\\b", "c:", "a\x1b[2J", "x" * 300])
def test_a_stack_id_must_be_a_folder_name(app, id):
    with refused("name of a folder"):
        TerraformStack(app, id)


def test_stacks_cannot_share_a_folder(app):
    TerraformStack(Construct(app, "eu"), "web"), TerraformStack(Construct(app, "us"), "Web")
    with refused("eu/web", "us/Web"):
        app.synth()


def test_a_deep_tree_works_to_the_limit(app, stack):
    scope = stack
    for level in range(1_500):
        scope = Construct(scope, f"c{level}")
    DataResource(scope, "leaf")
    Aspects.of(app).add(type("Idle", (), {"visit": lambda self, node: None})())
    app.synth()
    with refused("nested over 2,000"):
        [scope := Construct(scope, "more") for _ in range(600)]


def test_walking_and_dependencies(stack):
    group = Construct(stack, "group")
    a, b = Construct(group, "a"), Construct(group, "Resource")
    assert group.node.find_all() == [group, a, b]
    assert group.node.find_all(ConstructOrder.POSTORDER) == [a, b, group]
    assert group.node.default_child is b
    stack.node.add_dependency(DependencyGroup(a, b), a)
    assert stack.node.dependencies == [a, b]


def test_aspects_run_from_the_app_down(app, stack):
    class Append:
        def __init__(self, word):
            self.word = word

        def visit(self, node):
            if isinstance(node, DataResource):
                node.input = (node.input_input or "") + self.word

    DataResource(inner := Construct(stack, "Default"), "d")
    for scope, word in [(inner, "c"), (app, "a"), (stack, "b")]:
        Aspects.of(scope).add(Append(word))
    assert config(stack)["resource"]["terraform_data"]["d"] == {"input": "abc"}


def test_error_annotations_and_validations_stop_synthesis(app, stack):
    Annotations.of(first := Construct(stack, "first")).add_error("too big")
    with refused("main/first: too big"):
        app.synth()
    first.node.add_validation(type("Rule", (), {"validate": lambda self: ["no owner"]})())
    with refused("main/first: no owner"):
        app.synth()


def test_subclasses_can_write_and_change_their_blocks(app):
    class Extra(TerraformElement):
        def to_terraform(self):
            return {"locals": {"extra": "echo ${HOME}"}}

    class Changed(DataResource):
        def to_terraform(self):
            config = super().to_terraform()
            config["resource"]["terraform_data"]["c"]["count"] = 1
            return config

    class Pinned(TerraformStack):
        def to_terraform(self):
            return super().to_terraform() | {"terraform": {"required_version": ">= 1"}}

    stack = Pinned(app, "main")
    Extra(stack, "e"), Changed(stack, "c", input="echo ${HOME}")
    assert config(stack) == {
        "locals": {"extra": "echo $${HOME}"},
        "resource": {"terraform_data": {"c": {"input": "echo $${HOME}", "count": 1}}},
        "terraform": {"required_version": ">= 1"},
    }


def test_the_public_names_are_those_of_the_stub():

    imports = ast.parse(Path(terraloom.__file__).with_suffix(".pyi").read_text()).body
    stub = {
        alias.name: line.module for line in imports for alias in line.names if alias.name != "__version__"
    }
    homes = terraloom._MODULES.items()
    assert stub == {name: f"terraloom.{home}" for home, names in homes for name in names.split()}
    assert all(getattr(terraloom, name) is not None for name in terraloom.__all__)


def test_a_program_loads_only_light_parts_of_the_standard_library_and_the_features_it_uses(tmp_path):
    program = """
import sys
before = set(sys.modules)
from terraloom import App, Fn, TerraformOutput, TerraformStack
from terraloom.providers.google.provider import GoogleProvider
app = App()
GoogleProvider(TerraformStack(app, "main"), "google")
app.synth()
print(*set(sys.modules) - before)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split())
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"terraloom"}
    assert not loaded & {"dataclasses", "inspect", "logging", "pathlib", "subprocess"}
    unused = """
        document.hcl document.large_locals elements.assets elements.lifecycle elements.marks
        elements.requirements expr.json_text expr.producing expr.protocols expr.scanner synth.annotations
        synth.renames tree.aspects tree.protocols
    """
    assert not loaded & {f"terraloom.{name}" for name in unused.split()}
