"""What every benchmark shares: rows, which are ratios measured in one run, and ways to time things."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
TOOLS, PEER = ROOT / ".tools", ROOT / ".peer"
PEER_PYTHON = PEER / "python/bin/python"
PEER_CLI = PEER / "node_modules/.bin/cdktn"
TERRAGRUNT = PEER / "terragrunt/bin/terragrunt"
# With aws and azurerm, after `make test-slow`.
SLOW_MIRROR = TOOLS / "slow/mirror.tfrc"
TERRALOOM = Path(sys.executable).with_name("terraloom")

# Bytecode caching stays on for everyone, as it is for users. Only the local provider mirror is in reach.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ |= {
    "PATH": os.pathsep.join(
        map(str, [TERRALOOM.parent, TOOLS / "bin", PEER / "node/bin", os.environ["PATH"]])
    ),
    "NODE_PATH": str(PEER / "node_modules"),
    "TF_CLI_CONFIG_FILE": str(TOOLS / "mirror.tfrc"),
    "CHECKPOINT_DISABLE": "1",
    "DISABLE_VERSION_CHECK": "1",
}


class Row(NamedTuple):
    """`ours` may be at most `budget` times `baseline`, which is what `against` names. None: no budget."""

    name: str
    ours: float
    baseline: float
    against: str
    budget: float | None = None
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.ours / self.baseline

    @property
    def is_over(self) -> bool:
        return self.budget is not None and self.ratio > self.budget

    def __str__(self) -> str:
        digits = 3 if self.unit == "s" else 0
        budget = f"budget {times(self.budget)}" if self.budget else ""
        return (
            f"{self.name:<46}{self.ours:9.{digits}f} {self.unit:<4}{self.baseline:9.{digits}f} "
            f"{self.against:<18}{times(self.ratio):>7}  {budget}{'  OVER' if self.is_over else ''}"
        )


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio >= 0.5 else f"1/{1 / ratio:.{int(ratio > 0.1)}f}"


class Cost(NamedTuple):
    seconds: float
    mib: float


def run(
    command: Sequence[object],
    cwd: object = None,
    env: Mapping[str, str] | None = None,
    *,
    quiet: bool = False,
) -> Cost:
    """The wall time and peak memory of a process that must succeed. `quiet` drops standard error too."""
    start = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd and str(cwd),
        env=os.environ | dict(env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL if quiet else None,
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited with {child.returncode}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def best_run(
    command: Sequence[object], cwd: object = None, env: Mapping[str, str] | None = None, runs: int = 3
) -> Cost:
    """The fastest of several runs: other work on the machine only ever adds time."""
    return min(run(command, cwd, env) for _ in range(runs))


def best(work: Callable[[], object], runs: int = 3) -> float:
    """The fastest of several calls in this process, in seconds."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def growth(name: str, tenfold: float, usual: float, unit: str = "s") -> Row:
    return Row(name, tenfold, usual, "a tenth the size", 12, unit)


def show(rows: Iterable[Row]) -> list[Row]:
    shown = []
    for row in rows:
        print(row, flush=True)
        shown.append(row)
    return shown


def main(rows: Callable[[], Iterable[Row]]) -> None:
    sys.exit(any(row.is_over for row in show(rows())))
