"""Any finding, whoever made it: as lines for a terminal or for Markdown, as JSON, and as a question."""

from __future__ import annotations

import json
import shlex
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from terraloom.cli.display.plan_text import Line, named
from terraloom.cli.display.terminal import is_terminal, printable
from terraloom.plans.findings import Finding

# A large cluster has hundreds of notes that say the same. JSON has them all.
_NOTES_SHOWN = 5


def lines(findings: Iterable[Finding], width: int | None = None) -> Iterator[Line]:
    """The findings of each address together, with the ways on. Those that stop come last, nearest the eye.

    Sentences are wrapped at `width`: by default that of the terminal, and in a pipe not at all.
    """
    if width is None and is_terminal(sys.stdout):
        width = max(shutil.get_terminal_size().columns, 40)
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.address, []).append(finding)
    for group in sorted(groups.values(), key=lambda group: any(each.stops for each in group)):
        yield "", ""
        for style, text in _group(group):
            text = text if text.isprintable() else printable(text).replace("\n", "\\n")
            # What is bold is there to be copied.
            if width and len(text) > width and style != "bold":
                yield from ((style, part) for part in _wrapped(text, width))
            else:
                yield style, text


def _wrapped(text: str, width: int) -> list[str]:
    indent = " " * max(len(text) - len(text.lstrip(" ")), 6)
    return textwrap.wrap(
        text, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def _sign(group: Sequence[Finding]) -> Line:
    if any(each.stops for each in group):
        return "red", "✗"
    return ("dim", "·") if all(each.kind == "note" for each in group) else ("yellow", "!")


def _group(group: Sequence[Finding]) -> Iterator[Line]:
    first, stopping = group[0], [each for each in group if each.stops]
    name = ": ".join(filter(None, (first.source, named(first.construct_path, first.address))))
    style, sign = _sign(group)
    yield style, f"{sign} {name}"
    notes, shown_fixes = Counter[str](), set[str]()
    for each in group:
        if each.kind == "note" and each.subject:
            notes[each.rule] += 1
            if notes[each.rule] > _NOTES_SHOWN:
                continue
        yield from _finding(each)
        if each.fix and not each.lifted and each.fix not in shown_fixes:
            shown_fixes.add(each.fix)
            yield from (("bold", f"      {line}") for line in each.fix.split("\n"))
    for rule, count in notes.items():
        if count > _NOTES_SHOWN:
            yield "dim", f"    · and {count - _NOTES_SHOWN:,} more [{rule}]"
    if broken := {each.rule: each for each in reversed(stopping) if each.kind == "rule"}:
        yield "", "    Fix that, or set the rule aside:"
        for rule in dict.fromkeys(each.rule for each in stopping if each.kind == "rule"):
            yield "bold", f"      {_waiver(broken[rule])}"
    if any(each.kind == "disruption" for each in stopping):
        yield "", "    Or, to go ahead:" if shown_fixes else "    To go ahead:"
        yield "bold", f"      --allow-disruption {shlex.quote(first.address)}"


def _finding(finding: Finding) -> Iterator[Line]:
    if finding.lifted:
        word = "allowed" if finding.kind == "disruption" else "waived"
        yield "dim", f"    {word}: {finding._replace(why='')}"
    elif finding.subject:
        style, sign = _sign([finding])
        yield style, f"    {sign} {finding.subject} [{finding.rule}]"
        yield "", f"      {finding.message} {finding.why}".rstrip()
    else:
        yield "", f"    {finding}"


def _waiver(finding: Finding) -> str:
    if not finding.source:
        address = ".".join(filter(None, (finding.address, finding.subject)))
        return f"--waive {shlex.quote(f'{address}={finding.rule}')}"
    only = f", address={json.dumps(finding.subject)}" if finding.subject else ""
    return f'waive(construct, "{finding.rule}"{only}, reason="...")  # from terraloom.policy'


def text(findings: Iterable[Finding]) -> str:
    return "\n".join(words for _, words in lines(findings, 0)).lstrip("\n")


def as_json(finding: Finding) -> dict[str, Any]:
    return {**finding._asdict(), "stops": finding.stops}


def question(finding: Finding) -> str:
    return f"{named(finding.construct_path, finding.address)}: {finding.message}\nGo ahead?"
