"""Draw docs/review.svg from examples/drain. With --remake, first write that example's plan and cluster anew.

The plan is made by the real google provider, against the tests' fake of its API.
"""

import io
import json
import os
import re
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from fake_google import real_plans  # noqa: E402
from kubernetes_objects import MACHINE, ZONE, Objects  # noqa: E402

from terraloom.cli.commands.review import command  # noqa: E402
from terraloom.pools import GkePool, Pool, Surge  # noqa: E402

EXAMPLE = ROOT / "examples" / "drain"
ARGUMENTS = ["plan.json", "--cluster", "cluster.json", "--time-per-node", "9m"]
WIDTH = 96
LARGE, SMALL = "n2-standard-8", "n2-standard-4"


def fleet(machine):
    pool = Pool(machine=machine, size=6, rollout=Surge(max_surge=1))
    return lambda stack: GkePool(stack, "api", pool, cluster="main", location="europe-west1-b")


def cluster():
    objects, place = Objects(), {ZONE: "europe-west1-b"}
    api = objects.pool("api", "b" * 6, "7910m", "28Gi", place | {MACHINE: LARGE})
    objects.pool("system", "b", "3920m", "13Gi", place | {MACHINE: SMALL})
    objects.daemon("logs")
    objects.app("web", api[:3], cpu="500m", budget={"maxUnavailable": 1})
    objects.app("search", [api[3], api[4]], cpu="5")
    objects.database("postgres", api[:3], ZONE, cpu="1", budget={"minAvailable": 3})
    return objects.document()


def remake():
    _, plan = real_plans(fleet(LARGE), fleet(SMALL))
    # A review needs neither, and they are two thirds of the file.
    del plan["prior_state"], plan["planned_values"]
    (EXAMPLE / "plan.json").write_text(json.dumps(plan, separators=(",", ":")) + "\n", encoding="utf-8")
    items = ",\n".join(json.dumps(item, separators=(",", ":")) for item in cluster()["items"])
    listing = f'{{"apiVersion":"v1","kind":"List","items":[\n{items}\n]}}\n'
    (EXAMPLE / "cluster.json").write_text(listing, encoding="utf-8")


class Screen(io.StringIO):
    def isatty(self):
        return True


def draw():
    os.chdir(EXAMPLE)
    os.environ.pop("NO_COLOR", None)
    os.environ |= {"COLUMNS": str(WIDTH), "FORCE_COLOR": "1"}
    with redirect_stdout(screen := Screen()), redirect_stderr(screen):
        command.main(ARGUMENTS, standalone_mode=False)
    console = Console(file=io.StringIO(), record=True, width=WIDTH)
    console.print(Text(f"$ terraloom review {' '.join(ARGUMENTS)}\n"))
    console.print(Text.from_ansi(screen.getvalue().rstrip()))
    picture = console.export_svg(title="terraloom", theme=MONOKAI, unique_id="review")
    # The picture must not fetch a font from anywhere.
    picture = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.S)
    (ROOT / "docs" / "review.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    if "--remake" in sys.argv:
        remake()
    draw()
