"""Any finding, whoever made it: as lines for a terminal or for Markdown, as JSON, and as a question."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from terraloom.cli.display.plan_text import Line, named
from terraloom.cli.display.terminal import printable
from terraloom.plans.findings import Finding


def lines(findings: Iterable[Finding]) -> Iterator[Line]:
    """The findings of each address together, with the ways on. Those that stop come last, nearest the eye."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.address, []).append(finding)
    fixes: set[str] = set()
    for group in sorted(groups.values(), key=lambda group: any(each.stops for each in group)):
        yield "", ""
        for style, text in _group(group, fixes):
            yield style, printable(text).replace("\n", "\\n")


def _group(group: Sequence[Finding], shown_fixes: set[str]) -> Iterator[Line]:
    first, stopping = group[0], [each for each in group if each.stops]
    name = ": ".join(filter(None, (first.source, named(first.construct_path, first.address))))
    yield ("red", f"✗ {name}") if stopping else ("yellow", f"! {name}")
    for each in group:
        if each.lifted:
            word = "allowed" if each.kind == "disruption" else "waived"
            yield "dim", f"    {word}: {each.message} [{each.rule}]"
            continue
        yield "", f"    {each}"
        if each.fix and each.fix not in shown_fixes:
            shown_fixes.add(each.fix)
            yield from (("bold", f"      {line}") for line in each.fix.split("\n"))
    for rule in dict.fromkeys(each.rule for each in stopping if each.kind == "rule"):
        yield "", "    Fix that, or set the rule aside:"
        if first.construct_path:
            yield "bold", f'      waive(construct, "{rule}", reason="...")  # from terraloom.policy'
        else:
            yield "bold", f"      --waive {shlex.quote(f'{first.address}={rule}')}"
    if any(each.kind == "disruption" for each in stopping):
        yield "", "    To go ahead:"
        yield "bold", f"      --allow-disruption {shlex.quote(first.address)}"


def text(findings: Iterable[Finding]) -> str:
    return "\n".join(words for _, words in lines(findings)).lstrip("\n")


def as_json(finding: Finding) -> dict[str, Any]:
    return {**finding._asdict(), "stops": finding.stops}


def question(finding: Finding) -> str:
    return f"{named(finding.construct_path, finding.address)}: {finding.message}\nGo ahead?"
