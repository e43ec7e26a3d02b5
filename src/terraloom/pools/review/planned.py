"""A plan's changes to pools, as the drain check takes them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from terraloom.errors import FieldError
from terraloom.plans.reading import Plan
from terraloom.plans.values import ABSENT, UNKNOWN, Hidden, holds
from terraloom.pools.clouds import CLOUDS, has_part, part_of
from terraloom.pools.drain.change import MOST_NODES, NodeChange, PlannedPool
from terraloom.pools.review.clusters import pools_by_cluster, starts_of
from terraloom.pools.review.model import Effect
from terraloom.pools.review.nodes import Drains, Nodes
from terraloom.pools.review.order import Job
from terraloom.pools.review.survey import Assessed, survey
from terraloom.pools.review.view import PlanView, current
from terraloom.pools.values import text

_DRAINS: dict[str, Drains] = {
    cloud: part_of(cloud, "nodes").DRAINS for cloud in CLOUDS if has_part(cloud, "nodes")
}
# For each cloud, the upgrade that it starts by itself. `pool` is empty.
UPGRADES = tuple(drains.upgrade for drains in _DRAINS.values())
# For each label of a spot node, how such an upgrade differs.
SPOT_UPGRADES = {label: fields for drains in _DRAINS.values() for label, fields in drains.spot.items()}
_MOVING = (Effect.ROLL, Effect.ROTATE, Effect.REPLACE, Effect.DELETE, Effect.UNKNOWN)


def planned_pools(plan: Plan) -> list[PlannedPool]:
    """The pools whose nodes a plan changes, and beside them the empty pools that an autoscaler can grow.

    One that loses nodes which the plan cannot tell from others has no `change`. Nor has a cluster that
    goes, or that rolls pools which the plan does not list. The pools of a cluster that is itself created,
    replaced or deleted are left out.
    """
    found, view = survey(plan)
    clusters = pools_by_cluster(found, view)
    busy = [pool for pools in clusters.values() for pool in pools if pool.result.concerns_pools]
    starts = starts_of(plan, [(pool, Job(1)) for pool in busy])
    steps = {id(pool): start.step for pool, start in zip(busy, starts, strict=True)}
    planned = []
    for home, pools in clusters.items():
        resource = view.cluster(pools[0].change)
        cluster = resource.before if resource else ABSENT
        name = text(cluster.get("name")) or home.name
        own = [each for pool in pools for each in _planned(pool, view, steps.get(id(pool), 0))]
        if any(pool.result.concerns_pools for pool, _ in own):
            for pool, change in own:
                drains, values = _DRAINS.get(pool.cloud), current(pool.change)
                ids = tuple(filter(None, drains.provider_ids(values, cluster))) if drains else ()
                endpoint = (text(cluster.get(drains.endpoint)) if drains else None) or ""
                nodes = 0 if pool.effect is Effect.CREATE else pool.result.nodes
                labels = drains.labels(values) if drains else {}
                planned.append(
                    PlannedPool(pool.change.address, name, str(home), change, nodes, ids, endpoint, labels)
                )
    for pool in filter(_loses_nodes, found):
        place, is_cluster = view.home(pool.change), view.is_cluster(pool.change)
        if place is None or is_cluster:
            unchecked = PlannedPool(pool.change.address, "", str(place or ""), None, pool.result.nodes)
            is_lost = is_cluster and pool.change.destroys
            planned.append(unchecked._replace(why_not="The whole cluster goes.") if is_lost else unchecked)
    return planned


def _loses_nodes(pool: Assessed) -> bool:
    result = pool.result
    shrinks = result.resized is not None and result.resized < (result.nodes or 0)
    return pool.effect in _MOVING or result.emptied or shrinks


def _planned(pool: Assessed, view: PlanView, step: int) -> Iterator[tuple[Assessed, NodeChange | None]]:
    drains = _DRAINS.get(pool.cloud)
    if drains is None or pool.change.type not in drains.types or pool.change.action == "forget":
        if _loses_nodes(pool):
            yield pool, None
        return
    before, after = drains.nodes(pool, view)
    try:
        if change := _node_change(pool, drains, before, after, view):
            yield pool, replace(change, step=step)
    except (FieldError, LookupError):
        yield pool, None


def _node_change(
    pool: Assessed, drains: Drains, before: Nodes, after: Nodes, view: PlanView
) -> NodeChange | None:
    """None if the nodes stay as they are. Raises LookupError if the plan does not say which they are."""
    result, effect, label = pool.result, pool.effect, drains.upgrade.pool_label
    has_nodes = effect is not Effect.CREATE and result.nodes != 0
    size = pool.kind.size(pool.change.after) if effect in (Effect.CREATE, Effect.REPLACE) else result.resized
    if not has_nodes:
        if effect is Effect.DELETE or not (
            size or after.autoscaled or (effect is Effect.CREATE and size is None)
        ):
            return None
        fields = _new_nodes(Nodes(None, None, None, None, None, False), after)
        name = text(after.name) or UNKNOWN.label
        unsized = ("number",) if size is None and effect is Effect.CREATE else ()
        fields["unknown"] += unsized
        return NodeChange(pool_label=label, pool=name, action="create", size=size or len(unsized), **fields)
    fields = {} if effect is Effect.DELETE else _new_nodes(before, after)
    if size is not None and size != result.nodes:
        fields["size"] = size
    elif effect is not Effect.DELETE and result.nodes and pool.kind.size(pool.change.after) is None:
        fields["unknown"] += ("number",)
    if effect is Effect.KEEP:
        # The nodes that stay keep their machines.
        fields = {name: value for name, value in fields.items() if name not in ("machine", "allocatable")}
        fields["unknown"] = tuple(name for name in fields["unknown"] if name != "machine")
        if not result.concerns_pools or (
            fields.keys() <= {"autoscaled", "unknown"} and not fields["unknown"]
        ):
            return None
    if effect is Effect.REPLACE:
        fields |= {"at_once": MOST_NODES, "surge": MOST_NODES * pool.change.creates_first, "cordon_all": True}
        if after.name != before.name:
            fields["labels"] = {**fields.get("labels", {}), label: text(after.name) or UNKNOWN.label}
    elif effect is Effect.ROLL and result.rollouts:
        forecast = result.rollouts[0].forecast
        fields |= {"at_once": forecast.at_once or 1, "surge": forecast.peak_nodes - forecast.nodes}
    elif effect is Effect.ROLL:
        fields["unknown"] += ("rollout",)
    if not (old_name := text(before.name)):
        raise LookupError
    action: Any = "roll" if effect is Effect.REPLACE else effect.value
    return replace(drains.upgrade, pool=old_name, action=action, **fields | drains.manner(pool, view))


def _new_nodes(before: Nodes, after: Nodes) -> dict[str, Any]:
    """The keywords of a `NodeChange` for what differs."""
    fields: dict[str, Any] = {"autoscaled": after.autoscaled}
    hidden = [
        name
        for name in ("labels", "taints", "machine", "zones")
        if any(holds(getattr(side, name), each) for side in (before, after) for each in Hidden)
    ]
    old_labels, new_labels = (
        {**side.own_labels, **(side.labels if "labels" not in hidden and type(side.labels) is dict else {})}
        for side in (before, after)
    )
    if old_labels != new_labels:
        keys = (key for key in old_labels | new_labels if old_labels.get(key) != new_labels.get(key))
        fields["labels"] = {key: new_labels.get(key) for key in keys}
    old_taints, new_taints = (
        [*(side.taints or () if "taints" not in hidden else ()), *side.own_taints] for side in (before, after)
    )
    if old_taints != new_taints:
        fields |= {"taints": new_taints, "previous_taints": old_taints}
    for name in ("machine", "zones"):
        if name not in hidden and getattr(after, name) and getattr(after, name) != getattr(before, name):
            fields[name] = getattr(after, name)
    # A live node of the new machine type may be another pool's, with other GPUs and another limit on pods.
    if "machine" in fields and after.own_labels:
        fields["labels"] = {**after.own_labels, **fields.get("labels", {})}
    sized = {} if "machine" in fields else before.allocatable
    if allocatable := {name: size for name, size in after.allocatable.items() if size != sized.get(name)}:
        fields["allocatable"] = allocatable
    return fields | {"unknown": tuple(hidden)}
