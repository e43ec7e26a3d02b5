"""What a change does to an Auto Scaling group. AWS knows nothing of the pods on it."""

from datetime import timedelta
from functools import partial

from terraloom.errors import ForecastError
from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, Block, block, blocks
from terraloom.pools.clouds.eks import templates
from terraloom.pools.clouds.eks.strategy import InstanceRefresh
from terraloom.pools.review.assessment import Assessment, names
from terraloom.pools.review.comparison import changed, dropped
from terraloom.pools.review.model import Cause
from terraloom.pools.review.view import PlanView
from terraloom.pools.values import block_at, length, text, whole

_LAUNCH = ("launch_configuration", "launch_template", "mixed_instances_policy")
_MIXED_TEMPLATE = "mixed_instances_policy.launch_template.launch_template_specification"
_OUTPUTS = names("arn id predicted_capacity warm_pool_size")
FIELDS = _OUTPUTS.union(_LAUNCH) | names(
    "availability_zone_distribution availability_zones capacity_rebalance capacity_reservation_specification "
    "context default_cooldown default_instance_warmup desired_capacity desired_capacity_type enabled_metrics "
    "force_delete force_delete_warm_pool health_check_grace_period health_check_type "
    "ignore_failed_scaling_activities instance_maintenance_policy instance_refresh load_balancers "
    "max_instance_lifetime max_size metrics_granularity min_elb_capacity min_size placement_group "
    "protect_from_scale_in region service_linked_role_arn suspended_processes tag target_group_arns "
    "termination_policies timeouts traffic_source vpc_zone_identifier wait_for_capacity_timeout "
    "wait_for_elb_capacity warm_pool"
)
_NO_DRAIN = "Nothing drains these instances, unless a lifecycle hook of yours does."


def size(group: Block) -> int | None:
    """The desired number of instances, within the limits. None if the capacity counts CPUs or memory."""
    desired, least, most = (whole(group.get(name)) for name in ("desired_capacity", "min_size", "max_size"))
    if text(group.get("desired_capacity_type"), "units") != "units":
        return 0 if 0 in (desired, most) else None
    if desired is None or least is None or most is None:
        return 0 if most == 0 else desired
    return min(max(desired, least), most)


def cluster_name(group: Block) -> str:
    """The cluster that a group's tags name, or ""."""
    for tag in blocks(group, "tag"):
        key = text(tag.get("key")) or ""
        if key == "eks:cluster-name" or key.startswith("kubernetes.io/cluster/"):
            return key.partition("/cluster/")[2] or text(tag.get("value")) or ""
    return ""


def assess(change: ResourceChange, plan: PlanView, result: Assessment) -> None:
    """Fill in what one change does to a group."""
    before, after = change.before, change.after
    if change.destroys:
        result.notes.append(_NO_DRAIN)
    if change.action not in ("update", "no-op") or type(after) is not dict:
        return
    of_template: list[Cause] = []
    after = after | {name: templates.settled(after.get(name), plan, of_template) for name in _LAUNCH}
    launch = of_template or changed(before, after, "", _LAUNCH)
    others = changed(before, after, "", sorted(FIELDS - _OUTPUTS - {*_LAUNCH}))
    refresh = block(after, "instance_refresh")
    triggers = refresh.get("triggers") or []
    rolling = launch + [cause for cause in others if type(triggers) is not list or cause.field in triggers]
    if others:
        _assess_size(before, after, result)
    if rolling and refresh is not ABSENT:
        result.causes, result.rolls, result.waits = rolling, 1, False
        result.roll_notes += [
            "The apply returns before the refresh ends, and a later refresh cancels it.",
            _NO_DRAIN,
        ]
        result.add_rollout(partial(_strategy, after), None if result.nodes is None else [result.nodes])
        if length(block(refresh, "preferences").get("checkpoint_percentages")):
            result.roll_notes.append("The refresh also waits at its checkpoints, and ends at the last one.")
        return
    result.causes = launch + others
    if launch:
        result.notes.append("There is no instance_refresh: running instances keep the old template.")
        return
    for path in ("launch_template", _MIXED_TEMPLATE):
        link = block_at(after, path)
        result.notes += templates.notes_on_a_version_not_taken(link, templates.named(link, plan))


def _assess_size(before: Block, after: Block, result: Assessment) -> None:
    zones, subnets = (dropped(before, after, name) for name in ("availability_zones", "vpc_zone_identifier"))
    # With subnets the zones are the cloud's to fill in, and a plan leaves them as they were.
    result.resize(
        size(after), 0 if zones and len(zones) == length(before.get("availability_zones")) else None
    )
    if zones or subnets:
        result.notes.append(
            f"Instances in {', '.join(zones or subnets)} are replaced as the group rebalances."
        )
    if zones or subnets or (result.resized or 0) < (result.nodes or 0):
        result.notes.append(_NO_DRAIN)


def _strategy(group: Block) -> tuple[str, InstanceRefresh]:
    preferences = block(block(group, "instance_refresh"), "preferences")
    limits = block(group, "instance_maintenance_policy") if preferences is ABSENT else preferences
    least, most = (
        whole(limits.get("min_healthy_percentage"), 90),
        whole(limits.get("max_healthy_percentage"), 100),
    )
    if least is None or most is None:
        raise ForecastError("the refresh's limits are not known.")
    # A maintenance policy writes -1 for no value.
    least, most = 90 if least < 0 else least, max(most, 100)
    written = text(preferences.get("instance_warmup")) or ""
    fallback = (
        whole(group.get("default_instance_warmup")) or whole(group.get("health_check_grace_period")) or 0
    )
    warmup = timedelta(seconds=int(written) if written.isdecimal() and len(written) < 9 else max(fallback, 0))
    return f"refresh, {least}% to {most}% healthy", InstanceRefresh(least, most, warmup)
