"""How EKS and Auto Scaling take a change to their nodes."""

from datetime import timedelta
from typing import Any

from terraloom.pools.fields import Flag, as_flag, known
from terraloom.pools.strategies import FixedOrPercent, Limit, Pace, WholePool, as_limit, nodes_within

MOST_AT_ONCE = 100
_PAUSE_AFTER_A_DRAIN = timedelta(seconds=60)


class EksUpdate(WholePool):
    """Replace `max_unavailable` nodes at a time: a count, or a percentage such as "33%".

    EKS adds nodes before it drains any, up to two in each zone or `max_unavailable` if that is more. With
    `minimal` it adds none ahead. Raises `FieldError` for a limit that is neither form.
    """

    max_unavailable: FixedOrPercent | str
    minimal: Flag

    def __init__(self, *, max_unavailable: Limit = 1, minimal: Flag = False) -> None:
        limit = as_limit("max_unavailable", 1 if max_unavailable is None else max_unavailable)
        vars(self).update(max_unavailable=limit, minimal=as_flag("minimal", minimal))

    def pace(self, nodes: int, zones: int) -> Pace:
        at_once = min(nodes_within("max_unavailable", self.max_unavailable, nodes), MOST_AT_ONCE, nodes)
        if known("minimal", self.minimal):
            return Pace(at_once, 0, at_once, _PAUSE_AFTER_A_DRAIN)
        return Pace(at_once, max(2 * zones, at_once), 0, _PAUSE_AFTER_A_DRAIN)


class InstanceRefresh(WholePool):
    """An Auto Scaling group stays between two percentages of its size, but always moves one instance."""

    least: Any
    most: Any
    warmup: timedelta

    def __init__(self, least: int, most: int, warmup: timedelta) -> None:
        vars(self).update(least=least, most=most, warmup=warmup)

    def pace(self, nodes: int, zones: int) -> Pace:
        extra, missing = max(0, nodes * (self.most - 100) // 100), max(0, nodes * (100 - self.least) // 100)
        if not extra + missing:
            extra, missing = (1, 0) if self.least >= 100 else (0, 1)
        return Pace(extra + missing, min(extra, nodes), missing, self.warmup)
