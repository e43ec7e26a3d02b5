import json
import re

import pytest

from terraloom import App, TerraformStack, TerraloomError
from terraloom.project import Dependency, find_settings

TOML = """[tool.terraloom]
app = "python é.py"
imports = "gen"
providers = ["aws@~> 5.0", "acme/x@*", { name = "g", source = "hashicorp/google", version = "7.0.0" }]
modules = ["./net", "git::ssh://git@example.com/a.git?ref=v1"]
context = { size = 2 }
"""
JSON = {
    "app": "python é.py",
    "codeMakerOutput": "gen",
    "terraformProviders": [
        "aws@~> 5.0",
        "acme/x@*",
        {"name": "g", "source": "hashicorp/google", "version": "7.0.0"},
    ],
    "terraformModules": ["./net", "git::ssh://git@example.com/a.git?ref=v1"],
    "context": {"size": 2},
    "projectId": "x",
}


@pytest.mark.parametrize(
    ("name", "text"), [("pyproject.toml", TOML), ("cdktf.json", json.dumps(JSON, indent=1))]
)
@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_both_files_give_one_model_however_they_were_saved(tmp_path, name, text, save):
    (tmp_path / name).write_bytes(save(text))
    (tmp_path / "sub").mkdir()
    settings = find_settings(tmp_path / "sub")
    assert (settings.root, settings.app, settings.imports) == (str(tmp_path), "python é.py", "gen")
    assert settings.providers == (
        Dependency("aws", "~> 5.0"),
        Dependency("acme/x"),
        Dependency("hashicorp/google", "7.0.0", "g"),
    )
    assert settings.modules[1] == Dependency("git::ssh://git@example.com/a.git?ref=v1")
    assert settings.app_context() == {"size": 2, "cdktfRelativeModules": ["./net"]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cdktf.json", b'{"app": "py', "not valid JSON"),
        ("cdktf.json", b"[]", "one object"),
        ("cdktf.json", b"[" * 100_000, "not valid JSON"),
        ("cdktf.json", '{"app": "x"}'.encode("utf-16"), "not UTF-8"),
        ("cdktf.json", b'{"terraformProviders": "aws"}', "must be a list"),
        ("cdktf.json", b'{"terraformProviders": [3]}', "cannot read the entry 3"),
        ("pyproject.toml", b"[tool.terraloom\n", "not valid TOML"),
        ("pyproject.toml", b"[tool.terraloom]\nprovider = []", 'Did you mean "providers"'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(TerraloomError, match=f"(?s){name}: .*{re.escape(cause)}"):
        find_settings(tmp_path)


def test_settings_in_both_files_are_refused(tmp_path):
    (tmp_path / "pyproject.toml").write_text(TOML, encoding="utf-8")
    (tmp_path / "cdktf.json").write_text("{}")
    with pytest.raises(TerraloomError, match="both"):
        find_settings(tmp_path)


def test_a_program_run_from_a_subfolder_uses_the_projects_output_and_state(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[tool.terraloom]\noutput = "out"\ncontext = { a = 1, b = 1 }')
    (tmp_path / "sub").mkdir()
    monkeypatch.chdir(tmp_path / "sub")
    monkeypatch.setenv("CDKTF_CONTEXT_JSON", '{"b": 2}')
    app = App(context={"a": 0, "c": 0})
    TerraformStack(app, "main")
    app.synth()
    assert [app.node.get_context(key) for key in "abc"] == [1, 2, 0]
    config = json.loads((tmp_path / "out/stacks/main/cdk.tf.json").read_text())
    assert config["terraform"]["backend"]["local"]["path"] == str(tmp_path / "terraform.main.tfstate")
