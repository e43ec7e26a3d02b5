"""Play changes out on a model of the cluster: the cloud, the controllers and the scheduler."""

from __future__ import annotations

from bisect import insort
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import groupby, islice, zip_longest
from typing import NamedTuple

from terraloom.pools.drain.change import NodeChange
from terraloom.pools.drain.eviction import Refusal, attach_budgets, refusal, without_scale
from terraloom.pools.drain.indexes import NodeIndex, PodIndex, set_of
from terraloom.pools.drain.model import NOW, Budget, Departure, Node, Pod, Template, Workload
from terraloom.pools.drain.neighbours import Neighbours
from terraloom.pools.drain.prospects import Prospects
from terraloom.pools.drain.queue import Queue, Reason
from terraloom.pools.drain.reading import Inventory
from terraloom.pools.drain.scheduler import Scheduler
from terraloom.pools.drain.specs import NODE_NAME, tolerates
from terraloom.pools.drain.waves import Course, Wave


class Block(NamedTuple):
    """A workload's first eviction that one change was refused for good, and how its budget stood then."""

    pod: Pod
    departure: Departure
    refusal: Refusal
    without_scale: Template | None
    # Some pods of the budget that had left and were not back, and why the first could not be placed.
    missing: list[Pod]
    obstacle: str


class Outage(NamedTuple):
    """The moment when a workload lost its last Ready pod."""

    pod: Pod
    departure: Departure


class Rehearsal:
    """Runs when it is made. What happened is in its attributes, and in each pod's `departure` and `node`."""

    def __init__(self, inventory: Inventory, courses: Sequence[Course]) -> None:
        self.blocks: dict[Workload, list[Block]] = {}
        self.outages: dict[Workload, Outage] = {}
        self.lost: dict[Workload, Departure] = {}
        # Each workload that preempts, and its victims.
        self.preempted: dict[Workload, dict[Workload, None]] = defaultdict(dict)
        # Pods that stay on a node which their replacement could not use.
        self.stayed: dict[Pod, NodeChange] = {}
        # Pods of DaemonSets that did not find room at once.
        self.daemon_pods: dict[Pod, NodeChange] = {}

        self._inventory = inventory
        nodes = NodeIndex(inventory.nodes + [node for course in courses for node in course.made])
        pods = PodIndex(inventory.templates)
        attach_budgets(inventory.budgets, pods)
        self.scheduler = Scheduler(nodes, Neighbours(nodes, pods, inventory.templates), inventory.templates)
        self.prospects = Prospects(self.scheduler, inventory, courses)
        self.first_change = courses[0].change
        # Nodes that only an autoscaler would add.
        self.possible = set_of(node for course in courses for node in course.possible)
        self._lowest = min((template.spec.priority for template in inventory.templates), default=0)
        self._round = 0
        self._queue = Queue(self._schedule, self.prospects.could_ever_land)
        self._reasons: dict[object, Reason] = {}
        # For each ordered StatefulSet, its pods that are not Ready, in order.
        self._down: dict[Workload, list[Pod]] = defaultdict(list)
        # Budgets that may allow more than when they were last asked.
        self._refilled: dict[Budget, None] = {}
        # Workloads with no Ready pod at the start, whose replacements will do no better.
        self._ailing: set[Workload] = set()
        self._failures = Counter[Workload]()
        waves = [wave for course in courses for wave in course.waves]
        self._doomed = {node for wave in waves for node in set(wave.leaving).difference(wave.picked)}
        self._start()
        self._run(courses)
        del self._queue  # It refers back to this.

    def _start(self) -> None:
        inventory, scheduler = self._inventory, self.scheduler
        for node in inventory.nodes:
            scheduler.join(node)
        new = scheduler.index.all ^ scheduler.present
        for pod in inventory.pods:
            if pod.origin:
                scheduler.bind(pod, pod.origin)
            else:
                # The real scheduler has found no place for it among the live nodes.
                pod.confined = self.prospects.confinement(pod) & new
                self._queue.add(pod)
            if pod.was_ready:
                self._set_ready(pod)
            elif pod.template.workload.ordered:
                insort(self._down[pod.template.workload], pod, key=_ordinal)
        for budget in inventory.budgets:
            budget.healthy_at_start = budget.healthy
        self._ailing = {each for each in inventory.workloads.values() if not each.ready}

    def _run(self, courses: Sequence[Course]) -> None:
        by_step = sorted(courses, key=lambda course: course.change.step)
        existing = self.scheduler.present | self.possible
        for _, group in groupby(by_step, lambda course: course.change.step):
            together = list(group)
            existing |= set_of(node for course in together for node in course.made)
            hopes: dict[int, int] = {}
            for waves in zip_longest(*(course.waves for course in together)):
                for wave in filter(None, waves):
                    if id(wave.no_home) not in hopes:
                        hopes[id(wave.no_home)] = existing & ~set_of(wave.no_home)
                self._play([(wave, hopes[id(wave.no_home)]) for wave in waves if wave])

    def _play(self, waves: list[tuple[Wave, int]]) -> None:
        scheduler = self.scheduler
        for wave, _ in waves:
            for node in wave.cordoned:
                scheduler.cordon(node)
            for node in wave.joining:
                scheduler.join(node)
                self._start_daemons(node, wave.change, node.static)
        self._queue.wake(pod for wave, _ in waves for node in wave.leaving for pod in node.pods)
        self._settle(thoroughly=any(wave.is_only_batch for wave, _ in waves))
        leaving: dict[Node, Departure] = {}
        for wave, hope in waves:
            width = len(wave.leaving) if wave.is_only_batch else wave.change.at_once
            departure = Departure(wave.change, "deleted", 0, True, hope, width, wave.is_only_batch)
            leaving |= dict.fromkeys(wave.leaving, departure)
            leaving |= dict.fromkeys(wave.picked, departure._replace(is_sure=False))
            for old, new in wave.relabelled:
                self._relabel(old, new, departure._replace(how="tainted", round=self._round))
        if any(wave.relabelled for wave, _ in waves):
            self._settle()
        refused = self._drain({node: why for node, why in leaving.items() if why.change.evict})
        for node, departure in leaving.items():
            node.emptied = True
            scheduler.leave(node)
            deleted = departure._replace(round=self._round)
            for pod in list(node.pods):
                self._remove(pod, deleted._replace(how="forced") if pod in refused else deleted)
        self._settle(thoroughly=any(wave.is_only_batch for wave, _ in waves))

    # The cloud

    def _drain(self, nodes: dict[Node, Departure]) -> set[Pod]:
        """Evict in rounds until one gains nothing. Gives the pods that were refused."""
        held: list[tuple[Pod, Departure]] = []
        queues: dict[Budget, deque[tuple[Pod, Departure]]] = defaultdict(deque)
        self._refilled.clear()
        for node in nodes:
            node.emptied = True
        for node, departure in nodes.items():
            evicted = departure._replace(how="evicted", round=self._round)
            for pod in sorted(node.pods, key=_full_name):
                if pod.template.workload.of_node:
                    continue
                why = refusal(pod)
                if why is None:
                    self._remove(pod, evicted)
                    continue
                held.append((pod, evicted))
                if why is not Refusal.SEVERAL_BUDGETS:
                    queue = queues[pod.template.budgets[0]]
                    (queue.append if pod.ready else queue.appendleft)(held[-1])
        gained = bool(nodes)
        while gained:
            self._settle()
            refilled, self._refilled = self._refilled, {}
            gained = sum(self._ask_again(queues[budget]) for budget in refilled if budget in queues) > 0
        refused = set()
        for pod, departure in held:
            if pod.node in nodes and (why := refusal(pod)):
                refused.add(pod)
                self._note_block(pod, departure, why)
        return refused

    def _ask_again(self, queue: deque[tuple[Pod, Departure]]) -> int:
        """Evict what one budget now allows. The Ready pods come last, and all get the same answer."""
        length, kept = len(queue), []
        while queue:
            pod, departure = entry = queue.popleft()
            if pod.node is None or not pod.node.emptied:
                continue
            if refusal(pod) is None:
                self._remove(pod, departure._replace(round=self._round))
                continue
            kept.append(entry)
            if pod.ready:
                break
        queue.extendleft(reversed(kept))
        return length - len(queue)

    def _note_block(self, pod: Pod, departure: Departure, why: Refusal) -> None:
        blocks = self.blocks.setdefault(pod.template.workload, [])
        if all(each.departure.change is not departure.change for each in blocks):
            budget = pod.template.budgets[0]
            missing = list(islice(budget.missing, 10))
            waiting = next((each for each in missing if each.exists and not each.node), None)
            obstacle = self.prospects.obstacle(waiting, departure.hope) if waiting else ""
            blocks.append(Block(pod, departure, why, without_scale(budget), missing, obstacle))

    def _relabel(self, old: Node, new: Node, departure: Departure) -> None:
        scheduler = self.scheduler
        scheduler.leave(old)
        scheduler.join(new)
        evicting = [taint for taint in new.taints if taint.effect == "NoExecute" and taint not in old.taints]
        for pod in list(old.pods):
            workload, reach = pod.template.workload, scheduler.reach(pod.template)
            scheduler.unbind(pod, old)
            scheduler.bind(pod, new)
            lasting = [each for each in pod.template.spec.placement.tolerations if not each.expires]
            is_unwelcome = not all(tolerates(lasting, taint) for taint in evicting)
            if workload.kind == "static":
                continue
            if is_unwelcome or (workload.of_node and not reach.labelled & new.bit):
                self._remove(pod, departure)
            elif not workload.of_node and not reach.nodes & new.bit:
                self.stayed[pod] = departure.change
        self._start_daemons(new, departure.change, ())

    # The controllers

    def _start_daemons(self, node: Node, change: NodeChange, static: Iterable[Template]) -> None:
        self._queue.has_new_room = True
        scheduler, running = self.scheduler, {pod.template.workload for pod in node.pods}
        wanted = [each for each in self._inventory.daemons if scheduler.reach(each).nodes & node.bit]
        for template in (*static, *wanted):
            if template.workload in running:
                continue
            pod = Pod(node.name, template, None, False, True, confined=node.bit)
            template.pods.append(pod)
            fits = all(node.free[resource] >= amount for resource, amount in template.spec.requests)
            if fits and not scheduler.neighbours.rules(template):
                self._land(pod, node)
            elif template.workload.kind == "DaemonSet":
                self.daemon_pods[pod] = change
                self._schedule(pod)

    def _remove(self, pod: Pod, departure: Departure) -> None:
        """The pod goes, and its controller does what it does."""
        node, template = pod.node, pod.template
        if node is None:
            return
        workload = template.workload
        self.scheduler.unbind(pod, node)
        pod.exists, pod.started = False, NOW
        if not node.cordoned:
            self._queue.has_new_room = True
        if pod.ready:
            if workload.ordered:
                insort(self._down[workload], pod, key=_ordinal)
            pod.ready = False
            workload.ready -= 1
            for budget in template.budgets:
                budget.healthy -= 1
                if not workload.of_node:
                    budget.missing[pod] = None
            if not workload.ready and not workload.of_node and workload not in self._ailing:
                self.outages.setdefault(workload, Outage(pod, departure))
        elif template.budgets:
            self._refilled |= dict.fromkeys(template.budgets)
        if workload.of_node:
            if departure.how == "preempted" and workload.kind == "DaemonSet":
                pod.exists, pod.confined, self.daemon_pods[pod] = True, node.bit, departure.change
            return
        if pod.departure is None:
            pod.departure = departure
            pod.confined = self.prospects.confinement(pod)
        if workload.retries is not None:
            self._failures[workload] += 1
            if self._failures[workload] > workload.retries:
                self._give_up(workload, departure)
                return
        if workload.ordered:
            self._make_next(workload)
        else:
            pod.exists = True
            self._queue.add(pod)

    def _give_up(self, workload: Workload, departure: Departure) -> None:
        if workload not in self.lost:
            # Pods that are moved twice, or preempted, use up retries too, but only by chance.
            doomed = sum(pod.origin in self._doomed for pod in workload.pods)
            is_sure = departure.how == "tainted" or doomed > (workload.retries or 0)
            self.lost[workload] = departure._replace(is_sure=is_sure)
            for pod in workload.pods:
                self._remove(pod, departure)
                pod.exists = False
                self._refilled |= dict.fromkeys(pod.template.budgets)

    def _make_next(self, workload: Workload) -> None:
        first = next(iter(self._down[workload]), None)
        if first and not first.exists:
            first.exists = True
            self._queue.add(first)

    def _land(self, pod: Pod, node: Node) -> None:
        self.scheduler.bind(pod, node)
        workload = pod.template.workload
        if not workload.of_node:
            workload.hosts |= node.bit
        if workload in self._ailing and pod.origin:
            return
        pod.running = True
        self._set_ready(pod)
        if workload.ordered:
            self._down[workload].remove(pod)
            self._make_next(workload)

    def _set_ready(self, pod: Pod) -> None:
        pod.ready = True
        pod.template.workload.ready += 1
        for budget in pod.template.budgets:
            budget.healthy += 1
            budget.missing.pop(pod, None)
            self._refilled[budget] = None

    # The scheduler

    def _settle(self, *, thoroughly: bool = False) -> None:
        """Schedule until nothing more can land. That ends a round."""
        self._queue.run(thoroughly)
        self._round += 1

    def _schedule(self, pod: Pod) -> Reason | None:
        """Place a pod, or say what it waits for."""
        scheduler, template = self.scheduler, pod.template
        spec, workload = template.spec, template.workload
        if not workload.hosts and not workload.of_node:
            workload.hosts = set_of(each.node for each in workload.pods if each.node)
        if workload.node_name:
            allowed = scheduler.index.domains(NODE_NAME).get(workload.node_name, 0) & scheduler.present
        else:
            allowed = scheduler.allowed(pod)
        rules = scheduler.neighbours.rules(template)
        node = scheduler.choose(template, scheduler.sociable(rules, allowed) if rules else allowed)
        if node is None and spec.preempts and spec.priority > self._lowest and allowed:
            node = self._preempt(pod, allowed)
        if node:
            self._land(pod, node)
            return None
        is_other_pods = bool(rules and scheduler.choose(template, allowed))
        key = (template, pod.confined, is_other_pods)
        if key not in self._reasons:
            needs = (spec.requests, spec.placement, spec.priority, spec.preempts, workload.node_name)
            shared = key if is_other_pods else (needs, pod.confined)
            self._reasons[key] = self._reasons.setdefault(shared, Reason(is_other_pods))
        return self._reasons[key]

    def _preempt(self, pod: Pod, allowed: int) -> Node | None:
        found = self.scheduler.preempt(pod, allowed)
        if found is None:
            return None
        node, victims = found
        change = pod.departure.change if pod.departure else self.prospects.maker(node)
        departure = Departure(change, "preempted", self._round, False, self.scheduler.index.all, 1, False)
        for victim in victims:
            self.preempted[pod.template.workload][victim.template.workload] = None
            self._remove(victim, departure)
        return node


def _full_name(pod: Pod) -> tuple[str, str]:
    return pod.template.workload.namespace, pod.name


def _ordinal(pod: Pod) -> tuple[int, str]:
    return len(pod.name), pod.name
