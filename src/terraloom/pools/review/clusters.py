"""What a plan does to each cluster as a whole, where its pools change at the same time or in turn."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import accumulate
from typing import NamedTuple

from terraloom.plans.reading import Plan
from terraloom.pools.review.model import ASSUMED_TIME_PER_NODE, ClusterForecast, Effect
from terraloom.pools.review.order import Job, Start, schedule
from terraloom.pools.review.survey import Assessed
from terraloom.pools.review.view import Home, PlanView
from terraloom.pools.values import text

MOVING = (Effect.ROLL, Effect.ROTATE, Effect.REPLACE)


class _Course(NamedTuple):
    """A pool's sizes before, during and after its change, and how long that takes."""

    before: int
    least: int
    peak: int
    after: int
    seconds: float


def pools_by_cluster(found: Iterable[Assessed], view: PlanView) -> dict[Home, list[Assessed]]:
    """The pools of each cluster that stays and has a change to one of them."""
    clusters: dict[Home, list[Assessed]] = {}
    for pool in found:
        if (home := view.home(pool.change)) and not view.is_cluster(pool.change):
            cluster = view.cluster(pool.change)
            if cluster is None or cluster.action in ("no-op", "update", "forget"):
                clusters.setdefault(home, []).append(pool)
    return {home: pools for home, pools in clusters.items() if any(p.result.concerns_pools for p in pools)}


def starts_of(plan: Plan, pools: Sequence[tuple[Assessed, Job]]) -> list[Start]:
    """When each pool's change starts. Those that one resource's change makes mostly come in turn."""
    jobs: dict[str, Job] = {}
    offsets = []
    for pool, job in pools:
        address = pool.result.part_of or pool.change.address
        so_far = jobs.setdefault(address, Job(0, 0))
        offsets.append((address, earlier := so_far if pool.result.in_turn else Job(0, 0)))
        if pool.result.waits:
            seconds, steps = earlier.seconds + job.seconds, earlier.steps + job.steps
            jobs[address] = Job(max(so_far.seconds, seconds), max(so_far.steps, steps))
    starts = schedule(plan, jobs)
    return [
        Start(starts[address].seconds + wait, starts[address].step + step)
        for address, (wait, step) in offsets
    ]


def forecast_clusters(
    plan: Plan, found: Sequence[Assessed], view: PlanView, time_per_node: timedelta | None
) -> Iterator[tuple[ClusterForecast, list[Assessed]]]:
    """The totals of each cluster in which a pool's nodes are exchanged, with its pools."""
    if not any(pool.effect in MOVING for pool in found):
        return
    each = (ASSUMED_TIME_PER_NODE if time_per_node is None else time_per_node).total_seconds()
    clusters = pools_by_cluster(found, view)
    courses = {id(pool): _course(pool, each) for pools in clusters.values() for pool in pools}
    busy = [pool for pools in clusters.values() for pool in pools if pool.result.concerns_pools]
    jobs = [
        (pool, Job(course.seconds if (course := courses[id(pool)]) else each, pool.effect in MOVING))
        for pool in busy
    ]
    starts = dict(zip(map(id, busy), starts_of(plan, jobs), strict=True))
    for home, pools in clusters.items():
        steps: dict[int, list[str]] = {}
        for pool in pools:
            if pool.effect in MOVING:
                steps.setdefault(starts[id(pool)].step, []).append(pool.name)
        if not steps:
            continue
        timed = [
            (starts.get(id(pool), Start()).seconds, course) for pool in pools if (course := courses[id(pool)])
        ]
        nodes, least, peak, seconds = _totals(timed)
        cluster = view.cluster(pools[0].change)
        name = cluster and text(cluster.before.get("name"))
        uncounted = tuple(pool.name for pool in pools if courses[id(pool)] is None)
        order = tuple(tuple(steps[step]) for step in sorted(steps))
        duration = timedelta(seconds=min(seconds, timedelta.max.days * 86400))
        yield (
            ClusterForecast(
                name or home.name, order, nodes, least, peak, duration, time_per_node is None, uncounted
            ),
            pools,
        )


def _course(pool: Assessed, each: float) -> _Course | None:
    """None if the plan gives too little to count the pool."""
    result, effect = pool.result, pool.effect
    if (nodes := result.nodes) is None:
        return None
    if effect is Effect.CREATE:
        return _Course(0, 0, nodes, nodes, each)
    if effect is Effect.DELETE:
        return _Course(nodes, 0, nodes, 0, each)
    if effect is Effect.REPLACE:
        new = pool.kind.size(pool.change.after)
        new = nodes if new is None else new
        least, peak = (min(nodes, new), nodes + new) if pool.change.creates_first else (0, max(nodes, new))
        return _Course(nodes, least, peak, new, 2 * each)
    after = nodes if result.resized is None else result.resized
    least, peak, seconds = min(nodes, after), max(nodes, after), each * (after != nodes)
    if effect is not Effect.KEEP and not result.rollouts:
        return None
    for _, forecast in result.rollouts if effect is not Effect.KEEP else ():
        least, peak = min(least, forecast.least_nodes), max(peak, forecast.peak_nodes)
        seconds = max(seconds, (forecast.duration or timedelta()).total_seconds() * result.rolls)
    return _Course(nodes, least, peak, after, seconds)


def _totals(timed: Sequence[tuple[float, _Course]]) -> tuple[int, int, int, float]:
    """The size before, the least and the peak, and the seconds from the first start to the last end."""
    nodes = sum(course.before for _, course in timed)
    # By time, how the lower and the upper bound move then.
    moves: dict[float, tuple[int, int]] = {}
    for start, (before, least, peak, after, seconds) in timed:
        if seconds or (before, least, peak) != (after,) * 3:
            end = start + (seconds or 1e-6)
            for time, low, high in (
                (start, least - before, peak - before),
                (end, after - least, after - peak),
            ):
                so_far = moves.get(time, (0, 0))
                moves[time] = so_far[0] + low, so_far[1] + high
    times = sorted(moves)
    lows, highs = (accumulate([moves[time][side] for time in times], initial=nodes) for side in (0, 1))
    return nodes, min(lows), max(highs), times[-1] - times[0] if times else 0
