"""Whole programs on the library, each as a process, beside a floor and both runtimes of CDK Terrain."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

from harness import PEER_PYTHON, Cost, Row, growth, main, run

PROGRAMS = Path(__file__).with_name("programs")
# Title, scenario, usual size, and whether ten times that size is timed too.
SCENARIOS = [
    ("1 node pool", "wide", 1, False),
    ("1,000 node pools", "wide", 1_000, True),
    ("100 stacks", "stacks", 100, True),
    ("10 trees, 100 deep", "deep", 10, True),
    ("1,000 function calls", "calls", 1_000, True),
    ("200 cross-stack references", "cross", 200, True),
    ("assets of 500 files", "assets", 500, True),
    ("50 unit tests", "unit_tests", 50, True),
]


def make_site(folder: Path, files: int) -> None:
    dice = Random(1)
    words = [dice.randbytes(4).hex() for _ in range(500)]
    for index in range(files):
        (page := folder / f"part{index % 25}" / f"page{index}.html").parent.mkdir(parents=True, exist_ok=True)
        page.write_text(" ".join(dice.choices(words, k=900)))


def timed(command: list[object], scratch: Path, runs: int, **env: str) -> Cost:
    """Each run writes a new output folder, and the last one stays as `out`."""
    costs = []
    for _ in range(runs):
        shutil.rmtree(scratch / "out", ignore_errors=True)
        costs.append(run(command, scratch, {"CDKTF_OUTDIR": "out", "PYTHONPATH": str(scratch), **env}))
    return min(costs)


def scenario_rows(scratch: Path, title: str, name: str, size: int, grows: bool) -> Iterator[Row]:
    program = PROGRAMS / "scenarios.py"
    ours = timed([sys.executable, program, name, size], scratch, 7)
    if name != "unit_tests":
        shutil.rmtree(scratch / "written", ignore_errors=True)
        (scratch / "out").rename(scratch / "written")
        floor = timed([sys.executable, PROGRAMS / "floor.py", "written", "out"], scratch, 7)
        yield Row(title, ours.seconds, floor.seconds, "load and dump")
    if PEER_PYTHON.exists():
        runs = 3 if size == 1 else 2  # The first fills the peer's caches.
        peer = timed([PEER_PYTHON, program, name, size], scratch, runs, PEER="1")
        # Assets are bound by zlib and the file system, for the peer and the floor too.
        yield Row(title, ours.seconds, peer.seconds, "cdktn Python", None if name == "assets" else 1 / 5)
        node = timed(["node", PROGRAMS / "scenarios.js", name, size], scratch, runs)
        yield Row(title, ours.seconds, node.seconds, "cdktn Node")
    if grows:
        large = timed([sys.executable, program, name, size * 10], scratch, 3)
        yield growth(f"{title}, times ten", large.seconds, ours.seconds)
        yield growth(f"{title}, times ten: memory", large.mib, ours.mib, "MiB")
        if name == "wide":
            hcl = timed([sys.executable, program, name, size * 10], scratch, 3, SYNTH_HCL_OUTPUT="true")
            yield Row("10,000 node pools as HCL", hcl.seconds, large.seconds, "JSON", 2)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for files in (500, 5_000):
            make_site(scratch / f"site{files}", files)
        for scenario in SCENARIOS:
            yield from scenario_rows(scratch, *scenario)


if __name__ == "__main__":
    main(rows)
