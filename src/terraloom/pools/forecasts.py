"""A model of a rollout: how many waves it takes, and how far the pool shrinks and grows on the way."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from terraloom.errors import ForecastError
from terraloom.errors.wording import counted
from terraloom.pools.fields import Duration, as_count, as_duration, known, plain, refuse
from terraloom.pools.strategies import BlueGreen, DigitalOceanSurge, Strategy, Surge, UpdatePolicy, WholePool
from terraloom.pools.values import describe_duration

GKE_MOST_AT_ONCE = 100
GKE_LONGEST_SOAK = timedelta(days=7)
_DIGITALOCEAN_SURGE = 10
_CANNOT_START = "no node may be added and none may be unavailable, so the rollout cannot start."
_NO_TIME = timedelta()


class Phase(NamedTuple):
    """A run of like waves: how many, the nodes that each one takes, and the pool's bounds meanwhile."""

    waves: int
    width: int
    least_nodes: int
    peak_nodes: int


class Forecast(NamedTuple):
    """What a rollout does to a pool of `nodes` nodes. `duration` is None unless a time per node was given."""

    nodes: int
    waves: int
    at_once: int
    least_nodes: int
    peak_nodes: int
    duration: timedelta | None
    phases: tuple[Phase, ...]

    def during(self, wave: int) -> tuple[int, Phase]:
        """How many nodes are done when a wave (from 1) starts, and its phase. Raises `IndexError`."""
        done, earlier = 0, wave - 1
        for phase in self.phases:
            if 0 <= earlier < phase.waves:
                return done + earlier * phase.width, phase
            done += phase.waves * phase.width
            earlier -= phase.waves
        raise IndexError(f"the rollout has no wave {wave}")

    def __str__(self) -> str:
        if not self.waves:
            return "no node rolls"
        if self.least_nodes == self.peak_nodes:
            bounds = counted(self.nodes, "node")
        else:
            bounds = f"between {self.least_nodes:,} and {self.peak_nodes:,} nodes"
        lasts = f", about {describe_duration(self.duration.total_seconds())}" if self.duration else ""
        return f"{counted(self.waves, 'wave')}, {bounds}{lasts}"


def forecast(
    strategy: Strategy,
    nodes_per_zone: Iterable[int],
    *,
    time_per_node: Duration | None = None,
    spot: bool = False,
    room: int | None = None,
) -> Forecast:
    """Model a rollout over zones of these sizes. For DigitalOcean, give the size of each pool.

    The nodes of a wave go together, so a wave lasts `time_per_node`. `spot` says that GKE does not wait
    for surge nodes. `room` is how many more nodes the quota allows.

    Raises `ForecastError` if the rollout cannot start, and `UnknownValueError` for a reference.
    """
    if not isinstance(nodes_per_zone, Iterable):
        refuse("nodes_per_zone", "must be a list with one size for each zone.", "Write [30] for one zone.")
    zones = [known("nodes_per_zone", as_count("nodes_per_zone", size)) for size in nodes_per_zone]
    if not zones:
        refuse("nodes_per_zone", "needs at least one zone.")
    if room is not None:
        room = known("room", as_count("room", room))
    match strategy:
        case Surge():
            surge, unavailable = (known(name, value) for name, value in vars(strategy).items())
            phases = _zone_by_zone(zones, _within(surge, room), unavailable, spot, GKE_MOST_AT_ONCE)
            waiting = _NO_TIME
        case DigitalOceanSurge():
            phases = _zone_by_zone(zones, _within(_DIGITALOCEAN_SURGE, room), 0, False, _DIGITALOCEAN_SURGE)
            waiting = _NO_TIME
        case BlueGreen():
            phases, waiting = _blue_green(strategy, sum(zones), room)
        case UpdatePolicy():
            phases, waiting = _all_zones_together(strategy, zones, room)
        case WholePool():
            phases, waiting = _whole_pool(strategy, zones, room)
        case _:
            refuse("strategy", f"must be a strategy, such as Surge(), not {strategy!r}.")
    nodes = sum(zones)
    waves, widths, leasts, peaks = zip(*phases or [Phase(0, 0, nodes, nodes)], strict=True)
    duration = None
    if time_per_node is not None:
        each = known("time_per_node", as_duration("time_per_node", time_per_node))
        duration = each * sum(waves) + waiting
    return Forecast(nodes, sum(waves), max(widths), min(leasts), max(peaks), duration, tuple(phases))


def split_over_zones(total: int, zones: int) -> list[int]:
    """Spread a number as evenly as it goes: 10 over three zones is 3, 3 and 4."""
    share, extra = divmod(total, zones)
    return [share] * (zones - extra) + [share + 1] * extra


def _within(surge: int, room: int | None) -> int:
    return surge if room is None else min(surge, room)


def _batches(nodes: int, width: int) -> list[tuple[int, int]]:
    """How many batches there are of each size."""
    full, rest = divmod(nodes, width)
    return [batch for batch in ((full, width), (1, rest)) if all(batch)]


def _zone_by_zone(zones: Sequence[int], surge: int, unavailable: int, spot: bool, most: int) -> list[Phase]:
    total, width = sum(zones), min(surge + unavailable, most)
    if total and not width:
        raise ForecastError(
            _CANNOT_START, "Raise max_surge and make room for it, or raise max_unavailable."
        ).here()
    return [
        Phase(waves, size, total - (size if spot else min(unavailable, size)), total + min(surge, size))
        for nodes in zones
        if nodes
        for waves, size in _batches(nodes, width)
    ]


def _whole_pool(strategy: WholePool, zones: Sequence[int], room: int | None) -> tuple[list[Phase], timedelta]:
    if not (total := sum(zones)):
        return [], _NO_TIME
    at_once, extra, missing, pause, passes = strategy.pace(total, len(zones))
    if not at_once:
        raise ForecastError(_CANNOT_START, "Raise max_surge or max_unavailable.").here()
    if room is not None and room < extra:
        message = f"the rollout needs room for {counted(extra, 'more node')}, and there is room for {room}."
        raise ForecastError(message, "Raise the quota, or let nodes be unavailable instead.").here()
    batches = _batches(total, min(at_once, total)) * passes
    phases = [Phase(waves, size, total - min(missing, size), total + extra) for waves, size in batches]
    return phases, pause * sum(phase.waves for phase in phases)


def _blue_green(strategy: BlueGreen, total: int, room: int | None) -> tuple[list[Phase], timedelta]:
    count, share, batch_soak, pool_soak = (known(name, value) for name, value in vars(strategy).items())
    if not total:
        return [], _NO_TIME
    if room is not None and room < total:
        raise ForecastError(
            f"blue-green needs room for {counted(total, 'more node')}, and there is room for {room}.",
            "Raise the quota, or use Surge.",
        ).here()
    # Rounding first keeps 0.29 of 100 from becoming 28.
    size = max(1, int(round(share * total, 6))) if share else count if share is None else 0
    if size == 0:
        size, batch_soak = total, _NO_TIME
    phases = [Phase(waves, width, total, 2 * total) for waves, width in _batches(total, size or 1)]
    return phases, min(batch_soak * sum(phase.waves for phase in phases) + pool_soak, GKE_LONGEST_SOAK)


def _all_zones_together(
    policy: UpdatePolicy, zones: Sequence[int], room: int | None
) -> tuple[list[Phase], timedelta]:
    if known("type", plain(policy.type)) == "OPPORTUNISTIC":
        return [], _NO_TIME
    settings = {name: known(name, value) for name, value in policy.update_policy(zones=len(zones)).items()}
    zones = sorted(zones)
    surges, unavailables = (_per_zone(settings, limit, zones) for limit in ("max_surge", "max_unavailable"))
    if settings["minimal_action"] != "REPLACE" or settings.get("replacement_method") == "RECREATE":
        surges = [0] * len(zones)
    elif room is not None and room < sum(surges):
        surges = list(map(min, surges, split_over_zones(room, len(zones))))
    limits = [(surge, down if surge else down or 1) for surge, down in zip(surges, unavailables, strict=True)]

    total, left, phases = sum(zones), list(zones), []
    while any(left):
        sizes = [min(nodes, surge + down) for nodes, (surge, down) in zip(left, limits, strict=True)]
        waves = min(nodes // size for nodes, size in zip(left, sizes, strict=True) if size)
        added = sum(min(size, surge) for size, (surge, _) in zip(sizes, limits, strict=True))
        missing = sum(min(size, down) for size, (_, down) in zip(sizes, limits, strict=True))
        phases.append(Phase(waves, sum(sizes), total - missing, total + added))
        left = [nodes - waves * size for nodes, size in zip(left, sizes, strict=True)]
    return phases, timedelta(seconds=settings.get("min_ready_sec", 0)) * sum(phase.waves for phase in phases)


def _per_zone(settings: dict[str, Any], limit: str, zones: Sequence[int]) -> list[int]:
    percent = settings.get(f"{limit}_percent")
    if percent is None:
        return split_over_zones(settings[f"{limit}_fixed"], len(zones))
    # Surge rounds up, and unavailable rounds down.
    return [(nodes * percent + (99 if limit == "max_surge" else 0)) // 100 for nodes in zones]
