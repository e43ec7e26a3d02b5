"""The drain check of one pool with no plan around it, and the reminder for a plan that was not checked."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from terraloom.cli.display import findings
from terraloom.cli.display.markdown import fenced
from terraloom.cli.display.plan_text import Line
from terraloom.cli.display.terminal import echo, paint, write
from terraloom.errors.wording import counted
from terraloom.plans.findings import Finding

if TYPE_CHECKING:
    from terraloom.pools import NodeChange, PoolChange


def reminder(pools: Iterable[PoolChange], found: Iterable[Finding]) -> list[Line]:
    """For a plan that moves pods. Had a cluster been named, the check would have said something."""
    if any(pool.moves_pods for pool in pools) and not any(each.rule.startswith("drain-") for each in found):
        return [("", ""), ("dim", "Pods were not checked. Add --kube-context NAME or --cluster FILE.")]
    return []


def show_drain(change: NodeChange, found: Sequence[Finding], *, as_json: bool, markdown: bool) -> None:
    headline = f"Upgrade: {counted(change.at_once, 'node')} at once, surge {change.surge:,}"
    if as_json:
        # One to a line: indenting would leave the fast encoder.
        entries = ",\n ".join(json.dumps(findings.as_json(each)) for each in found)
        write(sys.stdout, f"[{entries}]\n")
    elif markdown:
        echo(f"**{headline}**\n\n{fenced(findings.text(found), 'text')}")
    else:
        lines = [("bold", headline), *findings.lines(found)]
        write(sys.stdout, "".join(f"{paint(text, style, sys.stdout)}\n" for style, text in lines))
