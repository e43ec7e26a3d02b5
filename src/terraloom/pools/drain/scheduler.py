"""A model of kube-scheduler: its filters exactly, its preferences roughly, and preemption."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import TypeAlias

from terraloom.pools.drain.indexes import NodeIndex, Reach
from terraloom.pools.drain.model import Budget, Node, Pod, Template, Workload
from terraloom.pools.drain.neighbours import Neighbours, Rules, kept_apart, kept_spread, kept_together
from terraloom.pools.drain.specs import HOST_PORT, WHOLE_PORT, ZONE

Request: TypeAlias = tuple[str, int]

_BOUNDLESS = 10**30
_SCORE_BITS = 7
_FEW_PODS = 6
# The real scheduler, too, weighs only a sample of a large cluster's nodes for preemption.
_PREEMPTION_SAMPLE = 2_000


def capacity(node: Node, resource: str) -> int:
    if resource.startswith(HOST_PORT):
        return WHOLE_PORT
    return node.allocatable.get(resource, _BOUNDLESS if node.boundless else 0)


class Scheduler:
    def __init__(self, index: NodeIndex, neighbours: Neighbours, templates: Iterable[Template]) -> None:
        self.index, self.neighbours = index, neighbours
        # The nodes that have been there at some time, those that are now, and those that take any pod.
        self.joined = self.present = self.uncordoned = 0
        self._resources = {"cpu", "memory"}.union(*(dict(each.spec.requests) for each in templates))
        self._zones = index.domains(ZONE)
        self._reaches: dict[Template, Reach] = {}
        # For each request, the nodes not yet seen to be too full for it; and those requests for each node.
        self._roomy: dict[Request, int] = {}
        self._too_full: dict[Node, list[Request]] = defaultdict(list)
        # How empty each node is, as a binary number: for each digit, the nodes that have it set.
        self._digits = [0] * _SCORE_BITS
        self._scores: dict[Node, int] = {}
        self._unscored: set[Node] = set()
        # For each size and priority of pod, the nodes where preempting makes too little room.
        self._no_victims: dict[tuple[object, ...], int] = defaultdict(int)

    def join(self, node: Node) -> None:
        node.free = {resource: capacity(node, resource) for resource in self._resources}
        self.joined |= node.bit
        self.present |= node.bit
        if not node.cordoned:
            self.uncordoned |= node.bit
        self._unscored.add(node)

    def cordon(self, node: Node) -> None:
        for pod in node.pods:
            for counter in pod.template.counters:
                counter.cordon(node)
        node.cordoned = True
        self.uncordoned &= ~node.bit

    def leave(self, node: Node) -> None:
        self.present &= ~node.bit
        self.uncordoned &= ~node.bit

    def bind(self, pod: Pod, node: Node) -> None:
        template, free = pod.template, node.free
        pod.node, node.pods[pod] = node, None
        for resource, amount in template.spec.requests:
            free[resource] -= amount
        for counter in template.counters:
            counter.add(node, 1)
        self._unscored.add(node)

    def unbind(self, pod: Pod, node: Node) -> None:
        template, free = pod.template, node.free
        pod.node = None
        del node.pods[pod]
        for resource, amount in template.spec.requests:
            free[resource] += amount
        for counter in template.counters:
            counter.add(node, -1)
        self._unscored.add(node)
        if node in self._too_full:
            for request in self._too_full.pop(node):
                self._roomy[request] |= node.bit

    def reach(self, template: Template) -> Reach:
        known = self._reaches.get(template)
        if known is None:
            known = self._reaches[template] = self.index.reach(template.spec.placement)
        return known

    def allowed(self, pod: Pod) -> int:
        """The nodes that labels, taints, cordons and volumes allow now."""
        reach = self.reach(pod.template)
        nodes = reach.nodes & (self.present if reach.ignores_cordon else self.uncordoned)
        return nodes if pod.confined == -1 else nodes & pod.confined

    def sociable(self, rules: Rules, nodes: int) -> int:
        """Those of the nodes that other pods allow."""
        if rules.apart:
            nodes = kept_apart(rules, nodes)
        if rules.together:
            nodes = kept_together(rules, nodes)
        return kept_spread(rules, nodes, self.present, self.uncordoned) if rules.spreads else nodes

    def choose(self, template: Template, nodes: int) -> Node | None:
        """The best of the nodes with room: preferred, away from the workload's other pods, and emptiest."""
        requests, roomy = template.spec.requests, self._roomy
        if roomy:
            for request in requests:
                if request in roomy:
                    nodes &= roomy[request]
        while nodes:
            best = nodes
            if nodes.bit_count() > 1:
                for preferred in self.reach(template).preferred:
                    best = best & preferred or best
                best = best ^ (best & self._zones_of(template.workload)) or best
                best = best ^ (best & template.workload.hosts) or best
                if self._unscored:
                    self._score()
                for digit in self._digits:
                    best = best & digit or best
            node = self.index.nodes[best.bit_length() - 1]
            for request in requests:
                if node.free[request[0]] < request[1]:
                    self._note_full(node, request)
                    break
            else:
                return node
            nodes ^= node.bit
        return None

    def _zones_of(self, workload: Workload) -> int:
        """The nodes of the zones where it has a pod. A large workload has one in all of them anyway."""
        zones = 0
        if len(workload.pods) <= _FEW_PODS:
            for pod in workload.pods:
                if pod.node:
                    zones |= self._zones.get(pod.node.labels.get(ZONE, ""), 0)
        return zones

    def has_room(self, request: Request, nodes: int) -> bool:
        for node in self.index.members(nodes & self._roomy.get(request, -1)):
            if node.free[request[0]] >= request[1]:
                return True
            self._note_full(node, request)
        return False

    def _note_full(self, node: Node, request: Request) -> None:
        self._roomy[request] = self._roomy.get(request, self.index.all) & ~node.bit
        self._too_full[node].append(request)

    def _score(self) -> None:
        digits, top = self._digits, 2**_SCORE_BITS - 1
        for node in self._unscored:
            size, free = node.allocatable, node.free
            if "cpu" in size and "memory" in size:
                share = (free["cpu"] / (size["cpu"] or 1) + free["memory"] / (size["memory"] or 1)) / 2
            else:
                share = 1 / (1 + len(node.pods))
            score = int(share * top) if share > 0 else 0
            changed, self._scores[node] = score ^ self._scores.get(node, 0), score
            while changed:
                place = changed.bit_length()
                digits[-place] ^= node.bit
                changed ^= 1 << place - 1
        self._unscored.clear()

    def preempt(self, pod: Pod, nodes: int) -> tuple[Node, list[Pod]] | None:
        """The node where pods of lower priority can make room at the least cost, and those pods."""
        template = pod.template
        rules = self.neighbours.rules(template)
        key = (template.spec.requests, template.spec.priority)
        if rules:
            nodes = kept_spread(rules, kept_together(rules, nodes), self.present, self.uncordoned)
        nodes &= ~self._no_victims[key]
        options = (
            option
            for node in self.index.members(nodes)
            if (option := self._victims(template, node, rules, key))
        )
        sample = max(2, _PREEMPTION_SAMPLE // len(self.index.nodes))
        best = min(islice(options, sample), key=lambda option: option[0], default=None)
        return best and best[1:]

    def _victims(
        self, template: Template, node: Node, rules: Rules | None, key: tuple[object, ...]
    ) -> tuple[tuple[int, ...], Node, list[Pod]] | None:
        priority = template.spec.priority
        lower = [pod for pod in reversed(node.pods) if pod.template.spec.priority < priority]
        spare = {resource: node.free[resource] - amount for resource, amount in template.spec.requests}
        for pod in lower:
            for resource, amount in pod.template.spec.requests:
                if resource in spare:
                    spare[resource] += amount
        if min(spare.values()) < 0:
            self._no_victims[key] |= node.bit
            return None
        victims: list[Pod] = []
        for tally in rules.apart if rules else ():
            in_the_way = [pod for pod in lower if tally in pod.template.counters]
            if tally.topology in node.labels:
                if tally.counts.get(node.labels[tally.topology], 0) > len(in_the_way):
                    return None
                victims += [pod for pod in in_the_way if pod not in victims]
        # Spare as many as fit, first those whose budget would be broken, then by priority and age.
        lower.sort(key=lambda pod: (-pod.template.spec.priority, pod.started))
        guarded = _over_budget(lower)
        for pod in sorted(lower, key=lambda pod: pod not in guarded):
            taken = [request for request in pod.template.spec.requests if request[0] in spare]
            if pod in victims:
                continue
            if any(spare[resource] < amount for resource, amount in taken):
                victims.append(pod)
                continue
            for resource, amount in taken:
                spare[resource] -= amount
        priorities = [pod.template.spec.priority for pod in victims]
        cost = (len(guarded.intersection(victims)), max(priorities, default=0), len(victims), sum(priorities))
        return cost, node, victims


def _over_budget(pods: Iterable[Pod]) -> set[Pod]:
    spent: dict[Budget, int] = defaultdict(int)
    over = set()
    for pod in pods:
        for budget in pod.template.budgets:
            spent[budget] += 1
            if spent[budget] > budget.healthy - budget.desired:
                over.add(pod)
    return over
