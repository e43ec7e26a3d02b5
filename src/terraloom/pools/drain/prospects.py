"""Whether a pod has a node at all, however pods are packed, and what stands in its way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from terraloom.pools.drain.change import NodeChange
from terraloom.pools.drain.indexes import set_of
from terraloom.pools.drain.model import Node, Pod
from terraloom.pools.drain.neighbours import kept_apart, kept_spread, kept_together
from terraloom.pools.drain.reading import Inventory
from terraloom.pools.drain.scheduler import Request, Scheduler, capacity
from terraloom.pools.drain.specs import NODE_NAME, Alternatives, describe_amount, tolerates
from terraloom.pools.drain.waves import Course

# Karpenter and GKE's auto-provisioning make nodes to suit a waiting pod. These tell of their nodes.
_PROVISIONED = ("karpenter.sh/nodepool", "karpenter.sh/provisioner-name")
_PROVISIONED_POOL = "nap-"
_HOSTS = (NODE_NAME, "kubernetes.io/hostname")


class Prospects:
    def __init__(self, scheduler: Scheduler, inventory: Inventory, courses: Sequence[Course]) -> None:
        self._scheduler, self._index = scheduler, scheduler.index
        self._inventory, self._courses = inventory, courses
        self._vague = set_of(node for node in self._index.nodes if node.vague)
        self._cordoned = set_of(node for node in inventory.nodes if node.cordoned)
        self._obstacles: dict[object, str] = {}
        self._volumes: dict[Alternatives | None, int] = {}
        self._sizes: dict[tuple[str, bool], dict[int, int]] = {}
        self._large: dict[tuple[Request, bool], int] = {}

    def confinement(self, pod: Pod) -> int:
        """The nodes that can reach the pod's volumes."""
        nodes = -1
        for volume in pod.volumes:
            if volume.affinity not in self._volumes:
                self._volumes[volume.affinity] = self._index.any_of(volume.affinity)
            nodes &= self._volumes[volume.affinity]
        return nodes

    def maker(self, node: Node) -> NodeChange:
        return self._makers.get(node, self._courses[0].change)

    def could_ever_land(self, pod: Pod) -> bool:
        """False for a pod that need not be tried again."""
        reach = self._scheduler.reach(pod.template)
        nodes = reach.nodes & pod.confined
        if not reach.ignores_cordon:
            nodes &= self._scheduler.uncordoned | ~self._scheduler.joined
        for request in pod.template.spec.requests:
            nodes &= self._large_enough(request, False)
        return bool(nodes)

    def is_hopeless(self, pod: Pod, nodes: int) -> bool:
        """Whether none of these nodes, nor any that an autoscaler may add, could take it even when empty."""
        if nodes & self._vague and not self._is_tied_to_host(pod):
            return False
        if self._is_provisioned and not self._is_tied_to_host(pod) and not self._names_pool(pod):
            return False
        return bool(self._lasting_obstacle(pod, nodes))

    def obstacle(self, pod: Pod, nodes: int) -> str:
        """Why the pod has no node, as a clause. `nodes` are those that it might have hoped for."""
        return self._lasting_obstacle(pod, nodes) or self._present_obstacle(pod)

    def _lasting_obstacle(self, pod: Pod, nodes: int) -> str:
        key = (pod.template, pod.volumes, nodes)
        if key not in self._obstacles:
            self._obstacles[key] = self._first_filter_to_fail(pod, nodes)
        return self._obstacles[key]

    def _first_filter_to_fail(self, pod: Pod, nodes: int) -> str:
        if not self._scheduler.reach(pod.template).ignores_cordon:
            nodes &= ~self._cordoned
        if not nodes:
            return "there is no other node"
        everything = nodes
        for allowed, lack, detail in self._filters(pod):
            if not nodes & allowed:
                others = " that it could otherwise use" if everything & allowed else ""
                return f"no node{others} {lack.format(detail)}"
            nodes &= allowed
        return ""

    def _filters(self, pod: Pod) -> Iterator[tuple[int, str, object]]:
        index, spec = self._index, pod.template.spec
        if name := pod.template.workload.node_name:
            yield index.domains(NODE_NAME).get(name, 0), "is named {}, as its template demands", name
            return
        if pod.template.workload.of_node:
            yield pod.confined, "is left", ""
        for requirement in spec.placement.selector:
            yield index.meeting(requirement), "has the label {}", requirement
        if spec.placement.affinity is not None:
            terms = spec.placement.affinity
            yield index.any_of(terms), "matches its node affinity ({})", _describe(terms)
        for claim, affinity, _ in pod.volumes:
            if affinity is not None:
                where = f"{claim} ({_describe(affinity) or 'not bound'})"
                yield index.any_of(affinity), "can reach the volume {}", where
        for taint, tainted in index.tainted.items():
            if taint.effect != "PreferNoSchedule" and not tolerates(spec.placement.tolerations, taint):
                yield ~tainted, "is free of the taint {}", taint
        for request in spec.requests:
            lack = "has {} to give, after its DaemonSets"
            yield (
                self._large_enough(request, not pod.template.workload.of_node),
                lack,
                describe_amount(*request),
            )

    def _present_obstacle(self, pod: Pod) -> str:
        scheduler, template = self._scheduler, pod.template
        nodes = scheduler.allowed(pod)
        if not nodes:
            return "no node that suits it is there yet"
        if rules := scheduler.neighbours.rules(template):
            if not (nodes := kept_apart(rules, nodes)):
                return "pod anti-affinity rules out every node that suits it"
            if not (nodes := kept_together(rules, nodes)):
                return "no node that suits it is near the pods that its affinity asks for"
            if not (nodes := kept_spread(rules, nodes, scheduler.present, scheduler.uncordoned)):
                return "every node that suits it would break its topology spread, where cordoned nodes count"
        lacking = [request for request in template.spec.requests if not scheduler.has_room(request, nodes)]
        wanted = lacking or [request for request in template.spec.requests if request[0] != "pods"]
        return f"no node that suits it has {' and '.join(describe_amount(*each) for each in wanted)} free"

    def _large_enough(self, request: Request, after_daemons: bool) -> int:
        if (request, after_daemons) not in self._large:
            resource, amount = request
            if (resource, after_daemons) not in self._sizes:
                taken = self._taken_by_daemons(resource) if after_daemons else []
                self._sizes[resource, after_daemons] = self._index.group(
                    lambda node: [capacity(node, resource) - sum(n for on, n in taken if on & node.bit)]
                )
            sizes = self._sizes[resource, after_daemons]
            self._large[request, after_daemons] = sum(
                nodes for size, nodes in sizes.items() if size >= amount
            )
        return self._large[request, after_daemons]

    def _taken_by_daemons(self, resource: str) -> list[tuple[int, int]]:
        return [
            (self._scheduler.reach(daemon).nodes, amount)
            for daemon in self._inventory.daemons
            if (amount := dict(daemon.spec.requests).get(resource))
        ]

    @cached_property
    def _makers(self) -> dict[Node, NodeChange]:
        return {node: course.change for course in self._courses for node in course.made}

    @cached_property
    def _is_provisioned(self) -> bool:
        pool_label = self._courses[0].change.pool_label
        return any(
            node.labels.get(pool_label, "").startswith(_PROVISIONED_POOL)
            or not node.labels.keys().isdisjoint(_PROVISIONED)
            for node in self._inventory.nodes
        )

    def _is_tied_to_host(self, pod: Pod) -> bool:
        has_local = any(volume.is_local and volume.affinity for volume in pod.volumes)
        return has_local or bool(pod.template.workload.node_name) or self._selects_by(pod, _HOSTS)

    def _names_pool(self, pod: Pod) -> bool:
        return self._selects_by(pod, [course.change.pool_label for course in self._courses])

    def _selects_by(self, pod: Pod, keys: Sequence[str]) -> bool:
        placement = pod.template.spec.placement
        return all(
            any(each.key in keys and each.operator == "In" for each in (*placement.selector, *term))
            for term in placement.affinity or [()]
        )


def _describe(alternatives: Alternatives) -> str:
    return " or ".join(", ".join(map(str, selector)) for selector in alternatives)
