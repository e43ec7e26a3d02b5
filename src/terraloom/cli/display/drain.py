"""The drain check of one pool, with no plan around it."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence

from terraloom.cli.display import findings
from terraloom.cli.display.markdown import fenced
from terraloom.cli.display.terminal import echo, paint, write
from terraloom.errors.wording import counted
from terraloom.plans.findings import Finding
from terraloom.pools.drain.change import NodeChange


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
