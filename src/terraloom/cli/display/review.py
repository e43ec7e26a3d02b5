"""The review of a plan that came from a file."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from terraloom.cli.display import drain, findings, pool_review
from terraloom.cli.display.markdown import Section, comment
from terraloom.cli.display.reports import finding_pieces, pool_pieces
from terraloom.cli.display.terminal import echo, paint, write
from terraloom.errors.wording import counted
from terraloom.plans.findings import Finding
from terraloom.plans.gate import Verdict
from terraloom.pools import PoolChange


def show_review(verdict: Verdict, *, as_json: bool, markdown: bool) -> None:
    """What stops a deploy also goes to standard error, where it is seen if the rest is piped."""
    pools = pool_review.among(verdict.reviews)
    if as_json:
        # One to a line: indenting would leave the fast encoder.
        entries = ",\n ".join(map(json.dumps, _entries(pools, verdict.findings)))
        write(sys.stdout, f"[{entries}]\n")
    elif markdown:
        pieces = [*finding_pieces(verdict.findings), *pool_pieces(pools)]
        echo(comment(f"**{_heading(pools, verdict.findings)}**", [Section("", pieces)]))
    else:
        write(sys.stdout, pool_review.terminal(pools) + "\n")
        _show((each for each in verdict.findings if not each.stops), sys.stdout)
        for style, text in drain.reminder(pools, verdict.findings):
            echo(text, style)
    _show((each for each in verdict.findings if each.stops), sys.stderr)


def _heading(pools: Sequence[PoolChange], found: Sequence[Finding]) -> str:
    """That no pool changes is no heading for a comment that objects to something else."""
    stopping = sum(each.stops for each in found)
    if stopping and not pools:
        return f"{counted(stopping, 'finding')} would stop a deploy"
    return pool_review.summary(pools)


def _entries(pools: Sequence[PoolChange], found: Sequence[Finding]) -> list[dict[str, Any]]:
    """Each changed pool, then each other address that has a finding."""
    entries = pool_review.as_json(pools, found)
    by_address: dict[str, list[dict[str, Any]]] = {}
    for finding in found:
        by_address.setdefault(finding.address, []).append(findings.as_json(finding))
    for entry in entries:
        entry["findings"] = by_address.pop(entry["address"], [])
    return entries + [
        {"address": address, "kind": "resource", "findings": own, "stops": any(each["stops"] for each in own)}
        for address, own in by_address.items()
    ]


def _show(found: Iterable[Finding], stream: TextIO) -> None:
    lines = findings.lines(found)
    write(stream, "".join(f"{paint(text, style, stream)}\n" for style, text in lines))
