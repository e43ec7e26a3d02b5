"""How a change reaches the nodes: GKE's two strategies, DigitalOcean's, and an instance group's policy."""

import re
from datetime import timedelta
from enum import StrEnum
from typing import Any, Final, NamedTuple, TypeAlias, TypedDict

from terraloom.errors import did_you_mean
from terraloom.expr.data import is_mapping
from terraloom.expr.refs import NumberRef, StringRef
from terraloom.pools import fields
from terraloom.pools.fields import (
    Duration,
    Frozen,
    Number,
    Text,
    as_choice,
    as_count,
    given,
    optional,
    plain,
    refuse,
)
from terraloom.pools.values import text


class Surge(Frozen):
    """Replace a few nodes at a time, one zone after another. The limits hold within the zone."""

    max_surge: float
    max_unavailable: float

    def __init__(self, *, max_surge: Number = 1, max_unavailable: Number = 0) -> None:
        vars(self).update(
            max_surge=as_count("max_surge", max_surge),
            max_unavailable=as_count("max_unavailable", max_unavailable),
        )

    def upgrade_settings(self) -> dict[str, Any]:
        """The `upgrade_settings` block of a GKE node pool."""
        return {"strategy": "SURGE", "max_surge": self.max_surge, "max_unavailable": self.max_unavailable}


class BlueGreen(Frozen):
    """Build a second set of nodes, drain the first in batches, soak, then delete it.

    A batch is one node unless a count or a share (0 to 1) is given.
    """

    batch_node_count: float | None
    batch_percentage: float | None
    batch_soak_duration: timedelta | str
    node_pool_soak_duration: timedelta | str

    def __init__(
        self,
        *,
        batch_node_count: Number | None = None,
        batch_percentage: Number | None = None,
        batch_soak_duration: Duration = 0,
        node_pool_soak_duration: Duration = 3600,
    ) -> None:
        if batch_node_count is not None and batch_percentage is not None:
            refuse("batch_percentage", "cannot be given with batch_node_count.", "Keep one of them.")
        vars(self).update(
            batch_node_count=optional(as_count, "batch_node_count", batch_node_count),
            batch_percentage=optional(fields.as_fraction, "batch_percentage", batch_percentage),
            batch_soak_duration=fields.as_duration("batch_soak_duration", batch_soak_duration),
            node_pool_soak_duration=fields.as_duration("node_pool_soak_duration", node_pool_soak_duration),
        )

    def upgrade_settings(self) -> dict[str, Any]:
        """The `upgrade_settings` block of a GKE node pool."""
        # The provider would keep the other size from state, and send both.
        batch = {"batch_node_count": 0, "batch_percentage": 0} | (
            given(batch_node_count=self.batch_node_count, batch_percentage=self.batch_percentage)
            or {"batch_node_count": 1}
        )
        return {
            "strategy": "BLUE_GREEN",
            "blue_green_settings": {
                "node_pool_soak_duration": plain(self.node_pool_soak_duration),
                "standard_rollout_policy": batch | {"batch_soak_duration": plain(self.batch_soak_duration)},
            },
        }


class DigitalOceanSurge(Frozen):
    """A DigitalOcean cluster upgrade with `surge_upgrade` on. It has no settings, and is for forecasts."""


class Pace(NamedTuple):
    """How many nodes a wave takes, how many are extra and missing meanwhile, and the pause after it."""

    at_once: int
    extra: int
    missing: int
    pause: timedelta = timedelta()
    # How many times each pod moves.
    passes: int = 1


class WholePool(Frozen):
    """The base of a cloud's own strategy that takes like waves over the whole pool, whatever its zones."""

    def pace(self, nodes: int, zones: int) -> Pace:
        """The waves for a pool of this size. Raises `UnknownValueError` if a setting is a reference."""
        raise NotImplementedError


class UpdateType(StrEnum):
    """Whether a group updates its instances by itself, or only as they are recreated."""

    PROACTIVE = "PROACTIVE"
    OPPORTUNISTIC = "OPPORTUNISTIC"


class RedistributionType(StrEnum):
    """Whether a regional group moves instances to even out its zones."""

    PROACTIVE = "PROACTIVE"
    NONE = "NONE"


class UpdateAction(StrEnum):
    """What an update does to an instance, from the least disruptive to the most."""

    NONE = "NONE"
    REFRESH = "REFRESH"
    RESTART = "RESTART"
    REPLACE = "REPLACE"


class ReplacementMethod(StrEnum):
    """Whether a replaced instance gets a new name (SUBSTITUTE) or keeps its own (RECREATE)."""

    SUBSTITUTE = "SUBSTITUTE"
    RECREATE = "RECREATE"


DISRUPTION: Final[dict[object, int]] = {action: rank for rank, action in enumerate(UpdateAction)}


class FixedOrPercent(Frozen):
    """A number of instances, or a percentage (0 to 100) of the group."""

    fixed: float | None
    percent: float | None

    def __init__(self, *, fixed: Number | None = None, percent: Number | None = None) -> None:
        if (fixed is None) == (percent is None):
            refuse("fixed", "give either fixed or percent, and not both.")
        vars(self).update(
            fixed=None if fixed is None else as_count("fixed", fixed),
            percent=None if percent is None else as_count("percent", percent, 0, 100),
        )


class FixedOrPercentDict(TypedDict, total=False):
    """A `FixedOrPercent`, written as a dict."""

    fixed: Number | None
    percent: Number | None


Limit: TypeAlias = FixedOrPercent | FixedOrPercentDict | Number | str


class UpdatePolicy(Frozen):
    """How a managed instance group takes a new template. The limits hold for the whole group.

    A limit that is left out is one instance for each zone, as in the Compute API; with RECREATE, which
    cannot surge, `max_surge` is then 0.
    """

    type: UpdateType | str
    instance_redistribution_type: RedistributionType | str | None
    minimal_action: UpdateAction | str
    most_disruptive_allowed_action: UpdateAction | str | None
    replacement_method: ReplacementMethod | str | None
    # A str is a reference that the engine reads as either "3" or "20%".
    max_surge: FixedOrPercent | str | None
    max_unavailable: FixedOrPercent | str | None
    min_ready_sec: float | None

    def __init__(
        self,
        *,
        type: UpdateType | Text = UpdateType.PROACTIVE,
        instance_redistribution_type: RedistributionType | Text | None = None,
        minimal_action: UpdateAction | Text = UpdateAction.REPLACE,
        most_disruptive_allowed_action: UpdateAction | Text | None = None,
        replacement_method: ReplacementMethod | Text | None = None,
        max_surge: Limit | None = None,
        max_unavailable: Limit | None = None,
        min_ready_sec: Number | None = None,
    ) -> None:
        vars(self).update(
            type=as_choice("type", type, UpdateType),
            instance_redistribution_type=optional(
                as_choice, "instance_redistribution_type", instance_redistribution_type, RedistributionType
            ),
            minimal_action=as_choice("minimal_action", minimal_action, UpdateAction),
            most_disruptive_allowed_action=optional(
                as_choice, "most_disruptive_allowed_action", most_disruptive_allowed_action, UpdateAction
            ),
            replacement_method=optional(
                as_choice, "replacement_method", replacement_method, ReplacementMethod
            ),
            max_surge=as_limit("max_surge", max_surge),
            max_unavailable=as_limit("max_unavailable", max_unavailable),
            min_ready_sec=None if min_ready_sec is None else as_count("min_ready_sec", min_ready_sec),
        )

    def update_policy(self, *, zones: Number) -> dict[str, Any]:
        """The `update_policy` block of a group that spans this many zones.

        Both limits are always written, because the provider sends an omitted one as 0.
        """
        zones = as_count("zones", zones, 1)
        return {
            **given(
                type=plain(self.type),
                instance_redistribution_type=plain(self.instance_redistribution_type),
                minimal_action=plain(self.minimal_action),
                most_disruptive_allowed_action=plain(self.most_disruptive_allowed_action),
                replacement_method=plain(self.replacement_method),
                min_ready_sec=self.min_ready_sec,
            ),
            **limit_fields("max_surge", self.max_surge, self._default_surge(zones)),
            **limit_fields("max_unavailable", self.max_unavailable, zones),
        }

    def _default_surge(self, zones: Any) -> Any:
        if (method := text(plain(self.replacement_method), "")) is not None:
            return 0 if method == "RECREATE" else zones
        from terraloom.expr.fn import Fn
        from terraloom.expr.op import Op

        return Fn.conditional(Op.eq(self.replacement_method, "RECREATE"), 0, zones)


Strategy: TypeAlias = Surge | BlueGreen | UpdatePolicy | DigitalOceanSurge | WholePool


def as_limit(field: str, value: Any) -> FixedOrPercent | str | None:
    """Any form of a limit as a `FixedOrPercent`, or as a reference to text. Raises `FieldError`."""
    if value is None or isinstance(value, FixedOrPercent):
        return value
    if is_mapping(value):
        if unknown := value.keys() - {"fixed", "percent"}:
            key = min(map(str, unknown))
            refuse(field, f'has no field "{key}".', did_you_mean(key, ["fixed", "percent"]))
        if len(parts := given(**value)) != 1:
            refuse(field, "needs either fixed or percent, and not both.")
    elif not isinstance(value, str):
        parts = {"fixed": value}
    elif (known := text(value, "")) is None:
        return value
    elif found := re.fullmatch(r"\s*(\d{1,9})\s*(%?)\s*", known):
        parts = {"percent" if found[2] else "fixed": int(found[1])}
    else:
        refuse(field, f'cannot read "{known}".', 'Write a whole number, or a whole percentage such as "20%".')
    ((kind, amount),) = parts.items()
    return FixedOrPercent(**{kind: as_count(field, amount, 0, 100 if kind == "percent" else None)})


def nodes_within(field: str, limit: FixedOrPercent | str | None, nodes: int) -> int:
    """A limit in nodes, where a percentage rounds up. Raises `UnknownValueError` for a reference."""
    if limit is None or isinstance(limit, str):
        return 0 if limit is None else fields.known(field, limit)
    fixed, percent = fields.known(field, limit.fixed), fields.known(field, limit.percent)
    return int(fixed if percent is None else -(-nodes * percent // 100))


def limit_fields(name: str, limit: FixedOrPercent | str | None, default: Any) -> dict[str, Any]:
    """A limit as the fields NAME_fixed and NAME_percent."""
    fixed, percent = f"{name}_fixed", f"{name}_percent"
    if limit is None:
        return {fixed: default}
    if isinstance(limit, FixedOrPercent):
        # For 0% the provider falls back on the fixed value, which state may still hold.
        if type(limit.percent) is int and limit.percent == 0:
            return {fixed: 0}
        return {fixed: limit.fixed} if limit.percent is None else {percent: limit.percent}
    from terraloom.expr.fn import Fn
    from terraloom.expr.token import Token

    words: StringRef = Fn.tostring(limit)  # type: ignore[assignment]
    amount: NumberRef = Fn.tonumber(Fn.trimsuffix(words, "%"))  # type: ignore[assignment]
    is_percent, null = Fn.endswith(words, "%") & (amount > 0), Token.null_value()
    return {
        fixed: Fn.conditional(is_percent, null, amount),
        percent: Fn.conditional(is_percent, amount, null),
    }
