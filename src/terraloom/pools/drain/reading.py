"""Read a cluster's objects into the model."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from terraloom.pools.drain.model import NOW, Budget, Node, Pod, Scale, Template, Volume, Workload
from terraloom.pools.drain.source import Cluster
from terraloom.pools.drain.specs import (
    Alternatives,
    Json,
    Labels,
    PodTerm,
    Requirement,
    Spec,
    Spread,
    read_alternatives,
    read_amounts,
    read_selector,
    read_spec,
    read_taints,
)

_CONTROLLERS = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job")
_ZONE_LABELS = ("topology.kubernetes.io/zone", "topology.kubernetes.io/region")
# What `read_spec` looks at, but for containers and volumes. Pods that agree in these share one `Spec`.
_FIELDS = (
    "nodeSelector",
    "tolerations",
    "topologySpreadConstraints",
    "priority",
    "overhead",
    "resources",
    "affinity",
)
_DAEMON_TOLERATIONS = [
    {"key": f"node.kubernetes.io/{state}", "operator": "Exists"}
    for state in ("not-ready", "unreachable", "disk-pressure", "memory-pressure", "unschedulable")
]
_NONE: Json = {}


@dataclass(slots=True)
class _Owner:
    workload: Workload
    scale: Scale | None
    # For a DaemonSet, its template's spec.
    daemon: Json | None = None
    # Its latest pod's template, and the fields that went into it.
    template: Template | None = None
    fields: list[Any] = field(default_factory=list)


def read_nodes(cluster: Cluster) -> list[Node]:
    """In order of name. Raises `ClusterError`."""
    nodes: list[Node] = []
    _each(cluster, "Node", lambda item: nodes.append(_node(item)))
    return sorted(nodes, key=lambda node: node.name)


class Inventory:
    """What runs in a cluster. Raises `ClusterError` if an object is damaged, or a kind was left out."""

    def __init__(self, cluster: Cluster) -> None:
        self.nodes = read_nodes(cluster)
        self.pods: list[Pod] = []
        self.templates: list[Template] = []
        self.workloads: dict[str, Workload] = {}
        self.budgets: list[Budget] = []
        # One template for each DaemonSet.
        self.daemons: list[Template] = []

        self._cluster = cluster
        self._nodes = {node.name: node for node in self.nodes}
        self._owners: dict[tuple[str, str, str], _Owner] = {}
        self._objects: dict[tuple[str, str, str], Json] = {}
        for kind in (*_CONTROLLERS, "PersistentVolumeClaim", "PersistentVolume"):
            _each(cluster, kind, self._index)
        _each(cluster, "Pod", self._read_pod)
        _each(cluster, "DaemonSet", self._read_daemon)
        _each(cluster, "PodDisruptionBudget", lambda item: self.budgets.append(_budget(item)))

    def release(self) -> None:
        """Undo the circles of references, which the collector would be slow to find."""
        for node in self.nodes:
            node.pods.clear()
            node.static.clear()
        for workload in self.workloads.values():
            workload.pods.clear()
        for template in self.templates:
            for pod in template.pods:
                pod.node = None
            template.pods.clear()
            template.budgets.clear()
            template.counters.clear()

    def _index(self, item: Json) -> None:
        meta = item["metadata"]
        self._objects[item["kind"], meta.get("namespace", ""), meta["name"]] = item

    def _find(self, kind: str, namespace: str, name: str, user: str) -> Json | None:
        found = self._objects.get((kind, namespace, name))
        if found is None:
            self._cluster.require(kind, user)
        return found

    def _read_pod(self, item: Json) -> None:
        meta, spec, status = item["metadata"], item["spec"], item["status"]
        name, namespace = str(meta["name"]), meta["namespace"]
        for reference in meta.get("ownerReferences") or ():
            if reference.get("controller"):
                key = (reference["kind"], namespace, reference["name"])
                break
        else:
            reference, key = _NONE, ("Pod", namespace, name)
        owner = self._owners.get(key) or self._owner(key, reference, meta)
        node_name, phase = spec.get("nodeName"), status["phase"]
        node = self._nodes.get(node_name)
        template = self._template(owner, meta, spec)
        if phase in ("Succeeded", "Failed"):
            template.finished_on.append(node)
            return
        running, ready = phase != "Pending", False
        if "deletionTimestamp" in meta:
            # Its replacement is in the list already, unless that has to wait for its name.
            if key[0] != "StatefulSet":
                return
            running = False
        elif node is None:
            if node_name or owner.workload.of_node or spec.get("schedulingGates"):
                return
        else:
            for condition in status.get("conditions") or ():
                if condition["type"] == "Ready":
                    ready = condition["status"] == "True"
                    break
        pod = Pod(name, template, node, ready, running, str(status.get("startTime", NOW)))
        for volume in spec.get("volumes") or ():
            if "persistentVolumeClaim" in volume:
                pod.volumes += (self._volume(namespace, volume["persistentVolumeClaim"]["claimName"], pod),)
        if node and owner.workload.kind == "static":
            node.static.append(template)
        template.pods.append(pod)
        owner.workload.pods.append(pod)
        self.pods.append(pod)

    def _template(self, owner: _Owner, meta: Json, spec: Json) -> Template:
        fields = list(map(spec.get, _FIELDS))
        if owner.daemon is not None:
            fields.pop()  # Each of its pods has an affinity for its own node.
        for container in spec["containers"]:
            fields += (container.get("resources"), container.get("ports"))
        for container in spec.get("initContainers") or ():
            fields += (container.get("resources"), container.get("ports"), container.get("restartPolicy"))
        labels, last = meta.get("labels") or _NONE, owner.template
        if last is None or fields != owner.fields:
            if owner.daemon is not None:
                spec = {**spec, "affinity": owner.daemon.get("affinity")}
            needs = read_spec(spec, owner.workload.namespace, _labels(labels))
        elif labels == last.labels:
            return last
        else:
            needs = self._relabelled(last, spec, _labels(labels))
        owner.fields, owner.template = fields, Template(owner.workload, owner.scale, labels, needs)
        self.templates.append(owner.template)
        return owner.template

    def _relabelled(self, like: Template, spec: Json, labels: Labels) -> Spec:
        """Rules about other pods can take values from the pod's own labels."""
        rules: list[PodTerm | Spread] = [*like.spec.attracted, *like.spec.repelled, *like.spec.spreads]
        keys = [each.key for rule in rules for each in rule.selector or ()]
        if all(labels.get(key) == like.labels.get(key) for key in keys):
            return like.spec
        return read_spec(spec, like.workload.namespace, labels)

    def _owner(self, key: tuple[str, str, str], reference: Json, meta: Json) -> _Owner:
        kind, namespace, name = key
        user = f"the pod {namespace}/{meta['name']}"
        is_built_in = reference.get("apiVersion", "apps/v1") in ("apps/v1", "batch/v1")
        controller = self._find(*key, user) if kind in _CONTROLLERS and is_built_in else None
        scaled = controller
        if kind == "ReplicaSet" and controller:
            above = controller["metadata"].get("ownerReferences") or ()
            if parent := next((each for each in above if each.get("controller")), None):
                kind, name = parent["kind"], parent["name"]
                if kind == "Deployment":
                    scaled = self._find(kind, namespace, name, user) or controller
        spec = controller["spec"] if controller else _NONE
        scale = None
        if kind in ("Job", "DaemonSet", "Node") and (is_built_in or kind == "Node"):
            scale = Scale(f"{kind} {name}", None, is_scalable=False)
        elif scaled:
            scale = Scale(f"{scaled['kind']} {scaled['metadata']['name']}", int(scaled["spec"]["replicas"]))
        elif reference:
            scale = Scale(f"{kind} {name}", None)

        full_name = f"{kind}/{namespace}/{name}"
        workload = self.workloads.get(full_name)
        if workload is None:
            workload = self.workloads[full_name] = Workload(full_name, kind, str(namespace))
            if kind == "Node" or "kubernetes.io/config.mirror" in (meta.get("annotations") or ()):
                workload.kind = "static"
            workload.of_node = workload.kind in ("DaemonSet", "static")
            if kind == "Pod":
                workload.retries = 0
            elif kind == "Job" and controller:
                workload.retries = _retries(controller)
            elif kind == "StatefulSet" and controller:
                workload.ordered = spec.get("podManagementPolicy") != "Parallel"
        pod_spec = spec["template"]["spec"] if controller else _NONE
        workload.node_name = str(pod_spec.get("nodeName") or "")
        self._owners[key] = _Owner(workload, scale, pod_spec if kind == "DaemonSet" and controller else None)
        return self._owners[key]

    def _read_daemon(self, item: Json) -> None:
        """A live pod shows what admission adds. A DaemonSet with none may yet get one on a new node."""
        meta, written = item["metadata"], item["spec"]["template"]
        key = ("DaemonSet", meta["namespace"], meta["name"])
        owner = self._owners.get(key) or self._owner(key, {"kind": "DaemonSet"}, meta)
        tolerations = [*(written["spec"].get("tolerations") or ()), *_DAEMON_TOLERATIONS]
        spec = {**written["spec"], "tolerations": tolerations}
        self.daemons.append(owner.template or self._template(owner, written["metadata"], spec))

    def _volume(self, namespace: str, name: str, pod: Pod) -> Volume:
        user = f"the pod {namespace}/{pod.name}"
        key = ("PersistentVolumeClaim", namespace, name)
        # A pod may well be Pending because its claim does not exist.
        claim = self._find(*key, user) if pod.origin else self._objects.get(key)
        bound = claim and claim["spec"].get("volumeName")
        volume = self._find("PersistentVolume", "", bound, f"the claim {namespace}/{name}") if bound else None
        if volume is None:
            return Volume(name, None if pod.origin else (), False)
        spec = volume["spec"]
        affinity = read_alternatives((spec.get("nodeAffinity") or _NONE).get("required"))
        labels = volume["metadata"].get("labels") or _NONE
        return Volume(name, _within_zones(affinity, labels), "local" in spec or "hostPath" in spec)


def _each(cluster: Cluster, kind: str, read: Callable[[Json], object]) -> None:
    for number, item in enumerate(cluster.objects[kind], 1):
        try:
            read(item)
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
            # The exception could quote a value, and so stays out of the message.
            meta = item.get("metadata")
            name = meta.get("name") if isinstance(meta, dict) else None
            which = f'"{name}"' if isinstance(name, str) else f"number {number:,}"
            raise cluster.error(
                f"{kind} {which}, or an object that it uses, is not as kubectl writes it."
            ) from None


def _labels(labels: Json) -> Labels:
    if not set(map(type, labels.values())) <= {str}:
        raise TypeError("a label is not text")
    return labels


def _node(item: Json) -> Node:
    meta, spec = item["metadata"], item.get("spec") or _NONE
    return Node(
        str(meta["name"]),
        _labels(meta.get("labels") or _NONE),
        read_taints(spec.get("taints")),
        read_amounts(item["status"].get("allocatable")),
        bool(spec.get("unschedulable")),
        str(spec.get("providerID") or ""),
    )


def _retries(job: Json) -> int | None:
    spec = job["spec"]
    for rule in (spec.get("podFailurePolicy") or _NONE).get("rules") or ():
        conditions: Iterable[Json] = rule.get("onPodConditions") or ()
        if any(each["type"] == "DisruptionTarget" and each.get("status") != "False" for each in conditions):
            if rule["action"] == "Count":
                break
            return None if rule["action"] == "Ignore" else 0
    if spec.get("backoffLimitPerIndex") == 0:
        return 0
    return max(0, int(spec.get("backoffLimit", 6)) - int((job.get("status") or _NONE).get("failed") or 0))


def _within_zones(affinity: Alternatives | None, labels: Json) -> Alternatives | None:
    """Older volumes give their zones as labels, which bind only the nodes that have such a label."""
    for key in _ZONE_LABELS:
        old_key = key.replace("topology.", "failure-domain.beta.")
        if zones := labels.get(key) or labels.get(old_key):
            either = (Requirement(key, "In", tuple(zones.split("__"))), Requirement(key, "DoesNotExist", ()))
            affinity = tuple(
                (*term, one) for term in (((),) if affinity is None else affinity) for one in either
            )
    return affinity


def _budget(item: Json) -> Budget:
    meta, spec, status = item["metadata"], item["spec"], item.get("status") or _NONE

    def limit(name: str) -> tuple[int, bool] | None:
        value = spec.get(name)
        if isinstance(value, str) and value.endswith("%"):
            return int(value[:-1]), True
        return None if value is None else (int(value), False)

    return Budget(
        str(meta["name"]),
        str(meta["namespace"]),
        read_selector(spec.get("selector")),
        limit("minAvailable"),
        limit("maxUnavailable"),
        spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow",
        int(status.get("expectedPods") or 0),
        any(each.get("reason") == "SyncFailed" for each in status.get("conditions") or ()),
        int(status.get("currentHealthy") or 0) >= int(status.get("desiredHealthy") or 0) > 0,
    )
