"""A library in a project, as `pip install` leaves it."""

import json
import os
import subprocess
import sys

import pytest

from terraloom import codegen
from terraloom.schema import parse_provider

LIBRARY = """
from terraloom import Construct, require_provider
require_provider("acme/db", ">= 1.2, < 2")
from imports.db.table import Table

class Ledger(Construct):
    def __init__(self, scope, id):
        super().__init__(scope, id)
        Table(self, "rows")
"""
PROGRAM = """
import ledgers, imports
from terraloom import App, TerraformStack
app = App()
imports.db_next.provider.DbProvider(TerraformStack(app, "without"), "db")
imports.{}.provider.DbProvider(stack := TerraformStack(app, "main"), "db")
ledgers.Ledger(stack, "ledger")
app.synth()
"""


@pytest.fixture
def synthesize(tmp_path):
    def errors(version, package="db", source="acme/db"):
        body = {"provider": {"block": {}}, "resource_schemas": {"db_table": {"block": {}}}}
        for name, release in (("db", version), ("db_next", "2.0.0")) if version != "none" else ():
            codegen.generate_provider(parse_provider(source, release, body), tmp_path / "imports", name=name)
        (library := tmp_path / "site-packages/ledgers").mkdir(parents=True)
        (library / "__init__.py").write_text(LIBRARY)
        (tmp_path / "main.py").write_text(PROGRAM.format(package))
        path = os.pathsep.join(filter(None, [str(library.parent), os.environ.get("PYTHONPATH")]))
        env = os.environ | {"PYTHONPATH": path, "TERRALOOM_BRIEF_ERRORS": "1"}
        return subprocess.run(
            [sys.executable, "main.py"], cwd=tmp_path, env=env, capture_output=True, text=True
        ).stderr

    return errors


@pytest.mark.parametrize(("version", "written"), [("1.5.0", "1.5.0"), (None, ">= 1.2, < 2")])
def test_a_library_runs_on_the_projects_bindings(synthesize, tmp_path, version, written):
    assert synthesize(version) == ""
    config = json.loads((tmp_path / "cdktf.out/stacks/main/cdk.tf.json").read_text())
    assert config["terraform"]["required_providers"]["db"]["version"] == written
    assert len(config["resource"]["db_table"]) == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["none"], "terraloom provider add 'acme/db@>= 1.2, < 2'"),
        (["1.1.0"], "imports.db is acme/db 1.1.0"),
        (["1.5.0", "db", "other/db"], "imports.db is other/db 1.5.0"),
        (["1.5.0", "db_next"], "main.py:7: main/ledger: ledgers needs the provider acme/db >= 1.2, < 2"),
    ],
)
def test_a_provider_that_does_not_fit_is_refused(synthesize, arguments, words):
    said = synthesize(*arguments)
    assert words in said
    assert "Traceback" not in said
