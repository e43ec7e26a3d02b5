"""A pool on Azure Kubernetes Service."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Unpack

from terraloom.expr.fn import Fn
from terraloom.expr.iterators import TerraformIterator
from terraloom.expr.refs import Ref
from terraloom.pools.clouds.aks.rules import SPOT_KEY
from terraloom.pools.clouds.aks.strategy import AksUpgrade as AksUpgrade
from terraloom.pools.construct import (
    Builder,
    Options,
    PoolConstruct,
    Target,
    choose,
    in_kubernetes,
    label_map,
    without_references,
)
from terraloom.pools.description import Autoscale, Pool
from terraloom.pools.fields import Number, Text, as_text
from terraloom.pools.strategies import FixedOrPercent, Surge
from terraloom.pools.values import text
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.expr.protocols import IResolvable

_LACKS = {"gpus": "Choose a machine that has GPUs.", "per_zone": "The size counts all zones."}
_TARGET = Target("AKS", _LACKS, bindings="azurerm", rollouts=(AksUpgrade, Surge))
_LONGEST_NAME = 12


class AksPool(PoolConstruct[Any]):
    """An `azurerm_kubernetes_cluster_node_pool` for `pool`, in the cluster whose id is `cluster`.

    A new machine, disk or set of `zones` rotates the pool through a temporary one. `temporary_name` is that
    pool's name, by default one made from this pool's. `mode` is "User" or "System".

    It uses the bindings of the stack's azurerm provider, which `terraloom get` writes. Raises `FieldError`
    without them, and for a setting of the pool that AKS lacks.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        pool: Pool,
        *,
        cluster: Text,
        zones: Sequence[Text] | IResolvable | None = None,
        subnet_id: Text | None = None,
        mode: Text | None = None,
        max_pods_per_node: Number | None = None,
        temporary_name: Text | None = None,
        **options: Unpack[Options],
    ) -> None:
        def build(make: Builder) -> None:
            make.admit(pool)
            if pool.spot is True and pool.rollout is not None:
                make.cannot(
                    "rollout", "no rollout settings for spot pools", "Pass pool.replace(rollout=None)."
                )
            size: dict[str, Any] = {"node_count": pool.size}
            if isinstance(pool.size, Autoscale):
                size = {"auto_scaling_enabled": True, "min_count": pool.size.min, "max_count": pool.size.max}
            temporary = _temporary(as_text("name", make.name)) if temporary_name is None else temporary_name
            make.add_main(
                "kubernetes_cluster_node_pool",
                name=make.name,
                kubernetes_cluster_id=cluster,
                temporary_name_for_rotation=temporary,
                vm_size=make.need(pool, "machine"),
                os_disk_size_gb=pool.disk and pool.disk.size_gb,
                os_disk_type=pool.disk and pool.disk.type,
                orchestrator_version=pool.version,
                zones=zones,
                vnet_subnet_id=subnet_id,
                mode=mode,
                max_pods=max_pods_per_node,
                **size,
                **_by_priority(pool),
            )

        super().__init__(scope, id, _TARGET, options, build)

    def __checked__(self) -> dict[str, Any]:
        return dict(without_references(self.resource.terraform_arguments))


def _temporary(name: str) -> Any:
    """A name that no other pool's gives. Cutting a long one short would let two pools share it."""
    if text(name) is None:
        return f"tmp{Fn.substr(Fn.sha256(name), 0, 9)}"
    return (
        f"{name}tmp" if len(name) + 3 <= _LONGEST_NAME else name[:6] + sha256(name.encode()).hexdigest()[:6]
    )


def _by_priority(pool: Pool) -> dict[str, Any]:
    """AKS gives a spot pool a label and a taint. If they are not written, every plan removes them."""
    spot, labels, taints = pool.spot, label_map(pool), _taints(pool.taints)
    upgrade: Any = _upgrade_settings(pool.rollout or AksUpgrade())
    if spot is False:
        return {
            "node_labels": {} if labels is None else labels,
            "node_taints": taints,
            "upgrade_settings": upgrade,
        }
    label, taint = choose(spot, {SPOT_KEY: "spot"}, {}), choose(spot, [f"{SPOT_KEY}=spot:NoSchedule"], [])
    labels, taints = {} if labels is None else labels, [] if taints is None else taints
    is_known = not any(isinstance(each, Ref) for each in (spot, labels, taints))
    return {
        "priority": choose(spot, "Spot", "Regular"),
        "eviction_policy": choose(spot, "Delete", None),
        "node_labels": labels | label if is_known else Fn.merge([labels, label]),
        "node_taints": list(dict.fromkeys(taints + taint)) if is_known else Fn.concat([taints, taint]),
        "upgrade_settings": None
        if spot is True
        else TerraformIterator.over(choose(spot, [], [0])).dynamic(upgrade),
    }


def _taints(taints: Any) -> Any:
    if isinstance(taints, Ref):
        each = TerraformIterator.over(taints)
        effect = in_kubernetes(each.get_string("effect"))
        return each.to_list(f"{each.get_string('key')}={each.get_string('value')}:{effect}")
    return taints and [f"{taint.key}={taint.value}:{in_kubernetes(taint.effect)}" for taint in taints]


def _upgrade_settings(rollout: Any) -> dict[str, Any]:
    if isinstance(rollout, Surge):
        # AKS takes one of the two. With any surge it keeps the pool at its full size.
        surges = rollout.max_surge > 0
        limits = (
            choose(surges, f"{rollout.max_surge}", None),
            choose(surges, None, f"{rollout.max_unavailable}"),
        )
        rollout = AksUpgrade()
    else:
        limits = _as_text(rollout.max_surge), _as_text(rollout.max_unavailable)
    return {
        "max_surge": limits[0],
        "max_unavailable": limits[1],
        "node_soak_duration_in_minutes": rollout.soak_minutes,
        # Always written: unsetting one that was set, even outside this program, replaces the pool.
        "drain_timeout_in_minutes": rollout.drain_timeout_minutes,
    }


def _as_text(limit: FixedOrPercent | str | None) -> str | None:
    if not isinstance(limit, FixedOrPercent):
        return limit
    return f"{limit.fixed}" if limit.percent is None else f"{limit.percent}%"
