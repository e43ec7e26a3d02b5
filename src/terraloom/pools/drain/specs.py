"""The parts of a pod's spec that decide where it may run. Nothing else of a spec is kept."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from math import ceil
from typing import Any, NamedTuple, TypeAlias

Json: TypeAlias = Mapping[str, Any]
Labels: TypeAlias = Mapping[str, str]

ZONE = "topology.kubernetes.io/zone"
# Stands for `matchFields` on a node's name. No real label can have this key.
NODE_NAME = "the name"
HOST_PORT = "host port "
# A port is a resource of this size. A pod takes all of it, or one part if it binds a single address.
WHOLE_PORT = 1024

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
_QUANTITY = re.compile(r"(\+?[0-9.]{1,40}(?:[eE][-+]?[0-9]{1,2})?)([KMGTPE]i|[numkMGTPE]?)")
_UNITS = {unit: Fraction(1000) ** power for power, unit in enumerate([*"num", "", *"kMGTPE"], -3)}
_UNITS |= {f"{unit}i": Fraction(1024**power) for power, unit in enumerate("KMGTPE", 1)}


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...]

    def accepts(self, value: str | None) -> bool:
        """Whether a label with this value, or None for no such label, meets the requirement."""
        if self.operator in ("In", "NotIn"):
            return (value in self.values) == (self.operator == "In")
        if self.operator in ("Exists", "DoesNotExist"):
            return (value is not None) == (self.operator == "Exists")
        try:
            difference = int(value or "") - int(self.values[0])
        except (ValueError, IndexError):
            return False
        return difference > 0 if self.operator == "Gt" else difference < 0

    def __str__(self) -> str:
        forms = {"In": "{}={}", "NotIn": "{}!={}", "Exists": "{}", "DoesNotExist": "!{}", "Gt": "{}>{}"}
        return forms.get(self.operator, "{}<{}").format(self.key, "|".join(self.values))


# All of its requirements hold, so an empty one takes everything.
Selector: TypeAlias = tuple[Requirement, ...]
# Any one of its selectors holds.
Alternatives: TypeAlias = tuple[Selector, ...]


def selects(selector: Selector, labels: Labels) -> bool:
    return all(each.accepts(labels.get(each.key)) for each in selector)


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return f"{self.key}{'=' * bool(self.value)}{self.value}:{self.effect}"


CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


class Toleration(NamedTuple):
    key: str
    # None takes any value.
    value: str | None
    effect: str
    expires: bool


def tolerates(tolerations: Iterable[Toleration], taint: Taint) -> bool:
    return any(
        key in ("", taint.key) and value in (None, taint.value) and effect in ("", taint.effect)
        for key, value, effect, _ in tolerations
    )


class Placement(NamedTuple):
    """What a pod asks of a node's labels and taints."""

    selector: Selector
    affinity: Alternatives | None
    # The heaviest first.
    preferences: tuple[Selector, ...]
    tolerations: tuple[Toleration, ...]


class PodTerm(NamedTuple):
    """Pods to be with, or away from, within the nodes that share a value of `topology`."""

    selector: Selector | None
    namespaces: tuple[str, ...]
    namespace_selector: Selector | None
    topology: str


class Spread(NamedTuple):
    """A topology spread constraint that the scheduler must keep."""

    selector: Selector | None
    topology: str
    max_skew: int
    min_domains: int
    honours_affinity: bool
    honours_taints: bool


class Spec(NamedTuple):
    # In thousandths of each resource's unit.
    requests: tuple[tuple[str, int], ...]
    placement: Placement
    attracted: tuple[PodTerm, ...]
    repelled: tuple[PodTerm, ...]
    spreads: tuple[Spread, ...]
    priority: int
    preempts: bool
    # The kinds of its volumes that go with the node.
    scratch: tuple[str, ...]


def read_spec(spec: Json, namespace: str, labels: Labels) -> Spec:
    affinity = spec.get("affinity") or {}
    nodes = affinity.get("nodeAffinity") or {}
    preferred = sorted(nodes.get(_PREFERRED) or (), key=lambda term: -term["weight"])
    placement = Placement(
        _equalities(spec.get("nodeSelector")),
        read_alternatives(nodes.get(_REQUIRED)),
        tuple(_node_term(term["preference"]) for term in preferred),
        tuple(map(_toleration, spec.get("tolerations") or ())),
    )
    volumes = spec.get("volumes") or ()
    return Spec(
        tuple(_requests(spec).items()),
        placement,
        _pod_terms(affinity.get("podAffinity"), namespace, labels),
        _pod_terms(affinity.get("podAntiAffinity"), namespace, labels),
        tuple(_spreads(spec.get("topologySpreadConstraints") or (), labels)),
        int(spec.get("priority") or 0),
        spec.get("preemptionPolicy") != "Never",
        tuple({kind: None for each in volumes for kind in ("emptyDir", "hostPath") if kind in each}),
    )


def read_selector(selector: Json | None) -> Selector | None:
    """None, for a missing selector, takes nothing."""
    if selector is None:
        return None
    return _equalities(selector.get("matchLabels")) + _expressions(selector.get("matchExpressions"))


def read_alternatives(node_selector: Json | None) -> Alternatives | None:
    if not node_selector:
        return None
    # A term that asks for nothing matches no node.
    return tuple(filter(None, map(_node_term, node_selector["nodeSelectorTerms"] or ())))


def read_taints(taints: Iterable[Json] | None) -> tuple[Taint, ...]:
    return tuple(
        Taint(str(one["key"]), str(one.get("value") or ""), str(one["effect"])) for one in taints or ()
    )


def read_amounts(amounts: Json | None) -> dict[str, int]:
    return {name: _thousandths(amount) for name, amount in amounts.items()} if amounts else {}


def describe_amount(resource: str, amount: int) -> str:
    if resource.startswith(HOST_PORT):
        return resource
    if resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-"):
        return f"{amount / 1000 / 2**30:.4g}Gi of {resource}"
    return "a pod slot" if resource == "pods" else f"{amount / 1000:g} {resource}"


@lru_cache(maxsize=4096)
def _thousandths(quantity: object) -> int:
    parts = _QUANTITY.fullmatch(str(quantity))
    if not parts:
        raise ValueError("not a quantity")
    return ceil(Fraction(parts[1]) * _UNITS[parts[2]] * 1000)


def _equalities(labels: Json | None) -> Selector:
    return tuple([Requirement(key, "In", (str(value),)) for key, value in labels.items()]) if labels else ()


def _expressions(expressions: Iterable[Json] | None, key: str = "") -> Selector:
    found = []
    for each in expressions or ():
        if each["operator"] not in _OPERATORS:
            raise ValueError("not an operator")
        values = tuple(map(str, each.get("values") or ()))
        found.append(Requirement(key or str(each["key"]), each["operator"], values))
    return tuple(found)


def _node_term(term: Json) -> Selector:
    return _expressions(term.get("matchExpressions")) + _expressions(term.get("matchFields"), NODE_NAME)


def _toleration(written: Json) -> Toleration:
    get = written.get
    value = None if get("operator") == "Exists" else str(get("value") or "")
    return Toleration(str(get("key") or ""), value, str(get("effect") or ""), "tolerationSeconds" in written)


def _own_selector(rule: Json, labels: Labels) -> Selector | None:
    """A rule's selector, narrowed by the pod's own values of the labels that it names."""
    selector = read_selector(rule.get("labelSelector"))
    if selector is not None:
        for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")):
            for key in rule.get(field) or ():
                if key in labels:
                    selector += (Requirement(key, operator, (labels[key],)),)
    return selector


def _pod_terms(affinity: Json | None, namespace: str, labels: Labels) -> tuple[PodTerm, ...]:
    terms = []
    for term in (affinity and affinity.get(_REQUIRED)) or ():
        others = read_selector(term.get("namespaceSelector"))
        namespaces = tuple(map(str, term.get("namespaces") or ([namespace] if others is None else [])))
        terms.append(PodTerm(_own_selector(term, labels), namespaces, others, str(term["topologyKey"])))
    return tuple(terms)


def _spreads(constraints: Iterable[Json], labels: Labels) -> Iterator[Spread]:
    for each in constraints:
        if each["whenUnsatisfiable"] == "DoNotSchedule":
            yield Spread(
                _own_selector(each, labels),
                str(each["topologyKey"]),
                int(each["maxSkew"]),
                int(each.get("minDomains") or 1),
                each.get("nodeAffinityPolicy") != "Ignore",
                each.get("nodeTaintsPolicy") == "Honor",
            )


def _requests(spec: Json) -> dict[str, int]:
    """The containers and sidecars together, or else the most that the pod holds while it starts."""
    total, starting = {"pods": 1000}, dict[str, int]()
    lasting = list(spec["containers"])
    for container in spec.get("initContainers") or ():
        if container.get("restartPolicy") == "Always":
            _add(total, _asked(container))
            lasting.append({"ports": container.get("ports")})
        else:
            for name, amount in _asked(container).items():
                starting[name] = max(starting.get(name, 0), total.get(name, 0) + amount)
    for container in lasting:
        _add(total, _asked(container))
        for port in container.get("ports") or ():
            if number := port.get("hostPort"):
                name = f"{HOST_PORT}{int(number)}/{port.get('protocol') or 'TCP'}"
                if port.get("hostIP") in (None, "", "0.0.0.0"):
                    total[name] = WHOLE_PORT
                else:
                    total |= {name: total.get(name, 1), f"{name} on {port['hostIP']}": WHOLE_PORT}
    for name, amount in starting.items():
        total[name] = max(total.get(name, 0), amount)
    total |= read_amounts((spec.get("resources") or {}).get("requests"))
    _add(total, read_amounts(spec.get("overhead")))
    return {name: amount for name, amount in total.items() if amount}


def _asked(container: Json) -> dict[str, int]:
    resources = container.get("resources")
    # The API server fills in requests from limits for a pod, but not for a DaemonSet's template.
    return (
        read_amounts((resources.get("limits") or {}) | (resources.get("requests") or {})) if resources else {}
    )


def _add(total: dict[str, int], amounts: Mapping[str, int]) -> None:
    for name, amount in amounts.items():
        total[name] = total.get(name, 0) + amount
