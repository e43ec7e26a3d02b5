"""What a change does to a Distributed Cloud Edge cluster or pool. Google documents no order or timing."""

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT
from terraloom.pools.clouds.edge import rules
from terraloom.pools.clouds.google import DELETION_POLICY
from terraloom.pools.review.assessment import Assessment, Kind, changed
from terraloom.pools.review.view import PlanView
from terraloom.pools.values import whole

_KEEPING_CLUSTER = ("labels", "maintenance_policy", "authorization", "control_plane", "release_channel")


def assess_pool(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to a pool."""
    before, after = change.before, change.after
    result.nodes = whole((after if before is ABSENT else before).get("node_count"))
    if change.action == "update":
        uncertain = changed(before, after, "", ["machine_filter", "node_config"])
        result.causes = uncertain + changed(before, after, "", ["node_count", "labels"])
        result.note_shrinking(result.nodes, whole(after.get("node_count")))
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


KINDS = {
    rules.POOL: Kind("Edge pool", assess_pool, DELETION_POLICY, rules.check_pool),
    rules.CLUSTER: Kind("Edge cluster", assess_cluster, DELETION_POLICY, rules.check_cluster),
}
