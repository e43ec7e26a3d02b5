"""A module for each file, in an order that Python can run."""

import json
import random

import pytest
from converted import synthesize, write
from support import run

from terraloom.convert import convert_project, graph
from terraloom.convert.layout import Layout, wishes
from terraloom.convert.loading import Sources

FILES = {
    "variables.tf": '# Copyright Acme\n\noutput "name" { value = 1 }\nvariable "name" { type = string }',
    "app.tf": """
        locals {
          on   = var.name != ""
          size = 2
        }
        resource "terraform_data" "this" { input = var.name }
        resource "terraform_data" "node" { input = [terraform_data.name.id, local.tags] }
    """,
    "random.tf": """
        locals { tags = { a = "b" } }
        resource "terraform_data" "name" { input = [terraform_data.this.id, local.on, local.size] }
    """,
    "01 class.tf": 'output "o" { value = terraform_data.node.id }',
    "google.tf": 'data "google_project" "this" {}',
    "old.tf": "# All commented out.",
    "empty.tf": "",
}


def test_files_that_refer_to_each_other_keep_a_class_each(tmp_path):
    program = convert_project(write(tmp_path / "old", FILES), project := tmp_path / "new").program
    modules = ["variables", "app", "random", "item_01_class", "google", "old"]
    assert program.files.keys() == {"main.py", "stack/__init__.py", *(f"stack/{name}.py" for name in modules)}
    assert not program.fallbacks
    assert program.files["stack/variables.py"].startswith("# Copyright Acme\n")
    assert "# All commented out." in program.files["stack/old.py"]
    assert "    def add_node(self, random: Random) -> None:" in program.files["stack/app.py"]
    config = json.loads((synthesize(project) / "cdk.tf.json").read_text())
    resources = config["resource"]["terraform_data"]
    assert resources["node"]["input"] == ["${terraform_data.name.id}", {"a": "b"}]
    assert resources["name"]["input"] == ["${terraform_data.this.id}", "${local.on}", 2]
    assert "name" in config["variable"].keys() & config["output"].keys()
    run("mypy", "--strict", "main.py", cwd=project)


@pytest.mark.parametrize("seed", range(20))
def test_every_declaration_is_made_once_and_after_what_it_needs(seed):
    dice, is_layered, files = random.Random(seed), seed % 2, {}
    for number in range(24):
        name = f"f{9 - number // 4 if is_layered else dice.randrange(6)}.tf"
        needs = ", ".join(f"local.n{dice.randrange(number)}" for _ in range(min(number, 2)))
        files[name] = f"locals {{ n{number} = [{needs}] }}\n".encode() + files.get(name, b"")
    graph.link(declarations := graph.declare(Sources(dict(sorted(files.items()))).read()))
    stages = Layout(declarations, []).stages
    made = [each for stage in stages for each in stage.declarations]
    assert sorted(each.address for each in made) == sorted(each.address for each in declarations)
    assert sum(len(each.needs) for each in made) >= 23
    assert all(made.index(needed) < made.index(each) for each in made for needed in each.needs)
    assert len(stages) == len(files) or not is_layered


@pytest.mark.parametrize(
    ("labels", "best"),
    [
        ('"aws_s3_bucket" "logs"', ["logs", "logs_bucket"]),
        ('"aws_eks_cluster" "this"', ["cluster", "eks_cluster"]),
        ('"aws_security_group" "web"', ["web", "web_security_group"]),
        ('"aws_iam_policy" "read_policy"', ["read_policy", "read_policy_iam"]),
    ],
)
def test_a_name_takes_from_its_type_only_what_it_needs(labels, best):
    (declaration,) = graph.declare(Sources({"a.tf": f"resource {labels} {{}}".encode()}).read())
    assert list(dict.fromkeys(wishes(declaration)))[:2] == best
