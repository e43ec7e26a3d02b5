"""What a change does to a Distributed Cloud Edge cluster or pool. Google documents no order or timing."""

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import Block
from terraloom.pools.clouds.edge import rules
from terraloom.pools.clouds.google import DELETION_POLICY, SCOPE
from terraloom.pools.review.assessment import Assessment, Kind, names
from terraloom.pools.review.comparison import changed
from terraloom.pools.review.view import PlanView, by_fields
from terraloom.pools.values import whole

_KEEPING_CLUSTER = ("labels", "maintenance_policy", "authorization", "control_plane", "release_channel")
_OF_BOTH = names(
    "create_time deletion_policy effective_labels id labels node_version terraform_labels timeouts "
    "update_time"
)
_POOL_FIELDS = _OF_BOTH | names("machine_filter node_config node_count")
_CLUSTER_FIELDS = _OF_BOTH.union(_KEEPING_CLUSTER) | names(
    "cluster_ca_certificate control_plane_version endpoint maintenance_events port status target_version"
)


def _size(pool: Block) -> int | None:
    return whole(pool.get("node_count"))


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to a pool."""
    before, after = change.before, change.after
    if change.action == "update":
        uncertain = changed(before, after, "", ["machine_filter", "node_config"])
        result.causes = uncertain + changed(before, after, "", ["node_count", "labels"])
        result.resize(_size(after))
        if uncertain:
            result.notes.append("Google does not document whether this change restarts or moves nodes.")


def assess_cluster(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what a change to a cluster does to its pools."""
    before, after = change.before, change.after
    if change.action == "update":
        upgrade = changed(before, after, "", ["target_version"])
        result.causes = upgrade or changed(before, after, "", _KEEPING_CLUSTER)
        result.rolls = len(upgrade)
        result.roll_notes.append("There is no forecast: Google does not document how an upgrade proceeds.")


_POOL = Kind(
    "Edge pool", assess_pool, _POOL_FIELDS, _size, by_fields("edge", "cluster", *SCOPE), rules.check_pool
)
_CLUSTER = Kind("Edge cluster", assess_cluster, _CLUSTER_FIELDS, place=by_fields("edge", None, *SCOPE))
KINDS = {
    rules.POOL: _POOL._replace(on_deletion=DELETION_POLICY),
    rules.CLUSTER: _CLUSTER._replace(on_deletion=DELETION_POLICY, check=rules.check_cluster),
}
