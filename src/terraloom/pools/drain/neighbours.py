"""The scheduler's filters that depend on other pods: affinity, anti-affinity and topology spread."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from terraloom.pools.drain.indexes import NodeIndex, PodIndex
from terraloom.pools.drain.model import Node, Template
from terraloom.pools.drain.specs import PodTerm, Selector, Spread, selects


class Tally:
    """How many of some pods are in each domain of a topology, counting only those on `nodes`."""

    __slots__ = ("_domains", "counts", "index", "keyed", "levels", "nodes", "skips_cordoned", "topology")

    def __init__(self, index: NodeIndex, topology: str, nodes: int | None, skips_cordoned: bool) -> None:
        self.topology, self.nodes, self.skips_cordoned = topology, nodes, skips_cordoned
        self.index, self._domains = index, index.domains(topology)
        self.keyed = index.having(topology)
        self.counts: dict[str, int] = {}
        # For each count, the nodes of the domains that have it.
        self.levels = {0: self.keyed}

    def add(self, node: Node, pods: int) -> None:
        value = node.labels.get(self.topology)
        if value is None or (self.skips_cordoned and node.cordoned):
            return
        if self.nodes is not None and not self.nodes & node.bit:
            return
        before, domain, levels = self.counts.get(value, 0), self._domains[value], self.levels
        after = self.counts[value] = before + pods
        if left := levels.pop(before) ^ domain:
            levels[before] = left
        levels[after] = levels[after] | domain if after in levels else domain

    def cordon(self, node: Node) -> None:
        """One of the pods is on a node that is about to be cordoned."""
        if self.skips_cordoned:
            self.add(node, -1)

    def domain(self, node: Node) -> int:
        return self._domains[node.labels[self.topology]]

    @property
    def occupied(self) -> int:
        return self.keyed ^ self.levels.get(0, 0)


class Rules(NamedTuple):
    """One template's filters."""

    apart: list[Tally]
    together: list[Tally]
    # The first of a group that wants to be together may go anywhere.
    may_be_first: bool
    # With each, 1 if the pod itself counts.
    spreads: list[tuple[Spread, Tally, int]]


class Neighbours:
    def __init__(self, nodes: NodeIndex, pods: PodIndex, templates: Iterable[Template]) -> None:
        self._nodes, self._pods = nodes, pods
        self._tallies: dict[tuple[object, ...], Tally] = {}
        self._rules: dict[Template, Rules | None] = {}
        self._selected: dict[tuple[str, Selector | None], _Group] = {}
        self._groups: dict[tuple[Template, ...], _Group] = {}
        holders: dict[PodTerm, list[Template]] = defaultdict(list)
        for template in templates:
            for term in template.spec.repelled:
                holders[term].append(template)
        self._matching = {term: self._group(pods.matching(term)) for term in holders}
        # Anti-affinity works both ways: a pod also stays away from those that do not want it.
        self._unwanted_by: dict[Template, list[tuple[_Group, str]]] = defaultdict(list)
        for term, owners in holders.items():
            group = self._group(owners)
            for template in self._matching[term].templates:
                self._unwanted_by[template].append((group, term.topology))

    def rules(self, template: Template) -> Rules | None:
        """None if no other pod has a say in where these go."""
        if template not in self._rules:
            spec = template.spec
            is_free = not (spec.repelled or spec.attracted or spec.spreads or template in self._unwanted_by)
            self._rules[template] = None if is_free else self._compile(template)
        return self._rules[template]

    def _compile(self, template: Template) -> Rules:
        spec = template.spec
        avoided = [(self._matching[term], term.topology) for term in spec.repelled]
        apart = [self._tally(*each) for each in dict.fromkeys(avoided + self._unwanted_by.get(template, []))]
        together, may_be_first = [], False
        if spec.attracted:
            # Only a pod that matches every term counts, for any of them.
            first, *others = map(self._pods.matching, spec.attracted)
            wanted = set(first).intersection(*others)
            group = self._group([each for each in first if each in wanted])
            together = [self._tally(group, term.topology) for term in spec.attracted]
            may_be_first = template in wanted
        return Rules(apart, together, may_be_first, [self._spread(template, each) for each in spec.spreads])

    def _spread(self, template: Template, spread: Spread) -> tuple[Spread, Tally, int]:
        reach, nodes = self._nodes.reach(template.spec.placement), self._nodes.all
        for each in template.spec.spreads:
            nodes &= self._nodes.having(each.topology)
        if spread.honours_affinity:
            nodes &= reach.labelled
        if spread.honours_taints:
            nodes &= reach.tolerated
        # Here an empty selector counts no pods.
        key = (template.workload.namespace, spread.selector or None)
        if key not in self._selected:
            self._selected[key] = self._group(self._pods.selected(*key))
        skips_cordoned = spread.honours_taints and not reach.ignores_cordon
        tally = self._tally(self._selected[key], spread.topology, nodes, skips_cordoned)
        return spread, tally, spread.selector is not None and selects(spread.selector, template.labels)

    def _group(self, templates: Sequence[Template]) -> _Group:
        return self._groups.setdefault(tuple(templates), _Group(templates))

    def _tally(self, group: _Group, topology: str, nodes: int | None = None, skips: bool = False) -> Tally:
        key = (group, topology, nodes, skips)
        if key not in self._tallies:
            tally = self._tallies[key] = Tally(self._nodes, topology, nodes, skips)
            for template in group.templates:
                template.counters.append(tally)
                for pod in template.pods:
                    if pod.node:
                        tally.add(pod.node, 1)
        return self._tallies[key]


class _Group:
    """Templates that are counted together. Rules that pick the same ones share their tallies."""

    def __init__(self, templates: Sequence[Template]) -> None:
        self.templates = templates


def kept_apart(rules: Rules, nodes: int) -> int:
    for tally in rules.apart:
        nodes ^= nodes & tally.occupied
    return nodes


def kept_together(rules: Rules, nodes: int) -> int:
    is_first = rules.may_be_first and not any(tally.occupied for tally in rules.together)
    for tally in rules.together:
        nodes &= tally.keyed if is_first else tally.occupied
    return nodes


def kept_spread(rules: Rules, nodes: int, present: int, uncordoned: int) -> int:
    """A cordoned node's domain still counts, unless the constraint honours taints."""
    for spread, tally, itself in rules.spreads:
        assert tally.nodes is not None
        counted = tally.nodes & (uncordoned if tally.skips_cordoned else present)
        least = None if spread.min_domains == 1 or _has_domains(tally, counted, spread.min_domains) else 0
        allowed = 0
        for count in sorted(tally.levels):
            if least is None:
                if not tally.levels[count] & counted:
                    continue
                least = count
            if count + itself - least > spread.max_skew:
                break
            allowed |= tally.levels[count]
        nodes &= allowed
    return nodes


def _has_domains(tally: Tally, nodes: int, wanted: int) -> bool:
    for _ in range(wanted):
        if not nodes:
            return False
        nodes ^= nodes & tally.domain(next(tally.index.members(nodes)))
    return True
