"""Real root modules, applied by the real engine, then converted."""

import http.server
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from converted import assert_empty_plan, deploy, synthesize, write
from support import apply, run

from terraloom.cli.main import run as terraloom
from terraloom.convert import convert_project
from terraloom.engine import find_engine
from terraloom.errors import TerraloomError
from terraloom.project import load_settings

SAMPLE = Path(__file__).parent / "sample"


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and ".terraform" not in path.parts
    }


@pytest.mark.newest_engines
def test_the_plan_is_empty_after_converting(engine, tmp_path, monkeypatch):
    shutil.copytree(SAMPLE, old := tmp_path / "old é")
    deploy(engine, old / "live")
    before = contents(old)
    summary = convert_project(old / "live", project := tmp_path / "new project")
    assert contents(old) == before
    assert [what for _, what in summary.program.fallbacks] == [
        "a number that a float cannot hold",
        "module.first",
        "this call of range()",
    ]
    shutil.rmtree(old / "shared")
    assert_empty_plan(engine, project)
    if engine == "tofu":
        run("mypy", "--strict", "main.py", cwd=project)
        run("ruff", "format", "--check", "main.py", "stack", cwd=project)
        run("ruff", "check", "--select=E4,E7,E9,F,I", "main.py", "stack", cwd=project)
    else:
        # The project's own command must pick the engine that wrote the state.
        monkeypatch.chdir(project)
        assert terraloom(["plan", "--detailed-exitcode"]) == 0
        assert [path.name for path in project.glob("terraloom-locks/main/*.hcl")] == ["terraform.lock.hcl"]


def test_workspace_absolute_paths_and_other_states_are_kept(tmp_path, monkeypatch):
    write(
        tmp_path,
        {
            "net/main.tf": 'output "id" { value = "net-1" }',
            "app/main.tf": """
                terraform {
                  backend "local" { workspace_dir = "envs" }
                }
                data "terraform_remote_state" "net" {
                  backend = "local"
                  config  = { path = "../net/terraform.tfstate" }
                }
                data "terraform_remote_state" "all" {
                  for_each = toset(["net"])
                  backend  = "local"
                  config   = { path = "${path.module}/../${each.key}/terraform.tfstate" }
                }
                resource "terraform_data" "a" {
                  input = [terraform.workspace, data.terraform_remote_state.net.outputs.id,
                           data.terraform_remote_state.all["net"].outputs.id,
                           basename(path.cwd), abspath(path.module), abspath("../x")]
                }
            """,
        },
    )
    deploy("tofu", tmp_path / "net")
    run("tofu", "init", cwd=tmp_path / "app")
    run("tofu", "workspace", "new", "prod", cwd=tmp_path / "app")
    deploy("tofu", tmp_path / "app")
    convert_project(tmp_path / "app", project := tmp_path / "deeper" / "new")
    monkeypatch.chdir(project)
    assert terraloom(["plan", "--detailed-exitcode"]) == 0
    shutil.rmtree(tmp_path / "app")
    assert subprocess.run([sys.executable, "main.py"], cwd=project, capture_output=True).returncode


def test_encrypted_state_and_a_partial_backend_are_kept(tmp_path):
    source = """
        variable "phrase" { default = "sixteen characters or more" }
        terraform {
          backend "local" {}
          encryption {
            key_provider "pbkdf2" "k" { passphrase = var.phrase }
            method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
            state { method = method.aes_gcm.m }
          }
        }
        resource "terraform_data" "a" {}
    """
    deploy("tofu", write(tmp_path / "old", {"main.tf": source}), "-backend-config=path=given.tfstate")
    convert_project(tmp_path / "old", tmp_path / "new")
    assert_empty_plan("tofu", tmp_path / "new")


def test_a_remote_backend_keeps_what_init_was_given(tmp_path, monkeypatch):
    class Store(http.server.BaseHTTPRequestHandler):
        state = b""

        def do_GET(self):
            self.send_response(200 if Store.state else 404)
            self.end_headers()
            self.wfile.write(Store.state)

        def do_POST(self):
            Store.state = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    write(tmp_path, {"old/main.tf": 'terraform {\nbackend "http" {}\n}\nresource "terraform_data" "a" {}'})
    with http.server.HTTPServer(("127.0.0.1", 0), Store) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        given = f"address=http://127.0.0.1:{server.server_port}", "password=hunter2"
        deploy("tofu", tmp_path / "old", *[f"-backend-config={each}" for each in given])
        notes = convert_project(tmp_path / "old", tmp_path / "new").notes
        monkeypatch.chdir(tmp_path / "new")
        assert terraloom(["plan", "--detailed-exitcode"]) == 0
        server.shutdown()
    assert "password" in notes[1]
    assert not any(b"hunter2" in content for content in contents(tmp_path / "new").values())


def test_only_the_files_in_use_come_along(tmp_path):
    source = """
        variable "script" { description = "See docs/guide.md" }
        output "o" { value = [file("data/a.txt"), file("main.py"), fileset("assets", "*")] }
    """
    files = dict.fromkeys(
        ["data/a.txt", "data/b.txt", "main.py", "docs/guide.md", "assets/x", "run.sh"], "text"
    )
    files |= {
        "main.tf": source,
        "a.auto.tfvars": 'script = "run.sh"',
        "envs/prod.tfvars": "",
        ".gitignore": "*.tfvars",
    }
    convert_project(write(tmp_path / "old", files), project := tmp_path / "old" / "new")
    folder = synthesize(project)
    assert [name for name in files if (folder / name).exists()] == [
        "data/a.txt", "main.py", "assets/x", "run.sh", "a.auto.tfvars"
    ]  # fmt: skip
    assert (folder / "main.py").read_text() == "text"
    assert (project / "envs/prod.tfvars").exists()
    assert "*.tfvars" in (project / ".gitignore").read_text().split()


def test_modules_with_awkward_names_get_bindings_of_their_own(tmp_path):
    folders = ["a/net", "b/net", "模块"]
    files = {f"{folder}/main.tf": f'output "o" {{ value = {n} }}' for n, folder in enumerate(folders)}
    calls = [f'module "m{n}" {{ source = "./{folder}" }}\n' for n, folder in enumerate(folders)]
    files["main.tf"] = "".join(calls) + 'output "o" { value = [module.m0.o, module.m1.o, module.m2.o] }'
    convert_project(write(tmp_path / "old", files), tmp_path / "new")
    assert apply("tofu", synthesize(tmp_path / "new")) == {"o": [0, 1, 2]}


def test_a_module_that_cannot_be_fetched_keeps_its_call(tmp_path):
    address = f"git::{(tmp_path / 'absent').as_uri()}"
    write(
        tmp_path / "old",
        {
            "main.tf": f'module "m" {{\n source = "{address}"\n a = null\n}}\n'
            'output "o" { value = module.m.b }'
        },
    )
    summary = convert_project(tmp_path / "old", tmp_path / "new")
    config = json.loads((synthesize(tmp_path / "new") / "cdk.tf.json").read_text())
    assert config["module"]["m"].items() >= {"source": address, "a": None}.items()
    assert config["output"]["o"]["value"] == "${module.m.b}"
    assert "TerraformHclModule" in summary.notes[0]


@pytest.mark.parametrize("name", ["main.py", "pyproject.toml", "cdktf.json", "terraform.tfvars"])
def test_nothing_is_overwritten(tmp_path, name):
    write(tmp_path, {"old/main.tf": "", "old/terraform.tfvars": "", f"new/{name}": "mine"})
    with pytest.raises(TerraloomError, match=f"{name} is there already"):
        convert_project(tmp_path / "old", tmp_path / "new")
    assert contents(tmp_path / "new") == {tmp_path / "new" / name: b"mine"}


def test_a_failure_leaves_nothing_behind(tmp_path, capsys):
    write(tmp_path, {"old/main.tf": '\noutput "o" { value = var.x }', "old/terraform.tfvars": ""})
    assert terraloom(["convert", str(tmp_path / "old"), "--output", str(tmp_path / "new")]) == 1
    printed = capsys.readouterr()
    assert "main.tf:2: the variable var.x is not declared" in printed.err
    assert not printed.out
    assert not (tmp_path / "new").exists()


PASSES_ITS_PATH = """
    resource "terraform_data" "a" {
      triggers_replace = ["${path.module}/a.txt", file("${path.module}/a.txt")]
    }
"""


def test_the_plan_is_empty_with_crlf_heredocs_and_paths_that_climb(tmp_path):
    source = """
        module "beside" { source = "../beside" }
        module "above" { source = "../../modules/above" }
        module "far" { source = "../../../../far" }
        locals { code = "../../src/code.txt" }
        resource "terraform_data" "text" {
          triggers_replace = [local.code, file(local.code), <<A
        one $
        A
          , <<-B
          ${upper(
            "two")} <<C

            %{ for x in [1, 2] ~}
            ${x}
            %{~ endfor }
          B
          ]
        }
    """.replace("\n        ", "\n")
    files = {"a/b/envs/prod/main.tf": source.replace("\n", "\r\n"), "a/b/src/code.txt": "code"}
    for module in ("a/b/envs/beside", "a/b/modules/above", "far"):
        files |= {f"{module}/main.tf": PASSES_ITS_PATH, f"{module}/a.txt": module}
    deploy("tofu", root := write(tmp_path / "old", files) / "a/b/envs/prod")
    convert_project(root, project := tmp_path / "new")
    shutil.rmtree(tmp_path / "old/far")
    assert_empty_plan("tofu", project)


def test_what_git_ignored_stays_ignored_and_nothing_else(tmp_path):
    source = 'variable "a" { default = 1 }\noutput "o" { value = [for f in ["k[1] .key", "d/x", "d/y"] : f] }'
    private = ["k[1] .key", "d/x", "terraform.tfvars", "late_override.tf"]
    files = dict.fromkeys(["k[1] .key", "d/x", "d/y"], "") | {"terraform.tfvars": "", "forced.tfvars": ""}
    files |= {"vars.tf": source, "ok.tf": 'output "p" { value = 1 }', ".gitignore": "*.tfvars"}
    write(tmp_path / "old", files | {"late_override.tf": 'variable "a" { default = 2 }', "d/.gitignore": "x"})
    write(tmp_path, {".gitignore": "/old/*.key\n*_override.tf"})
    for command in (["init"], ["add", "-f", "old/forced.tfvars"]):
        run("git", *command, cwd=tmp_path)
    notes = convert_project(tmp_path / "old", project := tmp_path / "new").notes
    run("git", "add", ".", cwd=project)
    tracked = set(run("git", "ls-files", "-z", cwd=project).split("\0"))
    assert tracked >= {"d/y", "forced.tfvars", "stack/ok.py"}
    assert tracked.isdisjoint([*private, "stack/vars.py"])
    assert any("stack/vars.py" in note for note in notes)
    assert (project / "terraform.tfvars").stat().st_mode & 0o077 == 0
    (project / "terraform.tfvars").unlink()
    synthesize(project)


@pytest.mark.parametrize(
    ("constraint", "engine", "said"),
    [(">= 1.0", None, ""), ("= {}", "terraform", "settings name Terraform"), ("< 1", None, "will stop")],
)
def test_an_engine_that_required_version_excludes_is_not_chosen(
    tmp_path, monkeypatch, constraint, engine, said
):
    monkeypatch.delenv("TERRAFORM_BINARY_NAME", raising=False)
    constraint = constraint.format(find_engine(name="terraform").version)
    files = {
        "main.tf": 'module "m" { source = "./m" }',
        "m/v.tf": f'terraform {{ required_version = "{constraint}" }}',
    }
    notes = convert_project(write(tmp_path / "old", files), tmp_path / "new").notes
    assert load_settings(tmp_path / "new").engine == engine
    assert [said in note for note in notes] == [True] * bool(said)
