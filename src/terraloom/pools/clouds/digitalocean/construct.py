"""A pool on DigitalOcean Kubernetes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from terraloom.pools.construct import (
    Builder,
    Options,
    PoolConstruct,
    Target,
    in_kubernetes,
    label_map,
    taint_blocks,
)
from terraloom.pools.description import Autoscale, Pool
from terraloom.pools.fields import Text
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.expr.protocols import IResolvable
    from terraloom.providers.digitalocean.kubernetes_node_pool import KubernetesNodePool  # noqa: F401

_LACKS = {
    "disk": "The disk comes with the machine.",
    "spot": "",
    "gpus": "Choose a machine that has GPUs.",
    "version": "Set it on the cluster.",
    "rollout": "Set surge_upgrade on the cluster.",
}
_TARGET = Target("DigitalOcean", _LACKS, bindings="terraloom.providers.digitalocean")


class DigitalOceanPool(PoolConstruct["KubernetesNodePool"]):
    """A `digitalocean_kubernetes_node_pool` for `pool`, in the cluster whose id is `cluster`.

    Raises `FieldError` for a setting of the pool that DigitalOcean lacks.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        pool: Pool,
        *,
        cluster: Text,
        tags: Sequence[Text] | IResolvable | None = None,
        **options: Unpack[Options],
    ) -> None:
        def build(make: Builder) -> None:
            make.admit(pool)
            size: dict[str, Any] = {"node_count": pool.size}
            if isinstance(pool.size, Autoscale):
                size = {"auto_scale": True, "min_nodes": pool.size.min, "max_nodes": pool.size.max}
            make.add_main(
                "kubernetes_node_pool",
                name=make.name,
                cluster_id=cluster,
                size=make.need(pool, "machine"),
                labels=label_map(pool),
                taint=taint_blocks(pool, in_kubernetes),
                tags=tags,
                **size,
            )

        super().__init__(scope, id, _TARGET, options, build)
