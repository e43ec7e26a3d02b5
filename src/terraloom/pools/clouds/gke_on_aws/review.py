"""What a change does to a node pool of GKE on AWS."""

from __future__ import annotations

from functools import partial

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, Block, block
from terraloom.pools.clouds.gke.review import surge
from terraloom.pools.clouds.gke_on_aws import rules
from terraloom.pools.review.assessment import Assessment, changed, update_timeout
from terraloom.pools.review.view import PlanView
from terraloom.pools.strategies import Surge
from terraloom.pools.values import whole

_KEEPING = ("autoscaling", "annotations", "management", "update_settings")


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    before, after = change.before, change.after
    least, most = _limits(after if before is ABSENT else before)
    result.nodes = most if least == most else None
    if after is not ABSENT:
        result.find(rules.check_pool(after, change.kept))
    if change.action != "update":
        return
    config = changed(block(before, "config"), block(after, "config"), "config.")
    rolling = changed(before, after, "", ["version"])
    rolling += [cause for cause in config if cause.field != "config.security_group_ids"]
    result.causes = rolling or config + changed(before, after, "", _KEEPING)
    result.note_shrinking(result.nodes, _limits(after)[1])
    if rolling:
        result.rolls = 1
        if least != most:
            result.roll_notes.append(
                "The plan does not hold the pool's size, so the forecast takes its maximum."
            )
        zones = None if most is None else [most]
        result.add_rollout(partial(_strategy, before), zones, timeout=update_timeout(after, 20))


def assess_cluster(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    result.concerns_pools = change.action in ("replace", "delete")


def _limits(pool: Block) -> tuple[int | None, int | None]:
    scaling = block(pool, "autoscaling")
    return whole(scaling.get("min_node_count")), whole(scaling.get("max_node_count"))


def _strategy(pool: Block) -> tuple[str, Surge]:
    settings = block(block(pool, "update_settings"), "surge_settings")
    if settings.get("max_surge") or settings.get("max_unavailable"):
        return surge(settings)
    return "no surge", Surge(max_surge=0, max_unavailable=1)
