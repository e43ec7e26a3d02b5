"""A pool on GKE on AWS, a service that ends on 17 March 2027."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from terraloom.pools.clouds.google import BETA_ONLY
from terraloom.pools.construct import Builder, Options, PoolConstruct, Target, choose, label_map, taint_blocks
from terraloom.pools.description import Pool
from terraloom.pools.fields import Number, Text
from terraloom.pools.strategies import Surge
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.providers.google.container_aws_node_pool import ContainerAwsNodePool  # noqa: F401

_TARGET = Target(
    "GKE on AWS",
    lacks={"gpus": "Choose a machine that has GPUs."},
    hints={"spot_config": BETA_ONLY},
    rollouts=(Surge,),
)


class GkeOnAwsPool(PoolConstruct["ContainerAwsNodePool"]):
    """A `google_container_aws_node_pool`. `kms_key_arn` encrypts the nodes' configuration.

    `pool` needs a version. Raises `FieldError` for a setting of the pool that GKE on AWS lacks.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        pool: Pool,
        *,
        cluster: Text,
        location: Text,
        subnet_id: Text,
        iam_instance_profile: Text,
        kms_key_arn: Text,
        project: Text | None = None,
        max_pods_per_node: Number = 110,
        **options: Unpack[Options],
    ) -> None:
        def build(make: Builder) -> None:
            make.admit(pool)
            least, most = pool.limits
            make.add_main(
                "container_aws_node_pool",
                name=make.name,
                cluster=cluster,
                location=location,
                project=project,
                subnet_id=subnet_id,
                version=make.need(pool, "version"),
                autoscaling={"min_node_count": least, "max_node_count": most},
                max_pods_constraint={"max_pods_per_node": max_pods_per_node},
                update_settings=pool.rollout and {"surge_settings": vars(pool.rollout)},
                config={
                    "iam_instance_profile": iam_instance_profile,
                    "config_encryption": {"kms_key_arn": kms_key_arn},
                    "root_volume": pool.disk
                    and {"size_gib": pool.disk.size_gb, "volume_type": pool.disk.type},
                    "labels": label_map(pool),
                    "taints": taint_blocks(pool),
                    **_machine(make, pool),
                },
            )

        super().__init__(scope, id, _TARGET, options, build)


def _machine(make: Builder, pool: Pool) -> dict[str, Any]:
    if pool.spot is False:
        return {"instance_type": pool.machine}
    spot: Any = {"instance_types": [make.need(pool, "machine")]}
    if pool.spot is not True:
        from terraloom.expr.iterators import TerraformIterator

        spot = TerraformIterator.over(choose(pool.spot, [0], [])).dynamic(spot)
    return {"instance_type": choose(pool.spot, None, pool.machine), "spot_config": spot}
