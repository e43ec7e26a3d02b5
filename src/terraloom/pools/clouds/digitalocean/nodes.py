"""DigitalOcean pools, for the drain check."""

from collections.abc import Iterator
from typing import Any

from terraloom.plans.values import Block, blocks
from terraloom.pools.clouds.digitalocean.review import DEFAULT_POOL, POOL
from terraloom.pools.drain.change import NodeChange, WhenBlocked
from terraloom.pools.review.model import Effect
from terraloom.pools.review.nodes import Drains, Nodes, taints_of
from terraloom.pools.review.survey import Assessed
from terraloom.pools.review.view import PlanView, current
from terraloom.pools.values import text


def _nodes(pool: Assessed, plan: PlanView) -> tuple[Nodes, Nodes]:
    return _side(current(pool.change)), _side(pool.change.after)


def _side(pool: Block) -> Nodes:
    scales = pool.get("auto_scale") is True
    return Nodes(pool.get("name"), pool.get("labels"), taints_of(pool), pool.get("size"), None, scales)


def _manner(pool: Assessed, plan: PlanView) -> dict[str, Any]:
    # DigitalOcean does not say that a deletion honours budgets.
    return {"evict": pool.effect not in (Effect.REPLACE, Effect.DELETE)}


def _provider_ids(pool: Block, cluster: Block) -> Iterator[str]:
    droplets = [name for node in blocks(pool, "nodes") if (name := text(node.get("droplet_id")))]
    yield from [f"digitalocean://{name}" for name in droplets] or ["digitalocean://"]


_FORCES = WhenBlocked(True, "DigitalOcean waits 15 minutes, then deletes the pods anyway.")
_LABEL = "doks.digitalocean.com/node-pool"
_UPGRADE = NodeChange(
    pool_label=_LABEL, pool="", surge=10, at_once=10, cordon_all=False, when_blocked=_FORCES
)
DRAINS = Drains(_UPGRADE, [POOL, DEFAULT_POOL], _nodes, _manner, _provider_ids)
