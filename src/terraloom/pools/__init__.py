"""Node pools: describe one once, have the cloud's rules checked, and see a rollout before it happens."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from terraloom.pools.constructs.aws import GkeOnAwsPool
    from terraloom.pools.constructs.digitalocean import DigitalOceanPool
    from terraloom.pools.constructs.edge import (
        EdgeCluster,
        EdgePool,
        Exclusion,
        LocalControlPlane,
        Maintenance,
        RemoteControlPlane,
    )
    from terraloom.pools.constructs.gke import GkePool
    from terraloom.pools.constructs.groups import RegionalInstanceGroup, ZonalInstanceGroup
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
    "constructs.aws": "GkeOnAwsPool",
    "constructs.digitalocean": "DigitalOceanPool",
    "constructs.edge": "EdgeCluster EdgePool Exclusion LocalControlPlane Maintenance RemoteControlPlane",
    "constructs.gke": "GkePool",
    "constructs.groups": "RegionalInstanceGroup ZonalInstanceGroup",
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
    "DigitalOceanPool",
    "DigitalOceanSurge",
    "Disk",
    "EdgeCluster",
    "EdgePool",
    "Effect",
    "Exclusion",
    "Finding",
    "FixedOrPercent",
    "Forecast",
    "ForecastError",
    "GkeOnAwsPool",
    "GkePool",
    "Gpu",
    "LocalControlPlane",
    "Maintenance",
    "PlanError",
    "Pool",
    "PoolChange",
    "RedistributionType",
    "RegionalInstanceGroup",
    "RemoteControlPlane",
    "ReplacementMethod",
    "Review",
    "Surge",
    "Taint",
    "TaintEffect",
    "UpdateAction",
    "UpdatePolicy",
    "UpdateType",
    "ZonalInstanceGroup",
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
