import json
import sys
import tomllib
from types import SimpleNamespace

import pytest
from support import run

from terraloom import codegen
from terraloom.errors import EngineError
from terraloom.project import Dependency
from terraloom.schema import parse_provider
from terraloom.workflow.get import Binding
from terraloom.workflow.setup import origin, scaffold


def installed(monkeypatch, record):
    distribution = SimpleNamespace(read_text=lambda name: record and json.dumps(record))
    monkeypatch.setattr(origin, "distributions", lambda name: [distribution])


GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("record", "url", "in_poetry"),
    [
        ({"url": "file:///a%20b"}, "file:///a%20b", {"path": "/a b"}),
        (
            {"url": "https://token@example.com/t.whl"},
            "https://example.com/t.whl",
            {"url": "https://example.com/t.whl"},
        ),
        (
            {"url": "ssh://git@example.com/t", **GIT},
            "git+ssh://git@example.com/t@abc",
            {"git": "ssh://git@example.com/t", "rev": "abc"},
        ),
        (
            {"url": "https://me:secret@example.com/t", "subdirectory": "lib", **GIT},
            "git+https://example.com/t@abc#subdirectory=lib",
            {"git": "https://example.com/t", "rev": "abc", "subdirectory": "lib"},
        ),
    ],
)
def test_a_project_requires_the_place_that_this_copy_came_from(monkeypatch, record, url, in_poetry):
    installed(monkeypatch, record)
    document = tomllib.loads(scaffold.project_files("a")["pyproject.toml"])
    assert document["project"]["dependencies"] == [f"terraloom @ {url}"]
    assert origin.own_origin().table(for_poetry=True) == in_poetry


def test_a_copy_from_an_index_is_never_required_by_its_name(monkeypatch, tmp_path):
    installed(monkeypatch, None)
    monkeypatch.setattr(
        origin, "__file__", str(tmp_path / "site-packages/terraloom/workflow/setup/origin.py")
    )
    text = scaffold.project_files("a")["pyproject.toml"]
    assert tomllib.loads(text)["project"]["dependencies"] == []
    assert origin.UNKNOWN_ORIGIN in text


def test_a_project_starts_on_pinned_bindings_and_its_test_passes(tmp_path):
    with pytest.raises(EngineError):
        scaffold.create_project(tmp_path / "bad", providers=[Dependency("nobody/nothing")])
    assert not (tmp_path / "bad").exists()
    scaffold.create_project(tmp_path, providers=[Dependency("hashicorp/random", "~> 3.0")])
    settings = tomllib.loads((tmp_path / "pyproject.toml").read_text())["tool"]["terraloom"]
    assert settings["providers"] == ["hashicorp/random@3.9.0"]
    assert "1 passed" in run(sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", cwd=tmp_path)


def test_the_settings_that_a_provider_demands_come_from_variables(tmp_path):
    text = {"type": "string", "required": True}
    login = {
        "nesting_mode": "list",
        "min_items": 1,
        "block": {"attributes": {"key": text | {"sensitive": True}}},
    }
    block = {
        "attributes": {"host": text, "port": {"type": "number", "optional": True}},
        "block_types": {"login": login},
    }
    package = codegen.generate_provider(
        parse_provider("acme/db", "1.0.0", {"provider": {"block": block}}), tmp_path / "imports"
    )
    binding = Binding("provider", Dependency("acme/db"), package, "1.0.0", "generated")
    (tmp_path / "main.py").write_text(scaffold._program_files([binding])["main.py"])
    run(sys.executable, "main.py", cwd=tmp_path)
    written = json.loads((tmp_path / "cdktf.out/stacks/dev/cdk.tf.json").read_text())
    assert written["provider"]["db"] == [
        {"host": "${var.db_host}", "login": [{"key": "${var.db_login_key}"}]}
    ]
    assert written["variable"]["db_login_key"] == {"sensitive": True}
