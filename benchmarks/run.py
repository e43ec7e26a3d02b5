"""Run every benchmark, or the areas named. With --publish, rewrite the table and the chart in the docs."""

import importlib
import math
import re
import sys
from html import escape

from harness import ROOT, Row, show, times

AREAS = ["library", "cli", "get", "type_checkers", "pools", "migrate", "convert"]
PEERS = {"cdktn Python": "#2a6fb0", "cdktn Node": "#c77b1e"}


def table(results: dict[str, list[Row]]) -> str:
    lines = ["| What | terraloom | Against | Which took | Ratio | Budget |", "|---|--:|---|--:|--:|--:|"]
    for row in (row for rows in results.values() for row in rows):
        amounts = [
            f"{amount:.{3 if row.unit == 's' else 0}f} {row.unit}" for amount in (row.ours, row.baseline)
        ]
        budget = (times(row.budget) if row.budget else "") + (" (over)" if row.is_over else "")
        lines.append(
            f"| {row.name} | {amounts[0]} | {row.against} | {amounts[1]} | {times(row.ratio)} | {budget} |"
        )
    return "\n".join(lines)


def chart(rows: list[Row]) -> str:
    """How many times faster than each runtime of CDK Terrain, on a logarithmic scale."""
    left, decade, top, bar = 210, 180, 58, 13
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if row.against in PEERS:
            groups.setdefault(row.name, []).append(row)
    height = top + len(groups) * 3 * bar + 24
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 {height}" font-family="sans-serif" font-size="12">',
        f'<rect width="800" height="{height}" fill="#fff"/>',
        '<text x="12" y="22" font-size="15" font-weight="bold">How many times faster terraloom is (whole process)</text>',
    ]
    for place, (peer, colour) in enumerate(PEERS.items()):
        x = left + place * 150
        parts.append(
            f'<rect x="{x}" y="33" width="11" height="11" fill="{colour}"/><text x="{x + 16}" y="43">than {peer}</text>'
        )
    for power in range(4):
        x = left + power * decade
        parts.append(f'<path d="M{x} {top - 6}V{height - 24}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{height - 8}" text-anchor="middle" fill="#555">{10**power:,}x</text>')
    for place, (name, group) in enumerate(groups.items()):
        y = top + place * 3 * bar
        parts.append(f'<text x="{left - 8}" y="{y + bar + 4}" text-anchor="end">{escape(name)}</text>')
        for line, row in enumerate(group):
            width, row_y = max(decade * math.log10(1 / row.ratio), 1), y + line * bar
            parts.append(
                f'<rect x="{left}" y="{row_y}" width="{width:.0f}" height="{bar - 1}" fill="{PEERS[row.against]}"/>'
            )
            parts.append(
                f'<text x="{left + width + 5:.0f}" y="{row_y + 10}">{1 / row.ratio:.{int(row.ratio > 0.1)}f}x</text>'
            )
    return "\n".join([*parts, "</svg>\n"])


def publish(results: dict[str, list[Row]]) -> None:
    page = ROOT / "docs/performance.md"
    text = re.sub(
        r"\| What \| terraloom \|.*\n(?:\|.*\n)*", lambda _: table(results) + "\n", page.read_text("utf-8")
    )
    page.write_text(text, "utf-8")
    (ROOT / "docs/performance.svg").write_text(chart(results["library"]), "utf-8")


if __name__ == "__main__":
    named = [argument for argument in sys.argv[1:] if argument in AREAS]
    results = {area: show(importlib.import_module(area).rows()) for area in named or AREAS}
    if "--publish" in sys.argv and not named:
        publish(results)
    sys.exit(any(row.is_over for rows in results.values() for row in rows))
