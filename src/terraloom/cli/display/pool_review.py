"""Show a review of node pools: on a terminal, as Markdown and as JSON."""

from __future__ import annotations

import re
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from terraloom.cli.display import findings
from terraloom.cli.display.terminal import printable, styled, wants_colour
from terraloom.errors.wording import counted
from terraloom.plans.findings import Finding

# Every `plan` loads this module, and the review only if it has changes.
if TYPE_CHECKING:
    from terraloom.pools import ClusterForecast, Forecast, PoolChange


# The sign, the word in a summary, and the colour.
_EFFECTS = {
    "create": ("+", "created", "green"),
    "keep": ("~", "kept", "cyan"),
    "roll": ("↻", "rolled", "yellow"),
    "rotate": ("⇄", "rotated", "red"),
    "replace": ("±", "replaced", "red"),
    "delete": ("-", "deleted", "red"),
    "empty": ("-", "emptied", "red"),
    "unknown": ("?", "not reviewed", "yellow"),
}
_OLD, _NEW, _MOVING = "░", "█", "▒"
_BAR_WIDTH = 32
_LONGEST_TEXT = 400
_MOST_NAMES = 10

# A line under a pool's headline: its colour, if any, and its text.
_Line = tuple[str, str]


def among(reviews: Sequence[object]) -> Sequence[PoolChange]:
    """The changed pools, out of what a plan's reviewers returned."""
    if not reviews:
        return ()
    from terraloom.pools import Review

    return next((each for each in reviews if isinstance(each, Review)), ())


def terminal(review: Sequence[PoolChange], *, color: bool | None = None, width: int = 0) -> str:
    """Text that is safe to write as it is. By default it suits standard output."""
    color = wants_colour(sys.stdout) if color is None else color
    width = max(width or shutil.get_terminal_size().columns, 40)
    paint = styled if color else lambda words, _: words
    lines = [paint(summary(review), "bold")]
    for pool in review:
        sign, _, colour = _EFFECTS[_outlook(pool)]
        name, outcome = _one_line(pool.name), _outcome(pool)
        gap = "  " if len(name) + len(outcome) + 4 <= width else "\n    "
        lines += ["", f"{paint(sign, colour)} {paint(name, 'bold')}{gap}{paint(outcome, colour)}"]
        for colour, words in _details(pool):
            if colour == "chart":
                lines.append(_painted_chart(words) if color else words)
            else:
                lines.append(paint(_wrap(words, width), colour))
    for heading, *order in cluster_lines(review, width):
        lines += ["", paint(heading, "bold"), *order]
    return "\n".join(lines)


def cluster_lines(review: Sequence[PoolChange], width: int) -> Iterator[list[str]]:
    """For each cluster of a whole review: its totals, then the order of its pools."""
    sizes = {id(pool.cluster): pool.nodes or 0 for pool in review if pool.moves_pods}
    for cluster in getattr(review, "clusters", ()):
        # For a cluster that is just the one pool, this would repeat its forecast.
        if sum(map(len, cluster.steps)) > 1 or (cluster.duration and cluster.nodes != sizes.get(id(cluster))):
            heading = _wrap(f"Cluster {cluster.name}: {cluster}", width).lstrip()
            yield [heading, *(_wrap(words, width) for words in _order(cluster))]


def as_json(review: Sequence[PoolChange], judged: Iterable[Finding]) -> list[dict[str, Any]]:
    stopped = {finding.address for finding in judged if finding.stops}
    clusters = getattr(review, "clusters", ())
    steps = {name: number for each in clusters for number, step in enumerate(each.steps, 1) for name in step}
    return [
        {
            "address": pool.address,
            "name": pool.name,
            "kind": pool.kind,
            "effect": pool.effect.value,
            "nodes": pool.nodes,
            "disruptive": pool.disruptive,
            "causes": [{"field": field, "change": change} for field, change in pool.causes],
            "rolls": pool.rolls,
            "forecasts": [_forecast_json(settings, forecast) for settings, forecast in pool.rollouts],
            "problems": list(map(findings.as_json, pool.problems)),
            "warnings": list(map(findings.as_json, pool.warnings)),
            "waived": list(map(findings.as_json, pool.waived)),
            "notes": list(pool.notes),
            "cluster": pool.cluster and _cluster_json(pool, pool.cluster, steps),
            "stops": pool.address in stopped,
        }
        for pool in review
    ]


def summary(review: Sequence[PoolChange]) -> str:
    counts = Counter(map(_outlook, review))
    parts = [f"{counts[effect]:,} {word}" for effect, (_, word, _) in _EFFECTS.items() if counts[effect]]
    return f"Node pools: {', '.join(parts) or 'no changes'}"


def _outcome(pool: PoolChange) -> str:
    if pool.effect == "roll":
        what = {1: "rolls once", 2: "rolls twice"}.get(pool.rolls) or f"rolls {pool.rolls} times"
    elif pool.effect == "keep" and pool.emptied:
        what = "loses every node"
    else:
        what = f"is {_EFFECTS[_outlook(pool)][1]}"
    return f"{what} ({pool.kind}{'' if pool.nodes is None else ', ' + counted(pool.nodes, 'node')})"


def _outlook(pool: PoolChange) -> str:
    """The effect, except that a pool that is emptied, or not fully reviewed, is not just kept."""
    if pool.effect != "keep" or not (pool.emptied or pool.warnings):
        return pool.effect
    is_unknown = any(finding.rule == "not-reviewed" for finding in pool.warnings)
    return "empty" if pool.emptied else "unknown" if is_unknown else "keep"


def _order(cluster: ClusterForecast) -> Iterator[str]:
    for number, step in enumerate(cluster.steps[:_MOST_NAMES]):
        when = "then" if number else "first" if len(cluster.steps) > 1 else ""
        together = "at the same time" if len(step) > 1 else "" if when else "alone"
        yield f"{', '.join(filter(None, (when, together)))}: {_some(step)}"
    if len(cluster.steps) > _MOST_NAMES:
        yield f"and {counted(len(cluster.steps) - _MOST_NAMES, 'more step')}"
    if cluster.uncounted:
        yield f"not counted, for lack of a size or a forecast: {_some(cluster.uncounted)}"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _details(pool: PoolChange) -> Iterator[_Line]:
    for field, change in pool.causes:
        yield "", f"{field}: {change}" if change else f"{field} changes"
    for settings, forecast in pool.rollouts:
        yield "", f"{'each roll' if pool.rolls > 1 else 'forecast'} ({settings}): {forecast}"
        if forecast.waves:
            yield "chart", _chart(forecast)
    for note in pool.notes:
        yield "yellow", f"! {note}"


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


def _forecast_json(settings: str, forecast: Forecast) -> dict[str, Any]:
    return {
        "settings": settings,
        "waves": forecast.waves,
        "at_once": forecast.at_once,
        "least_nodes": forecast.least_nodes,
        "peak_nodes": forecast.peak_nodes,
        "seconds": None if forecast.duration is None else forecast.duration.total_seconds(),
    }


def _cluster_json(pool: PoolChange, cluster: ClusterForecast, steps: dict[str, int]) -> dict[str, Any]:
    return {
        "name": cluster.name,
        "step": steps.get(pool.name),
        "nodes": cluster.nodes,
        "least_nodes": cluster.least_nodes,
        "peak_nodes": cluster.peak_nodes,
        "seconds": None if cluster.is_assumed else cluster.duration.total_seconds(),
        "uncounted": len(cluster.uncounted),
    }
