"""Node pools: describe one once, have the cloud's rules checked, and see a rollout before it happens."""

from terraloom._support.lazy import export_lazily

_MODULES = {
    "errors": "ForecastError",
    "plans.findings": "Finding",
    "pools.clouds.digitalocean.construct": "DigitalOceanPool",
    "pools.clouds.edge.construct": "EdgeCluster EdgePool Exclusion LocalControlPlane Maintenance "
    "RemoteControlPlane",
    "pools.clouds.gke.construct": "GkePool",
    "pools.clouds.gke_on_aws.construct": "GkeOnAwsPool",
    "pools.clouds.instance_groups.construct": "RegionalInstanceGroup ZonalInstanceGroup",
    "pools.description": "Autoscale Disk Gpu Pool Taint TaintEffect",
    "pools.review.model": "Effect PoolChange Review",
    "pools.review.reviewer": "review_plan",
    "pools.rollout": "Forecast forecast",
    "pools.rules.catalog": "RULES",
    "pools.rules.checks": "check",
    "pools.strategies": "BlueGreen DigitalOceanSurge FixedOrPercent RedistributionType "
    "ReplacementMethod Surge UpdateAction UpdatePolicy UpdateType",
    "pools.waivers": "waive",
}
export_lazily(globals(), _MODULES)
