"""Build what `kubectl get ... -o json` prints, with the fields that the API server fills in."""

import itertools

GKE = "cloud.google.com/gke-nodepool"
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
MACHINE = "node.kubernetes.io/instance-type"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"

_VERSIONS = {"Job": "batch/v1", "PodDisruptionBudget": "policy/v1"}
_VERSIONS |= dict.fromkeys(["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"], "apps/v1")
_TIME = "2026-01-05T09:00:00Z"
_TOLERATIONS = [
    {
        "effect": "NoExecute",
        "key": f"node.kubernetes.io/{state}",
        "operator": "Exists",
        "tolerationSeconds": 300,
    }
    for state in ("not-ready", "unreachable")
]


def container(cpu="100m", memory="64Mi", name="main", **more):
    return {
        "image": "example.invalid/app:1",
        "imagePullPolicy": "IfNotPresent",
        "name": name,
        "resources": {"requests": {"cpu": cpu, "memory": memory}},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        **more,
    }


def term(app, topology, **more):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": topology, **more}


def apart(app, topology=HOST, **more):
    return {"podAntiAffinity": {REQUIRED: [term(app, topology, **more)]}}


def spread(app, topology=ZONE, **more):
    return term(app, topology, **{"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **more})


def requiring(key, operator, *values):
    return {
        "nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": operator, "values": values}]}]
    }


class Objects:
    def __init__(self, pool_label=GKE):
        self.pool_label, self.items, self.nodes = pool_label, [], {}
        self._serial = itertools.count(1)

    def document(self):
        return {"apiVersion": "v1", "items": self.items, "kind": "List", "metadata": {"resourceVersion": ""}}

    def add(self, kind, name, namespace=None, owner=None, labels=None, **body):
        serial = next(self._serial)
        meta = {"creationTimestamp": _TIME, "name": name, "resourceVersion": str(serial)}
        meta["uid"] = f"00000000-0000-4000-8000-{serial:012}"
        meta |= {key: value for key, value in {"namespace": namespace, "labels": labels}.items() if value}
        if owner:
            reference = {"apiVersion": owner["apiVersion"], "blockOwnerDeletion": True, "controller": True}
            reference |= {
                "kind": owner["kind"],
                "name": owner["metadata"]["name"],
                "uid": owner["metadata"]["uid"],
            }
            meta |= {"generateName": f"{reference['name']}-", "ownerReferences": [reference]}
        self.items.append({"apiVersion": _VERSIONS.get(kind, "v1"), "kind": kind, "metadata": meta, **body})
        return self.items[-1]

    def pool(self, pool, zones, cpu="4", memory="16Gi", labels=(), taints=()):
        """One node for each letter of `zones`. Gives their names: POOL-1, POOL-2 and so on."""
        names = [f"{pool}-{number}" for number in range(1, len(zones) + 1)]
        for name, zone in zip(names, zones, strict=True):
            own = {self.pool_label: pool, HOST: name, ZONE: f"zone-{zone}", "kubernetes.io/arch": "amd64"}
            size = {"cpu": cpu, "memory": memory, "pods": "110"}
            status = {
                "allocatable": size,
                "capacity": size,
                "conditions": [{"status": "True", "type": "Ready"}],
            }
            spec = {"taints": list(taints)} if taints else {}
            self.nodes[name] = self.add("Node", name, labels=own | dict(labels), spec=spec, status=status)
        return names

    def pod(self, name, node, spec, namespace="shop", owner=None, labels=None, ready=True):
        """A `node` of "-" leaves it Pending."""
        defaults = {
            "dnsPolicy": "ClusterFirst",
            "enableServiceLinks": True,
            "priority": 0,
            "securityContext": {},
        }
        defaults |= {"preemptionPolicy": "PreemptLowerPriority", "restartPolicy": "Always"}
        defaults |= {"schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30}
        spec = defaults | spec | {"tolerations": [*spec.get("tolerations", ()), *_TOLERATIONS]}
        status = {"phase": "Pending", "qosClass": "Burstable"}
        if node != "-":
            spec["nodeName"], status["phase"] = node, "Running"
            status["conditions"] = [
                {"lastProbeTime": None, "lastTransitionTime": _TIME, "status": str(holds), "type": kind}
                for kind, holds in (("PodScheduled", True), ("Ready", ready))
            ]
        return self.add("Pod", name, namespace, owner, labels, spec=spec, status=status)

    def app(
        self, name, on, kind="Deployment", *, namespace="shop", budget=None, cpu="100m", memory="64Mi",
        unready=(), controller=(), **spec,
    ):  # fmt: skip
        """Gives a workload's pods, one on each node in `on`. Other keywords go into their spec."""
        on, labels = on.split() if isinstance(on, str) else on, {"app": name}
        spec = {"containers": [container(cpu, memory)], **spec}
        body = {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": spec},
        }
        body |= ({} if kind in ("Job", "DaemonSet") else {"replicas": len(on)}) | dict(controller)
        owner = None if kind == "Pod" else self.add(kind, name, namespace, spec=body, status={})
        if kind == "Deployment":
            labels = labels | {"pod-template-hash": "5d8f7c"}
            owner = self.add("ReplicaSet", f"{name}-5d8f7c", namespace, owner, labels, spec=body, status={})
        if budget is not None:
            self.budget(name, {"matchLabels": {"app": name}}, namespace, **budget)
        pods = []
        for number, node in enumerate(on):
            pod = f"{owner['metadata']['name']}-{number}" if owner else name
            own = {"statefulset.kubernetes.io/pod-name": pod} if kind == "StatefulSet" else {}
            pods.append(self.pod(pod, node, spec, namespace, owner, labels | own, node not in unready))
        return pods

    def daemon(self, name, on=None, **more):
        pods = self.app(
            name, list(self.nodes) if on is None else on, "DaemonSet", namespace="kube-system", **more
        )
        for pod in pods:
            own = {"key": "metadata.name", "operator": "In", "values": [pod["spec"]["nodeName"]]}
            pod["spec"]["affinity"] = {
                "nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchFields": [own]}]}}
            }

    def database(self, name, on, pinned_by, namespace="shop", **more):
        """A StatefulSet whose volumes are tied to the zone or the host where each pod runs."""
        for pod in self.app(name, on, "StatefulSet", namespace=namespace, **more):
            claim = f"data-{pod['metadata']['name']}"
            place = self.nodes[pod["spec"]["nodeName"]]["metadata"]["labels"][pinned_by]
            disk = (
                {"local": {"path": "/mnt/disk"}}
                if pinned_by == HOST
                else {"csi": {"driver": "disk", "volumeHandle": claim}}
            )
            common = {
                "accessModes": ["ReadWriteOnce"],
                "storageClassName": "disks",
                "volumeMode": "Filesystem",
            }
            affinity = {"nodeAffinity": {"required": requiring(pinned_by, "In", place)}}
            size = {"storage": "1Gi"}
            wanted = {"resources": {"requests": size}, "volumeName": f"pv-{claim}"}
            bound = {"status": {"phase": "Bound"}}
            self.add(
                "PersistentVolume", f"pv-{claim}", spec=common | disk | affinity | {"capacity": size}, **bound
            )
            self.add(
                "PersistentVolumeClaim",
                claim,
                namespace,
                spec=common | wanted,
                **bound,
            )
            pod["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]

    def budget(self, name, selector, namespace="shop", status=(), **spec):
        self.add(
            "PodDisruptionBudget", name, namespace, spec={"selector": selector, **spec}, status=dict(status)
        )
