"""Run every benchmark, or the areas named. With --publish, rewrite their tables in the docs."""

import importlib
import math
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from html import escape

from harness import ROOT, Row, show, times

# What docs/performance.md shows: the rows that match "NAME / AGAINST". The others only hold a budget.
PUBLISHED = {
    "stacks": ".",
    "library": "/ cdktn|1,000 node pools / load",
    "cli": "^(?!.*a tenth)",
    "get": "(google|aws) / engine|/ cdktn",
    "pools": "/ raw|^review of.*rolling.*/ parsing|policies",
    "drain": "5,000 nodes.*/ parsing",
}
AREAS = [*PUBLISHED, "checks", "type_checkers", "migrate", "convert"]
PEERS = {"cdktn Python": "#2a6fb0", "cdktn Node": "#c77b1e"}


def table(rows: list[Row]) -> str:
    lines = ["| What | terraloom | Against | Which took | Ratio | Budget |", "|---|--:|---|--:|--:|--:|"]
    for row in rows:
        amounts = [f"{amount:.{2 if amount < 10 else 1}f} {row.unit}" for amount in (row.ours, row.baseline)]
        budget = (times(row.budget) if row.budget else "") + (" (over)" if row.is_over else "")
        lines.append(
            f"| {row.name} | {amounts[0]} | {row.against} | {amounts[1]} | {times(row.ratio)} | {budget} |"
        )
    return "\n".join(lines)


def tag(name: str, text: str = "", **attributes: object) -> str:
    written = " ".join(f'{key.replace("_", "-")}="{value}"' for key, value in attributes.items())
    return f"<{name} {written}>{text}</{name}>"


def chart(rows: list[Row]) -> str:
    """How many times faster than each runtime of CDK Terrain, on a logarithmic scale."""
    left, decade, top, bar = 210, 180, 58, 13
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if row.against in PEERS:
            groups.setdefault(row.name, []).append(row)
    height = top + len(groups) * 3 * bar + 24
    title = "How many times faster terraloom is (whole process)"
    parts = [
        tag("rect", width=800, height=height, fill="#fff"),
        tag("text", title, x=12, y=22, font_size=15, font_weight="bold"),
    ]
    for place, (peer, colour) in enumerate(PEERS.items()):
        parts.append(tag("rect", x=left + place * 150, y=33, width=11, height=11, fill=colour))
        parts.append(tag("text", f"than {peer}", x=left + place * 150 + 16, y=43))
    for power in range(4):
        x = left + power * decade
        parts.append(tag("path", d=f"M{x} {top - 6}V{height - 24}", stroke="#ddd"))
        parts.append(tag("text", f"{10**power:,}x", x=x, y=height - 8, text_anchor="middle", fill="#555"))
    for place, (name, group) in enumerate(groups.items()):
        y = top + place * 3 * bar
        parts.append(tag("text", escape(name), x=left - 8, y=y + bar + 4, text_anchor="end"))
        for line, row in enumerate(group):
            width, row_y = max(round(decade * math.log10(1 / row.ratio)), 1), y + line * bar
            parts.append(tag("rect", x=left, y=row_y, width=width, height=bar - 1, fill=PEERS[row.against]))
            parts.append(
                tag("text", f"{1 / row.ratio:.{int(row.ratio > 0.1)}f}x", x=left + width + 5, y=row_y + 10)
            )
    frame = {"viewBox": f"0 0 800 {height}", "font_family": "sans-serif", "font_size": 12}
    return tag("svg", "\n".join(["", *parts, ""]), xmlns="http://www.w3.org/2000/svg", **frame) + "\n"


def publish(area: str, rows: list[Row]) -> None:
    page = ROOT / "docs/performance.md"
    shown = table([row for row in rows if re.search(PUBLISHED[area], f"{row.name} / {row.against}")])
    text = re.sub(
        rf"(<!-- {area} -->\n)(?:\|.*\n)*", lambda old: f"{old[1]}{shown}\n", page.read_text("utf-8")
    )
    page.write_text(text, "utf-8")
    if area == "library":
        (ROOT / "docs/performance.svg").write_text(chart(rows), "utf-8")


def measure(area: str) -> list[Row]:
    return show(importlib.import_module(area).rows())


if __name__ == "__main__":
    named = [argument for argument in sys.argv[1:] if argument in AREAS]
    is_published, is_over = "--publish" in sys.argv, False
    # A process for each area: a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for area in named or (PUBLISHED if is_published else AREAS):
            rows = pool.submit(measure, area).result()
            is_over |= any(row.is_over for row in rows)
            if is_published and area in PUBLISHED:
                publish(area, rows)
    sys.exit(is_over)
