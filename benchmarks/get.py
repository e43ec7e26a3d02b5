"""`terraloom get`, against the engine's own share of the work and against CDK Terrain.

The peer takes minutes and several gigabytes for google, so that row needs --all.
aws is timed if it is installed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import PEER_CLI, ROOT, SLOW_MIRROR, TERRALOOM, Row, best_run, growth, main, run

from terraloom.schema import read_document

MEMORY_BUDGET_MIB = 500


def project(folder: Path, provider: str) -> Path:
    folder.mkdir()
    settings = {"language": "python", "codeMakerOutput": "imports", "terraformProviders": [provider]}
    (folder / "cdktf.json").write_text(
        json.dumps(settings | {"app": "python main.py", "sendCrashReports": False})
    )
    requirement = {"required_providers": {provider: {"source": f"hashicorp/{provider}"}}}
    (folder / "main.tf.json").write_text(json.dumps({"terraform": requirement}))
    return folder


def provider_rows(scratch: Path, provider: str) -> Iterator[Row]:
    folder = project(scratch / provider, provider)
    if subprocess.run(["tofu", "init"], cwd=folder, capture_output=True).returncode:
        return
    shutil.rmtree(folder / ".terraform")
    floor = (
        run(["tofu", "init"], folder).seconds + run(["tofu", "providers", "schema", "-json"], folder).seconds
    )
    cold = []
    for attempt in range(1 if provider == "aws" else 2):
        shutil.rmtree(folder / "imports", ignore_errors=True)
        cold.append(
            run([TERRALOOM, "get"], folder, {"TERRALOOM_CACHE_DIR": str(folder / f"cache-{attempt}")})
        )
    ours = min(cold)
    yield Row(f"get {provider}", ours.seconds, floor, "engine's dump", 4)
    if provider == "google":
        yield Row("get google, memory", ours.mib, MEMORY_BUDGET_MIB, "the limit", 1, "MiB")
        idle = best_run([TERRALOOM, "get"], folder).seconds
        yield Row("get google, up to date", idle, best_run([TERRALOOM, "--version"]).seconds, "--version", 4)
    if PEER_CLI.exists() and (provider == "random" or (provider == "google" and "--all" in sys.argv)):
        peer = run([PEER_CLI, "get", "--output", "peer"], folder, {"TERRAFORM_BINARY_NAME": "terraform"})
        yield Row(
            f"get {provider}",
            ours.seconds,
            peer.seconds,
            "cdktn get",
            1 / (50 if provider == "google" else 5),
        )


def from_file(scratch: Path, copies: int) -> float:
    """The time for a schema that holds each of digitalocean's resources this many times."""
    document = read_document(ROOT / "schemas/digitalocean.json.gz")
    (body,) = document["provider_schemas"].values()
    resources = body["resource_schemas"].items()
    body["resource_schemas"] = {
        f"{name}_v{copy}": block for name, block in resources for copy in range(copies)
    }
    (schema := scratch / f"{copies}.json").write_text(json.dumps(document))
    outputs = [scratch / f"out-{copies}-{attempt}" for attempt in range(3)]
    return min(run([TERRALOOM, "get", "--schema", schema, "--output", output]).seconds for output in outputs)


def rows() -> Iterator[Row]:
    if SLOW_MIRROR.exists():
        os.environ["TF_CLI_CONFIG_FILE"] = str(SLOW_MIRROR)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for provider in ("random", "google", "aws"):
            yield from provider_rows(scratch, provider)
        yield growth("get --schema, 3,500 resources", from_file(scratch, 50), from_file(scratch, 5))


if __name__ == "__main__":
    main(rows)
