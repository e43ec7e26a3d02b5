from terraloom.errors import ForecastError as ForecastError
from terraloom.plans.findings import Finding as Finding
from terraloom.policy.waivers import waive as waive
from terraloom.pools.clouds.aks.construct import AksPool as AksPool, AksUpgrade as AksUpgrade
from terraloom.pools.clouds.digitalocean.construct import DigitalOceanPool as DigitalOceanPool
from terraloom.pools.clouds.edge.construct import (
    EdgeCluster as EdgeCluster,
    EdgePool as EdgePool,
    Exclusion as Exclusion,
    LocalControlPlane as LocalControlPlane,
    Maintenance as Maintenance,
    RemoteControlPlane as RemoteControlPlane,
)
from terraloom.pools.clouds.eks.construct import EksPool as EksPool, EksUpdate as EksUpdate
from terraloom.pools.clouds.gke.construct import GkePool as GkePool
from terraloom.pools.clouds.gke_on_aws.construct import GkeOnAwsPool as GkeOnAwsPool
from terraloom.pools.clouds.instance_groups.construct import (
    RegionalInstanceGroup as RegionalInstanceGroup,
    ZonalInstanceGroup as ZonalInstanceGroup,
)
from terraloom.pools.description import (
    Autoscale as Autoscale,
    Disk as Disk,
    Gpu as Gpu,
    Pool as Pool,
    Taint as Taint,
    TaintEffect as TaintEffect,
)
from terraloom.pools.drain.change import NodeChange as NodeChange, WhenBlocked as WhenBlocked
from terraloom.pools.drain.check import check_drain as check_drain
from terraloom.pools.drain.findings import DrainFinding as DrainFinding
from terraloom.pools.forecasts import Forecast as Forecast, forecast as forecast
from terraloom.pools.review.model import (
    ClusterForecast as ClusterForecast,
    Effect as Effect,
    PoolChange as PoolChange,
    Review as Review,
)
from terraloom.pools.review.reviewer import review_plan as review_plan
from terraloom.pools.rules.catalog import RULES as RULES
from terraloom.pools.rules.checks import check as check
from terraloom.pools.strategies import (
    BlueGreen as BlueGreen,
    DigitalOceanSurge as DigitalOceanSurge,
    FixedOrPercent as FixedOrPercent,
    RedistributionType as RedistributionType,
    ReplacementMethod as ReplacementMethod,
    Surge as Surge,
    UpdateAction as UpdateAction,
    UpdatePolicy as UpdatePolicy,
    UpdateType as UpdateType,
)
