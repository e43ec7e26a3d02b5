"""What a rehearsal means for each workload: the cause, what the cloud does, the fix, and how sure it is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from terraloom.errors.wording import counted
from terraloom.pools.drain.change import NodeChange
from terraloom.pools.drain.eviction import Refusal
from terraloom.pools.drain.model import Budget, Departure, Pod, Workload
from terraloom.pools.drain.rehearsal import Block, Rehearsal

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
        self._at_end = rehearsal.scheduler.present | rehearsal.possible

    def of_workload(self, workload: Workload) -> Iterator[DrainFinding]:
        rehearsal = self._rehearsal
        block = rehearsal.blocks.get(workload)
        if block:
            yield self._blocked(block)
        # Where the cloud gives up at a refusal, the pods that were refused come to no harm.
        is_spared = block is not None and not block.departure.change.when_blocked.forces
        moved = [(pod, pod.departure) for pod in workload.pods if pod.departure]
        if workload in rehearsal.lost:
            if not is_spared:
                yield _lost(workload, rehearsal.lost[workload])
            return
        if homeless := [pod for pod in workload.pods if pod.node is None]:
            yield self._homeless(workload, homeless)
        if not moved:
            return
        if not is_spared and (outage := self._outage(workload)):
            yield outage
        yield from self._side_effects(workload, moved)

    def _blocked(self, block: Block) -> DrainFinding:
        pod, departure = block.pod, block.departure
        budget = pod.template.budgets[0]
        is_certain = departure.is_sure and (pod.departure is None or pod.departure.how != "preempted")
        name = f"The budget {budget.name}"
        if block.refusal is Refusal.SEVERAL_BUDGETS:
            names = _some([each.name for each in pod.template.budgets])
            cause = f"The budgets {names} select the same pod, and Kubernetes evicts no pod that has several."
            fix = "Narrow their selectors, so that each pod has one."
        elif block.refusal is Refusal.NO_SCALE:
            assert block.without_scale is not None
            cause = f"{name} cannot be worked out: it selects pods of {block.without_scale.workload.name}, "
            cause += "which has no replica count."
            fix = "Narrow its selector, or give it a whole number as minAvailable."
        elif block.refusal is Refusal.NO_PODS_EXPECTED:
            has_limit = budget.min_available or budget.max_unavailable
            lack = "its pods have no controller to count" if has_limit else "it sets no limit"
            cause, fix = (
                f"{name} allows no eviction, because {lack}.",
                "Give it a whole number as minAvailable.",
            )
        elif block.missing:
            is_certain &= all(
                self._prospects.is_hopeless(each, departure.hope) for each in [pod, *block.missing]
            )
            why = f"cannot start, as {block.obstacle}" if block.obstacle else "is not made"
            cause = f"{name} runs out part-way: an evicted pod's replacement {why}."
            fix = "Give the replacement somewhere to run before its node is drained, as with more surge."
            if is_certain:
                fix = "Give the replacement a node that suits it."
        else:
            cause, fix = _no_slack(budget, block.healthy)
            # A pod that is not Ready may be drained first, and its replacement refill the budget.
            sick = [each for template in budget.templates for each in template.pods if not each.was_ready]
            is_certain &= not (pod.was_ready and any(each.departure and each.ready for each in sick))
        outcome = departure.change.when_blocked.words
        workload = pod.template.workload.name
        return DrainFinding(
            "drain-blocked", workload, _level(is_certain), cause, outcome, fix, departure.change
        )

    def _homeless(self, workload: Workload, pods: list[Pod]) -> DrainFinding:
        waiting = [pod for pod in pods if pod.exists]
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
        sure = (
            each for each in moved if each[1].is_sure and self._prospects.is_hopeless(each[0], self._at_end)
        )
        certain = next(sure, None)
        pod, departure = certain or moved[0]
        obstacle = self._prospects.obstacle(pod, self._at_end)
        cause = f"{_share(len(pods), workload)} nowhere to run: {obstacle}."
        if certain:
            outcome, fix = "The cloud does not wait for that.", "Change the pod's needs or the new nodes."
        else:
            outcome, fix = "An autoscaler, or another packing, may find room.", "Add nodes first."
        level = _level(certain is not None)
        return DrainFinding("drain-unplaceable", workload.name, level, cause, outcome, fix, departure.change)

    def _outage(self, workload: Workload) -> DrainFinding | None:
        serving = [pod for pod in workload.pods if pod.was_ready]
        departures = [pod.departure for pod in serving if pod.departure]
        seen = self._rehearsal.outages.get(workload)
        if not serving or not (seen or (len(departures) == len(serving) and departures[0].width > 1)):
            return None
        departure = seen.departure if seen else departures[0]
        nodes = {pod.origin for pod in serving}
        all_go = len(departures) == len(serving) and all(each.is_sure for each in departures)
        together = all_go and len({(id(each.change), each.round) for each in departures}) == 1
        fix = "Run two or more replicas on different nodes, under a budget."
        if not seen:
            is_held = departure.change.evict and any(
                b.desired for pod in serving for b in pod.template.budgets
            )
            if (
                is_held
                or len(nodes) > departure.width
                or any(d.change is not departure.change for d in departures)
            ):
                return None
        if seen and all_go and all(self._prospects.is_hopeless(pod, departure.hope) for pod in serving):
            is_certain, is_brief = True, False
            cause = f"It goes down, as {self._prospects.obstacle(seen.pod, departure.hope)}."
            fix = "Give its pods a node that suits them before the old ones go."
        elif together and (len(nodes) == 1 or departure.is_only_batch):
            is_certain = is_brief = True
            where = "one node" if len(nodes) == 1 else "nodes that go at once"
            pods = (
                "only Ready pod goes" if len(serving) == 1 else f"{len(serving):,} Ready pods are on {where}"
            )
            cause = f"Its {pods}, so it is down until a replacement is Ready."
        else:
            is_certain = is_brief = False
            if together or not seen:
                cause = f"It can go down: its Ready pods are on {counted(len(nodes), 'node')}, and "
                cause += f"{departure.width:,} go at once."
                fix = "Give it a budget, or take fewer nodes at once."
            else:
                cause = "It can go down: its last Ready pod goes before any replacement has started."
                fix = "Make room for the replacements first."
        if workload.kind == "Job":
            is_certain, cause, fix = (
                False,
                "Its pods are stopped, and start their work again.",
                "Let it finish.",
            )
        elif is_brief and workload.namespace.startswith(_SYSTEM_NAMESPACES):
            is_certain = False
        outcome = _outcome(departure)
        level = _level(is_certain)
        return DrainFinding("drain-outage", workload.name, level, cause, outcome, fix, departure.change)

    def _side_effects(self, workload: Workload, moved: list[tuple[Pod, Departure]]) -> Iterator[DrainFinding]:
        pod, departure = moved[0]
        name, change = workload.name, departure.change
        if victims := self._rehearsal.preempted.get(workload):
            cause = f"It fits only by preempting pods of {_some([each.name for each in victims])}."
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
        for workload, pods in homeless.items():
            pod = pods[0]
            obstacle = self._prospects.obstacle(pod, pod.confined)
            cause = f"It cannot start on {counted(len(pods), 'node')}: {obstacle}."
            level, change = (
                _level(self._prospects.is_hopeless(pod, pod.confined)),
                self._rehearsal.daemon_pods[pod],
            )
            fix = "Use larger nodes, or lower its requests."
            yield DrainFinding("drain-unplaceable", workload.name, level, cause, "", fix, change)

    def of_those_that_stayed(self) -> Iterator[DrainFinding]:
        first = {pod.template.workload: (pod, change) for pod, change in self._rehearsal.stayed.items()}
        for workload, (pod, change) in first.items():
            if workload.retries is None and self._prospects.is_hopeless(pod, self._at_end):
                cause = (
                    f"Its next pod will have nowhere to run: {self._prospects.obstacle(pod, self._at_end)}."
                )
                outcome, fix = "The pods that run now stay.", "Change the pod's needs first."
                yield DrainFinding("drain-stranded", workload.name, "warning", cause, outcome, fix, change)


def _lost(workload: Workload, departure: Departure) -> DrainFinding:
    if workload.kind == "Job":
        cause = "The Job fails: a pod that is removed counts against its retries, and it has too few left."
        fix = "Let it finish, raise backoffLimit, or ignore DisruptionTarget in its podFailurePolicy."
    else:
        cause, fix = (
            "It has no controller, so nothing makes it again.",
            "Delete it, or run it from a Deployment.",
        )
    level = _level(departure.is_sure)
    return DrainFinding("drain-lost", workload.name, level, cause, _outcome(departure), fix, departure.change)


def _no_slack(budget: Budget, healthy: int) -> tuple[str, str]:
    cause = f"The budget {budget.name} allows no eviction: it needs {counted(budget.desired, 'Ready pod')}"
    cause += f" and has {healthy:,}."
    if healthy >= budget.expected:
        return cause, "Add a replica, or loosen the budget." if budget.min_available else "Loosen the budget."
    if not healthy and not budget.evicts_unready:
        return cause, "Repair its pods, or set unhealthyPodEvictionPolicy: AlwaysAllow."
    return cause, "Repair the pods that are not Ready, or loosen the budget."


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
