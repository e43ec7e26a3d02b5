"""Node pools: describe one once, have the cloud's rules checked, and see a rollout before it happens."""

from terraloom._support.lazy import export_lazily
from terraloom.pools.clouds import CLOUDS

_MODULES = {
    "errors": "ForecastError",
    "plans.findings": "Finding",
    **{f"pools.clouds.{cloud}.construct": names for cloud, (_, names) in CLOUDS.items()},
    "pools.description": "Autoscale Disk Gpu Pool Taint TaintEffect",
    "pools.review.model": "ClusterForecast Effect PoolChange Review",
    "pools.review.reviewer": "review_plan",
    "pools.drain.change": "NodeChange WhenBlocked",
    "pools.drain.check": "check_drain",
    "pools.drain.findings": "DrainFinding",
    "pools.forecasts": "Forecast forecast",
    "pools.rules.catalog": "RULES",
    "pools.rules.checks": "check",
    "pools.strategies": "BlueGreen DigitalOceanSurge FixedOrPercent RedistributionType "
    "ReplacementMethod Surge UpdateAction UpdatePolicy UpdateType",
    "policy.waivers": "waive",
}
export_lazily(globals(), _MODULES)
