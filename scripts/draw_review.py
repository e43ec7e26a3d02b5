"""Draw docs/review.svg: the review of a plan that the real google provider made against the tests' fake."""

import io
import re
import sys
from datetime import timedelta
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from fake_google import real_plans  # noqa: E402

from terraloom.cli.display import findings, pool_review  # noqa: E402
from terraloom.pools import GkePool, Pool, Surge, review_plan  # noqa: E402

WIDTH = 88


def fleet(machine, spot):
    def build(stack):
        place = {"cluster": "main", "location": "europe-west1-b"}
        surge = Surge(max_surge=2, max_unavailable=1)
        GkePool(stack, "api", Pool(machine=machine, size=30, rollout=surge), **place)
        GkePool(stack, "batch", Pool(machine="n2-standard-16", size=12, spot=spot), **place)

    return build


def main():
    _, plan = real_plans(fleet("n2-standard-4", spot=False), fleet("n2-standard-8", spot=True))
    review = review_plan(plan, time_per_node=timedelta(minutes=9))
    console = Console(file=io.StringIO(), record=True, width=WIDTH)
    console.print(Text("$ terraloom review plan.json --time-per-node 9m\n"))
    console.print(Text.from_ansi(pool_review.terminal(review, color=True, width=WIDTH)))
    console.print(Text(f"\n{findings.text(review.findings)}\n", "red"))
    picture = console.export_svg(title="terraloom", theme=MONOKAI, unique_id="review")
    # The picture must not fetch a font from anywhere.
    picture = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.S)
    (ROOT / "docs" / "review.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
