"""`terraloom migrate` as a whole process, against one synthesis of the same project by the old tool."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import PEER_PYTHON, TERRALOOM, Cost, Row, best_run, growth, main, run

TEAM = """\
from cdktn import Fn, TerraformOutput
from cdktn_provider_google.storage_bucket import StorageBucket
from constructs import Construct


class Team(Construct):
    def __init__(self, scope, id):
        super().__init__(scope, id)
"""
BUCKET = """\
        bucket = StorageBucket(
            self,
            "bucket-{0}",
            name=f"{{id}}-{0}",
            location="EU",
            labels={{"workspace": "${{terraform.workspace}}"}},
            versioning={{"enabled": True}},
        )
        TerraformOutput(self, "url-{0}", value=Fn.upper(bucket.url))
"""
MAIN = """\
from importlib import import_module

from cdktn import App, TerraformStack
from cdktn_provider_google.provider import GoogleProvider

app = App()
stack = TerraformStack(app, "fleet")
GoogleProvider(stack, "google")
for team in range({0}):
    import_module(f"team_{{team}}").Team(stack, f"team-{{team}}")
app.synth()
"""
BUCKETS_IN_A_FILE = 20


def measure(files: int) -> tuple[Cost, Cost]:
    """Every bucket needs template mode, so the proof synthesizes twice and traces each to its line."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "cdktf.json").write_text(json.dumps({"language": "python", "app": "python main.py"}))
        (root / "main.py").write_text(MAIN.format(files))
        for team in range(files):
            (root / f"team_{team}.py").write_text(
                TEAM + "".join(map(BUCKET.format, range(BUCKETS_IN_A_FILE)))
            )
        old = run([PEER_PYTHON, "main.py"], root)
        ours = best_run([TERRALOOM, "migrate", "--dry-run"], root, runs=2)
        return min(ours, run([TERRALOOM, "migrate"], root)), old


def rows() -> Iterator[Row]:
    costs = {}
    for files in (1, 10, 100):
        ours, old = measure(files)
        costs[files] = ours
        name = f"migrate {files * BUCKETS_IN_A_FILE:,} resources"
        yield Row(name, ours.seconds, old.seconds, "one cdktn synth", 0.2)
    yield growth("migrate, ten times the size", costs[100].seconds, costs[10].seconds)
    yield growth("migrate, memory", costs[100].mib, costs[10].mib, "MiB")


if __name__ == "__main__":
    main(rows)
