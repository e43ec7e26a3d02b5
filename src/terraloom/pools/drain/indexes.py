"""Find nodes and pods by their labels, without looking at each one.

A set of nodes is an integer with one bit for each node, so a filter over thousands of them is one `&`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from terraloom.pools.drain.model import Node, Template
from terraloom.pools.drain.specs import (
    CORDON,
    NODE_NAME,
    Alternatives,
    Placement,
    PodTerm,
    Requirement,
    Selector,
    selects,
    tolerates,
)

_Key = TypeVar("_Key", bound=Hashable)
_NAMESPACE_NAME = "kubernetes.io/metadata.name"


class Reach(NamedTuple):
    """The nodes that a placement allows: by labels, by taints, and by both."""

    labelled: int
    tolerated: int
    nodes: int
    ignores_cordon: bool
    # Sets that the scheduler prefers, the strongest first.
    preferred: tuple[int, ...]


def set_of(nodes: Iterable[Node]) -> int:
    found = 0
    for node in nodes:
        found |= node.bit
    return found


class NodeIndex:
    """Every node that exists at some time in a rehearsal."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.all = (1 << len(nodes)) - 1
        for number, node in enumerate(nodes):
            node.bit = 1 << number
        self.tainted = self.group(lambda node: node.taints)
        self._domains: dict[str, dict[str, int]] = {}
        self._meeting: dict[Requirement, int] = {}
        self._reaches: dict[Placement, Reach] = {}

    def members(self, nodes: int) -> Iterator[Node]:
        while nodes:
            node = self.nodes[nodes.bit_length() - 1]
            nodes ^= node.bit
            yield node

    def group(self, keys: Callable[[Node], Iterable[_Key]]) -> dict[_Key, int]:
        """The nodes that have each key."""
        groups: dict[_Key, int] = {}
        for node in self.nodes:
            for key in keys(node):
                groups[key] = groups.get(key, 0) | node.bit
        return groups

    def domains(self, key: str) -> dict[str, int]:
        """The nodes that have each value of a label."""
        if key not in self._domains:
            self._domains[key] = self.group(
                lambda node: (
                    [node.name] if key == NODE_NAME else [node.labels[key]] if key in node.labels else []
                )
            )
        return self._domains[key]

    def having(self, key: str) -> int:
        return self.meeting(Requirement(key, "Exists", ()))

    def meeting(self, requirement: Requirement) -> int:
        if requirement not in self._meeting:
            key, operator, values = requirement
            domains = self.domains(key)
            if operator in ("NotIn", "DoesNotExist"):
                opposite = Requirement(key, "In" if operator == "NotIn" else "Exists", values)
                found = self.all ^ self.meeting(opposite)
            else:
                accepted = set(values) if operator == "In" else filter(requirement.accepts, domains)
                found = sum(domains.get(value, 0) for value in accepted)
            self._meeting[requirement] = found
        return self._meeting[requirement]

    def selected(self, selector: Selector) -> int:
        found = self.all
        for requirement in selector:
            found &= self.meeting(requirement)
        return found

    def any_of(self, alternatives: Alternatives | None) -> int:
        if alternatives is None:
            return self.all
        found = 0
        for selector in alternatives:
            found |= self.selected(selector)
        return found

    def reach(self, placement: Placement) -> Reach:
        known = self._reaches.get(placement)
        if known is None:
            labelled = self.selected(placement.selector) & self.any_of(placement.affinity)
            tolerated = welcome = self.all
            for taint, nodes in self.tainted.items():
                if not tolerates(placement.tolerations, taint):
                    if taint.effect == "PreferNoSchedule":
                        welcome &= ~nodes
                    else:
                        tolerated &= ~nodes
            preferred = (welcome, *map(self.selected, placement.preferences))
            known = self._reaches[placement] = Reach(
                labelled,
                tolerated,
                labelled & tolerated,
                tolerates(placement.tolerations, CORDON),
                tuple(each for each in preferred if each != self.all),
            )
        return known


class PodIndex:
    def __init__(self, templates: list[Template]) -> None:
        # None stands for every namespace.
        self._in: dict[str | None, list[Template]] = defaultdict(list, {None: templates})
        for template in templates:
            self._in[template.workload.namespace].append(template)
        self._by_label: dict[tuple[str | None, str], dict[str | None, list[Template]]] = {}

    def selected(self, namespace: str | None, selector: Selector | None) -> list[Template]:
        if selector is None:
            return []
        fewest = [self._in[namespace]]
        for key, operator, values in selector:
            if operator == "In":
                by_value = self._with_label(namespace, key)
                parts = [by_value[value] for value in dict.fromkeys(values)]
                if len(selector) == 1:
                    return [each for part in parts for each in part]
                fewest = min(fewest, parts, key=lambda lists: sum(map(len, lists)))
        return [each for part in fewest for each in part if selects(selector, each.labels)]

    def matching(self, term: PodTerm) -> list[Template]:
        if term.namespace_selector is None:
            return [
                each for name in dict.fromkeys(term.namespaces) for each in self.selected(name, term.selector)
            ]
        # The list has no namespaces, so of their labels only the name is known. Any other is taken to match.
        by_name = tuple(each for each in term.namespace_selector if each.key == _NAMESPACE_NAME)
        return [
            each
            for each in self.selected(None, term.selector)
            if (name := each.workload.namespace) in term.namespaces
            or selects(by_name, {_NAMESPACE_NAME: name})
        ]

    def _with_label(self, namespace: str | None, key: str) -> dict[str | None, list[Template]]:
        by_value = self._by_label.get((namespace, key))
        if by_value is None:
            by_value = self._by_label[namespace, key] = defaultdict(list)
            for template in self._in[namespace]:
                by_value[template.labels.get(key)].append(template)
        return by_value
