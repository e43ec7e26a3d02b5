"""Node pools: describe one once, have the cloud's rules checked, and see a rollout before it happens."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from terraloom.pools.description import Autoscale, Disk, Gpu, Pool, Taint, TaintEffect
    from terraloom.pools.review import Effect, PlanError, PoolChange, Review, review_plan
    from terraloom.pools.rollout import Forecast, ForecastError, forecast
    from terraloom.pools.rules import RULES, Finding, check
    from terraloom.pools.strategies import (
        BlueGreen,
        DigitalOceanSurge,
        FixedOrPercent,
        RedistributionType,
        ReplacementMethod,
        Surge,
        UpdateAction,
        UpdatePolicy,
        UpdateType,
    )
    from terraloom.pools.waivers import waive

# A review needs no construct, and a program needs no review, so each module loads on first use.
_MODULES = {
    "description": "Autoscale Disk Gpu Pool Taint TaintEffect",
    "review": "Effect PlanError PoolChange Review review_plan",
    "rollout": "Forecast ForecastError forecast",
    "rules": "RULES Finding check",
    "strategies": "BlueGreen DigitalOceanSurge FixedOrPercent RedistributionType ReplacementMethod Surge "
    "UpdateAction UpdatePolicy UpdateType",
    "waivers": "waive",
}

__all__ = [
    "RULES",
    "Autoscale",
    "BlueGreen",
    "DigitalOceanSurge",
    "Disk",
    "Effect",
    "Finding",
    "FixedOrPercent",
    "Forecast",
    "ForecastError",
    "Gpu",
    "PlanError",
    "Pool",
    "PoolChange",
    "RedistributionType",
    "ReplacementMethod",
    "Review",
    "Surge",
    "Taint",
    "TaintEffect",
    "UpdateAction",
    "UpdatePolicy",
    "UpdateType",
    "check",
    "forecast",
    "review_plan",
    "waive",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
