"""One file to a program: what it says, what it keeps and what it refuses."""

import ast
import contextlib
import itertools
import json
import os
import random
import re
import sys
import types
from pathlib import Path

import pytest
from converted import configuration, program, write
from support import apply, run

from terraloom.convert import convert_source
from terraloom.errors import TerraloomError

RARER = """
terraform {
  required_providers {
    google = { source = "hashicorp/google" }
    other  = { source = "acme/other", version = "1.0.0" }
  }
  backend "gcs" {
    bucket = "state"
  }
  provider_meta "google" {
    module_name = "m"
  }
}
provider "google" {
  project = "p"
}
provider "google" {
  alias    = "by_region"
  for_each = toset(["a"])
  region   = each.key
}
variable "rules" {
  type = list(object({
    days = number
  }))
}
resource "google_storage_bucket" "b" {
  provider = google.by_region["a"]
  name     = provider::other::name(
    "x",
  )
  location = "EU"
  dynamic "versioning" {
    for_each = var.rules
    content {
      enabled = true
    }
  }
  dynamic "versioning" {
    for_each = []
    content {
      enabled = false
    }
  }
  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {}
  }
  lifecycle {
    enabled = true
  }
  connection {
    host = self.url
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${self.name}"
  }
  provisioner "file" {
    content     = "x"
    destination = "/x"
    connection {
      host  = "h"
      agent = false
    }
  }
}
resource "google_compute_instance_template" "t" {
  machine_type = google_storage_bucket.b.versioning[0].enabled
  tags         = google_compute_firewall.f.source_ranges
  disk {
    boot = google_storage_bucket.b.versioning != []
  }
  provisioner "remote-exec" {
    on_failure = continue
    inline     = ["true"]
    connection {
      user = "me"
    }
  }
}
resource "google_compute_firewall" "f" {
  provider = google-beta
  name     = "f"
  network  = "n"
}
data "terraform_remote_state" "s" {
  backend = "gcs"
  config = {
    bucket = "other"
  }
}
module "m" {
  source  = "acme/m/google"
  version = "1.0.0"
  providers = {
    google = google
  }
  depends_on = [
    google_storage_bucket.b,
  ]
  input = {
    a = data.terraform_remote_state.s.outputs.a
  }
}
removed {
  from = module.old
  lifecycle {
    destroy = true
  }
}
check "up" {
  data "google_project" "p" {
    project_id = "p"
  }
  assert {
    condition     = data.google_project.p.name != ""
    error_message = "Down."
  }
}
locals {
  nested = {
    list = [
      1,
    ]
  }
}
output "o" {
  value = module.m.out
}
"""


def test_the_rarer_parts_of_the_language(tmp_path):
    config = configuration(RARER)
    bucket = config["resource"]["google_storage_bucket"]["b"]
    template = config["resource"]["google_compute_instance_template"]["t"]
    assert config["terraform"]["backend"] == {"gcs": {"bucket": "state"}}
    assert config["terraform"]["provider_meta"] == {"google": {"module_name": "m"}}
    assert config["terraform"]["required_providers"]["other"] == {"source": "acme/other", "version": "1.0.0"}
    assert config["provider"]["google"][1] == {
        "alias": "by_region",
        "for_each": '${toset(["a"])}',
        "region": "${each.key}",
    }
    assert bucket["provider"] == 'google.by_region["a"]'
    assert bucket["name"] == '${provider::other::name("x")}'
    assert [block["content"] for block in bucket["dynamic"]["versioning"]] == [
        {"enabled": True},
        {"enabled": False},
    ]
    assert bucket["lifecycle"] == {"enabled": True}
    assert bucket["provisioner"][0] == {"local-exec": {"when": "destroy", "command": "echo ${self.name}"}}
    assert template["provisioner"] == [
        {"remote-exec": {"on_failure": "continue", "inline": ["true"], "connection": {"user": "me"}}}
    ]
    # A set stays a set, and a list of one block stays a list.
    assert template["tags"] == "${google_compute_firewall.f.source_ranges}"
    assert template["disk"] == [{"boot": "${(google_storage_bucket.b.versioning != [])}"}]
    assert config["resource"]["google_compute_firewall"]["f"]["provider"] == "google-beta"
    assert config["check"]["up"]["data"]["google_project"]["p"]["project_id"] == "p"
    assert config["module"]["m"]["input"] == {"a": "${data.terraform_remote_state.s.outputs.a}"}
    assert config["removed"] == [{"from": "module.old", "lifecycle": {"destroy": True}}]


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ('backend "s3" {}', {"backend": {"s3": {}}}),
        ('backend "s3" { key = "k" }', {"backend": {"s3": {"key": "k"}}}),
        ("cloud {}", {"cloud": {}}),
        (
            'cloud {\norganization = "o"\nworkspaces {\ntags = ["a"]\nproject = "p"\n}\n}',
            {"cloud": {"organization": "o", "workspaces": {"tags": ["a"], "project": "p"}}},
        ),
        (
            'backend "remote" {\nworkspaces { prefix = "a-" }\n}',
            {"backend": {"remote": {"workspaces": {"prefix": "a-"}}}},
        ),
    ],
)
def test_backends_stay_as_they_are(block, expected):
    assert configuration(f"terraform {{\n{block}\n}}")["terraform"] == expected


def test_every_comment_is_carried_over(tmp_path):
    numbers = itertools.count()
    source = re.sub("\n", lambda _: f" # note {next(numbers)}.\n# note {next(numbers)}.\n", RARER)
    written = program(source)
    assert [number for number in range(next(numbers)) if written.count(f"# note {number}.") != 1] == []
    (tmp_path / "main.py").write_text(written)
    run("mypy", "--strict", "main.py", cwd=tmp_path)


def test_text_never_becomes_code():
    nasty = "\"\"\"'''+print(1)+'{x}\\N{DASH}\r\u2028\x00\x1b#"
    quoted = "".join(f"\\u{ord(character):04x}" for character in nasty)
    source = f"""
        # type: ignore # fmt: off \x0c \u2028 print(2) \\
        /* a\rprint(3) */
        variable "print" {{
          type = object({{ # \"\"\" + print(4) + \"\"\"
            a = optional(string, "{quoted}")
          }})
        }}
        output "import" {{ value = {{ "{quoted}" = "{quoted}${{var.print["{quoted}"]}}" }} }}
    """
    written = program(source)
    called = {ast.unparse(node.func) for node in ast.walk(ast.parse(written)) if isinstance(node, ast.Call)}
    assert "print" not in called
    assert not re.search(r"#\s*(type|fmt):", written)
    ((key, value),) = configuration(source)["output"]["import"]["value"].items()
    assert key == nasty.replace("\r", '${"\\r"}')
    assert value.startswith(key + "${var.print[")


def test_a_file_gives_the_same_program_however_it_was_saved():
    source = '# é\nvariable "é" {}\noutput "o" {\n  value = <<-E\n    ${var.é}\n    ü\n  E\n}'
    saved = b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode()
    # Only a heredoc's text differs, as it does for the engines.
    assert convert_source(saved).program.source == program(source).replace("\\n", "\\r\\n")
    with pytest.raises(TerraloomError, match=r"é\.tf:1: the file is not UTF-8"):
        convert_source(source.encode("utf-16"), "é.tf")


BUCKET = 'resource "google_storage_bucket" "b" {\nname = "n"\nlocation = "EU"\n'


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        (
            'variable "region" {}\nlocals { a = var.regoin }',
            2,
            'var.regoin is not declared.\nDid you mean "var.region"',
        ),
        ("locals {\na = google_x.y.id\n}", 2, "resource google_x.y is not declared"),
        ("locals { a = each.key }", 1, "only in a block that has for_each"),
        ('\nresource "google_storage_buckt" "b" {}', 2, 'Did you mean "google_storage_bucket"'),
        ('data "google_projekt" "b" {}', 1, 'Did you mean "google_project"'),
        ('resource "terraform_dta" "b" {}', 1, "no built-in"),
        (BUCKET + "lables = {}\n}", 4, 'Did you mean "labels"'),
        (BUCKET + "labels {}\n}", 4, "is an argument"),
        (BUCKET + "versioning = {}\n}", 4, "is a block"),
        (BUCKET + "url = 1\n}", 4, "set by the provider"),
        (BUCKET + "provider = google.west\n}", 4, "google.west is not declared"),
        ('resource "google_storage_bucket" "b" {}', 1, "is required"),
        ('variable "a" {}\nvariable "a" {}', 2, "already declared at <stdin>:1"),
        ('variable "a" {\ndefualt = 1\n}', 2, 'Did you mean "default"'),
        ('resouce "a" "b" {}', 1, 'Did you mean "resource"'),
        ('terraform {\nrequired_providers { a = { version = "banana" } }\n}', 2, "not a range"),
        ('output "a b" {}', 1, "not a valid name"),
        ('{\n"output": {\n"o": {"value": "${var.x}"}}}', 3, "var.x is not declared"),
        ('{\n"output": }', 2, "invalid JSON"),
    ],
)
def test_mistakes_get_their_line_and_cause(source, line, cause):
    with pytest.raises(TerraloomError, match=f"(?s)^<stdin>[.a-z]*:{line}: .*{re.escape(cause)}"):
        program(source)


def test_deep_and_long_expressions_become_python_that_compiles():
    deep, chain = "abs(" * 400 + "var.n" + ")" * 400, " + ".join(["var.n"] * 400)
    config = configuration(
        f'variable "n" {{}}\nlocals {{\na = {deep}\nb = {chain}\nc = var.n{"[0]" * 1000}\n}}'
    )
    assert config["locals"]["a"] == f"${{{deep}}}"
    assert config["locals"]["b"].count("var.n") == 400
    assert config["locals"]["c"].count("[0]") == 1000


def test_the_command_prints_only_code_on_standard_output(tmp_path):
    source = 'output "o" { value = 1 }'
    (tmp_path / "main.tf").write_text(source)
    command = sys.executable, "-m", "terraloom", "convert"
    assert run(*command, stdin=source) == run(*command, tmp_path / "main.tf") == program(source)


def test_the_manual_shows_what_convert_writes():
    page = (Path(__file__).parents[2] / "docs" / "convert.md").read_text(encoding="utf-8")
    source, shown = re.search(r"```hcl\n(.*?)```.*?```python\n(.*?)```", page, re.S).groups()
    assert program(source) == shown


def test_damaged_configuration_is_converted_or_refused():
    dice, rounds = random.Random(1), int(os.environ.get("ROUNDS", 150))
    pieces = re.findall(r'"[^"\n]*"|\w+|\s+|.', RARER)
    words = [piece for piece in pieces if piece.strip() and "google" not in piece]
    assert ast.parse(program(RARER))
    converted = 0
    for _ in range(rounds):
        damaged = pieces[:]
        damaged[dice.choice([i for i, piece in enumerate(pieces) if piece in words])] = dice.choice(
            [*words, "[]", "{}", ""]
        )
        with contextlib.suppress(TerraloomError):
            converted += bool(ast.parse(program("".join(damaged))))
    assert 0 < converted < rounds


CONSTANTS = r"""
variable "key" { default = "b" }
variable "words" {
  type    = list(string)
  default = ["2", "3"]
}
locals {
  name   = "app"
  full   = "${local.name}-${local.size * 2}-$${HOME}"
  size   = 1 + 2
  on     = true
  none   = null
  sizes  = { a = 1, b = 2 }
  mixed  = { list = ["4", "5"], map = { on = false } }
  pinned = "p"
}
output "o" {
  depends_on = [local.pinned]
  value = [
    local.full, "${local.on} ${local.size / 2}", local.none, !local.on, local.size % 2, -local.size,
    local.sizes.a, local.sizes[var.key], try(local.sizes.c, "absent"), local.mixed.map.on,
    try(local.mixed.list[-1], "no"), local.mixed.list[0] * 2, [for x in local.mixed.list : x * 2],
    { for k, v in { "1" = "2" } : k * 2 => v + 1 if local.on }, [for i, x in var.words : "${i}${x * 2}"],
    [for x in var.words : "${join("'", [x, "${x}\n"])}!"], format(["%s", local.name]...),
    [for x in [1] : DEEP],
  ]
}
""".replace("DEEP", "abs(" * 30 + "x" + ")" * 30)


def test_constants_and_lambdas_give_the_values_that_the_engine_gave(tmp_path):
    config = configuration(CONSTANTS)
    assert config["locals"] == {"pinned": "p"}
    write(tmp_path, {"old/main.tf": CONSTANTS, "new/main.tf.json": json.dumps(config)})
    assert apply("tofu", tmp_path / "new") == apply("tofu", tmp_path / "old")


@pytest.mark.parametrize(
    ("collection", "value", "written"),
    [
        ("var.v != null ? [var.v] : []", "x.value.on", 'Fn.if_set(v, lambda x: {"enabled": x["on"]})'),
        ("var.v == null ? [] : [var.v]", "x.value", 'Fn.if_set(v, lambda x: {"enabled": x})'),
        ('var.v == null ? [] : [""]', "true", 'Fn.if_true(Op.neq(v, None), {"enabled": True})'),
        ("var.v.off ? [] : [var.v.a]", "x.value.on", 'Fn.if_true(~v["off"], {"enabled": v["a"]["on"]})'),
        ("var.v", "x.key", 'Fn.dynamic(v, lambda key, x: {"enabled": key})'),
        ("var.v ? [1] : []", "x.key", "Fn.dynamic(Fn.conditional(v, [1], []), lambda key, x:"),
    ],
)
def test_a_dynamic_block_says_what_it_is_for(collection, value, written):
    block = (
        f'dynamic "versioning" {{\niterator = x\nfor_each = {collection}\ncontent {{ enabled = {value} }}\n}}'
    )
    assert f"versioning={written}" in program(f'variable "v" {{}}\n{BUCKET}{block}\n}}')


def test_what_only_the_provider_sets_is_left_out_while_it_may_be_null():
    summary = convert_source(f'variable "v" {{}}\n{BUCKET}url = var.v\n}}'.encode())
    assert "url=" not in summary.program.source
    assert summary.notes == ["<stdin>:5: url is left out. It can only be null here."]


GENERATED = [
    '# __generated__ by OpenTofu from "p/\\"b\\u00e9\\" ${x}"\n'
    + BUCKET
    + "provider = google\nlabels = null\nrpo = null\n}\n",
    '# __generated__ by Terraform from "a"\n' + BUCKET.replace('"b"', '"a"') + "provider = google.west\n}\n",
]


def test_generated_configuration_keeps_its_imports_in_one_order():
    source = "\n".join(GENERATED)
    assert program(source) == program("\n".join(GENERATED[::-1]))
    config = configuration(source)
    assert {each["to"]: each["id"] for each in config["import"]} == {
        "google_storage_bucket.a": "a",
        "google_storage_bucket.b": 'p/"bé" $${x}',
    }
    buckets = config["resource"]["google_storage_bucket"]
    assert buckets["a"]["provider"] == "google.west"
    assert buckets["b"].keys().isdisjoint(["labels", "provider"])
    assert "import" not in configuration('# Copied from "a"\n' + BUCKET + "}")


def test_an_id_that_the_comment_lacks_comes_from_the_stack_or_stops_it(tmp_path, monkeypatch):
    source = "# __generated__ by OpenTofu\n" + BUCKET + 'labels = {}\nrpo = ""\nforce_destroy = false\n}'
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TerraloomError, match=r"did not write the id of google_storage_bucket\.b"):
        program(source)
    imports = [{"to": "google_storage_bucket.b", "id": "p/$${b}"}]
    files = {"generated_resources.tf": source, "cdk.tf.json": json.dumps({"import": imports})}
    write(tmp_path / "cdktf.out/stacks/prod", files)
    config = configuration(source)
    assert config["import"] == imports
    assert config["resource"]["google_storage_bucket"]["b"].keys() - {"//"} == {
        "name",
        "location",
        "force_destroy",
    }


def test_another_packages_hcl2_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "hcl2", types.ModuleType("hcl2"))
    with pytest.raises(TerraloomError, match="bc-python-hcl2"):
        program("locals {}")


def test_a_provider_that_a_module_expects_from_its_caller_is_declared():
    required = "terraform {\nrequired_providers { google = { configuration_aliases = [google.west] } }\n}\n"
    source = required + BUCKET + "provider = google.west\n}"
    assert {"alias": "west"} in configuration(source)["provider"]["google"]
    assert "google.west has no settings yet" in convert_source(source.encode()).notes[0]
