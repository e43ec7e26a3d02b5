"""The eviction API's answer for a pod, and the arithmetic of disruption budgets behind it."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto

from terraloom.pools.drain.indexes import PodIndex
from terraloom.pools.drain.model import Budget, Pod, Template


class Refusal(Enum):
    SEVERAL_BUDGETS = auto()
    NO_SCALE = auto()
    NO_PODS_EXPECTED = auto()
    NO_SLACK = auto()


def attach_budgets(budgets: Iterable[Budget], index: PodIndex) -> None:
    """Tie each budget to its pods, and work out how many it expects and needs."""
    for budget in budgets:
        budget.templates = index.selected(budget.namespace, budget.selector)
        for template in budget.templates:
            template.budgets.append(budget)
        limit = budget.max_unavailable or budget.min_available
        if limit is None:
            continue
        number, is_percentage = limit
        if budget.max_unavailable is None and not is_percentage:
            budget.expected, budget.desired = sum(len(each.pods) for each in budget.templates), number
            continue
        budget.expected = _scale(budget)
        if is_percentage:
            number = -(-number * budget.expected // 100)
        budget.desired = number if budget.max_unavailable is None else max(0, budget.expected - number)


def _scale(budget: Budget) -> int:
    """The replicas of the pods' controllers. A custom controller's come from the budget's status."""
    scales, custom = set(), []
    for template in budget.templates:
        if template.scale is None:
            continue
        if not template.scale.is_scalable:
            budget.unscalable.append(template)
        elif template.scale.replicas is None:
            custom.append(template)
        else:
            scales.add(template.scale)
    known = sum(scale.replicas or 0 for scale in scales)
    if not custom:
        return known
    if budget.reported_failure and not budget.unscalable:
        budget.unscalable = custom
    return budget.reported_pods or known + sum(len(template.pods) for template in custom)


def without_scale(budget: Budget) -> Template | None:
    """Pods that keep the budget from being worked out, for as long as one of them exists."""
    for template in budget.unscalable:
        if any(pod.exists for pod in template.pods):
            return template
        if any(node is None or not node.emptied for node in template.finished_on):
            return template
    return None


def refusal(pod: Pod) -> Refusal | None:
    """Why the API server would not evict the pod now, in the order that it decides."""
    budgets = pod.template.budgets
    if not budgets or not pod.running:
        return None
    if len(budgets) > 1:
        return Refusal.SEVERAL_BUDGETS
    budget = budgets[0]
    has_failed = budget.unscalable and without_scale(budget)
    if not pod.ready:
        has_enough = budget.reported_enough if has_failed else budget.healthy >= budget.desired > 0
        if budget.evicts_unready or has_enough:
            return None
    if has_failed:
        return Refusal.NO_SCALE
    if budget.expected <= 0:
        return Refusal.NO_PODS_EXPECTED
    return None if budget.healthy > budget.desired else Refusal.NO_SLACK
