"""Show a review of node pools: on a terminal, as Markdown and as JSON."""

from __future__ import annotations

import re
import shlex
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import click

from terraloom.cli.display.markdown import fenced
from terraloom.cli.display.terminal import printable, styled, wants_colour
from terraloom.errors.wording import counted
from terraloom.pools.values import seconds

# Every `plan` loads this module for its options, and the review only later.
if TYPE_CHECKING:
    from terraloom.pools import Finding, Forecast, PoolChange, Review

STOPPED = 3

# The sign, the word in a summary, and the colour.
_EFFECTS = {
    "create": ("+", "created", "green"),
    "keep": ("~", "kept", "cyan"),
    "roll": ("↻", "rolled", "yellow"),
    "replace": ("±", "replaced", "red"),
    "delete": ("-", "deleted", "red"),
}
_OLD, _NEW, _MOVING = "░", "█", "▒"
_BAR_WIDTH = 32
_LONGEST_TEXT = 400

# A line under a pool's headline: its colour, if any, and its text.
_Line = tuple[str, str]


def _read_duration(context: click.Context, option: click.Parameter, value: str | None) -> timedelta | None:
    if value is None:
        return None
    total = seconds(value)
    if total is None or total > 7 * 24 * 3600:
        raise click.BadParameter("write a time of up to a week, such as 90s, 5m or 1h30m.")
    return timedelta(seconds=total)


allow_disruption_option = click.option(
    "--allow-disruption",
    metavar="ADDRESS",
    multiple=True,
    help="Let this pool or cluster be replaced or deleted. Repeat for more.",
)
time_per_node_option = click.option(
    "--time-per-node",
    metavar="TIME",
    callback=_read_duration,
    help="How long one node takes to roll, such as 5m, for the forecast of a pool's rollout.",
)


def terminal(
    review: Review, allowed: Collection[str] = (), *, color: bool | None = None, width: int = 0
) -> str:
    """Text that is safe to write as it is. By default it suits standard output."""
    color = wants_colour(sys.stdout) if color is None else color
    width = max(width or shutil.get_terminal_size().columns, 40)
    paint = styled if color else lambda words, _: words
    stopped = {pool.address for pool in review.disruptions(allowed)}
    lines = [paint(summary(review), "bold")]
    for pool in review:
        sign, _, colour = _EFFECTS[pool.effect]
        name, outcome = _one_line(pool.name), _outcome(pool, pool.address not in stopped)
        gap = "  " if len(name) + len(outcome) + 4 <= width else "\n    "
        lines += ["", f"{paint(sign, colour)} {paint(name, 'bold')}{gap}{paint(outcome, colour)}"]
        for colour, words in _details(pool):
            if colour == "chart":
                lines.append(_painted_chart(words) if color else words)
            else:
                lines.append(paint(_wrap(words, width), colour))
    return "\n".join(lines)


def markdown(review: Review, allowed: Collection[str] = (), *, has_program: bool = True) -> str:
    """Whatever came from the plan stands in a fenced block, where it can only be text."""
    body = terminal(review, allowed, color=False, width=100).partition("\n\n")[2]
    if reasons := verdict(review, allowed, has_program=has_program):
        body += f"\n\n{reasons}"
    return f"**{summary(review)}**\n" + (f"\n{fenced(body, 'text')}\n" if body else "")


def as_json(review: Review, allowed: Collection[str] = ()) -> list[dict[str, Any]]:
    stopped = {pool.address for pool in review.disruptions(allowed)}
    return [
        {
            "address": pool.address,
            "kind": pool.kind,
            "effect": pool.effect.value,
            "nodes": pool.nodes,
            "causes": [{"field": field, "change": change} for field, change in pool.causes],
            "rolls": pool.rolls,
            "forecasts": [_forecast_json(settings, forecast) for settings, forecast in pool.rollouts],
            "problems": list(map(_finding_json, pool.problems)),
            "warnings": list(map(_finding_json, pool.warnings)),
            "waived": list(map(_finding_json, pool.waived)),
            "notes": list(pool.notes),
            "stops": bool(pool.problems) or (pool.disruptive and pool.address in stopped),
        }
        for pool in review
    ]


def summary(review: Review) -> str:
    counts = Counter[str](pool.effect for pool in review)
    parts = [f"{counts[effect]:,} {word}" for effect, (_, word, _) in _EFFECTS.items() if counts[effect]]
    return f"Node pools: {', '.join(parts) or 'no changes'}"


def verdict(review: Review, allowed: Collection[str] = (), *, has_program: bool = True) -> str:
    """Why a deploy stops, and what lifts that; empty if it does not stop."""
    lines = []
    for pool in review.broken:
        for rule in dict.fromkeys(problem.rule for problem in pool.problems):
            waiver = (
                f'waive(pool, "{rule}", reason="...") from terraloom.pools'
                if has_program
                else f"--waive {shlex.quote(f'{pool.address}={rule}')}"
            )
            lines += [
                f"{pool.address} breaks the rule {rule}. Fix that, or set the rule aside:",
                f"  {waiver}",
            ]
    for pool in review.disruptions(allowed):
        lines += [
            f"{pool.name} would be {_EFFECTS[pool.effect][1]}. To go ahead:",
            f"  --allow-disruption {shlex.quote(pool.address)}",
        ]
    return "\n".join(map(_one_line, lines))


def question(pool: PoolChange) -> str:
    nodes = "its nodes" if pool.nodes is None else f"its {counted(pool.nodes, 'node')}"
    return f"{pool.effect.title()} {_one_line(pool.name)} and lose {nodes}?"


def _outcome(pool: PoolChange, is_allowed: bool) -> str:
    if pool.effect == "roll":
        what = {1: "rolls once", 2: "rolls twice"}.get(pool.rolls) or f"rolls {pool.rolls} times"
    elif pool.effect == "keep":
        what = "is kept"
    else:
        what = f"is {_EFFECTS[pool.effect][1]}{', as allowed' * (pool.disruptive and is_allowed)}"
    return f"{what} ({pool.kind}{'' if pool.nodes is None else ', ' + counted(pool.nodes, 'node')})"


def _details(pool: PoolChange) -> Iterator[_Line]:
    for field, change in pool.causes:
        yield "", f"{field}: {change}" if change else f"{field} changes"
    for settings, forecast in pool.rollouts:
        yield "", f"{'each roll' if pool.rolls > 1 else 'forecast'} ({settings}): {forecast}"
        if forecast.waves:
            yield "chart", _chart(forecast)
    for note in pool.notes:
        yield "yellow", f"! {note}"
    for problem in pool.problems:
        yield "red", f"✗ {problem}"
    for warning in pool.warnings:
        yield "yellow", f"! {warning}"
    for waived in pool.waived:
        yield "dim", f"waived: {waived.message} [{waived.rule}]"


@lru_cache(maxsize=1024)
def _chart(forecast: Forecast) -> str:
    """The pool before, during a few waves, and after. The moving part spans its least and peak sizes."""
    nodes, waves = forecast.nodes, forecast.waves
    rows = [("before", 0, nodes, nodes)]
    for wave in sorted({1, (waves + 1) // 2, waves}):
        done, phase = forecast.during(wave)
        rows.append((f"wave {wave}", min(done, phase.least_nodes), phase.least_nodes, phase.peak_nodes))
    rows.append(("after", nodes, nodes, nodes))
    scale, label_width = _BAR_WIDTH / forecast.peak_nodes, max(6, len(rows[-2][0]))
    lines = []
    for label, done, least, peak in rows:
        end = round(peak * scale)
        steady = min(round(least * scale), end - (peak > least))
        new = min(round(done * scale), steady)
        bar = _NEW * new + _OLD * (steady - new) + _MOVING * (end - steady)
        size = f"{least:,}" if least == peak else f"{least:,} to {peak:,}"
        lines.append(f"      {label:{label_width}} {bar:{_BAR_WIDTH}} {size}")
    lines.append(f"      {'':{label_width}} {_NEW} new  {_OLD} old  {_MOVING} coming or going")
    return "\n".join(lines)


@lru_cache(maxsize=1024)
def _painted_chart(chart: str) -> str:
    colours = {_NEW: "green", _MOVING: "yellow"}
    return re.sub(f"{_NEW}+|{_MOVING}+", lambda run: styled(run[0], colours[run[0][0]]), chart)


@lru_cache(maxsize=1024)
def _wrap(words: str, width: int) -> str:
    if len(words) > 2 * _LONGEST_TEXT:
        words = f"{words[:_LONGEST_TEXT]} … {words[-_LONGEST_TEXT:]}"
    words = _one_line(words)
    if len(words) + 4 <= width:
        return f"    {words}"
    return textwrap.fill(
        words, width, initial_indent="    ", subsequent_indent="      ", break_on_hyphens=False
    )


def _one_line(words: str) -> str:
    return words if words.isprintable() else printable(words).replace("\n", "\\n")


def _finding_json(finding: Finding) -> dict[str, str]:
    return {"rule": finding.rule, "message": finding.message, "why": finding.why}


def _forecast_json(settings: str, forecast: Forecast) -> dict[str, Any]:
    return {
        "settings": settings,
        "waves": forecast.waves,
        "at_once": forecast.at_once,
        "least_nodes": forecast.least_nodes,
        "peak_nodes": forecast.peak_nodes,
        "seconds": None if forecast.duration is None else forecast.duration.total_seconds(),
    }
