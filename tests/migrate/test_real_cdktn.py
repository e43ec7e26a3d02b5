"""A project that the real cdktn command line deployed plans no change once it is migrated."""

import json
import os
import subprocess

import pytest
from cdktf_projects import write
from support import ROOT, run

PEER = ROOT / ".peer"
PROGRAM = """
    import jsii
    from cdktn import (
        App, Aspects, AssetType, Fn, IAspect, TerraformAsset, TerraformIterator, TerraformOutput,
        TerraformStack, Token,
    )
    from cdktn_provider_random import password, pet, provider
    from constructs import Construct

    from imports.badge import Badge
    from imports.null.provider import NullProvider
    from imports.null.resource import Resource


    @jsii.implements(IAspect)
    class Separate:
        def visit(self, node):
            if isinstance(node, pet.Pet):
                node.separator = "_"


    class Base(TerraformStack):
        def __init__(self, scope, id):
            super().__init__(scope, id)
            provider.RandomProvider(self, "random")
            Aspects.of(self).add(Separate())
            self.name = pet.Pet(Construct(self, "team"), "name", prefix="${terraform.workspace}").id
            self.secret = password.Password(self, "secret", length=12).result


    class Site(TerraformStack):
        def __init__(self, scope, id, base):
            super().__init__(scope, id)
            provider.RandomProvider(self, "random")
            NullProvider(self, "null")
            code = TerraformAsset(self, "code", path="site", type=AssetType.ARCHIVE)
            pages = TerraformAsset(self, "pages", path="site")
            keepers = {"code": Fn.filebase64sha256(code.path), "secret": base.secret}
            release = pet.Pet(self, "release", keepers=keepers)
            each = TerraformIterator.from_list(["a", "b"])
            text = f"{base.name} {release.id} {Fn.file(pages.path + '/index.html')}"
            Resource(self, "page", for_each=each, triggers={"name": Token.as_string(each.key), "text": text})
            TerraformOutput(self, "badge", value=Badge(self, "label", owner=base.name).text_output)


    app = App()
    Site(app, "site", Base(app, "base"))
    app.synth()
"""
MODULE = 'variable "owner" { default = "" }\noutput "text" { value = upper(var.owner) }\n'
SETTINGS = {
    "language": "python",
    "app": "python main.py",
    "projectId": "0",
    "sendCrashReports": "false",
    "codeMakerOutput": "imports",
    "terraformProviders": ["hashicorp/null@~> 3.1"],
    "terraformModules": ["./modules/badge"],
}


@pytest.mark.slow
def test_a_deployed_project_plans_no_change(tmp_path, engine):
    assert (PEER / ".installed").exists(), "run scripts/install_peer.py"
    root = tmp_path / "project"
    write(
        root,
        {
            "main.py": PROGRAM,
            "cdktf.json": json.dumps(SETTINGS, indent=2),
            "requirements.txt": "cdktn==0.24.0\ncdktn-provider-random==14.1.0\n",
            "site/index.html": "<p>Hello</p>\n" * 50,
            "site/css/main.css": "p {}\n",
            "modules/badge/main.tf": MODULE,
        },
    )
    (tmp_path / "plugins").mkdir()
    ours = os.environ | {
        "TERRALOOM_CACHE_DIR": str(tmp_path / "cache"),
        "TF_PLUGIN_CACHE_DIR": str(tmp_path / "plugins"),
    }
    theirs = ours | {
        "PATH": os.pathsep.join([str(PEER / "python/bin"), str(PEER / "node/bin"), os.environ["PATH"]]),
        "TERRAFORM_BINARY_NAME": engine,
        "DISABLE_VERSION_CHECK": "1",
        "CI": "1",
    }
    cdktn = PEER / "node_modules/.bin/cdktn"
    run(cdktn, "get", cwd=root, env=theirs)
    # `providers lock` asks the registry itself, whatever mirror is configured.
    run(cdktn, "deploy", "*", "--auto-approve", "--skip-provider-lock", cwd=root, env=theirs)
    states = {path.name: path.read_bytes() for path in root.glob("*.tfstate")}
    assert len(states) == 2

    assert "Proven" in run("terraloom", "migrate", cwd=root, env=ours)
    assert {path.name: path.read_bytes() for path in root.glob("*.tfstate")} == states
    plan = ["terraloom", "plan", "*", "--detailed-exitcode"]
    run(*plan, cwd=root, env=ours)

    # The plan is empty because of what migrate kept, and would not be otherwise.
    settings = json.loads((root / "cdktf.json").read_text())
    assert settings["terraformProviders"] == ["hashicorp/null@3.3.0", "hashicorp/random@3.9.0"]
    del settings["context"]["terraloom:cross-stack-secrets"]
    (root / "cdktf.json").write_text(json.dumps(settings))
    assert subprocess.run(plan, cwd=root, env=ours, capture_output=True).returncode == 2
