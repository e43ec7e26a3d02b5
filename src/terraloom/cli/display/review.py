"""The review of a plan that came from a file."""

import json
import sys
from collections.abc import Iterable
from typing import TextIO

from terraloom.cli.display import findings, pool_review
from terraloom.cli.display.terminal import echo, paint, write
from terraloom.plans.findings import Finding
from terraloom.plans.gate import Verdict


def show_review(verdict: Verdict, *, as_json: bool, markdown: bool) -> None:
    """What stops a deploy also goes to standard error, where it is seen if the rest is piped."""
    pools = pool_review.among(verdict.reviews)
    if as_json:
        # One to a line: indenting would leave the fast encoder.
        entries = ",\n ".join(map(json.dumps, pool_review.as_json(pools, verdict.findings)))
        write(sys.stdout, f"[{entries}]\n")
    elif markdown:
        echo(pool_review.markdown(pools, findings.text(verdict.findings, has_program=False)))
    else:
        write(sys.stdout, pool_review.terminal(pools) + "\n")
        _show((each for each in verdict.findings if not each.stops), sys.stdout)
    _show((each for each in verdict.findings if each.stops), sys.stderr)


def _show(found: Iterable[Finding], stream: TextIO) -> None:
    lines = findings.lines(found, has_program=False)
    write(stream, "".join(f"{paint(text, style, stream)}\n" for style, text in lines))
