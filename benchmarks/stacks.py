"""A day's commands on many stacks that load a real provider, beside Terragrunt on the same engine.

No request leaves the machine: the stacks use only what a provider works out itself, behind a closed proxy.
"""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import SLOW_MIRROR, TERRAGRUNT, TERRALOOM, Row, main, run

TIERS = ["vpc", "gke", "web"]
LEAF = "team0-web"
# A provider's settings, and a data source with its arguments and its result.
PROVIDERS = {
    "google": (
        {"project": "acme", "access_token": "unused"},
        (
            "google_iam_policy",
            {"binding": [{"role": "roles/browser", "members": ["domain:acme.test"]}]},
            "policy_data",
        ),
    ),
    "aws": (
        {"region": "eu-west-1", "access_key": "unused", "secret_key": "unused"}
        | dict.fromkeys(
            ["skip_credentials_validation", "skip_requesting_account_id", "skip_metadata_api_check"], True
        ),
        (
            "aws_iam_policy_document",
            {"statement": [{"actions": ["s3:GetObject"], "resources": ["*"]}]},
            "json",
        ),
    ),
}
# Without bindings, which cost nothing beside the engine, so that one program serves each provider.
APP = """
from terraloom import App, DataResource, TerraformStack, template

app = App()
for team in range({teams}):
    below = "nothing"
    for tier in {tiers}:
        stack = TerraformStack(app, f"team{{team}}-{{tier}}")
        stack.add_override("terraform.required_providers.{provider}.source", "hashicorp/{provider}")
        stack.add_override("provider.{provider}", {settings})
        stack.add_override("data.{data}.access", {arguments})
        release = "release-1" if stack.node.id == "{leaf}" else "release-0"
        inputs = [below, template("${{data.{data}.access.{result}}}"), release]
        below = [DataResource(stack, f"part-{{n}}", input=inputs) for n in range(10)][0].id
app.synth()
"""


class NoWayOut(BaseHTTPRequestHandler):
    """Has no `do_` method, so it answers every request with an error."""

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def offline() -> Iterator[None]:
    with ThreadingHTTPServer(("127.0.0.1", 0), NoWayOut) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            del os.environ[name]
        os.environ["HTTP_PROXY"] = os.environ["HTTPS_PROXY"] = f"http://127.0.0.1:{server.server_port}"
        yield
        server.shutdown()


def our_project(folder: Path, provider: str, teams: int) -> Path:
    settings, (data, arguments, result) = PROVIDERS[provider]
    facts = {"settings": settings, "data": data, "arguments": arguments, "result": result}
    folder.mkdir()
    (folder / "main.py").write_text(
        APP.format(teams=teams, tiers=TIERS, leaf=LEAF, provider=provider, **facts)
    )
    (folder / "pyproject.toml").write_text('[tool.terraloom]\nengine = "tofu"\n')
    (folder / ".gitignore").write_text("/cdktf.out\n/*.tfstate*\n")
    return folder


def their_project(folder: Path, provider: str, teams: int) -> Path:
    """One module, and a unit for each stack."""
    settings, (data, arguments, result) = PROVIDERS[provider]
    release = f'${{var.unit == "{LEAF}" ? "release-1" : "release-0"}}'
    module = {
        "variable": {"unit": {}, "below": {"default": "nothing"}},
        "provider": {provider: settings},
        "data": {data: {"access": arguments}},
        "resource": {
            "terraform_data": {
                "part": {"count": 10, "input": ["${var.below}", f"${{data.{data}.access.{result}}}", release]}
            }
        },
        "output": {"first": {"value": "${terraform_data.part[0].id}"}},
    }
    (folder / "tier").mkdir(parents=True)
    (folder / "tier/main.tf.json").write_text(json.dumps(module))
    for team in range(teams):
        for below, tier in zip([None, *TIERS], TIERS, strict=False):
            (unit := folder / "units" / f"team{team}-{tier}").mkdir(parents=True)
            lines = ['terraform { source = "../..//tier" }', "inputs = {", f'unit = "{unit.name}"']
            lines += ["below = dependency.below.outputs.first"] * bool(below) + ["}"]
            lines += [f'dependency "below" {{ config_path = "../team{team}-{below}" }}'] * bool(below)
            (unit / "terragrunt.hcl").write_text("\n".join(lines) + "\n")
    return folder


def commit_and_edit(ours: Path, *others: Path) -> None:
    """An edit to the code that all stacks share, which changes only the leaf."""
    who = [
        "-c",
        "user.name=benchmark",
        "-c",
        "user.email=benchmark@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    for command in (["init"], ["add", "."], [*who, "commit", "--message", "Before the edit"]):
        subprocess.run(["git", *command], cwd=ours, check=True, capture_output=True)
    for file in (ours / "main.py", *others):
        file.write_text(file.read_text().replace("release-1", "release-2"))


def day(scratch: Path, provider: str, teams: int) -> Iterator[Row]:
    ours = our_project(scratch / provider, provider, teams)
    theirs = their_project(scratch / f"{provider}-terragrunt", provider, teams)
    is_budgeted, cache = provider == "google", {"TF_PLUGIN_CACHE_DIR": str(scratch / "plugins")}

    def row(name: str, command: str, verb: str, budget: float | None = None, *, unit: str = "") -> Row:
        seconds = run([TERRALOOM, *command.split()], ours, cache, quiet=True).seconds
        words = [TERRAGRUNT, "run", *["--all"] * (not unit), verb]
        peer = run(words, theirs / "units" / unit, quiet=True).seconds
        title = f"{teams * len(TIERS)} {provider} stacks: {name}"
        return Row(title, seconds, peer, "Terragrunt", budget if is_budgeted else None)

    yield row("first deploy", "deploy * --auto-approve", "apply", 1.5)
    yield row("validate", "validate *", "validate", 1 / 2)
    yield row("plan, no changes", "plan *", "plan", 1)
    if is_budgeted:
        yield row("deploy, no changes", "deploy * --auto-approve", "apply", 1)
        yield row("plan one stack, by name", f"plan {LEAF}", "plan", unit=LEAF)
    commit_and_edit(ours, theirs / "tier/main.tf.json")
    if is_budgeted:
        yield row("validate an edit", "validate *", "validate", 1 / 4)
        yield row("plan an edit", "plan --changed HEAD", "plan", 1 / 4)
    yield row("deploy an edit", "deploy --changed HEAD --auto-approve", "apply", 1 / 3)
    assert "release-2" in (ours / f"terraform.{LEAF}.tfstate").read_text()


def one_leaf(scratch: Path, teams: int) -> float:
    """All stacks are on record, but only the leaf's own chain is deployed: no other state is read."""
    ours = our_project(scratch / f"{teams}-teams", "google", teams)
    run([TERRALOOM, "synth"], ours)
    cache = {"TF_PLUGIN_CACHE_DIR": str(scratch / "plugins")}
    run([TERRALOOM, "deploy", "team0-*", "--auto-approve"], ours, cache, quiet=True)
    commit_and_edit(ours)
    return min(
        run([TERRALOOM, "plan", "--changed", "HEAD"], ours, cache, quiet=True).seconds for _ in range(3)
    )


def rows() -> Iterator[Row]:
    # Terragrunt needs no provider cache here: from an unpacked mirror, the engine installs by making a link.
    os.environ |= {
        "TG_TF_PATH": "tofu",
        "TG_NON_INTERACTIVE": "true",
        "TG_NO_AUTO_PROVIDER_CACHE_DIR": "true",
    }
    os.environ.pop("TF_PLUGIN_CACHE_DIR", None)
    with tempfile.TemporaryDirectory() as name, offline():
        yield from day(scratch := Path(name), "google", 4)
        yield Row(
            "300 google stacks: plan an edit", one_leaf(scratch, 100), one_leaf(scratch, 4), "12 stacks", 2
        )
        if SLOW_MIRROR.exists():
            os.environ["TF_CLI_CONFIG_FILE"] = str(SLOW_MIRROR)
            yield from day(scratch, "aws", 2)


if __name__ == "__main__":
    main(rows)
