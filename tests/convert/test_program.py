"""One file to a program: what it says, what it keeps and what it refuses."""

import ast
import contextlib
import itertools
import os
import random
import re
import sys
from pathlib import Path

import pytest
from converted import configuration, program
from support import run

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
    assert convert_source(saved, "é.tf").program.source == program(source)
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
    (tmp_path / "a.tf").write_text(source)
    command = sys.executable, "-m", "terraloom", "convert"
    assert run(*command, stdin=source) == run(*command, tmp_path / "a.tf") == program(source)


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
