"""How AKS takes a change to a pool's nodes."""

from datetime import timedelta

from terraloom.pools.fields import Number, as_count, known, refuse
from terraloom.pools.strategies import FixedOrPercent, Limit, Pace, WholePool, as_limit, nodes_within


class AksUpgrade(WholePool):
    """Reimage `max_surge` nodes at a time with as many extra, or else `max_unavailable` with none.

    Each is a count or a percentage such as "33%", and by default the surge is 10%. AKS waits `soak_minutes`
    after each wave, and fails the upgrade if a node has not drained after `drain_timeout_minutes`. Raises
    `FieldError` if both limits are given.
    """

    max_surge: FixedOrPercent | str | None
    max_unavailable: FixedOrPercent | str | None
    soak_minutes: float
    drain_timeout_minutes: float

    def __init__(
        self,
        *,
        max_surge: Limit | None = None,
        max_unavailable: Limit | None = None,
        soak_minutes: Number = 0,
        drain_timeout_minutes: Number = 30,
    ) -> None:
        if max_surge is not None and max_unavailable is not None:
            refuse("max_unavailable", "cannot be given with max_surge.", "Keep one of them.")
        vars(self).update(
            max_surge=as_limit(
                "max_surge", "10%" if max_surge is None and max_unavailable is None else max_surge
            ),
            max_unavailable=as_limit("max_unavailable", max_unavailable),
            soak_minutes=as_count("soak_minutes", soak_minutes, 0, 30),
            drain_timeout_minutes=as_count("drain_timeout_minutes", drain_timeout_minutes, 5, 1440),
        )

    def pace(self, nodes: int, zones: int) -> Pace:
        extra = min(nodes_within("max_surge", self.max_surge, nodes), nodes)
        missing = nodes_within("max_unavailable", self.max_unavailable, nodes)
        soak = timedelta(minutes=known("soak_minutes", self.soak_minutes))
        return Pace(extra + missing, extra, missing, soak)


class Rotation(WholePool):
    """The provider moves a pool to a temporary one and back. Both have the new `size`."""

    size: int

    def __init__(self, size: int) -> None:
        vars(self).update(size=size)

    def pace(self, nodes: int, zones: int) -> Pace:
        return Pace(nodes, max(self.size, 2 * self.size - nodes), max(0, nodes - self.size), passes=2)
