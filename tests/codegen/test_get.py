"""`terraloom get` in a project, through the real engines."""

import http.server
import io
import json
import os
import re
import shutil
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest
from support import TOOLS, run

from terraloom import codegen
from terraloom.cli.main import run as command
from terraloom.codegen import packages
from terraloom.errors import EngineError, ProjectError
from terraloom.project import Dependency, Settings, find_settings
from terraloom.workflow.get import binding_states, ensure_bindings, get, provider_bindings, provider_schema

NO_ENGINE = "no-such-engine"


@pytest.fixture(autouse=True)
def _private(tmp_path, monkeypatch):
    monkeypatch.setenv("TERRALOOM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TF_PLUGIN_CACHE_DIR", str(tmp_path / "plugin-cache"))
    monkeypatch.chdir(tmp_path)


def project(*providers, modules=(), engine="tofu"):
    providers, modules = (tuple(Dependency(*entry) for entry in group) for group in (providers, modules))
    return Settings(os.getcwd(), providers=providers, modules=modules, engine=engine)


def outcome(bindings):
    return [(binding.package.name, binding.version, binding.state) for binding in bindings]


def test_the_command_generates_once_and_then_needs_no_engine(engine, capsys, monkeypatch):
    Path("cdktf.json").write_text(
        json.dumps({"codeMakerOutput": "imports", "terraformProviders": ["random@~> 3.0"]})
    )
    monkeypatch.setenv("TERRAFORM_BINARY_NAME", engine)
    assert command(["get"]) == 0
    assert "The length (in words) of the pet name" in Path("imports/random/pet.pyi").read_text(
        encoding="utf-8"
    )
    assert "'hashicorp/random', '3.9.0'" in Path("imports/random/provider.py").read_text().replace(
        "','", "', '"
    )
    monkeypatch.setenv("TERRAFORM_BINARY_NAME", NO_ENGINE)
    assert command(["get"]) == 0
    line = f"{Path('imports/random')} (random 3.9.0)"
    assert capsys.readouterr().out.splitlines() == [f"Generated {line}", f"Up to date {line}"]


def test_runs_that_meet_at_one_folder_generate_it_once():
    settings = project(("null",), ("random",))
    with ThreadPoolExecutor(4) as pool:
        states = [binding.state for done in pool.map(get, [settings] * 4) for binding in done]
    assert sorted(states) == ["current"] * 6 + ["generated"] * 2


def test_runs_that_meet_at_the_cached_bindings_generate_them_once(monkeypatch):
    generate = Mock(wraps=codegen.generate_provider)
    monkeypatch.setattr(codegen, "generate_provider", generate)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(provider_bindings, ["null"] * 4, ["3.3.0"] * 4))
    assert all(bindings.element("resource", "null_resource") for bindings in found)
    assert generate.call_count == 1


def test_lost_or_outdated_bindings_come_back_from_the_cache(monkeypatch):
    get(project(("null",)))
    offline = project(("null",), engine=NO_ENGINE)
    Path("imports/null/resource.py").unlink()
    assert outcome(binding_states(offline)) == [("null", "3.3.0", "stale")]
    assert outcome(get(offline)) == [("null", "3.3.0", "generated")]
    monkeypatch.setattr(packages, "generator_id", lambda: "a later release")
    assert outcome(get(offline)) == [("null", "3.3.0", "generated")]
    shutil.rmtree("imports")
    assert outcome(get(project(("null", "3.3.0"), engine=NO_ENGINE))) == [("null", "3.3.0", "generated")]


def test_a_damaged_or_unwritable_cache_costs_only_time(tmp_path):
    whole = provider_schema("null", "3.3.0")
    (entry,) = (tmp_path / "cache/schemas").iterdir()
    entry.write_bytes(entry.read_bytes()[:50])
    assert provider_schema("null", "3.3.0") == whole
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("a file")
    assert provider_schema("null", "3.3.0") == whole


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Publishes the real null provider under any version, in a mirror of the test's own."""
    (real,) = TOOLS.glob("plugins/registry.opentofu.org/hashicorp/null/*")
    mirror = tmp_path / "mirror"
    config = f"provider_installation {{\n filesystem_mirror {{\n path = {json.dumps(str(mirror))}\n }}\n}}"
    (tmp_path / "mirror.tfrc").write_text(config)
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "mirror.tfrc"))
    return lambda version: shutil.copytree(real, mirror / "registry.opentofu.org/hashicorp/null" / version)


def test_a_provider_moves_only_when_asked_or_when_its_constraint_demands(release):
    release("3.1.0")
    get(project(("null", "~> 3.0")))
    release("3.2.0")
    release("4.0.0")
    assert get(project(("null", "~> 3.0")), force=True)[0].version == "3.1.0"
    assert get(project(("null", ">= 3.1, < 4")))[0].version == "3.1.0"
    assert get(project(("null", ">= 3.1, < 4")), upgrade=["null"])[0].version == "3.2.0"
    assert get(project(("null", "~> 4.0")))[0].version == "4.0.0"


def test_bindings_follow_the_committed_lock_until_an_upgrade(release):
    release("3.1.0")
    release("3.2.0")
    (lock := Path("terraloom-locks/prod/opentofu.lock.hcl")).parent.mkdir(parents=True)
    lock.write_text('provider "registry.opentofu.org/hashicorp/null" {\n  version = "3.1.0"\n}\n')
    settings = project(("null", "~> 3.0"))
    assert outcome(get(settings)) == [("null", "3.1.0", "generated")]
    lock.write_text(lock.read_text().replace("3.1.0", "3.2.0"))
    assert outcome(get(settings)) == [("null", "3.2.0", "generated")]
    release("3.3.0")
    assert outcome(get(settings, upgrade=["null"])) == [("null", "3.3.0", "generated")]
    assert outcome(get(settings)) == [("null", "3.3.0", "current")]


def test_a_second_version_for_one_stack_leaves_the_others_where_they_are(release, capsys):
    release("3.1.0")
    Path("pyproject.toml").write_text('[tool.terraloom]\nproviders = ["null@~> 3.0"]\n')
    assert not command(["get"])
    release("3.2.0")
    assert not command(["provider", "add", "null", "--package", "null_next"])
    Path("main.py").write_text(
        "from imports import null, null_next\n"
        "from terraloom import App, TerraformStack\n"
        "app = App()\n"
        "for name, package in (('dev', null_next), ('prod', null)):\n"
        "    package.provider.NullProvider(stack := TerraformStack(app, name), 'null')\n"
        "    null.resource.Resource(stack, 'a')\n"
        "app.synth()\n"
    )
    run(sys.executable, "-m", "terraloom", "plan", "*")
    locks = [Path(f"terraloom-locks/{name}/opentofu.lock.hcl").read_text() for name in ("dev", "prod")]
    assert [re.search(r'version *= "(.*)"', lock)[1] for lock in locks] == ["3.2.0", "3.1.0"]
    wanted = [("null", "3.1.0"), ("null_next", "3.2.0")]
    assert outcome(binding_states(find_settings())) == [(*each, "current") for each in wanted]
    shutil.rmtree("imports")
    assert outcome(get(find_settings())) == [(*each, "generated") for each in wanted]
    with pytest.raises(ProjectError, match="needs an exact version"):
        get(project(("null", "~> 3.0", None, "null_next")))


def test_a_provider_may_have_another_name():
    get(project(("hashicorp/null", None, "nothing")))
    assert "class NothingProvider(" in Path("imports/nothing/provider.pyi").read_text(encoding="utf-8")


def test_what_is_no_longer_listed_is_removed_but_for_the_users_files():
    get(project(("null", "3.3.0"), ("null", "3.3.0", "other")))
    Path("imports/other/mine.txt").write_text("mine")
    assert outcome(ensure_bindings("imports", [])) == []
    assert outcome(get(project())) == [("null", "3.3.0", "removed"), ("other", "3.3.0", "removed")]
    assert sorted(path.as_posix() for path in Path("imports").rglob("*.*")) == [
        "imports/.terraloom.lock",
        "imports/__init__.py",
        "imports/other/mine.txt",
    ]
    assert outcome(get(project(("null", "3.3.0", "null")))) == [("null", "3.3.0", "generated")]


@pytest.mark.parametrize(
    ("providers", "modules", "error", "words"),
    [
        ([("null", "9.9.9")], [], EngineError, "could not install the provider hashicorp/null 9.9.9"),
        ([("null",), ("acme/null",)], [], ProjectError, "would both become the package null"),
        ([("null",)], [("./modules/null",)], ProjectError, "would both become the package null"),
        ([("a b",)], [], ProjectError, "not a provider's address"),
        ([], [("git::file:///no/such/repository", "1.0")], ProjectError, "only a module from a registry"),
        ([], [("git::file:///no/such/repository",)], EngineError, "could not fetch the module"),
    ],
)
def test_mistakes_in_the_list(providers, modules, error, words):
    with pytest.raises(error, match=words):
        get(project(*providers, modules=modules))


def test_outside_a_project_the_command_says_what_to_do(capsys):
    assert command(["get"]) == 1
    assert "terraloom init" in capsys.readouterr().err


def test_looking_things_up_in_bundled_and_fetched_bindings(monkeypatch):
    fetched = provider_bindings("random", "~> 3.0")
    assert (fetched.version, fetched.bundled) == ("3.9.0", False)
    assert fetched.element("resource", "random_string").name == "StringResource"
    assert fetched.element("resource", "random_provider") is None
    monkeypatch.setenv("TERRAFORM_BINARY_NAME", NO_ENGINE)
    assert provider_bindings("random", "3.9.0") == fetched
    address = provider_bindings("google-beta").element("resource", "google_compute_network_peering")
    assert (address.module, address.name) == ("google_compute_network_peering", "GoogleComputeNetworkPeering")
    assert {"name", "network"} <= {field.python for field in address.shapes[0].fields if field.required}


def write_module(folder, variable):
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "main.tf").write_text(f'variable "{variable}" {{ type = string }}\n')


def stub_of(package):
    return Path("imports", package, "__init__.pyi").read_text(encoding="utf-8")


def test_local_modules_follow_their_files():
    write_module("net", "first")
    write_module("net/modules/subnet", "inner")
    settings = project(modules=[("./net/modules/subnet",), ("./net",)], engine=NO_ENGINE)
    get(settings)
    write_module("net", "second")
    assert outcome(get(settings)) == [("subnet", None, "current"), ("net", None, "generated")]
    assert "second: str" in stub_of("net")
    assert "inner: str" in stub_of("subnet")
    get(project())
    assert sorted(os.listdir("imports")) == [".terraloom.lock", "__init__.py"]


def test_a_git_module_at_a_tag(engine, tmp_path):
    git = ("git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@example.com")
    write_module("repository/zone", "tagged")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "One"], ["tag", "v1"]):
        run(*git, *arguments)
    write_module("repository/zone", "later")
    run(*git, "commit", "-am", "Two")
    get(
        project(
            modules=[(f"git::{(tmp_path / 'repository').as_uri()}//zone?ref=v1", None, "zone")], engine=engine
        )
    )
    assert "tagged: str" in stub_of("zone")


class Registry(http.server.BaseHTTPRequestHandler):
    """Three releases of acme/net/cloud, each with a variable that is named for it."""

    def do_GET(self):
        version, body = self.path.split("/")[4], io.BytesIO()
        self.send_response(204 if self.path.endswith("/download") else 200)
        if version == "versions":
            versions = [{"version": number} for number in ("1.0.0", "1.2.0", "2.0.0")]
            body.write(json.dumps({"modules": [{"versions": versions}]}).encode())
        elif self.path.endswith("/download"):
            self.send_header("X-Terraform-Get", "./module.zip")
        else:
            with zipfile.ZipFile(body, "w") as archive:
                archive.writestr("main.tf", f'variable "in_release_{version[::2]}" {{}}')
        self.end_headers()
        self.wfile.write(body.getvalue())

    def log_message(self, *_):
        pass


def test_a_registry_module_under_a_constraint(engine, tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/"
            (tmp_path / "cli.tfrc").write_text(
                f'host "modules.test" {{\n services = {{ "modules.v1" = "{url}" }}\n}}'
            )
            monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "cli.tfrc"))
            monkeypatch.setenv("HTTPS_PROXY", url)
            get(project(modules=[("modules.test/acme/net/cloud", "~> 1.0")], engine=engine))
        finally:
            server.shutdown()
    assert "class Net(" in stub_of("net")
    assert "in_release120" in stub_of("net")
