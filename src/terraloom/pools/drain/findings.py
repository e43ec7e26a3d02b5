"""What a rehearsal means for each workload: the cause, what the cloud does, the fix, and how sure it is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from terraloom.errors.wording import counted
from terraloom.pools.drain.change import NodeChange
from terraloom.pools.drain.eviction import Refusal
from terraloom.pools.drain.model import Budget, Departure, Pod, Workload
from terraloom.pools.drain.rehearsal import Block, Outage, Rehearsal

Level: TypeAlias = Literal["stop", "warning", "note"]

# The cloud runs its own add-ons here, many with one replica that users cannot change.
_SYSTEM_NAMESPACES = ("kube-system", "gke-managed-", "gke-gmp-system", "gmp-system")
_HOW = {
    "evicted": "No budget holds back the eviction.",
    "deleted": "The nodes are removed without evictions, so no budget counts.",
    "tainted": "A NoExecute taint removes pods whatever their budget.",
    "preempted": "Pods of higher priority take its place, whatever its budget.",
}


class DrainFinding(NamedTuple):
    """What one change does to one workload, such as `Deployment/shop/web`.

    `level` is "stop" for certain harm, "warning" for harm that rests on packing, order or an autoscaler, or
    "note". `workload` is empty for the rule `drain-unchecked`, which says what could not be checked.
    """

    rule: str
    workload: str
    level: Level
    cause: str
    outcome: str
    fix: str
    change: NodeChange

    @property
    def stops(self) -> bool:
        return self.level == "stop"

    def __str__(self) -> str:
        words = " ".join(filter(None, [self.cause, self.outcome, self.fix]))
        return f"{self.workload}{': ' * bool(self.workload)}{words} [{self.rule}]"


def _level(is_certain: bool) -> Level:
    return "stop" if is_certain else "warning"


def findings_of(rehearsal: Rehearsal, workloads: Iterable[Workload]) -> Iterator[DrainFinding]:
    judge = _Judge(rehearsal)
    for workload in workloads:
        if not workload.of_node:
            yield from judge.of_workload(workload)
    yield from judge.of_daemons()
    yield from judge.of_those_that_stayed()


class _Judge:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self._rehearsal, self._prospects = rehearsal, rehearsal.prospects
        self._is_hopeless = self._prospects.is_hopeless
        self._refills: dict[Budget, bool] = {}
        self._at_end = rehearsal.scheduler.present | rehearsal.possible

    def of_workload(self, workload: Workload) -> Iterator[DrainFinding]:
        rehearsal = self._rehearsal
        blocks = rehearsal.blocks.get(workload, ())
        yield from map(self._blocked, blocks)
        # Where the cloud gives up at a refusal, the pods that were refused come to no harm.
        is_spared = bool(blocks) and not any(each.departure.change.when_blocked.forces for each in blocks)
        moved = [(pod, pod.departure) for pod in workload.pods if pod.departure]
        if workload in rehearsal.lost:
            if not is_spared:
                yield _lost(workload, rehearsal.lost[workload])
            # A Job that only chance made fail would otherwise be left with these.
            doomed = [pod for pod, why in moved if why.is_sure and self._is_hopeless(pod, self._at_end)]
            if doomed and not rehearsal.lost[workload].is_sure:
                yield self._homeless(workload, doomed, doomed)
            return
        if homeless := [pod for pod in workload.pods if pod.node is None]:
            yield self._homeless(workload, homeless, [pod for pod in homeless if pod.exists])
        if not moved:
            return
        if not is_spared and (outage := self._outage(workload)):
            yield outage
        yield from self._side_effects(workload, moved)

    def _blocked(self, block: Block) -> DrainFinding:
        pod, departure = block.pod, block.departure
        budget, is_certain = pod.template.budgets[0], departure.is_sure
        name = f"The budget {budget.name}"
        if block.refusal is Refusal.SEVERAL_BUDGETS:
            names = _some([each.name for each in pod.template.budgets])
            cause = f"The budgets {names} select the same pod, and Kubernetes evicts no pod that has several."
            fix = "Narrow their selectors, so that each pod has one."
        elif block.without_scale:
            cause = f"{name} cannot be worked out: it selects pods of {block.without_scale.workload.name}, "
            cause += "which has no replica count."
            fix = "Narrow its selector, or give it a whole number as minAvailable."
        elif block.refusal is Refusal.NO_PODS_EXPECTED:
            has_limit = budget.min_available or budget.max_unavailable
            lack = "its pods have no controller to count" if has_limit else "it sets no limit"
            cause = f"{name} allows no eviction, because {lack}."
            fix = "Give it a whole number as minAvailable."
        elif budget.healthy_at_start > budget.desired or (block.missing and self._may_refill(budget)):
            sure = [each for each in block.missing if each.departure and each.departure.is_sure]
            is_certain &= bool(sure) and sure == block.missing
            is_certain &= all(self._is_hopeless(each, departure.hope) for each in [pod, *block.missing])
            why = f"cannot start, as {block.obstacle}" if block.obstacle else "is not made"
            cause = f"{name} runs out part-way: an evicted pod's replacement {why}."
            fix = (
                "Keep a node that suits it." if is_certain else "Have new nodes there first, with more surge."
            )
        else:
            cause, fix = _no_slack(budget)
            is_certain &= not (pod.was_ready and self._may_refill(budget))
        change, workload = departure.change, pod.template.workload.name
        outcome = change.when_blocked.words
        return DrainFinding("drain-blocked", workload, _level(is_certain), cause, outcome, fix, change)

    def _may_refill(self, budget: Budget) -> bool:
        """Whether a pod that is not Ready could be drained first, and its replacement give slack."""
        if budget not in self._refills:
            sick = (pod for template in budget.templates for pod in template.pods if not pod.was_ready)
            cured = sum(not self._is_hopeless(pod, pod.departure.hope) for pod in sick if pod.departure)
            self._refills[budget] = budget.healthy_at_start + cured > budget.desired
        return self._refills[budget]

    def _homeless(self, workload: Workload, pods: list[Pod], waiting: list[Pod]) -> DrainFinding:
        """Of the `pods` that have no node, `waiting` are Pending. The others are not even made."""
        moved = [(pod, pod.departure) for pod in waiting if pod.departure and pod.origin]
        if not moved:
            held = next((pod.departure for pod in pods if pod.departure and not pod.exists), None)
            if held and not waiting:
                cause = "It makes its pods in order, and an earlier one is not Ready."
                outcome = f"{counted(len(pods), 'pod')} will not come back until that one is."
                fix = "Repair it first."
                return DrainFinding(
                    "drain-stranded", workload.name, "warning", cause, outcome, fix, held.change
                )
            cause = f"It has {counted(len(waiting), 'Pending pod')} already, and the change makes no room."
            change = held.change if held else self._rehearsal.first_change
            outcome = "Its later pods will not come back until then." if held else ""
            level: Level = "warning" if held else "note"
            return DrainFinding("drain-unplaceable", workload.name, level, cause, outcome, "", change)
        sure = (each for each in moved if each[1].is_sure and self._is_hopeless(each[0], self._at_end))
        certain = next(sure, None)
        pod, departure = certain or moved[0]
        obstacle = self._prospects.obstacle(pod, self._at_end)
        cause = f"{_share(len(pods), workload)} nowhere to run: {obstacle}."
        if certain:
            outcome, fix = "", "Change what it asks for, or keep a node that suits it."
        else:
            outcome = "An autoscaler may add room, or other pods may go without instead."
            fix = "Add nodes first."
        level = _level(certain is not None)
        return DrainFinding("drain-unplaceable", workload.name, level, cause, outcome, fix, departure.change)

    def _outage(self, workload: Workload) -> DrainFinding | None:
        serving = [pod for pod in workload.pods if pod.was_ready]
        seen = self._rehearsal.outages.get(workload)
        if seen:
            departure = seen.departure
            is_certain, cause, fix = self._seen_outage(seen, serving)
        elif _can_go_at_once(serving):
            departure = next(pod.departure for pod in serving if pod.departure)
            is_certain, (cause, fix) = False, _can_go_down(serving, departure)
        else:
            return None
        if workload.kind == "Job":
            is_certain, cause, fix = False, "Its pods are stopped, and start again.", "Let it finish first."
        level, outcome = _level(is_certain), _outcome(departure)
        return DrainFinding("drain-outage", workload.name, level, cause, outcome, fix, departure.change)

    def _seen_outage(self, seen: Outage, serving: list[Pod]) -> tuple[bool, str, str]:
        """Whether it comes in every order, its cause and the fix."""
        workload, departure = seen.pod.template.workload, seen.departure
        sure = [pod.departure for pod in serving if pod.departure and pod.departure.is_sure]
        if len(sure) == len(serving) and all(self._is_hopeless(pod, departure.hope) for pod in serving):
            cause = f"It goes down, as {self._prospects.obstacle(seen.pod, departure.hope)}."
            return True, cause, "Have a node that suits it before the old ones go."
        if len(sure) < len(serving) or len({(id(each.change), each.round) for each in sure}) > 1:
            cause = "It can go down: its last Ready pod goes before any replacement has started."
            return False, cause, "Make room for the replacements first."
        nodes = {pod.origin for pod in serving}
        if len(nodes) > 1 and not departure.is_only_batch:
            return False, *_can_go_down(serving, departure)
        # In another order, the replacement of a pod that is not Ready could be serving by then.
        may_recover = any(pod.departure and pod.origin not in nodes for pod in workload.pods)
        is_certain = departure.is_only_batch or not may_recover
        where = "one node" if len(nodes) == 1 else "nodes that go at once"
        pods = "only Ready pod goes" if len(serving) == 1 else f"{len(serving):,} Ready pods are on {where}"
        cause = f"Its {pods}, so it is down until a replacement is Ready."
        fix = _staying_up(departure, "Run two or more replicas on different nodes, under a budget.")
        return is_certain and not workload.namespace.startswith(_SYSTEM_NAMESPACES), cause, fix

    def _side_effects(self, workload: Workload, moved: list[tuple[Pod, Departure]]) -> Iterator[DrainFinding]:
        pod, departure = moved[0]
        name, change = workload.name, departure.change
        if victims := self._rehearsal.preempted.get(workload):
            names = _some([each.name for each in victims])
            cause = f"It fits only by preempting pods of lower priority, such as those of {names}."
            outcome = "Their budgets do not stop that."
            yield DrainFinding("drain-preempts", name, "note", cause, outcome, "Add nodes first.", change)
        reach = self._rehearsal.scheduler.reach(pod.template)
        if departure.how == "evicted" and (reach.ignores_cordon or workload.node_name):
            why = "names its node" if workload.node_name else "tolerates the cordon"
            cause = f"It {why}, so an evicted pod can come back to the node that is being drained."
            fix = "Take nodeName out." if workload.node_name else "Tolerate only the taints that it needs."
            level: Level = "note" if change.when_blocked.forces else "warning"
            yield DrainFinding("drain-returns", name, level, cause, change.when_blocked.words, fix, change)
        kinds = list(pod.template.spec.scratch)
        if pod.volumes and any(volume.is_local for each, _ in moved for volume in each.volumes):
            kinds.append("local")
        if kinds:
            cause = f"What it keeps in {' and '.join(kinds)} volumes stays behind."
            fix = "Use a persistent disk for what must last."
            yield DrainFinding("drain-local-data", name, "note", cause, "", fix, change)

    def of_daemons(self) -> Iterator[DrainFinding]:
        homeless: dict[Workload, list[Pod]] = {}
        for pod in self._rehearsal.daemon_pods:
            if pod.exists and pod.node is None and pod.confined & self._at_end:
                homeless.setdefault(pod.template.workload, []).append(pod)
        for workload, (pod, *others) in homeless.items():
            obstacle = self._prospects.obstacle(pod, pod.confined)
            cause = f"It cannot start on {counted(1 + len(others), 'node')}: {obstacle}."
            level = _level(self._is_hopeless(pod, pod.confined))
            fix, change = "Use larger nodes, or lower its requests.", self._rehearsal.daemon_pods[pod]
            yield DrainFinding("drain-unplaceable", workload.name, level, cause, "", fix, change)

    def of_those_that_stayed(self) -> Iterator[DrainFinding]:
        one_each = {pod.template.workload: (pod, change) for pod, change in self._rehearsal.stayed.items()}
        for workload, (pod, change) in one_each.items():
            if workload.retries is None and self._is_hopeless(pod, self._at_end):
                obstacle = self._prospects.obstacle(pod, self._at_end)
                cause = f"Its next pod will have nowhere to run: {obstacle}."
                outcome, fix = "The pods that run now stay.", "Change what it asks for first."
                yield DrainFinding("drain-stranded", workload.name, "warning", cause, outcome, fix, change)


def _lost(workload: Workload, departure: Departure) -> DrainFinding:
    if workload.kind == "Job":
        cause = "The Job fails: a pod that is removed counts against its retries, and it has too few left."
        fix = "Let it finish, raise backoffLimit, or ignore DisruptionTarget in its podFailurePolicy."
    else:
        cause = "It has no controller, so nothing makes it again."
        fix = "Delete it, or run it from a Deployment."
    level = _level(departure.is_sure)
    return DrainFinding("drain-lost", workload.name, level, cause, _outcome(departure), fix, departure.change)


def _no_slack(budget: Budget) -> tuple[str, str]:
    cause, healthy = f"The budget {budget.name} allows no eviction", budget.healthy_at_start
    if not healthy:
        fix = "Repair them, or set unhealthyPodEvictionPolicy: AlwaysAllow."
        return f"{cause} while none of its pods is Ready.", fix
    cause += f": it needs {counted(budget.desired, 'Ready pod')} and has {healthy:,}."
    if healthy < budget.expected:
        return cause, "Repair the pods that are not Ready, or loosen the budget."
    can_be_met = budget.min_available not in (None, (100, True))
    return cause, "Add replicas, or loosen the budget." if can_be_met else "Loosen the budget."


def _can_go_at_once(serving: list[Pod]) -> bool:
    """Whether some order of the nodes puts all these pods in one wave, with no budget to hold one back."""
    nodes: dict[int, set[object]] = {}
    steps = set()
    for pod in serving:
        if pod.departure is None or pod.departure.how == "preempted":
            return False
        change = pod.departure.change
        nodes.setdefault(id(change), set()).add(pod.origin)
        steps.add(change.step)
        is_held = change.evict and any(budget.desired for budget in pod.template.budgets)
        if is_held or len(nodes[id(change)]) > pod.departure.width:
            return False
    return len(steps) == 1


def _can_go_down(serving: list[Pod], departure: Departure) -> tuple[str, str]:
    nodes = counted(len({pod.origin for pod in serving}), "node")
    cause = f"It can go down: its Ready pods are on {nodes}, which may go at once."
    return cause, _staying_up(departure, "Give it a budget, or take fewer nodes at once.")


def _staying_up(departure: Departure, with_evictions: str) -> str:
    if departure.how in ("evicted", "forced"):
        return with_evictions
    return "Move its pods first with `kubectl drain`, or run a replica in another pool."


def _outcome(departure: Departure) -> str:
    return _HOW.get(departure.how) or departure.change.when_blocked.words


def _share(count: int, workload: Workload) -> str:
    total = len(workload.pods)
    if count == total:
        return "Its pod has" if total == 1 else f"Its {total:,} pods have"
    return f"{count:,} of its {total:,} pods {'has' if count == 1 else 'have'}"


def _some(names: list[str], most: int = 5) -> str:
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
